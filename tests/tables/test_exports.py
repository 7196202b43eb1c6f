import json

import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.read import read_tables
from textviews.tables.write import write_table


def read(name, **options):
    tables = list(read_tables(name, Settings.of(**options), 2))
    frame = pd.concat(table.frame for table in tables).astype(object)
    return frame.where(frame.notna(), None).to_dict("list"), tables[0].notes


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_fasttext_labels_may_stand_anywhere_in_a_line(save):
    columns, _ = read(
        save('__label__late "where, is it\nbroken __label__damage\nhello\n', "a.train")
    )
    assert columns == {
        "text": ['"where, is it', "broken ", "hello"],
        "label": ["late", "damage", None],
    }
    columns, _ = read(save("hello\n" * 70 + "__label__a __label__b both\n", "a.txt"))
    assert columns["label"] == [[]] * 70 + [["a", "b"]]


@pytest.mark.parametrize("key", ["text", "data"])
def test_doccano_of_any_version(save, key):
    content = lines({"id": 1, key: "a", "label": ["late"]}, {"id": 2, key: "b", "label": []})
    assert read(save(content, "all.jsonl"))[0] == {
        "id": [1, 2],
        "text": ["a", "b"],
        "label": [["late"], []],
    }


def annotation(*choices, question="topic", **more):
    result = {"from_name": question, "type": "choices", "value": {"choices": choices}}
    return {"result": [result], **more}


def tasks(*annotations):
    guess = [annotation("guessed")]
    return json.dumps(
        [
            {"id": n, "data": {"text": "t"}, "annotations": made, "predictions": guess}
            for n, made in enumerate(annotations)
        ]
    )


def test_label_studio_gives_what_people_agreed_on(save):
    content = tasks(
        [annotation("a"), annotation("a")],
        [],
        [annotation("a", was_cancelled=True)],
        [annotation("a"), annotation("b", ground_truth=True)],
        [annotation("a"), annotation("b")],
    )
    columns, notes = read(save(content, "a.json"))
    assert columns == {
        "id": [0, 1, 2, 3, 4],
        "text": ["t"] * 5,
        "label": ["a", None, None, "b", None],
    }
    assert "disagree on rows '5'" in notes[-1] and notes[-1].warns


def test_label_studio_gives_a_column_for_each_question(save):
    content = tasks([annotation("b", "a"), annotation("angry", question="mood")], [annotation("a")])
    columns, _ = read(save(content, "a.json"))
    assert (columns["topic"], columns["mood"]) == ([["a", "b"], ["a"]], ["angry", None])


def test_prodigy_gives_only_what_was_accepted(save):
    content = lines(
        *(
            {"text": "t", "label": "a", "answer": answer}
            for answer in ["accept", "reject", "ignore"]
        ),
        *({"text": "t", "accept": ["b"], "answer": answer} for answer in ["accept", "reject"]),
    )
    assert read(save(content, "a.jsonl"))[0]["label"] == ["a", None, None, ["b"], None]


def test_a_column_of_answers_alone_does_not_make_a_file_prodigys(save):
    content = lines(*({"text": "t", "label": "a", "answer": a} for a in ["reject", "Paris"]))
    assert read(save(content, "a.jsonl"))[0]["label"] == ["a", "a"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_qualtrics_further_headers_are_not_documents(save, name):
    rows = [["Start Date", "Response ID", "What could we do better?"]]
    if name != "a.xlsx":
        rows.append([json.dumps({"ImportId": id_}) for id_ in ["startDate", "_recordId", "QID1"]])
    rows.append(["2024-03-01 09:00:00", "R_1", "Ship faster"])
    write_table(pd.DataFrame(rows, columns=["StartDate", "ResponseId", "Q1"]), name)
    columns, notes = read(name, text_column="Q1")
    assert columns["Q1"] == ["Ship faster"]
    assert "skipped row 2, which is a further header of Qualtrics" in " ".join(notes)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_lists_of_labels_survive_every_format(save, suffix):
    tags = [["a", 'it\'s, "b"'], ["환불"], []]
    write_table(pd.DataFrame({"text": "t", "label": tags, "predicted_label": tags}), f"a{suffix}")
    columns, _ = read(f"a{suffix}")
    assert columns["label"] == columns["predicted_label"] == tags


def test_lists_are_read_as_other_programs_spell_them(save):
    cells = ["['a', 'b']", "['a' 'b']", '{"choices": ["a", "b"]}', "[other]", "a"]
    pd.DataFrame({"text": cells, "label": cells}).to_csv(save(""), index=False)
    assert read("docs.csv")[0] == {"text": cells, "label": [["a", "b"]] * 3 + ["[other]", "a"]}
    assert read("docs.csv", tag_separator="")[0]["label"] == cells


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
@pytest.mark.parametrize("label", [[[0, 4, 1]], {"late": 0.9}, [{"name": "late", "score": 0.9}]])
def test_nested_labels_are_refused_by_row(save, suffix, label):
    write_table(pd.DataFrame({"text": "t", "label": [None, label]}), f"a{suffix}")
    with pytest.raises(InputError, match="row 2: column 'label' holds nested values"):
        read(f"a{suffix}")


def test_one_hot_labels_are_not_taken_for_the_tags_0_and_1(save):
    with pytest.raises(InputError, match="a 0 or 1, or a score, for each class"):
        read(save(lines(*({"text": "t", "label": hot} for hot in ([0, 1], [1, 0]))), "a.jsonl"))


def test_fasttext_labels_may_be_followed_by_a_comma(save):
    columns, _ = read(save("__label__a,hello there\n__label__b , bye\n"))
    assert columns == {"text": ["hello there", "bye"], "label": ["a", "b"]}


def test_rows_that_nobody_answered_are_not_prodigys(save):
    row = {"text": "t", "label": "a", "accept": True, "answer": None}
    assert read(save(json.dumps(row), "a.jsonl"))[0]["label"] == ["a"]
