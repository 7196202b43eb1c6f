"""``textviews suggest``."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from textviews._utils.wording import count
from textviews.cli import arguments
from textviews.cli.output import summarize
from textviews.errors import InputError
from textviews.settings import DEFAULT_SUGGESTIONS


def register(commands: Any) -> None:
    summary = "pick the rows that a person should label next"
    parser = arguments.add_command(commands, "suggest", summary, run)
    arguments.add_input(parser, job=True)
    add = parser.add_argument_group("review sheet").add_argument
    add("-o", "--output", metavar="SHEET", required=True, help=".xlsx has a dropdown of classes")
    add("-n", metavar="N", type=int, help=f"how many rows (default: {DEFAULT_SUGGESTIONS})")
    add("--audit", metavar="N", type=int, help="instead, N random predictions, to measure accuracy")
    arguments.add_model(parser)


def run(flags: Namespace) -> None:
    start, settings = time.perf_counter(), arguments.settings(flags)
    from textviews.api import draw_sheet, open_workspace
    from textviews.workflow.destinations import writing
    from textviews.workflow.inputs import with_default_log

    job_inputs = _job_inputs(flags.documents, flags.output)
    if not job_inputs:
        settings = with_default_log(flags.documents, flags.output, settings)
    with writing(job_inputs or flags.documents, flags.output, settings) as replacement:
        workspace = open_workspace(flags.documents, settings)
        sheet = draw_sheet(workspace, flags.n, flags.audit)
        notes = replacement.write([sheet], classes=workspace.classes)

    reasons = ", ".join(f"{n:,} {reason}" for reason, n in sheet["reason"].value_counts().items())
    lines: list[str] = [*workspace.notes, *notes]
    if sheet.empty:
        lines.append("No row is left to pick.")
    else:
        lines += [
            f"Picked {count(len(sheet), 'row')}: {reasons}.",
            "Fill in the label column, even where the guess is right, "
            "and pass the sheet back with --labels.",
        ]
    if flags.audit:
        lines.append("Answer every row: one that is left out counts against the predictions.")
    summarize(lines, flags.output, time.perf_counter() - start)


def _job_inputs(source: str, output: str) -> list[str]:
    """Return what a job file reads, once the output is known to be none of the job's own."""
    from textviews.jobs import Job, is_job_file

    if not is_job_file(source):
        return []
    job = Job.read(source)
    for key, path in job.destinations.items():
        if key != "review" and Path(output).resolve().is_relative_to(path.resolve()):
            raise InputError(f"{output} is the job's {key}: give the sheet another name.")
    return [source, *map(job.locate, job.input)]
