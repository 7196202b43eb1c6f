"""Which column is which: the user's, and the ones that we add."""

import re
from collections.abc import Hashable, Iterable

from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings

RESULT_COLUMNS = ("predicted_label", "confidence", "label_source", "needs_review", "review_reason")
EXPLANATION_COLUMNS = ("runner_up", "deciding_words", "nearest_example")
RESULT_PREFIX = "textviews_"
# What we wrote in a row of an output or a sheet, so that a class typed over it is noticed.
PREDICTION_CHECK, GUESS_CHECK = "prediction_check", "guess_check"
SHEET_COLUMNS = ("id", "text", "guess", "confidence", "reason", "label")
# On an audit sheet only: how many rows were drawn, and which draw each one is, so that deleted
# and repeated rows are noticed.
AUDIT_SIZE, AUDIT_DRAW = "audit_size", "audit_draw"

# These share one prefix. The others each take as many more as they need.
_CORE = (*RESULT_COLUMNS[:4], PREDICTION_CHECK)
_FURTHER = (RESULT_COLUMNS[4], *EXPLANATION_COLUMNS)
_SHEET_AND_LOG_NAMES = (
    GUESS_CHECK,
    AUDIT_SIZE,
    AUDIT_DRAW,
    "label_column",
    "input_label",
    "text_digest",
)
_OWN_NAME_PATTERN = re.compile(
    f"({RESULT_PREFIX})*({'|'.join([*_CORE, *_FURTHER, *_SHEET_AND_LOG_NAMES])})"
)


def header_names(settings: Settings) -> set[str]:
    """Return the folded names by which a header row is known."""
    return {"text", "label", "id", fold(settings.id_column or "id"), *get_content_names(settings)}


def get_content_names(settings: Settings) -> set[str]:
    """Return the folded names of the text and label columns."""
    text_names = settings.text_column or ["text"]
    return set(map(fold, [*text_names, settings.label_column or "label", *settings.label_columns]))


def fold(name: object) -> str:
    """Return a name without its case, stray spaces and byte-order mark."""
    return " ".join(str(name).replace("\ufeff", "").split()).casefold()


def find_column(columns: Iterable[Hashable], *names: str | None, where: str) -> Hashable | None:
    """Return the column that goes by the first of ``names`` to be present."""
    columns = list(columns)
    for name in filter(None, names):
        alike = [column for column in columns if fold(column) == fold(name)]
        found = [column for column in alike if str(column) == name] or alike
        if len(found) > 1:
            raise InputError(f"{where} has {len(found)} columns named {name!r}. Rename one.")
        if found:
            return found[0]
    return None


def missing_column(columns: Iterable[Hashable], name: str, role: str, where: str) -> InputError:
    """Return the error for a text, label, id or feature column that is not there."""
    may_lack_header = role == "text" and re.search(r"\.(csv|tsv|txt|xls[xm])\b", where, re.I)
    return InputError(
        f"{where} has no column {name!r}; its columns are {listing(columns, 30) or 'none'}. "
        f"Name the {role} column with --{role}-column."
        + (" If the first row is a document, add --no-header." if may_lack_header else "")
    )


def result_names(columns: Iterable[Hashable]) -> dict[str, str]:
    """Return what each of our columns is called beside ``columns``, none of which it replaces."""
    taken, prefix = set(map(fold, columns)), ""
    while taken.intersection(prefix + name for name in _CORE):
        prefix += RESULT_PREFIX
    names = {name: prefix + name for name in (*_CORE, *_FURTHER)}
    for name in _FURTHER:
        while names[name] in taken:
            names[name] = RESULT_PREFIX + names[name]
    return names


def own_results(columns: Iterable[Hashable]) -> dict[str, Hashable]:
    """Return those of our columns that are left, by their plain names, if this is our output."""
    present = {fold(column): column for column in columns}
    last = {name: free.removeprefix(RESULT_PREFIX) for name, free in result_names(present).items()}
    prefix = last[PREDICTION_CHECK].removesuffix(PREDICTION_CHECK)
    ours = {name: present[prefix + name] for name in _CORE if prefix + name in present}
    if not (PREDICTION_CHECK in ours or {"predicted_label", "label_source"} <= ours.keys()):
        return {}
    for name in _FURTHER:
        written = prefix + name
        while written in present:
            ours[name], written = present[written], RESULT_PREFIX + written
    if len(explanations := ours.keys() & EXPLANATION_COLUMNS) == 1:
        del ours[explanations.pop()]  # alone, it is likelier the user's
    return ours


def is_log(columns: Iterable[Hashable]) -> bool:
    return not {"text_digest", "text_sketch"}.isdisjoint(map(fold, columns))


def is_review_sheet(columns: Iterable[Hashable]) -> bool:
    """Tell whether a table has the columns that only our review sheet has together."""
    names = set(map(fold, columns))
    has_question = GUESS_CHECK in names or names >= {"guess", "confidence", "reason"}
    return has_question and not is_log(names) and not own_results(names)


def is_ours(columns: Iterable[Hashable]) -> bool:
    """Tell whether a table is an output, a review sheet or an answer log."""
    columns = list(columns)
    respelled = find_respelled_columns(columns)
    columns = [respelled.get(column, column) for column in columns]
    return is_log(columns) or is_review_sheet(columns) or bool(own_results(columns))


def find_respelled_columns(columns: Iterable[Hashable]) -> dict[Hashable, str]:
    """Return the original names of our columns, if the header was rewritten as words.

    A name such as "Predicted Label" may be the user's, so it counts only if a column that
    identifies our files, such as "Prediction Check", was respelled too.
    """
    names = {column: fold(column) for column in columns}
    respelled = {}
    for column, name in names.items():
        original = re.sub(r"[ -]", "_", name)
        if original not in names.values() and _OWN_NAME_PATTERN.fullmatch(original):
            respelled[original] = column  # ours come after the user's
    markers = PREDICTION_CHECK, GUESS_CHECK, "text_digest"
    has_marker = any(name.endswith(markers) for name in respelled)
    return {column: name for name, column in respelled.items()} if has_marker else {}
