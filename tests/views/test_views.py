import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from textviews import InputError, MultiViewClassifier, load
from textviews._utils.linalg import principal_axes
from textviews.views import Doc2VecView, LdaView, TfidfView
from textviews.views.store.neighbors import N_NEIGHBORS, nearest

VIEWS = [TfidfView(), LdaView(), pytest.param(Doc2VecView(), marks=pytest.mark.gensim)]
each_view = pytest.mark.parametrize("view", VIEWS, ids=repr)


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@each_view
def test_a_view_carries_the_classes_through_a_pipeline(view, tickets, answers):
    pipeline = make_pipeline(view, MaxAbsScaler(), LogisticRegression(max_iter=500))
    assert cross_val_score(pipeline, tickets["text"], answers, cv=2).mean() > 0.4  # chance: 0.22


@each_view
def test_a_text_has_the_same_features_in_any_batch(view, tickets):
    view = clone(view)
    together = dense(view.fit_transform(tickets["text"]))
    for row in (0, 77, 599):
        np.testing.assert_array_equal(
            dense(view.transform([tickets["text"][row]]))[0], together[row]
        )


@each_view
def test_a_text_with_no_known_word_has_no_features(view, tickets):
    view = clone(view).fit(["", *tickets["text"]])
    assert not dense(view.transform(["", None, "zzxq wvvk!", "???"])).any()


@pytest.mark.parametrize("make", [LdaView, pytest.param(Doc2VecView, marks=pytest.mark.gensim)])
def test_dimensions_follow_the_corpus_unless_given(make, tickets):
    small, large = (make().fit(tickets["text"][:n]).n_components_ for n in (30, 600))
    assert small < large
    assert make(7).fit_transform(tickets["text"]).shape == (600, 7)


def test_topic_shares_sum_to_one(tickets):
    np.testing.assert_allclose(LdaView().fit_transform(tickets["text"]).sum(axis=1), 1, rtol=1e-5)


@each_view
def test_every_column_has_a_name_of_its_own(view, tickets):
    with config_context(transform_output="pandas"):
        n_columns = (view := clone(view)).fit_transform(tickets["text"]).shape[1]
    assert len(set(view.get_feature_names_out())) == n_columns


def test_terms_are_named_as_they_were_typed():
    view = TfidfView().fit(["Invoices arrive", "late invoices", "an invoice"])
    names = view.get_feature_names_out()[view.transform(["late invoices"]).indices]
    assert {"invoices", "late", "late invoices", "^late", "~invo"} <= set(names)
    assert "arrive" not in names


def test_topics_are_named_by_their_words():
    random, subjects = np.random.default_rng(0), ["oak elm ash fir yew", "cod eel ray gar koi"]
    texts = [" ".join(random.choice(subjects[row % 2].split(), 4)) for row in range(60)]
    names = LdaView(2).fit(texts).get_feature_names_out()
    found = [sorted(name.split(": ")[1].split(", ")) for name in names]
    assert sorted(found) == sorted(sorted(subject.split()) for subject in subjects)


def test_words_are_never_saved_or_cached_but_come_back_with_the_texts(tickets, tmp_path):
    def lda(model):
        return model.featurizer_.views["lda"].transformer

    model = MultiViewClassifier(cache_dir=tmp_path / "cache")
    names = lda(model.fit(tickets["text"], tickets["label"])).get_feature_names_out().tolist()
    assert "company" in " ".join(names)
    model.fit(tickets["text"], tickets["label"]).save(tmp_path / "model")
    assert lda(model).get_feature_names_out().tolist() == names
    written = [path.read_bytes() for path in tmp_path.glob("*/*")]
    assert not any(
        word in data
        for word in (b"subscri", b"company")
        for data in [*written, pickle.dumps(model)]
    )

    loaded = lda(load(tmp_path / "model"))
    assert loaded.get_feature_names_out()[0] == "lda0"
    assert "company" in " ".join(loaded.with_words(tickets["text"]).get_feature_names_out())


def test_emoticons_decide_where_the_words_do_not():
    subjects = ["bus is early", "snow again", "exam today", "snow today", "bus again", "early exam"]
    texts = [f"{subject} {face}" for subject in subjects for face in (":-)", ":(")]
    model = MultiViewClassifier().fit(texts, ["glad", "sorry"] * 3 + [None] * 6)
    assert model.transduction_.tolist() == ["glad", "sorry"] * 6


def test_one_word_answers_are_labelled_like_their_copies():
    fruit = "apple pear plum mango lemon lime grape peach melon cherry fig kiwi"
    tools = "hammer saw drill wrench chisel pliers file clamp axe spade rake knife"
    labels = {"apple": "fruit", "pear": "fruit", "hammer": "tool", "saw": "tool"}
    words = f"{fruit} {tools}".split()
    model = MultiViewClassifier().fit(words * 2, [*map(labels.get, words), *[None] * len(words)])
    for word, label in labels.items():
        assert model.transduction_[len(words) + words.index(word)] == label
    assert model.predict(["Apples", "HAMMER"]).tolist() == ["fruit", "tool"]


def test_a_column_of_ids_is_not_taken_for_one_word_answers():
    with pytest.raises(InputError, match="no words in common"):
        TfidfView().fit([f"ticket{n}" for n in range(50)])


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the locale does not set paths")
@pytest.mark.gensim
def test_doc2vec_is_the_same_where_the_temporary_folder_is_not_utf8(tmp_path):
    texts = ["the app crashes", "refund the fee", "the app fee"]
    (folder := tmp_path / os.fsdecode(b"Zo\xeb")).mkdir()
    code = f"import textviews.views as v; print(v.Doc2VecView().fit_transform({texts}).tolist())"
    env = {**os.environ, "TMPDIR": str(folder), "LC_ALL": "C", "PYTHONUTF8": "0"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True, timeout=120)
    assert printed.strip() == str(Doc2VecView().fit_transform(texts).tolist())


@pytest.mark.parametrize("n_vectors", [1, 5, 63, 700])
def test_neighbours_equal_a_full_sort(n_vectors):
    vectors = np.random.default_rng(n_vectors).standard_normal((n_vectors, 8), dtype=np.float32)
    similarity = vectors @ vectors.T
    np.fill_diagonal(similarity, 0)
    for row, found in enumerate(nearest(vectors, np.arange(n_vectors), n_jobs=2)):
        best = np.argsort(-similarity[row])[:N_NEIGHBORS]
        assert found[found >= 0].tolist() == best[similarity[row, best] > 0].tolist()


def test_principal_axes_equal_the_exact_svd_at_low_rank():
    random = np.random.default_rng(0)
    X = (random.standard_normal((80, 5)) @ random.standard_normal((5, 200))).astype(np.float32)
    axes, strengths = principal_axes(sparse.csr_array(X), 5, random)
    _, exact_strengths, exact_axes = np.linalg.svd(X)
    np.testing.assert_allclose(strengths, exact_strengths[:5], rtol=1e-3)
    np.testing.assert_allclose(abs(exact_axes[:5] @ axes), np.eye(5), atol=1e-2)


@pytest.mark.gensim
def test_doc2vec_is_given_the_tables_that_gensim_would_build():
    from gensim.models.doc2vec import Doc2Vec

    from textviews.views.doc2vec import _set_vocabulary

    frequency = np.random.default_rng(0).zipf(1.5, 300)
    theirs, ours = Doc2Vec(dm=0, min_count=1, sorted_vocab=0), Doc2Vec(dm=0)
    theirs.build_vocab_from_freq({str(n): int(count) for n, count in enumerate(frequency)})
    _set_vocabulary(ours, frequency)
    np.testing.assert_allclose(ours.cum_table, theirs.cum_table, rtol=1e-6)
    np.testing.assert_allclose(*(each.wv.expandos["sample_int"] for each in (ours, theirs)), 1e-6)
