"""The TF-IDF view: which terms a document uses."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from textviews._utils.linalg import per_entry, unit_rows, with_data
from textviews._utils.storable import storable
from textviews.views.base import View
from textviews.views.text.documents import Documents
from textviews.views.text.terms import DERIVED_TERMS, Vocabulary

# Beside the words' weight of one. More helps short texts and dilutes long ones.
TERM_WEIGHTS = {"pairs": 0.5, "openings": 0.3, "pieces": 0.6}
MAX_TERMS = 100_000  # of each kind


@storable("tfidf", "language_", "words_", "terms_", "term_weights_", "n_components_")
class TfidfView(View):
    """Sparse TF-IDF weights of words, word pairs, opening words and pieces of words.

    Parameters
    ----------
    n_components : int, default=None
        Keep only this many words, those that carry most weight in the corpus, and no other
        kind of term.

    Attributes
    ----------
    n_components_ : int
        The number of columns.

    Examples
    --------
    >>> X = TfidfView().fit(["the app crashes", "refund the fee"]).transform(["crashed", "zzz"])
    >>> (X.sum(axis=1) > 0).tolist()
    [True, False]
    """

    prior_weight = 1.3

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the terms of the texts ``X``."""
        documents = Documents.of(X)
        self.language_, self.words_, self.terms_ = documents.language, documents.vocabulary, {}
        if self.n_components is None:
            for kind in DERIVED_TERMS:
                self.terms_[kind] = Vocabulary.learn(documents.terms(kind), MAX_TERMS)
        else:
            mass = documents.weights(self.words_).power(2).sum(axis=0)
            kept = np.argsort(-mass, kind="stable")[: self.n_components]
            self.words_ = Vocabulary(self.words_.keys[kept], self.words_.idf[kept])
        self.term_weights_ = TERM_WEIGHTS
        self.n_components_ = len(self.words_) + sum(map(len, self.terms_.values()))
        return self.with_words(documents)

    def transform(self, X: Any) -> sparse.csr_array:
        """Return rows of length one; a text with no known word gets an empty row."""
        check_is_fitted(self)
        documents = Documents.of(X, self.language_)
        words = documents.weights(self.words_)
        has_words = np.diff(words.indptr) > 0
        parts = [words]
        for kind, vocabulary in self.terms_.items():
            part = vocabulary.weigh(documents.terms(kind))
            weight = has_words * np.float32(self.term_weights_[kind])
            parts.append(with_data(part, part.data * per_entry(part, weight)))
        joined = sparse.hstack(parts, format="csr")
        joined.eliminate_zeros()
        return unit_rows(joined)

    def _names(self, documents: Documents) -> dict[int, str]:
        kinds = {"words": self.words_, **self.terms_}.items()
        names = [name for kind, terms in kinds for name in terms.spell(kind, documents.tokens)]
        return dict(enumerate(names))
