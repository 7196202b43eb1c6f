import pytest

from textviews.errors import InputError
from textviews.tables import read_corpus

TEXTS = ["Tea and memory\nGreen tea helped, a little, in older adults.", "Walking à deux"]
RIS = """TY  - JOUR
TI  - Tea and memory
AU  - Roe, A.
AU  - Poe, B.
AB  - Green tea helped,
a little,
AB  - in older adults.
XX  - A vendor's own
tag
ID  - 1
LB  - roe2019
ER  -

TY  - BOOK
T1  - Walking à deux
ID  - 1
ER  -
"""
PUBMED = """
PMID- 71
TI  - Tea and
      memory
AB  - Green tea helped, a little,
      in older adults.
AU  - Roe, A.
AU  - Poe, B.

PMID- 72
BTI - Walking à deux
"""
WEB_OF_SCIENCE = """FN Citation export
VR 1.0
PT J
AU Roe, A.
   Poe, B.
TI Tea and
   memory
C3 A tag that is newer than the parser
AB Green tea helped, a little, in older adults.
ER

PT B
TI Walking à deux
ER

EF
"""
EXPORTS = {"ris": RIS, "nbib": PUBMED, "ciw": WEB_OF_SCIENCE}


@pytest.mark.parametrize("suffix", EXPORTS)
@pytest.mark.parametrize("has_suffix", [True, False])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\r\n")]
)
def test_a_reference_is_its_title_and_abstract(save, suffix, has_suffix, encoding, newline):
    content = EXPORTS[suffix].replace("\n", newline).encode(encoding)
    corpus = read_corpus(save(content, f"refs.{suffix if has_suffix else 'txt'}"))
    assert corpus.texts == TEXTS
    assert corpus.frame["authors"][0] == "Roe, A.; Poe, B."
    assert corpus.labels.tolist() == [None, None]


@pytest.mark.parametrize("suffix", EXPORTS)
def test_concatenated_exports_lose_no_reference(save, suffix):
    content = (EXPORTS[suffix].strip() + "\n").encode("utf-8-sig") * 2
    assert read_corpus(save(content, "refs.txt")).texts == TEXTS * 2


def test_lines_above_the_first_ris_record_are_skipped(save):
    assert read_corpus(save(f"Provider: a library\n\n1.\n{RIS}", "refs.txt")).texts == TEXTS


@pytest.mark.parametrize("separator", ["\xa0\xa0-\xa0", "  – "])
@pytest.mark.parametrize("suffix", ["ris", "nbib"])
def test_a_tag_that_a_word_processor_changed_is_read(save, suffix, separator):
    content = EXPORTS[suffix].replace("AB  - ", f"AB{separator}")
    assert read_corpus(save(content, "refs.txt")).texts == TEXTS


def test_exports_in_subdirectories_are_labelled(save):
    save(RIS, "search/included/a.ris")
    save(PUBMED.replace("Tea", "Milk").replace("Walking", "Rowing"), "search/b.txt")
    assert read_corpus("search").labels.tolist() == [None, None, "included", "included"]


def test_a_table_that_quotes_a_reference_stays_a_table(save):
    assert read_corpus(save(f'text\n"see\n{RIS}"\n')).texts == [f"see\n{RIS}".strip()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RIS.removesuffix("ER  -\n"), "2 references start, but only 1 end"),
        (RIS.replace("ER  -\n", "", 1), "2 references start, but only 1 end"),
        (WEB_OF_SCIENCE.rpartition("ER")[0], "2 references start, but only 1 end"),
        (PUBMED.replace("      memory", "memory"), "line 4 has neither a PubMed tag"),
        ("Please sign in.", "has no RIS reference"),
    ],
    ids=["truncated", "no end tag", "truncated Web of Science", "unindented", "not references"],
)
def test_a_damaged_export_is_refused(save, content, message):
    with pytest.raises(InputError, match=rf"refs\.ris.*{message}"):
        read_corpus(save(content, "refs.ris"))
