import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import AnswerLog, make_sheet, may_hold_answers, read_corpus, write_table

UNLABELED = [None] * 4


@pytest.fixture
def output(docs, results_for):
    """Row 3's label came from a label file, and row 4's is a prediction."""
    corpus = read_corpus(docs, labels=[pd.DataFrame({"id": [3], "label": ["idea"]})])
    return corpus.with_results(results_for(corpus))


def released(output):
    return output.drop(columns=["review_reason", "prediction_check"])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
@pytest.mark.parametrize("deleted", [[], ["needs_review"], ["label", "confidence", "label_source"]])
def test_a_class_typed_over_a_prediction_counts(output, tmp_path, suffix, deleted):
    output.loc[3, "predicted_label"] = "account"
    write_table(output.drop(columns=deleted)[::-1], path := tmp_path / f"out{suffix}")
    assert read_corpus(path).labels.tolist()[::-1] == [
        "bug",
        "billing",
        "idea",
        "account",
        *UNLABELED,
    ]


def test_an_output_is_a_label_file_too(docs, output):
    output.loc[3, "predicted_label"] = "account"
    assert read_corpus(docs, labels=[output]).labels.tolist()[2:] == ["idea", "account", *UNLABELED]
    assert may_hold_answers(output, Settings()).tolist() == [True] * 4 + [False] * 4


def test_a_label_file_that_overrode_the_column_still_does_when_the_output_comes_back(
    docs, results_for
):
    corpus = read_corpus(docs, labels=[pd.DataFrame({"id": [1], "label": ["a<<b"]})])
    assert read_corpus(corpus.with_results(results_for(corpus))).labels[0] == "a<<b"


def test_marking_a_row_human_confirms_it_and_unmarking_withdraws(output):
    output.loc[[2, 3], "label_source"] = [None, "human"]
    assert read_corpus(output).labels.tolist()[2:4] == [None, "bug"]


def test_an_output_without_a_check_keeps_its_human_labels_and_warns(output):
    corpus = read_corpus(released(output).drop(columns="needs_review"))
    assert corpus.labels.tolist() == ["bug", "billing", "idea", None, *UNLABELED]
    assert [note.kind for note in corpus.notes if note.warns] == ["no check"]


def test_two_different_answers_in_a_row_are_refused(output):
    output.loc[3, ["label", "predicted_label"]] = "idea", "billing"
    with pytest.raises(InputError, match="row 3 has two answers"):
        read_corpus(output)


def test_columns_sorted_without_the_check_are_refused(output):
    others = output.columns[:-1]
    output[others] = output[others][::-1].reset_index(drop=True)
    with pytest.raises(InputError, match="sorted without the others"):
        read_corpus(output)


@pytest.mark.parametrize(("written", "saved"), [("007", "7"), ("1.10", "1.1"), ("True", "TRUE")])
def test_what_a_spreadsheet_makes_of_a_class_is_no_correction(docs, results_for, written, saved):
    corpus = read_corpus(docs)
    output = corpus.with_results(results_for(corpus, written))
    output["predicted_label"] = output["predicted_label"].replace(written, saved)
    assert read_corpus(output).labels.tolist() == corpus.labels.tolist()


def test_a_class_that_became_a_date_is_refused_by_row(docs, results_for):
    corpus = read_corpus(docs)
    output = corpus.with_results(results_for(corpus, "1-2"))
    output["predicted_label"] = output["predicted_label"].replace("1-2", "02-Jan")
    with pytest.raises(InputError, match="row 2 has '02-Jan' where we wrote '1-2'"):
        read_corpus(output)


def test_replacing_a_class_in_every_row_is_not_taken_for_checking_them(results_for):
    corpus = read_corpus(pd.DataFrame({"text": list("abcdefghijkl")}))
    output = corpus.with_results(results_for(corpus)).assign(predicted_label="defect")
    with pytest.raises(InputError, match="--rename 'bug=defect'"):
        read_corpus(output)
    assert not any(read_corpus(output, Settings.of(rename={"bug": "defect"})).labels)


def test_the_users_own_review_reason_is_kept_and_renames_only_ours(docs, results_for):
    corpus = read_corpus(docs.assign(review_reason="flagged"))
    output = corpus.with_results(results_for(corpus))
    assert {"predicted_label", "textviews_review_reason"} < set(output)
    for returned in (output, output.drop(columns="textviews_review_reason")):
        pd.testing.assert_frame_equal(read_corpus(returned).frame, corpus.frame)


def test_another_tools_predictions_are_the_users_columns(docs):
    theirs = docs.assign(predicted_label="x", label_source="vendor")
    pd.testing.assert_frame_equal(read_corpus(theirs).frame, theirs)


def test_an_output_holds_the_predictions_as_they_were_written(output):
    output.loc[3, "predicted_label"] = "account"
    assert read_corpus(output).predictions.iloc[3].tolist() == ["bug", 0.33, "model"]


@pytest.mark.parametrize("deleted", [[], ["label", "reason", "confidence"]])
def test_a_class_typed_over_a_guess_counts_and_the_guess_is_remembered(docs, results_for, deleted):
    corpus = read_corpus(docs)
    sheet = make_sheet(corpus, [3, 4], "audit", results_for(corpus))
    sheet.loc[4, "guess"] = "billing"
    answered = corpus.with_answers(sheet.drop(columns=deleted))
    assert answered.labels.tolist()[3:5] == [None, "billing"]
    assert answered.answers.loc[1, ["reason", "guess", "confidence"]].tolist() == [
        "audit",
        "bug",
        0.34,
    ]
    assert answered.reasons[4] == "audit"


def test_a_class_typed_where_an_old_sheet_had_no_guess_counts(docs):
    sheet = make_sheet(read_corpus(docs), [3], "representative").drop(columns="guess_check")
    assert read_corpus(docs, labels=[sheet.assign(guess="account")]).labels[3] == "account"


def test_a_row_left_blank_as_a_new_topic_can_be_answered(docs, results_for):
    corpus = read_corpus(docs)
    results = results_for(corpus)
    results.loc[3, ["predicted_label", "label_source", "review_reason"]] = None, "none", "new topic"
    sheet = make_sheet(corpus, [3], "new topic", results)
    assert sheet["guess"].isna().all()
    output = corpus.with_results(results).fillna({"predicted_label": "account"})
    for answers in (output, sheet.assign(guess="account")):
        assert corpus.with_answers(answers).labels[3] == "account"


def respell_header(frame):
    return frame.rename(columns=lambda name: name.replace("_", " ").title())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("prefix", ["", "textviews_"])
def test_an_output_with_a_respelled_header_gives_its_corrections(
    docs, results_for, tmp_path, suffix, prefix
):
    corpus = read_corpus(docs.assign(confidence="high") if prefix else docs)
    output = corpus.with_results(results_for(corpus))
    output.loc[2, f"{prefix}predicted_label"] = "idea"
    write_table(respell_header(output), path := tmp_path / f"out{suffix}")
    expected = ["bug", "billing", "idea", None, *UNLABELED]
    assert read_corpus(docs, labels=[path]).labels.tolist() == expected
    assert read_corpus(path).labels.tolist() == expected


def test_a_sheet_or_log_with_a_respelled_header_gives_its_answers(docs, tmp_path):
    corpus = read_corpus(docs)
    sheet = make_sheet(corpus, [2], "random").assign(guess="idea")
    log = AnswerLog(tmp_path / "log.csv")
    log.append(corpus, [3, 4], ["account", "billing"])
    log.append(corpus, [4], [None])
    files = [respell_header(sheet), respell_header(log.read())]
    assert read_corpus(docs, labels=files).labels.tolist()[2:] == ["idea", "account", *UNLABELED]


def test_columns_named_in_words_are_the_users_without_a_respelled_check(docs, results_for):
    corpus = read_corpus(docs.assign(**{"Predicted Label": "spam", "Label Source": "human"}))
    returned = read_corpus(corpus.with_results(results_for(corpus)))
    assert returned.labels.tolist() == ["bug", "billing", None, None, *UNLABELED]
    assert returned.frame["Predicted Label"].tolist() == ["spam"] * 8
