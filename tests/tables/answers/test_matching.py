import hashlib

import numpy as np
import pandas as pd
import pytest

from textviews.tables import AnswerLog, make_sheet, read_corpus

ANSWERS = {2: "idea", 3: "account", 4: "billing", 6: "praise"}


@pytest.fixture(params=["sheet", "log"])
def answers(request, docs, tmp_path):
    corpus = read_corpus(docs)
    if request.param == "sheet":
        return make_sheet(corpus, list(ANSWERS), "random").assign(label=list(ANSWERS.values()))
    log = AnswerLog(tmp_path / "log.csv")
    log.append(corpus, list(ANSWERS), ANSWERS.values())
    return log


def exported(texts):
    return pd.DataFrame({"id": range(1, len(texts) + 1), "text": texts})


def by_text(corpus):
    return {text: label for text, label in zip(corpus.texts, corpus.labels, strict=True) if label}


@pytest.mark.parametrize("seed", range(10))
def test_answers_follow_their_texts_when_row_numbers_shift(docs, answers, seed):
    random = np.random.default_rng(seed)
    texts = ["Something quite new came up", *docs["text"][random.random(8) < 0.8]]
    texts = random.permutation(texts).tolist() if seed % 2 else texts
    right = {docs["text"][row]: label for row, label in ANSWERS.items()}
    corpus = read_corpus(exported(texts), labels=[answers])
    assert by_text(corpus) == {text: label for text, label in right.items() if text in texts}


def use_keys(docs):
    """Make the ids of ``docs`` more than row numbers."""
    docs.loc[7, "id"] = "80"


@pytest.mark.parametrize("edit", ["{} Thanks.", "Re: {}", "Nothing like it was"])
def test_an_edited_text_keeps_its_label_only_under_stable_ids(docs, answers, edit):
    docs.loc[3, "text"] = edit.format(docs["text"][3])
    assert read_corpus(docs, labels=[answers]).labels[3] is None, "row numbers prove nothing"
    use_keys(docs)
    corpus = read_corpus(docs, labels=[answers])
    assert corpus.labels[list(ANSWERS)].tolist() == [*ANSWERS.values()]
    assert "edited texts" in [note.kind for note in corpus.notes]


def test_other_line_endings_are_no_edit(docs, answers):
    docs["text"] += "\r\n"
    assert read_corpus(docs, labels=[answers]).labels[list(ANSWERS)].tolist() == [*ANSWERS.values()]


def test_answers_are_set_aside_and_listed_if_many_texts_changed(docs, answers):
    use_keys(docs)
    docs["text"] += " Thanks."
    corpus = read_corpus(docs.drop(columns="label"), labels=[answers])
    assert not by_text(corpus)
    assert corpus.absent["label"].tolist() == [*ANSWERS.values()]
    [warning] = [note for note in corpus.notes if note.warns and note.kind != "slip"]
    assert "set aside 4" in warning
    assert all(f"'{row + 1}" in warning for row in ANSWERS)


def test_a_shift_of_prefixed_row_numbers_moves_no_answer():
    docs = pd.DataFrame({"id": [f"row-{n}" for n in range(40)], "text": list(map(str, range(40)))})
    sheet = docs[:-1].assign(label=[f"class {n}" for n in range(39)])
    corpus = read_corpus(docs.drop(37).assign(id=docs["id"][:39].array), labels=[sheet])
    assert by_text(corpus) == {str(n): f"class {n}" for n in range(39) if n != 37}


def test_logged_edits_do_not_add_up_to_unstable_ids(docs, tmp_path):
    use_keys(docs)
    log = AnswerLog(tmp_path / "log.csv")
    log.append(read_corpus(docs), list(ANSWERS), ANSWERS.values())
    for row in [*ANSWERS, *ANSWERS]:
        docs.loc[row, "text"] += " More."
        corpus = log.record_sources(read_corpus(docs, labels=[log]))
        assert corpus.labels[list(ANSWERS)].tolist() == [*ANSWERS.values()]


def test_identical_texts_under_new_ids_each_take_one_answer():
    labels = ["a", "b"] * 2_000
    old = pd.DataFrame({"id": [f"old{n}" for n in range(4_000)], "text": "same", "label": labels})
    new = old.drop(columns="label").assign(id=[f"new{n}" for n in range(4_000)])
    assert read_corpus(new, labels=[old]).labels.tolist() == labels


def test_answers_outlast_ids_being_added_or_dropped(docs, answers):
    assert len(by_text(read_corpus(docs[["text"]], labels=[answers]))) == 4
    early = pd.DataFrame({"id": read_corpus(docs[["text"]]).ids[5:6], "label": "bug"})
    assert read_corpus(docs, labels=[early]).labels[5] == "bug"


def test_a_deleted_documents_answer_does_not_overrule_its_copys_own(docs, answers):
    docs.loc[0, "text"] = docs["text"][3]
    assert read_corpus(docs.drop(3), labels=[answers]).labels[0] == "bug"


def test_a_file_of_texts_and_labels_needs_no_ids(docs):
    file = pd.DataFrame({"text": docs["text"][[6]], "label": "praise"})
    assert read_corpus(docs, labels=[file]).labels[6] == "praise"


NORMALIZED_TEXT = "The caf\u00e9 was billed 20 euros"
EQUIVALENT_TEXTS = [
    "The cafe\u0301 was billed 20 euros",
    "The caf\u00e9 was billed 20\u00a0euros",
    "The cafe\u0301 was billed 20\u202feuros",
]


@pytest.mark.parametrize("text", EQUIVALENT_TEXTS)
def test_unicode_normalization_does_not_make_another_text(text):
    for input_text, file_text in [(text, NORMALIZED_TEXT), (NORMALIZED_TEXT, text)]:
        file = pd.DataFrame({"text": [file_text], "label": "billing"})
        corpus = read_corpus(exported(["It crashes", input_text]), labels=[file])
        assert corpus.labels.tolist() == [None, "billing"]
    texts = [text, NORMALIZED_TEXT, "The cafe was billed 20 euros"]
    assert read_corpus(texts, labels=[file]).labels.tolist() == ["billing", "billing", None]


@pytest.mark.parametrize("text", EQUIVALENT_TEXTS)
@pytest.mark.parametrize("has_ids", [True, False])
def test_a_log_with_digests_of_unnormalized_texts_still_matches(tmp_path, text, has_ids):
    digest = f"doc-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    log = AnswerLog(tmp_path / "log.csv")
    log.path.write_text(f"id,label,text_digest\n{2 if has_ids else digest},billing,{digest}\n")
    documents = exported(["It crashes", text])[["id", "text"] if has_ids else ["text"]]
    corpus = read_corpus(documents, labels=[log])
    assert corpus.labels.tolist() == [None, "billing"]
    log.append(corpus, [1], [None])
    assert read_corpus(documents, labels=[log]).labels.tolist() == [None, None]


@pytest.mark.parametrize(("id_", "is_advised"), [("3", True), ("99", False)])
def test_joining_by_id_is_advised_only_if_a_document_has_the_id(docs, id_, is_advised):
    file = pd.DataFrame({"id": [id_], "text": "A text that the input lacks", "label": "bug"})
    [note] = [note for note in read_corpus(docs, labels=[file]).notes if "set aside" in note]
    assert ("join them by id" in note) == is_advised
