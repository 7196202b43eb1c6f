"""The one step that replaces an output, file or table, for commands and jobs alike."""

import filecmp
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import pandas as pd

from textviews._utils.addresses import format_redacted, is_database
from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.saving.atomic import replacing
from textviews.settings import Settings
from textviews.tables.answers.corpus import Corpus
from textviews.tables.answers.earlier_output import (
    EarlierOutput,
    digest_file,
    find_edited_rows,
    read_earlier_output,
)
from textviews.tables.answers.log import AnswerLog
from textviews.tables.answers.matching import match_records
from textviews.tables.answers.other_logs import import_other_logs
from textviews.tables.answers.paths import get_side_path
from textviews.tables.answers.records import CARRIED, CORRECTION, LabelFile, Record
from textviews.tables.columns import find_column, is_ours
from textviews.tables.labels import typed_cells
from textviews.tables.table import STANDARD_STREAM, FilePath, Table
from textviews.tables.write import staged, write_table

# A command removes rows from a table only if its result has this fraction of them.
MIN_KEPT_FRACTION = 0.5


class OutputReplacement:
    """Logs the answers that were typed in an output, and copies it if anything else would be lost.

    Pass the corpus through `import_answers`, and then call `write`.

    Parameters
    ----------
    output : path, URL or None
    settings : Settings
    is_logged : bool, default=False
        Whether the log is known to have the labels that the output carries, as in a job.
    original : Path, default=None
        A copy of the output as it was written.
    get_copy_path : callable, default=None
        Maps a file name and a digest to the path of a copy. None numbers copies beside the output.

    Attributes
    ----------
    earlier : EarlierOutput
    notes : list of Note
    copy_digest : str or None
        Of the copy that was kept, if any.
    """

    def __init__(
        self,
        output: FilePath | None,
        settings: Settings,
        *,
        is_logged: bool = False,
        original: Path | None = None,
        get_copy_path: Callable[[str, str | None], Path] | None = None,
    ) -> None:
        self.output, self.settings = output or STANDARD_STREAM, settings
        self._original, self._get_copy_path = original, get_copy_path
        self.notes: list[Note] = []
        self.copy_digest: str | None = None
        self._imported: tuple[Corpus, AnswerLog] | None = None
        self.earlier = self._read()
        # The human labels of the output that no source of this run is known to give.
        self._unexplained = {
            r for r in self.earlier.records if r.label and not (is_logged and r.kind == CARRIED)
        }

    def import_answers(self, corpus: Corpus, log: AnswerLog) -> Corpus:
        """Return ``corpus``, or a batch of it, with the corrections in the output logged."""
        if self.output == STANDARD_STREAM:
            return corpus
        if self._imported is None:
            unexplained = self._find_unexplained(corpus)
            corpus, notes = import_other_logs(corpus, log, self.output, unexplained)
            self.notes += [*notes, *(n for n in self.earlier.answers.notes if n.kind == "no check")]
            corpus = self._log_corrections(corpus, log, self.earlier.records)
            self._imported = corpus, log
        self._find_unexplained(corpus)
        return corpus

    def write(
        self,
        frames: Iterable[pd.DataFrame],
        *,
        classes: Sequence[object] | None = None,
        keep_other_rows: bool = False,
    ) -> list[Note]:
        """Replace the output, and return all the notes. `staged` describes the options."""
        if self.earlier.table and isinstance(frames, list):
            # A result that lacks most of a table's rows comes from a narrower query.
            row_count = len(self.earlier.table.frame)
            new_ids = pd.concat(map(self._get_ids, frames))
            kept_count = self._get_ids(self.earlier.table.frame).isin(new_ids).sum()
            keep_other_rows |= bool(kept_count < MIN_KEPT_FRACTION * row_count)
        with self.stage(frames, classes=classes, keep_other_rows=keep_other_rows):
            pass
        return self.notes

    @contextmanager
    def stage(
        self,
        frames: Iterable[pd.DataFrame],
        *,
        classes: Sequence[object] | None = None,
        keep_other_rows: bool = False,
    ) -> Iterator[None]:
        """Do `write`, but commit only if the ``with`` block succeeds."""
        ids: set[str] = set()
        columns: list[str] = []

        def track_frames() -> Iterator[pd.DataFrame]:
            for frame in frames:
                columns[:] = map(str, frame.columns)
                ids.update(self._get_ids(frame) if is_database(self.output) else ())
                yield frame

        def before_commit() -> None:
            self.preserve(columns, ids, keep_other_rows)

        options = self.output, self.settings, before_commit, classes, keep_other_rows
        with staged(track_frames(), *options) as notes:
            yield
        self.notes += notes

    def preserve(
        self, columns: Sequence[str] = (), ids: Collection[str] = (), keep_other_rows: bool = False
    ) -> None:
        """Log any late correction, and keep a copy of what the replacement would lose.

        ``columns`` and ``ids`` are those of the new output.
        """
        if self.output == STANDARD_STREAM:
            return
        if is_database(self.output) or digest_file(self.output) != self.earlier.digest:
            known, self.earlier = set(self.earlier.records), self._read()
            late = [record for record in self.earlier.records if record not in known]
            self._unexplained.update(record for record in late if record.label)
            if self._imported:
                self._find_unexplained(self._log_corrections(*self._imported, late))
        if self.earlier.table:
            self._copy_lost_rows(self.earlier.table, columns, ids, keep_other_rows)
            return
        # Figures, such as those of `evaluate`, have no check column and hold no document.
        is_same_figures = self.earlier.columns == tuple(columns) != () and not is_ours(columns)
        has_edits = self.earlier.has_other_edits and not is_same_figures
        if self.earlier.digest and (self._unexplained or has_edits):
            self._keep_copy(
                Path(self.output), self.earlier.answers.name or format_redacted(self.output)
            )

    def _read(self) -> EarlierOutput:
        if self.output == STANDARD_STREAM:
            return EarlierOutput(None, LabelFile("", []))
        earlier = read_earlier_output(self.output, self.settings, self._original)
        if earlier.is_label_file and any(r.label for r in earlier.records):
            raise InputError(
                f"{format_redacted(self.output)} already holds labels. Pass it with --labels, and "
                "give the new file another name."
            )
        return earlier

    def _find_unexplained(self, corpus: Corpus) -> list[Record]:
        """Update ``_unexplained``, and return its records with their rows in ``corpus``."""
        if not self._unexplained:
            return []
        resolution, remaining = corpus.resolution, []
        given = {(r.text_digest, r.label) for records in resolution.records for r in records}
        match = match_records(self.earlier.records, corpus.documents, resolution.edits)
        rows_by_id = corpus.documents.rows_of([record.id for record in match.records]).tolist()
        for original, record, id_row in zip(
            self.earlier.records, match.records, rows_by_id, strict=True
        ):
            label = corpus.labels[record.row] if record.row >= 0 else None
            # An input label is not lost if the input has since changed it, or edited its text.
            is_still_in_input = (
                record.kind == CARRIED
                and record.label == record.input_label
                and (
                    label or (id_row >= 0 and corpus.documents.input_labels[id_row] == record.label)
                )
            )
            if (
                is_still_in_input
                or (record.text_digest, record.label) in given
                or label == corpus.read_label(record.label)
            ):
                self._unexplained.discard(original)
            elif original in self._unexplained:
                remaining.append(record)
        return remaining

    def _log_corrections(self, corpus: Corpus, log: AnswerLog, records: list[Record]) -> Corpus:
        resolution = corpus.resolution
        match = match_records(records, corpus.documents, resolution.edits)
        all_records = corpus.documents.migrate_digests(
            [record for file in corpus.files for record in file.records]
        )
        # The output's other human rows are evidence that the ids are stable.
        answered_ids = {record.id for record in all_records}
        edits = [edit for edit in match.edits if edit.id in answered_ids]
        logged = {(r.text_digest, r.label, r.replaces, r.question) for r in all_records if r.time}

        def is_new(record: Record) -> bool:
            label = corpus.labels[record.row] if record.row >= 0 else ""
            if (record.text_digest, record.label, record.replaces, record.question) in logged:
                return label == corpus.read_label(record.replaces)  # or the output is a stale copy
            # Without a check, an input label looks typed wherever a label file overrode it.
            is_unchecked = record.row >= 0 and record.replaces and not record.input_label
            return not (is_unchecked and "" != record.label == input_labels[record.row])

        input_labels = corpus.documents.input_labels
        corrections = [r for r in match.records if r.reason == CORRECTION and is_new(r)]
        if not (edits or corrections):
            return corpus
        log.write(edits, corpus.origins)
        log.append_answers(corpus.with_answers(log) if edits else corpus, corrections)
        corpus = corpus.with_answers(log)

        facts = {"output": self.earlier.answers.name, "log": format_redacted(log.path)}
        if corrections:
            template = "Took {rows:#correction} from {output} into {log}."
            self.notes.append(
                Note("corrections", template, warns=False, rows=len(corrections), **facts)
            )
        withdrawn = [record.row for record in corrections if not record.label and record.row >= 0]
        if ids := [corpus.ids[row] for row in withdrawn if corpus.labels[row]]:
            template = (
                "Kept {rows:#label} that {output} withdraws but the input or a label file still "
                "gives: clear it there too; ids {ids}."
            )
            self.notes.append(
                Note("still given", template, warns=True, rows=len(ids), ids=listing(ids), **facts)
            )
        return corpus

    def _get_ids(self, frame: pd.DataFrame) -> pd.Series:
        column = find_column(frame, self.settings.id_column or "id", where="The input")
        return typed_cells(frame, column)

    def _copy_lost_rows(
        self, table: Table, columns: Sequence[str], ids: Collection[str], keep_other_rows: bool
    ) -> None:
        frame, table_ids = table.frame, self._get_ids(table.frame)
        # A column that the new result lacks is the user's, and stays unless its row is removed.
        own_columns = frame.drop(columns=list(columns or frame.columns), errors="ignore")
        written = replace(table, frame=frame.drop(columns=own_columns.columns))
        is_lost = find_edited_rows(written, self.settings) & find_edited_rows(table, self.settings)
        is_lost |= table_ids.isin({record.id for record in self._unexplained}).to_numpy(bool)
        is_other = ~table_ids.isin(ids).to_numpy(bool)
        if keep_other_rows:
            is_lost &= ~is_other
        else:
            is_lost |= is_other & own_columns.notna().any(axis=1).to_numpy(bool)
        if is_lost.any():
            with tempfile.TemporaryDirectory() as directory:
                write_table(frame[is_lost], path := Path(directory, "rows.csv"))
                self._keep_copy(path, f"{table.name}, in {is_lost.sum():,} of its rows,")

    def _keep_copy(self, path: Path, name: str) -> None:
        self.copy_digest = digest_file(path)
        if self._get_copy_path:
            candidates: Iterable[Path] = [self._get_copy_path(path.name, self.copy_digest)]
        else:
            roles = (f"kept-{number}" for number in count(1))
            candidates = (get_side_path(self.output, self.settings, role, None) for role in roles)
        copy = next(c for c in candidates if not c.exists() or filecmp.cmp(path, c, shallow=False))
        with replacing(copy, like=[path]) as temporary_path:
            shutil.copyfile(path, temporary_path)
        cause = "content that textviews did not write or cannot verify"
        if self._unexplained:
            cause = "human labels for which this run has no source"
        template = "{output} has {cause}, so a copy is kept as {copy}."
        if self._unexplained or not self.earlier.records:
            template += " To use any labels in it, pass the copy with --labels."
        facts = {"output": name, "cause": cause, "copy": format_redacted(copy)}
        self.notes.append(Note("kept copy", template, warns=True, **facts))
