"""Let the human labels say whether a column beside the text has to do with the classes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from textviews._utils.features import COLUMN
from textviews._utils.typing import Floats, Ints
from textviews.learning.task import Task

# The chance that a useless column passes. It would then also shape the corpus's topics.
FALSE_ALARMS = 0.01
PASSAGES = COLUMN + "(repeated passages)"
# In standard errors: how alike the words of a passage's texts may be by chance.
CHANCE_ERRORS = 2.0
# The examples are a fair sample of a passage's texts if the others are this nearly as alike.
FAIR_SAMPLE = 0.6
# If more of the examples than this have a passage, it is taken for their senders' signatures.
SIGNED_SHARE = 0.75
MAX_ROWS = 1_000


def judge_columns(task: Task) -> Task:
    """Cut each column's prior weight to the share of the labels' variance that it explains."""
    rows, weights = np.setdiff1d(task.targets.rows, task.copies), dict(task.prior_weights)
    for name, view in task.features.views.items():
        if name.startswith(COLUMN):
            weights[name] *= (
                _explained(view.raw[rows], task.targets.matrix(rows)) if len(rows) else 0
            )
    if weights.get(PASSAGES) and _is_confounded(task, rows):
        weights[PASSAGES] = 0.0
    return replace(task, prior_weights=weights)


def _is_confounded(task: Task, rows: Ints) -> bool:
    """Tell whether the passages merely came with the examples, as a sender's signature does.

    Examples with one passage are then alike in their other words, and the corpus's texts are not.
    """
    among_examples, error = _kinship(task, rows)
    in_corpus, corpus_error = _kinship(task, np.flatnonzero(~task.targets.labeled))
    if in_corpus > max(CHANCE_ERRORS**2 * corpus_error, FAIR_SAMPLE * among_examples):
        return False
    signed = 1 - task.features.views[PASSAGES].raw[rows, 0].mean()
    return bool(among_examples > CHANCE_ERRORS * error or signed > SIGNED_SHARE)


def _kinship(task: Task, rows: Ints) -> tuple[float, float]:
    """Return how much more alike two texts are if they share a passage, and its standard error."""
    if len(rows) < 3:
        return 0.0, np.inf
    features = task.features[rows[:MAX_ROWS]]
    passages, words = map(
        _likenesses, (features.views[PASSAGES].raw, features.joined(task.text_weights))
    )
    variation = float(passages @ passages) + 1e-9
    return float(passages @ words) / variation, float(words.std()) / variation**0.5


def _likenesses(X: Floats) -> Floats:
    X = X - X.mean(axis=0)
    likenesses = (X @ X.T)[np.triu_indices(len(X), 1)]
    return likenesses - likenesses.mean()


def _explained(X: Floats, Y: Floats) -> float:
    """Return the adjusted R squared of a regression, or zero unless its F-test is passed."""
    X, Y = np.c_[X, np.ones(len(X))], Y - Y.mean(axis=0)
    weights, _, rank, _ = np.linalg.lstsq(X, Y, rcond=1e-6)
    total, left = np.sum(Y**2), np.sum((Y - X @ weights) ** 2) + 1e-9
    if not (1 < rank < len(X) and total > left):
        return 0.0
    noise, n_outputs = left / (len(X) - rank), max(np.linalg.matrix_rank(Y, 1e-3), 1)
    ratio = (total - left) / (rank - 1) / noise
    chance = fdtrc(n_outputs * (rank - 1), n_outputs * (len(X) - rank), ratio)
    return float(1 - noise * (len(X) - 1) / total) if chance < FALSE_ALARMS else 0.0
