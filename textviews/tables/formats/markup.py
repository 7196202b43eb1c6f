"""Extract the visible text of HTML."""

import re

from textviews.errors import InputError
from textviews.tables import limits

_INVISIBLE_TAGS = ["noscript", "script", "style", "template"]
# Inline elements may split a word, so only these separate text.
_BLOCK_SELECTOR = (
    "address, article, aside, blockquote, br, button, caption, dd, div, dt, figcaption, footer, "
    "h1, h2, h3, h4, h5, h6, header, hr, li, main, nav, option, p, pre, section, td, th, title"
)
# The elements that need an end tag, and whose start tag makes the parser scan all open elements.
_CONTAINER_TAG = re.compile(
    r"<(/?)(?:address|article|aside|blockquote|center|details|dialog|dir|div|dl|fieldset|figcaption"
    r"|figure|footer|header|hgroup|listing|main|menu|nav|ol|pre|search|section|summary|ul)[\s/>]",
    re.IGNORECASE,
)


def extract_html_text(markup: str, name: str) -> str:
    r"""Return the title and the body text, with a line for each block element.

    ``name`` identifies the document in an error.

    Examples
    --------
    >>> extract_html_text("<style>p {}</style><p><b>Re</b>fund\n  me</p>Q&amp;A", "a.html")
    'Refund me\nQ&A'
    """
    from selectolax.lexbor import LexborHTMLParser

    _check_depth(markup, name)
    tree = LexborHTMLParser(" ".join(markup.split()))
    tree.strip_tags(_INVISIBLE_TAGS)
    for element in tree.css(_BLOCK_SELECTOR):
        element.insert_before("\n")
        element.insert_after("\n")
    lines = (" ".join(line.split()) for line in tree.text().split("\n"))
    return "\n".join(filter(None, lines))


def _check_depth(markup: str, name: str) -> None:
    depth = 0
    for tag in _CONTAINER_TAG.finditer(markup):
        is_end_tag = bool(tag[1])
        depth = max(depth - 1, 0) if is_end_tag else depth + 1
        if depth > limits.MAX_HTML_DEPTH:
            raise InputError(
                f"{name} has HTML elements nested deeper than the limit of "
                f"{limits.MAX_HTML_DEPTH:,} levels. Look for unclosed tags, or save it as text."
            )
