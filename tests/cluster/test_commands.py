import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import textviews
from textviews import InputError
from textviews._utils.progress import reporting
from textviews.cli import main
from textviews.cluster import commands, label_partitions, predict_partitions
from textviews.settings import Settings
from textviews.tables import AnswerLog, default_log, read_corpus, write_table
from textviews.views.store import features as store

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.extra

SAMPLE = 150


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_sample(monkeypatch):
    """Make the tickets a corpus four times larger than the sample."""
    monkeypatch.setattr(store, "SAMPLE_SIZE", SAMPLE)


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def assert_same_as(expected, folder="out"):
    write_table(expected, "expected.parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet(folder), pd.read_parquet("expected.parquet"), check_exact=True
    )


def test_the_commands_write_and_say_what_they_do_on_one_machine(
    scheduler, partitioned, tickets, capsys
):
    source = str(partitioned(tickets))

    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out.splitlines()[:-1]

    said = run("label", source, "-o", "out", "--scheduler", scheduler, "--save-model", "model")
    assert said == run("label", source, "-o", "one.parquet", "--save-model", "model")
    assert_same_as(pd.read_parquet("one.parquet"))
    assert "Read 600 rows: text from 'text', labels from 'label', ids from 'id'." in said

    new = str(partitioned(tickets.assign(text="Hello. " + tickets["text"]), name="new"))
    said = run("predict", "model", new, "-o", "out", "--scheduler", scheduler)
    assert said == run("predict", "model", new, "-o", "one.parquet")
    assert_same_as(pd.read_parquet("one.parquet"))


@pytest.mark.parametrize("seed", range(2))
def test_a_corpus_larger_than_the_sample_gets_the_same_results_however_it_is_cut(
    scheduler, partitioned, tickets, small_sample, seed
):
    random = np.random.default_rng(seed)
    copies = tickets.sample(200, random_state=seed).assign(id=None, label=None)
    disputed = tickets.dropna().head(3).assign(id=None, label="bug")
    blank = pd.DataFrame({"text": [None, "", "zzzz"]})
    corpus = pd.concat([tickets, copies, disputed, blank]).sample(frac=1, random_state=seed)
    source = partitioned(corpus, np.sort(random.integers(0, len(corpus), [3, 18][seed])))

    label_partitions(source, "out", scheduler, min_confidence=0.6, save_model="model")

    assert_same_as(textviews.label(source, min_confidence=0.6, save_model="one"))
    texts = [*corpus["text"], "Please refund the second charge"]
    np.testing.assert_array_equal(
        textviews.load("model").predict_proba(texts), textviews.load("one").predict_proba(texts)
    )


def test_only_the_sample_and_the_labelled_rows_reach_the_client(
    scheduler, partitioned, tickets, small_sample, monkeypatch
):
    samples, collect = [], commands.collect_sample

    def watched(*arguments):
        samples.append(collect(*arguments))
        return samples[-1]

    monkeypatch.setattr(commands, "collect_sample", watched)
    copies = tickets.assign(id=None, label=None)
    summary = label_partitions(partitioned(pd.concat([tickets, copies, copies])), "out", scheduler)
    assert summary.tally.sources.total() == 1800
    assert SAMPLE <= len(samples[0].corpus.texts) <= SAMPLE + 48


@pytest.mark.parametrize("has_ids", [True, False])
def test_label_files_and_spellings_are_joined_across_partitions(
    scheduler, partitioned, tickets, answers, small_sample, has_ids
):
    corpus = tickets.rename(columns={"label": "topic", "text": "body"})
    corpus.loc[:99, "topic"] = corpus["topic"][:100].str.upper()
    corpus = corpus if has_ids else pd.concat([corpus, corpus[::20]]).drop(columns="id")
    source = partitioned(corpus)
    options = {"text_column": "body", "label_column": "topic"}
    ids = read_corpus(source, Settings.of(**options)).ids[:600]
    first = pd.DataFrame({"id": ids, "label": answers.str.title()})[::40]
    sheet = pd.DataFrame({"id": [ids[40], ids[41], ids[590], "lost"], "label": "other"})
    sheet = sheet.assign(guess="bug", confidence=0.4, reason="doubtful")

    summary = label_partitions(source, "out", scheduler, **options, labels=[first, sheet])

    assert_same_as(textviews.label(source, "body", "topic", labels=[first, sheet]))
    notes = read_corpus(source, Settings.of(**options), [first, sheet]).notes
    model_note_kinds = ("catch_all", "doc2vec_omitted")
    assert [note for note in summary.notes if note.kind not in model_note_kinds] == notes
    assert pd.read_parquet("out")["predicted_label"][40] == "other"


def test_many_long_class_names_in_one_partition_are_not_taken_for_free_text(
    scheduler, partitioned, tickets
):
    names = [f"a long name for the class {row % 25}" for row in range(100)]
    source = partitioned(tickets[:150].assign(label=names + [None] * 50), [25, 50, 75])
    assert label_partitions(source, "out", scheduler).tally.sources["human"] == 100


def test_parts_share_one_schema_though_the_partitions_do_not(scheduler, tickets):
    codes = tickets["label"].astype("category").cat.codes
    corpus = tickets.assign(label=codes.where(codes >= 0))  # floats, as pandas saves them
    pieces = {
        "day=1/a": corpus[:50].assign(label=np.nan, account=2**62 + 1),
        "day=1/b": corpus[:0][[]],
        "day=2/a": corpus[50:].assign(note="late"),
    }
    for name, piece in pieces.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        piece.to_parquet(f"in/{name}.parquet", index=False)

    label_partitions("in", "out", scheduler)

    assert len({str(pq.read_schema(part)) for part in Path("out").glob("*.parquet")}) == 1
    written, expected = pd.read_parquet("out"), textviews.label("in")
    assert list(written) == list(expected)
    assert written["predicted_label"].tolist() == expected["predicted_label"].tolist()
    assert written["account"][0] == 2**62 + 1
    assert written["day"].value_counts().to_dict() == {"1": 50, "2": 550}
    assert written["note"].count() == 550


def test_an_output_fed_back_in_has_its_results_replaced(scheduler, partitioned, tickets):
    label_partitions(partitioned(tickets.assign(confidence="mine")), "first", scheduler)
    label_partitions("first", "out", scheduler)
    assert_same_as(pd.read_parquet("first"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"id": lambda t: t["id"].replace("T-0500", "T-0007")}, {}, "row 150 repeats the id"),
        ({"label": None}, {}, "No row has a label"),
        ({}, {"text_column": "body"}, "no column 'body'"),
        ({}, {"label_column": "topic"}, "no column 'topic'"),
        ({}, {"labels": [pd.DataFrame({"id": ["x"], "label": ["bug"]})]}, "No id in"),
        ({}, {"save_model": "out/model"}, "--save-model out/model is inside the output"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(
    scheduler, partitioned, tickets, small_sample, change, options, message
):
    with pytest.raises(InputError, match=message):
        label_partitions(partitioned(tickets.assign(**change)), "out", scheduler, **options)
    assert names_in(".") == ["in"]


def test_a_workers_error_keeps_the_earlier_output(scheduler, partitioned, tickets, fitted):
    predict_partitions(fitted, partitioned(tickets), "out", scheduler)
    before = pd.read_parquet("out")
    tickets.loc[599, "id"] = "T-0599"
    with pytest.raises(InputError, match=r"003\.parquet, row 250 repeats the id"):
        predict_partitions(fitted, partitioned(tickets, name="bad"), "out", scheduler)
    pd.testing.assert_frame_equal(pd.read_parquet("out"), before)
    assert names_in(".") == ["bad", "in", "out"]


def test_a_partition_that_changes_between_readings_is_refused(scheduler, partitioned, tickets):
    source = partitioned(tickets)

    def reorder(steps, stage, total):
        if stage == "Building views":
            tickets[:100][::-1].to_parquet(source / "000.parquet", index=False)
        return steps

    with reporting(reorder), pytest.raises(InputError, match=r"000\.parquet changed during"):
        label_partitions(source, "out", scheduler)


def test_a_worker_killed_while_it_writes_loses_and_repeats_no_row(
    scheduler, partitioned, tickets, small_sample, tmp_path
):
    source, obituary = partitioned(tickets, range(50, 600, 50)), tmp_path / "killed"

    def die_in_the_third_part():
        import pyarrow.parquet as pq

        write, written = pq.ParquetWriter, []

        def write_or_die(file, schema):
            written.append(file)
            if len(written) == 3:
                try:
                    obituary.touch(exist_ok=False)
                except FileExistsError:
                    return write(file, schema)
                file.write(b"PAR1 and no more")
                file.flush()
                os.kill(os.getpid(), signal.SIGKILL)
            return write(file, schema)

        pq.ParquetWriter = write_or_die
        return os.getpid()

    with distributed.Client(scheduler, set_as_default=False) as client:
        before = set(client.run(die_in_the_third_part).values())
        summary = label_partitions(source, "out", scheduler)
        client.wait_for_workers(2)
        assert len(before - set(client.run(os.getpid).values())) == 1

    assert_same_as(textviews.label(source))
    assert summary.tally.sources.total() == 600
    assert len(names_in("out")) == 12 + 1


def test_an_earlier_output_keeps_its_human_labels(
    scheduler, partitioned, tickets, answers, small_sample
):
    more = tickets.assign(label=answers)[tickets["label"].isna()][["id", "label"]][:40]
    label_partitions(partitioned(tickets), "first", scheduler, labels=more)
    summary = label_partitions("first", "out", scheduler)
    assert summary.tally.sources["human"] == 88
    assert_same_as(pd.read_parquet("first"))


def test_the_commands_read_the_answer_log(scheduler, partitioned, tickets):
    source = partitioned(tickets)
    AnswerLog(default_log(source)).append(read_corpus(source), [500], ["legal"])
    for command in (["label", "--save-model=model", "--views=tfidf"], ["predict", "model"]):
        assert main([*command, str(source), "-oout", "--scheduler", scheduler]) == 0
        row = pd.read_parquet("out").iloc[500]
        assert (row["predicted_label"], row["label_source"]) == ("legal", "human")
