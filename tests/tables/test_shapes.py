import csv
import io
import os
import random
import sys
import zipfile

import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.read import read_tables


def read(name, **options):
    """Return a file's rows and notes, which must not depend on the size of a batch."""
    settings = Settings.of(**options)
    (table,) = read_tables(name, settings)
    batches = pd.concat(batch.frame for batch in read_tables(name, settings, 2))
    assert batches.to_dict("split") == table.frame.to_dict("split")
    return table.frame.values.tolist(), " ".join(table.notes)


CODE_PAGES = {
    "cp1250": "Paczka przyszła uszkodzona, proszę o zwrot pieniędzy. Nie mogę się zalogować.",
    "cp1251": "Посылка пришла повреждённой, верните деньги. Не могу войти в приложение.",
    "koi8-r": "Посылка пришла разбитой, верните деньги. Не могу войти в приложение.",
    "cp1252": "Le colis est arrivé abîmé, j’aimerais être remboursé dès que possible.",
    "cp1253": "Το δέμα έφτασε χαλασμένο, θέλω τα χρήματά μου πίσω. Δεν μπορώ να συνδεθώ.",
    "cp1254": "Paket hasarlı geldi, paramı geri istiyorum. Uygulamaya giriş yapamıyorum, değil mi?",
    "cp932": "荷物が壊れて届きました。返金してください。アプリにログインできません。",
    "cp949": "택배가 파손되어 도착했습니다. 환불해 주세요. 앱에 로그인이 안 됩니다.",
    "gbk": "包裹到的时候已经坏了，请给我退款。我无法登录这个应用。",
    "big5": "包裹到的時候已經壞了，請給我退款。我無法登入這個應用程式。",
    "cp850": "Die Größe stimmt nicht, ich möchte für das Gerät mein Geld zurück.",
    "cp866": "Посылка пришла разбитой, верните деньги. Не могу войти в приложение.",
    "cp874": "พัสดุมาถึงเสียหาย ขอเงินคืนด้วย",
    "mac-roman": "Le colis est arrivé abîmé, j’aimerais être remboursé dès que possible.",
    "utf-16-le": "The parcel came broken, and I would like my money back.",
}


@pytest.mark.parametrize("encoding", CODE_PAGES)
def test_any_code_page_is_read(save, encoding):
    text = CODE_PAGES[encoding]
    rows, _ = read(save(f'text,label\n"{text}",a\n"{text}",b\n'.encode(encoding)))
    assert rows == [[text, "a"], [text, "b"]]


@pytest.mark.parametrize(
    "text",
    [
        "I can’t log in",
        "I paid £5 for this order",
        "Please refund the €20 that I paid",
        "naïve café",
    ],
)
def test_a_short_note_saved_on_windows_is_read(save, text):
    save(text.encode("cp1252"), "notes/a.txt")
    assert read("notes")[0][0][1] == text


ENGLISH = "text,label\n" + "".join(
    f"My parcel {n} came broken and I would like to have the money back,a\n" for n in range(200)
)


@pytest.mark.parametrize("encoding", ["cp949", "cp1251", "gbk", "big5", "cp932", "cp1253"])
def test_a_few_rows_of_another_script_warn_and_are_read_with_the_encoding_option(save, encoding):
    text = CODE_PAGES[encoding]
    name = save(f'{ENGLISH}"{text}",b\n'.encode(encoding))
    assert "is garbled, give --encoding" in read(name)[1]
    assert read(name, encoding=encoding)[0][-1] == [text, "b"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("“Wait………” ••••• « déjà » £5 ——— ½×¾°", "cp1252"),
        (f"{CODE_PAGES['cp1254']} " * 200 + "Küçüğü ışığı.", "cp1254"),
    ],
    ids=["punctuation", "Turkish"],
)
def test_latin_text_with_runs_of_other_characters_is_read(save, text, encoding):
    rows = f'text,label\n"{text}",b\n' + ENGLISH.partition("\n")[2]
    assert read(save(rows.encode(encoding)))[0][0] == [text, "b"]


@pytest.mark.parametrize("text", ["C+AGE-x +ZeVnLIqe-", "~{<:Ky2;S{#,NpJ)l6HK!#~}"])
def test_ascii_is_never_taken_for_an_escaped_encoding(save, text):
    assert read(save(f"text\n{text}\n"))[0] == [[text]]


@pytest.mark.parametrize("byte", [b"\x81", b"\x9d", b"\xa0", b"\xff"])
def test_a_stray_byte_in_english_text_is_read_as_a_western_code_page(save, byte):
    rows, notes = read(save(ENGLISH.encode() + b"stray " + byte + b" byte,b\n"))
    assert len(rows) == 201
    assert "guessed cp1252" in notes or "guessed iso8859-1" in notes


@pytest.mark.parametrize(("encoding", "mark"), [(None, ""), (None, "\ufeff"), ("utf-8", "")])
@pytest.mark.parametrize("word", ["crème", "환불", "退款"])
@pytest.mark.parametrize("damage", [b"\xe9", "한".encode()[:2]])
def test_damaged_utf8_is_refused_by_row(save, encoding, mark, word, damage):
    rows = (
        f'{mark}text,label\n"two\nlines {word}",a\n{word},b\n'.encode() + b"cut " + damage + b",c\n"
    )
    with pytest.raises(InputError, match=f"row 4 .* byte 0x{damage[0]:X} is not utf-8"):
        read(save(rows), encoding=encoding)
    lines = f'{mark}{{"text": "{word}"}}\n{{"text": "'.encode() + damage + b'"}\n'
    with pytest.raises(InputError, match="line 2 cannot be decoded"):
        read(save(lines, "a.jsonl"), encoding=encoding)


@pytest.mark.parametrize("text", [*dict.fromkeys(CODE_PAGES.values()), "I can’t", "\x1b[0m \ufffd"])
def test_one_invalid_byte_anywhere_never_garbles_a_utf8_note(save, text):
    text += " é"
    for index in range(len(text)):
        content = text[:index].encode() + b"\x92" + text[index:].encode()
        with pytest.raises(InputError, match=r" 1 .* byte 0x92 is not utf-8.*--encoding"):
            read(save(content, "a.txt"))


@pytest.mark.parametrize(
    "texts",
    [
        ['"it never came', "nor this", 'the 13"'],
        ['"Fast" they said', "nor this"],
        ["fine", '"never closed'],
        ['say ""no""', '"', '"'],
    ],
)
def test_tsv_without_quoting_keeps_its_quotes_and_rows(save, texts):
    rows = [[str(number), text, "a"] for number, text in enumerate(texts)]
    content = "".join("\t".join(row) + "\n" for row in [["id", "text", "label"], *rows])
    assert read(save(content, "a.tsv"))[0] == rows


def test_tsv_as_a_spreadsheet_quotes_it_reads_as_written(save):
    rng = random.Random(0)
    for _ in range(50):
        texts = ["a" + "".join(rng.choices('"\n, x', k=5)) for _ in range(3)] + ['"tab\tinside"']
        rows = [[text, "b"] for text in texts]
        csv.writer(content := io.StringIO(), "excel-tab").writerows([["text", "label"], *rows])
        assert read(save(content.getvalue(), "a.tsv"))[0] == rows


def test_a_quote_that_may_take_in_short_rows_is_refused(save):
    with pytest.raises(InputError, match="row 3 opens a quote"):
        read(save('id\ttext\tlabel\n1\ta\tx\n2\t"b\n3\tc\n4\td"\n', "a.tsv"))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_without_a_header_is_told_the_flags_that_read_it(save, delimiter):
    rows = [["7", "", "my parcel, it is late"], ["8", "late", "hm"], ["9", "late", "still waiting"]]
    csv.writer(content := io.StringIO(), delimiter=delimiter).writerows(rows)
    with pytest.raises(InputError, match="--no-header --text-column 3 --label-column 2"):
        read(save(content.getvalue()))
    assert read("docs.csv", no_header=True, text_column=3, label_column=2)[0] == rows


@pytest.mark.parametrize("name", ["a.txt", "messages"])
def test_one_document_a_line_keeps_every_line(save, name):
    lines = ["late again", "well, well, well", '"so they said', "text", "a;b|c"]
    name = save("\n".join(lines) + "\n\n", name)
    rows, _ = read(name, no_header=name == "messages")
    assert rows == [[line] for line in lines]


def test_a_text_file_that_is_a_table_is_not_read_as_lines(save):
    assert read(save("text\na, b\n", "a.txt"))[0] == [["a, b"]]
    assert read(save("body\tkind\na\tb\n", "a.txt"))[0] == [["a", "b"]]
    assert read(save("yes, please\nno, thanks\n", "a.txt"))[0] == [["yes, please"], ["no, thanks"]]


def test_an_unnamed_column_is_kept_however_late_it_is_used(save):
    rows, _ = read(save("text,label,,,\n" + "a,b,,,\n" * 80 + "c,d,,spill,\n"))
    assert (len(rows), rows[-1]) == (81, ["c", "d", "", "spill"])


HEADER = "id,text,label\n"
BODY = "".join(f"{n},parcel {n} is late,{'ab'[n % 2]}\n" for n in range(1, 7))


@pytest.mark.parametrize(
    "second",
    ["Ticket number,What did they write?,Topic", "int,string,string", ",Ticket text,Our label"],
)
def test_a_second_header_is_refused_by_row(save, second):
    with pytest.raises(InputError, match="row 2 looks like a second header"):
        read(save(f"{HEADER}{second}\n{BODY}"))


@pytest.mark.parametrize("second", ["What went wrong?,Category", "Open-Ended Response,"])
def test_a_second_header_is_refused_without_ids_too(save, second):
    with pytest.raises(InputError, match="row 2 looks like a second header"):
        read(save(f"text,label\n{second}\n" + "late again,a\n" * 4))


def test_a_document_is_not_taken_for_a_columns_name_but_a_question_is(save):
    name = save("late,my parcel is late again\nlate,still waiting\n")
    with pytest.raises(InputError, match="--no-header"):
        read(name, text_column="my parcel is late again")
    assert read(save("When,What could we do better?\n1,Ship it\n"))[0] == [["1", "Ship it"]]


def test_a_subtotal_is_skipped_wherever_it_stands(save):
    rows, notes = read(save(f"{HEADER}{BODY}Subtotal,6,\n7,late,a\n"))
    assert len(rows) == 7 and "skipped row 8, which holds totals" in notes


@pytest.mark.parametrize(
    "first",
    [
        ",no id here,a",
        "0,the text is garbled,rare",
        "test,hello,a",
        "0,when is my class,class",
        "0,read this text,wrong label",
    ],
)
def test_an_unusual_first_document_is_read(save, first):
    assert len(read(save(f"{HEADER}{first}\n{BODY}"))[0]) == 7


@pytest.mark.parametrize(
    "last",
    ["Total,6,", "Grand total:,,6", ",6,TOTAL", "합계,6건,", "(6 rows)", "\ufeffID,Text,Label"],
)
def test_totals_and_a_repeated_header_are_skipped_with_a_note(save, last):
    rows, notes = read(save(f"{HEADER}{BODY}{last}\n,,\n"))
    assert len(rows) == 6 and "skipped row 8" in notes


def test_a_total_that_may_be_a_document_is_refused_unless_it_has_an_id(save):
    with pytest.raises(InputError, match="row 8 looks like a row of totals"):
        read(save(f"{HEADER}{BODY},Total,6\n"))
    for last in ["7,Total,", "7,404,total", "7,what a waste,total"]:
        assert len(read(save(f"{HEADER}{BODY}{last}\n"))[0]) == 7


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nlate,a\nTotal disaster,\n",
        "text,label\nlate,a\n45 dollars is what I owe,total\n",
        "label,text\nTotal,$45.20\nDate,3 May\n",
        "company,text\nTotal,2 pumps were broken\nOther,fine\n",
    ],
)
def test_a_document_with_the_word_total_is_kept(save, content):
    assert len(read(save(content))[0]) == 2


def test_totals_are_found_above_an_average_or_a_remark(save):
    rows, _ = read(save(f"{HEADER}{BODY}Sum,6,\nAverage,1,\n"))
    assert len(rows) == 6
    with pytest.raises(InputError, match="row 8 looks like a row of totals"):
        read(save(f"{HEADER}{BODY},Total number of rows: 6,\nExported on Monday,,\n"))


def test_a_surveys_question_under_its_code_is_refused(save):
    with pytest.raises(InputError, match="row 2 looks like a second header"):
        read(save("Q1,label\nWhat went wrong?,\n" + "late again,a\n" * 4), text_column="Q1")


def test_a_line_that_mentions_text_is_no_header(save):
    lines = ["late again", "where is it", "call, text, or write", "thanks"]
    assert read(save("\n".join(lines), "a.txt"))[0] == [[line] for line in lines]


def test_a_zip_file_of_one_table_is_read(save):
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("all.jsonl", '{"text": "a"}')
    assert read("export.zip")[0] == [["a"]]
    with zipfile.ZipFile("export.zip", "a") as archive:
        archive.writestr("more.jsonl", '{"text": "b"}')
    with pytest.raises(InputError, match="Unpack it first"):
        read("export.zip")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_file_names_that_are_not_utf8_are_spelled_out(save):
    save("hello", os.fsdecode(b"mail/caf\xe9/r\xe9.txt"))
    assert read("mail")[0] == [["caf\\xe9/r\\xe9.txt", "hello", "caf\\xe9"]]
    assert "caf\\xe9.csv" in read(save("text\na\n", os.fsdecode(b"caf\xe9.csv")))[1]
