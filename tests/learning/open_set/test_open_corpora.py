import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import textviews
from textviews import MultiViewClassifier

NAMES = {0: "a", 1: "b", 2: "c"}


@pytest.fixture(scope="module")
def inbox(write, first_labels):
    """Three labelled topics, and three others."""
    texts, topics = write([120, 120, 120, 150, 100, 60])
    return texts, topics, first_labels(topics, NAMES)


@pytest.fixture(scope="module")
def model(inbox):
    return MultiViewClassifier().fit(inbox[0], inbox[2])


def test_documents_of_no_class_are_novel_and_teach_no_class(inbox, model):
    topics = inbox[1]
    assert np.mean((model.novelty_ > 0.5) == (topics > 2)) > 0.95
    assert model.confidence_[topics > 2].mean() < 0.1
    assert np.mean(model.labeled_iter_[topics > 2] == -1) > 0.95
    assert set(model.transduction_) == {"a", "b", "c"}
    assert model.history_[-1]["shared"] == sum(model.history_[-1]["class_counts"]) < 360


def test_the_estimate_is_about_the_rows_that_were_given_a_class(inbox, model):
    given = (model.novelty_ <= 0.5) & pd.isna(inbox[2])
    truth = pd.Series(inbox[1]).map(NAMES)
    accuracy = np.mean((model.transduction_ == truth)[given])
    assert model.estimate_.accuracy == pytest.approx(accuracy, abs=0.1)


def test_a_saved_model_knows_the_topics_in_new_texts(write, model, tmp_path):
    texts, topics = write([20] * 6, seed=1)
    model.save(tmp_path / "model")
    novelty = textviews.load(tmp_path / "model").predict_novelty(texts)
    np.testing.assert_array_equal(novelty, model.predict_novelty(texts))
    assert np.mean((novelty > 0.5) == (topics > 2)) > 0.95


def test_an_outlier_needs_review_though_the_corpus_had_no_such_topic(write, first_labels):
    texts, topics = write([100, 100, 100])
    model = MultiViewClassifier().fit(texts, first_labels(topics, NAMES))
    texts, topics = write([20, 20, 20, 40], seed=1)
    needs_review = model.assess(texts).confidence < 0.8
    assert needs_review[topics == 3].mean() > 0.7
    assert needs_review[topics < 3].mean() < 0.1


def test_closed_gives_every_document_a_class(inbox):
    model = MultiViewClassifier(closed=True).fit(inbox[0], inbox[2])
    assert not model.novelty_.any()
    assert model.history_[-1]["shared"] > 550


@pytest.mark.parametrize(
    ("sizes", "each"), [([100] * 4, 10), ([500, 60, 30, 30], 10), ([80] * 5, 2)]
)
def test_a_corpus_with_every_class_labelled_has_no_new_topic(write, first_labels, sizes, each):
    texts, topics = write(sizes)
    labels = first_labels(topics, dict(enumerate("abcde")), each)
    assert np.mean(MultiViewClassifier().fit(texts, labels).novelty_ > 0.5) < 0.01


def test_a_tiny_corpus_has_no_new_topic():
    texts = ["app crashes", "wrong invoice", "the app freezes", "send the invoice", "app is slow"]
    model = MultiViewClassifier().fit(texts, ["bug", "billing", None, None, None])
    assert model.novelty_.max() < 0.5


def test_your_own_classifier_learns_the_topics_too(inbox):
    own = {"lda": LogisticRegression(class_weight={"a": 2})}
    model = MultiViewClassifier(classifiers=own).fit(inbox[0], inbox[2])
    assert np.mean((model.novelty_ > 0.5) == (inbox[1] > 2)) > 0.95


@pytest.mark.parametrize(("name", "n_labels"), [("기타", 8), ("(none)", 1)])
def test_a_catch_all_gets_the_topics_that_it_has_no_example_of(write, first_labels, name, n_labels):
    texts, topics = write([60] * 18)
    labels = first_labels(topics, dict(enumerate("abcd")))
    labels[240 + 60 * np.arange(n_labels)] = name
    model = MultiViewClassifier(other_class=name).fit(texts, labels)
    assert np.mean((model.transduction_ == name) == (topics > 3)) > 0.93
    assert not model.novelty_.any()


def test_a_rare_class_does_not_swell(write, first_labels):
    texts, topics = write([25] + [30] * 50)
    labels = first_labels(topics, {0: "rare"})
    labels[25 + 30 * np.arange(20)] = "rest"
    found = MultiViewClassifier(other_class="rest").fit(texts, labels).transduction_ == "rare"
    assert found[:25].mean() > 0.9
    assert found[25:].sum() < 10


def test_the_topics_are_listed_and_asked_about_first(inbox):
    texts, topics, labels = inbox
    table = pd.DataFrame({"id": range(len(texts)), "text": texts, "label": labels})
    result = textviews.label(table)
    novel = result[result["review_reason"] == "new topic"]
    assert novel["predicted_label"].isna().all()
    assert set(novel["label_source"]) == {"none"}

    listed = result.attrs["topics"]
    assert [topic["size"] for topic in listed] == pytest.approx([150, 100, 60], abs=15)
    for topic, number in zip(listed, (3, 4, 5), strict=True):
        users = table["text"].str.contains(topic["words"][0])
        assert set(topics[users]) == {number}

    first = textviews.suggest(table, n=12).head(6)
    assert set(first["reason"]) == {"new topic"}
    assert set(topics[first["id"].astype(int)]) == {3, 4, 5}
