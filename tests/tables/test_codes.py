import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import read_corpus
from textviews.tables.codebook import read_codebook

CODE_COLUMNS = ["taste", "wait"]


def read_codes(*rows, **options):
    frame = pd.DataFrame(rows, columns=CODE_COLUMNS).assign(text=list("abcdef")[: len(rows)])
    return read_corpus(frame, Settings.of(label_column=CODE_COLUMNS, **options)).labels.tolist()


def test_several_label_columns_give_tags():
    rows = [("x ray", "cost"), (None, "cost"), ("NA", "a;b"), (None, None)]
    labels = read_codes(*rows, unlabeled="NA", tag_separator=";")
    assert labels == [("cost", "x ray"), ("cost",), ("a", "b"), None]


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (1.0, 0.0), (True, False), ("Yes", "No")])
def test_indicator_columns_give_their_names(yes, no):
    labels = read_codes((yes, yes), (no, yes), (yes, None), (no, no), (None, None))
    assert labels == [("taste", "wait"), ("wait",), ("taste",), ("(none)",), None]


def test_zeros_in_most_rows_are_refused_until_they_are_explained():
    rows = [(1, 1), (0, 1), (0, 0), (0, 0)]
    with pytest.raises(InputError, match="--unlabeled 0; "):
        read_codes(*rows)
    assert read_codes(*rows, unlabeled=0) == [("taste", "wait"), ("wait",), None, None]
    assert read_codes(*rows, unlabeled="")[-1] == ("(none)",)


def test_numeric_codes_are_not_indicators():
    assert read_codes((4, 1), (1, None)) == [("1", "4"), ("1",)]


@pytest.mark.parametrize("value", ["99", "NA", "?"])
def test_another_value_in_indicator_columns_is_refused_until_it_is_explained(value):
    rows = [(1, 0), (0, 1), (value, value)]
    with pytest.raises(InputError, match=r"'taste' of .* holds mostly 0 and 1, but also"):
        read_codes(*rows)
    assert read_codes(*rows, unlabeled=value) == ["taste", "wait", None]


def test_every_label_column_must_exist_and_not_be_the_text(save):
    save("text,taste\na,b\n")
    with pytest.raises(InputError, match="no column 'wait'"):
        read_corpus("docs.csv", Settings.of(label_column=CODE_COLUMNS))
    with pytest.raises(InputError, match="'text' cannot be both text and label"):
        read_corpus("docs.csv", Settings.of(label_column=["taste", "text"]))


def test_a_label_file_may_hold_the_label_columns(save):
    labels = save("id,taste,wait\n2,1,1\n", "codes.csv")
    settings = Settings.of(label_column=CODE_COLUMNS, labels=labels)
    corpus = read_corpus(save("id,text\n1,a\n2,b\n"), settings)
    assert corpus.labels.tolist() == [None, ("taste", "wait")]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_repeated_text_columns_are_joined_and_label_columns_are_tags(save, name):
    rows = [["a", "late", "b", "lost"], ["c", None, None, "lost"], [None, None, "d", None]]
    frame = pd.DataFrame(rows, columns=["Note", "Tag", "Note", "Tag"])
    (frame.to_csv if name == "a.csv" else frame.to_excel)(name, index=False)
    for source in [name, frame]:
        corpus = read_corpus(source, Settings.of(text_column="note", label_column="tag"))
        assert corpus.texts == ["a\nb", "c", "d"]
        assert corpus.labels.tolist() == [("late", "lost"), ("lost",), None]


def test_with_tags_the_rows_of_one_text_are_united(save):
    save("text,label\na,late\nb,late\na,lost\nc,\n")
    corpus = read_corpus("docs.csv", Settings.of(tag_separator=";"))
    assert corpus.labels.tolist() == [("late", "lost"), ("late",), ("late", "lost"), None]
    assert corpus.frame["label"].tolist() == ["late", "late", "lost", ""]


@pytest.mark.parametrize(
    "rows", ["id,label\n1,late\n2,late\n1,lost", "text,label\na,late\nb,late\na,lost"]
)
def test_with_tags_a_label_files_rows_are_united_but_a_later_file_overrides(save, rows):
    save("id,text\n1,a\n2,b\n")
    labels = [save(rows, "first.csv"), save("id,label\n2,lost\n", "second.csv")]
    corpus = read_corpus("docs.csv", Settings.of(labels=labels, tag_separator=";"))
    assert corpus.labels.tolist() == [("late", "lost"), ("lost",)]


def test_with_tags_an_answer_reaches_every_row_of_a_repeated_id(save):
    save("id,text,label\n1,a,late\n1,a,lost\n")
    settings = Settings.of(tag_separator=";", labels=save("id,label\n1,wet\n", "more.csv"))
    assert read_corpus("docs.csv", settings).labels.tolist() == [("wet",)] * 2


def test_with_tags_an_id_may_not_name_two_texts(save):
    with pytest.raises(InputError, match="row 3 repeats the id '1'"):
        read_corpus(save("id,text,label\n1,a,late\n1,b,lost\n"), Settings.of(tag_separator=";"))


def test_label_sleuth_gives_the_categories_that_a_person_confirmed(save):
    rows = [
        "Late,a,True,Standard",
        "Lost,a,True,Standard",
        "Late,b,False,Standard",
        "Lost,b,True,Weak",
        "late,c,FALSE,Standard",
        "Lost,c,False,Standard",
        "Late,d,True,Weak",
    ]
    labels = save("\n".join(["category_name,text,label,label_type", *rows]), "export.csv")
    corpus = read_corpus(save("text\na\nb\nc\nd\n"), Settings.of(labels=labels))
    assert corpus.labels.tolist() == [("Late", "Lost"), None, ("(none)",), None]


def test_label_sleuths_multiclass_export_loses_only_its_weak_labels(save):
    save("workspace_id,text,label,label_type\nw,a,Late,Standard\nw,b,Late,Weak\n")
    assert read_corpus("docs.csv").labels.tolist() == ["Late", None]


CODEBOOKS = {
    "header.csv": 'Code,Definition\nlate,"slow, delayed"\nlost,never came\n',
    "title.csv": "Codebook;;\n\nTheme;Count;Description\nlate;4;slow, delayed\nlost;2;never came",
    "no-header.csv": 'late,"slow, delayed"\nlost,never came\n',
    "reversed.csv": 'Description,Code\n"slow, delayed",late\nnever came,lost\n',
    "tab-in-cell.csv": 'code,description\nlate,"slow, delayed\t"\nlost,never came\n',
    "german.csv": "Kategorie;Beschreibung\nlate;slow, delayed\nlost;never came\n",
    "tabs.txt": "tag\tdescription\nlate\tslow, delayed\nlost\tnever came\n".encode("utf-16"),
    "lines.txt": "late=slow, delayed\n\nlost ＝ never came\n",
    "lines.csv": "late=slow, delayed\nlost=never came\n",
    "records.jsonl": '{"n": "late", "d": "slow, delayed"}\n{"n": "lost", "d": "never came"}',
}


@pytest.mark.parametrize("name", CODEBOOKS)
def test_a_codebook_gives_names_and_descriptions(save, name):
    expected = {"late": "slow, delayed", "lost": "never came"}
    assert read_codebook(save(CODEBOOKS[name], name)) == expected


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xlsx"])
def test_a_codebook_may_have_names_alone(save, name):
    if name == "a.xlsx":
        pd.DataFrame({"Code": ["late", "lost parcel"]}).to_excel(name, index=False)
    else:
        save("late\nlost parcel\n", name)
    assert read_codebook(name) == {"late": "", "lost parcel": ""}


@pytest.mark.parametrize("heading", ["Label", "name"])
def test_the_wording_of_a_numeric_code_is_part_of_its_description(save, heading):
    name = save(f"Code,{heading},Definition\n1,Price,too costly\n2,Speed,\n", "a.csv")
    assert read_codebook(name) == {"1": "Price too costly", "2": "Speed"}
