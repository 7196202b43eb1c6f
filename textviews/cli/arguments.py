"""The flags that several commands share. Each is named after the setting that it gives."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from textviews._utils.wording import split_assignment
from textviews.errors import InputError
from textviews.saving.cache_folder import default_folder
from textviews.settings import (
    DEFAULT_LANGUAGE,
    DEFAULT_METHOD,
    DEFAULT_MIN_CONFIDENCE,
    DEFAULT_VIEWS,
    METHODS,
    Settings,
)


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[Namespace], int | None]
) -> ArgumentParser:
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = commands.add_parser(name, help=summary, description=description)
    parser.set_defaults(run=run)
    return parser


def add_input(parser: ArgumentParser, *, label_files: bool = True, job: bool = False) -> None:
    parser.add_argument(
        "documents",
        metavar="DOCS",
        help="a table, a mailbox, a file of references, a directory, a quoted pattern, "
        "a database's URL, " + ("a job file, " if job else "") + "or - for standard input",
    )
    add = parser.add_argument_group("input").add_argument
    add(
        "--text-column", metavar="C", action="append", help="repeat to join several (default: text)"
    )
    add(
        "--label-column",
        metavar="C",
        action="append",
        help="an empty cell is unlabelled; repeat for tags in several columns (default: label)",
    )
    add("--id-column", metavar="C", help="default: id, or else ids made from the text")
    add(
        "--feature-column",
        dest="feature_columns",
        metavar="C",
        action="append",
        help="another column to learn from, such as a channel or an amount; repeatable",
    )
    add("--query", metavar="SQL", help="the rows to read from a database")
    add("--sheet", metavar="NAME", help="which sheet of a workbook")
    add("--encoding", metavar="NAME", help="default: detected")
    add("--no-header", action="store_true", help="the first row is data; columns go by number")

    add = parser.add_argument_group("labels").add_argument
    if label_files:
        add(
            "--labels",
            metavar="FILE",
            action="append",
            help="labels or answered sheets: a file, a folder or a pattern; a later file overrides",
        )
    add("--answers", metavar="FILE.csv", help="the answer log (default: beside DOCS)")
    add("--rename", metavar="OLD=NEW", action="append", help="rename or merge a class; repeatable")
    add(
        "--unlabeled",
        metavar="VALUE",
        action="append",
        help="a value that means no label, such as NA; '' says that only empty cells do",
    )
    add(
        "--tag-separator",
        metavar="S",
        help="what stands between a cell's tags; '' says that each cell is one class",
    )


def add_output(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        metavar="OUT",
        required=True,
        help="a file, whose extension sets the format, a database's URL, or - for standard output",
    )
    add("--output-table", metavar="NAME", help="the table to keep the results in, in a database")
    add_min_confidence(add, "predictions below this need review")
    add(
        "--explain",
        action="store_true",
        help="add the runner-up, the deciding words and the nearest labelled example",
    )
    add(
        "--no-escape",
        dest="escape_formulas",
        action="store_false",
        help="for machine readers: leave cells that look like formulas as they are",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="work on this Dask cluster; DOCS and OUT are then folders of Parquet files",
    )


def add_min_confidence(add: Callable[..., Any], meaning: str) -> None:
    help_ = f"{meaning} (default: {DEFAULT_MIN_CONFIDENCE})"
    add("--min-confidence", metavar="P", type=float, help=help_)


def add_model(parser: ArgumentParser, *, method: bool = True) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "--class",
        dest="classes",
        metavar="NAME[=DESCRIPTION]",
        action="append",
        help="a class, with or without labels, and words that describe it; repeatable",
    )
    add(
        "--classes",
        dest="classes_file",
        metavar="FILE",
        help="a codebook table, or one class a line",
    )
    add("--closed", action="store_true", help="every document belongs to one of the classes")
    add(
        "--other-class",
        metavar="NAME",
        help="the class for documents of no other class (default: one named Other, Misc or (none))",
    )
    add("--language", metavar="NAME", help=f"of the stemmer (default: {DEFAULT_LANGUAGE})")
    add(
        "--views",
        metavar="V",
        nargs="+",
        help=f"default: {' '.join(DEFAULT_VIEWS)} (doc2vec if gensim is installed); "
        "encoder is a fourth",
    )
    if method:
        add("--method", choices=METHODS, help=f"default: {DEFAULT_METHOD}")
    add("--max-rounds", metavar="N", type=int, help="rounds of sharing")
    add("--random-state", metavar="N", type=int, help="default: 0")
    add_n_jobs(add)
    add("--no-cache", action="store_true", help="keep no built views on disk")
    add_cache_dir(add)


def add_n_jobs(add: Callable[..., Any]) -> None:
    add("--n-jobs", metavar="N", type=int, help="threads (default: one a core)")


def add_cache_dir(add: Callable[..., Any]) -> None:
    add("--cache-dir", metavar="DIR", default=default_folder(), help="default: %(default)s")


def given_options(flags: Namespace) -> dict[str, Any]:
    """Return the settings that the flags give, in the form that Python callers would use."""
    options = {
        name: value
        for name, value in vars(flags).items()
        if name in Settings.__struct_fields__ and value is not None
    }
    if "views" in options:
        options["views"] = [name for given in flags.views for name in given.split(",") if name]
    if getattr(flags, "no_cache", False):
        del options["cache_dir"]
    if "rename" in options:
        options["rename"] = _parse_renames(flags.rename)
    if "classes" in options:
        options["classes"] = dict(map(split_assignment, flags.classes))
    if path := getattr(flags, "classes_file", None):
        from textviews.tables.codebook import read_codebook  # slow to import

        options["classes"] = read_codebook(path) | options.get("classes", {})
    return options


def settings(flags: Namespace) -> Settings:
    return Settings.of(**given_options(flags))


def _parse_renames(pairs: list[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in pairs:
        old, new = split_assignment(pair)
        if not old or not new:
            raise InputError(f"--rename takes OLD=NEW, such as bugs=bug, not {pair!r}.")
        if renames.setdefault(old, new) != new:
            raise InputError(f"--rename makes {old!r} both {renames[old]!r} and {new!r}. Keep one.")
    return renames
