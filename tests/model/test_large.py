"""A corpus that is larger than the sample, and fits that reuse an earlier one's evidence."""

import numpy as np
import pytest

from textviews import InputError, MultiViewClassifier, fit, load
from textviews.settings import Settings
from textviews.views.store import features as store
from textviews.views.store import neighbors
from textviews.workflow import Workspace


@pytest.fixture
def large(tickets, monkeypatch):
    monkeypatch.setattr(store, "SAMPLE_SIZE", 150)
    return MultiViewClassifier().fit(tickets["text"], tickets["label"])


def test_a_saved_model_predicts_again_the_rows_that_it_does_not_keep(large, tickets, tmp_path):
    large.save(tmp_path / "first")
    load(tmp_path / "first").save(tmp_path / "second")
    loaded = load(tmp_path / "second")
    assert len(loaded.results_.assessment) <= 150 + 48
    assert not hasattr(loaded, "transduction_")
    with pytest.raises(InputError, match="without all its rows"):
        loaded.save(tmp_path / "third", all_rows=True)
    probabilities, unlabeled = loaded.predict_proba(tickets["text"]), tickets["label"].isna()
    np.testing.assert_array_equal(probabilities[unlabeled], large.label_distributions_[unlabeled])
    np.testing.assert_array_equal(probabilities, large.predict_proba(tickets["text"]))

    views = store.FeatureStore(loaded.featurizer_)
    carried = loaded.carried(tickets["text"], tickets["label"], store=views)
    np.testing.assert_array_equal(carried.confidence_, large.confidence_)
    np.testing.assert_array_equal(carried.evidence_.rows, large.evidence_.rows)


def test_all_rows_can_be_saved(large, tmp_path):
    large.save(tmp_path, all_rows=True)
    np.testing.assert_array_equal(load(tmp_path).confidence_, large.confidence_)


def test_a_search_by_cluster_finds_most_of_the_true_neighbours():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(60, 16))[random.integers(60, size=4000)]
    vectors = (vectors + random.normal(0, 0.7, vectors.shape)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = neighbors.nearest(vectors, np.arange(4000), n_jobs=2)
    exact = neighbors.nearest(vectors, np.arange(500), n_jobs=1)
    assert (exact[:, :, None] == found[:500, None]).any(axis=2).mean() > 0.95
    assert (found != np.arange(4000)[:, None]).all()


def test_its_own_evidence_gives_a_fit_the_same_answers(fitted, tickets):
    again = MultiViewClassifier().fit(tickets["text"], tickets["label"], evidence=fitted.evidence_)
    np.testing.assert_array_equal(again.confidence_, fitted.confidence_)
    with pytest.raises(InputError, match="other rows"):
        again.fit(tickets["text"][::-1], tickets["label"][::-1], evidence=fitted.evidence_)


def test_evidence_is_reused_only_while_few_labels_are_added(tickets, answers):
    earlier, unlabeled = Workspace.open(tickets, Settings()).fit(), tickets["label"].isna()

    def after(labels):
        return Workspace.open(tickets.assign(label=labels), Settings()).following(earlier)

    def with_more(n):
        return tickets["label"].fillna(answers[unlabeled][:n])

    quick = after(with_more(2))
    assert quick.model.estimate_.n_labels == 48
    full = fit(tickets.assign(label=with_more(2))).model
    assert np.mean(quick.model.transduction_ == full.transduction_) > 0.95
    assert after(with_more(10)).model.estimate_.n_labels == 58
    assert after(tickets["label"].replace("bug", "fault")).evidence is None
    assert after(tickets["label"].mask(tickets.index == unlabeled.idxmin())).evidence is None
