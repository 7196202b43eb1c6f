"""The LDA view: which topics a document is about."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from textviews._utils.linalg import (
    one_hot,
    per_entry,
    spherical_kmeans,
    to_half_precision,
    with_data,
)
from textviews._utils.parallel import slices
from textviews._utils.storable import storable
from textviews._utils.typing import Floats
from textviews.views.base import SKETCH_AXES, View, as_seed, sized_to
from textviews.views.text.documents import Documents

MAX_TOPICS = 100
WORDS_IN_NAME = 5
# The Dirichlet priors, in words: on a document's topics and on a topic's words.
DOCUMENT_PRIOR = 0.1
TOPIC_PRIOR = 0.05


@storable("lda", "language_", "words_", "word_topics_", "n_components_")
class LdaView(View):
    """Topic shares from latent Dirichlet allocation.

    The topics start from clusters of the documents and are refined by EM on the whole corpus at
    once, with words weighted by TF-IDF in place of a stop list. A text's shares are the first
    step of inference: the mean of its words' topic probabilities. Further steps give each text
    fewer topics, which classifies worse.

    Parameters
    ----------
    n_components : int, default=None
        The number of topics. None sizes it to the corpus, up to 100.
    max_iter : int, default=1
        Passes of EM.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    n_components_ : int
    word_topics_ : ndarray of shape (n_words, n_components_)
        The probability of each topic, given a word.

    Examples
    --------
    >>> texts = ["app crashes", "app freezes", "refund fee", "refund invoice"]
    >>> topic = LdaView(2).fit_transform(texts).argmax(axis=1)
    >>> bool(topic[0] == topic[1] != topic[2] == topic[3])
    True
    """

    prior_weight = 0.6

    def __init__(
        self, n_components: int | None = None, *, max_iter: int = 1, random_state: Any = 0
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the topics of the texts ``X``."""
        documents, seed = Documents.of(X), as_seed(self.random_state)
        n_topics = min(self.n_components or sized_to(len(documents), MAX_TOPICS), len(documents))
        self.language_, self.words_ = documents.language, documents.vocabulary
        counts = documents.weights(self.words_)
        # Back to the scale of word counts, in which the priors are given.
        counts = with_data(counts, counts.data * np.sqrt(per_entry(counts, _lengths(counts))))

        sketch = documents.sketch(SKETCH_AXES, seed)
        centers = spherical_kmeans(sketch, n_topics, np.random.default_rng(seed))
        clusters = (sketch @ centers.T).argmax(axis=1)
        topics = _as_topics((counts.T @ one_hot(clusters, n_topics)).toarray())
        for _ in range(self.max_iter):
            topics = _refine(counts, topics)
        self.word_topics_, self.n_components_ = to_half_precision(_shares(topics)), n_topics
        return self.with_words(documents)

    def transform(self, X: Any) -> Floats:
        """Return rows that sum to one, or to zero for a text with no known word."""
        check_is_fitted(self)
        return _shares(Documents.of(X, self.language_).weights(self.words_) @ self.word_topics_)

    def _names(self, documents: Documents) -> dict[int, str]:
        """Name each topic by the words that are both common in it and peculiar to it."""
        words = np.array(self.words_.spell("words", documents.tokens), object)
        relevance = documents.weights(self.words_).sum(axis=0) * self.word_topics_.T**2
        best = np.argsort(-relevance, kind="stable")[:, :WORDS_IN_NAME]
        return {
            topic: f"lda{topic}: {', '.join(filter(None, words[top]))}"
            for topic, top in enumerate(best)
            if any(words[top])
        }


def _refine(counts: sparse.csr_array, topics: Floats) -> Floats:
    """One pass of EM: deal each word among its document's topics, and count the topics anew."""
    mixtures = counts @ _shares(topics) + np.float32(DOCUMENT_PRIOR)
    rows = per_entry(counts, np.arange(counts.shape[0]))
    likelihoods = np.concatenate(
        [
            np.einsum("ij,ij->i", mixtures[rows[part]], topics[counts.indices[part]])
            for part in slices(counts.nnz, 1024)  # small enough for the processor's cache
        ]
    )
    return _as_topics(topics * (with_data(counts, counts.data / likelihoods).T @ mixtures))


def _lengths(counts: sparse.csr_array) -> Floats:
    return np.diff(counts.indptr).astype(np.float32)


def _as_topics(word_counts: Floats) -> Floats:
    smoothed = np.ascontiguousarray(word_counts) + np.float32(TOPIC_PRIOR)
    return smoothed / smoothed.sum(axis=0)


def _shares(weights: Floats) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)
