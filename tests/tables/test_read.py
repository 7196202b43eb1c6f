import codecs
import datetime
import gzip
import io
import json
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits, read_batches, read_corpus

CLEAN = 'id,text,label\n007,"Café, it’s down",bug\n#12,"Two\nlines",\n9,Refund,None\n'
ROWS = [("007", "Café, it’s down", "bug"), ("#12", "Two\nlines", None), ("9", "Refund", "None")]
RECORDS = [dict(zip(("id", "text", "label"), row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(corpus):
    texts = [text.replace("\r\n", "\n").replace("\r", "\n") for text in corpus.texts]
    return list(zip(corpus.ids, texts, corpus.labels, strict=True))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, content in sheets.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    book.save("docs.xlsx")
    return "docs.xlsx"


def separated_by(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"Café{delimiter}", "Café,")


FORMS = {
    "clean.csv": CLEAN,
    "semicolons.csv": separated_by(";"),
    "tabs.tsv": separated_by("\t"),
    "bars.txt": separated_by("|"),
    "spaced.csv": separated_by(", "),
    "packed.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "unicode.txt": separated_by("\t").encode("utf-16"),
    "big-endian.csv": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "western.csv": CLEAN.encode("cp1252"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Tickets, March, all teams, final\n\n" + CLEAN,
    "sep.csv": "sep=;\n" + separated_by(";"),
    "empty-rows.csv": "\n" + CLEAN.replace("bug\n", "bug\n,,\n \n") + "\n\n",
    "header.csv": CLEAN.replace("id,text,label", " ID,Text ,LABEL"),
    "short.csv": CLEAN.replace('lines",', 'lines"'),
    "trailing.csv": 'id,text,label\n007,"Café, it’s down",bug,\n#12,"Two\nlines",,\n9,Refund,None,',
    "lines.jsonl": JSON_LINES + "\n",
    "lines.json": JSON_LINES.encode("utf-16"),
    "array.json": json.dumps(RECORDS, indent=2),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(save, name):
    corpus = read_corpus(save(FORMS[name], name))
    assert rows(corpus) == ROWS
    assert corpus.frame.shape == (3, 3)
    assert [row for batch in read_batches(name, rows=2) for row in rows(batch)] == ROWS


@pytest.mark.parametrize("name", FORMS)
def test_standard_input_needs_no_extension(monkeypatch, name):
    content = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert rows(read_corpus("-")) == ROWS


def test_the_notes_say_what_was_read(save):
    name = save(("Export\n" + separated_by(";") + ";;\n").encode("cp1252"))
    assert read_corpus(name).notes == [
        "docs.csv: guessed cp1252. If 'é, it’s down\";bug' is garbled, give --encoding.",
        "docs.csv: cp1252, separated by semicolons, header in row 2.",
        "docs.csv: skipped 1 empty row.",
        "Read 3 rows: text from 'text', labels from 'label', ids from 'id'.",
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("don’t", "cp1252"),
        ("\x1b[0m Ã\x01 ☃", "utf-8"),
        ("a\0b", "utf-8"),
    ],
)
def test_the_encoding_is_found_after_a_long_ascii_start(save, text, encoding):
    name = save(("text\n" + "plain words\n" * 20_000 + text).encode(encoding))
    assert read_corpus(name).texts[-1] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp949"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_line_is_decoded_wherever_the_sample_ends(save, encoding, shift):
    text = "x" * shift + ("환불해 주세요 똠" if encoding == "cp949" else "😀") * 40_000
    assert read_corpus(save(f"text\n{text}".encode(encoding))).texts == [text]


def test_a_given_encoding_wins(save):
    name = save("text\nПривет".encode("cp1251"))
    assert read_corpus(name, Settings.of(encoding="cp1251")).texts == ["Привет"]
    with pytest.raises(InputError, match=r"cannot be decoded.*--encoding"):
        read_corpus(name, Settings.of(encoding="utf-8"))
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read_corpus(name, Settings.of(encoding="klingon"))


def test_commas_in_a_single_column_are_text(save):
    assert read_corpus(save('text\nwell, yes\n"no, 5"""\n')).texts == ["well, yes", 'no, 5"']


def test_a_five_megabyte_document_is_read_whole(save):
    text = "word " * 1_000_000 + "end"
    assert read_corpus(save(f"id,text\n1,{text}\n")).texts == [text]


def test_unnamed_and_repeated_columns_are_kept(save):
    frame = read_corpus(save(",text,note,note,\n0,a,b,c,\n")).frame
    assert frame.to_dict("records") == [
        {"column 1": "0", "text": "a", "note": "b", "note (4)": "c"}
    ]


BROKEN = [
    ("a.csv", "id,text\n1,a\n2,b,c\n", r"a\.csv, row 3 has 3 fields, but the header has 2"),
    ("a.csv", "id,text,label\n1,a,x\n2,b, c,\n3,d,\n", "row 3 has 4 fields"),
    ("a.csv", 'id,text\n1,"a\nb"\n2,"c\n3,d\n', "row 3 has an unclosed quote"),
    ("a.csv", 'id,text\n1,"a\n2,say "b" now\n', "row 2 has an unclosed quote"),
    ("a.csv", "id,text\n1,a\n\n1 ,b\n", r"row 4 repeats the id '1' of a\.csv, row 2"),
    ("a.csv", "subject,body\na,b\n", "its columns are 'subject', 'body'.*--text-column"),
    ("a.csv", "body,kind\na,image\nb,text\nc,image\n", "its columns are 'body', 'kind'"),
    ("a.csv", "id,id,text\n1,2,a\n", "two columns named 'id'"),
    ("a.csv", "Text,TEXT\na,b\n", "2 columns named 'text'"),
    ("a.csv", "\n", r"a\.csv is empty"),
    ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or incomplete"),
    ("a.parquet", b"PAR1 and no more", "damaged or incomplete"),
    ("a.xlsx", b"PK\x03\x04 and no more", "damaged or incomplete"),
    ("a.xls", b"\xd0\xcf\x11\xe0", "or has a password"),
    ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not valid JSON"),
    ("a.jsonl", '{"text": "a"}\n"b"\n', "row 2 is not an object"),
    ("a.jsonl", '{"text": "a"}\n{"text": "b", "x": "\\ud83d"}', "row 2 holds half of a character"),
    ("a.jsonl", '{"text": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32 deep"),
    ("a.json", "[" * 200_000, "nested more than 32 deep"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_gets_one_line_with_the_cause(save, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_corpus(save(content, name))
    assert "\n" not in str(caught.value)


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"Cannot read gone\.csv: No such file"):
        read_corpus("gone.csv")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "folder/a.txt"])
def test_a_document_past_the_limit_is_refused(save, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 100)
    frame = pd.DataFrame({"text": ["long " * 50]})
    forms = {
        "a.jsonl": frame.to_json(orient="records", lines=True),
        "a.parquet": frame.to_parquet(),
    }
    save(forms.get(name, frame.to_csv()), name)
    with pytest.raises(InputError, match="limit of 100 characters"):
        read_corpus(name.partition("/")[0])


def test_a_file_that_swells_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10**6)
    content = b"text\n" * 10**6
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", content)
    pd.DataFrame({"text": [content]}).to_parquet("a.parquet", compression="zstd")
    for name in ["a.xlsx", "a.parquet", save(gzip.compress(content), "a.csv.gz")]:
        with pytest.raises(InputError, match="unpacks to more than 1 MB"):
            read_corpus(name)


def test_a_stray_cell_in_the_far_corner_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save("a.xlsx")
    with pytest.raises(InputError, match="reaches cell XFD1048576"):
        read_corpus("a.xlsx")


def test_a_workbook_keeps_numbers_and_dates_under_a_title():
    when = datetime.datetime(2024, 3, 1, 9, 30)
    table = [[None, "ID", "Text", "Label", "at"], [None, 7, "a", 1.0, when], [], [None, "007", 42]]
    corpus = read_corpus(workbook(Tickets=[["Report"], [], *table], Notes=[["by hand"]]))
    assert rows(corpus) == [("7", "a", "1"), ("007", "42", None)]
    assert corpus.frame.iloc[0].tolist() == [7, "a", 1, when]
    assert "header in row 3. Not read: 'Notes'" in corpus.notes[0]


def test_a_choice_of_sheets_is_left_to_the_user():
    name = workbook(March=[["text"], ["a"]], April=[["text"], ["b"]])
    assert read_corpus(name, Settings.of(sheet="april")).texts == ["b"]
    for sheet in [None, "May"]:
        with pytest.raises(InputError, match="'March', 'April'"):
            read_corpus(name, Settings.of(sheet=sheet))


def test_subfolders_are_labels_and_loose_files_are_unlabelled(save):
    save("crash", "mail/bug/2024/a.txt")
    save("café".encode("cp1252"), "mail/loose.txt")
    save("", "mail/empty.txt")
    save("junk", "mail/.DS_Store")
    save("junk", "mail/bug/shot.png")
    corpus = read_corpus("mail")
    assert rows(corpus) == [
        ("bug/2024/a.txt", "crash", "bug"),
        ("empty.txt", "", None),
        ("loose.txt", "café", None),
    ]
    assert "Skipped files of other kinds: 'shot.png'." in corpus.notes


def test_partition_folders_become_a_column(save):
    pd.DataFrame(RECORDS).to_parquet("set", partition_cols=["id"])
    save("", "set/_SUCCESS")
    assert set(rows(read_corpus("set"))) == set(ROWS)
    assert {row for batch in read_batches("set") for row in rows(batch)} == set(ROWS)


def test_several_files_are_stacked_by_column_name(save):
    first, second = save("id,text\n1,a\n"), save('{"Text": "b", "ID": 2, "label": "x"}', "b.jsonl")
    paths = [Path(first), Path(second)]
    assert rows(read_corpus(paths)) == [("1", "a", None), ("2", "b", "x")]
    with pytest.raises(InputError, match=r"c\.csv, row 2 repeats the id '2' of b\.jsonl, row 1"):
        read_corpus([*paths, Path(save("id,text\n2,c\n", "c.csv"))])
    with pytest.raises(InputError, match=r"d\.csv has no column 'text'"):
        read_corpus([paths[0], Path(save("id,body\n3,d\n", "d.csv"))])
