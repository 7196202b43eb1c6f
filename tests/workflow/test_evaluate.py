import numpy as np
import pandas as pd
import pytest

from textviews import InputError, evaluate
from textviews.views.choices import get_default_views
from textviews.workflow.evaluate import advise

QUICK = {"views": ["tfidf"], "methods": ["no-sharing", "scikit-learn"], "draws": 2}


@pytest.fixture
def known(tickets, answers):
    return tickets.assign(label=answers)


def test_every_method_is_compared_and_the_default_gets_a_learning_curve(known):
    scores = evaluate(known[:300], draws=1)
    compared = scores[scores["n_labels"] == scores.attrs["n_labels"]].set_index("method")
    assert compared.index.tolist() == [
        *("co-training", "no-sharing", "lecture", "self-training", "propagation"),
        *(f"{view} alone" for view in get_default_views()),
        "scikit-learn",
    ]
    assert compared["accuracy"].between(0.2, 0.9).all()
    by_class = compared.filter(like="f1:").mean(axis=1)
    assert by_class.tolist() == pytest.approx(compared["macro_f1"].tolist(), abs=1e-3)
    curve = scores[scores["method"] == "co-training"]
    assert curve["n_labels"].tolist() == [15, 30, 60, 120, 225]
    assert curve["accuracy"].iloc[-1] > curve["accuracy"].iloc[0] + 0.05


def test_hidden_labels_do_not_leak_even_through_copies(known):
    noise = known.assign(label=np.random.default_rng(0).choice(["a", "b"], 600)).drop(columns="id")
    scores = evaluate(pd.concat([noise] * 3), n_labels=300, **QUICK)
    assert scores["accuracy"].between(0.38, 0.62).all()


def test_the_draws_follow_the_seed_and_not_the_order_of_the_rows(tickets):
    scores = evaluate(tickets, **QUICK)
    pd.testing.assert_frame_equal(scores, evaluate(tickets[::-1], **QUICK))
    assert not scores.equals(evaluate(tickets, random_state=1, **QUICK))
    assert scores["n_labels"].max() == 36


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_labels": 5}, "from 6 .* to 36"),
        ({"n_labels": 48}, "from 6 .* to 36"),
        ({"draws": 0}, "at least 1"),
        ({"methods": ["magic"]}, "must be one of"),
        ({"method": "lecture"}, "name them in methods"),
    ],
)
def test_a_senseless_option_is_refused(tickets, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(tickets, **options)


@pytest.mark.parametrize("labels", [[None] * 3, ["a", "b", None], ["a"] * 3])
def test_too_few_labels_are_refused(labels):
    with pytest.raises(InputError, match="too few labels"):
        evaluate(pd.DataFrame({"text": ["one", "two", "three"], "label": labels}))


@pytest.mark.parametrize(
    ("accuracy", "deviation", "advice"),
    [(0.8, 0.01, "should still help"), (0.705, 0.01, "unlikely"), (0.73, 0.06, "within the noise")],
)
def test_the_advice_weighs_the_last_doubling_against_the_noise(accuracy, deviation, advice):
    curve = {"n_labels": [10, 20, 40], "accuracy": [0.1, 0.7, accuracy], "accuracy_sd": deviation}
    assert advice in advise(pd.DataFrame({"method": "co-training", **curve}))
