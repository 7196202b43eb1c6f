"""The default method on a corpus that its classes may not cover."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from textviews._utils.typing import Floats, Ints
from textviews.learning.cotraining.method import CoTraining
from textviews.learning.cotraining.shares import estimate_shares
from textviews.learning.loop import NEVER_SHARED
from textviews.learning.open_set.regions import CLUSTERS_PER_CLASS, MAX_CLUSTERS, Coverage, Regions
from textviews.learning.open_set.topics import (
    SEEDS_PER_TOPIC,
    TopicScorer,
    add_topics,
    merge_topics,
)
from textviews.learning.targets import UNLABELED
from textviews.learning.task import Solution, Task

# A region suggests a missing class if its relative label density is below the first. If the
# supervised classifiers give one class the consensus as its fraction, it must be below the second.
SPARSE_DENSITY, EMPTY_DENSITY = 0.6, 0.3
MAX_CONSENSUS = 0.75
# Classes are missing if such regions hold this fraction of the corpus. Examples that were picked
# by eye leave less.
MIN_UNCOVERED = 0.05
# A class that is this many times as large as the others has regions that its labels cannot reach.
MAX_SIZE_RATIO = 2.5
# As the evidence grows, densities are discounted by up to this, so that more rows need review.
MAX_DISCOUNT = 0.2
# Once classes are missing, regions below this density count as uncovered.
COVERED_DENSITY = 0.86
# But only up to this multiple of the sparse regions, since an empty one implies no others.
MAX_EXTRAPOLATION = 8
# A catch-all spans many topics if its examples are this many times less similar than a class's.
MIN_DIVERSITY = 3
# If a catch-all or the uncovered part is this fraction of the corpus, the other classes are rare.
DOMINANT_PRIOR = 0.7
# A class with a name and no example covers its highest scoring rows: this fraction of a class.
NAME_COVERAGE = 0.3


def solve_open_set(task: Task) -> Solution:
    """Co-train the classes and, if they leave part of the corpus uncovered, its topics too.

    ``task.catch_all`` may be ``n_classes``, for a catch-all that has no example.
    """
    closed = CoTraining(task)
    if not closed.n_rounds or np.count_nonzero(~task.targets.labeled) < SEEDS_PER_TOPIC:
        return closed.solve()
    has_catch_all = task.catch_all is not None
    if has_catch_all and task.catch_all in task.targets.labels[task.targets.of_people.rows]:
        return _solve_with_catch_all(task, closed)
    if task.options.closed and not has_catch_all:
        return closed.solve()

    solution, scores = closed.solve(), closed.compute_supervised_scores()
    regions, sources = Regions(task), _select_sources(task, scores)
    coverage = regions.measure_coverage(*sources, task.targets.n_classes)
    evidence = _measure_evidence(coverage, scores, solution.scores.argmax(axis=1))
    # Names alone say too little about a class's extent to extrapolate, or to leave a row blank.
    fraction = _estimate_uncovered(coverage.density, not task.has_few_labels)
    # Two classes that seem to cover little are usually a rare class and its complement.
    is_complement = task.targets.n_classes == 2 and fraction > DOMINANT_PRIOR
    may_leave_blank = not (task.has_few_labels or is_complement)
    extended = None
    if evidence > 1 and (has_catch_all or may_leave_blank):
        extended = add_topics(task, regions, coverage, fraction, closed.graph.smooth(scores))
    if extended:
        solution = _solve_with_topics(closed, extended)
    if task.options.closed or (extended and has_catch_all):
        return solution
    return replace(solution, density=coverage.model.scale(1 - MAX_DISCOUNT * min(evidence, 1)))


def _solve_with_catch_all(task: Task, closed: CoTraining) -> Solution:
    """Learn a catch-all with examples as topics, unless it is a minority and they are alike."""
    targets, scores = task.targets, closed.compute_supervised_scores()
    regions, smoothed = Regions(task), closed.graph.smooth(scores)
    prior = float(estimate_shares(smoothed, targets)[task.catch_all])
    cohesion = regions.measure_cohesion(targets)
    usual = np.median(cohesion[np.arange(targets.n_classes) != task.catch_all])
    if prior < 0.5 and cohesion[task.catch_all] * MIN_DIVERSITY > usual > 0:
        return closed.solve()

    rows, codes = _select_sources(task, scores)
    n_classes = targets.n_classes
    while True:
        coverage = regions.measure_coverage(rows, codes, n_classes)
        fraction = max(float(np.mean(coverage.density < COVERED_DENSITY)), prior)
        # Beside a dominant catch-all, a class may be far smaller than a region, so refine them.
        is_resolved = prior < DOMINANT_PRIOR or (1 - fraction) * n_classes >= len(np.unique(codes))
        if is_resolved or 2 * n_classes * CLUSTERS_PER_CLASS[-1] > MAX_CLUSTERS:
            break
        n_classes *= 2
    extended = add_topics(task, regions, coverage, fraction, smoothed)
    return _solve_with_topics(closed, extended) if extended else closed.solve()


def _select_sources(task: Task, scores: Floats) -> tuple[Ints, Ints]:
    """Return the rows that mark the extent of each class but the catch-all, and their classes."""
    targets = task.targets
    predictions = np.where(targets.labeled, UNLABELED, _predict_evenly(scores))
    n_sources = round(NAME_COVERAGE * len(targets) / targets.n_classes)
    for code in np.flatnonzero(targets.of_people.class_counts == 0):
        rows = np.flatnonzero(predictions == code)
        rows = rows[np.argsort(-scores[rows, code], kind="stable")[:n_sources]]
        targets = targets.with_labels(rows, code)
    rows = np.flatnonzero(targets.labeled & (targets.labels != task.catch_all))
    return rows, targets.labels[rows]


def _predict_evenly(scores: Floats) -> Ints:
    """Return the highest scoring classes, after shifting each class's scores to a mean of zero."""
    return (scores - scores.mean(axis=0)).argmax(axis=1)


def _measure_evidence(coverage: Coverage, supervised_scores: Floats, predictions: Ints) -> float:
    """Return the sparse fraction of the corpus, relative to that at which classes are missing.

    ``predictions`` are those of a fit that gave every document one of the classes.
    """
    n_classes = supervised_scores.shape[1]
    sizes = np.bincount(predictions[coverage.density >= EMPTY_DENSITY], minlength=n_classes)
    is_large = sizes > MAX_SIZE_RATIO * (sizes.sum() - sizes) / (n_classes - 1)
    is_contested = coverage.measure_consensus(_predict_evenly(supervised_scores)) < MAX_CONSENSUS
    max_density = np.where(is_contested, SPARSE_DENSITY, EMPTY_DENSITY)
    is_uncovered = (coverage.density < max_density) & ~is_large[predictions]
    return float(is_uncovered.mean() / MIN_UNCOVERED)


def _estimate_uncovered(density: Floats, extrapolate: bool) -> float:
    """Return the fraction of the corpus that belongs to missing classes."""
    empty, sparse, uncovered = (
        float(np.mean(density < each)) for each in (EMPTY_DENSITY, SPARSE_DENSITY, COVERED_DENSITY)
    )
    return min(uncovered, empty + MAX_EXTRAPOLATION * (sparse - empty)) if extrapolate else sparse


def _solve_with_topics(closed: CoTraining, extended: Task) -> Solution:
    """Solve the ``extended`` task, and express the result in the classes of ``closed``."""
    task, n_classes = closed.task, closed.task.targets.n_classes
    column = n_classes if task.catch_all is None else task.catch_all
    solution = _CoTrainingWithTopics(extended, n_classes, column).solve()
    scores = merge_topics(solution.scores, n_classes, column)
    columns = np.r_[np.arange(n_classes), np.full(extended.targets.n_classes - n_classes, column)]

    trace, evidence = solution.trace, solution.evidence
    width = n_classes if task.catch_all is None else scores.shape[1]
    for record in trace.history:
        counts = np.bincount(columns, record["class_counts"])[:width].astype(int)
        record["class_counts"], record["shared"] = counts.tolist(), int(counts.sum())
    trace.labeled_iter[(scores.argmax(axis=1) == width) & ~task.targets.labeled] = NEVER_SHARED
    priors = np.bincount(columns, solution.class_shares)[:width]
    return replace(
        solution,
        scores=scores,
        scorer=TopicScorer(solution.scorer, n_classes, column),
        class_shares=(priors / priors.sum()).astype(np.float32),
        evidence=replace(
            evidence,
            scores=evidence.scores[:, :width],
            scores_alone=evidence.scores_alone[:, :width],
        ),
        view_accuracy=closed.view_accuracy,
        spread=float(solution.scores.std(axis=1).mean()),
    )


class _CoTrainingWithTopics(CoTraining):
    """Scores held-out labels on merged columns: any topic of a catch-all is right for its label."""

    def __init__(self, task: Task, n_classes: int, merged_column: int) -> None:
        super().__init__(task)
        self.n_classes, self.merged_column = n_classes, merged_column

    def trial(self, *args: Any, **options: Any) -> tuple[Floats, Floats]:
        shared, supervised = map(self._merge, super().trial(*args, **options))
        return shared, supervised

    def _merge(self, scores: Floats) -> Floats:
        merged = merge_topics(scores, self.n_classes, self.merged_column)
        n_emptied = scores.shape[1] - merged.shape[1]
        return np.pad(merged, [(0, 0), (0, n_emptied)], constant_values=-1e3)
