import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import AnswerLog, default_log, make_sheet, read_corpus, write_table


@pytest.fixture
def log(tmp_path):
    return AnswerLog(tmp_path / "docs.answers.csv")


@pytest.fixture
def corpus(docs):
    return read_corpus(docs)


def test_the_last_line_counts_and_a_withdrawal_is_one_more(corpus, log):
    assert corpus.with_answers(log).labels.tolist() == corpus.labels.tolist()
    log.append(corpus, [0, 2, 3], ["idea", "idea", "=sum"], reason="doubtful", guess="bug")
    before = log.path.read_bytes()
    log.append(corpus, [0, 2], [None, "praise"])
    assert log.path.read_bytes().startswith(before)
    assert b"'=sum" in before
    assert b"crashes" not in before
    for given in (log, log.path, str(log.path)):
        assert corpus.with_answers(given).labels.tolist()[:4] == [
            "bug",
            "billing",
            "praise",
            "=sum",
        ]


def test_a_line_cut_anywhere_is_left_out_and_then_written_over(corpus, log):
    log.append(corpus, [2], ["idea"])
    whole = log.path.read_bytes()
    log.append(corpus, [3], ['계정, "a"\nb'], guess="bug")
    longer = log.path.read_bytes()
    for end in range(len(whole), len(longer) - 1, 3):
        log.path.write_bytes(longer[:end])
        assert log.read()["label"].tolist() == ["idea"]
        log.append(corpus, [4], ["billing"])
        assert log.read()["label"].tolist() == ["idea", "billing"]


def test_a_line_that_a_person_adds_without_a_line_break_counts(corpus, log):
    log.append(corpus, [2], ["idea"])
    with log.path.open("a") as file:
        file.write(",4,account")
    log.append(corpus, [4], ["billing"])
    assert corpus.with_answers(log).labels.tolist()[2:5] == ["idea", "account", "billing"]


def test_a_log_that_was_sorted_annotated_and_saved_otherwise_goes_on(corpus, log):
    for label in ["première", "deuxième"]:
        log.append(corpus, [2], [label])
    saved = pd.read_csv(log.path).assign(remark="seen")[::-1]
    saved.to_csv(log.path, sep=";", index=False)
    log.append(corpus, [3], ["account"])
    assert corpus.with_answers(log).labels.tolist()[2:4] == ["deuxième", "account"]
    assert pd.read_csv(log.path)["remark"].count() == 2


def test_another_file_of_that_name_is_not_written_to(corpus, log):
    log.path.write_text("name,age\nAnn,40\n")
    with pytest.raises(InputError, match=r"Cannot use .* as the answer log"):
        log.append(corpus, [2], ["idea"])


def test_writers_at_once_lose_nothing(corpus, log):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: AnswerLog(log).append(corpus, [n % 8], [f"c{n}"]), range(16)))
    assert set(log.read().query("kind == 'answer'")["label"]) == {f"c{n}" for n in range(16)}


def test_a_full_disk_leaves_the_log_as_it_was(corpus, log, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    log.append(corpus, [2], ["idea"])
    before = log.path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        log.append(corpus, [3], ["account"])
    assert log.path.read_bytes() == before


def test_the_log_is_as_private_as_the_documents(docs, tmp_path):
    write_table(docs, path := tmp_path / "docs.csv.gz")
    path.chmod(0o600)
    AnswerLog(default_log(path)).append(read_corpus(path), [2], ["idea"])
    assert stat.S_IMODE((tmp_path / "docs.answers.csv").stat().st_mode) == 0o600


def test_tags_come_back_as_tags(corpus, log):
    log.append(corpus, [2, 3], [("ui", "a;b"), ("(none)",)])
    assert corpus.with_answers(log).labels.tolist()[:4] == [
        ("bug",),
        ("billing",),
        ("a;b", "ui"),
        ("(none)",),
    ]


def test_a_rename_changes_all_before_it_and_can_be_undone(docs, log):
    corpus = read_corpus(docs, Settings.of(classes={"bug": "crash"}))
    log.append(corpus, [2], ["bug"], reason="audit", guess="bug")
    log.describe("idea", "wish")
    log.rename("bug", "Defect")
    log.append(corpus, [3], ["bug"])
    renamed = corpus.with_answers(log)
    assert renamed.labels.tolist()[:4] == ["Defect", "billing", "Defect", "bug"]
    assert (renamed.classes, renamed.answers["guess"][0]) == (
        {"Defect": "crash", "idea": "wish"},
        "Defect",
    )
    log.rename("Defect", "bug")
    assert corpus.with_answers(log).labels.tolist()[:4] == ["bug", "billing", "bug", "bug"]


def test_a_drawn_audit_row_withdraws_nothing(corpus, log):
    log.append(corpus, [2], ["idea"])
    log.append(corpus, [2], [None], reason="audit", guess="bug")
    assert corpus.with_answers(log).labels[2] == "idea"


def test_undo_restores_the_label_and_the_reason_before(corpus, log):
    actions = [
        log.append(corpus, [0, 2], ["idea", "idea"], reason="doubtful"),
        log.append(corpus.with_answers(log), [2], ["account"], reason="search"),
        log.append(corpus.with_answers(log), [2], [None]),
    ]
    states = []
    for action in reversed(actions):
        assert set(log.get_last_action()["action"]) == {action}
        undo_action = log.undo(action)
        answered = corpus.with_answers(log)
        states.append((answered.labels[0], answered.labels[2], answered.reasons[2]))
    assert states == [
        ("idea", "account", "search"),
        ("idea", "idea", "doubtful"),
        ("bug", None, ""),
    ]
    assert log.get_last_action().empty
    log.undo(undo_action)
    assert corpus.with_answers(log).labels[2] == "idea"


def test_undoing_a_merge_separates_the_classes_again(corpus, log):
    log.append(corpus, [2, 3], ["bug", "billing"])
    action = log.rename("bug", "billing")
    log.append(corpus, [4], ["billing"])
    merged = corpus.with_answers(log)
    assert (set(merged.labels[:5]), merged.renames) == ({"billing"}, [(action, "bug", "billing")])
    log.undo(action)
    assert corpus.with_answers(log).labels.tolist()[:5] == ["bug", "billing"] * 2 + ["billing"]


def test_a_note_leaves_the_label_alone_and_gets_a_column(corpus, log, results_for):
    assert "note" not in corpus.with_answers(log).with_results(results_for(corpus))
    log.append(corpus, [2], ["idea"])
    for row, note in [(2, "=ask, twice\nor more"), (3, "first"), (3, "")]:
        log.add_note(corpus, row, note)
    noted = corpus.with_answers(log)
    assert (noted.labels[2], noted.document_notes) == ("idea", {2: "=ask, twice\nor more"})
    assert noted.with_results(results_for(noted))["note"].dropna().to_dict() == noted.document_notes


def test_annotators_who_disagree_conflict_until_one_confirms(corpus, log):
    for annotator, labels in [("ann", ["idea", "bug"]), ("bo", ["account", "bug"])]:
        log.append(corpus.with_answers(log), [2, 3], labels, annotator=annotator)
    answered = corpus.with_answers(log)
    assert (answered.labels[2], answered.conflicts.nonzero()[0].tolist()) == ("account", [2])
    assert log.get_last_action("ann")["label"].tolist() == ["idea", "bug"]
    log.append(answered, [2], ["account"], annotator="cy")
    assert not corpus.with_answers(log).conflicts.any()


def test_answers_for_another_label_column_do_not_apply(docs, log):
    docs["mood"] = None
    log.append(read_corpus(docs, Settings.of(label_column="mood")), [2], ["angry"])
    assert read_corpus(docs, labels=[log]).labels[2] is None
    assert read_corpus(docs, Settings.of(label_column="mood"), [log]).labels[2] == "angry"


class TestRecordingSources:
    @pytest.fixture
    def run_job(self, log):
        def run(docs, *files):
            corpus = log.record_sources(read_corpus(docs, labels=[*files, log]), keep_labels=True)
            line_count = len(log.read())
            log.record_sources(corpus, keep_labels=True)
            assert len(log.read()) == line_count
            return corpus.labels.tolist()

        return run

    @pytest.fixture
    def sheet(self, corpus, results_for, tmp_path):
        def save(name, *labels, rows=(2, 3)):
            frame = make_sheet(corpus, list(rows), "doubtful", results_for(corpus))
            write_table(frame.assign(label=labels), tmp_path / name)
            return tmp_path / name

        return save

    def test_answers_outlast_their_sheet(self, docs, run_job, sheet, log):
        run_job(docs, sheet("review.csv", "idea", "account"))
        assert run_job(docs, sheet("review.csv", None, None, rows=(4, 5)))[2:4] == [
            "idea",
            "account",
        ]
        assert log.read()["source"].tolist() == ["label column"] * 2 + ["review.csv"] * 2

    def test_a_cleared_cell_withdraws_even_in_a_moved_sheet(self, docs, run_job, sheet):
        run_job(docs, sheet("review.csv", "idea", "account"))
        docs.loc[0, "label"] = None
        assert run_job(docs, sheet("round1.csv", "idea", None))[:4] == [
            None,
            "billing",
            "idea",
            None,
        ]
        assert run_job(docs, sheet("round1.csv", "idea", "account"))[3] == "account"
        assert run_job(docs)[:4] == [None, "billing", "idea", "account"]

    def test_an_unanswered_sheet_with_the_same_questions_withdraws_nothing(
        self, docs, run_job, sheet
    ):
        unanswered = sheet("round1.csv", None, None)
        run_job(docs, unanswered, sheet("review.csv", "idea", "account"))
        assert run_job(docs, unanswered)[2:4] == ["idea", "account"]

    def test_a_later_answer_wins_wherever_it_was_given(self, docs, corpus, run_job, sheet, log):
        log.append(corpus, [0], ["idea"])
        assert run_job(docs)[0] == "idea"
        docs.loc[0, "label"] = "praise"
        assert run_job(docs, sheet("review.csv", "idea", None))[0] == "praise"
        log.append(corpus, [2], ["bug"])
        assert run_job(docs, sheet("round1.csv", "idea", None))[2] == "bug"

    def test_copies_keep_their_own_labels(self, run_job):
        docs = pd.DataFrame({"text": "same", "label": ["a", "b", None]})
        assert run_job(docs) == ["a", "b", None]
