import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textviews.views.text.tokens import MAX_CHARACTERS, split_words, tokenize


def words_of(texts):
    tokens = tokenize(texts)
    bounds = zip(tokens.starts, tokens.starts[1:], strict=False)
    return [[tokens.vocabulary[i] for i in tokens.ids[start:end]] for start, end in bounds]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Not good, how so?", ["not", "good", "how", "so", "?"]),
        ("It didn’t", ["it", "did", "not"]),
        ("Café, GRÜSSE", ["café", "grüsse"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("한국어", ["한", "국", "어", "한국", "국어"]),
        ("北京大。好", ["北", "京", "大", "北京", "京大", "好"]),
        ("iPadのケース", ["ipad", "の", "ケ", "ー", "ス", "のケ", "ケー", "ース"]),
        ("ＦＵＬＬ ﬁt", ["full", "fit"]),
        ("hy\u00adphen", ["hyphen"]),
        ("404 in 1999", ["404", "in", "1999", "0000"]),
        ("crashes crashed crashing", ["crash"] * 3),
        ("late:( ok :-))) =)", ["late", ":(", "ok", ":)", ":)"]),
        (":D ;) :P <3 ^_^ :/", [":d", ";)", ":p", "<3", ":)", ":/"]),
        ("好:)", ["好", ":)"]),
        ("http://a.b c:/x f:(1) to:dan", ["http", "a", "b", "c", "x", "f", "1", "to", "dan"]),
        ("(tip): 2<3 <30", ["tip", "2", "3", "30"]),
        (" \n", []),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert words_of([text]) == [words]


def test_composed_and_decomposed_text_give_the_same_words():
    text = "déjà vu 한국어 がんばる"
    assert words_of([unicodedata.normalize("NFD", text)]) == words_of([text])


def test_only_the_ends_of_a_huge_text_are_read():
    (words,) = words_of([f"first {'北京大学' * 2_500_000} last"])
    assert (words[0], words[-1]) == ("first", "last")
    assert len(words) <= 2 * MAX_CHARACTERS


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text(max_size=30), max_size=6))
def test_a_text_has_the_same_words_alone_and_among_others(texts):
    assert words_of(texts) == [words_of([text])[0] for text in texts]


@given(st.text("abdepstyiI \"'()*,.:;[]>-=3<é", max_size=30))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_arrow_reads_a_piece_as_python_does(text):
    tokens, words = tokenize([text]), [w for piece in text.split() for w in split_words(piece)]
    alone = [tokenize([word]) for word in words]
    assert [tokens.vocabulary[i] for i in tokens.ids] == [each.vocabulary[0] for each in alone]
