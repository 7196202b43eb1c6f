"""``textviews label``."""

from __future__ import annotations

import time
from argparse import Namespace
from typing import Any

from textviews.cli import arguments
from textviews.cli.output import summarize
from textviews.saving.atomic import LockedError
from textviews.settings import DEFAULT_PRECISION


def register(commands: Any) -> None:
    parser = arguments.add_command(commands, "label", "label every row from a few examples", run)
    arguments.add_input(parser)
    arguments.add_output(parser)
    arguments.add_model(parser)
    parser.add_argument("--save-model", metavar="DIR", help="keep the model, for textviews predict")
    parser.add_argument("--report", metavar="FILE.html", help="write a page for others to read")
    parser.add_argument(
        "--precision",
        metavar="P",
        type=float,
        help=f"what an audit should find a threshold for (default: {DEFAULT_PRECISION})",
    )


def run(flags: Namespace) -> None:
    start = time.perf_counter()
    lines = _label_here(flags) if flags.scheduler is None else _label_on_cluster(flags)
    summarize(lines, flags.output, time.perf_counter() - start)


def _label_here(flags: Namespace) -> list[str]:
    settings = arguments.settings(flags)
    from textviews.api import save_extras
    from textviews.tables import AnswerLog, check_output
    from textviews.workflow import Workspace
    from textviews.workflow.destinations import writing
    from textviews.workflow.inputs import read_input, with_default_log

    settings = with_default_log(flags.documents, flags.output, settings)
    with writing(flags.documents, flags.output, settings) as replacement:
        corpus = read_input(flags.documents, settings)
        check_output(flags.output, (), settings, corpus.frame)
        corpus = replacement.import_answers(corpus, AnswerLog(str(settings.answers)))
        workspace = Workspace(corpus, settings).fit()
        try:
            notes = replacement.write([workspace.frame])
        except LockedError:
            save_extras(workspace)  # one open file holds up no other
            raise
        return [*workspace.summary.lines(), *notes, *save_extras(workspace)]


def _label_on_cluster(flags: Namespace) -> list[str]:
    from textviews.cluster import label_partitions
    from textviews.tables import default_log

    options = arguments.given_options(flags)
    options.setdefault("answers", default_log(flags.documents))
    summary = label_partitions(flags.documents, flags.output, flags.scheduler, **options)
    saved = [f"Saved the model in {flags.save_model}."] if flags.save_model else []
    return [*summary.lines(), *saved]
