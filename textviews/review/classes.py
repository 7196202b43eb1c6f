"""Add, describe, rename and merge classes. Only the server decides which names are one class."""

from collections.abc import Sequence
from typing import Any

from textviews.errors import InputError
from textviews.review.session import ConflictError, Session
from textviews.settings import NONE, Settings
from textviews.tables.classes import class_key
from textviews.tables.labels import as_list, names_in

MAX_NAME_LENGTH = 1_000


def find_class(name: str, classes: Sequence[str]) -> str | None:
    """Return the one of ``classes``, or NONE, of which ``name`` is a spelling, if there is one.

    Examples
    --------
    >>> [find_class(name, ["Ovens"]) for name in (" ovens.", "None", "Stoves")]
    ['Ovens', '(none)', None]
    """
    if name in classes:
        return name
    key = class_key(name)
    matches = (other for other in classes if class_key(other) == key)
    return next(matches, NONE if key in ("none", NONE) else None)


def require_class(name: str, classes: Sequence[str]) -> str:
    """Return the class that ``name`` denotes. Raise ConflictError if it no longer exists."""
    if (existing_name := find_class(name, classes)) is None:
        raise ConflictError(f"There is no class {name!r}. It may have been renamed or merged.")
    return existing_name


def validate_class_name(name: str, settings: Settings) -> str:
    """Return ``name`` with normalised spaces, if the log would read it back as that one class."""
    name, separator = " ".join(name.split()), settings.tag_separator
    if not class_key(name):
        raise InputError("A class needs a name.")
    if len(name) > MAX_NAME_LENGTH or any(character < " " for character in name):
        raise InputError(
            f"A class name can have at most {MAX_NAME_LENGTH:,} characters, and no control codes."
        )
    if class_key(name) in map(class_key, settings.unlabeled or ()):
        raise InputError(f"{name!r} means that a document has no label. Choose another name.")
    if as_list(name, separator) is not None or names_in(name, separator) != [name]:
        raise InputError(f"{name!r} would be read as a list of tags. Choose another name.")
    return name


def add_class(session: Session, name: str, description: str) -> str:
    """Add a class, and return its name as it is stored. An existing class is left unchanged."""
    with session.begin_write() as snapshot:
        if existing_name := find_class(name, snapshot.classes):
            raise InputError(f"The class {existing_name!r} exists already, and was not changed.")
        name = validate_class_name(name, session.settings)
        session.log.describe(name, " ".join(description.split()))
    return name


def edit_class(
    session: Session, name: str, new_name: str, description: str | None
) -> dict[str, Any]:
    """Rename a class, and set its description unless that is None.

    If ``new_name`` denotes another class, nothing is changed, and the result has ``is_merge`` set
    so that the page can ask before it calls `merge_classes`.
    """
    with session.begin_write() as snapshot:
        name = require_class(name, snapshot.classes)
        other_classes = [other for other in snapshot.classes if other != name]
        if new_name != name:
            if target := find_class(new_name, other_classes):
                labeled_count = snapshot.class_counts[name]
                return {"name": target, "is_merge": True, "labeled_count": labeled_count}
            new_name = validate_class_name(new_name, session.settings)
        if description is not None:
            session.log.describe(name, " ".join(description.split()))
        if new_name != name:
            session.log.rename(name, new_name)
    return {"name": new_name, "is_merge": False}


def merge_classes(session: Session, name: str, target: str) -> None:
    with session.begin_write() as snapshot:
        classes = snapshot.classes
        session.log.rename(require_class(name, classes), require_class(target, classes))


def undo_rename(session: Session, action: str) -> None:
    """Undo the rename or merge ``action``, which must be the latest one in force."""
    with session.begin_write() as snapshot:
        if action not in [last_action for last_action, _, _ in snapshot.corpus.renames[-1:]]:
            raise ConflictError("The classes were changed elsewhere, so nothing was undone.")
        session.log.undo(action)
