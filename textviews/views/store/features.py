"""Everything about a corpus that needs no labels: its views, features and neighbours."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np

from textviews._utils.features import COLUMN, PASSAGES, Features, ViewFeatures
from textviews._utils.parallel import in_threads, one_blas_thread, slices
from textviews._utils.progress import track
from textviews._utils.typing import Ints
from textviews.settings import DEFAULT_LANGUAGE
from textviews.views.base import PretrainedView, is_built_in
from textviews.views.choices import resolve_views
from textviews.views.column import ColumnView, PassageView
from textviews.views.doc2vec import Doc2VecView
from textviews.views.lda import LdaView
from textviews.views.store.cache import Folder, ViewCache, cache_key
from textviews.views.store.featurizer import BATCH_SIZE, Featurizer, FittedView
from textviews.views.store.neighbors import N_NEIGHBORS, NO_NEIGHBOR, nearest
from textviews.views.store.parts import Part
from textviews.views.text.distinct import DistinctTexts
from textviews.views.text.documents import Documents
from textviews.views.text.passages import Passages

# Raise this whenever the same texts and settings would build different features.
FEATURES_VERSION = 6
# Views and classifiers learn from this many documents, plus any that a human labelled, and
# predict the rest. At half, headlines lose a point.
SAMPLE_SIZE = 40_000
# The features of a larger corpus would push everything else out of the cache.
MAX_CACHED_DOCUMENTS = 200_000
# Beyond this many files, saving merges them. More make that rarer, and each relearning slower.
MAX_FILES = 8
USERS_VIEW_WEIGHT = 1.0
# Topics and word vectors that are learned from fewer words than this are mostly noise.
MIN_EMBEDDED_WORDS = 100
# If a passage is in this share of the texts, the labels get to judge it as they do a column.
COMMON_PASSAGE = 0.02


class FeatureStore:
    """Fitted views, and the features of the texts that they have seen.

    The features are in parts, so that adding a few texts neither reads nor writes the rest.
    ``files`` are those that `save` returned. Whatever no part holds is computed when asked for.
    """

    def __init__(
        self,
        featurizer: Featurizer,
        files: Iterable[Path] = (),
        *,
        cache_dir: Folder = None,
        n_jobs: int | None = None,
    ) -> None:
        self.featurizer, self.cache_dir, self.n_jobs = featurizer, cache_dir, n_jobs
        self.parts = [Part.in_file(path) for path in files]
        self.n_featurized = 0

    @classmethod
    def build(
        cls,
        views: Any,
        corpus: DistinctTexts,
        *,
        seed: int,
        language: str = DEFAULT_LANGUAGE,
        cache_dir: Folder = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Fit ``views`` on the corpus's sample, side by side, unless the cache has them."""
        views, cache = resolve_views(views, seed), ViewCache(cache_dir)
        sample = corpus.in_learning_order(np.arange(min(len(corpus), SAMPLE_SIZE)))
        digests, documents = corpus.digests[sample], Documents(corpus.take(sample), None, language)
        corpus_key = cache_key(FEATURES_VERSION, language, _fingerprint(digests))
        documents.passages = cache.memoize(lambda: Passages.learn(documents.all_tokens), corpus_key)
        for column in getattr(corpus.texts[0], "cells", ()) if len(corpus) else ():
            views[COLUMN + column] = ColumnView(column)
        if documents.passages.share > COMMON_PASSAGE:
            views[PASSAGES] = PassageView("passage")
        keys = {name: _view_key(view, corpus_key, seed) for name, view in views.items()}

        def build_view(name: str) -> tuple[str, tuple[FittedView, ViewFeatures]]:
            return name, cache.memoize(
                lambda: FittedView.fit(views[name], documents, seed, cache, n_jobs), keys[name]
            )

        # A pretrained view fills every core by itself, and reports its own progress.
        alone = [name for name in views if isinstance(views[name], PretrainedView)]
        # LDA goes last, since it would only wait for the sketch that Doc2Vec is making.
        others = sorted(views, key=lambda name: isinstance(views[name], LdaView))
        others = [name for name in others if name not in alone]
        with one_blas_thread():
            built = dict(map(build_view, alone))
            built.update(
                track(in_threads(build_view, others, n_jobs), "Building views", len(others))
            )
        featurizer = Featurizer(
            {name: built[name][0] for name in views}, documents.passages, language
        )
        for name, key in keys.items():
            if key:  # a view from the cache has no words
                featurizer.views[name].transformer.with_words(documents)
        features = Features({name: built[name][1] for name in views})
        store = cls(featurizer, cache_dir=cache_dir, n_jobs=n_jobs)
        neighbors = cache.memoize(
            lambda: store._neighbors(digests, features),
            store.graph_weights,
            *(keys[name] for name in store.graph_weights),
        )
        store.parts.append(Part(digests, features, neighbors))
        is_cached = cache.folder and not store.takes_shortcut(corpus)
        if is_cached and SAMPLE_SIZE < len(corpus) <= MAX_CACHED_DOCUMENTS:
            rest = cache.memoize(
                lambda: store._featurize(corpus.texts[SAMPLE_SIZE:]),
                _fingerprint(corpus.digests),
                *keys,
                *keys.values(),
            )
            store.parts.append(Part(corpus.digests[SAMPLE_SIZE:], rest))
        return store

    @property
    def weights(self) -> dict[str, float]:
        """Each view's prior weight, before the human labels have judged it."""
        return {
            name: _get_prior_weight(view.transformer)
            for name, view in self.featurizer.views.items()
        }

    @property
    def graph_weights(self) -> dict[str, float]:
        """The views that choose neighbours: ours if any, as no label checks another's worth."""
        views, weights = self.featurizer.views, self.weights
        of_text = [name for name in views if not name.startswith(COLUMN)]
        ours = [name for name in of_text if is_built_in(views[name].transformer)]
        return {name: weights[name] for name in ours or of_text}

    def takes_shortcut(self, corpus: DistinctTexts) -> bool:
        """Tell whether, beyond the sample, a pretrained view reads only the doubtful texts."""
        return len(corpus) >= SAMPLE_SIZE and self.featurizer.has_shortcut

    def features_of(self, corpus: DistinctTexts, places: Ints, quick: bool = False) -> Features:
        """Return the features of some of the corpus, computing only those that are not stored."""
        if quick:
            return self.featurizer.quick.transform(corpus.take(places))
        pieces: list[Features] = []
        rows, missing = np.empty(len(places), int), np.arange(len(places))
        for part in self.parts:
            held = (stored := part.find(corpus.digests[places[missing]])) >= 0
            if held.any() and (features := part.read()):
                own = stored[held]
                if 2 * len(own) < len(features):  # else one copy at the end is quicker
                    features, own = features[own], np.arange(len(own))
                rows[missing[held]] = own + sum(map(len, pieces))
                pieces.append(features)
                missing = missing[~held]
        if len(missing) or not pieces:
            rows[missing] = np.arange(len(missing)) + sum(map(len, pieces))
            pieces.append(self._featurize(corpus.take(places[missing])))
            if len(missing) and self.takes_shortcut(corpus):  # these were slow, and `add` has none
                self.parts.append(Part(corpus.digests[places[missing]], pieces[-1]))
        return Features.concatenate(pieces)[rows]

    def sample(self, corpus: DistinctTexts, required: Ints) -> tuple[Ints, Features, Ints]:
        """Return the places, features and neighbours of the known documents to learn from."""
        places = np.union1d(np.arange(min(len(corpus), SAMPLE_SIZE)), required)
        features = self.features_of(corpus, places := corpus.in_learning_order(places))
        known = features.known
        places, features = places[known], features[known]
        return places, features, self._neighbors(corpus.digests[places], features)

    def add(self, corpus: DistinctTexts) -> None:
        """Compute and keep the features of those texts that no part holds."""
        wanted = np.arange(SAMPLE_SIZE if self.takes_shortcut(corpus) else len(corpus))
        if len(places := self._lacking(corpus, wanted)):
            self.parts.append(Part(corpus.digests[places], self._featurize(corpus.take(places))))

    def save(self, path: Path, corpus: DistinctTexts) -> list[Path]:
        """Write as little as will do to ``path``, and return the files that hold the corpus."""
        self.add(corpus)
        unsaved = [part for part in self.parts if part.path is None]
        everything = np.arange(len(corpus))
        held = np.delete(everything, self._lacking(corpus, everything))
        some_left = sum(len(part.digests) for part in self.parts) > len(held)
        if some_left or len(self.parts) > MAX_FILES or len(unsaved) > 1:
            features = self.features_of(corpus, held)
            neighbors = self._stored_neighbors(corpus.digests[:SAMPLE_SIZE])
            self.parts = unsaved = [Part(corpus.digests[held], features, neighbors)]
        for part in unsaved:
            part.write(path)
        return [part.path for part in self.parts if part.path]

    def _lacking(self, corpus: DistinctTexts, places: Ints) -> Ints:
        for part in self.parts:
            places = places[part.find(corpus.digests[places]) < 0]
        return places

    def _featurize(self, texts: list[str]) -> Features:
        def transform(batch: slice) -> Features:
            return self.featurizer.transform(texts[batch], self.cache_dir, self.n_jobs)

        self.n_featurized += len(texts)
        batches = slices(len(texts), BATCH_SIZE) or [slice(0)]
        with one_blas_thread():
            return Features.concatenate(list(in_threads(transform, batches, self.n_jobs)))

    def _neighbors(self, digests: np.ndarray, features: Features) -> Ints:
        """Return neighbours as places among ``digests``, searching for those not stored."""
        neighbors = self._stored_neighbors(digests)
        if len(isolated := np.flatnonzero((neighbors == NO_NEIGHBOR).all(axis=1))):
            with one_blas_thread():
                vectors = features.joined(self.graph_weights)
                neighbors[isolated] = nearest(vectors, isolated, self.n_jobs)
        return neighbors

    def _stored_neighbors(self, digests: np.ndarray) -> Ints:
        neighbors = np.full((len(digests), N_NEIGHBORS), NO_NEIGHBOR, np.int32)
        for part in self.parts:
            if part.neighbors is not None:
                stored = part.find(digests)
                rows = np.flatnonzero(stored >= 0)
                # The last entry is what NO_NEIGHBOR finds, as an index.
                places = np.full(len(part.digests) + 1, NO_NEIGHBOR)
                places[stored[rows]] = rows
                rows = rows[stored[rows] < len(part.neighbors)]
                neighbors[rows] = places[part.neighbors[stored[rows]]]
        return neighbors


def _get_prior_weight(view: Any) -> float:
    weight = getattr(view, "prior_weight", USERS_VIEW_WEIGHT)
    if isinstance(view, LdaView | Doc2VecView):
        weight *= min(len(view.words_) / MIN_EMBEDDED_WORDS, 1)
    return weight


def _view_key(view: Any, corpus_key: str, seed: int) -> str | None:
    """Return None for a user's view, since nothing would tell us that its code had changed."""
    if not is_built_in(view) or not isinstance(getattr(view, "random_state", 0), int):
        return None
    return cache_key(corpus_key, type(view).__name__, view.recipe(), seed)


def _fingerprint(digests: np.ndarray) -> str:
    return sha256(digests.tobytes()).hexdigest()
