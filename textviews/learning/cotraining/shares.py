"""How common each class is. People often label equally many of each, so the labels can't tell."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.special import softmax

from textviews._utils.typing import Floats, Ints
from textviews.learning.targets import Targets

# Two kinds of corpus, by how far the classes' log shares spread: nearly even, and skewed.
SPREADS = np.array([0.1, 1.0])
# Two kinds of labelling, by the variance that each adds to the log counts: at random, and not.
LABELING_BIASES = np.array([0.0, 1.0])
# The variance of a predicted log share, at one label a class and even odds of being right.
PREDICTION_NOISE = 1.0
# Until a class has about this many labels, its mistakes are taken to fall evenly on the others.
CONFUSION_PRIOR = 30
SMALLEST_SHARE = 0.05  # of an even share
STEPS = 10


def estimate_shares(scores: Floats, given: Targets) -> Floats:
    """Combine the predicted and the labelled shares, each by how far it can be believed.

    ``scores`` must be held out on the human rows. The result averages over the kinds of corpus
    and of labelling, each weighted by how well it explains what is seen.
    """
    counts = given.class_counts
    predicted, predicted_noise = _predicted_log_shares(scores.argmax(axis=1), given, counts)
    labeled = _centered_log(counts)
    # Counts more even than chance would leave them were chosen, and say nothing of the corpus.
    randomness = np.clip(2 * counts.var(ddof=1) / counts.mean(), 1e-6, 1)

    estimates, fits = [], []
    for spread, bias in product(SPREADS, LABELING_BIASES):
        labeled_noise = 1 / (counts * randomness) + bias
        noise = 1 / (1 / predicted_noise + 1 / labeled_noise)
        seen = noise * (predicted / predicted_noise + labeled / labeled_noise)
        estimates.append(seen * spread**2 / (spread**2 + noise))
        fits.append(
            _log_likelihood(seen, spread**2 + noise)
            + _log_likelihood(predicted - labeled, predicted_noise + labeled_noise)
        )
    shares = softmax(softmax(fits) @ np.array(estimates))
    # Beside classes with examples, one that has only a name is seldom predicted however common.
    has_examples = given.of_people.class_counts > 0
    if has_examples.any():
        shares[~has_examples] = shares[has_examples].mean()
    return (shares / shares.sum()).astype(np.float32)


def balancing_offsets(logits: Floats, shares: Floats) -> Floats:
    """Return what to add to each class's logit for the mean probabilities to match ``shares``."""
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    factors = np.ones_like(shares)
    for _ in range(STEPS):
        factors = shares / ((1 / (odds @ factors)) @ odds)
        factors = np.maximum(factors / factors.max(), 1e-15)
    return np.log(factors)


def _predicted_log_shares(predictions: Ints, given: Targets, counts: Ints) -> tuple[Floats, Floats]:
    """Return the log shares that would explain the predictions, and their variances."""
    n_classes, n_labels = len(counts), counts.sum()
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion, (given.labels[given.rows], predictions[given.rows]), 1)
    recall = (np.mean(confusion.diagonal() / counts) * n_labels + 1) / (n_labels + 2)
    skill = max((recall * n_classes - 1) / (n_classes - 1), 0.05)
    confusion += CONFUSION_PRIOR * (skill * np.eye(n_classes) + (1 - skill) / n_classes)
    confusion /= confusion.sum(axis=1, keepdims=True)

    # Mistakes flatten the predicted shares. EM undoes that, stopping before it fits the noise.
    floor = SMALLEST_SHARE / n_classes
    shares = seen = np.bincount(predictions, minlength=n_classes) / len(predictions) + floor
    for _ in range(STEPS):
        shares = shares * (confusion @ (seen / (shares @ confusion))) + floor / STEPS
    noise = PREDICTION_NOISE * (1 - recall) / recall / (skill**2 * counts.mean())
    # A few mistakes can halve a small class, but hardly dent a large one.
    return _centered_log(shares), noise * shares.mean() / shares


def _log_likelihood(values: Floats, variances: Floats) -> float:
    """Of normal values that were centred, and so have one degree of freedom less."""
    return float(-0.5 * np.sum(np.log(variances) * (1 - 1 / len(values)) + values**2 / variances))


def _centered_log(values: Floats | Ints) -> Floats:
    logs = np.log(values)
    return logs - logs.mean()
