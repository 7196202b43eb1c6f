import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator

from textviews.errors import InputError
from textviews.learning.labels import PartlyLabeledMixin, encode_labels


@pytest.mark.parametrize(
    ("y", "classes", "kind"),
    [
        *[(["b", gap, "a"], ["a", "b"], "U") for gap in (None, np.nan, pd.NA, "", -1)],
        (np.array(["b", "", "a"]), ["a", "b"], "U"),
        (np.array(["b", -1, "a"], dtype=object), ["a", "b"], "U"),
        (pd.Series(["b", None, "a"], index=[7, 3, 5], dtype="string"), ["a", "b"], "U"),
        (pd.Series(pd.Categorical(["b", None, "a"], ["z", "b", "a"])), ["a", "b"], "U"),
        (["1", None, "-1"], ["-1", "1"], "U"),
        ([10, None, 9], [9, 10], "i"),
        ((10, -1, 9), [9, 10], "i"),
        (np.array([10, -1, 9], dtype=np.int8), [9, 10], "i"),
        (pd.Series([10, None, 9], dtype="Int64"), [9, 10], "i"),
        (pd.Categorical([10, None, 9]), [9, 10], "i"),
        (pd.Series([10, None, 9], dtype="int64[pyarrow]"), [9, 10], "i"),
        (np.array([1.0, np.nan, 0.0]), [0, 1], "f"),
        (np.array([1.0, -1.0, 0.0]), [0, 1], "f"),
        ([True, None, False], [False, True], "b"),
        (pd.Series([True, None, False], dtype="boolean"), [False, True], "b"),
    ],
)
def test_every_usual_way_to_leave_a_row_unlabelled_is_understood(y, classes, kind):
    before = repr(y)
    found, codes = encode_labels(y)
    assert (found.tolist(), found.dtype.kind, codes.tolist()) == (classes, kind, [1, -1, 0])
    assert repr(y) == before


@pytest.mark.parametrize(
    ("y", "unlabeled", "classes", "codes"),
    [
        ([1, -1, None], None, [-1, 1], [1, 0, -1]),
        ([1, -1, None], pd.NA, [-1, 1], [1, 0, -1]),
        ([1, -1, None, 0], -1, [0, 1], [1, -1, -1, 0]),
        ([1, -1, 0], 0, [-1, 1], [1, 0, -1]),
        (["a", "?", "b", None], "?", ["a", "b"], [0, -1, 1, -1]),
        ([1, "?", 2], "?", [1, 2], [0, -1, 1]),
    ],
)
def test_the_marker_can_be_named(y, unlabeled, classes, codes):
    assert [part.tolist() for part in encode_labels(y, unlabeled)] == [classes, codes]


@pytest.mark.parametrize(
    ("y", "remedy"),
    [
        ([0, 1, -1, None], "both missing values and -1"),
        (["a", "b", -1, ""], "both missing values and -1"),
        ([], "No row has a label"),
        ([None, ""], "No row has a label"),
        (["a", None, "a"], r"Only one class, 'a'.*another class\.$"),
        ([1, -1, 1], "if -1 is a class, pass unlabeled=None"),
        (["a", 2], "mix text"),
        ([0.5, 1.0], "continuous"),
        ([np.inf, 1.0], "continuous"),
        (np.array(["a", -1, "b"]), "unlabeled='-1'"),
        (np.array(["a", np.nan, "b"]), "unlabeled='nan'"),
        ([[0, 1], [1, 0]], "one label a row"),
        (None, "y is None"),
    ],
)
def test_unusable_labels_are_refused_with_a_remedy(y, remedy):
    with pytest.raises(InputError, match=remedy):
        encode_labels(y)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.none() | st.text("abé-1 ", max_size=2)))
def test_decoding_gives_the_labels_back(labels):
    y = [*labels, "x", "y"]
    classes, codes = encode_labels(y)
    assert [classes[code] if code >= 0 else None for code in codes] == [v or None for v in y]
    assert classes.tolist() == sorted({value for value in y if value})


class Echo(PartlyLabeledMixin, BaseEstimator):
    unlabeled = "auto"

    def predict(self, X):
        return np.array(X)


def test_score_skips_unlabelled_rows():
    predicted, y = ["a", "a", "b", "b"], ["a", None, "a", ""]
    assert Echo().score(predicted, y) == 0.5
    assert Echo().score(predicted, y, sample_weight=[3, 9, 1, 9]) == 0.75
