"""An immutable view of the labels and classes at one state of the answer log."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from textviews._utils.typing import Bools
from textviews.settings import NONE
from textviews.tables import Corpus
from textviews.tables.labels import Label
from textviews.workflow.audit import audited_rows, judge_audit


def to_class_names(label: Label) -> list[str]:
    """Convert a label to the API's form: a list of class names, which is empty for None."""
    return [label] if isinstance(label, str) else list(label or ())


def count_class_names(labels: Iterable[Label]) -> Counter[str]:
    return Counter(name for label in labels for name in to_class_names(label))


class AnnotationSnapshot:
    """The corpus joined with the answer log, and values derived from it.

    Parameters
    ----------
    corpus : Corpus
    input_classes : iterable of str
        The classes of the input and its label files, before the log's renames.

    Attributes
    ----------
    labeled_rows : ndarray
        The labelled rows, in the order of their latest answers.
    confirmed_rows : set of int
        The rows whose label a person has reopened and kept.
    class_counts : Counter
        The number of labelled rows in each class.
    classes : list of str
        In the order of their number keys, which adding, renaming and restarting preserve.
    audit_sample : DataFrame
        The rows of the latest audit.
    pending_audit_rows : dict
        An ordered set of the audit's rows that have no answer yet.
    audit : Audit or None
        The result of the latest audit, once it is complete.
    """

    def __init__(self, corpus: Corpus, input_classes: Iterable[str] = ()) -> None:
        self.corpus, settings = corpus, corpus.settings
        answers = corpus.answers
        latest = answers.drop_duplicates("row", keep="last")
        rows = np.flatnonzero(pd.notna(corpus.labels))
        answer_order = pd.Index(latest["row"]).get_indexer(rows)
        self.labeled_rows = rows[np.argsort(answer_order, kind="stable")]
        is_confirmed = (latest["reason"] == "") & latest["label"].notna() & (latest["source"] == "")
        self.confirmed_rows = set(latest["row"][is_confirmed])

        is_audit_draw = (answers["reason"] == "audit") & answers["label"].isna()
        direct = answers[(answers["source"] == "") & ~is_audit_draw]
        self._last_actions = dict(zip(direct["row"], direct["action"], strict=True))

        self.class_counts = count_class_names(corpus.labels[self.labeled_rows])
        present = dict.fromkeys([*corpus.classes, *sorted(self.class_counts)])
        ordered = dict.fromkeys([*map(corpus.spell, input_classes), *present])
        self.classes = [name for name in ordered if name in present and name != NONE]

        self.audit_sample = sample = audited_rows(corpus, answered=False)
        self.pending_audit_rows = dict.fromkeys(sample["row"][sample["label"].isna()].tolist())
        self.audit = None
        if len(sample) and not self.pending_audit_rows:
            self.audit = judge_audit(corpus, settings.precision, settings.min_confidence)

    def get_labels(self, row: int) -> list[str]:
        return to_class_names(self.corpus.labels[row])

    def get_note(self, row: int) -> str:
        return self.corpus.document_notes.get(self.corpus.documents.first_copy[row], "")

    def get_last_action(self, row: int) -> str:
        """Return the id of the log's latest action that labelled ``row``, or "" if none did."""
        return self._last_actions.get(self.corpus.documents.first_copy[row], "")

    def get_version(self, row: int) -> str:
        """Return a token that changes whenever ``row`` is answered or its label changes."""
        return repr((self.get_last_action(row), self.get_labels(row)))

    def get_available_mask(self) -> Bools:
        """Mark the unlabelled rows, except an audit's, whose predictions must stay hidden."""
        is_available = pd.isna(self.corpus.labels)
        is_available[list(self.pending_audit_rows)] = False
        return is_available
