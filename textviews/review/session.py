"""The state that all tabs share: the corpus, its answer log and the model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from textviews.errors import InputError
from textviews.review.scheduler import DocumentScheduler
from textviews.review.snapshot import AnnotationSnapshot
from textviews.review.trainer import BackgroundTrainer
from textviews.saving.atomic import as_private_as
from textviews.tables import AnswerLog
from textviews.workflow import Workspace


class ConflictError(InputError):
    """A write was based on data that has changed since the page read it."""


class Session:
    """A corpus under review. It is thread-safe, and other processes may write to the log.

    Parameters
    ----------
    workspace : Workspace
    log : AnswerLog
        The only record of answers, notes and changes to the classes.
    name : str
        The page's title for the corpus.

    Attributes
    ----------
    input_corpus : Corpus
        The corpus without the log's answers.
    shuffled_rows : ndarray
        All rows, in the random order in which they are offered and listed.
    """

    def __init__(self, workspace: Workspace, log: AnswerLog, name: str) -> None:
        self.log, self.name, self.settings = log, name, workspace.settings
        corpus = workspace.corpus
        self.input_corpus = replace(corpus, files=[f for f in corpus.files if not f.log_path])
        self._input_classes = AnnotationSnapshot(self.input_corpus).classes
        self._snapshot_lock = threading.Lock()
        self._load_snapshot()
        # The seed changes as labels are added, or each session would start with the skipped rows.
        random = np.random.default_rng(len(self._snapshot.labeled_rows))
        # Reading ``ids`` also caches them, which would otherwise delay the first answer.
        self.shuffled_rows = random.permutation(len(corpus.ids))
        self.trainer = BackgroundTrainer(workspace, self.get_snapshot)
        self.scheduler = DocumentScheduler(self.trainer, self.shuffled_rows)

    @cached_property
    def text_array(self) -> pa.Array:
        """The texts as an Arrow array, which is searched quickly and without holding the GIL."""
        return pa.array(self.input_corpus.texts, pa.large_string())

    def get_snapshot(self) -> AnnotationSnapshot:
        """Return the log's current state. It is the same object until the log changes."""
        with self._snapshot_lock:
            if self._get_log_signature() != self._log_signature:
                self._load_snapshot()
            return self._snapshot

    @contextmanager
    def begin_write(self) -> Iterator[AnnotationSnapshot]:
        """Lock the log, and yield a snapshot that no other thread or process can outdate."""
        with as_private_as(self.input_corpus.origins), self.log.lock():
            yield self.get_snapshot()
        self.trainer.request_refit()

    def _get_log_signature(self) -> tuple[int, int] | None:
        status = self.log.path.stat() if self.log.path.exists() else None
        return status and (status.st_size, status.st_mtime_ns)

    def _load_snapshot(self) -> None:
        signature = self._get_log_signature()
        corpus = self.input_corpus.with_answers(self.log)
        self._snapshot = AnnotationSnapshot(corpus, self._input_classes)
        self._log_signature = signature
