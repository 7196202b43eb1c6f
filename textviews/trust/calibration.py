"""Turn a method's scores into the chance of being right."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, softmax

from textviews._utils.storable import storable
from textviews._utils.typing import Floats, Ints
from textviews.learning.task import Solution

# The mean and standard deviation of two normal priors: on the spread of calibrated logits (on a
# log scale), and on the slope and shift of the leading class's log-odds.
PRIOR_SPREAD, SPREAD_DEVIATION = 1.8, 0.6
PRIOR_LINE, LINE_DEVIATION = (0.85, 0.0), 0.2
# With this many labels a class, only half the prior spread is expected.
FEW_LABELS = 2.0
# The assumed fraction of wrong labels, so that one error cannot flatten every confidence.
LABEL_NOISE_RATE = 0.03
# Three numbers need no more held-out labels than this.
MAX_EVIDENCE = 2_000


@storable("calibration", "sharpness", "slope", "shift")
@dataclass(frozen=True)
class Calibration:
    """Fitted on held-out scores of the human labels. It never changes which class leads.

    Temperature scaling sets ``sharpness``. With many classes that leaves the surest documents too
    sure, so Platt scaling then moves the leading class's log-odds by ``slope`` and ``shift``.
    """

    sharpness: float
    slope: float
    shift: float

    @classmethod
    def fit(cls, solution: Solution, weights: Floats, n_labels: int) -> Self:
        """``weights`` are those of the solution's evidence."""
        some = slice(None, None, len(weights) // MAX_EVIDENCE + 1)
        evidence, weights = solution.evidence[some], weights[some]
        scores, codes = evidence.scores.astype(float), evidence.labels

        per_class = n_labels / scores.shape[1]
        spread = solution.spread or float(solution.scores.std(axis=1).mean()) or 1.0
        prior = PRIOR_SPREAD / spread * per_class / (per_class + FEW_LABELS)
        sharpness = _fit_sharpness(scores, codes, weights, prior)
        return cls(sharpness, *_fit_line(sharpness * scores, codes, weights))

    def probabilities(self, scores: Floats) -> Floats:
        logits = self.sharpness * scores.astype(float)
        odds, lead = _odds_and_lead(logits)
        change = np.maximum((self.slope - 1) * odds + self.shift, -0.9 * lead)
        logits[np.arange(len(logits)), scores.argmax(axis=1)] += change
        return softmax(logits, axis=1)


def _fit_sharpness(scores: Floats, codes: Ints, weights: Floats, prior: float) -> float:
    def loss(log_ratio: float) -> float:
        chances = softmax(prior * np.exp(log_ratio) * scores, axis=1)[np.arange(len(codes)), codes]
        misfit = _surprise(chances, 1 / scores.shape[1], weights)
        return misfit + (log_ratio / SPREAD_DEVIATION) ** 2 / 2

    return float(prior * np.exp(minimize_scalar(loss, bounds=(-5, 3), options={"xatol": 1e-3}).x))


def _fit_line(logits: Floats, codes: Ints, weights: Floats) -> tuple[float, float]:
    odds, right = _odds_and_lead(logits)[0], logits.argmax(axis=1) == codes
    by_chance = np.where(right, 1, logits.shape[1] - 1) / logits.shape[1]

    def loss(line: Floats) -> float:
        chances = expit(np.where(right, 1, -1) * (line[0] * odds + line[1]))
        departure = (line - np.array(PRIOR_LINE)) / LINE_DEVIATION
        return _surprise(chances, by_chance, weights) + float(departure @ departure) / 2

    # The slope stays positive, so that a higher score is always a higher confidence.
    slope, shift = minimize(loss, PRIOR_LINE, bounds=[(0.1, None), (None, None)]).x
    return float(slope), float(shift)


def _surprise(chances: Floats, by_chance: Floats | float, weights: Floats) -> float:
    return -float(weights @ np.log((1 - LABEL_NOISE_RATE) * chances + LABEL_NOISE_RATE * by_chance))


def _odds_and_lead(logits: Floats) -> tuple[Floats, Floats]:
    """Return the leading class's log-odds against all the others, and against the runner-up."""
    ranked = np.partition(logits, -2, axis=1)
    rest = ranked[:, :-1] - ranked[:, -2:-1]
    lead = ranked[:, -1] - ranked[:, -2]
    return lead - np.log(np.exp(rest).sum(axis=1)), lead
