"""Signs of a bad night, and of views that need fitting again. Each gives its reason, or None."""

from __future__ import annotations

import numpy as np
import pandas as pd

from textviews._utils.wording import listing
from textviews.jobs.ledger import Difference, class_counts
from textviews.learning.evidence import Evidence
from textviews.settings import NONE
from textviews.tables.classes import class_key
from textviews.workflow import Workspace

# Past these shares a run is held. Lower would also hold up some honest clean-ups.
MOST_ROWS_LOST = 0.5
MOST_LABELS_LOST = 0.25
MOST_FLIPS = 0.1
# However small the corpus, this many lost labels or flips are everyday edits.
HANDFUL = 3

# Past these shares of the corpus the views are refitted. Lower moves labels more often.
MOST_UNSEEN = 0.25
MOST_FOREIGN = 0.05
# A text with a smaller share of known words is foreign to the vocabulary.
LEAST_COVERAGE = 0.5
# The model may go on using examples that were edited, up to this share of them.
MOST_EXAMPLES_GONE = 0.2
# Standard errors by which a refit must lose. Fewer would drop good refits by chance.
CLEARLY = 2.0


def rows_lost(before: int, now: int) -> str | None:
    if now < (1 - MOST_ROWS_LOST) * before:
        return f"only {now:,} rows have text, down from {before:,}"
    return None


def classes_lost(difference: Difference, workspace: Workspace) -> str | None:
    """A class of a few labels may go if they were all corrected, as a mistyped one is."""
    labels, classes = difference.old["label"], set(map(class_key, [*workspace.classes, NONE]))
    uncorrected = class_counts(labels[~difference.still_labeled])
    lost = {
        name
        for name, row_count in class_counts(labels).items()
        if (row_count > HANDFUL or name in uncorrected) and class_key(name) not in classes
    }
    # Stored examples keep a class in the model even if the export has dropped all its labels.
    withdrawn = class_counts(labels[difference.withdrawn_labels])
    remaining = class_counts(difference.new["label"])
    lost |= {name for name in withdrawn.keys() - remaining if withdrawn[name] > HANDFUL}
    return f"no human label is left for {listing(sorted(lost))}" if lost else None


def labels_lost(difference: Difference) -> str | None:
    """Count only the rows that are still there, since a deleted row's label is kept."""
    lost_count = difference.withdrawn_labels.sum()
    label_count = ((difference.old["label"] != "") & ~difference.deleted).sum()
    if lost_count > max(MOST_LABELS_LOST * label_count, HANDFUL) or 1 < lost_count == label_count:
        return f"{lost_count:,} of the {label_count:,} human labels have vanished"
    return None


def labels_flipped(difference: Difference) -> str | None:
    flipped, rows = difference.flips()
    if flipped > max(MOST_FLIPS * rows, HANDFUL):
        cause = "with no new label or refit as the cause"
        if (shifted := difference.n_shifted()) > flipped / 2:
            cause = f"since {shifted:,} texts now have another's id, as when ids are row numbers"
        return f"{flipped:,} of {rows:,} labels would flip, {cause}"
    return None


def views_outgrown(ledger: pd.DataFrame) -> str | None:
    if (unseen := ledger["unseen"].mean()) > MOST_UNSEEN:
        return f"{unseen:.0%} of the rows are new since they were last fitted"
    if (foreign := ledger["foreign"].sum()) > max(MOST_FOREIGN * len(ledger), HANDFUL):
        return (
            f"{foreign / len(ledger):.0%} of the rows are new and poorly covered by the vocabulary"
        )
    return None


def examples_gone(ledger: pd.DataFrame, n_examples: int) -> str | None:
    if (gone := n_examples - ledger["learned"].sum()) > max(
        MOST_EXAMPLES_GONE * n_examples, HANDFUL
    ):
        return f"{gone:,} of the {n_examples:,} examples have been edited"
    return None


def scores_worse(old: Evidence, new: Evidence) -> str | None:
    """A sign test on the human labels that both models were scored on, held out."""
    _, in_old, in_new = np.intersect1d(old.rows, new.rows, return_indices=True)
    was_right, is_right = old.correct[in_old], new.correct[in_new]
    if was_right.sum() - is_right.sum() > CLEARLY * np.sqrt((was_right != is_right).sum()):
        return (
            f"it got {is_right.sum():,} of {len(is_right):,} held-out human labels right, "
            f"and the old views {was_right.sum():,}"
        )
    return None
