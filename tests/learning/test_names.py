"""Classes' names, alone and beside labels."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from textviews import InputError, MultiViewClassifier, load

NAMES = np.array(["garden", "music", "football", "cooking"], object)
LETTERS = "bcdfghjklmnpqrtvwxz"


def spell(number):
    return "".join(LETTERS[number * 7919 // 19**i % 19] for i in range(4))


def corpus(seed=0, *, words=NAMES, on_topic=0.45, n=800):
    """Return texts and their classes' codes. A fifth of a class's texts use its word."""
    random = np.random.default_rng(seed)
    truth, anyones = random.integers(len(words), size=n), random.integers(len(words), size=(n, 12))
    topics = np.where(random.random((n, 12)) < on_topic, truth[:, None], anyones)
    rows = (topics * 60 + random.integers(60, size=(n, 12))).tolist()
    said = np.where(random.random(n) < 0.2, np.array(words)[truth], "")
    texts = [[*map(spell, row), *word.split()] for row, word in zip(rows, said, strict=True)]
    return [" ".join(random.permutation(text)) for text in texts], truth


def some_labels(truth, each, names=NAMES, classes=range(4)):
    y = np.full(len(truth), None)
    for code in classes:
        y[np.flatnonzero(truth == code)[:each]] = names[code]
    return y


def accuracy(model, truth, names=NAMES):
    return np.mean(model.transduction_ == np.array(names)[truth])


def estimator(**options):
    return MultiViewClassifier(n_jobs=1, closed=True, **options)


@pytest.fixture(scope="module")
def plain():
    texts, truth = corpus()
    return texts, truth, estimator().build_views(texts)


def test_names_alone_label_a_corpus_but_are_no_evidence(plain):
    texts, truth, store = plain
    model = estimator(classes=NAMES).fit(texts, store=store)
    assert accuracy(model, truth) > 0.8
    assert len(model.transduction_) == len(texts)
    assert not (model.labeled_iter_ == 0).any()
    assert (model.estimate_, len(model.evidence_.rows), model.view_accuracy_) == (None, 0, {})
    assert "audit" in model.caveats_[0]
    assert model.explain(texts[:1])["examples"].tolist() == [[]]


def test_confidence_from_names_follows_accuracy():
    found = []
    for on_topic in (0.15, 0.6):
        texts, truth = corpus(on_topic=on_topic)
        model = estimator(classes=NAMES).fit(texts)
        assert model.confidence_.max() < 1
        found.append((model.confidence_.mean(), accuracy(model, truth)))
    (low, hard), (high, easy) = found
    assert high > low + 0.1
    assert abs(low - hard) < 0.2
    assert abs(high - easy) < 0.2


@pytest.mark.parametrize("describe", [str, "mostly about {}, really".format, lambda w: [w, "zzz"]])
def test_a_description_speaks_for_a_code(plain, describe):
    texts, truth, store = plain
    model = estimator(classes=dict(enumerate(map(describe, NAMES)))).fit(texts, store=store)
    assert accuracy(model, truth, range(4)) > 0.8


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (
            ["sendemail", "playMusic", "set_alarm", "a.b/chess"],
            ["send email", "music", "alarm", "chess"],
        ),
        (
            ["disappointment", "amusement", "sadness", "C07 anger"],
            ["disappointed", "amused", "sadness", "anger"],
        ),
        (["体育", "经济", "정치", "Музыка"], ["体育新闻", "世界经济", "정치가", "музыка"]),
    ],
)
def test_a_name_is_read_as_the_corpus_writes_it(names, words):
    texts, truth = corpus(words=words)
    assert accuracy(estimator(classes=names).fit(texts), truth, names) > 0.8


def test_a_class_may_have_a_name_and_no_example(plain):
    texts, truth, store = plain
    y = some_labels(truth, 8, classes=range(3))
    model = estimator(classes=["cooking"]).fit(texts, y, store=store)
    assert np.mean(model.transduction_[truth == 3] == "cooking") > 0.7
    assert sorted(model.evidence_.rows) == np.flatnonzero(y).tolist()
    assert np.flatnonzero(model.labeled_iter_ == 0).tolist() == np.flatnonzero(y).tolist()


@pytest.mark.parametrize(("classes", "each"), [(NAMES, 1), (None, 3)])
def test_names_help_when_examples_are_few(classes, each):
    texts, truth = corpus(on_topic=0.3)
    store, codes = estimator().build_views(texts), ["A", "B", "C", "D"]
    named = estimator(classes=classes).fit(texts, some_labels(truth, each), store=store)
    coded = estimator().fit(texts, some_labels(truth, each, codes), store=store)
    assert accuracy(named, truth) > accuracy(coded, truth, codes) + 0.03


def test_misleading_names_are_overruled_by_the_labels(plain):
    texts, truth, store = plain
    wrong, codes = np.roll(NAMES, 1), ["A", "B", "C", "D"]
    named = estimator().fit(texts, some_labels(truth, 6, wrong), store=store)
    coded = estimator().fit(texts, some_labels(truth, 6, codes), store=store)
    assert accuracy(named, truth, wrong) > accuracy(coded, truth, codes) - 0.02


@pytest.mark.parametrize(
    "codes", ["1 2 3 4", "C1 C2 C3 C4", "a b c d", "class_1 class_2 class_3 class_4"]
)
def test_codes_change_nothing_even_if_the_texts_use_them(codes):
    codes = codes.split()
    texts, truth = corpus(words=codes, n=300)
    store = estimator().build_views(texts)
    coded = estimator().fit(texts, some_labels(truth, 3, codes), store=store)
    numbered = estimator().fit(texts, some_labels(truth, 3, range(4)), store=store)
    np.testing.assert_array_equal(coded.label_distributions_, numbered.label_distributions_)


def test_a_name_that_is_never_used_is_reported_and_the_others_go_on(plain):
    texts, truth, store = plain
    model = estimator(classes=[*NAMES, "astronomy"]).fit(texts, store=store)
    [note] = [note for note in model.notes_ if note.warns]
    assert (note.facts["names"], note.warns) == (["astronomy"], True)
    assert "astronomy" in model.classes_
    assert "astronomy" not in model.transduction_
    assert accuracy(model, truth) > 0.8
    with pytest.raises(InputError, match=r"never.*'astronomy'.*keywords"):
        estimator(classes=["garden", "astronomy"]).fit(texts, store=store)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "self-training"},
        {"classifiers": {"lda": LogisticRegression()}},
        {"max_rounds": 0},
    ],
)
def test_other_methods_start_from_names_too(plain, options):
    texts, truth, store = plain
    assert accuracy(estimator(classes=NAMES, **options).fit(texts, store=store), truth) > 0.6


def test_a_saved_model_predicts_new_texts_from_its_names(plain, tmp_path):
    texts, _, store = plain
    model = clone(estimator(classes=dict.fromkeys(NAMES))).fit(texts, store=store)
    model.save(tmp_path / "model")
    new, truth = corpus(seed=1, n=200)
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert np.mean(loaded.predict(new) == NAMES[truth]) > 0.75


@pytest.mark.parametrize("catch_all", [[], ["(none)"]])
def test_documents_far_from_every_name_get_the_catch_all_or_need_review(catch_all):
    texts, truth = corpus(words=[*NAMES, "chess", "travel"], on_topic=0.7)
    model = MultiViewClassifier(classes=["garden", "music", *catch_all]).fit(texts)
    aside = model.transduction_ == "(none)" if catch_all else model.confidence_ < 0.8
    assert aside[truth > 1].mean() > 0.8
    assert aside[truth <= 1].mean() < 0.1
    assert not any(note.warns for note in model.notes_)


def test_a_catch_all_with_only_a_name_gets_nothing_that_the_other_names_cover(plain):
    texts, truth, store = plain
    model = MultiViewClassifier(classes=[*NAMES, "Other"]).fit(texts, store=store)
    assert "Other" not in model.transduction_
    assert accuracy(model, truth) > 0.8


def test_a_first_label_hardly_moves_the_confidence(plain):
    texts, truth, store = plain
    alone = estimator(classes=NAMES).fit(texts, store=store)
    begun = estimator(classes=NAMES).fit(texts, some_labels(truth, 1, classes=[0]), store=store)
    assert begun.confidence_.mean() == pytest.approx(alone.confidence_.mean(), abs=0.1)


def test_a_few_texts_are_enough_to_start():
    texts = ["the app crashes", "refund my invoice", "it crashes again", "invoice is wrong"]
    model = estimator(classes={"bug": "crash", "billing": "invoice"}).fit(texts)
    assert model.transduction_.tolist() == ["bug", "billing", "bug", "billing"]


@pytest.mark.parametrize(
    ("classes", "message"),
    [("music", "list of names"), (["music", " "], "blank"), (["music"], "Only one class")],
)
def test_unusable_classes_are_refused(classes, message):
    with pytest.raises(InputError, match=message):
        estimator(classes=classes).fit(["a b", "b c"])
