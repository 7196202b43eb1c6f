"""The Doc2Vec view: what a document's words are used for."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from textviews._utils.linalg import per_entry, to_half_precision, unit_rows
from textviews._utils.storable import storable
from textviews._utils.typing import Floats, Ints
from textviews.errors import InputError
from textviews.views.base import SKETCH_AXES, View, as_seed, sized_to
from textviews.views.text.documents import Documents

MAX_DIMENSIONS = 64
# Training sees about this many words, within the range of epochs. Time grows in step with it,
# and accuracy hardly at all.
WORD_BUDGET = 2_000_000
EPOCH_RANGE = (2, 10)
WORDS_PER_DOCUMENT = 200
GENSIM_REMEDY = "install textviews on Python 3.13, the newest for which PyPI has gensim"


def has_gensim() -> bool:
    """Tell whether gensim is installed. Only training needs it, and not `transform`."""
    return find_spec("gensim") is not None


def _check_gensim() -> None:
    if not has_gensim():
        raise InputError(
            f"The doc2vec view needs gensim, which is not installed: {GENSIM_REMEDY}, "
            "or leave doc2vec out of the views."
        )


@storable("doc2vec", "language_", "words_", "word_vectors_", "n_components_")
class Doc2VecView(View):
    """Paragraph vectors from gensim's distributed bag of words (PV-DBOW).

    A text's vector is the first step of inference from zero: the weighted mean of its words'
    output vectors. That classifies better from few labels than ``infer_vector`` does, takes a
    small part of its time, and gives one answer in any process and any order.

    Parameters
    ----------
    n_components : int, default=None
        The number of dimensions. None sizes it to the corpus, up to 64.
    epochs : int, default=None
        None makes between 2 and 10 passes, fewer on a larger corpus.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    n_components_ : int
    word_vectors_ : ndarray of shape (n_words, n_components_)

    Examples
    --------
    >>> Doc2VecView(8).fit(["the app crashes", "refund the fee"]).transform(["a fee"]).shape
    (1, 8)
    """

    prior_weight = 1.4

    def __init__(
        self, n_components: int | None = None, *, epochs: int | None = None, random_state: Any = 0
    ) -> None:
        self.n_components = n_components
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Train on the texts ``X``."""
        _check_gensim()
        documents, seed = Documents.of(X), as_seed(self.random_state)
        self.n_components_ = self.n_components or sized_to(len(documents), MAX_DIMENSIONS)
        self.language_, self.words_ = documents.language, documents.vocabulary
        weights = documents.weights(self.words_)
        # gensim skips an empty line, which would shift every later document's vector.
        rows = np.flatnonzero(np.diff(weights.indptr))
        bags = _shuffled_bags(weights[rows], seed)
        start = documents.sketch(SKETCH_AXES, seed)[rows, : self.n_components_]

        vectors = self._train(bags, unit_rows(start), seed)
        vectors -= vectors.mean(axis=0)
        # Common words grow long vectors. Halfway to equal lengths classifies best.
        vectors /= np.sqrt(np.linalg.norm(vectors, axis=1)[:, None] + 1e-9)
        self.word_vectors_ = to_half_precision(vectors)
        return self

    def transform(self, X: Any) -> Floats:
        """Return rows of length one, or zero for a text with no known word."""
        check_is_fitted(self)
        return unit_rows(Documents.of(X, self.language_).weights(self.words_) @ self.word_vectors_)

    def recipe(self) -> dict[str, Any]:
        _check_gensim()  # before the cache is read, so that a hit and a miss behave alike
        return super().recipe()

    def _train(self, bags: pa.ListArray, start: Floats, seed: int) -> Floats:
        # Imported late, so that prediction and relabelling never pay for gensim.
        from gensim.models.doc2vec import Doc2Vec, TaggedLineDocument

        frequency = np.bincount(bags.values, minlength=len(self.words_))
        n_words = int(frequency.sum())
        epochs = self.epochs or int(np.clip(round(WORD_BUDGET / n_words), *EPOCH_RANGE))
        # More workers would not be reproducible.
        model = Doc2Vec(
            dm=0, vector_size=self.n_components_, negative=3, alpha=0.1, workers=1, seed=seed
        )
        model.dv.index_to_key = list(range(len(bags)))
        _set_vocabulary(model, np.maximum(frequency, 1))
        model.dv.vectors[:, : start.shape[1]] = start
        with TemporaryDirectory() as folder:
            # From a file, gensim trains without the GIL, so the other views build meanwhile.
            path = Path(folder, "bags.txt")
            lines = pc.binary_join(bags.cast(pa.list_(pa.string())), " ")
            path.write_text("\n".join([*lines.to_pylist(), ""]), "ascii")
            source: dict[str, Any] = {"corpus_file": _SystemPath(path)}
            if os.name == "nt" and not str(path).isascii():  # no bytes need name it there
                source = {"corpus_iterable": TaggedLineDocument(str(path))}
            model.train(**source, total_words=n_words, total_examples=len(bags), epochs=epochs)
        return model.syn1neg


def _set_vocabulary(model: Any, frequency: Ints) -> None:
    """Do what ``build_vocab_from_freq`` does word by word, for words that are named by number."""
    words, largest = model.wv, np.iinfo(np.uint32).max
    words.index_to_key = list(map(str, range(len(frequency))))
    words.key_to_index = dict(zip(words.index_to_key, range(len(frequency)), strict=True))
    rarity = model.sample * frequency.sum() / frequency
    kept = np.minimum(np.sqrt(rarity) + rarity, 1)
    words.expandos = {"count": frequency, "sample_int": (kept * largest).astype(np.uint32)}
    noise = np.cumsum(frequency**model.ns_exponent)
    model.cum_table = np.rint(noise / noise[-1] * (largest // 2)).astype(np.uint32)
    model.init_weights()


class _SystemPath(str):
    """gensim opens a path by its UTF-8 bytes, and spins for ever if they name no file."""

    def encode(self, *_: Any, **__: Any) -> bytes:
        return os.fsencode(str(self))


def _shuffled_bags(weights: sparse.csr_array, seed: int) -> pa.ListArray:
    """Return each document's distinct words; repeats teach little, and order nothing."""
    rows = per_entry(weights, np.arange(weights.shape[0]))
    order = np.argsort(rows + np.random.default_rng(seed).random(len(rows)))
    bags = pa.ListArray.from_arrays(weights.indptr, weights.indices[order])
    return pc.list_slice(bags, 0, WORDS_PER_DOCUMENT)
