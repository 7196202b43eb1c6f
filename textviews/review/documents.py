"""Serialise documents, with their labels and predictions, for the page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textviews.review.fitted_model import FittedModel
from textviews.review.session import Session
from textviews.review.snapshot import AnnotationSnapshot
from textviews.tables.cells import as_stripped

# A browser takes seconds to lay out a longer text.
MAX_TEXT_LENGTH = 50_000
MAX_COLUMN_COUNT = 50
SNIPPET_LENGTH = 240
# The number of characters that a snippet shows before a search match.
SNIPPET_CONTEXT_LENGTH = 60


def get_next_documents(
    session: Session,
    tab_id: str,
    count: int,
    held_rows: Sequence[int],
    excluded_rows: Sequence[int],
    *,
    is_audit: bool = False,
) -> list[dict[str, Any]]:
    """Reserve and return the tab's next documents. See `DocumentScheduler.reserve_rows`."""
    snapshot = session.get_snapshot()
    reasons = session.scheduler.reserve_rows(
        snapshot, tab_id, count, held_rows, excluded_rows, is_audit=is_audit
    )
    return _serialize_documents(session, snapshot, reasons)


def get_documents(session: Session, rows: Iterable[int]) -> list[dict[str, Any]]:
    """Return rows that the user chose. A labelled row keeps the reason for its first selection."""
    snapshot = session.get_snapshot()

    def get_reason(row: int) -> str:
        if row in snapshot.pending_audit_rows:
            return "audit"
        return snapshot.corpus.reasons[row] if snapshot.get_labels(row) else "search"

    return _serialize_documents(session, snapshot, {row: get_reason(row) for row in rows})


def get_visible_predictions(
    fitted: FittedModel | None,
    snapshot: AnnotationSnapshot,
    rows: Iterable[int],
    *,
    explain: bool = False,
) -> dict[int, dict[str, Any]]:
    """Predict the unlabelled ``rows`` outside an audit, unless the model's classes are outdated."""
    if fitted is None or not fitted.has_current_classes(snapshot):
        return {}
    rows = [
        row
        for row in rows
        if row not in snapshot.pending_audit_rows
        and not (snapshot.get_labels(row) or fitted.snapshot.get_labels(row))
    ]
    return dict(zip(rows, fitted.predict_rows(rows, explain=explain), strict=True))


def create_snippet(text: str, match_index: int = 0) -> str:
    """Return a one-line excerpt of ``text`` that includes the character at ``match_index``.

    Examples
    --------
    >>> create_snippet("one\\n\\ntwo"), create_snippet("a " * 200 + "Needle", 400)[-12:]
    ('one two', 'a a a Needle')
    """
    start = 0
    if match_index >= SNIPPET_LENGTH - SNIPPET_CONTEXT_LENGTH:
        start = match_index - SNIPPET_CONTEXT_LENGTH
        start = max(start, text.find(" ", start, match_index))
    end = start + SNIPPET_LENGTH
    return f"{'…' * (start > 0)}{' '.join(text[start:end].split())}{'…' * (end < len(text))}"


def _serialize_documents(
    session: Session, snapshot: AnnotationSnapshot, reasons: Mapping[int, str]
) -> list[dict[str, Any]]:
    corpus, fitted = snapshot.corpus, session.trainer.fitted
    predictions = get_visible_predictions(fitted, snapshot, reasons, explain=True)
    for prediction in predictions.values():
        example_rows = corpus.documents.rows_of(prediction["examples"])
        prediction["examples"] = [
            {"text": create_snippet(corpus.texts[row]), "labels": snapshot.get_labels(row)}
            for row in example_rows[example_rows >= 0]
            if snapshot.get_labels(row)
        ]
    hidden_columns = {*corpus.text_columns, corpus.id_column, corpus.label_column}
    column_indices = np.flatnonzero([name not in hidden_columns for name in corpus.frame.columns])
    cells = corpus.frame.iloc[list(reasons), column_indices[:MAX_COLUMN_COUNT]]
    columns = [(str(name), as_stripped(column).tolist()) for name, column in cells.items()]
    return [
        {
            "row": row,
            "version": snapshot.get_version(row),
            "id": corpus.ids[row] if corpus.id_column is not None else f"Document {row + 1:,}",
            "text": corpus.texts[row][:MAX_TEXT_LENGTH],
            "truncated_count": max(0, len(corpus.texts[row]) - MAX_TEXT_LENGTH),
            "columns": [
                (name, create_snippet(values[index])) for name, values in columns if values[index]
            ],
            "reason": reason,
            "labels": snapshot.get_labels(row),
            "note": snapshot.get_note(row),
            # The log cannot remove a label that the input or a label file gives.
            "is_removable": bool(corpus.labels[row] and not session.input_corpus.labels[row]),
            "warning": fitted and fitted.get_label_warning(row, snapshot),
            "prediction": predictions.get(row),
        }
        for index, (row, reason) in enumerate(reasons.items())
    ]
