"""Export the results to a new directory. The page chooses the format, but never a path."""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from textviews.errors import InputError
from textviews.report import write_report
from textviews.review.session import Session
from textviews.saving.atomic import as_private_as, restrict

FORMATS = {
    ".xlsx": "Excel",
    ".csv": "Comma-separated",
    ".tsv": "Tab-separated",
    ".jsonl": "JSON Lines",
    ".parquet": "Parquet",
    ".csv.gz": "Comma-separated, compressed",
    ".tsv.gz": "Tab-separated, compressed",
    ".jsonl.gz": "JSON Lines, compressed",
}


class Export(NamedTuple):
    table_path: Path
    report_path: Path
    notes: list[str]


def export_results(session: Session, suffix: str) -> Export:
    """Write the table, the report and the model for all answers. A failure leaves no file."""
    if suffix not in FORMATS:
        raise InputError(f"The format must be one of {', '.join(FORMATS)}.")
    workspace = session.trainer.fit_full_corpus()
    if workspace is None:
        raise InputError("There is no result to save yet: first label documents of two classes.")
    stem = session.log.path.stem.removesuffix(".answers")
    with as_private_as(workspace.corpus.origins):
        directory = _create_numbered_directory(session.log.path.with_name(f"{stem}.labelled"))
        table_path, report_path = directory / f"{stem}.labelled{suffix}", directory / "report.html"
        try:
            restrict(directory)
            notes = workspace.write(table_path)
            write_report(workspace, report_path)
            workspace.model.save(directory / "model")
        except BaseException:
            shutil.rmtree(directory)
            raise
    return Export(table_path, report_path, list(map(str, notes)))


def _create_numbered_directory(prefix: Path) -> Path:
    for number in count(1):
        directory = prefix.with_name(f"{prefix.name}-{number}")
        with suppress(FileExistsError):
            directory.mkdir()
            break
    return directory
