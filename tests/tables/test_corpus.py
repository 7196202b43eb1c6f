import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import RESULT_COLUMNS, read_corpus


def labelled(*labels):
    return read_corpus(pd.DataFrame({"text": "words", "label": list(labels)}))


def with_results(corpus, *predicted):
    results = dict(
        zip(RESULT_COLUMNS, [list(predicted), 0.5, "model", True, "unsure"], strict=True)
    )
    return corpus.with_results(pd.DataFrame(results))


def test_a_dataframe_keeps_its_index_and_types_and_is_not_changed():
    frame = pd.DataFrame({"text": ["a", None], "label": pd.Categorical(["x", None])}, [5, 5])
    before = frame.copy()
    output = with_results(read_corpus(frame), "x", "y")
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(output[["text", "label"]], before)
    assert output["predicted_label"].tolist() == ["x", "y"]


def test_text_columns_are_joined_and_blanks_left_out():
    frame = pd.DataFrame({"Subject": ["Hi", None, " "], "body": ["there", 12, None]})
    corpus = read_corpus(frame, Settings.of(text_column=("subject", "body")))
    assert corpus.texts == ["Hi\nthere", "12", ""]
    assert corpus.labels.tolist() == [None] * 3
    assert (corpus.text_columns, corpus.label_column) == (("Subject", "body"), None)


@pytest.mark.parametrize("role", ["label", "id"])
def test_a_named_column_must_exist(role):
    with pytest.raises(InputError, match=f"no column 'x'; its columns are 'text'.*--{role}-column"):
        read_corpus(pd.DataFrame({"text": ["a"]}), Settings.of(**{f"{role}_column": "x"}))


def test_a_lone_surrogate_is_located():
    frame = pd.DataFrame({"text": ["fine", "cut \ud83d"]}, dtype=object)
    with pytest.raises(InputError, match="'text', row 1 holds half of a character"):
        read_corpus(frame)


@pytest.mark.parametrize("ids", [[7, 2**63 - 1], [7.0, 123456789012345.0], ["007", 10**25]])
def test_ids_stay_as_typed(ids):
    corpus = read_corpus(pd.DataFrame({"id": ids, "text": "a"}))
    assert corpus.ids == [str(id_).removesuffix(".0") for id_ in ids]


def test_ids_from_text_are_fixed_and_ignore_line_endings():
    ids = read_corpus(pd.DataFrame({"text": ["abc", "a\nb", "a\r\nb "]})).ids
    assert ids[0] == "doc-ba7816bf8f01cfea"  # the published SHA-256 of "abc"
    assert ids[0] != ids[1] == ids[2]


def test_only_a_blank_is_unlabelled():
    labels = labelled("None", "NA", -1, "", " ", None, float("nan"), pd.NA).labels
    assert labels.tolist() == ["None", "NA", "-1"] + [None] * 5


def test_spellings_merge_under_the_commonest():
    corpus = labelled("Bug.", "bug", "bug ", "1.0", "1.0", 1, "1.10", "1.1")
    assert corpus.labels.tolist() == ["bug"] * 3 + ["1"] * 3 + ["1.10", "1.1"]
    assert corpus.notes[1].startswith("Merged label spellings: 'Bug. -> bug'.")
    assert corpus.notes[1].warns


def test_a_tie_between_spellings_does_not_depend_on_row_order():
    assert labelled("bug", "Bug").labels[0] == labelled("Bug", "bug").labels[0]


def test_slips_and_placeholders_are_pointed_out_and_kept():
    corpus = labelled(*["feature", "tier 1"] * 3, "tier 2", "featrue", "?")
    assert corpus.labels[-2:].tolist() == ["featrue", "?"]
    placeholder, slip = corpus.notes[1:]
    assert placeholder.startswith("The label '?' (1 row) counts as a class")
    assert slip.startswith("The label 'featrue' (1 row) is nearly 'feature'")


@pytest.mark.parametrize(("pattern", "rows"), [("called back about order {}", 30), ("{}", 2001)])
def test_free_text_is_refused_as_labels(pattern, rows):
    with pytest.raises(InputError, match=r"Column 'label' .* looks like free text"):
        labelled(*map(pattern.format, range(rows)))


def test_hundreds_of_classes_with_one_example_each_are_fine():
    assert len(set(labelled(*(f"card issue {n}" for n in range(500))).labels)) == 500


@pytest.mark.parametrize("labels", [[1, 2], [1, None], pd.array([1, None], "int64[pyarrow]")])
def test_integer_labels_give_integer_predictions(labels):
    corpus = read_corpus(pd.DataFrame({"text": "a", "label": labels}))
    predicted = with_results(corpus, "1", None)["predicted_label"]
    assert (predicted.dtype, predicted.tolist()) == ("Int64", [1, pd.NA])
    assert with_results(corpus, "1", "other")["predicted_label"].tolist() == ["1", "other"]


def test_digits_that_were_text_stay_text():
    assert with_results(labelled("1", "2"), "1", "2")["predicted_label"].tolist() == ["1", "2"]


@pytest.mark.parametrize(("own", "prefix"), [("note", ""), ("Confidence", "textviews_")])
def test_an_output_fed_back_has_only_our_columns_replaced(own, prefix):
    frame = pd.DataFrame({"text": ["a", "b"], "label": ["x", None], own: ["high", "low"]})
    output = with_results(read_corpus(frame), "x", "y")
    assert list(output) == [*frame, *(prefix + n for n in [*RESULT_COLUMNS, "prediction_check"])]
    again = read_corpus(output)
    pd.testing.assert_frame_equal(again.frame, frame)
    assert again.labels.tolist() == ["x", None]
    assert again.notes[0].kind == "earlier output"
    with pytest.raises(InputError, match="our output, not a person's labels"):
        read_corpus(output, Settings.of(label_column=prefix + "predicted_label"))


def test_feature_columns_are_found_by_name_and_may_not_be_the_label():
    frame = pd.DataFrame({"text": ["a"], "Channel": ["mail"], "label": ["x"]})
    assert read_corpus(frame).feature_values is None
    assert list(read_corpus(frame, Settings.of(feature_columns="channel")).feature_values) == [
        "Channel"
    ]
    with pytest.raises(InputError, match="both feature and label"):
        read_corpus(frame, Settings.of(feature_columns="label"))


def test_some_rows_of_a_corpus_keep_their_answers():
    frame = pd.DataFrame({"text": list("abcb"), "label": ["x", None, None, None]})
    corpus = read_corpus(frame, labels=[pd.DataFrame({"text": ["b"], "label": ["y"]})])
    assert corpus.take([2, 3]).labels.tolist() == [None, "y"]


def test_a_series_keeps_its_index():
    texts = pd.Series(["It crashes", "Refund me"], index=[7, 3])
    assert read_corpus(texts).frame.index.tolist() == [7, 3]


def test_known_tags_typed_with_a_comma_for_the_separator_are_pointed_out():
    labels = ["food;service"] * 9 + ["food, service"]
    rows = pd.DataFrame({"id": range(10), "text": "Tasty", "label": labels})
    notes = read_corpus(rows, Settings.of(tag_separator=";")).notes
    assert [note.kind for note in notes if note.warns] == ["slip"]
