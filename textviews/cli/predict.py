"""``textviews predict``."""

from __future__ import annotations

import time
from argparse import Namespace
from typing import Any

from textviews._utils.progress import track
from textviews.cli import arguments
from textviews.cli.output import summarize
from textviews.errors import InputError


def register(commands: Any) -> None:
    parser = arguments.add_command(commands, "predict", "label new rows with a saved model", run)
    parser.add_argument("model", metavar="MODEL", help="a folder from label --save-model")
    arguments.add_input(parser, label_files=False)
    arguments.add_output(parser)
    parser.add_argument(
        "--trust",
        metavar="CLASS",
        action="append",
        default=[],
        help="a view or classifier of your own that the model may hold",
    )
    arguments.add_n_jobs(parser.add_argument)
    arguments.add_cache_dir(parser.add_argument)


def run(flags: Namespace) -> None:
    start = time.perf_counter()
    lines = _predict_here(flags) if flags.scheduler is None else _predict_on_cluster(flags)
    summarize(lines, flags.output, time.perf_counter() - start)


def _predict_here(flags: Namespace) -> list[str]:
    from textviews.classifier import load
    from textviews.tables import AnswerLog, read_batches
    from textviews.workflow.destinations import writing
    from textviews.workflow.inputs import with_default_log
    from textviews.workflow.models import settings_for
    from textviews.workflow.predict import predict_batches
    from textviews.workflow.summary import Summary

    model = load(flags.model, flags.trust)
    settings, summary = settings_for(model, **arguments.given_options(flags)), Summary()
    # The saved number of threads suited the machine that fitted the model.
    model.set_params(n_jobs=settings.n_jobs)
    settings = with_default_log(flags.documents, flags.output, settings)
    log = AnswerLog(str(settings.answers))
    with writing(flags.documents, flags.output, settings) as replacement:
        corpora = (
            replacement.import_answers(corpus.with_answers(log), log)
            for corpus in track(read_batches(flags.documents, settings), "Predicting")
        )
        frames = predict_batches(model, corpora, settings, summary)
        notes = replacement.write(frames, keep_other_rows=True)
    return [*summary.lines(), *notes]


def _predict_on_cluster(flags: Namespace) -> list[str]:
    from textviews.classifier import load
    from textviews.cluster import predict_partitions
    from textviews.tables import default_log

    if flags.n_jobs is not None:
        raise InputError(
            "--n-jobs has no effect on a cluster's workers. Leave it out, and start more of them."
        )
    model, options = load(flags.model, flags.trust), arguments.given_options(flags)
    options.setdefault("answers", default_log(flags.documents))
    places = flags.documents, flags.output, flags.scheduler
    return predict_partitions(model, *places, **options).lines()
