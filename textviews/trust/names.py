"""Calibration from class names alone, when there are too few labels to hold out."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from textviews.learning.task import Solution, Task
from textviews.trust.calibration import MAX_EVIDENCE, PRIOR_LINE, Calibration

# Names that suit a corpus divide it where neighbours agree. These two map the agreement between
# neighbours to the expected accuracy, both adjusted for chance.
AGREEMENT_RANGE, ACCURACY_RANGE = (0.59, 0.9), (0.1, 0.95)


def calibrate_without_labels(task: Task, solution: Solution) -> Calibration:
    """Choose the temperature at which the mean confidence is the expected accuracy."""
    scores = solution.scores[:, : len(task.classes)]
    predictions, chance = scores.argmax(axis=1), 1 / np.count_nonzero(solution.class_shares)
    agrees = (predictions[task.neighbors] == predictions[:, None])[task.neighbors >= 0]
    agreement = (agrees.sum() / max(len(agrees), 1) - chance) / (1 - chance)
    accuracy = chance + np.interp(agreement, AGREEMENT_RANGE, ACCURACY_RANGE) * (1 - chance)
    # The documents of a class whose name is unknown are in the corpus too, and are predicted wrong.
    accuracy *= np.mean(solution.class_shares > 0)

    def compute_gap(log_sharpness: float) -> float:
        calibration = Calibration(np.exp(log_sharpness), *PRIOR_LINE)
        confidence = calibration.probabilities(scores[:MAX_EVIDENCE]).max(axis=1)
        return float(abs(confidence.mean() - accuracy))

    best = minimize_scalar(compute_gap, bounds=(-4, 1), options={"xatol": 1e-3}).x
    return Calibration(float(np.exp(best)), *PRIOR_LINE)
