"""Add the result columns to a table, and parse a table that may have them."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.answers.check import format_checks, parse_checks, parse_numbers
from textviews.tables.answers.edits import find_typed_labels
from textviews.tables.columns import (
    EXPLANATION_COLUMNS,
    PREDICTION_CHECK,
    RESULT_COLUMNS,
    RESULT_PREFIX,
    find_column,
    fold,
    is_review_sheet,
    own_results,
    result_names,
)
from textviews.tables.labels import typed_cells, without_markers
from textviews.tables.table import Table

CONFLICT_REASON = "conflicting answers"
# The result columns in which a person answers, and which the row checksum therefore excludes.
ANSWER_COLUMNS = ("predicted_label", "label_source")
_RESULT_VALUES = {
    "label_source": ["", "human", "model", "none"],
    "review_reason": ["", "unsure", "new topic", "no known word", CONFLICT_REASON],
}


def add_results(
    frame: pd.DataFrame,
    results: pd.DataFrame,
    texts: list[str],
    label_column: Hashable | None,
    settings: Settings,
    like: pd.Series | None = None,
    document_notes: list[str | None] | None = None,
) -> pd.DataFrame:
    """Return ``frame`` with ``results``, matched by position, the notes and the check column."""
    added = results.filter([*RESULT_COLUMNS, *EXPLANATION_COLUMNS]).set_axis(frame.index)
    like = frame[label_column] if like is None and label_column is not None else like
    added["predicted_label"] = _convert_to_label_type(like, added["predicted_label"], settings)
    names = result_names(frame.columns)
    output = frame.assign(**{names[str(name)]: column for name, column in added.items()})
    if document_notes is not None:
        note_column = "note"
        while note_column in map(fold, output.columns):
            note_column = RESULT_PREFIX + note_column
        output[note_column] = pd.array(document_notes, "string")
    output[names[PREDICTION_CHECK]] = format_checks(
        added["label_source"],
        added["confidence"],
        typed_cells(added, "predicted_label"),
        typed_cells(frame, label_column),
        texts,
        output.drop(columns=[label_column, *map(names.get, ANSWER_COLUMNS)], errors="ignore"),
    )
    # A combined label column is derived again at each reading, so an edit to it would be lost.
    is_combined = settings.label_columns and label_column is not None
    return output.drop(columns=label_column) if is_combined else output


def _convert_to_label_type(
    labels: pd.Series | None, predicted: pd.Series, settings: Settings
) -> pd.Series:
    given = predicted.dropna()
    if len(given) and not pd.api.types.is_scalar(given.iloc[0]):
        has_lists = labels is not None and not all(map(np.isscalar, labels.dropna().head(100)))
        join = list if has_lists or not settings.tag_separator else settings.tag_separator.join
        return predicted.map(join, na_action="ignore")
    if labels is None or pd.api.types.infer_dtype(labels) == "string":
        return predicted
    kinds = set(map(type, labels.dropna().tolist()))
    declared: dict[str, set[type]] = {"i": {int}, "u": {int}, "f": {float}, "b": {bool}}
    kinds = kinds or declared.get(labels.dtype.kind, set())
    # pandas holds integers as floats once one is missing.
    if kinds and kinds <= {int, float} and all(map(_is_integer, given.unique())):
        return predicted.astype("string").astype("Int64")
    if kinds == {bool} and set(given.unique()) <= {"True", "False"}:
        return predicted.astype("string") == "True"
    return predicted


def _is_integer(label: object) -> bool:
    return re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(label)) is not None


def find_result_columns(frame: pd.DataFrame) -> dict[str, Hashable]:
    """Return `own_results`, without the columns whose values show that they are the user's."""
    columns = own_results(frame.columns)

    def is_foreign(name: str) -> bool:
        cells = typed_cells(frame, columns.get(name))
        return not cells.isin(_RESULT_VALUES[name]).all()

    if not columns or (
        not columns.keys() & {PREDICTION_CHECK, "needs_review"} and is_foreign("label_source")
    ):
        return {}
    if is_foreign("review_reason"):
        del columns["review_reason"]
    return columns


def join_texts(frame: pd.DataFrame, columns: Iterable[Hashable]) -> list[str]:
    cells = [typed_cells(frame, column).tolist() for column in columns]
    if len(cells) == 1:
        return cells[0]
    return ["\n".join(filter(None, row)) for row in zip(*cells, strict=True)]


def read_texts(table: Table, settings: Settings) -> list[str]:
    """Return each row's text, or an empty list if ``table`` lacks a text column."""
    frame = table.frame
    names = ["text"] if is_review_sheet(frame.columns) else settings.text_column or ["text"]
    columns = [find_column(frame.columns, name, where=table.name) for name in names]
    return [] if None in columns else join_texts(frame, columns)


@dataclass(frozen=True)
class ParsedTable:
    """A table that may be an earlier output.

    Attributes
    ----------
    table : Table
        Without the result columns.
    labels : Series
        Each row's human label, or "".
    checks : DataFrame or None
        For an output: the result of `parse_checks`, the label that was ``typed`` since, and
        whether the label ``is_withdrawn``.
    """

    table: Table
    labels: pd.Series
    checks: pd.DataFrame | None = None


def parse_table(
    table: Table, settings: Settings, fallback_column: str | None = None
) -> ParsedTable:
    """Read the human labels of any table, including those in an output's result columns.

    ``fallback_column`` is the label column if the table lacks ``settings.label_column``.
    """
    frame, columns = table.frame, find_result_columns(table.frame)
    label_column = find_column(
        frame, settings.label_column or "label", fallback_column, where=table.name
    )
    if label_column in columns.values():
        raise InputError(
            f"Column {label_column!r} of {table.name} is our output, not a person's "
            "labels. Put the ones that you have checked in a column of their own."
        )
    labels = without_markers(typed_cells(frame, label_column), settings)
    if not columns:
        if {"predicted_label", "needs_review"} <= set(map(fold, frame.columns)):
            template = (
                "{file} looks like our output without label_source, so people's labels in "
                "predicted_label cannot be told from the model's. Only the label column is read."
            )
            note = Note("stripped output", template, warns=True, file=table.name)
            table = replace(table, notes=[*table.notes, note])
        return ParsedTable(table, labels)

    fields = {"prediction": "predicted_label", "source": "label_source", "confidence": "confidence"}
    current = pd.DataFrame({key: typed_cells(frame, columns.get(n)) for key, n in fields.items()})
    current = current.assign(label=labels, source=current["source"].str.lower())
    current = current.reset_index(drop=True)
    written = parse_checks(typed_cells(frame, columns.get(PREDICTION_CHECK)).reset_index(drop=True))
    has_check = written["source"] != ""
    if not has_check.all():
        for field, cells in _infer_checks(current, "label_source" in columns).items():
            written[field] = written[field].where(has_check, cells)
    for field in ("prediction", "source"):
        if fields[field] not in columns:
            current[field] = written[field]
    written["label"] = without_markers(written["label"], settings)

    typed = find_typed_labels(current, written, read_texts(table, settings), settings, table)
    was_human, is_human = written["source"] == "human", current["source"] == "human"
    typed = typed.mask((typed == "") & is_human & ~was_human, current["prediction"])  # confirmed
    is_carried = was_human & is_human & (current["prediction"] != "") & (typed == "")
    labels = typed.where(typed != "", written["prediction"].where(is_carried, current["label"]))
    checks = written.assign(typed=typed, is_withdrawn=was_human & ~is_carried & (typed == ""))

    template = "{file} is an earlier output, so {columns:list} are replaced in any new one."
    names = list(map(str, columns.values()))
    notes = [*table.notes, Note("earlier output", template, file=table.name, columns=names)]
    masks = {
        "corrections": typed != "",
        "carried labels": is_carried & (current["label"] == ""),
        "no check": ~has_check & (written["source"] == "model"),
    }
    notes += [
        Note(
            kind, _TEMPLATES[kind], warns=kind == "no check", file=table.name, rows=int(mask.sum())
        )
        for kind, mask in masks.items()
        if mask.any()
    ]
    input_table = Table(table.name, frame.drop(columns=list(columns.values())), notes)
    return ParsedTable(input_table, labels.set_axis(frame.index), checks)


_TEMPLATES = {
    "corrections": "{file}: took {rows:#correction} from it.",
    "carried labels": "Kept the human label of {rows:#row}: the label column lacks it, but "
    "label_source says human. To withdraw one, clear that cell too.",
    "no check": "{file} has no prediction_check for {rows:#prediction}, so a class typed over one "
    "cannot be told from ours. Put such corrections in the label column.",
}


def _infer_checks(current: pd.DataFrame, has_source_column: bool) -> pd.DataFrame:
    """Assume that rows without a check are as written, except where that is impossible."""
    is_added = has_source_column & (current["source"] == "") & (current["confidence"] == "")
    is_input_label = (current["source"] == "human") & (current["label"] == current["prediction"])
    return current.assign(
        prediction=current["prediction"].mask((current["source"] == "none") | is_added, ""),
        label=current["label"].where(is_input_label, ""),
        confidence=parse_numbers(current["confidence"]),
    )


def may_hold_answers(frame: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Return a mask of the rows that have a human label, for a reader that samples rows."""
    return (parse_table(Table("The table", frame), settings).labels != "").to_numpy(bool)
