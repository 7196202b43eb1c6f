"""Labelled documents without their text, from which any fit of the views can compute features."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from textviews._utils.features import Features
from textviews.saving.archive import read_archive, write_archive
from textviews.views.base import PretrainedView
from textviews.views.store.cache import ViewCache, cache_key
from textviews.views.store.featurizer import Featurizer
from textviews.views.store.vectors import cached_vectors
from textviews.views.text.documents import Documents
from textviews.views.text.records import Record
from textviews.views.text.terms import DERIVED_TERMS, Counts

_WORDS = "words"


@dataclass(frozen=True)
class StoredExample:
    """What the built-in views read of one document."""

    terms: dict[str, np.ndarray]  # by kind of term, the sorted hashes, repeated for each use
    vectors: dict[str, np.ndarray]  # by the key of a pretrained view
    cells: dict[str, str]  # the feature columns
    passage: str


@dataclass(frozen=True)
class StoredExamples:
    """Stored examples, by the digest of their text."""

    by_digest: dict[str, StoredExample] = field(default_factory=dict)

    @classmethod
    def from_texts(
        cls, texts: dict[str, str], featurizer: Featurizer, cache: ViewCache, n_jobs: int | None
    ) -> Self:
        """Hash the terms of ``texts``, which are keyed by digest, and embed them."""
        documents = featurizer.documents(list(texts.values()))
        counts = {_WORDS: documents.words} | {kind: documents.terms(kind) for kind in DERIVED_TERMS}
        terms = {
            kind: np.split(each.keys[each.uses.indices], each.uses.indptr[1:-1])
            for kind, each in counts.items()
        }
        vectors = {
            key: cached_vectors(
                featurizer.views[name].transformer, documents.own_texts, cache, n_jobs
            )
            for name, key in _get_vector_keys(featurizer).items()
        }
        rows = enumerate(zip(texts.items(), documents.skipped, strict=True))
        return cls(
            {
                digest: StoredExample(
                    {kind: np.sort(hashes[row]) for kind, hashes in terms.items()},
                    {key: matrix[row] for key, matrix in vectors.items()},
                    getattr(text, "cells", {}),
                    passage,
                )
                for row, ((digest, text), passage) in rows
            }
        )

    def list_usable(self, featurizer: Featurizer) -> list[str]:
        """Return the digests of the examples that have a vector for each pretrained view."""
        keys = set(_get_vector_keys(featurizer).values())
        return [digest for digest, each in self.by_digest.items() if keys <= each.vectors.keys()]

    def transform(self, digests: list[str], featurizer: Featurizer) -> Features:
        """Return the features that ``featurizer`` would give the texts with these digests."""
        examples = [self.by_digest[digest] for digest in digests]
        documents, vector_keys = _HashedDocuments(examples), _get_vector_keys(featurizer)
        return Features(
            {
                name: view.summarize(np.array([e.vectors[vector_keys[name]] for e in examples]))
                if name in vector_keys
                else view.transform(documents, ViewCache(None), None)
                for name, view in featurizer.views.items()
            }
        )

    def write(self, path: Path) -> None:
        examples = list(self.by_digest.values())
        arrays = {
            group: {
                key: _pack([getattr(example, group).get(key) for example in examples])
                for key in {key for example in examples for key in getattr(example, group)}
            }
            for group in ("terms", "vectors")
        }
        others = [[example.cells, example.passage] for example in examples]
        write_archive(path, {"digests": list(self.by_digest), "others": others, **arrays})

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_archive(path)
        terms, vectors = (
            {key: np.split(values, ends[:-1]) for key, (values, ends) in content[group].items()}
            for group in ("terms", "vectors")
        )
        return cls(
            {
                digest: StoredExample(
                    {kind: arrays[row] for kind, arrays in terms.items()},
                    {key: arrays[row] for key, arrays in vectors.items() if len(arrays[row])},
                    *content["others"][row],
                )
                for row, digest in enumerate(content["digests"])
            }
        )


class _HashedDocuments(Documents):
    """Documents whose terms are given, and whose texts are empty."""

    def __init__(self, examples: list[StoredExample]) -> None:
        texts: list[Any] = [Record("") for _ in examples]
        for text, example in zip(texts, examples, strict=True):
            text.cells = example.cells
        super().__init__(texts)
        self._examples = examples

    @property
    def skipped(self) -> list[str]:
        return [example.passage for example in self._examples]

    @property
    def words(self) -> Counts:
        return self.terms(_WORDS)

    def terms(self, kind: str) -> Counts:
        hashes, ends = _pack([example.terms[kind] for example in self._examples])
        columns, keys = pd.factorize(hashes)
        contents = np.ones(len(columns), np.float32), columns, np.r_[0, ends]
        return Counts(keys, sparse.csr_array(contents, shape=(len(self), len(keys))))


def _pack(arrays: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated arrays and the end offset of each. None is an empty array."""
    ends = np.cumsum([0 if array is None else len(array) for array in arrays])
    return np.concatenate([array for array in arrays if array is not None]), ends


def _get_vector_keys(featurizer: Featurizer) -> dict[str, str]:
    return {
        name: str(cache_key(view.transformer.vector_recipe()))
        for name, view in featurizer.views.items()
        if isinstance(view.transformer, PretrainedView)
    }
