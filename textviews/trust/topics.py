"""The topics that no label covers: how large each is, and what it is about."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from textviews._utils.linalg import one_hot, spherical_kmeans, unit_rows
from textviews._utils.parallel import one_blas_thread
from textviews._utils.typing import Bools, Floats, Ints
from textviews.trust.words import telling_words
from textviews.views.store import FeatureStore
from textviews.views.text.distinct import DistinctTexts

# The documents are split into small clusters, and those with this cosine are joined again.
MAX_CLUSTERS = 60
JOINED_FROM = 0.4
# Clusters start at about this size, and a topic has at least this many texts.
MIN_TOPIC_SIZE = 15
# Topics and their words are found in a random sample of this many texts.
MAX_TEXTS = 2_000
# Words come from the start of each text.
CHARACTERS_READ = 1_000
N_TYPICAL = 3


@dataclass(frozen=True)
class Topic:
    """Documents that resemble each other, and probably belong to no labelled class.

    Attributes
    ----------
    size : int
        Its number of rows.
    words : list of str
    rows : ndarray
        Positions in the corpus, the most typical first. A sample, if the corpus is very large.
    typical : list of int
        The first few of them that have different texts.
    """

    size: int
    words: list[str]
    rows: Ints
    typical: list[int]


def find_topics(novel: Bools, corpus: DistinctTexts, store: FeatureStore) -> list[Topic]:
    """Group the rows that are marked as ``novel``. The largest topic comes first."""
    rows = np.flatnonzero(novel)
    places, first = np.unique(corpus.of_row[rows], return_index=True)
    # Every text is grouped, unless that would need an encoder to read them all.
    if store.takes_shortcut(corpus):
        places, first = places[:MAX_TEXTS], first[:MAX_TEXTS]
    if len(places) < MIN_TOPIC_SIZE:
        return []
    with one_blas_thread():
        vectors = store.features_of(corpus, places).joined(store.graph_weights)
        centers = _topic_centers(vectors[:MAX_TEXTS])
        if not len(centers):
            return []
        likeness = vectors @ centers.T
    codes, order = likeness.argmax(axis=1), np.argsort(-likeness.max(axis=1), kind="stable")
    members = [order[codes[order] == code] for code in range(len(centers))]
    members = [each for each in members if len(each)]

    others = np.setdiff1d(np.arange(len(corpus)), corpus.of_row[rows])[:MAX_TEXTS]
    read = [*(places[np.sort(each[each < MAX_TEXTS])] for each in members), others]
    texts = [text[:CHARACTERS_READ] for text in corpus.take(np.concatenate(read))]
    texts = store.featurizer.documents(texts).own_texts
    words = telling_words(texts, np.repeat(np.arange(len(read)), list(map(len, read))), len(read))

    sampled = rows[corpus.of_row[rows] <= places[-1]]
    topics = []
    for each, own_words in zip(members, words, strict=False):
        ranks = np.full(len(corpus), -1)
        ranks[places[each]] = np.arange(len(each))
        own = sampled[ranks[corpus.of_row[sampled]] >= 0]
        own = own[np.argsort(ranks[corpus.of_row[own]], kind="stable")]
        size = round(len(own) * len(rows) / len(sampled))
        topics.append(Topic(size, own_words, own, rows[first[each[:N_TYPICAL]]].tolist()))
    return sorted(topics, key=lambda topic: -topic.size)


def _topic_centers(vectors: Floats) -> Floats:
    """Return the centre of each topic among these documents, the largest first."""
    n_clusters = int(np.clip(len(vectors) // MIN_TOPIC_SIZE, 1, MAX_CLUSTERS))
    centers = spherical_kmeans(vectors, n_clusters, np.random.default_rng(0))
    clusters = (vectors @ centers.T).argmax(axis=1)
    clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)[1:]
    sums = one_hot(clusters, len(sizes)).T @ vectors
    if len(sizes) > 1:
        tree = linkage(sums, "average", "cosine")
        clusters = fcluster(tree, 1 - JOINED_FROM, "distance")[clusters] - 1
        sizes = np.bincount(clusters)
        sums = one_hot(clusters, len(sizes)).T @ vectors
    largest = np.argsort(-sizes, kind="stable")
    return unit_rows(sums[largest[sizes[largest] >= MIN_TOPIC_SIZE]])
