import pandas as pd
import pytest

from textviews.settings import Settings
from textviews.tables import AnswerLog, read_corpus
from textviews.workflow.audit import (
    audited_rows,
    describe_audit,
    describe_threshold,
    draw_audit,
    judge_audit,
)


def predicted(labels):
    return pd.DataFrame({"predicted_label": labels, "confidence": 0.9, "label_source": "model"})


@pytest.fixture
def corpus():
    """No ids, and one template as half of the rows."""
    return read_corpus(pd.DataFrame({"text": [f"text {n}" for n in range(500)] + ["Hello"] * 500}))


@pytest.fixture
def sheet(corpus):
    """An audit in which only the template is wrong."""
    sheet = draw_audit(corpus, predicted(["a", "b"] * 500), 100)
    return sheet.assign(label=sheet["guess"].mask(sheet["text"] == "Hello", "greeting"))


def judged(corpus, *answers, **options):
    return judge_audit(corpus.with_answers(*answers, settings=Settings.of(**options)), 0.95)


def test_an_audit_is_about_rows_and_not_about_different_texts(corpus, sheet):
    audit = judged(corpus, sheet)
    assert audit.low < 0.5 < audit.high < 0.7
    once = sheet.assign(label=sheet["label"].mask(sheet["text"].duplicated()))
    assert judged(corpus, once) == audit


def test_pasted_rows_count_once_and_deleted_ones_as_blank(corpus, sheet):
    assert judged(corpus, pd.concat([sheet, sheet[:30]])) == judged(corpus, sheet)
    audit = judged(corpus, sheet[:60])
    assert (audit.drawn, audit.answered) == (100, 60)


def test_an_audit_may_be_shared_out_or_live_on_in_a_log(corpus, sheet, tmp_path):
    log = AnswerLog(tmp_path / "log.csv")
    log.record_sources(corpus.with_answers(sheet, log), keep_labels=True)
    for answers in ([sheet[:50], sheet[50:]], [log], [sheet, log]):
        assert judged(corpus, *answers) == judged(corpus, sheet)


def test_a_renamed_class_is_not_counted_as_mistakes(corpus, sheet):
    renamed = sheet.assign(label=sheet["label"].replace("a", "alpha"))
    assert judged(corpus, renamed, rename={"a": "alpha"}) == judged(corpus, sheet)
    assert judged(corpus, renamed) is None
    assert "--rename 'a=alpha'" in corpus.with_answers(renamed).notes[-1]


def test_a_renamed_class_is_noticed_even_if_it_was_mostly_guessed_wrongly(corpus, sheet):
    renamed = sheet.assign(label=sheet["label"].replace("a", "alpha"), guess="a")
    renamed = renamed.drop(columns="guess_check")
    assert renamed["label"].value_counts(normalize=True).max() < 0.7
    assert judged(corpus, renamed) is None


def test_a_larger_audit_starts_with_the_same_rows_in_any_order_of_the_corpus(corpus, sheet):
    backwards = read_corpus(corpus.frame[::-1])
    larger = draw_audit(backwards, predicted(["a"] * 1000), 200)
    assert larger["id"].tolist()[:100] == sheet["id"].tolist()


def test_rows_without_a_class_are_not_drawn(corpus):
    results = predicted(["a"] * 10 + [None] * 990)
    results.loc[10:, "label_source"] = "none"
    assert sorted(draw_audit(corpus, results, 100).index) == list(range(10))


def test_an_audit_is_found_before_its_first_answer(corpus, sheet):
    drawn = corpus.with_answers(sheet.assign(label=None))
    assert audited_rows(drawn).empty
    assert (
        audited_rows(drawn, answered=False)["audit_draw"].tolist() == sheet["audit_draw"].tolist()
    )


def test_tags_are_judged_by_precision_and_recall():
    corpus = read_corpus(pd.DataFrame({"text": list("wxyz")}), Settings.of(tag_separator="|"))
    sheet = draw_audit(corpus, predicted([["a", "b"], ["a"], ["b"], []]), 4).sort_index()
    audit = judge_audit(
        corpus.with_answers(sheet.assign(label=["b|a", "a|b|c", "a", "(none)"])), 0.9
    )
    assert (audit.right, audit.tag_precision.value, audit.tag_recall.value) == (2, 3 / 4, 3 / 6)
    assert audit.tag_recall.low < 0.5 < audit.tag_recall.high
    assert "precision: 75%" in describe_audit(audit)


def test_an_audit_that_proves_nothing_says_what_it_saw_and_asks_for_no_more_than_is_worth_it():
    corpus = read_corpus(pd.DataFrame({"text": [f"text {n}" for n in range(3000)]}))
    sheet = draw_audit(corpus, predicted(["a"] * 3000), 200)
    audit = judged(corpus, sheet.assign(label=["a"] * 192 + ["b"] * 8))
    assert (audit.threshold, audit.rows_to_settle) == (None, None)
    assert "it points that way" in describe_threshold(audit)
    worse = judged(corpus, sheet.assign(label=["a"] * 180 + ["b"] * 20))
    assert "more labels would help" in describe_threshold(worse)
    assert describe_threshold(audit).endswith("need no review, 192 of 200 were right.")
