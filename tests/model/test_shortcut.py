"""Beyond the sample, a pretrained view reads only the texts that the quick views doubt."""

import numpy as np
import pytest

from textviews import MultiViewClassifier, load
from textviews.views.base import PretrainedView
from textviews.views.choices import get_default_views
from textviews.views.store import features as store

SAMPLE, N_TEXTS = 1200, 2000


class Reader(PretrainedView):
    """Knows each text's class from a sign that tokens drop, and notes what it is given."""

    prior_weight, n_components_, read = 12.0, 4, []

    def fit(self, X, y=None):
        self.is_fitted_ = True
        return self

    def embed(self, text):
        self.read.append(text)
        noise = np.random.default_rng(list(text.encode())).normal(0, 0.15, 4)
        return np.eye(4)[int(text[0] == "~")] + noise

    def vector_recipe(self):
        return []


def corpus(share_with_cue):
    """Only some texts have a word that gives their class away."""
    random = np.random.default_rng(0)
    truth = random.integers(2, size=N_TEXTS)
    cues = np.where(random.random(N_TEXTS) < share_with_cue, np.array(["fine", "poor"])[truth], "")
    fillers = random.choice([f"w{n}x" for n in range(40)], (N_TEXTS, 3))
    rows = enumerate(zip(truth, cues, fillers, strict=True))
    return [f"{'~' * kind} {cue} {' '.join(words)} {n}" for n, (kind, cue, words) in rows], truth


def fit(texts, y):
    Reader.read.clear()
    return MultiViewClassifier(["tfidf", get_default_views()[-1], Reader()], closed=True).fit(
        texts, y
    )


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(store, "SAMPLE_SIZE", SAMPLE)


@pytest.mark.parametrize(("share_with_cue", "least", "most"), [(0.9, 0.03, 0.2), (0.3, 0.5, 0.8)])
def test_the_encoder_reads_as_much_as_the_quick_views_leave_in_doubt(share_with_cue, least, most):
    texts, truth = corpus(share_with_cue)
    model = fit(texts, np.where(np.arange(N_TEXTS) < 40, truth, -1))
    assert least < (len(set(Reader.read)) - SAMPLE) / (N_TEXTS - SAMPLE) < most
    assert np.mean(model.transduction_ == truth) > 0.98


def test_a_text_gets_one_answer_in_any_batch_and_from_a_saved_model(tmp_path):
    texts, truth = corpus(0.8)
    model = fit(texts, np.where(np.arange(N_TEXTS) < 40, truth, -1))
    model.save(tmp_path)
    loaded = load(tmp_path, trusted=[Reader])
    expected = np.r_[model.predict_proba(texts[:40]), model.label_distributions_[40:]]
    np.testing.assert_allclose(loaded.predict_proba(texts), expected, atol=1e-5)
    alone = np.vstack([loaded.predict_proba([text]) for text in texts[40:100]])
    np.testing.assert_array_equal(alone, loaded.predict_proba(texts)[40:100])


def test_tags_take_the_shortcut_too():
    texts, truth = corpus(0.9)
    tags = [[["good"], ["bad", "urgent"]][kind] for kind in truth]
    model = fit(texts, tags[:60] + [None] * (N_TEXTS - 60))
    assert len(set(Reader.read)) < 0.8 * N_TEXTS
    assert (
        np.mean([got == want for got, want in zip(model.transduction_, tags, strict=True)]) > 0.97
    )


def test_explaining_encodes_nothing_more():
    texts, truth = corpus(0.9)
    model = fit(texts, np.where(np.arange(N_TEXTS) < 40, truth, -1))
    Reader.read.clear()
    rows = model.explain(texts)
    assert not Reader.read
    assert np.mean(truth[rows["nearest"].astype(int)] == truth) > 0.7
