import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances

from textviews.errors import InputError
from textviews.learning.lecture import PropagatingNearestNeighbor


def by_definition(distances, y):
    y, steps = y.copy(), np.zeros(len(y), dtype=int)
    for step in range(1, np.sum(y == -1) + 1):
        gaps = np.where((y == -1)[:, None] & (y != -1), distances, np.inf)
        row, source = np.unravel_index(gaps.argmin(), gaps.shape)
        y[row], steps[row] = y[source], step
    return y, steps


def three_labels(size):
    return np.array([0, 1, 2, *[-1] * (size - 3)])


def cubed(a, b):
    return np.abs(a - b).sum() ** 3


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("metric", "params", "form"),
    [
        ("euclidean", {}, np.array),
        ("euclidean", {}, sparse.csr_array),
        ("cosine", {}, np.array),
        ("cosine", {}, sparse.csr_array),
        ("manhattan", {}, sparse.csr_array),
        ("chebyshev", {}, np.array),
        ("minkowski", {"p": 3}, np.array),
        ("mahalanobis", {"VI": np.diag([1.0, 9.0, 0.1])}, np.array),
    ],
)
def test_propagation_equals_its_definition(seed, metric, params, form):
    # Clusters both smaller and larger than a row's shortlist, some of them without a label.
    size = [4, 20, 60, 200, 200, 250][seed]
    X, _ = make_blobs(size, 3, centers=1 + 2 * seed % 7, random_state=seed)
    y = three_labels(size)
    model = PropagatingNearestNeighbor(metric, metric_params=params).fit(form(X), y)
    labels, steps = by_definition(pairwise_distances(X, metric=metric, **params), y)
    assert np.array_equal(model.transduction_, labels)
    assert np.array_equal(model.labeled_iter_, steps)


def test_the_metric_may_be_a_function_that_breaks_the_triangle_inequality():
    X, y = make_blobs(70, random_state=0)[0], three_labels(70)
    model = PropagatingNearestNeighbor(cubed).fit(X, y)
    assert np.array_equal(model.labeled_iter_, by_definition(cdist(X, X, cubed), y)[1])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "hamming"])
@pytest.mark.parametrize("seed", range(3))
def test_with_ties_duplicates_and_zero_rows_every_step_is_a_shortest_one(metric, seed):
    X = np.random.default_rng(seed).integers(0, 2, (200, 2 + seed))
    model = PropagatingNearestNeighbor(metric, random_state=seed).fit(X, three_labels(200))
    distances, steps = pairwise_distances(X, metric=metric), model.labeled_iter_
    for row, source in list(enumerate(model.labeled_by_))[3:]:
        labeled = steps < steps[row]
        assert labeled[source]
        assert distances[row, source] == pytest.approx(distances[labeled][:, ~labeled].min())
        assert model.transduction_[row] == model.transduction_[source]


def test_a_tie_is_settled_at_random():
    models = (PropagatingNearestNeighbor(random_state=seed) for seed in range(40))
    labels = [model.fit([[0], [1], [2]], [0, -1, 1]).transduction_[1] for model in models]
    assert 10 < sum(labels) < 30


def test_rows_far_from_the_origin_keep_their_precision():
    X, y = make_blobs(80, random_state=0)[0] + 1e9, three_labels(80)
    model = PropagatingNearestNeighbor().fit(X, y)
    assert np.array_equal(model.labeled_iter_, by_definition(cdist(X, X), y)[1])
    assert np.array_equal(model.predict(X), model.transduction_)


def test_no_matrix_of_all_distances_is_held():
    X = np.random.default_rng(0).normal(size=(4000, 5))
    tracemalloc.start()
    PropagatingNearestNeighbor().fit(X, three_labels(len(X)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2


def test_an_undefined_distance_is_refused():
    with pytest.raises(InputError, match="'correlation' is undefined"):
        PropagatingNearestNeighbor("correlation").fit([[0, 1], [1, 0], [2, 2]], [0, 1, -1])
