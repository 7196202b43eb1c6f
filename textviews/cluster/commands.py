"""``label`` and ``predict`` on a cluster: the workers read, label and write the partitions."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from textviews.classifier import MultiViewClassifier
from textviews.cluster.connection import connected, gather
from textviews.cluster.output import check_folder, common_schema, conform, replacing_folder
from textviews.cluster.partitions import Partition, find_partitions
from textviews.cluster.sample import collect_sample
from textviews.errors import InputError
from textviews.saving.atomic import as_private_as
from textviews.saving.model import check_model_folder
from textviews.settings import Settings
from textviews.tables import AnswerLog, LabelFile, label_paths, read_label_files, write_batches
from textviews.tables.corpus import assemble
from textviews.tables.table import FilePath
from textviews.workflow import Workspace
from textviews.workflow.inputs import check_path_options
from textviews.workflow.models import settings_for
from textviews.workflow.predict import predict_batches, predict_rows
from textviews.workflow.summary import Summary, Tally

if TYPE_CHECKING:
    from distributed import Client


def label_partitions(source: FilePath, output: FilePath, scheduler: str, **options: Any) -> Summary:
    """Label a folder of Parquet files on a Dask cluster, as `textviews.label` would on one machine.

    Parameters
    ----------
    source, output : path
        Folders that every worker can reach by these paths. An earlier output is replaced.
    scheduler : str
        An address such as ``tcp://127.0.0.1:8786``.
    **options
        As for `textviews.label`, except ``report``. The model is fitted in this process.

    Returns
    -------
    Summary
    """
    settings = Settings.of(**options)
    check_path_options(settings)
    if settings.report:
        raise InputError("--report needs every row on one machine: leave it out with --scheduler.")
    if (saved := settings.save_model) and check_model_folder(saved).resolve().is_relative_to(
        Path(output).resolve()
    ):
        raise InputError(f"--save-model {saved} is inside the output. Save it elsewhere.")
    header, partitions = find_partitions(source, settings)
    files = read_label_files([*settings.labels, *_list_logs(settings)], settings)
    with _run(scheduler, partitions, output, [source, *label_paths(settings.labels)]) as (
        client,
        parts,
    ):
        sample = collect_sample(client, header, partitions, files)
        workspace = Workspace(sample.corpus, settings)
        fitted = workspace.results.set_axis(sample.corpus.frame.index)
        own = [fitted[sample.partitions == number] for number in range(len(partitions))]
        # A partition may have no label to show their form.
        column = sample.corpus.label_column
        like = None if column is None else sample.corpus.frame[column].dropna().head(100)
        task = partial(_label, like=like)
        tally = _write(client, workspace.model, task, parts, partitions, own).tally
        if saved:
            workspace.model.save(saved)
    notes = [
        note.replace_facts(rows=tally.sources.total()) if note.kind == "read" else note
        for note in workspace.notes
    ]
    # The topics were found in the sample.
    scale = tally.reasons["new topic"] / max(workspace.summary.tally.reasons["new topic"], 1)
    topics = [replace(topic, size=round(scale * topic.size)) for topic in workspace.topics]
    return Summary(notes, tally, replace(workspace.findings, topics=topics))


def predict_partitions(
    model: MultiViewClassifier, source: FilePath, output: FilePath, scheduler: str, **options: Any
) -> Summary:
    """Label a folder of Parquet files with a fitted model. See `label_partitions`."""
    settings = settings_for(model, **options)
    check_path_options(settings)
    header, partitions = find_partitions(source, settings)
    assemble([header], settings)  # refuses a wrong column name before any work
    summary = Summary(header.notes)
    with _run(scheduler, partitions, output, [source]) as (client, parts):
        task = partial(_predict, logs=read_label_files(_list_logs(settings), settings))
        summary.add(_write(client, model, task, parts, partitions))
    return summary


def _list_logs(settings: Settings) -> list[AnswerLog]:
    return (
        [AnswerLog(settings.answers)]
        if settings.answers and Path(settings.answers).exists()
        else []
    )


@contextmanager
def _run(
    scheduler: str, partitions: list[Partition], output: FilePath, inputs: list[Any]
) -> Iterator[tuple[Client, list[Path]]]:
    check_folder(output, inputs)
    with (
        as_private_as(*inputs),
        replacing_folder(output, len(partitions)) as parts,
        connected(scheduler, [partitions[0].folder, parts[0].parent]) as client,
    ):
        yield client, parts


def _write(
    client: Client,
    model: MultiViewClassifier,
    task: Callable[..., tuple[Summary, pa.Schema]],
    parts: list[Path],
    *arguments: list[Any],
) -> Summary:
    """Run ``task`` for each part. It replaces the part whole, so running it twice does no harm."""
    portable = copy.copy(model).set_params(n_jobs=1)  # the cluster has a task for each core
    shared = client.submit(copy.copy, portable, pure=False)
    tasks = client.map(task, parts, *arguments, model=shared, pure=False)
    summaries, schemas = zip(*gather(tasks, "Labelling"), strict=True)

    schema = common_schema(list(schemas))
    if odd := [
        part
        for part, own in zip(parts, schemas, strict=True)
        if not own.equals(schema) or own.pandas_metadata != schema.pandas_metadata
    ]:
        gather(client.map(conform, odd, schema=schema), "Matching column types")
    summary = Summary()
    for other in summaries:
        summary.add(other)
    return summary


def _predict(
    part: Path, partition: Partition, model: MultiViewClassifier, logs: list[LabelFile]
) -> tuple[Summary, pa.Schema]:
    summary = Summary()
    corpora = (corpus.with_answers(*logs) if logs else corpus for corpus in partition.corpora())
    write_batches(predict_batches(model, corpora, partition.settings, summary), part)
    return summary, pq.read_schema(part)


def _label(
    part: Path,
    partition: Partition,
    fitted: pd.DataFrame,
    model: MultiViewClassifier,
    like: pd.Series | None,
) -> tuple[Summary, pa.Schema]:
    """Predict a partition, except for the rows that have their results in ``fitted``."""
    summary = Summary()

    def batches() -> Iterator[pd.DataFrame]:
        for corpus in map(partition.unlabeled, partition.tables()):
            results = predict_rows(model, corpus, partition.settings).set_axis(corpus.frame.index)
            rows = results.index.intersection(fitted.index)
            results.loc[rows] = fitted.loc[rows]
            summary.tally += Tally.of(results)
            yield corpus.with_results(results, like)

    write_batches(batches(), part)
    return summary, pq.read_schema(part)
