"""All that a fitted model needs for a text that it has not seen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textviews._utils.features import Features
from textviews._utils.parallel import in_threads, one_blas_thread, slices
from textviews._utils.progress import track
from textviews._utils.storable import storable
from textviews._utils.typing import Floats, Ints
from textviews.learning.task import Scorer
from textviews.model.shortcut import Shortcut
from textviews.trust.assessment import Assessment
from textviews.trust.calibration import Calibration
from textviews.trust.novelty import CentroidNovelty, Novelty
from textviews.trust.support import Support
from textviews.trust.tagging import TagCalibration, Tagging
from textviews.views.store.featurizer import BATCH_SIZE, Featurizer

# From some positions, and whether the quick views will do, to those documents' features.
Featurize = Callable[[Ints, bool], Features]


@storable(
    "predictor",
    "classes",
    "class_shares",
    "featurizer",
    "scorer",
    "calibration",
    "novelty",
    "tagging",
    "shortcut",
    "support",
    "catch_all",
)
@dataclass(frozen=True)
class Predictor:
    """Texts become features, features scores, and scores probabilities."""

    classes: NDArray[Any]
    class_shares: Floats
    featurizer: Featurizer
    scorer: Scorer
    calibration: Calibration | TagCalibration
    novelty: Novelty | CentroidNovelty | None = None  # None if every document has a class
    tagging: Tagging | None = None  # None if it has only one
    shortcut: Shortcut | None = None  # None if every view reads every document
    support: Support | None = None  # None for tags, and without the TF-IDF view
    catch_all: int | None = None

    def blank(self, n_documents: int) -> Assessment:
        """Return the answer for documents of which nothing is known."""
        return Assessment.blank(n_documents, self.class_shares, self.tagging)

    def assess(self, features: Features, scores: Floats | None = None) -> Assessment:
        """Assess documents. Those that were learned from bring their own ``scores``."""
        scores = self.scorer.scores(features) if scores is None else scores
        known = features.known
        novelty: Floats = np.zeros(len(features))
        probabilities = self.calibration.probabilities(scores[:, : len(self.classes)])
        if self.support is not None:
            # Towards even probabilities, but never all the way, so that the likeliest class stays.
            weights = np.maximum(self.support.predict(features), 0.01)[:, None]
            probabilities = weights * probabilities + (1 - weights) / len(self.classes)
        probabilities[~known] = self.class_shares
        if self.novelty is not None:
            probabilities, novelty = self.novelty.apply(probabilities, features, scores)
        return Assessment(probabilities, known, novelty, self.tagging)

    def assess_into(
        self,
        result: Assessment,
        rows: Ints,
        featurize: Featurize,
        n_jobs: int | None,
        revise: Callable[[Assessment, Features], None],
    ) -> None:
        """Fill ``rows`` of ``result`` in batches. ``featurize`` is given positions among them."""

        def assess(part: slice) -> None:
            positions = np.arange(part.start, part.stop)
            features = featurize(positions, self.shortcut is not None)
            if self.shortcut is None:
                batch = self.assess(features)
            else:
                batch, doubtful = self.shortcut.assess(features, result)
                if self.support is not None:
                    doubtful |= self.support.predict(features) < 1
                batch[doubtful] = self.assess(featurize(positions[doubtful], False))
            revise(batch, features)
            result[rows[part]] = batch

        parts = slices(len(rows), BATCH_SIZE)
        with one_blas_thread():
            steps = in_threads(assess, parts, n_jobs)
            list(track(steps, "Predicting", len(parts)) if len(parts) > 1 else steps)
