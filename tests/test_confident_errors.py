"""The default does not collapse on chosen examples, and flags what its labels do not support.

Every text here is model-written or generated.
"""

import numpy as np
import pandas as pd
import pytest

import textviews
from textviews import MultiViewClassifier
from textviews.views.text.tokens import tokenize

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
WORDS = np.array(["".join(w) for w in np.random.default_rng(0).choice(SYLLABLES, (4000, 3))])
GERMAN_SUBJECTS = ["Mein Konto", "Die Rechnung", "Unser Zugang", "Das Programm", "Der Bericht"]
GERMAN_PREDICATES = [
    "funktioniert seit gestern leider überhaupt nicht mehr",
    "wurde heute ohne jeden Grund zweimal geändert",
    "zeigt nach dem letzten Update in der App einen Fehler",
    "soll bitte zum Ende des Monats gelöscht werden",
    "ist auf meinem Rechner einfach verschwunden",
    "lässt sich auch nach einem Neustart nicht öffnen",
]


def generate_corpus(class_sizes, n_subtopics=4, seed=0):
    """Return texts, classes and subtopics. A text has words of each, and of the whole corpus."""
    random = np.random.default_rng(seed)
    classes = np.repeat(np.arange(len(class_sizes)), class_sizes)
    subtopics = random.integers(n_subtopics, size=len(classes))
    first = 200 + 200 * classes[:, None]
    indices = np.c_[
        random.integers(200, size=(len(classes), 5)),
        first + random.integers(25, size=(len(classes), 5)),
        first + 25 + 20 * subtopics[:, None] + random.integers(20, size=(len(classes), 2)),
    ]
    return [" ".join(row) for row in WORDS[random.permuted(indices, axis=1)]], classes, subtopics


def label_examples(texts, classes, is_candidate=True, n_examples=10, **options):
    """Label the first candidates of each class; return the other rows' results and classes."""
    names, labels = np.array([f"c{code}" for code in classes]), np.full(len(texts), None)
    for code in np.unique(classes):
        rows = np.flatnonzero((classes == code) & is_candidate)[:n_examples]
        labels[rows] = names[rows]
    result = textviews.label(pd.DataFrame({"text": texts, "label": labels}), **options)
    return result[pd.isna(labels)], names[pd.isna(labels)]


def compute_accuracy(result, expected):
    return np.mean(result["predicted_label"].fillna("").to_numpy() == expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("class_sizes", [[870, 130], [960, 40], [200] * 5, [600, 250, 50, 50, 50]])
def test_examples_from_one_subtopic_of_each_class_leave_nothing_blank(class_sizes, seed):
    texts, classes, subtopics = generate_corpus(class_sizes, seed=seed)
    result, expected = label_examples(texts, classes, subtopics == 0)
    assert result["predicted_label"].notna().all()
    assert compute_accuracy(result, expected) > 0.95
    assert any("rough" in caveat for caveat in result.attrs["caveats"])


def test_a_complement_whose_examples_are_all_on_one_topic_leaves_nothing_blank():
    texts, topics, _ = generate_corpus([70] * 12)
    result, _ = label_examples(texts, np.minimum(topics, 1), topics < 2)
    assert result["predicted_label"].notna().all()
    assert result["needs_review"][topics[result.index] > 1].mean() > 0.9


def test_a_broad_class_is_not_taken_for_a_catch_all():
    texts, topics, _ = generate_corpus([60] * 10)
    classes = np.minimum(topics, 3)
    is_candidate = (classes < 3) | (np.arange(len(texts)) % 40 == 0)
    result, _ = label_examples(texts, classes, is_candidate, closed=True)
    assert not any("catch-all" in note for note in result.attrs["notes"])

    result, expected = label_examples(texts, classes, is_candidate, other_class="c3")
    assert "'c3' is the catch-all" in " ".join(result.attrs["notes"])
    assert compute_accuracy(result, expected) > 0.95


@pytest.mark.parametrize("name", ["Other", "misc.", "OTHERS", "(none)", "None of the above"])
def test_a_plainly_named_class_is_the_catch_all(name):
    texts = ["the app crashes", "refund my invoice", "app crashes again", "invoice is wrong"]
    model = MultiViewClassifier().fit(texts, ["bug", name, None, None])
    assert [note.facts["name"] for note in model.notes_ if note.kind == "catch_all"] == [name]


def test_an_other_class_that_is_no_class_is_refused(tickets):
    with pytest.raises(textviews.InputError, match=r"other_class is 'rest'.*'billing'"):
        textviews.label(tickets, other_class="rest")


@pytest.mark.parametrize("closed", [False, True])
def test_rows_in_another_language_need_review(tickets, closed):
    german = [f"{subject} {rest}" for subject in GERMAN_SUBJECTS for rest in GERMAN_PREDICATES]
    table = pd.concat([tickets[["text", "label"]], pd.DataFrame({"text": german})])
    result = textviews.fit(table, closed=closed)
    assert result.table["needs_review"][600:].all()
    assert result.table["needs_review"][:600].mean() < 0.7
    new = ["Die Rechnung wurde heute leider gelöscht", "Mein Zugang zeigt einen Fehler"]
    assert result.model.assess(new).confidence.max() < 0.8


def test_texts_without_a_content_word_need_review():
    examples = {
        "the card was charged again": "billing",
        "refund the card fee": "billing",
        "nothing loads and no page opens": "bug",
        "no page loads, nothing at all": "bug",
    }
    texts = [*examples, "the fee was charged", "refund the fee", "Nothing", "No idea at all"]
    result = textviews.label(
        pd.DataFrame({"text": texts, "label": [*examples.values(), *[None] * 4]})
    )
    assert result["predicted_label"][4:6].tolist() == ["billing", "billing"]
    assert result["needs_review"][6:].all()


def test_a_text_with_a_class_name_gets_that_class_and_others_need_review():
    named = [
        "malaria nets in schools",
        "measles in schools",
        "malaria drug dose",
        "measles vaccine",
    ]
    others = ["Foreword", "Corrigendum", "Foreword by guests", "[Untitled]", "[Untitled]"]
    result = textviews.label(pd.DataFrame({"text": named + others}), classes=["malaria", "measles"])
    assert result["predicted_label"][:4].tolist() == ["malaria", "measles"] * 2
    assert result["needs_review"][4:].all()


def test_a_feature_column_that_is_empty_on_unlabelled_rows_leaves_none_blank(tickets, answers):
    is_filled = tickets["label"].notna() | (np.arange(len(tickets)) % 2 == 0)
    table = tickets.assign(queue=answers.str[:2].where(is_filled))
    result = textviews.label(table, feature_columns=["queue"])
    assert result["predicted_label"].notna().all()
    is_wrong = result["predicted_label"] != answers
    assert result["needs_review"][is_wrong & ~is_filled].mean() > 0.9


def test_a_label_on_one_copy_is_one_piece_of_evidence(tickets):
    rows = [("Same as before", "bug"), ("Same as before", None)]
    rows += [("I was charged twice, please refund the invoice", each) for each in ("billing", None)]
    rows += [("Please see above", each) for each in ["bug"] * 9 + ["billing", None]]
    rows += [("Please call me", each) for each in ["how_to"] * 9 + [None]]
    table = pd.concat([pd.DataFrame(rows, columns=["text", "label"]), tickets[["text", "label"]]])
    result = textviews.fit(table)
    copies = result.table[: len(rows)].query("label_source == 'model'")
    assert copies["predicted_label"].tolist() == ["bug", "billing", "bug", "how_to"]
    assert copies["needs_review"].tolist() == [True, False, True, False]
    assert copies["confidence"].max() < 1

    predicted = textviews.predict(result.model, copies[["text"]])
    assert predicted["confidence"].tolist() == copies["confidence"].tolist()


def test_a_signature_on_each_class_of_short_titles_decides_nothing():
    texts, classes, _ = generate_corpus([150] * 4)
    titles = [" ".join(text.split()[:6]) for text in texts]
    senders = np.where(np.arange(600) % 150 < 10, classes, np.arange(600) % 4)
    names = ["Ada Quill", "Bo Harrow", "Cy Marsh", "Di Fenwick"]
    signed = [f"{title} - sold by {names[s]}" for title, s in zip(titles, senders, strict=True)]
    baseline = compute_accuracy(*label_examples(titles, classes))
    result, expected = label_examples(signed, classes)
    assert compute_accuracy(result, expected) > baseline - 0.03
    assert result.attrs["estimate"]["low"] < compute_accuracy(result, expected)


def test_the_estimate_is_not_overconfident_when_most_classes_have_no_label():
    texts, classes, _ = generate_corpus([70] * 14)
    result, expected = label_examples(texts, classes, classes < 3)
    has_class = result["predicted_label"].notna().to_numpy()
    is_correct = result["predicted_label"].fillna("").to_numpy() == expected
    assert result.attrs["estimate"]["low"] < is_correct[has_class].mean()
    assert is_correct[~result["needs_review"]].mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_results_do_not_depend_on_how_the_classes_sort(tickets, answers, seed):
    random = np.random.default_rng(seed)
    vague = ["Same as before", "Please see above", "Please call me", "Any news on this"] * 6
    texts = [*tickets["text"], *vague]
    codes = np.r_[pd.factorize(tickets["label"])[0], random.integers(6, size=8), [-1] * 16]
    order = random.permutation(6)
    first = MultiViewClassifier().fit(texts, codes)
    second = MultiViewClassifier().fit(texts, np.where(codes < 0, -1, order[codes]))
    np.testing.assert_array_equal(order[first.transduction_], second.transduction_)
    np.testing.assert_allclose(first.confidence_, second.confidence_, atol=0.005)


@pytest.mark.parametrize(
    ("language", "first", "second", "is_same"),
    [
        ("english", "note", "not", False),
        ("english", "refunded", "refunds", True),
        ("german", "Rechnungen", "Rechnung", True),
        ("english", "İPTAL EDİLDİ", "iptal edildi", True),
        ("turkish", "KIRIK KAPI", "kırık kapı", True),
        ("english", "ΑΚΥΡΩΣΗ ΣΥΝΔΡΟΜΗΣ", "ακύρωση συνδρομής", True),
        ("greek", "ΠΡΟΪΟΝ ΜΑΪΟΥ", "προϊόν μαΐου", True),
    ],
)
def test_words_are_stemmed_and_folded_for_the_language(language, first, second, is_same):
    ids = np.split(tokenize([first, second], language).ids, 2)
    assert np.array_equal(*ids) == is_same


def test_a_saved_model_keeps_its_language(tmp_path):
    texts = ["Rechnung falsch", "Absturz beim Start", "Rechnung doppelt", "Absturz beim Laden"]
    MultiViewClassifier(language="german").fit(texts, [0, 1, -1, -1]).save(tmp_path)
    assert textviews.load(tmp_path).predict(["Abstürze", "Rechnungen"]).tolist() == [1, 0]


def test_a_language_without_a_stemmer_is_named(tickets):
    notes = textviews.label(tickets, language="germn").attrs["notes"]
    assert any("'germn'" in note and "german" in note for note in notes)
