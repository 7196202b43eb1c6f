import io
import random
import sys

import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.tables import limits, read_corpus


def make_word(*paragraphs, markup=None):
    docx = pytest.importorskip("docx")
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if markup:
        namespaces = docx.oxml.ns.nsdecls("w")
        document.element.body.append(docx.oxml.parse_xml(f"<w:sdt {namespaces}>{markup}</w:sdt>"))
    document.save(file := io.BytesIO())
    return file.getvalue()


def make_pdf(*pages, password=None):
    pypdf = pytest.importorskip("pypdf")
    generic = pypdf.generic
    resources = b"<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>> "
    writer = pypdf.PdfWriter()
    for text in pages:
        page = writer.add_blank_page(300, 300)
        page[generic.NameObject("/Resources")] = generic.read_object(io.BytesIO(resources), None)
        content = generic.ContentStream(None, None)
        content.set_data(f"BT /F1 9 Tf 9 9 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
        page.compress_content_streams()
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(file := io.BytesIO())
    return file.getvalue()


WRITERS = {"docx": make_word, "pdf": make_pdf}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_html_is_read_without_its_markup(save, encoding):
    page = (
        f'<!DOCTYPE html><meta charset="{encoding}"><title>Отказ</title><style>p {{}}</style>'
        "<script>track()</script><!-- note --><p>A <b>re</b>fund,\n please &amp;&nbsp;thanks"
        "<table><tr><td>one<td>two</table>end<br>line"
    )
    for name in ["a.html", "b.HTM", "c"]:
        save(page.encode(encoding), f"pages/{name}")
    expected = "Отказ\nA refund, please & thanks\none\ntwo\nend\nline"
    assert read_corpus("pages").texts == [expected] * 3
    assert read_corpus("pages/a.html").texts == [expected]


def test_a_web_page_saved_as_a_table_is_refused(save):
    with pytest.raises(InputError, match="has no column 'text'"):
        read_corpus(save("<html><body>Sign in</body></html>"))


@pytest.mark.extra
@pytest.mark.parametrize("suffix", WRITERS)
def test_documents_are_labelled_by_their_directory(save, suffix):
    save(WRITERS[suffix]("Late parcel", "Second part"), f"in/late/a.{suffix.upper()}")
    save(WRITERS[suffix]("No extension"), "in/b")
    save(b"\x05lock", f"in/late/~$a.{suffix}")
    corpus = read_corpus("in")
    assert corpus.texts == ["No extension", "Late parcel\nSecond part"]
    assert corpus.labels.tolist() == [None, "late"]
    assert read_corpus("in/b").texts == ["No extension"]


@pytest.mark.extra
def test_word_text_includes_tables_and_insertions_but_not_deletions(save):
    markup = (
        "<w:sdtContent><w:tbl><w:tr><w:tc><w:p><w:r><w:t>ce</w:t></w:r>"
        "<w:del><w:r><w:delText>gone</w:delText></w:r></w:del>"
        "<w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom>"
        "<w:ins><w:r><w:t>ll</w:t></w:r></w:ins></w:p></w:tc></w:tr></w:tbl></w:sdtContent>"
    )
    assert read_corpus(save(make_word("a\tb", markup=markup), "a.docx")).texts == ["a\tb\ncell"]


@pytest.mark.extra
@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("source", ["in", "in/a.{}"])
def test_a_damaged_document_is_named(save, suffix, source):
    content = WRITERS[suffix]("words")
    # Word stores an encrypted document in an OLE container.
    for damaged in [content[: len(content) // 2], b"\xd0\xcf\x11\xe0" + bytes(600), b"words"]:
        save(damaged, f"in/a.{suffix}")
        with pytest.raises(InputError, match=rf"a\.{suffix} is damaged .* or has a password"):
            read_corpus(source.format(suffix))


@pytest.mark.extra
def test_a_pdf_is_refused_only_if_opening_it_needs_a_password(save):
    assert read_corpus(save(make_pdf("words", password=""), "a.pdf")).texts == ["words"]
    with pytest.raises(InputError, match=r"a\.pdf .* has a password"):
        read_corpus(save(make_pdf("words", password="secret"), "a.pdf"))


@pytest.mark.extra
def test_a_pdfs_ligatures_become_letters(save):
    # Octal 256 is the "fi" ligature in PDF's standard encoding.
    assert read_corpus(save(make_pdf(r"\256nal"), "a.pdf")).texts == ["final"]


@pytest.mark.extra
def test_a_pdf_without_text_is_named(save):
    save(make_pdf(""), "in/scan.pdf")
    [warning] = [note for note in read_corpus("in").notes if note.warns]
    assert "scan.pdf has no text" in warning


@pytest.mark.extra
@pytest.mark.parametrize("suffix", WRITERS)
def test_the_size_limits_hold_for_documents(save, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 100)
    with pytest.raises(InputError, match=rf"a\.{suffix}.* limit of 100 characters"):
        read_corpus(save(WRITERS[suffix]("long " * 50), f"a.{suffix}"))
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read_corpus(save(WRITERS[suffix]("a" * 6 * 10**6), f"a.{suffix}"))


@pytest.mark.parametrize(("suffix", "module"), [("docx", "docx"), ("pdf", "pypdf")])
def test_a_missing_extra_is_named(save, monkeypatch, suffix, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r"pip install 'textviews\[documents\]'"):
        read_corpus(save("content", f"a.{suffix}"))


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_gives_value_labels_and_missing_values(save, version):
    frame = pd.DataFrame({"id": [7, 8, 9], "text": ["café", "b", "c"], "label": [1, None, 2]})
    frame.to_stata("a.dta", write_index=False, version=version, value_labels={"label": {1: "late"}})
    corpus = read_corpus("a.dta")
    assert (corpus.ids, corpus.texts) == (["7", "8", "9"], ["café", "b", "c"])
    assert corpus.labels.tolist() == ["late", None, "2"]


def test_a_truncated_stata_file_is_named(save):
    pd.DataFrame({"text": ["some words"] * 50}).to_stata(file := io.BytesIO(), version=118)
    for length in range(20, len(file.getvalue()) - 200, 97):
        with pytest.raises(InputError, match=r"a\.dta is damaged"):
            read_corpus(save(file.getvalue()[:length], "a.dta"))


@pytest.mark.parametrize("name", ["a.sav", "a.rds", "a.doc", "a.msg", "a.bin", "a.csv", "in/a"])
def test_other_binary_formats_are_refused_without_blaming_the_encoding(save, name):
    save(b"$FL2" + bytes(200) + random.Random(0).randbytes(2000), name)
    with pytest.raises(InputError, match="is in an unsupported") as caught:
        read_corpus(name.partition("/")[0])
    assert "encoding" not in str(caught.value)


@pytest.mark.parametrize("tags", ["<div>", "<DIV class='a'>", "<ul><li>", "<blockquote>"])
def test_html_nested_beyond_the_limit_is_refused(save, tags):
    markup = tags * (limits.MAX_HTML_DEPTH + 1) + "hello"
    with pytest.raises(InputError, match=r"^a\.html has HTML .* limit of 5,000 levels"):
        read_corpus(save(markup, "a.html"))
    with pytest.raises(InputError, match=r"^a\.eml, message 1 has HTML .* limit of 5,000 levels"):
        read_corpus(save(f"From: a@example.org\nContent-Type: text/html\n\n{markup}", "a.eml"))


@pytest.mark.parametrize("markup", ["<div>a</div>", "<p>a", "a<br>", "<li>a"])
def test_long_shallow_html_is_read(save, markup):
    line_count = limits.MAX_HTML_DEPTH + 1
    assert read_corpus(save(markup * line_count, "a.html")).texts == ["\n".join("a" * line_count)]
