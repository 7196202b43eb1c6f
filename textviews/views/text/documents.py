"""Texts, with the work on them that the views share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from textviews._utils.linalg import principal_axes, unit_rows
from textviews._utils.typing import Bools, Floats
from textviews.errors import InputError
from textviews.settings import DEFAULT_LANGUAGE
from textviews.views.text.passages import Passages, without_passages
from textviews.views.text.terms import DERIVED_TERMS, Counts, Vocabulary, count_words
from textviews.views.text.tokens import Tokens, tokenize

# Rarer words than these add little, and each costs a row in every view's table of vectors.
MAX_WORDS = 50_000


class Documents:
    """A list of texts that tokenises itself once, however many views and threads ask.

    Its tokens and terms leave out the ``passages``, and are stemmed for ``language``.
    """

    def __init__(
        self,
        texts: list[str],
        passages: Passages | None = None,
        language: str | None = DEFAULT_LANGUAGE,
    ) -> None:
        self.texts, self.passages, self.language = texts, passages or Passages(), language
        self._done: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, RLock] = {}

    @classmethod
    def of(
        cls, texts: Documents | Iterable[Any], language: str | None = DEFAULT_LANGUAGE
    ) -> Documents:
        return texts if isinstance(texts, Documents) else cls(check_texts(texts), None, language)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def all_tokens(self) -> Tokens:
        return self._once("all tokens", lambda: tokenize(self.texts, self.language))

    @property
    def tokens(self) -> Tokens:
        return self._once("tokens", lambda: self.all_tokens.only(self._own))

    @property
    def own_texts(self) -> list[str]:
        """The texts as typed, without the passages."""
        if not len(self.passages.keys):
            return self.texts
        texts, tokens = list(self.texts), self.all_tokens
        for row in np.unique(tokens.texts[~self._own]).tolist():
            own = self._own[tokens.starts[row] : tokens.starts[row + 1]]
            texts[row] = without_passages(texts[row], own)
        return texts

    @property
    def skipped(self) -> list[str]:
        """For each text, a value that it shares with those that have the same passages."""
        tokens = self.all_tokens.only(~self._own)
        sums = np.zeros(len(self), np.uint64)
        np.add.at(sums, tokens.texts, tokens.keys[tokens.ids])
        return [f"passage {key:x}" if key else "" for key in sums.tolist()]

    @property
    def _own(self) -> Bools:
        return self._once("own", lambda: self.passages.own(self.all_tokens))

    @property
    def words(self) -> Counts:
        return self._once("words", lambda: count_words(self.tokens))

    def terms(self, kind: str) -> Counts:
        return self._once(kind, lambda: DERIVED_TERMS[kind](self.tokens))

    @property
    def vocabulary(self) -> Vocabulary:
        """The words worth keeping, if a view is fitted on these documents."""
        vocabulary = self._once("vocabulary", self._learn_vocabulary)
        if not len(vocabulary):
            raise InputError("The documents have no words in common: check that this is the text.")
        return vocabulary

    def weights(self, vocabulary: Vocabulary) -> sparse.csr_array:
        """Return the TF-IDF rows of the words in ``vocabulary``."""
        # By content, since each view of a loaded model has its own copy of the same one.
        return self._once(vocabulary.fingerprint, lambda: vocabulary.weigh(self.words))

    def sketch(self, n_axes: int, seed: int) -> Floats:
        """Return rough document vectors, from which LDA and Doc2Vec converge in a few passes."""

        def reduce() -> Floats:
            X = self.weights(self.vocabulary)
            vectors = unit_rows(X @ principal_axes(X, n_axes, np.random.default_rng(seed))[0])
            return unit_rows(vectors - vectors.mean(axis=0))

        return self._once(("sketch", n_axes, seed), reduce)

    def _learn_vocabulary(self) -> Vocabulary:
        vocabulary = Vocabulary.learn(self.words, MAX_WORDS)
        if np.count_nonzero(np.diff(self.weights(vocabulary).indptr)) > len(self) / 2:
            return vocabulary
        # As among one-word answers, where few distinct texts share a word. Ids stay unknown.
        return Vocabulary.learn(self.words, MAX_WORDS, spared=self.tokens.is_word)

    def _once[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, RLock()):
            if key not in self._done:
                self._done[key] = compute()
            return self._done[key]


def check_texts(texts: Any) -> list[str]:
    """Return a list, array, Series or single column as strings; a missing one becomes ""."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"Expected a list of texts but got one {type(texts).__name__}: use [...].")
    if (shape := getattr(texts, "shape", ()))[1:]:
        if shape[1:] != (1,) or sparse.issparse(texts):
            raise InputError(f"Expected one text a row but got shape {shape}: pass one column.")
        texts = np.asarray(texts)[:, 0]
    checked = texts.tolist() if hasattr(texts, "tolist") else list(texts)
    for row, text in enumerate(checked):
        if not isinstance(text, str):
            if pd.isna(text) is not True:
                raise InputError(
                    f"Document {row} is of type {type(text).__name__}: convert it to str."
                )
            checked[row] = ""
        elif not text.isascii():
            _check_encodable(row, text)
    return checked


def is_blank(texts: list[str]) -> Bools:
    return np.fromiter((not text or text.isspace() for text in texts), bool, len(texts))


def _check_encodable(row: int, text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(
            f"Document {row} holds a lone surrogate, which is not a character: "
            "read it again with the right encoding."
        ) from None
