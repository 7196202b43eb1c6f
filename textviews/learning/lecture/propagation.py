"""Propagating 1-nearest-neighbour: Prim's algorithm, grown from the labelled rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.neighbors import VALID_METRICS, VALID_METRICS_SPARSE, NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from textviews._utils.checks import check_choice, check_rows
from textviews._utils.storable import storable
from textviews._utils.typing import Bools, Floats, Ints, Matrix
from textviews.errors import InputError
from textviews.learning.labels import PartlyLabeledMixin, encode_labels
from textviews.learning.targets import UNLABELED

# Neighbours listed for each row. More costs memory and saves searches; the result is the same.
SHORTLIST = 32
# Megabytes of distances held at once. More costs memory and saves little time.
WORKING_MEMORY = 64
EUCLIDEAN = ("euclidean", "l2", "minkowski", "sqeuclidean")

# search(among, queries, count) gives the distances to, and places of, each query's nearest rows.
Search = Callable[[Matrix, Matrix, int], tuple[Floats, Ints]]


@storable(
    "propagation", "X_", "n_features_in_", "classes_", "transduction_", "label_distributions_"
)
class PropagatingNearestNeighbor(PartlyLabeledMixin, BaseEstimator):
    """Give the unlabelled row nearest to any labelled row that neighbour's label, and repeat.

    The result is exact, and memory grows only in step with the number of rows. A new row gets
    the class of the nearest fitted row.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        A distance that :class:`sklearn.neighbors.NearestNeighbors` can compute from two rows.
    metric_params : dict, default=None
        The metric's arguments, such as ``{"p": 3}`` for "minkowski".
    unlabeled : "auto", None or a label, default="auto"
        What marks an unlabelled row besides a missing value. "auto" accepts -1.
    random_state : int, RandomState or None, default=None
        Breaks ties.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    transduction_ : ndarray of shape (n_rows,)
        Each row's given or propagated label.
    label_distributions_ : ndarray of shape (n_rows, n_classes)
        1 for the row's class and 0 for the others: the method has no degrees of belief.
    labeled_iter_ : ndarray of shape (n_rows,)
        0 for a given label, else the step at which the row was labelled.
    labeled_by_ : ndarray of shape (n_rows,)
        The row from which each took its label; itself for a given label.
    X_ : ndarray or CSR matrix of shape (n_rows, n_features)
        The fitted rows.

    Examples
    --------
    The row at 6 is nearer to "b", but a chain of short steps reaches it from "a" first.

    >>> X = [[0], [2], [4], [6], [9]]
    >>> model = PropagatingNearestNeighbor().fit(X, ["a", None, None, None, "b"])
    >>> model.transduction_.tolist(), model.labeled_iter_.tolist()
    (['a', 'a', 'a', 'a', 'b'], [0, 1, 2, 3, 0])
    """

    def __init__(
        self,
        metric: str | Callable[..., float] = "euclidean",
        *,
        metric_params: dict[str, Any] | None = None,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.unlabeled = unlabeled
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Label every row of ``X``, dense or sparse, from the partly labelled ``y``."""
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, copy=True)
        if not callable(self.metric):
            known = (VALID_METRICS_SPARSE if sparse.issparse(X) else VALID_METRICS)["brute"]
            check_choice("metric", self.metric, sorted(set(known) - {"precomputed"}))
        self.classes_, codes = encode_labels(y, self.unlabeled)
        check_rows("X", X, len(codes))

        self.labeled_iter_ = np.zeros(len(codes), dtype=int)
        self.labeled_by_ = np.arange(len(codes))
        # Searches settle a tie by position, so shuffling makes it a matter of chance.
        order = check_random_state(self.random_state).permutation(len(codes))
        search, (points,) = self._geometry(X)
        steps = _grow(points[order], codes[order] == UNLABELED, search)
        for step, pair in enumerate(steps, start=1):
            row, source = order[list(pair)]
            codes[row] = codes[source]
            self.labeled_iter_[row], self.labeled_by_[row] = step, source

        self.X_ = X
        self.transduction_ = self.classes_[codes]
        self.label_distributions_ = np.eye(len(self.classes_))[codes]
        return self

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the class of the fitted row nearest to each row of ``X``."""
        nearest = self._nearest(X)
        return self.transduction_[nearest]

    def predict_proba(self, X: Matrix) -> Floats:
        """Return 1 for each row's predicted class and 0 for the others."""
        nearest = self._nearest(X)
        return self.label_distributions_[nearest]

    def _nearest(self, X: Matrix) -> Ints:
        check_is_fitted(self, "X_")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        search, (fitted, X) = self._geometry(self.X_, X)
        return search(fitted, X, 1)[1][:, 0]

    def _geometry(self, *matrices: Matrix) -> tuple[Search, Sequence[Matrix]]:
        """Return a search, and the matrices as it should see them. No ranking changes."""
        metric = self.metric
        dense = not any(map(sparse.issparse, matrices))
        if dense and metric == "cosine" and all(X.any(axis=1).all() for X in matrices):
            # Unit vectors rank alike by both, and the Euclidean search is far quicker.
            metric, matrices = "euclidean", tuple(map(normalize, matrices))
        elif dense and metric in EUCLIDEAN:
            # These come from dot products, which lose their precision far from the origin.
            center = np.median(matrices[0], axis=0)
            matrices = tuple(X - center for X in matrices)
        return partial(_search, metric, self.metric_params or {}), matrices

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _search(
    metric: Any, params: dict[str, Any], among: Matrix, queries: Matrix, count: int
) -> tuple[Floats, Ints]:
    params = dict(params)
    p = params.pop("p", 2) if metric == "minkowski" else None
    index = NearestNeighbors(algorithm="brute", metric=metric, p=p, metric_params=params)
    with config_context(working_memory=WORKING_MEMORY):
        distances, places = index.fit(among).kneighbors(queries, count)
    if not np.isfinite(distances).all():
        raise InputError(f"metric={metric!r} is undefined for some rows: choose another metric.")
    return distances, places


def _grow(X: Matrix, unlabeled: Bools, search: Search) -> Iterator[tuple[int, int]]:
    """Yield each unlabelled row in its turn, with the row that it takes its label from.

    Plain Prim measures every newly labelled row against all that wait, one slow pass a step.
    Here a new row tells only its shortlist. No other row can be nearer to it than the last on
    that list, so the full search can be put off, and made for many rows at once, until the next
    step would be longer than that.
    """
    rows = np.flatnonzero(unlabeled)
    if not len(rows):
        return
    pool = X[rows]
    distances, shortlists = search(pool, pool, min(SHORTLIST, len(rows)))
    waiting = np.ones(len(rows), dtype=bool)
    gap = np.full(len(rows), np.inf)  # from each waiting row to its nearest labelled row so far
    source = np.zeros(len(rows), dtype=int)
    put_off, safe_up_to = np.flatnonzero(~unlabeled).tolist(), -np.inf

    def offer(places: Ints, lengths: Floats, sources: Ints | int) -> None:
        nearer = waiting[places] & (lengths < gap[places])
        gap[places[nearer]] = lengths[nearer]
        source[places] = np.where(nearer, sources, source[places])

    for _ in rows:
        place = int(gap.argmin())
        if gap[place] > safe_up_to:
            lengths, nearest = search(X[put_off], pool[waiting], 1)
            offer(np.flatnonzero(waiting), lengths[:, 0], np.array(put_off)[nearest[:, 0]])
            put_off, safe_up_to, place = [], np.inf, int(gap.argmin())
        yield int(rows[place]), int(source[place])
        waiting[place], gap[place] = False, np.inf
        offer(shortlists[place], distances[place], int(rows[place]))
        put_off.append(int(rows[place]))
        safe_up_to = min(safe_up_to, distances[place, -1])
