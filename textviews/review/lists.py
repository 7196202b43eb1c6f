"""Lists of documents: search results, labelled documents and uncovered topics."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex

from textviews._utils.typing import Ints
from textviews.errors import InputError
from textviews.review.documents import create_snippet, get_visible_predictions
from textviews.review.query import parse_query
from textviews.review.session import Session
from textviews.review.snapshot import AnnotationSnapshot
from textviews.settings import NONE

PAGE_SIZE = 100
TOPIC_EXAMPLE_COUNT = 5


def list_unlabeled(session: Session, query: str, class_name: str, offset: int) -> dict[str, Any]:
    """List the unlabelled rows that match ``query``, by probability of ``class_name`` if given."""
    snapshot, fitted = session.get_snapshot(), session.trainer.fitted
    rows = session.shuffled_rows
    if class_name:
        if fitted is None or class_name not in fitted.model.classes_:
            raise InputError(f"The model does not know {class_name!r} yet. Search by words alone.")
        ranked_rows = fitted.rank_rows(class_name)
        rows = np.r_[ranked_rows, rows[~np.isin(rows, ranked_rows)]]
    return _get_page(session, snapshot, rows[snapshot.get_available_mask()[rows]], query, offset)


def list_labeled(session: Session, query: str, class_name: str, offset: int) -> dict[str, Any]:
    """List the labelled rows that match: possible label errors first, and then the latest."""
    snapshot, fitted = session.get_snapshot(), session.trainer.fitted
    suspect_rows = fitted.get_suspect_rows(snapshot) if fitted else []
    rows = pd.unique(np.r_[np.array(suspect_rows, int), snapshot.labeled_rows[::-1]])
    if class_name:
        rows = rows[[class_name in snapshot.get_labels(row) for row in rows]]
    return _get_page(session, snapshot, rows, query, offset)


def list_topics(session: Session) -> list[dict[str, Any]]:
    snapshot, fitted = session.get_snapshot(), session.trainer.fitted
    if fitted is None:
        return []
    is_available, topics = snapshot.get_available_mask(), []
    for topic in fitted.unassigned_topics:
        members = fitted.rows[topic.rows]
        if not (rows := members[is_available[members]][:PAGE_SIZE].tolist()):
            continue
        # Rows that were labelled NONE before the topic had a name would contradict its labels.
        none_rows = [
            row for row in members[~is_available[members]] if snapshot.get_labels(row) == [NONE]
        ]
        examples = [
            {
                "row": int(row),
                "version": snapshot.get_version(row),
                "snippet": create_snippet(snapshot.corpus.texts[row]),
                "labels": snapshot.get_labels(row),
            }
            for row in [*rows[:TOPIC_EXAMPLE_COUNT], *none_rows][:PAGE_SIZE]
        ]
        size = round(fitted.sampling_weight * topic.size)
        topics.append({"size": size, "words": topic.words, "examples": examples, "rows": rows})
    return topics


def _get_page(
    session: Session, snapshot: AnnotationSnapshot, rows: Ints, query: str, offset: int
) -> dict[str, Any]:
    """Return the page at ``offset``, or else the last page, of the ``rows`` that match ``query``.

    Each term of ``query`` must occur in the row's text or in its note.
    """
    patterns, first_copy = parse_query(query), snapshot.corpus.documents.first_copy
    noted_rows = np.array(list(snapshot.corpus.document_notes), int)
    notes = pa.array(snapshot.corpus.document_notes.values(), pa.string())
    for pattern in patterns:
        matches = pc.match_substring_regex(session.text_array, pattern, ignore_case=True)
        note_matches = pc.match_substring_regex(notes, pattern, ignore_case=True)
        matching_noted_rows = noted_rows[note_matches.to_numpy(zero_copy_only=False)]
        is_note_match = np.isin(first_copy[rows], matching_noted_rows)
        rows = rows[matches.to_numpy(zero_copy_only=False)[rows] | is_note_match]
    offset = min(offset, max(len(rows) - 1, 0) // PAGE_SIZE * PAGE_SIZE)
    page_rows, fitted = rows[offset : offset + PAGE_SIZE].tolist(), session.trainer.fitted
    predictions = get_visible_predictions(fitted, snapshot, page_rows)
    first_term = regex.compile(patterns[0] if patterns else "", regex.IGNORECASE)

    def serialize_row(row: int) -> dict[str, Any]:
        text = snapshot.corpus.texts[row]
        match = first_term.search(text)
        return {
            "row": row,
            "text": create_snippet(text, match.start() if match else 0),
            "labels": snapshot.get_labels(row),
            "note": snapshot.get_note(row),
            "predicted_labels": predictions[row]["labels"] if row in predictions else [],
            "warning": fitted and fitted.get_label_warning(row, snapshot),
        }

    return {
        "total": len(rows),
        "offset": offset,
        "page_size": PAGE_SIZE,
        "patterns": patterns,
        "documents": list(map(serialize_row, page_rows)),
    }
