"""Classes' names and descriptions, read as the corpus's own words."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import Any

import pandas as pd
import regex
from numpy.typing import NDArray
from pandas.api.types import is_list_like

from textviews._utils.features import Features
from textviews._utils.notes import Note
from textviews._utils.typing import Bools
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import NONE
from textviews.views.store import FeatureStore

_JOINTS = regex.compile(r"[_./\-]|(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
# "C7", "1" and "B" are codes, also as part of a name. One character of Chinese is a word.
_CODE = regex.compile(r"\b\p{Latin}{0,2}\d\w*|^\W*\p{Cased}\W*$")
_LONG_WORD = regex.compile(r"\b\p{Cased}{6,30}\b")
# The names of a catch-all class, without case or punctuation.
CATCH_ALL_NAMES = frozenset(
    ["other", "others", "misc", "miscellaneous", "none of the above", "none of these"]
)


def describe_classes(classes: Any) -> dict[Any, str]:
    """Return the estimator's ``classes`` as names with descriptions, which may be empty.

    Examples
    --------
    >>> describe_classes({"billing": None, "bug": ["crash", "error"]})
    {'billing': '', 'bug': 'crash, error'}
    """
    if classes is not None and not is_list_like(classes):
        raise InputError(f"classes must be a list of names or a mapping, not {classes!r}.")
    if not isinstance(classes, Mapping):
        classes = dict.fromkeys(() if classes is None else pd.Series(list(classes)).tolist())
    if any(pd.isna(name) is True or not str(name).strip() for name in classes):
        raise InputError("A name in classes is blank.")
    return {
        name: ", ".join(map(str, words)) if is_list_like(words) else str(words or "")
        for name, words in classes.items()
    }


def find_catch_all(classes: NDArray[Any], other_class: Any) -> int | None:
    """Return the index of ``other_class``, else of "(none)", else of a class named like "Other".

    Examples
    --------
    >>> import numpy as np
    >>> classes = np.array(["Misc.", "billing", "rest"])
    >>> find_catch_all(classes, None), find_catch_all(classes, "rest")
    (0, 2)
    """
    names = classes.tolist()
    if other_class is not None:
        if other_class not in names:
            raise InputError(
                f"other_class is {other_class!r}, which is not one of the classes "
                f"({listing(names, 20)}): name one of them, or add it to the classes."
            )
        return names.index(other_class)
    if NONE in names:
        return names.index(NONE)
    words = [" ".join(regex.findall(r"[^\W_]+", str(name).casefold())) for name in names]
    return next((index for index, each in enumerate(words) if each in CATCH_ALL_NAMES), None)


def describe_catch_all(name: Any) -> Note:
    return Note(
        "catch_all", "{name!r} is the catch-all: it gets the topics of no other class.", name=name
    )


def read_names(
    classes: NDArray[Any],
    descriptions: Mapping[Any, str],
    has_examples: Bools,
    catch_all: int | None,
    store: FeatureStore,
) -> Features | None:
    """Return a row of features for each class, or None if nothing tells one name from another.

    A catch-all's name says nothing of its documents, so only its description is read.
    """
    texts = [
        _wording(None if index == catch_all else name, descriptions.get(name, ""), is_taught)
        for index, (name, is_taught) in enumerate(zip(classes.tolist(), has_examples, strict=True))
    ]
    if len({tuple(text.casefold().split()) for text in texts}) == 1:
        return None
    texts = [_LONG_WORD.sub(lambda word: _split_compound(word[0], store), text) for text in texts]
    names = store.featurizer.transform(texts, store.cache_dir, store.n_jobs)
    return names if names.known.any() else None


def describe_unknown(names: list[Any]) -> Note:
    return Note(
        "unknown_name",
        "The documents never or hardly use the words of {names:list}, so no row gets it: "
        "describe it with keywords that they use, label a few examples, or add the encoder view.",
        warns=True,
        names=names,
    )


def _wording(name: Any, description: str, has_examples: bool) -> str:
    words = _JOINTS.sub(" ", name) if isinstance(name, str) and name != NONE else ""
    # With nothing else to go on, "S3" must be a word.
    if has_examples or description:
        words = _CODE.sub("", words)
    return f"{words} {description}".strip()


def _split_compound(word: str, store: FeatureStore) -> str:
    """Split an unknown word such as "sendemail" into its likeliest two or three known words."""
    if (vocabulary := store.featurizer.vocabulary) is None:
        return word
    spans = list(combinations(range(len(word) + 1), 2))
    parts = [word[start:end] for start, end in spans]
    weights = store.featurizer.documents(parts).weights(vocabulary)
    costs = dict(zip(parts, weights @ vocabulary.idf, strict=True))
    if costs[word]:
        return word
    cuts = [each for n_cuts in (1, 2) for each in combinations(range(2, len(word) - 1), n_cuts)]
    splits = [[word[start:end] for start, end in pairwise((0, *each, None))] for each in cuts]
    known = [split for split in splits if all(len(part) > 1 and costs[part] for part in split)]
    return " ".join(
        min(known, key=lambda split: sum(map(costs.__getitem__, split)), default=[word])
    )
