import os

import pytest

from textviews import InputError, run_job
from textviews.jobs.job import KEYS, Job
from textviews.settings import Settings
from textviews.tables import read_corpus

SMALLEST = 'input = "in.csv"\noutput = "out.csv"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST + 'text-column = "a"', "unknown key 'text-column'. Did you mean 'text_column'"),
        ('inputs = "a"\noutput = "b.csv"', "Did you mean 'input'"),
        ('input = "in.csv"', "names no output"),
        ('input = []\noutput = "b.csv"', "names no input"),
        ("[job]\n" + SMALLEST, r"section \[job\]"),
        ("input = in.csv", "not valid TOML.*line 1"),
        ('input = "data\\new.csv"\noutput = "b.csv"', "input must be a name"),
        (SMALLEST + 'labels = "postgresql://db/support"', "labels must be a path"),
        (SMALLEST + "n_jobs\u00a0= 1", r"no-break space \(U\+00A0\) at line 3, column 7"),
        (SMALLEST + "n_jobs =\u202f1", r"narrow no-break space \(U\+202F\) at line 3"),
        (SMALLEST + "\u3000n_jobs = 1", "ideographic space.*line 3, column 1"),
        (SMALLEST + 'labels = ["a",\u00a0"b"]', "no-break space"),
        (SMALLEST + "n_jobs = 1\u200b", "zero width space"),
        (SMALLEST + 'sheet = "a\u00a0b" c', "not valid TOML"),
        (SMALLEST + "labels = [1]", "labels must be a name"),
        (SMALLEST + "n_jobs = true", "n_jobs must be a whole number"),
        (SMALLEST + "n_jobs = 0", "cannot be 0"),
        (SMALLEST + "min_confidence = 80", "from 0 to 1"),
        (SMALLEST + "keep_runs = 1", "from 2 to"),
        (SMALLEST + 'method = "best"', "co-training"),
        (SMALLEST + 'views = ["tfidf", "bert"]', "not a view"),
        (SMALLEST + 'text_column = "body"', "with the key text_column"),
        (SMALLEST + 'labels = "gone.csv"', "gone.csv does not exist"),
        ('input = "*.tsv"\noutput = "out.csv"', "No file matches"),
        ('input = "in.csv"\noutput = "out.doc"', "which format"),
        (SMALLEST + 'changes = "out.csv"', "rename one"),
        (SMALLEST + 'answers = "in.csv"', "cannot write its answers there"),
        (SMALLEST + 'random_state = "7"', "random_state must be a whole number"),
        (SMALLEST + "closed = 1", "closed must be true or false"),
        (SMALLEST + 'file = "a"', "unknown key 'file'"),
        (SMALLEST + 'state = ".."', "rename one"),
        ('input = "in.csv"\noutput = "./in.csv"', "cannot write its output there"),
        (SMALLEST + 'review = "in.csv"', "cannot write its review there"),
        (SMALLEST + 'report = "job.toml"', "cannot write its report there"),
    ],
)
def test_a_faulty_job_is_refused_with_its_cause(desk, text, message):
    before = desk.input.read_bytes()
    desk.job.write_text(text)
    with pytest.raises(InputError, match=message):
        run_job(desk.job)
    assert desk.input.read_bytes() == before
    assert not desk.output.exists()


def test_every_setting_that_a_file_can_hold_is_a_key():
    assert set(Settings.__struct_fields__) - set(KEYS) == {"classifiers"}


def test_an_input_on_another_drive_is_read(desk, monkeypatch):
    def relpath(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", relpath)
    desk.set(input=str(desk.input))
    assert [desk.run().status for _ in range(2)] == ["published", "unchanged"]


def test_a_job_file_from_notepad_is_the_same_job(desk):
    plain = Job.read(desk.job)
    desk.job.write_text(desk.job.read_text(), "utf-8-sig", newline="\r\n")
    assert Job.read(desk.job) == plain


def test_an_encoders_folder_is_found_beside_the_job_file(desk):
    (desk.folder / "mini").mkdir()
    desk.set(views=["encoder:mini", "encoder:owner/name"])
    expected = [f"encoder:{desk.folder / 'mini'}", "encoder:owner/name"]
    assert Job.read(desk.job).views == tuple(expected)


@pytest.mark.parametrize("name", ["out.v2.csv.gz", "out.xlsx", "out.parquet", "out.jsonl"])
def test_the_output_has_the_format_of_its_name(desk, name):
    desk.set(output=name)
    desk.run()
    assert read_corpus(desk.folder / name).ids == desk.rows["id"].tolist()


def test_an_output_linked_to_the_input_is_refused(started):
    started.output.unlink()
    started.output.symlink_to(started.input)
    with pytest.raises(InputError, match="cannot write its output there"):
        started.run()


def test_a_folder_of_other_files_is_not_taken_as_the_state(desk):
    (desk.state / "files").mkdir(parents=True)
    (desk.state / "files" / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        desk.run()
    assert (desk.state / "files" / "thesis.txt").exists()


def test_patterns_skip_label_files_empty_files_and_what_the_job_writes(desk, spare):
    desk.set(input="*.csv", labels="labels-*.csv", review="review.csv")
    assert desk.run().rows == 200
    spare[:5].to_csv(desk.folder / "monday.csv", index=False)
    (desk.folder / "tuesday.csv").touch()
    (desk.folder / "labels-1.csv").write_text(f"id,label\n{spare['id'].iloc[0]},bug\n")
    run = desk.run()
    assert (run.rows, run.new_labels) == (205, 1)
    assert desk.run().status == "unchanged"


def test_a_label_file_may_outlive_its_documents_but_must_have_matched_once(desk):
    desk.set(labels="labels-*.csv")
    (desk.folder / "labels-1.csv").write_text(f"id,label\n{desk.rows.at[desk.open[0], 'id']},bug")
    desk.run()
    for _ in range(2):
        desk.rows = desk.rows.drop(desk.open[0])
        assert desk.run().deleted == 1
    (desk.folder / "labels-2.csv").write_text("id,label\nwrong,bug")
    with pytest.raises(InputError, match=r"No id in .*labels-2"):
        desk.run()


def test_a_folder_of_texts_is_an_input(desk):
    for row in desk.rows[:90].fillna("").itertuples():
        (desk.folder / "texts" / row.label).mkdir(parents=True, exist_ok=True)
        (desk.folder / "texts" / row.label / f"{row.id}.txt").write_text(row.text, "utf-8")
    desk.set(input="texts")
    assert desk.run().rows == 90
    (desk.folder / "texts" / "new.txt").write_text("please refund the invoice")
    assert desk.run().added == 1
