import stat

import pandas as pd
import pyarrow as pa
import pytest

import textviews
from textviews import InputError, InputWarning
from textviews.cli import main

QUICK = {"views": ["tfidf"]}


def test_a_saved_model_remembers_its_text_column_and_threshold(tickets, tmp_path):
    frame = tickets.rename(columns={"text": "body"}).assign(text="the same on every row")
    fitted = textviews.label(frame, "body", min_confidence=0.5, save_model=tmp_path, **QUICK)
    pd.testing.assert_frame_equal(textviews.predict(tmp_path, frame), fitted)
    strict = textviews.predict(tmp_path, frame, min_confidence=0.95)
    assert strict["needs_review"].sum() > fitted["needs_review"].sum()
    with pytest.raises(InputError, match="no column 'body'"):
        textviews.predict(tmp_path, tickets)


def test_a_list_of_texts_is_predicted(fitted):
    result = textviews.predict(fitted, ["I was charged twice, please refund the invoice"])
    assert result["predicted_label"].tolist() == ["billing"]


def test_text_that_names_a_file_is_not_opened(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "refund").write_text("text\nfile content\n")
    assert textviews.predict(fitted, ["refund"])["text"].tolist() == ["refund"]


def test_text_that_names_a_directory_does_not_restrict_outputs(tmp_path):
    texts = ["the app crashes", "refund my invoice", str(tmp_path)]
    labels = pd.DataFrame({"text": texts[:2], "label": ["bug", "billing"]})
    textviews.label(texts, labels=labels, report=tmp_path / "report.html", **QUICK)
    assert (tmp_path / "report.html").is_file()


@pytest.mark.parametrize("library", ["pyarrow", pytest.param("polars", marks=pytest.mark.extra)])
def test_a_table_comes_back_in_kind_with_its_estimate(tickets, library):
    table = pa.Table.from_pandas(tickets)
    table = table if library == "pyarrow" else pytest.importorskip("polars").from_arrow(table)
    result, expected = textviews.fit(table, **QUICK), textviews.label(tickets, **QUICK)
    assert type(result.table) is type(table)
    assert pa.table(result.table)["predicted_label"].to_pylist() == list(
        expected["predicted_label"]
    )
    assert result.attrs["estimate"] == expected.attrs["estimate"]
    assert type(textviews.suggest(table, n=3, **QUICK)) is type(table)


def test_a_notebook_shows_the_report(tickets):
    assert "cancellation" in textviews.fit(tickets[:200], **QUICK)._repr_html_()


def test_explanations_are_given_for_the_predictions(tickets):
    result = textviews.label(tickets, explain=True, **QUICK)
    human, model = (result[result["label_source"] == source] for source in ("human", "model"))
    assert (model["runner_up"] != model["predicted_label"]).all()
    assert model["nearest_example"].isin(human["id"]).all()
    assert all(row.deciding_words.split(", ")[0] in row.text for row in model.itertuples())
    assert human["runner_up"].isna().all()


def test_answers_that_lie_beside_the_input_are_mentioned_until_they_are_given(tickets, tmp_path):
    source, log = tmp_path / "in.csv", tmp_path / "in.answers.csv"
    tickets.to_csv(source, index=False)
    tickets[:1].assign(label="bug").to_csv(log, index=False)
    with pytest.warns(InputWarning, match="pass answers=.*in.answers.csv"):
        textviews.label(source, **QUICK)
    for option in ("labels", "answers"):
        result = textviews.label(source, **{option: log}, **QUICK)
        assert not any("pass answers=" in note for note in result.attrs["notes"])
        assert result["label_source"][0] == "human"
    tickets.drop(columns="label").to_csv(source, index=False)
    with pytest.raises(InputError, match=r"too few labels.*pass answers="):
        textviews.label(source, **QUICK)


def test_an_output_that_lost_its_sources_is_read_with_a_warning(tickets):
    output = textviews.label(tickets, **QUICK).drop(columns=["label_source", "prediction_check"])
    with pytest.warns(InputWarning, match="Only the label column is read"):
        again = textviews.label(output, **QUICK)
    assert (again["textviews_label_source"] == "human").sum() == 48


def test_what_is_written_is_as_private_as_the_input(tickets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tickets[:200].to_csv("in.csv", index=False)
    (tmp_path / "in.csv").chmod(0o600)
    extras = ["--report", "r.html", "--save-model", "model", "--no-cache"]
    assert main(["label", "in.csv", "-o", "out.csv", *extras]) == 0
    assert main(["predict", "model", "in.csv", "-o", "new.csv"]) == 0
    assert main(["suggest", "in.csv", "-o", "sheet.xlsx"]) == 0
    files = [*filter(lambda path: path.is_file(), tmp_path.glob("*")), *tmp_path.glob("model/*")]
    assert len(files) == 7
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
