"""Find answers in logs that a renamed file, or version 0.2, has left behind."""

import glob
from pathlib import Path

from textviews._utils.addresses import format_redacted, get_local_path
from textviews._utils.notes import Note
from textviews.tables.answers.corpus import Corpus
from textviews.tables.answers.log import AnswerLog
from textviews.tables.answers.matching import match_records
from textviews.tables.answers.paths import default_log, get_side_path
from textviews.tables.answers.records import ANSWER, CORRECTION, EDIT, Record
from textviews.tables.labels import label_key, label_text
from textviews.tables.table import FilePath


def import_other_logs(
    corpus: Corpus, log: AnswerLog, output: FilePath, unexplained: list[Record]
) -> tuple[Corpus, list[Note]]:
    """Merge the logs that belong to ``output`` into ``log``, and warn of any orphaned log.

    A log belongs to the output if it has version 0.2's name for that output's corrections, or has
    the correction, or a renamed job's answer, behind one of its ``unexplained`` human labels.
    """
    legacy_log = get_side_path(output, corpus.settings, "corrections", ".csv").resolve()
    used = {path.resolve() for file in corpus.files if (path := get_local_path(file.name))}
    paths = {
        path.resolve()
        for directory in (log.path.parent, legacy_log.parent)
        for role in ("answers", "corrections")
        for path in directory.glob(f"*.{role}.csv")
    }

    def get_key(record: Record) -> object:
        # The log has a label as it was typed, and the output has its class's current name.
        return record.row, label_key(label_text(corpus.read_label(record.label)), None)

    missing = {get_key(record) for record in unexplained if record.row >= 0}
    notes = []
    for path in sorted(paths - used):
        is_orphaned = _is_orphaned(path)
        if path != legacy_log and not ((missing or is_orphaned) and _is_readable_log(path)):
            continue
        records = AnswerLog(path).read_label_file().records
        edits = [record for record in records if record.kind == EDIT]
        answers = [record for record in records if record.kind == ANSWER]
        answers = [r for r in match_records(answers, corpus.documents, edits).records if r.row >= 0]
        facts = {"path": format_redacted(path), "log": format_redacted(log.path)}
        if path == legacy_log or any(
            get_key(record) in missing
            for record in answers
            if record.reason == CORRECTION or (is_orphaned and record.source)
        ):
            if count := log.merge(path, retire=path == legacy_log):
                template = "Copied {rows:#line} from {path} to {log}."
                notes.append(Note("merged log", template, warns=False, rows=count, **facts))
                corpus = corpus.with_answers(log)
        elif is_orphaned:
            merged_times = {record.time for record in log.read_label_file().records}
            count = sum(
                corpus.read_label(record.label) not in (None, corpus.labels[record.row])
                for record in {record.row: record for record in answers}.values()
                if record.time not in merged_times
            )
            template = (
                "{path} has {rows:#answer} about these documents, missing from this run. If its "
                "input or job file was renamed, name it with --answers or --labels."
            )
            notes += [Note("orphaned log", template, warns=True, rows=count, **facts)] * bool(count)
    return corpus, notes


def _is_orphaned(log_path: Path) -> bool:
    """Return whether the file that a log was named after is gone."""
    stem = log_path.name.rsplit(".", 2)[0]
    siblings = log_path.parent.glob(f"{glob.escape(stem)}*")
    return all(default_log(path).name != f"{stem}.answers.csv" for path in siblings)


def _is_readable_log(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return b"text_digest" in file.readline()
    except OSError:
        return False
