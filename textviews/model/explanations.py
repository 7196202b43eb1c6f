"""Why a text got its class: the words that decided it, and the examples that it is like.

Each word is assessed as a document of its own. That picks words nearly as well as predicting the
text again without each, works for any view and classifier, and is done once for many texts.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import regex

from textviews._utils.features import Features
from textviews._utils.parallel import in_threads, one_blas_thread, slices
from textviews._utils.progress import track
from textviews._utils.typing import Floats, Ints
from textviews.model.examples import Examples
from textviews.model.predictor import Predictor
from textviews.trust.assessment import Assessment
from textviews.views.store.featurizer import BATCH_SIZE
from textviews.views.text.documents import Documents
from textviews.views.text.tokens import expand

N_WORDS = 5
N_EXAMPLES = 3
# A word is named if it counts at least this much beside the one that counts most.
LEAST_EFFECT = 0.25
# A class is compared with the rest of this many leading ones. Others hardly move its chance.
N_LEADING = 4
# Words are sought this far into a text, which bounds the time that one can take.
MAX_CHARACTERS = 20_000
TINY = 1e-12

_LETTER = r"[\p{L}\p{M}\p{N}]"
_UNSPACED = r"[[\p{lb=ID}\p{lb=CJ}\p{lb=SA}]&&[\p{L}\p{M}]]"  # scripts that break lines anywhere
_SPACED = rf"[{_LETTER}--{_UNSPACED}]"
_WORD = regex.compile(
    rf"({_UNSPACED}+)|(^[:;=<]\S{{1,2}}$|{_SPACED}+(?:['’]{_SPACED}+)*|\p{{Extended_Pictographic}})",
    regex.V1,
)
_CHARACTER = regex.compile(r"\X")


def explain(
    texts: list[str],
    assessment: Assessment,
    predictor: Predictor,
    examples: Examples | None,
    featurize: Callable[[list[str]], Features],
    n_jobs: int | None,
) -> pd.DataFrame:
    """Return a row for each text; `MultiViewClassifier.explain` describes the columns."""
    evidence_of = _WordEvidence(predictor, featurize)
    if predictor.shortcut is not None:  # or explaining would encode every text after all
        featurize = predictor.featurizer.transform_quickly

    def explain_batch(part: slice) -> pd.DataFrame:
        features, words = featurize(texts[part]), _Words.of(texts[part])
        leading, chances = _leading_classes(assessment[part], predictor.assess(features))
        evidence = evidence_of(words.spellings)[words.ids[:, None], leading[words.rows]]
        near = examples.nearest(features, N_EXAMPLES) if examples else [[] for _ in leading]

        def words_for(rank: int) -> list[list[str]]:
            if predictor.tagging:  # tags do not compete
                return words.strongest(evidence[:, rank])
            rivals = chances * (np.arange(chances.shape[1]) != rank)
            rivals /= rivals.sum(axis=1, keepdims=True)
            return words.strongest(evidence[:, rank] - (evidence * rivals[words.rows]).sum(axis=1))

        columns: dict[str, Any] = {
            "label": predictor.classes[leading[:, 0]],
            "runner_up": predictor.classes[leading[:, 1]],
            "words": words_for(0),
            "runner_up_words": words_for(1),
            "nearest": pd.Series([ids[0] if ids else None for ids in near], dtype=object),
            "examples": near,
        }
        return pd.DataFrame(columns)

    parts = slices(len(texts), BATCH_SIZE) or [slice(0)]
    with one_blas_thread():
        steps = in_threads(explain_batch, parts, n_jobs)
        if len(parts) == 1:
            return next(steps)
        return pd.concat(track(steps, "Explaining", len(parts)), ignore_index=True)


def _leading_classes(answer: Assessment, prediction: Assessment) -> tuple[Ints, Floats]:
    """Return each text's likeliest classes, in order, and their chances."""
    # A person's answer leaves the other classes tied at zero, so the prediction ranks those.
    chances = answer.probabilities + TINY * (prediction.probabilities.astype(float) + TINY)
    chances[np.arange(len(chances)), answer.likeliest] += TINY
    if answer.tagging is not None:  # the runner-up is the likeliest tag that was not given
        chances[answer.chosen & (chances < chances.max(axis=1, keepdims=True))] = 0
    leading = np.argsort(-chances, axis=1, kind="stable")[:, :N_LEADING]
    return leading, np.take_along_axis(chances, leading, axis=1)


class _WordEvidence:
    """How much likelier each word, alone, makes each class, as a logarithm. It remembers them."""

    def __init__(self, predictor: Predictor, featurize: Callable[[list[str]], Features]) -> None:
        # One word is too little to judge support by.
        self.predictor, self.featurize = replace(predictor, support=None), featurize
        self.seen: dict[str, Floats] = {}
        # An encoder takes milliseconds a word, and the other views have been taught by it.
        if predictor.featurizer.quick.views:
            self.featurize = predictor.featurizer.transform_quickly

    def __call__(self, words: list[str]) -> Floats:
        new = [word for word in words if word not in self.seen]
        prior = np.log(self.predictor.class_shares + TINY)
        for part in slices(len(new), BATCH_SIZE):
            assessment = self.predictor.assess(self.featurize(new[part]))
            evidence = (np.log(assessment.probabilities + TINY) - prior) * assessment.known[:, None]
            if (vocabulary := self.predictor.featurizer.vocabulary) is not None:
                # Alone, any word is a whole document. In a text, a common one weighs little.
                documents = Documents(new[part], None, self.predictor.featurizer.language)
                evidence *= (documents.weights(vocabulary) @ vocabulary.idf)[:, None]
            self.seen.update(zip(new[part], evidence.astype(np.float32), strict=True))
        return np.array([self.seen[word] for word in words]).reshape(len(words), len(prior))


@dataclass(frozen=True)
class _Words:
    """An entry for each distinct word of each text, spelled as it first is there."""

    spellings: list[str]
    ids: Ints  # places in ``spellings``
    rows: Ints
    counts: Ints
    n_texts: int

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        pieces = [text[:MAX_CHARACTERS].split() for text in texts]
        piece_ids, distinct = _factorize(chain.from_iterable(pieces))
        words = list(map(_split, distinct))
        word_ids, spellings = _factorize(chain.from_iterable(words))
        ids, bounds = expand(word_ids, np.array(list(map(len, words)), int), piece_ids)
        rows = np.repeat(np.arange(len(texts)), np.diff(bounds[np.cumsum([0, *map(len, pieces)])]))

        keys = rows * len(spellings) + _factorize(map(str.casefold, spellings))[0][ids]
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        in_order = np.argsort(first)
        first = first[in_order]
        return cls(spellings, ids[first], rows[first], counts[in_order], len(texts))

    def strongest(self, effects: Floats) -> list[list[str]]:
        """Return each text's words of the greatest effect, given that of one use of each."""
        effects = effects * (1 + np.log(self.counts))  # as TF-IDF counts repeats
        greatest = np.zeros(self.n_texts)
        np.maximum.at(greatest, self.rows, effects)
        named = np.flatnonzero(effects > LEAST_EFFECT * greatest[self.rows])
        named = named[np.lexsort((-effects[named], self.rows[named]))]
        words = [self.spellings[word] for word in self.ids[named].tolist()]
        starts = np.searchsorted(self.rows[named], np.arange(self.n_texts + 1)).tolist()
        return [words[start : min(start + N_WORDS, end)] for start, end in pairwise(starts)]


def _split(piece: str) -> list[str]:
    """Return the words between two spaces, as typed. A script with no spaces gives pairs."""
    if piece.isascii() and piece.isalnum():
        return [piece]
    words = []
    for run, word in _WORD.findall(piece):
        words += list(map("".join, pairwise(_CHARACTER.findall(run)))) or [run or word]
    return words


def _factorize(values: Any) -> tuple[Ints, list[str]]:
    codes, distinct = pd.factorize(np.fromiter(values, object))
    return codes, distinct.tolist()
