import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from textviews import InputError, MultiViewClassifier
from textviews.settings import METHODS

NEW_TEXTS = ["You charged my card twice", "The app crashes on start", "I forgot my password"]


def fit(frame, **options):
    return MultiViewClassifier(**options).fit(frame["text"], frame["label"])


def accuracy(model, answers):
    return np.mean(model.transduction_[: len(answers)] == answers)


def test_it_beats_a_linear_svm_on_the_same_labels(fitted, tickets, answers):
    known = tickets.dropna()
    svm = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(known["text"], known["label"])
    assert accuracy(fitted, answers) > svm.score(tickets["text"], answers) + 0.05


def test_new_texts_get_their_class(fitted):
    assert fitted.predict(NEW_TEXTS).tolist() == ["billing", "bug", "account_access"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_labels_all_and_keeps_human_labels(tickets, answers, method):
    tickets.loc[tickets["label"].first_valid_index(), "label"] = "plainly wrong"
    before, human = tickets.copy(), tickets["label"].notna()
    model = fit(tickets, method=method)
    pd.testing.assert_frame_equal(tickets, before)
    assert model.transduction_[human].tolist() == tickets["label"][human].tolist()
    assert ((model.labeled_iter_ == 0) == human).all()
    assert (model.confidence_[human] == 1).all()
    assert accuracy(model, answers) > 0.35
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.predict_proba(NEW_TEXTS).sum(axis=1), 1, rtol=1e-5)


def test_the_history_tells_each_round(fitted):
    shared = [record["shared"] for record in fitted.history_]
    assert shared == sorted(set(shared))
    assert shared[0] == np.sum(fitted.labeled_iter_ == 1)
    assert all(sum(each["class_counts"]) == each["shared"] for each in fitted.history_)
    assert all(0 < each["agreement"] < 1 for each in fitted.history_)
    assert fitted.termination_condition_ == "max_rounds"


def test_no_rounds_share_nothing(tickets):
    model = fit(tickets, max_rounds=0)
    assert (model.history_, set(model.labeled_iter_)) == ([], {0, -1})


def test_order_and_threads_change_nothing(fitted, tickets):
    shuffled = tickets.sample(frac=1, random_state=0)
    found = fit(shuffled, n_jobs=1).label_distributions_
    np.testing.assert_array_equal(found, fitted.label_distributions_[shuffled.index])


def test_a_text_gets_the_same_prediction_alone_and_in_a_batch(fitted, tickets):
    texts = (tickets["text"][:40] + " again").tolist()
    alone = np.vstack([fitted.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(alone, fitted.predict_proba(texts), rtol=1e-6)


def test_a_fitted_text_gets_its_fitted_answer(fitted, tickets):
    probabilities, unlabeled = fitted.predict_proba(tickets["text"]), tickets["label"].isna()
    np.testing.assert_array_equal(probabilities[unlabeled], fitted.label_distributions_[unlabeled])
    np.testing.assert_array_equal(fitted.predict(tickets["text"]), fitted.transduction_)


def test_a_text_with_no_known_word_is_never_shared_and_gets_the_class_shares(tickets):
    model = fit(pd.concat([tickets, pd.DataFrame({"text": ["", None, "zzxq wvvk!"]})]))
    assert model.labeled_iter_[-3:].tolist() == [-1] * 3
    np.testing.assert_allclose(model.label_distributions_[-3:], [model.class_shares_] * 3)
    np.testing.assert_allclose(model.predict_proba(["qqqj"])[0], model.class_shares_)


def test_copies_of_a_text_keep_their_own_labels_and_lend_the_commonest(tickets):
    labels = ["how_to", "bug", None, "bug"]
    model = fit(pd.concat([tickets, pd.DataFrame({"text": "refund please", "label": labels})]))
    assert model.transduction_[-4:].tolist() == ["how_to", "bug", "bug", "bug"]
    assert model.predict(["refund please"]).tolist() == ["bug"]


@pytest.mark.parametrize("method", ["co-training", "propagation"])
def test_a_label_on_a_text_with_no_known_word_teaches_nothing(tickets, method):
    extra = pd.DataFrame({"text": ["", "zzxq", "", " "], "label": ["junk", "bug", None, None]})
    model = fit(pd.concat([tickets, extra]), method=method)
    assert model.transduction_[600:602].tolist() == ["junk", "bug"]
    assert np.mean(model.transduction_ == "bug") < 0.4
    assert "junk" not in [*model.transduction_[:600], *model.predict([*NEW_TEXTS, ""])]
    assert not model.assessment_.known[602:].any()
    assert not model.assess([""]).known.any()


@pytest.mark.parametrize("method", METHODS)
def test_long_codes_and_single_examples_tell_classes_apart(method):
    texts = [f"error {code} {word}" for word in "abcdefghijkl" for code in (1001, 5003)]
    model = MultiViewClassifier(method=method).fit(texts, ["auth", "server", *[None] * 22])
    assert np.isfinite(model.confidence_).all()
    if method == "co-training":
        assert model.transduction_.tolist() == ["auth", "server"] * 12


def test_every_row_may_have_a_label(tickets, answers):
    model = fit(tickets.assign(label=answers))
    assert (accuracy(model, answers), model.termination_condition_) == (1, "all_labeled")
    assert model.predict(NEW_TEXTS).tolist() == ["billing", "bug", "account_access"]


def test_labels_beyond_what_is_learned_from_are_kept(tickets, answers, monkeypatch):
    monkeypatch.setattr("textviews.views.store.features.SAMPLE_SIZE", 200)
    monkeypatch.setattr("textviews.model.fitting.MAX_EXAMPLES", 60)
    answers[599] = "rare"
    model = fit(tickets.assign(label=answers))
    assert accuracy(model, answers) == 1
    assert 199 <= len(model.evidence_.rows) <= 260


@pytest.mark.parametrize("seed", range(12))
def test_tiny_corpora_with_few_labels_give_finite_answers(tickets, answers, seed):
    random = np.random.default_rng(seed)
    rows = random.choice(600, [3, 8, 20, 45][seed % 4])
    labels = np.where(random.random(len(rows)) < 0.2, answers[rows], None)
    texts = [*tickets["text"][rows], "the fee for the plan", "the app will crash"]
    model = MultiViewClassifier().fit(texts, [*labels, "one", "two"])
    assert model.transduction_[-2:].tolist() == ["one", "two"]
    assert np.isfinite([*model.confidence_, *model.predict_proba(NEW_TEXTS).ravel()]).all()


def test_hundreds_of_classes_are_told_apart():
    random, truth = np.random.default_rng(0), np.arange(2000) % 200
    texts = [" ".join(f"c{c}w{w}" for w in random.integers(8, size=6)) for c in truth]
    model = MultiViewClassifier().fit(texts, np.where(np.arange(2000) < 400, truth, -1))
    assert accuracy(model, truth) > 0.97


def test_a_five_megabyte_document_is_labelled(tickets):
    long = pd.DataFrame({"text": ["The invoice charged my card twice, refund it. " * 110_000]})
    assert fit(pd.concat([tickets, long])).transduction_[-1] == "billing"


@pytest.mark.parametrize("cached", [False, True])
def test_a_corpus_larger_than_the_sample_is_predicted(
    tickets, answers, monkeypatch, tmp_path, cached
):
    monkeypatch.setattr("textviews.views.store.features.SAMPLE_SIZE", 400)
    model = fit(tickets, cache_dir=tmp_path if cached else None)
    assert len(model.evidence_.rows) == 48
    assert 300 < np.sum(model.labeled_iter_ > 0) <= 400
    assert np.mean((model.transduction_ == answers)[model.labeled_iter_ < 0]) > 0.55
    np.testing.assert_array_equal(model.confidence_, fit(tickets).confidence_)


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.DataFrame])
def test_texts_come_in_any_container(fitted, container):
    assert fitted.predict(container(NEW_TEXTS)).tolist() == fitted.predict(NEW_TEXTS).tolist()


def test_it_works_with_scikit_learns_tools(fitted, tickets, answers):
    assert clone(fitted).get_params() == fitted.get_params()
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.predict_proba(NEW_TEXTS), fitted.predict_proba(NEW_TEXTS))
    codes = np.where(answers.index % 3, -1, pd.factorize(answers)[0])
    pipeline = make_pipeline(FunctionTransformer(lambda texts: texts.str.upper()), clone(fitted))
    assert cross_val_score(pipeline, tickets["text"], codes, cv=2).min() > 0.45


@pytest.mark.gensim
def test_a_useless_view_does_no_harm(fitted, tickets, answers):
    noise = FunctionTransformer(
        lambda texts: np.random.default_rng(0).normal(size=(len(texts), 30))
    )
    model = fit(tickets, views=("tfidf", "lda", "doc2vec", ("noise", noise)))
    assert model.view_weights_["noise"] < 0.05
    assert accuracy(model, answers) > accuracy(fitted, answers) - 0.02


@pytest.mark.parametrize(
    "options",
    [
        {"views": [HashingVectorizer(n_features=2**12), "lda"]},
        {"classifiers": {"tfidf": LinearSVC(), "lda": MultinomialNB()}},
        pytest.param(
            {"classifiers": {"doc2vec": LogisticRegression(class_weight={"bug": 2})}},
            marks=pytest.mark.gensim,
        ),
    ],
    ids=repr,
)
def test_users_views_and_classifiers_take_part(fitted, tickets, answers, options):
    model = fit(tickets, **options)
    assert accuracy(model, answers) > 0.5
    assert not np.allclose(model.predict_proba(NEW_TEXTS), fitted.predict_proba(NEW_TEXTS))


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        (["a b", "a c"], [None, None], {}, "No row has a label"),
        (["a b", "a c"], ["x", None], {}, "Only one class"),
        (["a b", "a c"], ["x", "y", None], {}, "y has 3 rows but X has 2"),
        ("a b", ["x"], {}, "list of texts"),
        (["a b", 7], ["x", "y"], {}, "Document 1 is of type int"),
        (["a b", "\ud800"], ["x", "y"], {}, "lone surrogate"),
        (["a b", "a b"], ["x", "y"], {}, "same text"),
        (["", "..."], ["x", "y"], {}, "no words"),
        (["a b", "", "a"], ["x", "y", None], {}, "Every example of 'y' is empty"),
        (["a b", "a c"], ["x", "y"], {"views": [TfidfVectorizer(vocabulary=["zz"])]}, "only zeros"),
        pytest.param(
            ["a b", "a c"],
            ["x", "y"],
            {"classifiers": {"doc2vec": MultinomialNB()}},
            "NB.. failed",
            marks=pytest.mark.gensim,
        ),
        (["a b", "a c"], ["x", "y"], {"views": ["bert"]}, "'bert' is not a view"),
        (["a b", "a c"], ["x", "y"], {"views": ["lda", "lda"]}, "no name twice"),
        (["a b", "a c"], ["x", "y"], {"method": "magic"}, "method must be one of"),
        (["a b", "a c"], ["x", "y"], {"max_rounds": -1}, "max_rounds"),
        (["a b", "a c"], ["x", "y"], {"n_jobs": 0}, "n_jobs"),
        (["a b", "a c"], ["x", "y"], {"random_state": -1}, "random_state"),
        (["a b", "a c"], ["x", "y"], {"classifiers": {"lsa": LinearSVC()}}, "not 'lsa'"),
    ],
)
def test_bad_input_is_named(texts, labels, options, message):
    with pytest.raises(InputError, match=message):
        MultiViewClassifier(**options).fit(texts, labels)


def test_a_one_word_answer_that_shares_nothing_with_another_gets_no_guess():
    words = ["apple", "apples", "hammer", "hammers", "kiwi", "saw", "fig", "drill", "plum", "axe"]
    model = MultiViewClassifier().fit(words * 2, ["fruit", None, "tool", *[None] * 17])
    assert model.assessment_.known[:5].tolist() == [True, True, True, True, False]
