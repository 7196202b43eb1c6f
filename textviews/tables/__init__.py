"""Read and write users' files, and join their labels to their documents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textviews.tables.answers.corpus import Corpus as Corpus
    from textviews.tables.answers.files import read_label_files as read_label_files
    from textviews.tables.answers.log import AnswerLog as AnswerLog
    from textviews.tables.answers.outputs import may_hold_answers as may_hold_answers
    from textviews.tables.answers.paths import default_log as default_log
    from textviews.tables.answers.paths import label_paths as label_paths
    from textviews.tables.answers.paths import locate_log as locate_log
    from textviews.tables.answers.records import LabelFile as LabelFile
    from textviews.tables.answers.sheet import make_sheet as make_sheet
    from textviews.tables.columns import RESULT_COLUMNS as RESULT_COLUMNS
    from textviews.tables.columns import SHEET_COLUMNS as SHEET_COLUMNS
    from textviews.tables.corpus import Source as Source
    from textviews.tables.corpus import read_batches as read_batches
    from textviews.tables.corpus import read_corpus as read_corpus
    from textviews.tables.write import check_destination as check_destination
    from textviews.tables.write import check_output as check_output
    from textviews.tables.write import write_batches as write_batches
    from textviews.tables.write import write_sheet as write_sheet
    from textviews.tables.write import write_table as write_table

# Each name is imported on first use, so that a job with nothing to do needs no pandas.
_HOMES = {
    "AnswerLog": "answers.log",
    "Corpus": "answers.corpus",
    "LabelFile": "answers.records",
    "RESULT_COLUMNS": "columns",
    "SHEET_COLUMNS": "columns",
    "Source": "corpus",
    "check_destination": "write",
    "check_output": "write",
    "default_log": "answers.paths",
    "label_paths": "answers.paths",
    "locate_log": "answers.paths",
    "make_sheet": "answers.sheet",
    "may_hold_answers": "answers.outputs",
    "read_batches": "corpus",
    "read_corpus": "corpus",
    "read_label_files": "answers.files",
    "write_batches": "write",
    "write_sheet": "write",
    "write_table": "write",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
