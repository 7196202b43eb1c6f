"""What every command does around its work, so that writing harms nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textviews._utils.addresses import get_local_path, is_database
from textviews.errors import InputError
from textviews.saving.atomic import as_private_as
from textviews.saving.model import check_model_folder
from textviews.settings import Settings
from textviews.tables import check_destination, check_output, label_paths
from textviews.tables.answers.replacement import OutputReplacement
from textviews.tables.patterns import expand_pattern
from textviews.tables.table import FilePath
from textviews.workflow.inputs import check_path_options


@contextmanager
def writing(
    source: object, output: FilePath | None, settings: Settings
) -> Iterator[OutputReplacement]:
    """Refuse a wrong destination before any slow work, and yield the step that replaces ``output``.

    What the block writes is no more readable than its inputs.
    """
    check_destinations(source, output, settings)
    inputs = expand_pattern(source), label_paths(settings.labels)
    with as_private_as(*inputs):
        yield OutputReplacement(output, settings)


def check_destinations(source: object, output: FilePath | None, settings: Settings) -> None:
    check_path_options(settings)
    inputs = [*expand_pattern(source), *label_paths(settings.labels)]
    if settings.output_table and not is_database(output):
        raise InputError("--output-table names a table in a database: give its URL with -o.")
    if output is not None:
        check_output(output, inputs, settings)
    if report := settings.report:
        if Path(report).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The report is a web page: end its name with .html, unlike {report}.")
        check_destination(report, inputs)
        if Path(report).is_file() and not _is_report_or_empty(Path(report)):
            raise InputError(f"{report} is not a textviews report. Give --report another name.")
    if settings.save_model:
        directory = check_model_folder(settings.save_model).resolve()
        if directory in [path.resolve() for path in map(get_local_path, (output, report)) if path]:
            raise InputError(f"--save-model {settings.save_model} is also an output: rename one.")


def _is_report_or_empty(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(4096)
    return not head or b"<title>Labelling report</title>" in head
