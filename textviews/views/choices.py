"""The views that can be asked for by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.settings import DEFAULT_VIEWS, DEFAULT_VIEWS_WITHOUT_GENSIM
from textviews.views.doc2vec import GENSIM_REMEDY, Doc2VecView, has_gensim
from textviews.views.encoder.view import EncoderView
from textviews.views.lda import LdaView
from textviews.views.tfidf import TfidfView

BY_NAME: dict[str, Callable[[int], Any]] = {
    "tfidf": lambda seed: TfidfView(),
    "lda": lambda seed: LdaView(random_state=seed),
    "doc2vec": lambda seed: Doc2VecView(random_state=seed),
    "encoder": lambda seed: EncoderView(),
}


DOC2VEC_OMITTED = Note(
    "doc2vec_omitted",
    f"The model has two views, not three, since Doc2Vec needs gensim: {GENSIM_REMEDY}.",
)


def get_default_views() -> tuple[str, ...]:
    """Return the names of the default views, which include Doc2Vec if gensim is installed."""
    return DEFAULT_VIEWS if has_gensim() else DEFAULT_VIEWS_WITHOUT_GENSIM


def resolve_views(views: Any, seed: int) -> dict[str, Any]:
    """Return transformers by name, from names, transformers and (name, transformer) pairs.

    ``views=None`` gives the default views.
    """
    if views is None:
        views = get_default_views()
    elif isinstance(views, str):
        views = [views]
    pairs = [_resolve(view, seed) for view in (views.items() if isinstance(views, dict) else views)]
    names = [name for name, _ in pairs]
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"views must hold at least one view and no name twice, not {names}: "
            "name a view with a (name, transformer) pair."
        )
    return dict(pairs)


def _resolve(view: Any, seed: int) -> tuple[str, Any]:
    if isinstance(view, str) and view in BY_NAME:
        return view, BY_NAME[view](seed)
    if isinstance(view, str) and view.startswith("encoder:"):
        return "encoder", EncoderView(view.removeprefix("encoder:"))
    name = type(view).__name__.lower().removesuffix("view")
    if isinstance(view, tuple | list) and len(view) == 2:
        name, view = view
    if not (hasattr(view, "fit_transform") and hasattr(view, "transform")):
        raise InputError(
            f"{view!r} is not a view: choose from {', '.join(BY_NAME)}, "
            "or pass a scikit-learn transformer."
        )
    return str(name), view
