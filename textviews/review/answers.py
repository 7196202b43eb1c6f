"""Write answers, notes and audit samples to the log, unless the page's data is stale."""

from collections.abc import Mapping, Sequence
from typing import Any

from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.review.classes import find_class, require_class, validate_class_name
from textviews.review.session import ConflictError, Session
from textviews.review.snapshot import AnnotationSnapshot
from textviews.settings import NONE
from textviews.tables.columns import AUDIT_DRAW, AUDIT_SIZE
from textviews.workflow.audit import draw_audit

MAX_AUDIT_SIZE = 10_000
MAX_NOTE_LENGTH = 2_000

_AUDIT_COLUMNS = ["guess", "confidence", AUDIT_SIZE, AUDIT_DRAW]


def save_answer(
    session: Session,
    versions: Mapping[int, str],
    labels: Sequence[str],
    reason: str,
    new_classes: Sequence[str],
) -> dict[str, Any]:
    """Label rows, or remove their answers if ``labels`` is empty. Returns once that is on disk.

    Parameters
    ----------
    versions : mapping
        The rows to label, each with its version as the page last saw it.
    labels : sequence of str
    reason : str
        Why the rows were selected.
    new_classes : sequence of str
        The labels that may be added as classes. Any other must exist.

    Returns
    -------
    dict
        ``labels`` in the classes' own spellings, and the arguments for `undo_answer`.
    """
    with session.begin_write() as snapshot:
        corpus, rows = snapshot.corpus, list(versions)
        if len(labels) > 1 and not corpus.multilabel:
            raise InputError("A document takes one class. For tags, give --tag-separator.")
        for row, version in versions.items():
            if version != snapshot.get_version(row):
                raise _create_conflict_error(snapshot, row)
        names, added_classes = _resolve_labels(session, snapshot, labels, new_classes)

        details = {}
        audited = snapshot.audit_sample[snapshot.audit_sample["row"].isin(rows)]
        if names and reason == "audit" and len(audited):
            details = {column: audited[column].tolist() for column in _AUDIT_COLUMNS}
            rows = audited["row"].tolist()
        elif reason == "audit" or not names or all(snapshot.get_labels(r) == names for r in rows):
            # A blank label with the reason "audit" would record a draw and remove nothing. A
            # repeated label keeps its first reason.
            reason = ""
        class_actions = {name: session.log.describe(name) for name in added_classes}
        label = None if not names else tuple(names) if corpus.multilabel else names[0]
        action = session.log.append(corpus, rows, [label] * len(rows), reason=reason, **details)
    undo = {"action": action, "rows": rows, "class_actions": class_actions}
    return {"labels": names, "undo": undo}


def undo_answer(
    session: Session, action: str, rows: Sequence[int], class_actions: Mapping[str, str]
) -> None:
    """Restore the labels that ``rows`` had before ``action``, unless they were answered since.

    ``class_actions`` maps each class that the answer added to the action that added it. Such a
    class is removed too, unless it has other labels or a description by now.
    """
    with session.begin_write() as snapshot:
        for row in rows:
            if snapshot.get_last_action(row) != action:
                raise _create_conflict_error(snapshot, row)
        session.log.undo(action)
        for name, class_action in class_actions.items():
            snapshot = session.get_snapshot()
            if not snapshot.class_counts[name] and snapshot.corpus.classes.get(name) == "":
                session.log.undo(class_action)


def save_note(session: Session, row: int, note: str, previous_note: str) -> None:
    """Replace the note of ``row`` by ``note``, if it is still ``previous_note``."""
    note = " ".join(note.split())
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"A note can have at most {MAX_NOTE_LENGTH:,} characters.")
    with session.begin_write() as snapshot:
        if (current_note := snapshot.get_note(row)).split() != previous_note.split():
            raise ConflictError(f"The note was changed elsewhere, and is now {current_note!r}.")
        session.log.add_note(snapshot.corpus, row, note)


def start_audit(session: Session, size: float) -> None:
    """Draw a random sample of the current predictions, and log it before any is answered."""
    if not 1 <= size <= MAX_AUDIT_SIZE:
        raise InputError(f"An audit takes from 1 to {MAX_AUDIT_SIZE:,} documents, not {size:,.0f}.")
    workspace = session.trainer.fit_full_corpus()
    if workspace is None:
        raise InputError("There is nothing to audit yet: first label documents of two classes.")
    corpus = workspace.corpus
    sheet = draw_audit(corpus, workspace.results, int(size), session.settings.random_state)
    if sheet.empty:
        raise InputError("There is no prediction to audit.")
    details = {column: sheet[column].tolist() for column in _AUDIT_COLUMNS}
    with session.begin_write():
        session.log.append(
            corpus, sheet.index.tolist(), [None] * len(sheet), reason="audit", **details
        )


def _resolve_labels(
    session: Session,
    snapshot: AnnotationSnapshot,
    labels: Sequence[str],
    new_classes: Sequence[str],
) -> tuple[list[str], list[str]]:
    """Return the sorted classes that ``labels`` denote, and those of them that are new."""
    names, added_classes = set(), list[str]()
    for label in labels:
        if label not in new_classes:
            name = require_class(label, snapshot.classes)
        elif existing_name := find_class(label, [*snapshot.classes, *added_classes]):
            name = existing_name
        else:
            name = validate_class_name(label, session.settings)
            added_classes.append(name)
        names.add(name)
    return sorted(names - {NONE} or names), added_classes


def _create_conflict_error(snapshot: AnnotationSnapshot, row: int) -> ConflictError:
    labels = snapshot.get_labels(row)
    state = f"is now labelled {listing(labels)}" if labels else "now has no label"
    return ConflictError(f"The document was changed elsewhere, and {state}.")
