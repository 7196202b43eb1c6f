"""Translate a search query into regular expressions."""

import re

from textviews.errors import InputError

MAX_QUERY_LENGTH = 1_000

_APOSTROPHES = "'’‘ʼ`´"
_QUOTES = '"“”„«»'
_TERM = re.compile(
    rf"""
    [{_QUOTES}] ([^{_QUOTES}]+) [{_QUOTES}]?  # a phrase in double quotes
    | (?<!\S) ['‘] (.+?) ['’] (?!\S)          # a phrase in single quotes
    | ([^\s{_QUOTES}]+)                       # a word
    """,
    re.VERBOSE,
)


def parse_query(query: str) -> list[str]:
    r"""Return a pattern for each word or quoted phrase of ``query``.

    The patterns have no groups, and mean the same in RE2, JavaScript and the ``regex`` module.

    Examples
    --------
    >>> parse_query('c++ "log in"')
    ['c\\+\\+', 'log[\\s\\p{Z}]+in']
    """
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"A search can have at most {MAX_QUERY_LENGTH:,} characters.")
    terms = ["".join(groups).split() for groups in _TERM.findall(query)]
    return [r"[\s\p{Z}]+".join(map(_to_pattern, words)) for words in terms if words]


def _to_pattern(word: str) -> str:
    # Not re.escape, which also escapes characters that JavaScript does not allow to be escaped.
    literal = re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", word)
    return re.sub(f"[{_APOSTROPHES}]", f"[{_APOSTROPHES}]", literal)
