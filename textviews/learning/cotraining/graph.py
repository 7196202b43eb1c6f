"""Let documents borrow from their neighbours' scores."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from textviews._utils.features import Features
from textviews._utils.linalg import per_entry, row_sums, with_data
from textviews._utils.typing import Floats, Ints

HOPS = 2
# The neighbours weigh as much as this many of a document's own terms. So a headline leans on
# them, and an article, which they would only pull towards their topic, hardly does.
NEIGHBOR_TERMS = 40
# Beyond this many labels a class, the classifiers grow surer than the neighbours.
FEW_LABELS = 10


class Graph:
    """Mutual links between neighbours, weakened where they lead to a hub."""

    def __init__(self, neighbors: Ints, features: Features, labels_per_class: float = 0) -> None:
        links = build_adjacency(neighbors)
        strengths = links.data / row_sums(links, links.data)[links.indices]
        totals = row_sums(links, strengths)

        # In a tiny corpus a document has only a few neighbours, which are worth that much less.
        trust = np.minimum(np.diff(links.indptr) / neighbors.shape[1], 1)
        borrowed = _borrowed(features, trust * max(labels_per_class / FEW_LABELS, 1) ** -0.5)
        self.links = with_data(links, strengths * per_entry(links, borrowed / (totals + 1e-30)))
        self.kept = (1 - borrowed)[:, None]

    def smooth(self, scores: Floats) -> Floats:
        own, smoothed = self.kept * scores, scores
        for _ in range(HOPS):
            smoothed = self.links @ smoothed
            smoothed += own
        return smoothed


def build_adjacency(neighbors: Ints) -> sparse.csr_array:
    """Return the symmetric adjacency matrix, in which mutual neighbours have a weight of two."""
    rows, ranks = np.nonzero(neighbors >= 0)
    entries = np.ones(len(rows), np.float32), (rows, neighbors[rows, ranks])
    directed = sparse.csr_array(entries, (len(neighbors), len(neighbors)))
    return directed + directed.T


def _borrowed(features: Features, trust: Floats) -> Floats:
    """Return the share of each document's score that its neighbours give."""
    terms, worth = features.terms, trust * NEIGHBOR_TERMS
    own = np.full(len(features), NEIGHBOR_TERMS) if terms is None else np.diff(terms.indptr)
    return (worth / (worth + np.maximum(own, 1))).astype(np.float32)
