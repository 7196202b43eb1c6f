"""The probability that a document belongs to none of the classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from textviews._utils.features import Features
from textviews._utils.storable import storable
from textviews._utils.typing import Floats
from textviews.learning.open_set.regions import RegionDensity

# Between these relative label densities, a region's novelty falls from one half to zero. Density
# alone so lowers a row's confidence, and never leaves it blank.
UNCERTAIN_DENSITIES = (0.5, 0.8)


@storable("open_set_novelty", "density")
@dataclass(frozen=True)
class Novelty:
    """The larger of the learned topics' probability and that which sparse labels imply."""

    density: RegionDensity

    def apply(
        self, probabilities: Floats, features: Features, scores: Floats
    ) -> tuple[Floats, Floats]:
        """Return the class probabilities and the novelty.

        ``scores`` has a column after the classes' if topics were learned.
        """
        novelty = np.interp(self.density.predict(features), UNCERTAIN_DENSITIES, (0.5, 0))
        if scores.shape[1] > probabilities.shape[1]:
            novelty = np.maximum(novelty, expit(_compute_topic_log_odds(scores)))
        return probabilities, novelty * features.known


@storable("novelty", "view_weights", "centroids", "slope", "shift", "catch_all", "sharpness")
@dataclass(frozen=True)
class CentroidNovelty:
    """The novelty of a model of format 2: logistic in the similarity to the nearest centroid."""

    view_weights: dict[str, float]
    centroids: Floats
    slope: float
    shift: float
    catch_all: int | None
    sharpness: float = 1.0

    def apply(
        self, probabilities: Floats, features: Features, scores: Floats
    ) -> tuple[Floats, Floats]:
        similarity = features.joined(self.view_weights).astype(float) @ self.centroids.T
        has_class = expit(-self.slope * similarity.max(axis=1) - self.shift)
        if scores.shape[1] > probabilities.shape[1]:
            has_class *= expit(-self.sharpness * _compute_topic_log_odds(scores))
        novelty = (1 - has_class) * features.known
        if self.catch_all is None:
            return probabilities, novelty
        probabilities = probabilities * (1 - novelty[:, None])
        probabilities[:, self.catch_all] += novelty
        return probabilities, np.zeros(len(novelty))


def _compute_topic_log_odds(scores: Floats) -> Floats:
    return scores[:, -1] - logsumexp(scores[:, :-1], axis=1)
