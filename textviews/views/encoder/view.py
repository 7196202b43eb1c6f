"""The encoder view: what a pretrained model makes of a document."""

from __future__ import annotations

import os
from threading import Lock
from typing import Any, Self

import numpy as np

from textviews._utils.storable import storable
from textviews.errors import InputError
from textviews.views.base import PretrainedView
from textviews.views.encoder.files import Checkpoint
from textviews.views.encoder.network import Network, load_network

DEFAULT_MODEL = "intfloat/e5-small-v2"
# The commit that was measured. Once its files are here, the hub is not asked again.
DEFAULT_REVISION = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
# Time grows in step with this. The other views read all of a long text, so more adds little.
MAX_TOKENS = 64
FEWEST_TOKENS = 8

_loading = Lock()  # or each thread that starts at once would load a network of its own


@storable("encoder", "checkpoint_", "n_components_")
class EncoderView(PretrainedView):
    """Vectors from a pretrained sentence encoder, run by onnxruntime.

    It needs the ``encoder`` extra. Fitting learns nothing from the texts: it pins the model.

    Parameters
    ----------
    model : str or path, default="intfloat/e5-small-v2"
        A folder, or a name on the Hugging Face hub. The default reads English only.
    revision : str, default=None
        A branch, tag or commit on the hub. None is the latest commit, or for the default
        model the one that was measured.
    prefix : str, default=None
        Put before each text. None leaves it to the model's files.
    max_tokens : int or None, default=64
        Of a longer text, the start and the end are read. None is the model's own limit.

    Attributes
    ----------
    checkpoint_ : Checkpoint
        What was used: ``source``, ``revision``, ``checksum``, ``pooling``, ``prefix`` and
        ``max_tokens``.
    n_components_ : int

    Examples
    --------
    >>> EncoderView("sentence-transformers/all-MiniLM-L6-v2", max_tokens=128)
    EncoderView(max_tokens=128, model='sentence-transformers/all-MiniLM-L6-v2')
    """

    prior_weight = 12.0

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        revision: str | None = None,
        prefix: str | None = None,
        max_tokens: int | None = MAX_TOKENS,
    ) -> None:
        self.model = model
        self.revision = revision
        self.prefix = prefix
        self.max_tokens = max_tokens

    def fit(self, X: Any, y: object = None) -> Self:
        """Fetch the model if need be, and check that it runs."""
        self.checkpoint_ = self.find_checkpoint()
        self.n_components_ = self._network().width
        return self

    def embed(self, text: str) -> np.ndarray:
        return self._network().embed(text)

    def recipe(self) -> dict[str, Any]:
        return {"checkpoint": self.find_checkpoint(), **self.get_params()}

    def vector_recipe(self) -> list[Any]:
        pin = self.checkpoint_  # without its place: a copy of the files gives the same vectors
        return [pin.checksum, pin.pooling, pin.prefix, pin.max_tokens]

    def find_checkpoint(self) -> Checkpoint:
        """Return what `fit` would pin now."""
        limit = self.max_tokens
        if limit is not None and not (
            isinstance(limit, int | np.integer) and limit >= FEWEST_TOKENS
        ):
            raise InputError(
                f"max_tokens must be None or a whole number from {FEWEST_TOKENS}, not {limit!r}."
            )
        if not (model := os.fspath(self.model)):
            raise InputError("The encoder's model is blank: give a hub name or a folder.")
        revision = self.revision or (DEFAULT_REVISION if model == DEFAULT_MODEL else None)
        return Checkpoint.find(model, revision, self.prefix, limit and int(limit))

    def _network(self) -> Network:
        with _loading:
            return load_network(self.checkpoint_)
