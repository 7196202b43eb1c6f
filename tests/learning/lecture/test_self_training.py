import numpy as np
import pytest
from sklearn import semi_supervised
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from textviews.learning.confidence import entropy_confidence
from textviews.learning.lecture import SelfTrainingClassifier


def problem(seed=0):
    X, y = make_classification(120, 6, n_informative=4, n_classes=3, random_state=seed)
    y[20:] = -1
    return X, y


@pytest.mark.parametrize(("seed", "count", "rounds"), [(0, 1, 8), (1, 7, 5), (2, 30, 9)])
def test_most_confident_matches_scikit_learns_k_best(seed, count, rounds):
    X, y = problem(seed)
    ours = SelfTrainingClassifier(LogisticRegression(), per_round=count, max_rounds=rounds)
    theirs = semi_supervised.SelfTrainingClassifier(
        LogisticRegression(), criterion="k_best", k_best=count, max_iter=rounds
    )
    assert np.array_equal(ours.fit(X, y).labeled_iter_, theirs.fit(X, y).labeled_iter_)
    added = theirs.labeled_iter_ > 0
    assert np.array_equal(ours.transduction_[added], theirs.transduction_[added])
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))


def test_adding_all_revises_its_labels_until_none_changes():
    X, y = problem()
    model = SelfTrainingClassifier(GaussianNB(), selection="all").fit(X, y)
    assert model.termination_condition_ == "no_change"
    assert model.history_[0]["changed"] == 100 > model.history_[1]["changed"]
    settled = GaussianNB().fit(X, model.transduction_)
    assert np.array_equal(settled.predict(X[20:]), model.transduction_[20:])


@pytest.mark.parametrize("confidence", ["probability", "entropy"])
def test_weighted_predictions_count_as_much_as_their_confidence(confidence):
    X, y = problem()
    first = GaussianNB().fit(X[:20], y[:20])
    probabilities, error = first.predict_proba(X[20:]), 1 - first.score(X[:20], y[:20])
    assert error > 0
    weights = {
        "probability": probabilities.max(axis=1),
        "entropy": entropy_confidence(probabilities, error),
    }[confidence]
    second = GaussianNB().fit(X, [*y[:20], *first.predict(X[20:])], [*[1] * 20, *weights])
    model = SelfTrainingClassifier(
        GaussianNB(), selection="weighted", confidence=confidence, max_rounds=1
    )
    assert model.fit(X, y).predict_proba(X) == pytest.approx(second.predict_proba(X))


def test_a_fraction_is_of_the_first_pool():
    model = SelfTrainingClassifier(GaussianNB(), per_round=0.07, max_rounds=3).fit(*problem())
    assert [record["shared"] for record in model.history_] == [7, 14, 21]
    assert model.termination_condition_ == "max_rounds"


def test_row_order_does_not_settle_ties():
    X = np.array([0, 1, 100, 101, *[0] * 50, *[101] * 50])[:, None]
    model = SelfTrainingClassifier(GaussianNB(), per_round=40, max_rounds=1, random_state=0)
    model.fit(X, [0, 0, 1, 1, *[-1] * 100])
    assert min(model.history_[0]["class_counts"]) > 10


def test_a_pipeline_may_take_raw_text():
    texts = ["cheap pills", "team meeting", "cheap watches", "meeting agenda"]
    model = SelfTrainingClassifier(make_pipeline(CountVectorizer(), MultinomialNB()))
    model.fit(texts, ["spam", "work", None, None])
    assert model.predict(["watches", "agenda"]).tolist() == ["spam", "work"]
