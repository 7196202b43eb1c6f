"""Write a run's files into the state folder, where they mean nothing until it commits."""

from __future__ import annotations

from pathlib import Path

from textviews.jobs.job import Job
from textviews.jobs.reading import Reading
from textviews.jobs.sources import Sources, file_digest
from textviews.jobs.state import Copy, Snapshot
from textviews.jobs.update import Update
from textviews.saving.atomic import replacing
from textviews.saving.model import MANIFEST
from textviews.tables import Corpus, check_output, write_sheet, write_table
from textviews.workflow import destinations


def check_destinations(job: Job, corpus: Corpus) -> None:
    """Refuse, before any slow work, what would only fail after it."""
    destinations.check_destinations(None, job.output, job.replace(labels=()))
    check_output(job.output, (), job, corpus.frame)
    for path in filter(None, [job.changes, job.review, job.answers]):
        check_output(path)


def stage_files(update: Update, reading: Reading, sources: Sources) -> Snapshot:
    """Return the snapshot of a finished update, once its answers are in the log."""
    job, run, files, workspace = update.job, update.run, update.state.files, update.workspace
    assert run.number is not None, "a run is in the history before it writes"
    published: list[tuple[str, Path]] = []

    def kept(key: str) -> Path:
        suffixes = job.destinations.get(key, Path("table.parquet")).suffixes
        ending = "".join(suffixes[-2:] if suffixes[-1].lower() == ".gz" else suffixes[-1:])
        path = files / f"{run.number}-{key}{ending}"
        published.append((key, path))
        return path

    taken = dict(reading.publisher.edits)
    unread = (
        {"review": taken.pop("review")} if reading.is_sheet_unfinished(workspace.corpus) else {}
    )
    for key, table in (("output", workspace.frame), ("changes", update.changes)):
        run.notes += write_table(table, kept(key), job)
    if job.report:
        from textviews.report import write_report  # slow to import

        write_report(workspace, kept("report"))
    if unread:
        run.notes.append(f"{job.review} stays until all its rows have an answer.")
    elif job.review:
        sheet = workspace.suggest(job.review_rows)
        run.notes += write_sheet(sheet, kept("review"), workspace.classes)

    model, ledger = files / f"{run.number}-model", files / f"{run.number}-rows.parquet"
    workspace.model.save(model, all_rows=True)
    if job.save_model:  # the manifest last, since it names the archive
        published += [("save_model", path) for path in [*model.glob("*.npz"), model / MANIFEST]]
    with replacing(ledger) as draft:
        update.ledger.to_parquet(draft, compression=None)
    examples = files / f"{run.number}-examples.npz"
    if update.examples.by_digest:
        update.examples.write(examples)
    features = workspace.store.save(files / f"{run.number}-features.npz", workspace.distinct)
    run.featurised = max(run.featurised, workspace.store.n_featurized)
    return Snapshot(
        number=run.number,
        fingerprint=sources.fingerprint(reading.flush_log(update.state.answers), unread),
        label_files=sources.label_digests,
        settings=update.settings,
        n_texts=update.n_texts,
        n_examples=update.n_examples,
        model=model.name,
        ledger=ledger.name,
        features=[path.name for path in features],
        published=[
            Copy(key, job.place(key), path.relative_to(files).as_posix(), file_digest(path))
            for key, path in published
        ],
        taken=taken,
        n_odd=update.n_odd,
        examples=examples.name if examples.exists() else None,
        examples_digest=update.examples_digest,
    )
