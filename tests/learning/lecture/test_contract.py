"""What holds for every estimator over matrices."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from textviews.errors import InputError
from textviews.learning.lecture import (
    CoTrainingClassifier,
    PoolCoTrainingClassifier,
    PropagatingNearestNeighbor,
    SelfTrainingClassifier,
)

X, CODES = make_blobs(60, centers=6 * np.tile(np.eye(3), 2), random_state=0)
X[X < 2] = 0  # so that it passes for counts, dense or sparse
TRUTH = np.array(["ash", "elm", "oak"])[CODES]
KNOWN = np.arange(60) < 12
Y = np.where(KNOWN, TRUTH, None)

MODELS = [
    SelfTrainingClassifier(per_round=0.5),
    SelfTrainingClassifier(selection="all"),
    SelfTrainingClassifier(selection="weighted", confidence="entropy"),
    SelfTrainingClassifier(ExtraTreesClassifier(3), max_rounds=2),
    PropagatingNearestNeighbor(),
    PropagatingNearestNeighbor("cosine"),
    CoTrainingClassifier(per_round=0.5),
    CoTrainingClassifier(sharing="others", max_rounds=2),
    PoolCoTrainingClassifier(k=2, u=20),
    PoolCoTrainingClassifier(ExtraTreesClassifier(3), k=2, agreement=False, sharing="others"),
]


def shaped(model, matrix=X, form=np.array):
    if isinstance(model, CoTrainingClassifier | PoolCoTrainingClassifier):
        return [form(matrix[:, :3]), form(matrix[:, 3:])]
    return form(matrix)


@pytest.fixture(params=MODELS, ids=lambda model: "".join(repr(model).split()))
def model(request):
    return clone(request.param).set_params(random_state=0)


def test_fitted_attributes_agree_with_each_other(model):
    model.fit(shaped(model), Y)
    assert model.classes_.tolist() == ["ash", "elm", "oak"]
    assert np.array_equal(model.transduction_, TRUTH)
    assert np.array_equal(model.labeled_iter_ == 0, KNOWN)
    for probabilities in (model.label_distributions_, model.predict_proba(shaped(model))):
        assert probabilities.sum(axis=1) == pytest.approx(1)
        assert np.array_equal(model.classes_[probabilities.argmax(axis=1)], TRUTH)
    assert model.score(shaped(model), Y) == 1
    if not isinstance(model, PropagatingNearestNeighbor):
        assert model.history_[-1]["shared"] == np.sum(model.labeled_iter_ > 0)


def test_a_human_label_stands_even_when_it_looks_wrong(model):
    y = Y.copy()
    y[0] = "elm" if y[0] != "elm" else "oak"
    assert np.array_equal(model.fit(shaped(model), y).transduction_[KNOWN], y[KNOWN])


def test_inputs_and_parameters_are_left_alone(model):
    data, y, before = shaped(model), np.where(KNOWN, CODES, -1), repr(model)
    model.fit(data, y)
    assert np.array_equal(model.transduction_, CODES)
    assert np.array_equal(data, shaped(model))
    assert np.array_equal(y, np.where(KNOWN, CODES, -1))
    assert repr(model) == before


@pytest.mark.parametrize(
    "form",
    [sparse.coo_matrix, sparse.csr_array, np.ndarray.tolist, lambda X: pd.DataFrame(X[::-1])[::-1]],
    ids=["coo", "csr", "lists", "frame"],
)
def test_any_form_of_matrix_will_do(model, form):
    model.fit(shaped(model, form=form), pd.Series(Y))
    assert np.array_equal(model.transduction_, TRUTH)
    assert np.array_equal(model.predict(shaped(model, form=form)), TRUTH)


def test_a_seed_repeats_a_fit_full_of_ties(model):
    ties = shaped(model, np.random.default_rng(0).integers(1, 3, X.shape))
    first, second = clone(model).fit(ties, Y), model.fit(ties, Y).fit(ties, Y)
    assert np.array_equal(first.labeled_iter_, second.labeled_iter_)
    assert np.array_equal(first.label_distributions_, second.label_distributions_)


def test_minus_one_can_be_a_class_and_no_row_need_be_unlabelled(model):
    model.set_params(unlabeled=None).fit(shaped(model), CODES - 1)
    assert np.array_equal(model.predict(shaped(model)), CODES - 1)
    assert not model.labeled_iter_.any()


def test_a_fitted_model_is_plain_data(model):
    saved = skops.io.dumps(model.fit(shaped(model), Y))
    types = skops.io.get_untrusted_types(data=saved)
    assert [name for name in types if not name.startswith("sklearn.")] == [
        f"{type(model).__module__}.{type(model).__name__}"
    ]
    assert np.array_equal(skops.io.loads(saved, trusted=types).predict(shaped(model)), TRUTH)


def test_misuse_is_named(model):
    with pytest.raises(NotFittedError):
        model.predict(shaped(model))
    with pytest.raises(InputError, match="has 59 rows but y has 60"):
        model.fit(shaped(model, X[1:]), Y)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (SelfTrainingClassifier(LinearSVC()), "LinearSVC gives no probabilities"),
        (SelfTrainingClassifier(KNeighborsClassifier(), selection="weighted"), "no sample_weight"),
        (SelfTrainingClassifier(selection="best"), "selection must be one of"),
        (SelfTrainingClassifier(confidence="margin"), "confidence must be one of"),
        (SelfTrainingClassifier(per_round=0), "per_round must be"),
        (SelfTrainingClassifier(max_rounds=-1), "max_rounds must be"),
        (PropagatingNearestNeighbor("taxi"), "metric must be one of"),
        (CoTrainingClassifier([None, LinearSVC()]), "LinearSVC gives no probabilities"),
        (CoTrainingClassifier([None] * 3), "3 classifiers for 2 views"),
        (CoTrainingClassifier(per_round=1.5), "per_round must be"),
        (CoTrainingClassifier(sharing="some"), "sharing must be one of"),
        (CoTrainingClassifier(max_rounds=2.5), "max_rounds must be"),
        (PoolCoTrainingClassifier(k=-1), "k must be"),
        (PoolCoTrainingClassifier(u=0), "u must be"),
        (PoolCoTrainingClassifier(agreement="no"), "agreement must be"),
        (PoolCoTrainingClassifier(p=1), "p is for two classes"),
        (PoolCoTrainingClassifier(per_class=[1, 1, 1]), "per_class must be a dict"),
        (PoolCoTrainingClassifier(per_class={"fir": 1}), "key of per_class .* not 'fir'"),
        (PoolCoTrainingClassifier(per_class={"ash": -1}), r"per_class\['ash'\] must be"),
        (PoolCoTrainingClassifier(per_class={"ash": 0, "elm": 0, "oak": 0}), "all 0"),
    ],
)
def test_a_bad_option_is_named(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(shaped(estimator), Y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "exceptions"),
    [
        (SelfTrainingClassifier(), {}),
        (PropagatingNearestNeighbor(), {"check_classifiers_classes": "It uses -1 as a class."}),
    ],
)
def test_scikit_learns_checks_pass(estimator, exceptions):
    check_estimator(estimator, expected_failed_checks=exceptions, on_skip=None)


def test_the_excepted_check_passes_when_minus_one_is_a_class():
    checks = estimator_checks_generator(PropagatingNearestNeighbor(unlabeled=None))
    [(estimator, check)] = [
        pair for pair in checks if pair[1].func.__name__ == "check_classifiers_classes"
    ]
    check(estimator)
