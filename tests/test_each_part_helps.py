"""Each test fails if one part of the method stops learning, on a corpus generated to need it."""

import numpy as np
import pytest
from sklearn.preprocessing import FunctionTransformer

from textviews import MultiViewClassifier
from textviews.learning.cotraining.weights import weigh_views
from textviews.views import Doc2VecView, LdaView, TfidfView

seeds = pytest.mark.parametrize("seed", range(2))


def spell(numbers):
    """Return words that share no stem and, with four letters, hardly a piece."""
    letters = "bcdfghjklmnpqrtvwxz"
    return ["".join(letters[n * 7919 // 19**i % 19] for i in range(4)) for n in numbers]


def corpus(seed, *, n=1200, shares=(0.25,) * 4, words=100, length=12, on_topic=0.3):
    """Return texts and classes. A word is from the class's own ``words``, or else from anyone's."""
    random = np.random.default_rng(seed)
    truth = random.choice(len(shares), n, p=shares)
    anyones = random.integers(len(shares), size=(n, length))
    topics = np.where(random.random((n, length)) < on_topic, truth[:, None], anyones)
    numbers = topics * words + random.integers(words, size=(n, length))
    return [" ".join(spell(row)) for row in numbers.tolist()], truth


def first_of_each(truth, n):
    y = np.full(len(truth), -1)
    for code in set(truth):
        y[np.flatnonzero(truth == code)[:n]] = code
    return y


def accuracy(found, truth, y):
    return np.mean((found == truth)[y < 0])


@seeds
def test_sharing_beats_the_human_labels_alone(seed):
    texts, truth = corpus(seed, on_topic=0.45)
    y = first_of_each(truth, 6)
    shared, alone = (
        MultiViewClassifier(["tfidf"], method=method).fit(texts, y)
        for method in ("co-training", "no-sharing")
    )
    assert accuracy(shared.transduction_, truth, y) > accuracy(alone.transduction_, truth, y) + 0.08
    new, classes = corpus(seed + 100, n=400, on_topic=0.45)
    assert shared.score(new, classes) > alone.score(new, classes) + 0.08


@seeds
def test_neighbors_make_fitted_texts_more_accurate_than_new_ones(seed):
    texts, truth = corpus(seed, on_topic=0.7, length=8)
    y = first_of_each(truth, 4)
    model = MultiViewClassifier(["tfidf"], method="no-sharing").fit(texts, y)
    new, classes = corpus(seed + 100, on_topic=0.7, length=8)
    assert accuracy(model.transduction_, truth, y) > model.score(new, classes) + 0.04


@seeds
@pytest.mark.parametrize("method", ["no-sharing", "co-training"])
def test_equal_numbers_of_labels_do_not_even_out_a_skewed_corpus(seed, method):
    shares = (0.75, 0.15, 0.1)
    texts, truth = corpus(seed, shares=shares, words=30, on_topic=0.6)
    model = MultiViewClassifier(method=method).fit(texts, first_of_each(truth, 15))
    np.testing.assert_allclose(model.class_shares_, shares, atol=0.1)
    np.testing.assert_allclose(np.bincount(model.transduction_) / len(texts), shares, atol=0.06)


@seeds
@pytest.mark.parametrize("on_topic", [0.05, 0.3, 0.7])
def test_confidence_follows_accuracy_from_hopeless_corpora_to_easy_ones(seed, on_topic):
    texts, truth = corpus(seed, n=2000, words=30, on_topic=on_topic)
    y = first_of_each(truth, 150)
    model = MultiViewClassifier(["tfidf"], method="no-sharing", closed=True).fit(texts, y)
    assert model.confidence_[y < 0].mean() == pytest.approx(
        accuracy(model.transduction_, truth, y), abs=0.08
    )


@seeds
def test_a_view_of_noise_loses_its_vote(seed):
    texts, truth = corpus(seed, n=400, words=30, on_topic=0.6)
    noise = FunctionTransformer(lambda X: np.random.default_rng(0).normal(size=(len(X), 20)))
    model = MultiViewClassifier(["lda", ("noise", noise)]).fit(texts, first_of_each(truth, 15))
    assert model.view_weights_["noise"] < 0.1


@pytest.mark.gensim
def test_view_weights_are_shares_of_the_vote_with_the_term_students_extra_weight():
    texts, truth = corpus(0, n=400, words=30, on_topic=0.6)
    shared, alone = (
        MultiViewClassifier(method=method).fit(texts, first_of_each(truth, 10)).view_weights_
        for method in ("co-training", "no-sharing")
    )
    assert sum(shared.values()) == pytest.approx(1) == sum(alone.values())
    assert alone["tfidf"] < 0.5 < 0.6 < shared["tfidf"]


def test_held_out_runs_weigh_the_views_without_the_hidden_labels(monkeypatch):
    seen = []

    def counting(scores, codes, *others):
        seen.append(len(codes))
        return weigh_views(scores, codes, *others)

    monkeypatch.setattr("textviews.learning.cotraining.method.weigh_views", counting)
    texts, truth = corpus(0, n=200, words=30, on_topic=0.6)
    MultiViewClassifier(closed=True, n_jobs=1).fit(texts, first_of_each(truth, 10))
    assert seen.count(30) == 4


def separation(view, words=30):
    """Return how much more alike two words are if they are of one topic."""
    vectors = view.transform(spell(range(4 * words)))
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    topics = np.arange(4 * words) // words
    same, likeness = topics[:, None] == topics, vectors @ vectors.T
    return likeness[same & ~np.eye(len(topics), dtype=bool)].mean() - likeness[~same].mean()


@seeds
def test_lda_sorts_words_into_topics_better_than_the_clusters_that_it_starts_from(seed):
    texts, _ = corpus(seed, n=600, words=30, length=20, on_topic=0.5)
    refined, start = (separation(view.fit(texts)) for view in (LdaView(4), LdaView(4, max_iter=0)))
    assert refined > start + 0.06 > 0.4


@seeds
@pytest.mark.gensim
def test_doc2vec_gives_words_of_one_topic_like_vectors(seed):
    texts, _ = corpus(seed, n=600, words=30, length=20, on_topic=0.7)
    assert separation(Doc2VecView(8).fit(texts)) > 0.7


def test_tfidf_lets_a_rare_word_outweigh_a_common_one():
    texts = [f"the {word}" for word in spell(range(20))] * 2
    rare = texts[0].split()[1]
    both, common, alone = TfidfView().fit(texts).transform([f"{rare} the", "the", rare]).toarray()
    assert both @ alone > 2.5 * (both @ common)
