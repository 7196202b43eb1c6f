"""Which documents a person's time is best spent on."""

from __future__ import annotations

import numpy as np

from textviews._utils.typing import Floats, Ints
from textviews.learning.cotraining.teachers import PENALTY
from textviews.trust.assessment import Assessment

# Random picks teach less than doubtful ones, but keep the estimate honest and find blind spots.
RANDOM_SHARE = 0.2
# Doubtful picks are spread over this share of the documents. Less gives oddities, more easy ones.
DOUBTFUL_SHARE = 0.25
# Picks are chosen among this many documents, or three for each.
MAX_CANDIDATES = 1_500
# Rows from this novelty on are asked about first, and get at most half of the picks.
MIN_NOVELTY = 0.25


def pick(
    vectors: Floats, assessment: Assessment, labeled: Floats, n: int, random: np.random.Generator
) -> tuple[Ints, np.ndarray]:
    """Return ``n`` positions in the order in which to ask about them, and the reason for each.

    ``labeled`` are the vectors of the documents that have a label already.
    """
    novel = np.flatnonzero(assessment.novelty >= MIN_NOVELTY)
    # Even a small region gets a pick or two, since one label can settle it.
    fraction = min((len(novel) / max(len(vectors), 1)) ** 0.5, 0.5)
    first = novel[representatives(vectors[novel], int(np.ceil(fraction * n)), random)]
    rest = np.setdiff1d(np.arange(len(vectors)), first)
    doubtful, by_chance = doubtful_and_random(
        vectors[rest], assessment.margin[rest], labeled, n - len(first), random
    )
    # Shuffled, so that a sheet that is only half filled in still has both kinds.
    order = random.permutation(len(doubtful) + len(by_chance))
    reasons = np.repeat(["doubtful", "random"], [len(doubtful), len(by_chance)])[order]
    return np.r_[first, rest[np.r_[doubtful, by_chance][order]]], np.array(
        ["new topic"] * len(first) + reasons.tolist(), object
    )


def representatives(vectors: Floats, n: int, random: np.random.Generator) -> Ints:
    """Return the positions of ``n`` typical vectors that differ from each other."""
    some = random.permutation(len(vectors))[: max(3 * n, MAX_CANDIDATES)]
    return some[most_telling(vectors[some], vectors[:0], min(n, len(some)))]


def doubtful_and_random(
    vectors: Floats, margins: Floats, labeled: Floats, n: int, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return ``n`` positions in all: telling ones among the close calls, and random ones."""
    n = min(n, len(vectors))
    order = random.permutation(len(vectors))
    by_chance, rest = np.split(order, [int(RANDOM_SHARE * n)])
    closest = np.argsort(margins[rest], kind="stable")[
        : max(3 * n, int(DOUBTFUL_SHARE * len(rest)))
    ]
    close = rest[np.sort(closest)[: max(3 * n, MAX_CANDIDATES)]]
    labeled = np.vstack([labeled, vectors[by_chance]])
    return close[most_telling(vectors[close], labeled, n - len(by_chance))], by_chance


def most_telling(vectors: Floats, labeled: Floats, n: int) -> Ints:
    """Return the ``n`` whose labels would tell a ridge regression most about all the others.

    That is transductive experimental design (Yu, Bi and Tresp, 2006), one pick at a time.

    Examples
    --------
    >>> vectors = np.eye(3)[[0, 0, 0, 1, 1, 2]]
    >>> most_telling(vectors, labeled=vectors[:1], n=2).tolist()
    [3, 5]
    """
    # What is still unknown of the regression's weights, after the labels that there are.
    vectors = vectors.astype(float)
    unknown = np.linalg.inv(labeled.T @ labeled / PENALTY + np.eye(vectors.shape[1]))
    effects, scatter = vectors @ unknown, vectors.T @ vectors
    reach = np.einsum("ij,ij->i", effects @ scatter, effects)
    variances = np.einsum("ij,ij->i", effects, vectors) + PENALTY
    picks = np.empty(n, int)
    for place in range(n):
        gains = reach / variances
        gains[picks[:place]] = -np.inf
        picks[place] = best = gains.argmax()
        step = unknown @ vectors[best] / variances[best] ** 0.5
        explained, spread = vectors @ step, scatter @ step
        reach -= explained * (vectors @ (2 * unknown @ spread) - explained * (step @ spread))
        variances -= explained**2
        unknown -= np.outer(step, step)
    return picks
