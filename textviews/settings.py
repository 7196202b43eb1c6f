"""Every option, under the one name that the command, the functions and job files give it.

The command's help shows the defaults, so this module imports nothing heavy.
"""

import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import msgspec
from msgspec import Meta

from textviews.errors import InputError

Method = Literal["co-training", "no-sharing", "lecture", "self-training", "propagation"]

METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_METHOD: Method = "co-training"
DEFAULT_VIEWS = ("tfidf", "lda", "doc2vec")
DEFAULT_VIEWS_WITHOUT_GENSIM = ("tfidf", "lda")
DEFAULT_LANGUAGE = "english"
DEFAULT_MIN_CONFIDENCE = 0.8
DEFAULT_PRECISION = 0.95
DEFAULT_SUGGESTIONS = 50
DEFAULT_DRAWS = 3
# What a person writes for "none of these classes", or "no tag applies".
NONE = "(none)"
# The options that take a path and never a database URL.
PATH_OPTIONS = ("report", "save_model", "cache_dir", "answers")

# A description completes "... must be", in the error for a value that does not fit.
# No control characters: "out\new.csv" is valid TOML and Python, with a line break in it.
_Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*[^\x00-\x20][^\x00-\x1f]*\Z")]
Name = Annotated[_Name, Meta(description="a name in quotes")]
OptionalName = Annotated[_Name | None, Meta(description="a name in quotes")]
Names = Annotated[tuple[_Name, ...], Meta(description="a name in quotes, or a list of them")]
Switch = Annotated[bool, Meta(description="true or false")]
Text = Annotated[str | None, Meta(description="text in quotes")]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The options of a run. Build them with `Settings.of`, which checks them.

    `textviews.label` describes each.
    """

    # Reading. A column that is not named has its usual name, and may then be absent.
    text_column: Annotated[tuple[str, ...], Meta(description="a name, or a list of them")] = ()
    label_column: Annotated[str | None, Meta(description="a name, or a list of them")] = None
    # Set by `of` from a list given as label_column, which then names their combined column.
    label_columns: Names = ()
    id_column: Text = None
    feature_columns: Names = ()
    sheet: OptionalName = None
    encoding: OptionalName = None
    no_header: Switch = False
    query: Text = None

    # Labels.
    labels: Annotated[tuple[Any, ...], Meta(description="a file, a table or a list of them")] = ()
    answers: OptionalName = None
    classes: Annotated[
        dict[_Name, str], Meta(description="a list of names, or names with their descriptions")
    ] = {}
    rename: Annotated[dict[_Name, _Name], Meta(description="old names with their new ones")] = {}
    unlabeled: Annotated[tuple[str, ...] | None, Meta(description="a value, or a list of them")] = (
        None
    )
    tag_separator: Text = None

    # The model.
    views: Annotated[tuple[Any, ...] | None, Meta(description="a list of views")] = None
    classifiers: Annotated[
        dict[str, Any] | None, Meta(description="classifiers by their views' names")
    ] = None
    method: Annotated[Method, Meta(description=f"one of {', '.join(map(repr, METHODS))}")] = (
        DEFAULT_METHOD
    )
    max_rounds: Annotated[
        Annotated[int, Meta(ge=0, le=1_000)] | None,
        Meta(description="a whole number from 0 to 1,000"),
    ] = None
    closed: Switch = False
    other_class: OptionalName = None
    language: Name = DEFAULT_LANGUAGE
    random_state: Any = 0
    n_jobs: Annotated[int | None, Meta(description="a whole number")] = -1
    cache_dir: OptionalName = None

    # Results.
    min_confidence: Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")] = (
        DEFAULT_MIN_CONFIDENCE
    )
    precision: Annotated[
        float, Meta(gt=0, lt=1, description="above 0 and below 1, such as 0.95")
    ] = DEFAULT_PRECISION
    explain: Switch = False
    escape_formulas: Switch = True
    output_table: OptionalName = None
    report: OptionalName = None
    save_model: OptionalName = None

    def __post_init__(self) -> None:
        if self.n_jobs == 0:
            raise InputError("n_jobs cannot be 0: use -1 for one thread a core.")

    @classmethod
    def of(cls, /, **options: Any) -> Self:
        """Check the options. None leaves one at its default, and a single value may be a list.

        Examples
        --------
        >>> settings = Settings.of(text_column="body", classes=["bug"], min_confidence=None)
        >>> settings.text_column, settings.classes, settings.min_confidence
        (('body',), {'bug': ''}, 0.8)
        """
        kinds = {field.name: field.type for field in msgspec.structs.fields(cls)}
        for name in options.keys() - kinds:
            nearest = difflib.get_close_matches(name.lower(), kinds, n=1, cutoff=0)[0]
            raise InputError(f"There is no option {name!r}. Did you mean {nearest!r}?")
        columns = _plain(options.get("label_columns") or options.get("label_column"))
        if isinstance(columns, list | tuple):
            columns = list(dict.fromkeys(map(_column, columns)))
            options["label_column"] = " + ".join(map(str, columns)) or None
            options["label_columns"] = columns if len(columns) > 1 else None
        return cls(
            **{
                name: _converted(name, value, kinds[name])
                for name, value in options.items()
                # To scikit-learn, None is a value of these two.
                if value is not None or name in ("random_state", "n_jobs")
            }
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with values that need no checking."""
        return msgspec.structs.replace(self, **changes)


def _converted(name: str, given: Any, kind: Any) -> Any:
    value = _plain(given)
    if name == "classes":
        value = _descriptions(value)
    elif name == "rename" and isinstance(value, Mapping):
        value = {str(old): str(new) for old, new in value.items()}
    elif name == "views" and isinstance(value, Mapping):
        value = list(value.items())
    elif name in ("unlabeled", "views") or get_origin(next(iter(get_args(kind)), None)) is tuple:
        value = list(map(_plain, value)) if isinstance(value, list | tuple) else [value]
    if name == "unlabeled":
        value = list(map(str, value))  # a table's labels are text
    elif name.endswith("_column"):
        value = list(map(_column, value)) if isinstance(value, list) else _column(value)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise InputError(
            f"{name} must be {get_args(kind)[-1].description}, not {given!r}."
        ) from None


def _plain(value: Any) -> Any:
    """Return a path as a string, and numpy's numbers and a row of names as Python's own."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if getattr(value, "ndim", 2) < 2 else value


def _column(name: Any) -> Any:
    return str(name) if type(name) is int else name  # columns may go by their numbers


def _descriptions(classes: Any) -> Any:
    if isinstance(classes, str) or not isinstance(classes, Iterable):
        classes = [classes]
    if not isinstance(classes, Mapping):
        return dict.fromkeys(map(str, classes), "")
    return {
        str(name): ", ".join(map(str, words)) if isinstance(words, list | tuple) else words or ""
        for name, words in classes.items()
    }
