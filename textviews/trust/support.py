"""How far a document's words connect it to the examples and the class names.

Co-training can give any isolated group of documents a class and then grow certain of it, as with
documents in another language. A short random walk from the examples, over the graph of documents
and their content words, hardly reaches such a group.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from textviews._utils.features import Features
from textviews._utils.linalg import with_data
from textviews._utils.storable import storable
from textviews._utils.typing import Bools, Floats, Ints

# Steps from documents to words. More steps also reach the isolated groups.
WALK_LENGTH = 2
# A document has full support if the walk visits it this often, relative to the average document.
FULL_SUPPORT = 0.4


@storable("support", "view", "columns", "visit_rates")
@dataclass(frozen=True)
class Support:
    """The rate at which the walk visits each content word, relative to its frequency."""

    view: str
    columns: Ints  # of the content words, in that view's matrix
    visit_rates: Floats

    @classmethod
    def fit(cls, features: Features, view: str, columns: Ints, is_example: Bools) -> Self:
        incidence = _get_incidence(features, view, columns)
        rates: Floats = is_example.astype(np.float32)
        for _ in range(WALK_LENGTH):
            word_rates = _average_rows(incidence.T, rates)
            rates = _average_rows(incidence, word_rates)
        return cls(view, columns, word_rates / (np.median(rates[rates > 0]) if rates.any() else 1))

    def predict(self, features: Features) -> Floats:
        """Return each document's support, from 0 for one with no content word to 1."""
        incidence = _get_incidence(features, self.view, self.columns)
        return np.minimum(_average_rows(incidence, self.visit_rates) / FULL_SUPPORT, 1)


def _get_incidence(features: Features, view: str, columns: Ints) -> sparse.csr_array:
    words = features.views[view].raw[:, columns]
    return with_data(words, np.ones_like(words.data))


def _average_rows(incidence: sparse.sparray, values: Floats) -> Floats:
    """Return the mean of ``values`` over each row's entries, or zero for an empty row."""
    return incidence @ values / np.maximum(incidence @ np.ones_like(values), 1)
