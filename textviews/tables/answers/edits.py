"""Find the answers typed in an output or a sheet, and refuse edits that are not answers."""

import re
from collections import Counter
from itertools import groupby
from operator import ne

import numpy as np
import pandas as pd

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.answers.check import checksum_texts, parse_number, parse_numbers
from textviews.tables.labels import label_key
from textviews.tables.table import Table

# Values that a spreadsheet converts to a date, a time, a currency amount or an error.
_CONVERTIBLE_PATTERN = re.compile(
    r"[\W\d]*\d[\W\d]*([ap]m)?|\W*\d*\W*(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\W*\d+"
    r"|[=+-].+",
    re.IGNORECASE,
)
# Replacing a class in all of its rows is a rename if there are at least this many.
MIN_RENAMED_COUNT = 10
# A column is shuffled if this many cells changed, this fraction of their values are the old ones,
# and the changes number this fraction of those that a random permutation would make. Lower values
# would refuse real corrections that happen to balance between classes.
MIN_SHUFFLED_COUNT, MIN_VALUE_OVERLAP, MIN_CHANGE_RATIO = 20, 0.9, 0.6
MAX_SHIFT = 20


def find_typed_labels(
    current: pd.DataFrame, written: pd.DataFrame, texts: list[str], settings: Settings, table: Table
) -> pd.Series:
    """Return the label typed in each row, in the label column or over the prediction, or "".

    ``current`` has the cells ``label``, ``prediction``, ``source`` and ``confidence``.
    ``written`` is the result of `parse_checks`.
    """
    _check_alignment(texts, written["text_checksum"], table)
    columns = {"prediction": "predicted class", "label": "label", "source": "label_source"}
    for field, description in columns.items():
        is_changed = (current[field] != written[field]).to_numpy(bool)
        if is_changed.sum() > 1 and _is_permuted(current[field].tolist(), written[field].tolist()):
            raise InputError(
                f"{_describe_row(table, is_changed.argmax())}: the {description} column has its "
                "old values in another order, so it was sorted or shifted without the other "
                "columns. Undo that. If the changes are corrections, make them in two runs."
            )

    is_overtyped, is_labeled = (
        _find_changed_labels(current[field], written, field, settings, table)
        for field in ("prediction", "label")
    )
    for row in np.flatnonzero(is_overtyped & is_labeled):
        prediction, label = current["prediction"].iloc[row], current["label"].iloc[row]
        if not _is_same_label(prediction, label, settings):
            raise InputError(
                f"{_describe_row(table, row)} has two answers: {label!r} as its label, and "
                f"{prediction!r} typed over the prediction. Make them agree."
            )
    # A spreadsheet may round to two digits, and whoever corrects a row may set it to 1.
    rows = np.flatnonzero(is_overtyped)
    confidence = parse_numbers(current["confidence"].iloc[rows])
    is_foreign = (abs(confidence - written["confidence"].to_numpy()[rows]) > 0.006) & (
        confidence != 1
    )
    if is_foreign.sum() > 1:
        raise _make_alignment_error(table, rows[is_foreign][0], "class and confidence")
    return current["label"].where(is_labeled, current["prediction"].where(is_overtyped, ""))


def _check_alignment(texts: list[str], written_checksums: pd.Series, table: Table) -> None:
    """Refuse a table in which texts have moved to rows that have other texts' checks."""
    pairs = zip(checksum_texts(texts), written_checksums.tolist(), strict=False)
    mismatches = {row: pair for row, pair in enumerate(pairs) if pair[0] != pair[1]}
    actual, expected = ({pair[side] for pair in mismatches.values()} for side in (0, 1))
    for row, (checksum, written_checksum) in mismatches.items():
        if checksum in expected and written_checksum in actual:
            raise _make_alignment_error(table, row, "text")


def _make_alignment_error(table: Table, row: int, fields: str) -> InputError:
    return InputError(
        f"{_describe_row(table, row)} does not have the {fields} that its check column records, "
        "so some columns were sorted without the others. Undo that."
    )


def _is_permuted(current: list[str], written: list[str]) -> bool:
    """Return whether ``current`` is ``written`` after a shift, a sort or a shuffle."""
    changed = [row for row, (a, b) in enumerate(zip(current, written, strict=True)) if a != b]
    start, stop = changed[0], changed[-1] + 1
    new_values, old_values = (
        Counter(cells[row] for row in changed) for cells in (current, written)
    )
    common = new_values & old_values
    if not common.keys() - {""}:
        return False

    # A few cells may have been corrected before the column moved.
    tolerance = len(changed) // 4
    for offset in range(1, MAX_SHIFT + 1):
        padding = [""] * offset
        shifts = [written[start + offset :] + padding]
        if not any(written[-offset:]):  # a shift down adds rows, unless it pushes out blanks
            shifts.append(padding + written[start:-offset])
        if any(sum(map(ne, current[start:], shifted)) <= tolerance for shifted in shifts):
            return True

    cells = current if len(changed) < 4 else current[start:stop]
    is_sorted = len(list(groupby(cells))) == len(set(cells))
    if is_sorted and common.total() >= len(changed) - tolerance:
        return True

    counts, span = Counter(written[start:stop]), stop - start
    expected_change_count = span - sum(count**2 for count in counts.values()) / span
    return (
        len(changed) >= max(4, min(MIN_SHUFFLED_COUNT, len(written) / 2))
        and common.total() >= MIN_VALUE_OVERLAP * len(changed)
        and len(changed) >= MIN_CHANGE_RATIO * expected_change_count
        # With two classes, correcting a block of uncertain rows looks like shuffling that block.
        and (len(counts) > 2 or "" in counts or "human" in counts or span > len(written) / 2)
    )


def _find_changed_labels(
    current: pd.Series, checks: pd.DataFrame, field: str, settings: Settings, table: Table
) -> np.ndarray:
    """Return a mask of the cells that hold another label than ``checks[field]``."""
    written = checks[field]
    is_changed = ((current != written) & (current != "")).to_numpy(bool, copy=True)
    rows = np.flatnonzero(is_changed)
    if not len(rows):
        return is_changed
    written_counts = written.value_counts()
    predicted_counts = written[checks["source"] != "human"].value_counts()
    changes = pd.DataFrame({"old": written.iloc[rows].array, "new": current.iloc[rows].array}, rows)
    for (old, new), change in changes[changes["old"] != ""].groupby(["old", "new"], sort=False):
        old, new = str(old), str(new)
        subject = f"{_describe_row(table, change.index[0])} has {new!r} where we wrote {old!r}"
        is_new_class = new not in written_counts.index
        is_tag_list = len(label_key(old, settings.tag_separator)) > 1
        if (is_new_class or is_tag_list) and _is_same_label(old, new, settings):
            is_changed[change.index] = False
        elif (
            is_new_class
            and _CONVERTIBLE_PATTERN.fullmatch(old)
            and re.search(r"\d[-/:]|[-/]\d|^#|%$", new)
        ):
            raise InputError(
                f"{subject}, which may be a spreadsheet's conversion. Put {old!r} back, and type "
                "any correction in the label column."
            )
        elif len(change) >= max(MIN_RENAMED_COUNT, predicted_counts.get(old, written_counts[old])):
            raise InputError(
                f"{subject}, as do all {len(change):,} such rows. To rename or merge the class, "
                f"undo that and give --rename '{old}={new}'. If you have checked each row, type "
                "the answers in the label column instead."
            )
    return is_changed


def _is_same_label(old: str, new: str, settings: Settings) -> bool:
    old, new = (settings.rename.get(name, name) for name in (old, new))
    is_same_key = label_key(old, settings.tag_separator) == label_key(new, settings.tag_separator)
    return is_same_key or parse_number(old) == parse_number(new)


def _describe_row(table: Table, row: int | np.integer) -> str:
    return f"{table.name}, row {table.frame.index[int(row)]}"
