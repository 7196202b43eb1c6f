import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import softmax

from textviews import MultiViewClassifier, load
from textviews.learning.evidence import Evidence
from textviews.learning.task import Solution
from textviews.trust.calibration import Calibration
from textviews.trust.estimate import weigh_evidence


def simulate(n_rows, overstatement, n_classes=4):
    """Return scores that are a multiple of the true logits, and labels drawn from the latter."""
    random = np.random.default_rng(0)
    logits = 2 * random.standard_normal((n_rows, n_classes))
    return overstatement * logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def calibrate(scores, labels, reasons=""):
    rows, shares = np.arange(len(labels)), np.full(scores.shape[1], 1 / scores.shape[1])
    evidence = Evidence(rows, labels, scores, scores)
    weights = weigh_evidence(evidence, shares, np.broadcast_to(reasons, rows.shape))
    return Calibration.fit(Solution(scores, None, shares, evidence, None), weights, len(rows))


@pytest.mark.parametrize("overstatement", [0.01, 1, 50])
def test_confidence_recovers_the_true_chance_on_any_scale(overstatement):
    scores, labels = simulate(3000, overstatement)
    confidence = calibrate(scores, labels).probabilities(scores).max(axis=1)
    assert np.abs(confidence - softmax(scores / overstatement, axis=1).max(axis=1)).mean() < 0.03


def test_scores_that_know_nothing_get_no_confidence():
    scores, labels = simulate(1000, 1)
    assert calibrate(scores, labels[::-1]).probabilities(scores).max(axis=1).mean() < 0.3


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    arrays(np.int16, (5, 3), elements=st.integers(-3000, 3000)),
    st.floats(0.01, 10),
    st.floats(0.1, 3),
    st.floats(-3, 3),
)
def test_the_leading_class_never_changes_alone_or_in_a_batch(tenths, sharpness, slope, shift):
    calibration, scores = Calibration(sharpness, slope, shift), tenths / 10
    probabilities = calibration.probabilities(scores)
    assert probabilities.argmax(axis=1).tolist() == scores.argmax(axis=1).tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert calibration.probabilities(scores[2:3]).tolist() == probabilities[2:3].tolist()


def test_labels_picked_for_being_doubtful_do_not_skew_confidence():
    scores, labels = simulate(4000, 1)
    top_two = np.sort(scores, axis=1)[:, -2:]
    rows = np.r_[:200, 200 + np.argsort(np.diff(top_two)[200:, 0])[:800]]
    reasons = np.repeat(["random", "doubtful"], [200, 800])
    confidence = calibrate(scores[rows], labels[rows], reasons).probabilities(scores).max(axis=1)
    assert np.mean(scores[rows].argmax(axis=1) == labels[rows]) < 0.55
    assert confidence.mean() == pytest.approx(np.mean(scores.argmax(axis=1) == labels), abs=0.04)


def test_equal_numbers_of_labels_are_weighed_to_the_corpus_shares():
    labels = np.repeat([0, 1], 10)
    evidence = Evidence(np.arange(20), labels, None, None)
    weights = weigh_evidence(evidence, np.array([0.9, 0.1]), np.full(20, ""))
    assert np.average(labels, weights=weights) == pytest.approx(0.1)
    assert weights.sum() == pytest.approx(10 / (0.9**2 + 0.1**2))


def test_the_estimate_holds_the_true_accuracy_and_is_saved(fitted, tickets, answers, tmp_path):
    accuracy = (fitted.transduction_ == answers)[tickets["label"].isna()].mean()
    assert fitted.estimate_.low < accuracy < fitted.estimate_.high
    reasons = ["random"] * len(tickets)
    estimate = (
        MultiViewClassifier().fit(tickets["text"], tickets["label"], reasons=reasons).estimate_
    )
    assert fitted.estimate_.low < estimate.low < accuracy < estimate.high < fitted.estimate_.high
    assert estimate.high - estimate.low < 0.35
    fitted.save(tmp_path / "model")
    assert load(tmp_path / "model").estimate_ == fitted.estimate_


def test_one_label_a_class_gives_no_estimate_and_modest_confidence(tickets):
    labels = tickets["label"].mask(tickets["label"].duplicated())
    model = MultiViewClassifier(["tfidf"]).fit(tickets["text"], labels)
    assert model.estimate_ is None
    assert model.confidence_.mean() < 0.6


@pytest.mark.parametrize(("n_recipes", "is_blank"), [(20, False), (100, True)])
def test_an_unlabeled_topic_is_flagged_if_small_and_blank_if_large(tickets, n_recipes, is_blank):
    random = np.random.default_rng(0)
    words = ["simmer", "onion", "garlic", "butter", "flour", "bake", "oven", "salt", "stir", "pan"]
    recipes = [" ".join(random.choice(words, 6)) for _ in range(n_recipes)]
    model = MultiViewClassifier().fit(
        [*tickets["text"], *recipes], [*tickets["label"], *[None] * n_recipes]
    )
    assert model.confidence_[600:].max() < 0.5
    assert ((model.novelty_[600:] > 0.5) == is_blank).all()
    assert model.novelty_[:600].mean() < 0.15
    assert np.mean(model.novelty_[:600] > 0.5) < 0.02
    new = ["bake the onion in butter", "please send the invoice for my last payment"]
    assert (model.predict_novelty(new) > 0.5).tolist() == [is_blank, False]
