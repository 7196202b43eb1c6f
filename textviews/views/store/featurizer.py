"""Fitted views, and the dense summary of each on which distances are measured."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from textviews._utils.features import Features, ViewFeatures
from textviews._utils.linalg import principal_axes, to_half_precision, unit_rows
from textviews._utils.parallel import slices
from textviews._utils.storable import storable
from textviews._utils.typing import Floats, Ints, Matrix
from textviews.errors import InputError
from textviews.views.base import PretrainedView, View, is_built_in
from textviews.views.column import ColumnView
from textviews.views.store.cache import Folder, ViewCache
from textviews.views.store.vectors import cached_vectors
from textviews.views.text.documents import Documents
from textviews.views.text.passages import Passages
from textviews.views.text.terms import Vocabulary
from textviews.views.text.tokens import SIGNS, tokenize
from textviews.views.tfidf import TfidfView

# A sparse view's summary: how many axes, over how many of its commonest columns. The classifiers
# also read the terms themselves, so a finer summary gains nothing.
SUMMARY_AXES = 112
SUMMARY_COLUMNS = 20_000
BATCH_SIZE = 5_000


@storable("fitted_view", "transformer", "columns", "axes", "takes_root", centre="center")
@dataclass
class FittedView:
    """A transformer, and what turns its output into centred rows of length one."""

    transformer: Any
    columns: Ints | None = None
    axes: Floats | None = None
    takes_root: bool = False
    center: Floats | float = 0.0

    @classmethod
    def fit(
        cls, transformer: Any, documents: Documents, seed: int, cache: ViewCache, n_jobs: int | None
    ) -> tuple[Self, ViewFeatures]:
        """Fit a copy of ``transformer``; also return the documents' features."""
        view = cls(clone(transformer))
        if is_built_in(transformer):
            view.transformer.fit(documents)
            raw = view._raw(documents, cache, n_jobs)
        else:
            raw = view._checked(view.transformer.fit_transform(view._input(documents)), documents)
        is_empty = not (raw.data if sparse.issparse(raw) else raw).any()
        if is_empty and not isinstance(transformer, ColumnView):
            name = type(transformer).__name__
            raise InputError(f"The view {name} gave only zeros for this corpus: leave it out.")
        if sparse.issparse(raw):
            frequency = np.bincount(raw.indices, minlength=raw.shape[1])
            view.columns = np.sort(np.argsort(-frequency, kind="stable")[:SUMMARY_COLUMNS])
            random = np.random.default_rng(seed)
            axes, strengths = principal_axes(raw[:, view.columns], SUMMARY_AXES, random)
            # Leaning further on the strong axes pays when labels are few.
            view.axes = to_half_precision(axes * np.sqrt(strengths))
        else:
            # Shares, such as a topic model's, compare best by their square roots.
            view.takes_root = bool(raw.min() >= 0 and np.isclose(raw.sum(axis=1).max(), 1))
        reduced = view._reduce(raw)
        view.center = reduced.mean(axis=0)
        return view, view._features(raw, reduced)

    def transform(self, documents: Documents, cache: ViewCache, n_jobs: int | None) -> ViewFeatures:
        return self.summarize(self._raw(documents, cache, n_jobs))

    def summarize(self, raw: Matrix) -> ViewFeatures:
        """Return the features for the transformer's output ``raw``."""
        return self._features(raw, self._reduce(raw))

    def _raw(self, documents: Documents, cache: ViewCache, n_jobs: int | None) -> Matrix:
        if isinstance(self.transformer, PretrainedView) and is_built_in(self.transformer):
            return cached_vectors(self.transformer, documents.own_texts, cache, n_jobs)
        return self._checked(self.transformer.transform(self._input(documents)), documents)

    def _input(self, documents: Documents) -> Documents | list[str]:
        return documents if isinstance(self.transformer, View) else documents.texts

    def _checked(self, raw: Matrix, documents: Documents) -> Matrix:
        as_matrix = sparse.csr_array if sparse.issparse(raw) else np.asarray
        raw = as_matrix(raw, dtype=np.float32)
        name = type(self.transformer).__name__
        if raw.ndim != 2 or raw.shape[0] != len(documents):
            raise InputError(
                f"The view {name} gave shape {raw.shape} for {len(documents)} documents: "
                "it must give one row for each."
            )
        if not np.isfinite(raw.data if sparse.issparse(raw) else raw).all():
            raise InputError(f"The view {name} gave NaN or infinity: it must give finite numbers.")
        return raw

    def _reduce(self, raw: Matrix) -> Floats:
        if self.axes is not None:
            return unit_rows(raw[:, self.columns] @ self.axes)
        return np.sqrt(np.maximum(raw, 0)) if self.takes_root else raw

    def _features(self, raw: Matrix, reduced: Floats) -> ViewFeatures:
        said_something = reduced.any(axis=1, keepdims=True)
        return ViewFeatures(raw, unit_rows(reduced - self.center) * said_something)


@storable("featurizer", "views", "passages", "language")
@dataclass(frozen=True)
class Featurizer:
    """All of a model's views, by name, the repeated passages that they skip, and their stemmer."""

    views: dict[str, FittedView]
    passages: Passages = field(default_factory=Passages)
    language: str | None = None  # absent from models of formats 1 and 2

    def transform(
        self, texts: list[str], cache_dir: Folder = None, n_jobs: int | None = None
    ) -> Features:
        """Return the texts' features. Only a pretrained view uses the cache and the threads."""
        documents, cache = self.documents(texts), ViewCache(cache_dir)
        return Features(
            {name: view.transform(documents, cache, n_jobs) for name, view in self.views.items()}
        )

    def transform_quickly(self, texts: list[str]) -> Features:
        """Return the texts' features, with zeros for the pretrained views."""
        views = self.quick.transform(texts).views
        for name in self.views.keys() - views.keys():
            zeros = np.zeros((len(texts), self.views[name].transformer.n_components_), np.float32)
            views[name] = ViewFeatures(zeros, zeros)
        return Features({name: views[name] for name in self.views})

    def documents(self, texts: list[str]) -> Documents:
        """Return the texts as the views read them, without signatures and the like."""
        return Documents(texts, self.passages, self.language)

    @property
    def quick(self) -> Featurizer:
        """The views that are not pretrained, and so take microseconds a text."""
        views = self.views.items()
        kept = {name: v for name, v in views if not isinstance(v.transformer, PretrainedView)}
        return replace(self, views=kept)

    @property
    def has_shortcut(self) -> bool:
        """Whether it has a pretrained view, and views of words that can stand in for it."""
        quick = self.quick
        return len(quick.views) < len(self.views) and quick.vocabulary is not None

    @property
    def vocabulary(self) -> Vocabulary | None:
        """The known words, if any view has them."""
        views = [view.transformer for view in self.views.values()]
        return next((view.words_ for view in views if hasattr(view, "words_")), None)

    def find_content_words(self) -> tuple[str, Ints] | None:
        """Return the name of the TF-IDF view and its columns of content words, if it is there."""
        for name, view in self.views.items():
            if isinstance(view.transformer, TfidfView):
                stop_keys = tokenize([*ENGLISH_STOP_WORDS, *SIGNS], self.language).keys
                is_content = ~np.isin(view.transformer.words_.keys, stop_keys)
                return name, np.flatnonzero(is_content).astype(np.int32)
        return None

    def coverage(self, texts: list[str]) -> Floats:
        """Return the share of each text's words that are known; 1 if no view has a vocabulary."""
        shares = np.ones(len(texts))
        if (vocabulary := self.vocabulary) is not None:
            for batch in slices(len(texts), BATCH_SIZE):
                words = self.documents(texts[batch]).words
                known = words.uses @ np.isin(words.keys, vocabulary.keys)
                np.divide(known, total := words.uses.sum(axis=1), shares[batch], where=total > 0)
        return shares
