"""Read a command's documents with their answer log."""

from __future__ import annotations

from pathlib import Path

from textviews._utils.addresses import check_path, get_local_path, is_database
from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.settings import PATH_OPTIONS, Settings
from textviews.tables import (
    AnswerLog,
    Corpus,
    Source,
    check_destination,
    default_log,
    label_paths,
    locate_log,
    read_corpus,
)


def check_path_options(settings: Settings) -> None:
    """Reject a database URL as the value of any of `PATH_OPTIONS`."""
    for option in PATH_OPTIONS:
        check_path(option, getattr(settings, option))


def with_default_log(source: Source, output: object, settings: Settings) -> Settings:
    """Return ``settings`` with the answer log that a command uses, once its path is checked."""
    log = locate_log(source, output, settings)
    if settings.answers:
        if log.suffix.lower() != ".csv":
            raise InputError(f"The answer log is a CSV file: end its name with .csv, unlike {log}.")
        check_destination(log, [source, output])
    return settings.replace(answers=str(log))


def read_input(source: Source, settings: Settings) -> Corpus:
    """Read the documents, the label files and, if ``settings.answers`` names one, the log."""
    check_path_options(settings)
    if settings.query and not is_database(source):
        raise InputError("--query reads from a database: give its URL in place of the file.")
    labels = label_paths(settings.labels)
    if settings.answers:
        log = AnswerLog(settings.answers)
        labels = [label for label in labels if not _is_same_file(label, log.path)]
        corpus = read_corpus(source, settings.replace(labels=tuple(labels)), [log])
        return log.record_sources(corpus)
    corpus = read_corpus(source, settings)
    log_path = (path := get_local_path(source)) and default_log(path)
    if log_path and log_path.is_file() and not any(_is_same_file(x, log_path) for x in labels):
        template = "{log} has answers about these documents. To use them, pass answers={log!r}."
        note = Note("unused answers", template, warns=True, log=str(log_path))
        corpus.table_notes.append(note)
        corpus.notes.append(note)
    return corpus


def _is_same_file(source: object, path: Path) -> bool:
    return (other := get_local_path(source)) is not None and other.resolve() == path.resolve()
