"""Refit the model in a background thread whenever the answers change."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from textviews._utils.progress import reporting
from textviews._utils.typing import Ints
from textviews.errors import InputError
from textviews.review.fitted_model import FittedModel, get_usable_estimate
from textviews.review.snapshot import AnnotationSnapshot
from textviews.views.store.features import SAMPLE_SIZE
from textviews.workflow import Workspace

# Enough to cover the common classes at the start, and to last through a slow refit.
SUGGESTION_COUNT = 20
# The first points of the learning curve, as fractions of the labels present at startup.
BACKFILL_FRACTIONS = (0.7, 0.4)
# How often to check whether another process has written to the log.
POLL_INTERVAL_SECONDS = 1.0


class BackgroundTrainer(threading.Thread):
    """Attributes are replaced and never mutated, so other threads read them without a lock.

    Attributes
    ----------
    fitted : FittedModel or None
        The latest model, or None while there are too few classes.
    model_version : int
        Incremented whenever ``fitted`` is replaced.
    trained_snapshot : AnnotationSnapshot or None
        The snapshot of the latest refit, whether or not that succeeded.
    suggestions : dict
        The rows to label next, each with the reason for its selection.
    skipped_rows : frozenset
        The rows that the user skipped, which are offered last.
    learning_curve : dict
        The estimated accuracy for each number of labels.
    stage : dict or None
        The ``name`` of the running stage, and its steps ``done`` of ``total``.
    start_time : float
        When the latest refit began, by `time.monotonic`.
    error_message : str or None
        Why the latest refit failed.
    """

    def __init__(
        self, workspace: Workspace, get_snapshot: Callable[[], AnnotationSnapshot]
    ) -> None:
        super().__init__(name="trainer", daemon=True)
        self._workspace, self._get_snapshot = workspace, get_snapshot
        self._refit_requested, self._is_stopped = threading.Event(), False
        self._publish_lock = threading.Lock()
        self.fitted: FittedModel | None = None
        self.model_version = 0
        self.trained_snapshot: AnnotationSnapshot | None = None
        self.suggestions: dict[int, str] = {}
        self.skipped_rows: frozenset[int] = frozenset()
        self.learning_curve: dict[int, float] = {}
        self.stage: dict[str, Any] | None = None
        self.start_time = time.monotonic()
        self.error_message: str | None = None

    def request_refit(self) -> None:
        self._refit_requested.set()

    def stop(self) -> None:
        self._is_stopped = True
        self.request_refit()

    def fit_full_corpus(self) -> Workspace | None:
        """Return a workspace fitted on all rows and answers, or None if there are too few classes.

        A background refit may use a sample and reuse out-of-fold scores. This fit does neither,
        and replaces ``fitted``, so that the page shows the figures that are exported.
        """
        snapshot, fitted = self._get_snapshot(), self.fitted
        if fitted and fitted.is_exact and fitted.snapshot is snapshot:
            return fitted.workspace
        if self.trained_snapshot is None:
            raise InputError("The documents are still being prepared. Try again in a moment.")
        workspace = self._workspace.with_corpus(snapshot.corpus)
        if not workspace.can_fit:
            return None
        fitted = FittedModel(snapshot, workspace, np.arange(len(snapshot.corpus.texts)))
        with self._publish_lock:
            if snapshot is self._get_snapshot():
                self._publish_model(fitted, snapshot, workspace)
        return workspace

    def run(self) -> None:
        backfill_fractions = list(BACKFILL_FRACTIONS)
        while not self._is_stopped:
            self._refit_requested.clear()
            snapshot = None
            try:
                snapshot = self._get_snapshot()
                if snapshot is not self.trained_snapshot:
                    self.start_time = time.monotonic()
                    with reporting(self._track_progress):
                        self._refit_model(snapshot)
                    self.error_message = None
                elif not self._refit_requested.wait(POLL_INTERVAL_SECONDS) and backfill_fractions:
                    self._backfill_curve(snapshot, backfill_fractions.pop(0))
            except Exception as error:  # a failed fit must not stop answers from being saved
                if not isinstance(error, InputError | OSError):
                    logging.getLogger(__name__).exception("The model could not be fitted.")
                self.error_message = f"The model could not be fitted: {error}"
                self._refit_requested.wait(POLL_INTERVAL_SECONDS)
            self.trained_snapshot, self.stage = snapshot or self.trained_snapshot, None

    def _refit_model(self, snapshot: AnnotationSnapshot) -> None:
        self.stage = {"name": "Preparing the documents", "done": 0, "total": None}
        previous, rows = self.fitted, self._get_training_rows(snapshot)
        workspace = self._create_workspace(snapshot, rows)
        if previous and np.array_equal(rows, previous.rows):
            workspace = workspace.following(previous.workspace)
        fitted = FittedModel(snapshot, workspace, rows) if workspace.can_fit else None
        # Representative rows are selected as a set, so they are used up before any is replaced.
        if not any(
            reason == "representative" and row not in self.skipped_rows
            for row, reason in self.suggestions.items()
            if not snapshot.get_labels(row)
        ):
            sheet = workspace.suggest(SUGGESTION_COUNT)
            suggestions = zip(rows[sheet.index].tolist(), sheet["reason"], strict=True)
            self.suggestions = _interleave_new_topics(list(suggestions), snapshot)
        with self._publish_lock:
            # Keep a model that `fit_full_corpus` has published for the current answers.
            if not (self.fitted and self.fitted.snapshot is self._get_snapshot()):
                self._publish_model(fitted, snapshot, workspace)

    def _publish_model(
        self, fitted: FittedModel | None, snapshot: AnnotationSnapshot, workspace: Workspace
    ) -> None:
        self.fitted, label_count = fitted, len(snapshot.labeled_rows)
        self.learning_curve = {n: y for n, y in self.learning_curve.items() if n < label_count}
        self._add_curve_point(label_count, workspace)
        self.model_version += 1

    def _backfill_curve(self, snapshot: AnnotationSnapshot, fraction: float) -> None:
        """Add the point for the first ``fraction`` of the labels, if the curve starts after it."""
        labeled_rows = snapshot.labeled_rows
        label_count = int(fraction * len(labeled_rows))
        if self.fitted and label_count < min(self.learning_curve, default=0):
            # The input's labels have no timestamps and may be sorted by class, so shuffle them.
            input_rows = labeled_rows[~np.isin(labeled_rows, snapshot.corpus.answers["row"])]
            input_rows = input_rows[np.argsort(self._workspace.distinct.of_row[input_rows])]
            later_rows = np.r_[input_rows, labeled_rows[len(input_rows) :]][label_count:]
            rows = np.setdiff1d(self._get_training_rows(snapshot), later_rows)
            self._add_curve_point(label_count, self._create_workspace(snapshot, rows))

    def _add_curve_point(self, label_count: int, workspace: Workspace) -> None:
        if estimate := get_usable_estimate(workspace):
            points = self.learning_curve | {label_count: estimate.accuracy}
            self.learning_curve = dict(sorted(points.items()))

    def _get_training_rows(self, snapshot: AnnotationSnapshot) -> Ints:
        """Return the sample and the labelled rows. The rest are predicted only for an export."""
        is_selected = self._workspace.distinct.of_row < SAMPLE_SIZE
        is_selected[snapshot.labeled_rows] = True
        return np.flatnonzero(is_selected)

    def _create_workspace(self, snapshot: AnnotationSnapshot, rows: Ints) -> Workspace:
        corpus, full_workspace = snapshot.corpus, self._workspace
        if len(rows) == len(corpus.texts):
            return full_workspace.with_corpus(corpus)
        return Workspace(corpus.take(rows), full_workspace.settings, store=full_workspace.store)

    def _track_progress(self, steps: Iterable[Any], name: str, total: int | None) -> Iterator[Any]:
        self.stage = {"name": name, "done": 0, "total": total}
        for done, step in enumerate(steps, 1):
            yield step
            self.stage = {"name": name, "done": done, "total": total}


def _interleave_new_topics(
    suggestions: list[tuple[int, str]], snapshot: AnnotationSnapshot
) -> dict[int, str]:
    """Alternate new-topic rows with the others, since only the first few precede the next refit."""
    groups = [
        [(row, reason) for row, reason in suggestions if (reason == "new topic") == is_new_topic]
        for is_new_topic in (True, False)
    ]
    if "new topic" in snapshot.corpus.reasons[snapshot.labeled_rows[-1:]]:
        groups.reverse()
    return dict(filter(None, chain.from_iterable(zip_longest(*groups))))
