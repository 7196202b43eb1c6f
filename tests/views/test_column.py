import pickle

import numpy as np
import pandas as pd
import pytest

from textviews import InputError, MultiViewClassifier, load
from textviews.views import with_columns
from textviews.views.column import ColumnView
from textviews.views.text.distinct import digest


@pytest.fixture
def columns(answers):
    random = np.random.default_rng(0)
    codes, classes = pd.factorize(answers)
    wrong = random.permutation(len(codes)) < 0.04 * len(codes)
    teams = (codes + wrong * random.integers(1, len(classes), len(codes))) % len(classes)
    return pd.DataFrame(
        {
            "team": [f"team {team}" for team in teams],
            "amount": 10.0 ** (teams + 0.7 * random.random(len(codes))),
            "weekday": random.integers(7, size=len(codes)),
            "noise": np.where(wrong, np.nan, random.random(len(codes))),
            "reference": [f"ref{row}" for row in range(len(codes))],
            "empty": None,
        }
    )


def fit(tickets, columns):
    return MultiViewClassifier().fit(with_columns(tickets["text"], columns), tickets["label"])


@pytest.mark.parametrize("name", ["team", "amount"])
def test_a_telling_column_lifts_accuracy_to_its_own(tickets, answers, columns, name):
    model = fit(tickets, columns[[name, "weekday", "noise"]])
    assert (model.transduction_ == answers)[tickets["label"].isna()].mean() > 0.94
    assert max(model.view_weights_, key=model.view_weights_.get) == f"column:{name}"


def test_useless_columns_cost_nothing(tickets, columns, fitted):
    model = fit(tickets, columns[["weekday", "noise", "reference", "empty"]])
    assert (model.transduction_ == fitted.transduction_).mean() > 0.995


def test_a_saved_model_tells_the_same_words_apart_by_their_column(tickets, columns, tmp_path):
    fit(tickets, columns[["team"]]).save(tmp_path / "model")
    model, teams = load(tmp_path / "model"), columns[["team"]].drop_duplicates()
    for text in ("can you help", tickets["text"][5]):
        assert len(set(model.predict(with_columns([text] * len(teams), teams)))) > 2
    unseen = with_columns(["can you help"], pd.DataFrame({"team": ["a new team"]}))
    assert model.assess(unseen).confidence < 0.6


def test_a_column_does_not_answer_for_an_empty_text(tickets, columns):
    model = fit(tickets, columns[["team"]])
    assert not model.assess(with_columns(["", None], columns[["team"]][:2])).known.any()


def test_a_value_is_the_same_as_text_and_as_a_number():
    typed = pd.DataFrame({"a": [3, None, 2.5], "b": ["App", None, "web"]})
    read = pd.DataFrame({"a": ["3", "", "2.50"], "b": [" app", "", "Web"]})
    first, second = (with_columns(["x"] * 3, each) for each in (typed, read))
    assert digest(first).tolist() == digest(pickle.loads(pickle.dumps(second))).tolist()
    assert len(set(digest(first))) == 3


def test_numbers_are_clipped_to_the_range_seen_and_missing_is_a_category():
    def cells(values):
        return with_columns(["x"] * len(values), pd.DataFrame({"a": values}))

    view = ColumnView("a").fit(cells([*range(100), None, None]))
    rows = view.transform(cells([99, 1e9, 4.5, None, "never seen", np.inf]))
    np.testing.assert_array_equal(rows[0], rows[1])
    assert rows.sum(axis=1).tolist() == [1, 1, 1, 1, 0, 0]
    assert rows[2].max() == 0.5


def test_columns_of_another_length_are_refused():
    with pytest.raises(InputError, match="2 texts but the columns have 1 rows"):
        with_columns(["a", "b"], pd.DataFrame({"a": [1]}))
