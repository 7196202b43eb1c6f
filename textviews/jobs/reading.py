"""Read a job's documents and every answer about them, as they were at one moment."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textviews._utils.addresses import is_database
from textviews.errors import InputError
from textviews.jobs.outcome import BusyError
from textviews.jobs.publish import Publisher
from textviews.jobs.sources import Sources, file_digest
from textviews.jobs.state import Snapshot
from textviews.saving.atomic import replacing
from textviews.tables import AnswerLog, Corpus, read_corpus, read_label_files
from textviews.tables.answers.replacement import OutputReplacement

# Larger than a byte-order mark and a few blank lines.
_MAX_BLANK_BYTES = 64


class Reading:
    """The ``corpus`` of a run. Its ``log`` is deferred, because the run may be held."""

    def __init__(
        self,
        sources: Sources,
        publisher: Publisher,
        previous: Snapshot | None,
        check_rows: Callable[[int], None] = lambda text_count: None,
    ) -> None:
        self.job = job = sources.job
        self.publisher, self.log = publisher, AnswerLog(job.answers, deferred=True)
        self._log_digest = file_digest(self.log.path)
        edits, notes = publisher.find_unread(previous), publisher.run.notes
        sheets = [job.destinations["review"]] if "review" in edits else []
        try:
            blank = [path for path in [*sources.names, *sources.labels, *sheets] if _is_blank(path)]
            if not (inputs := [source for source in sources.inputs if not _is_blank(source)]):
                check_rows(0)
            # A label file may outlive its documents, but must have matched them once.
            known = {*(previous.label_files if previous else ()), edits.get("review")} - {None}
            paths = [path for path in sources.labels + sheets if path not in blank]
            files = [
                replace(file, allow_unmatched=file_digest(Path(file.name)) in known)
                for file in read_label_files(paths, job)
            ]
            corpus = read_corpus(inputs, job.replace(labels=()), [*files, self.log])
            check_rows(len(corpus.texts) - corpus.texts.count(""))
        finally:
            # Whatever else went wrong, a half-written file is the likelier cause.
            if sources.have_changed():
                raise BusyError("An input changed while it was being read. Try again later.")
        notes += [f"{path} is empty, and was skipped." for path in blank if path.is_file()]

        for path in publisher.state.list_unread_copies(Path(job.edited)):
            try:
                corpus = OutputReplacement(path, job).import_answers(corpus, self.log)
            except InputError as error:
                notes.append(f"No corrections could be read: {error}")
        if "output" in edits or previous is None or is_database(job.output):
            corpus = publisher.replacement.import_answers(corpus, self.log)
        self.corpus = self.log.record_sources(corpus, keep_labels=True)

    def flush_log(self, backup: Path) -> str | None:
        """Write the log and a ``backup``. Return its digest, unless another writer changed it."""
        with self.log.lock():
            is_unchanged = file_digest(self.log.path) == self._log_digest
            self.log.flush()
            if self.log.path.exists():
                with replacing(backup) as temporary_path:
                    shutil.copyfile(self.log, temporary_path)
            return file_digest(self.log.path) if is_unchanged else None

    def is_sheet_unfinished(self, corpus: Corpus) -> bool:
        """Return whether a person has saved the sheet, and it still has an unanswered row."""
        return any(
            0 <= record.row < len(corpus.texts) and corpus.labels[record.row] is None
            for file, records in zip(corpus.files, corpus.resolution.records, strict=True)
            if file.name == self.job.review
            for record in records
        )


def _is_blank(path: object) -> bool:
    if not isinstance(path, Path):
        return False
    if path.is_dir():
        return not any(path.iterdir())
    is_small = path.stat().st_size < _MAX_BLANK_BYTES
    return is_small and not path.read_bytes().strip(b" \r\n\xef\xbb\xbf")
