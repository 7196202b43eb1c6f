"""Split texts into words, in any script."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex

from textviews._utils.typing import Bools, Floats, Ints
from textviews.settings import DEFAULT_LANGUAGE
from textviews.views.text.stemming import stem_words

# Scripts that put no spaces between words or, like Korean, glue endings on to them. Their
# characters and character pairs stand in for words, which needs no segmenter.
_UNSPACED = "".join(
    rf"\p{{scx={script}}}"
    for script in ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
)
_PART = regex.compile(rf"[{_UNSPACED}]")
PART_SIZE = 1 / 4  # a word of two or three characters gives about four tokens
# \w would split Hindi at its vowel signs, which are marks.
_LETTER = r"\p{L}\p{M}\p{N}"
SIGNS = "?!%#+$£€¥₩₹"
_TOKEN = regex.compile(
    rf"([\p{{L}}\p{{N}}--[{_UNSPACED}]][{_LETTER}--[[{_UNSPACED}]--\p{{Inherited}}]]*"
    rf"|[{SIGNS}\p{{Extended_Pictographic}}])"
    rf"|([[{_UNSPACED}]&&[{_LETTER}]]+)",
    regex.V1,
)
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.V1)
_NEGATION = regex.compile(r"n['’]t\b")
# Each face under one spelling. Those that could be part of a path or a word must stand alone.
_EMOTICONS = {
    ":)": r"[:=][-^']?\)+|(?<!\S)(?::-?\]|\(-?:$)|\^[_.-]*\^",
    ":(": r"[:=][-^']?\(+|;-?\(+|(?<!\S)(?::-?\[|t_+t|;_+;)",
    ";)": r";-?\)+",
    ":d": r"(?<!\w)[:=;]-?d+",
    ":p": r"(?<!\w)[:=;]-?p+",
    ":o": r"(?<!\w):-?o+",
    ":/": r"(?<!\S)(?:[:=]-?[/\\|]|-_+-)",
    "<3": r"(?<!\d)<3+(?![.,]\d)",
}
_EMOTICON = re.compile(rf"(?:({')|('.join(_EMOTICONS.values())}))(?![a-z0-9/])")
_EYES = re.compile(r"[:;=^<_]")
# Of a longer text, the start and the end are read. More would cost memory and add nothing.
MAX_CHARACTERS = 100_000
MIXER = np.uint64(0x9E3779B97F4A7C15)  # joins the hashes of words into the hash of a run of them
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Tokens:
    """Every document's words, as positions in ``vocabulary``, laid end to end."""

    vocabulary: list[str]
    spellings: np.ndarray  # each stem's commonest word
    ids: Ints
    starts: Ints  # document i is ids[starts[i] : starts[i + 1]]

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def positions(self) -> Ints:
        """Each token's place in its document."""
        return np.arange(len(self.ids)) - np.repeat(self.starts[:-1], np.diff(self.starts))

    @cached_property
    def texts(self) -> Ints:
        """Each token's document."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def keys(self) -> Ints:
        """The hash of each entry of the vocabulary."""
        return hash_terms(self.vocabulary)

    @cached_property
    def is_word(self) -> Bools:
        """Which entries of the vocabulary are neither numbers nor ids."""
        return np.array(
            [word.isalpha() or not _DIGIT.search(word) for word in self.vocabulary], bool
        )

    @cached_property
    def sizes(self) -> Floats:
        """How much of a word each entry of the vocabulary is."""
        is_part = [not word.isascii() and _PART.match(word) for word in self.vocabulary]
        return np.where(np.array(is_part, bool), np.float32(PART_SIZE), np.float32(1))

    def only(self, kept: Bools) -> Tokens:
        """Return the same documents, with some of their tokens."""
        if kept.all():
            return self
        return replace(self, ids=self.ids[kept], starts=self.starts_among(kept))

    def starts_among(self, kept: Bools) -> Ints:
        return np.concatenate([[0], np.cumsum(kept)])[self.starts]


def hash_terms(terms: list[str]) -> Ints:
    return pd.util.hash_array(np.array(terms, dtype=object), categorize=False)


def tokenize(texts: Sequence[str], language: str | None = DEFAULT_LANGUAGE) -> Tokens:
    """Return the texts' normalised words, stemmed for ``language``. No stop list drops any.

    Examples
    --------
    >>> tokens = tokenize(["Payments didn't work!", "환불 요청"])
    >>> [tokens.vocabulary[i] for i in tokens.ids]
    ['payment', 'did', 'not', 'work', '!', '환', '불', '환불', '요', '청', '요청']
    """
    # Arrow finds the distinct pieces between spaces, and Python reads only the unusual ones.
    pieces = pc.utf8_split_whitespace(pa.array(map(shortened, texts), pa.large_string()))
    encoded = pieces.flatten().dictionary_encode()
    words, sizes, places = _split_pieces(encoded.dictionary)
    words = words.dictionary_encode()
    ids, ends = expand(words.indices.to_numpy(), sizes, places[encoded.indices])

    stems = stem_words(words.dictionary, language).dictionary_encode()
    stem_ids, by_use = stems.indices.to_numpy(), np.argsort(np.bincount(ids), kind="stable")
    spellings = np.empty(len(stems.dictionary), object)
    spellings[stem_ids[by_use]] = words.dictionary.to_numpy(zero_copy_only=False)[by_use]
    starts = ends[pieces.offsets.to_numpy()]
    return Tokens(stems.dictionary.to_pylist(), spellings, stem_ids[ids], starts)


def _split_pieces(pieces: pa.Array) -> tuple[pa.Array, Ints, Ints]:
    """Return lists of words, laid end to end; their lengths; and which list each piece has."""
    bare = pc.ascii_rtrim(pieces, ":;")  # apart from the rest, or a final ":)" would go too
    bare = pc.ascii_lower(pc.ascii_rtrim(pc.ascii_ltrim(bare, "\"'(*>["), "\"')*,.]"))
    is_plain = pc.ascii_is_alpha(bare).to_numpy(zero_copy_only=False)
    others = list(map(split_words, pieces.filter(~is_plain).to_pylist()))
    words = [bare.filter(is_plain), pa.array(chain.from_iterable(others), bare.type)]
    sizes = np.r_[np.ones(len(words[0]), np.int64), np.fromiter(map(len, others), np.int64)]
    places = np.where(is_plain, np.cumsum(is_plain), len(words[0]) + np.cumsum(~is_plain)) - 1
    return pa.concat_arrays(words), sizes, places


def split_words(text: str) -> list[str]:
    """Return the normalised words of one text, unstemmed."""
    if text.isascii():
        text = text.lower()
        if text.isalpha():
            return [text]
    else:
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    if "'" in text or "’" in text:
        text = _NEGATION.sub(" not", text)
    words, start = [], 0
    for face in _EMOTICON.finditer(text) if _EYES.search(text) else ():
        words += [*_words(text[start : face.start()]), [*_EMOTICONS][(face.lastindex or 1) - 1]]
        start = face.end()
    return words + _words(text[start:])


def _words(text: str) -> list[str]:
    words = []
    for word, run in _TOKEN.findall(text):
        if word:
            words.append(word)
            # Even a number that is never seen again tells, by its length, a year from a telephone.
            if len(word) > 3 and word.isdigit():
                words.append("0" * len(word))
        else:
            words += [*run, *map(str.__add__, run, run[1:])]
    return words


def expand(members: np.ndarray, sizes: Ints, groups: Ints) -> tuple[np.ndarray, Ints]:
    """Replace each of ``groups`` by its members; also return where each group now starts."""
    lengths = sizes[groups]
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    shift = (np.cumsum(sizes) - sizes)[groups] - bounds[:-1]
    return members[np.arange(bounds[-1]) + np.repeat(shift, lengths)], bounds


def shortened(text: str) -> str:
    reach = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:reach]} {text[-reach:]}"
