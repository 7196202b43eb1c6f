import numpy as np
import pytest

from textviews import MultiViewClassifier, load
from textviews.views.store import FeatureStore

NEW = ["You charged my card twice", "zzxq", ""]


@pytest.fixture
def model(fitted, tmp_path):
    fitted.save(tmp_path)
    return load(tmp_path)


def test_a_carried_model_keeps_its_answers_and_predicts_only_new_texts(model, tickets):
    kept = np.arange(599, 199, -1)
    texts, labels = [*tickets["text"][kept], *NEW], [*tickets["label"][kept], None, None, None]
    store = FeatureStore(model.featurizer_)
    carried = model.carried(texts, labels, store=store)

    assert store.n_featurized == len(NEW)
    expected = np.r_[model.label_distributions_[kept], model.predict_proba(NEW)]
    np.testing.assert_array_equal(carried.label_distributions_, expected)
    np.testing.assert_array_equal(carried.predict_proba(texts), model.predict_proba(texts))
    assert carried.labeled_iter_.tolist() == [*model.labeled_iter_[kept], -1, -1, -1]
    assert len(model.transduction_) == 600


def test_evidence_and_examples_follow_their_rows_unless_the_label_changed(model, tickets):
    rows = tickets[::-1].reset_index(drop=True)
    changed = rows.index[rows["label"] == "bug"][0]
    rows.loc[changed, "label"] = "billing"
    store = FeatureStore(model.featurizer_)
    carried = model.carried(rows["text"], rows["label"], store=store, ids=rows["id"])

    assert carried.transduction_[changed] == "billing"
    assert carried.evidence_.rows.tolist() == [
        r for r in 599 - model.evidence_.rows if r != changed
    ]
    examples = rows.dropna().drop(changed)
    assert carried.explain(examples["text"])["nearest"].tolist() == examples["id"].tolist()


def test_averaging_touches_only_the_given_rows_of_a_copy(fitted, tickets):
    other = MultiViewClassifier(["tfidf"]).fit(tickets["text"], tickets["label"])
    before, rows = other.label_distributions_.copy(), np.arange(600) < 300
    averaged = other.averaged_with(fitted, rows)
    expected = np.where(rows[:, None], (before + fitted.label_distributions_) / 2, before)
    np.testing.assert_array_equal(averaged.label_distributions_, expected)
    np.testing.assert_allclose(averaged.confidence_, expected.max(axis=1) * (1 - averaged.novelty_))
    np.testing.assert_array_equal(other.label_distributions_, before)
