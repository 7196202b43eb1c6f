"""Learn the uncovered part of a corpus as topics, which compete with the classes in co-training."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from textviews._utils.features import Features
from textviews._utils.storable import storable
from textviews._utils.typing import Floats
from textviews.learning.cotraining.shares import estimate_shares
from textviews.learning.open_set.regions import Coverage, Regions
from textviews.learning.targets import Origin
from textviews.learning.task import Scorer, Task

# Each topic costs as much time as a class, so there are at most as many as classes, or this many.
MAX_TOPICS = 16
SEEDS_PER_TOPIC = 20
# Seeds come from this fraction of the uncovered part, that which is furthest from the labels.
CORE_FRACTION = 0.8


def add_topics(
    task: Task, regions: Regions, coverage: Coverage, fraction: float, scores: Floats
) -> Task | None:
    """Return the task with a further class for each topic in the least covered ``fraction``.

    Return None if that is too few documents for a topic. ``scores`` are the supervised
    classifiers', of shape (n_documents, n_classes).
    """
    targets, catch_all = task.targets, task.catch_all
    density = coverage.density**2 * coverage.own_density
    specific = np.flatnonzero(np.arange(targets.n_classes) != catch_all)
    class_priors = np.zeros(targets.n_classes)
    class_priors[specific] = 1
    if len(specific) > 1:
        is_specific = np.isin(targets.labels, specific)
        is_covered = np.where(
            targets.labeled, is_specific, density > np.quantile(density, fraction)
        )
        covered = targets[is_covered].among(specific)
        class_priors[specific] = estimate_shares(scores[is_covered][:, specific], covered)

    is_core = density <= np.quantile(density, CORE_FRACTION * fraction)
    core = np.flatnonzero(is_core & ~targets.labeled)
    # Topics are about as large as the classes.
    n_topics = min(len(specific) * fraction / (1 - fraction), max(MAX_TOPICS, len(specific)))
    n_topics = min(int(np.ceil(n_topics)), len(core) // SEEDS_PER_TOPIC)
    if not n_topics:
        return None
    clusters = regions.cluster(core, n_topics, seed=0)[1]
    sizes = np.bincount(clusters)
    for cluster in range(len(sizes)):
        seeds = core[clusters == cluster][:SEEDS_PER_TOPIC]  # the rows are in a random order
        targets = targets.with_labels(seeds, targets.n_classes + cluster, Origin.TOPIC)

    weights = np.r_[np.zeros(targets.n_classes), sizes]
    if catch_all in range(targets.n_classes):  # its own labels are one more topic
        weights[catch_all] = sizes.mean()
    priors = np.pad(class_priors, (0, len(sizes))) * (1 - fraction)
    priors = priors + fraction * weights / weights.sum()
    return replace(
        task,
        targets=replace(targets, n_classes=len(priors)),
        classes=_extend_classes(task.classes, len(priors)),
        class_shares=priors.astype(np.float32),
    )


@storable("topic_scorer", "scorer", "n_classes", "penalty", owner="merged_column")
@dataclass(frozen=True)
class TopicScorer:
    """Merges the topics' scores into the catch-all's column, or a last one for "no class"."""

    scorer: Scorer
    n_classes: int
    merged_column: int
    penalty: float = 0.0  # log-odds, subtracted from that column by models of format 2

    def scores(self, features: Features) -> Floats:
        scores = merge_topics(self.scorer.scores(features), self.n_classes, self.merged_column)
        scores[:, self.merged_column] -= self.penalty
        return scores


def merge_topics(scores: Floats, n_classes: int, merged_column: int) -> Floats:
    """Add the odds of the columns after the first ``n_classes`` to those of ``merged_column``."""
    merged = scores[:, : max(n_classes, merged_column + 1)].copy()
    columns = np.union1d(np.arange(n_classes, scores.shape[1]), [merged_column])
    merged[:, merged_column] = logsumexp(scores[:, columns], axis=1)
    return merged


def _extend_classes(classes: NDArray[Any], size: int) -> NDArray[Any]:
    """Add names that sort last, since a user's classifier is fitted on names and sorts them."""
    last, numbers = classes.tolist()[-1], range(1, size - len(classes) + 1)
    more = [f"{last} {n:03}" if isinstance(last, str) else last + n for n in numbers]
    return np.array([*classes.tolist(), *more])
