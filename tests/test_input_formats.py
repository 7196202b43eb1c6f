"""Each input format gives the same labels through ``label``, ``predict`` and a job."""

import json
from pathlib import Path

import pandas as pd
import pytest

from textviews.cli import main

TEXTS = ["refund my invoice", "the app crashes", "invoice refund now", "it crashes, this app"]
EXPECTED = ["refund", "crashes"] * 2
CLASS_FLAGS = ["--class", "refund", "--class", "crashes"]
INPUTS = {
    "in.mbox": {"in.mbox": "".join(f"From a\nFrom: a\n\n{text}\n\n" for text in TEXTS)},
    "in.ris": {"in.ris": "".join(f"TY  - JOUR\nTI  - {text}\nER  - \n" for text in TEXTS)},
    "in.json": {"in.json": json.dumps({"data": [{"text": text} for text in TEXTS]})},
    "pages": {f"pages/{n}.html": f"<p>{text}</p>" for n, text in enumerate(TEXTS)},
    "tables": {f"tables/{n}.csv": f"text\n{text}" for n, text in enumerate(TEXTS)},
    "mail/*.eml": {f"mail/{n}.eml": f"From: a\n\n{text}" for n, text in enumerate(TEXTS)},
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(contents):
    for name, content in contents.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)


@pytest.mark.parametrize("source", INPUTS)
def test_label_predict_and_a_job_agree(source):
    job = f'input = "{source}"\noutput = "job.csv"\nclasses = ["refund", "crashes"]'
    write_files(INPUTS[source] | {"job.toml": job})
    assert main(["label", source, *CLASS_FLAGS, "-o", "label.csv", "--save-model", "model"]) == 0
    assert main(["predict", "model", source, "-o", "predict.csv"]) == 0
    assert main(["run", "job.toml"]) == 0
    for name in ["label.csv", "predict.csv", "job.csv"]:
        output = pd.read_csv(name)
        assert (output["text"].tolist(), output["predicted_label"].tolist()) == (TEXTS, EXPECTED)


def test_a_codebook_table_names_and_describes_the_classes():
    codebook = 'code,description\nbilling,"refund, invoice"\nbug,app crashes\n'
    write_files({"in.txt": "\n".join(TEXTS), "codes.csv": codebook})
    assert main(["label", "in.txt", "--classes", "codes.csv", "-o", "out.csv"]) == 0
    assert pd.read_csv("out.csv")["predicted_label"].tolist() == ["billing", "bug"] * 2


def test_an_empty_text_column_is_named(capsys):
    write_files({"in.csv": "text,label,body\n,late,a b\n,lost,b c\n"})
    assert main(["label", "in.csv", "-o", "out.csv"]) == 2
    assert "in.csv: the text column 'text' is empty in 2 rows. Name" in capsys.readouterr().err


CODED_SURVEYS = {
    "columns": (
        "id,text,first,second\nA,slow and dear,speed,price\nB,too dear,price,\nC,too slow,speed,\n"
        "D,slow again,,\n",
        {"label_column": ["first", "second"]},
    ),
    "rows": (
        "id,text,first\nA,slow and dear,speed\nA,slow and dear,price\nB,too dear,price\n"
        "C,too slow,speed\nD,slow again,\n",
        {"label_column": ["first"], "tag_separator": [";"]},
    ),
}


@pytest.mark.parametrize("layout", CODED_SURVEYS)
@pytest.mark.parametrize("command", ["label", "run"])
def test_a_coded_survey_keeps_its_columns_and_a_code_typed_in_the_output(layout, command):
    content, options = CODED_SURVEYS[layout]
    keys = [f"{key} = {json.dumps(v[0] if len(v) == 1 else v)}" for key, v in options.items()]
    job = "\n".join(['input = "in.csv"', 'output = "out.csv"', *keys])
    write_files({"in.csv": content, "job.toml": job})
    flags = [f"--{key.replace('_', '-')}={v}" for key, values in options.items() for v in values]
    arguments = ["in.csv", "-o", "out.csv", *flags] if command == "label" else ["job.toml"]

    assert main([command, *arguments]) == 0
    output = pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(
        output.loc[:, :"predicted_label"].iloc[:, :-1], pd.read_csv("in.csv")
    )
    output.loc[output["id"] == "D", "first"] = "price"
    output.to_csv("out.csv", index=False)

    assert main([command, *arguments]) == 0
    output = pd.read_csv("out.csv")
    tags = output["predicted_label"].str.findall(r"\w+").tolist()
    assert (tags[0], tags[-1]) == (["price", "speed"], ["price"])
    assert set(output["label_source"]) == {"human"}


def test_an_output_may_not_be_a_file_that_the_pattern_matches(capsys):
    write_files(INPUTS["tables"])
    assert main(["label", "tables/*.csv", *CLASS_FLAGS, "-o", "tables/0.csv"]) == 2
    assert "is the input" in capsys.readouterr().err


def test_an_output_is_as_private_as_the_files_that_the_pattern_matches():
    write_files(INPUTS["tables"])
    Path("tables/1.csv").chmod(0o600)
    assert main(["label", "tables/*.csv", *CLASS_FLAGS, "-o", "out.csv"]) == 0
    assert Path("out.csv").stat().st_mode & 0o077 == 0
