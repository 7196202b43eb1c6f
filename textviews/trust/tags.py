"""How good the tags probably are, and which of people's may be slips."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from textviews._utils.storable import storable
from textviews._utils.typing import Bools, Floats
from textviews.learning.evidence import Evidence
from textviews.trust.assessment import Assessment
from textviews.trust.estimate import Estimate, describe_sampling
from textviews.trust.intervals import interval
from textviews.trust.tagging import TagCalibration, Tagging

# How often a person is assumed to slip on one tag of one row.
SLIP_RATE = 0.02
# Fewer held-out rows than this leave the chances to their priors.
LEAST_LABELS = 5


@storable(
    "tag_estimate",
    *("accuracy", "low", "high", "without_sharing", "n_labels"),
    *("precision", "precision_low", "precision_high", "recall", "recall_low", "recall_high"),
)
@dataclass(frozen=True)
class TagEstimate(Estimate):
    """An estimate whose ``accuracy`` is about whole sets of tags.

    Attributes
    ----------
    precision, precision_low, precision_high : float
        The share of the given tags that are right, and a 90% interval.
    recall, recall_low, recall_high : float
        The share of the right tags that were given.
    """

    precision: float
    precision_low: float
    precision_high: float
    recall: float
    recall_low: float
    recall_high: float


def estimate_tags(
    predicted: Assessment,
    evidence: Evidence,
    reasons: np.ndarray,
    calibration: TagCalibration,
    tagging: Tagging,
) -> tuple[TagEstimate | None, list[str]]:
    """Return an estimate for the ``predicted`` documents, and why it is rough or missing.

    ``reasons`` tells why ``suggest`` picked each held-out row, or is "".
    """
    if not len(predicted):
        return None, []
    weights = (reasons != "correction").astype(float)  # a correction was chosen for being wrong
    if weights.sum() < LEAST_LABELS:
        return None, ["Too few different rows have labels: label more."]
    truth = evidence.labels > 0.5
    shared, alone = (
        tagging.choose(calibration.probabilities(scores))
        for scores in (evidence.scores, evidence.scores_alone)
    )

    def within(share: float, trials: np.ndarray) -> tuple[float, float, float]:
        """A row's tags go wrong together, so the row counts once."""
        worth = float(weights @ (trials > 0))
        return share, *interval(share * worth, (1 - share) * worth, worth)

    def all_right(given: Bools) -> float:
        return float(np.average((given == truth).all(axis=1), weights=weights))

    chances, chosen = predicted.probabilities, predicted.chosen
    found = float(chances.sum(where=chosen, dtype=float))
    accuracy = float(predicted.confidence.mean(dtype=float))
    estimate = TagEstimate(
        *within(accuracy, weights),
        float(np.clip(accuracy + all_right(alone) - all_right(shared), 0, 1)),
        len(weights),
        *within(found / (int(chosen.sum()) or 1), shared.sum(axis=1)),
        *within(found / float(chances.sum(dtype=float)), truth.sum(axis=1)),
    )
    return estimate, describe_sampling(reasons)


def doubt_tags(evidence: Evidence, calibration: TagCalibration) -> tuple[Floats, Bools]:
    """Return the chance that each held-out row has a slip, and its tags with the likeliest undone.

    A forgotten tag is as much a slip as a wrong one. A wrong one is any of the tags.
    """
    chances, tags = calibration.probabilities(evidence.scores), evidence.labels > 0.5
    agreeing = np.where(tags, chances, 1 - chances)
    slipped = np.where(tags, SLIP_RATE / tags.shape[1], SLIP_RATE) * (1 - agreeing)
    doubts = slipped / (slipped + agreeing)
    tags[np.arange(len(tags)), doubts.argmax(axis=1)] ^= True
    return doubts.max(axis=1), tags
