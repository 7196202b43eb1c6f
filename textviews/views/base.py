"""What the built-in views have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from textviews._utils.parallel import in_threads
from textviews._utils.typing import Floats, Matrix
from textviews.errors import InputError
from textviews.views.text.documents import Documents

# Enough axes for a rough start; the views refine it.
SKETCH_AXES = 96


class View(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer from texts to a matrix that can share its tokens with other views."""

    prior_weight: ClassVar[float]  # beside other views, before the human labels have judged it

    n_components_: int
    language_: str | None = None  # of the stemmer; absent from models of formats 1 and 2
    _texts: list[str]  # for the columns' names, as terms are stored only as hashes

    def __init_subclass__(cls, **options: Any) -> None:
        # Or scikit-learn's global setting could turn a sparse result into a DataFrame.
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name each column: in words where there are any, and otherwise by its number."""
        check_is_fitted(self)
        prefix = type(self).__name__.lower().removesuffix("view")
        names = self._names(Documents.of(getattr(self, "_texts", []), self.language_))
        numbered = [names.get(n) or f"{prefix}{n}" for n in range(self.n_components_)]
        return np.array(numbered, object)

    def with_words(self, X: Any) -> Self:
        """Take the words for `get_feature_names_out` from these texts, as a loaded view must."""
        self._texts = Documents.of(X).texts
        return self

    def _names(self, documents: Documents) -> dict[int, str]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_texts"}

    def recipe(self) -> dict[str, Any]:
        """Return all that decides a fit besides the texts, for the cache's key."""
        return self.get_params()

    def fit_transform(self, X: Any, y: object = None) -> Matrix:
        """Fit on the texts and return their features, tokenising them once."""
        documents = Documents.of(X)
        return self.fit(documents).transform(documents)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class PretrainedView(View, ABC):
    """A slow view that reads each text by itself, so that the store caches its vectors by text."""

    @abstractmethod
    def embed(self, text: str) -> np.ndarray:
        """Return one text's vector. Threads call this side by side."""

    @abstractmethod
    def vector_recipe(self) -> list[Any]:
        """Return all that decides a vector besides its text, for the cache's key."""

    def transform(self, X: Any) -> Floats:
        """Return rows of length one, or zero for an empty text."""
        check_is_fitted(self)
        vectors = list(in_threads(self.embed, Documents.of(X).texts, n_jobs=-1))
        return np.array(vectors, np.float32).reshape(-1, self.n_components_)


def is_built_in(view: object) -> bool:
    """Tell whether this very class is ours. A subclass may behave differently, so it is not."""
    return type(view).__module__.startswith("textviews.views.")


def as_seed(random_state: Any) -> int:
    """Turn anything that scikit-learn takes as a ``random_state`` into an integer."""
    if isinstance(random_state, int | np.integer):
        if not 0 <= random_state < 2**31:
            raise InputError(f"random_state must be from 0 to {2**31 - 1}, not {random_state}.")
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def sized_to(n_documents: int, most: int) -> int:
    """Return as many dimensions as a corpus of this size can fill."""
    return int(np.clip(round(1.2 * n_documents**0.5), 2, most))
