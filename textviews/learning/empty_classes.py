"""Classes with no example or name that has a known word, which nothing can teach."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from textviews._utils.features import Features
from textviews._utils.storable import storable
from textviews._utils.typing import Floats, Ints
from textviews.learning.task import Scorer, Solution, Task


def without_empty_classes(method: Callable[[Task], Solution], task: Task) -> Solution:
    """Run ``method`` on the classes that have an example.

    The others are never predicted, but for a catch-all, which gets any topics that are learned.
    """
    targets = task.targets
    kept = np.flatnonzero(targets.class_counts)
    if len(kept) == targets.n_classes:
        return method(task)
    reduced = replace(task, targets=targets.among(kept), classes=task.classes[kept])
    if task.catch_all is not None:
        kept = kept if task.catch_all in kept else np.append(kept, task.catch_all)
        reduced = replace(reduced, catch_all=kept.tolist().index(task.catch_all))
    solution = method(reduced)
    kept = kept[: len(solution.class_shares)]

    def with_zeros(values: Floats | list[int]) -> np.ndarray:
        wide = np.zeros(targets.n_classes, np.asarray(values).dtype)
        wide[kept] = values
        return wide

    scorer, evidence = WidenedScorer(solution.scorer, kept, targets.n_classes), solution.evidence
    for record in solution.trace.history:
        record["class_counts"] = with_zeros(record["class_counts"]).tolist()
    return replace(
        solution,
        scores=scorer.widen(solution.scores),
        scorer=scorer,
        class_shares=with_zeros(solution.class_shares),
        evidence=replace(
            evidence,
            labels=kept[evidence.labels],
            scores=scorer.widen(evidence.scores),
            scores_alone=scorer.widen(evidence.scores_alone),
        ),
    )


@storable("widened_scorer", "scorer", "n_classes", taught="kept")
@dataclass(frozen=True)
class WidenedScorer:
    """Gives the classes that were left out a score well below every other."""

    scorer: Scorer
    kept: Ints
    n_classes: int

    def scores(self, features: Features) -> Floats:
        return self.widen(self.scorer.scores(features))

    def widen(self, scores: Floats) -> Floats:
        floor = scores.min(axis=1) - np.ptp(scores, axis=1) - 1
        wide = np.repeat(floor[:, None], self.n_classes, axis=1)
        wide[:, self.kept] = scores[:, : len(self.kept)]
        return np.hstack([wide, scores[:, len(self.kept) :]])
