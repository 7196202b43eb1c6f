"""Score documents by their similarity to each tag's name, and by the terms that they share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textviews._utils.features import Features, ViewFeatures
from textviews._utils.storable import storable
from textviews._utils.typing import Floats
from textviews.learning.cotraining.panel import Member, Opinion
from textviews.learning.task import Task

# One word of a name is most of the evidence for a tag, however long the document.
MATCH_POWER = 0.5


@storable("likeness", "vectors", "terms")
@dataclass(frozen=True)
class NameSimilarity:
    """Scores a document by its dot product with a vector for each name."""

    vectors: Floats
    terms: sparse.csr_array | None = None  # only in models of format 2

    def scores(self, view: ViewFeatures) -> Floats:
        scores = view.dense @ self.vectors
        return scores if self.terms is None else scores + (view.raw @ self.terms).toarray()


@storable("matches", "terms", "power")
@dataclass(frozen=True)
class NameMatches:
    """Scores a document by the terms that it shares with each name."""

    terms: sparse.csr_array
    power: float  # below one, the first shared term counts most

    def scores(self, view: ViewFeatures) -> Floats:
        return (view.raw @ self.terms).toarray() ** self.power


def score_names(task: Task, names: Features) -> tuple[Opinion, Opinion]:
    """Return the scores by similarity in every view, and by shared terms.

    ``names`` has a row for each tag, which is empty if the corpus lacks the name's words.
    """
    similarities: list[Member] = []
    matches: list[Member] = []
    for name, view in names.views.items():
        vectors = np.ascontiguousarray(view.dense.T)
        similarities.append((name, task.prior_weights[name], NameSimilarity(vectors)))
        if task.features.views[name].terms is not None:
            matches.append((name, 1.0, NameMatches(sparse.csr_array(view.raw.T), MATCH_POWER)))
    return (
        Opinion.of(similarities, task.features, len(names)),
        Opinion.of(matches, task.features, len(names)),
    )
