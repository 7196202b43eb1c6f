"""The default selection rule: pool the views' opinions, and share the surest of each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textviews._utils.linalg import column_means
from textviews._utils.typing import Floats, Ints
from textviews.learning.cotraining.graph import Graph
from textviews.learning.cotraining.shares import balancing_offsets
from textviews.learning.cotraining.teachers import centered
from textviews.learning.targets import UNLABELED, Targets

# Logits have this spread. Larger makes the balancing of classes follow the top class alone.
LOGIT_SPREAD = 2.0
# A human label counts as this many shared ones.
HUMAN_WEIGHT = 5.0
# It pulls on its neighbours this hard, which gains half a point among many fine classes.
HUMAN_PULL = 2.0


@dataclass
class ShareSurest:
    """Chooses the shared labels afresh each round, so that an early mistake can be undone."""

    given: Targets
    graph: Graph
    class_shares: Floats
    taught: Floats  # the teachers' pooled scores, with a spread of one
    student_weights: Floats
    anchor: float  # the share of the vote that stays with the teachers
    n_rounds: int
    rounds_done: int = 0

    def __post_init__(self) -> None:
        self.first_logits = self.logits(self.taught)

    def candidates(self, targets: Sequence[Targets]) -> Ints:
        everything = np.arange(len(self.taught))
        return everything[:0] if len(self.given.rows) == len(everything) else everything

    def select(
        self, rows: Ints, opinions: Sequence[Floats], targets: Sequence[Targets]
    ) -> Sequence[Targets]:
        logits = self.logits(self.pool(opinions)) if self.rounds_done else self.first_logits
        self.rounds_done += 1
        share = self.rounds_done / self.n_rounds
        labels = surest(logits, ~self.given.labeled, share)
        shared = np.flatnonzero(labels != UNLABELED)
        weighted = replace(self.given, weights=HUMAN_WEIGHT * self.given.weights)
        return [weighted.with_labels(shared, labels[shared])] * len(targets)

    def pool(self, opinions: Sequence[Floats]) -> Floats:
        """Return the students' scores, anchored to the teachers'."""
        return (
            self.anchor * self.taught + (1 - self.anchor) * blend(opinions, self.student_weights)[0]
        )

    def logits(self, scores: Floats) -> Floats:
        """Smooth the scores over the graph, and bring the classes to their shares."""
        rows, n_classes = self.given.rows, scores.shape[1]
        scores = scores.copy()
        pull = centered(self.given.matrix(rows)) * self.given.weights[rows, None]
        scores[rows] += HUMAN_PULL * pull * (n_classes / (n_classes - 1) ** 0.5)
        scores = self.graph.smooth(scores)
        scale, offsets = standardize(scores, self.class_shares)
        scores *= scale
        scores += offsets
        return scores


def surest(logits: Floats, eligible: np.ndarray, share: float) -> Ints:
    """Return the likeliest class of the surest ``share`` of each class's rows, and -1 elsewhere."""
    guesses = logits.argmax(axis=1)
    rows = np.flatnonzero(eligible)
    doubts = np.exp(logits - logits[np.arange(len(logits)), guesses, None]).sum(axis=1, dtype=float)
    rows = rows[np.lexsort((doubts[rows], guesses[rows]))]
    classes = guesses[rows]
    ranks = np.arange(len(rows)) - np.searchsorted(classes, classes)
    rows = rows[ranks < share * np.bincount(classes)[classes]]
    labels = np.full(len(logits), UNLABELED)
    labels[rows] = guesses[rows]
    return labels


def blend(opinions: Sequence[Floats], weights: Floats) -> tuple[Floats, Floats]:
    """Add up standardised opinions to a spread of one; also return each one's factor."""
    spreads: Floats = np.array([spread(opinion) for opinion in opinions], np.float32)
    factors = weights / spreads
    total = weighted_sum(opinions, factors)
    scale = 1 / spread(total)
    return total * scale, factors * scale


def weighted_sum(opinions: Sequence[Floats], weights: Floats) -> Floats:
    total = opinions[0] * weights[0]
    for opinion, weight in zip(opinions[1:], weights[1:], strict=True):
        total += opinion * weight
    return total


def standardize(scores: Floats, class_shares: Floats) -> tuple[float, Floats]:
    """Return the factor and the offsets that turn scores into logits."""
    scale = LOGIT_SPREAD / spread(scores)
    center = column_means(scores)
    return scale, balancing_offsets((scores - center) * scale, class_shares) - center * scale


def spread(scores: Floats) -> float:
    """Return the standard deviation about the classes' means, or one if there is none."""
    deviations = (scores - column_means(scores)).ravel()
    return float(np.sqrt(deviations @ deviations / deviations.size)) or 1.0
