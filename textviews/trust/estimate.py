"""How accurate the predictions probably are, before anyone has checked them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from textviews._utils.storable import storable
from textviews._utils.typing import Floats
from textviews._utils.wording import count
from textviews.learning.evidence import Evidence
from textviews.trust.assessment import Assessment
from textviews.trust.calibration import Calibration
from textviews.trust.intervals import interval

# Why ``suggest`` or the review page asked about a row, where that makes it a random one.
RANDOM_REASONS = ("random", "audit")
# Chosen examples are easier or harder than other rows, by up to this ratio of the odds.
SELECTION_ODDS_RATIO = 2.0
# A cause of uncertainty is named in the caveats from this size on.
NOTICEABLE = 0.05


def weigh_evidence(evidence: Evidence, class_shares: Floats, reasons: np.ndarray) -> Floats:
    """Weigh held-out labels to resemble the corpus. The sum is their effective sample size.

    ``reasons`` tells why each was asked about, or is "". A correction gets no weight, since it was
    chosen for being predicted wrong.
    """
    is_used = reasons != "correction"
    if not is_used.any():
        return np.zeros(len(reasons))
    counts = np.bincount(evidence.labels, is_used)[evidence.labels]
    weights = is_used * class_shares[evidence.labels] / np.maximum(counts, 1)
    return weights * weights.sum() / (weights @ weights)  # Kish's effective sample size


@storable("estimate", "accuracy", "low", "high", "without_sharing", "n_labels")
@dataclass(frozen=True)
class Estimate:
    """The expected accuracy on the documents that the model gave a class.

    Attributes
    ----------
    accuracy, low, high : float
        The predictions' mean confidence, and a 90% interval.
    without_sharing : float
        The same for classifiers that learn from the human labels alone.
    n_labels : int
        The held-out human labels behind these figures.
    """

    accuracy: float
    low: float
    high: float
    without_sharing: float
    n_labels: int


def estimate_accuracy(
    predicted: Assessment,
    evidence: Evidence,
    weights: Floats,
    calibration: Calibration,
    n_copies: int,
    reasons: np.ndarray,
    has_topics: bool = False,
) -> tuple[Estimate | None, list[str]]:
    """Return an estimate for the ``predicted`` documents, and why it is wide or missing.

    ``n_copies`` labelled rows were left out of the evidence as near-copies of others. ``reasons``
    are those of `weigh_evidence`, and ``has_topics`` tells whether missing classes were found.
    """
    if not len(predicted):
        return None, []
    caveats, worth = [], float(weights.sum())
    if n_copies > NOTICEABLE * len(weights):
        caveats.append(f"Near-copies count once, which sets aside {count(n_copies, 'label')}.")
    if not worth:
        return None, [*caveats, "No class has two different labelled rows: label more of each."]

    caveats += (sampling_caveats := describe_sampling(reasons))
    accuracy = float(predicted.confidence.mean(dtype=float))
    gap = max(_unexplained_gap(predicted, evidence, weights, calibration), 0)
    if gap > NOTICEABLE:
        caveats.append(
            "The labelled rows are unlike the others: textviews suggest picks some at random."
        )
    novelty = float(predicted.novelty.mean(dtype=float))
    if novelty > NOTICEABLE:
        caveats.append("Some rows that were given a class may belong to a topic with no label.")

    # Sampling error and the systematic errors add in quadrature. Confidence allows for novelty,
    # which is only a guess unless topics were learned.
    low, high = interval(accuracy * worth, (1 - accuracy) * worth, worth)
    odds_ratio = SELECTION_ODDS_RATIO if sampling_caveats else 1
    lowest, highest = (
        accuracy / (accuracy + ratio * (1 - accuracy)) for ratio in (odds_ratio, 1 / odds_ratio)
    )
    novelty_error = 0 if has_topics else novelty
    lower_margin = math.hypot(accuracy - low, accuracy - lowest, gap, novelty_error)
    upper_margin = math.hypot(high - accuracy, highest - accuracy, gap, novelty_error)
    shared, alone = (
        float(np.average(scores.argmax(axis=1) == evidence.labels, weights=weights))
        for scores in (evidence.scores, evidence.scores_alone)
    )
    estimate = Estimate(
        accuracy,
        max(accuracy - lower_margin, 0.0),
        min(accuracy + upper_margin, 1.0),
        without_sharing=float(np.clip(accuracy + alone - shared, 0, 1)),
        n_labels=int(np.count_nonzero(weights)),
    )
    return estimate, caveats


def describe_sampling(reasons: np.ndarray) -> list[str]:
    """Return a caveat unless most of the held-out labels are known to be on random rows."""
    if np.isin(reasons, RANDOM_REASONS).mean() > 0.5:
        return []
    return [
        "The estimate is rough: the labelled rows are not known to be a random sample, and it is "
        "too high if a class has no label. An audit measures the accuracy."
    ]


def _unexplained_gap(
    predicted: Assessment, evidence: Evidence, weights: Floats, calibration: Calibration
) -> float:
    """Return how much surer the model is of held-out rows than of the rest, beyond chance."""
    rest = predicted.probabilities.max(axis=1)
    held_out = np.average(calibration.probabilities(evidence.scores).max(axis=1), weights=weights)
    return float(held_out - rest.mean() - rest.std() / np.sqrt(weights.sum()))
