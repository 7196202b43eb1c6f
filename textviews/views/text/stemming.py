"""Reduce the distinct words of a corpus to their stems."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from textviews._utils.notes import Note

# Models of formats 1 and 2 were fitted with this suffix pattern in place of a stemmer.
_FORMAT_2_SUFFIX = r"([a-z]{3})(?:ations?|ings?|edly|ie[sd]|ed|e?ly|es|e|y)$|([a-z]{2}[a-rt-z])s$"
# Case folding alone separates some words from their capitals. Turkish pairs I with a dotless i and
# i with a dotted capital, whose dot survives folding, and Greek capitals have no accents.
_CASE_VARIANTS = str.maketrans("ıάέήίόύώϊϋ", "iαεηιουωιυ", "\u0301\u0307\u0308")
MAX_CACHED_STEMS = 200_000


def stem_words(words: pa.Array, language: str | None) -> pa.Array:
    """Return the stem of each case-folded word, by nltk's Snowball stemmer for ``language``.

    A language without a Snowball stemmer is not stemmed. ``language=None`` reproduces the tokens
    of model formats 1 and 2.

    Examples
    --------
    >>> stem_words(pa.array(["payments", "note", "not"]), "english").to_pylist()
    ['payment', 'note', 'not']
    """
    if language is None:
        return pc.replace_substring_regex(words, _FORMAT_2_SUFFIX, r"\1\2")
    return pa.array(map(_get_stemmer(language), words.to_pylist()), words.type)


def describe_missing_stemmer(language: str) -> list[Note]:
    """Return a note if nltk has no stemmer for ``language``, which may then be misspelled."""
    from nltk.stem.snowball import SnowballStemmer

    if language.casefold() in SnowballStemmer.languages:
        return []
    template = "Words are not stemmed, since language {language!r} is not one of {languages}."
    languages = ", ".join(name for name in SnowballStemmer.languages if name != "porter")
    return [Note("no_stemmer", template, language=language, languages=languages)]


@cache
def _get_stemmer(language: str) -> Callable[[str], str]:
    # Imported late, so that a run whose features are cached does not pay for nltk.
    from nltk.stem.snowball import SnowballStemmer

    language = language.casefold()
    stem = SnowballStemmer(language).stem if language in SnowballStemmer.languages else str

    @lru_cache(MAX_CACHED_STEMS)
    def stem_word(word: str) -> str:
        word = stem(word) if word.isalpha() else word
        return word if word.isascii() else word.translate(_CASE_VARIANTS)

    return stem_word
