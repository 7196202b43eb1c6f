"""Random sequences of user actions and commands keep two invariants.

1. Every answer stays on disk with its text, and is in use unless a run said that it is not.
2. No row is `human` unless a person gave that answer for that text.

SEQUENCES=2000 in the environment runs more seeds, starting at FIRST_SEED.
"""

import csv
import hashlib
import os
import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pytest

from textviews.cli import main

FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEQUENCES", 8)))
# One run reads both a correction and a new input label for a text that was edited meanwhile.
REGRESSION_SEEDS = [5413]
STEP_COUNT = 10
REFUSED, KILLED = 2, 137
TOPICS = {"bug": "crash freeze error broken", "billing": "refund invoice charge price"}
OPTIONS = ["--views=tfidf", "--method=no-sharing", "--closed", "--n-jobs=1"]
JOB = """
input = "{input}"
labels = "rounds/*"
output = "{output}"
review = "{sheet}"
review_rows = 3
views = ["tfidf"]
method = "no-sharing"
closed = true
n_jobs = 1
"""


@dataclass(eq=False)
class Document:
    key: str
    texts: list  # every version
    label: str = ""
    answers: set = field(default_factory=set)
    is_in_use: bool = False  # an answer is where the next run must find it
    expected_label: str | None = None  # the answer that must win, if the order is known
    has_file_answer: bool = False


def read_rows(path):
    """Read without the product, so that a fault of its reader hides nothing."""
    if path.suffix == ".xlsx":
        cells = pd.read_excel(path, engine="calamine", dtype=str, keep_default_na=False)
        return cells.to_dict("records")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(rows, path):
    if path.suffix == ".xlsx":
        pd.DataFrame(rows).to_excel(path, index=False)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def is_overtyped(row):
    prediction = row.get("predicted_label") or row.get("guess")
    check = row.get("prediction_check") or row["guess_check"]
    return prediction and not check.partition("<<")[0].endswith(prediction)


class WorkflowStateMachine:
    """A working directory, the actions of its users, and a model of their answers."""

    def __init__(self, seed, capture):
        self.random, self.capture = random.Random(seed), capture
        self.is_job, self.id_kind = seed % 2, self.random.choice(["keys", "row numbers", "none"])
        self.output, self.sheet = (
            Path(name + self.random.choices([".csv", ".xlsx"], [9, 1])[0])
            for name in ("out", "sheet")
        )
        self.input, self.job, self.output_copy = Path("docs.csv"), Path("job.toml"), None
        self.options = OPTIONS + self.random.choice([[], ["--no-cache"]])
        self.all_documents, self.saved_answers, self.trace, self.unread = [], [], [], []
        self.answer_count = 0
        self.documents = [self.create_document(topic) for topic in [*TOPICS] * 6]
        self.documents += [self.create_document(topic, topic) for topic in [*TOPICS] * 2]
        self.random.shuffle(self.documents)
        Path("rounds").mkdir()
        Path("copies").mkdir()
        self.export()

    def create_document(self, topic, label=""):
        words = self.random.sample(TOPICS[topic].split(), 2)
        words += ["".join(self.random.choices("abcdefghijklmnop", k=7)) for _ in range(4)]
        self.random.shuffle(words)
        key, text = f"T-{len(self.all_documents)}", " ".join(words)
        self.all_documents.append(Document(key, [text], label, {label} - {""}, bool(label)))
        return self.all_documents[-1]

    def find_document(self, row):
        return next(document for document in self.all_documents if row["text"] in document.texts)

    def create_answer(self, row, is_correction=False):
        """Each answer is a class of its own, so that it can be traced."""
        self.answer_count += 1
        document, label = self.find_document(row), f"answer{self.answer_count}x"
        # Among files their order decides, and an unread correction has no known order.
        is_newest = not (document.has_file_answer or document in self.unread)
        document.expected_label = label if is_correction or is_newest else None
        document.has_file_answer |= not is_correction
        document.answers.add(label)
        document.is_in_use = True
        self.saved_answers.append((document, label))
        self.unread += [document] * is_correction
        return label

    def has_output(self):
        return self.output.exists() and "predicted_label" in read_rows(self.output)[0]

    def has_sheet(self):
        return self.sheet.exists() and "guess" in read_rows(self.sheet)[0]

    def get_round_path(self, suffix):
        return Path(f"rounds/round{len(self.trace)}-{self.answer_count}{suffix}")

    # Actions on the input.

    def export(self):
        rows = [
            {
                "id": number if self.id_kind == "row numbers" else document.key,
                "text": document.texts[-1],
                "label": document.label,
            }
            for number, document in enumerate(self.documents, 1)
        ]
        write_rows([dict([*row.items()][self.id_kind == "none" :]) for row in rows], self.input)
        self.job.write_text(JOB.format(input=self.input, output=self.output, sheet=self.sheet))

    def change_documents(self):
        documents = self.documents
        for _ in range(self.random.randrange(3)):
            documents.insert(self.random.randrange(len(documents)), self.create_document("bug"))
        unlabeled = [document for document in documents if not document.label]
        for document in self.random.sample(unlabeled, self.random.randrange(2)):
            documents.remove(document)
        if self.id_kind == "keys":
            for document in self.random.sample(documents, self.random.randrange(3)):
                document.texts.append(document.texts[-1] + " thanks")
        if self.random.random() < 0.3:
            self.random.shuffle(documents)
        self.export()

    def advance_window(self):
        """The oldest rows leave, with any label that the input gave them."""
        labels_that_left = {document.label for document in self.documents[:6]}
        self.saved_answers = [
            pair for pair in self.saved_answers if pair[1] not in labels_that_left
        ]
        self.documents = self.documents[6:] + [self.create_document(t) for t in [*TOPICS] * 2]
        self.documents += [self.create_document(topic, topic) for topic in TOPICS]
        self.export()

    def label_in_input(self):
        document = self.random.choice([d for d in self.documents if not d.label])
        document.label = self.create_answer({"text": document.texts[-1]})
        self.export()

    # Actions on the output and the sheet.

    def type_answers(self, path, columns, is_correction):
        rows = read_rows(path)
        blank = [row for row in rows if not row["label"] and not is_overtyped(row)]
        if "guess" in columns:
            blank = [row for row in blank if not self.find_document(row).answers]
        # Two different answers on a repeated row would rightly be refused.
        blank = list({row["text"]: row for row in blank}.values())
        for row in self.random.sample(blank, min(len(blank), self.random.choice([1, 3]))):
            row[self.random.choice(columns)] = self.create_answer(row, is_correction)
        self.random.shuffle(rows)
        if "guess" in columns and self.random.random() < 0.2:
            rows.append(rows[0])
        if self.random.random() < 0.2:
            rows = [{k: v for k, v in row.items() if k != "needs_review"} for row in rows]
        write_rows(rows, path)

    def correct_output(self):
        if self.has_output():
            self.type_answers(self.output, ["label", "predicted_label"], is_correction=True)

    def answer_sheet(self):
        if self.has_sheet():
            self.type_answers(self.sheet, ["label", "guess"], is_correction=False)

    def archive_sheet(self):
        if self.has_sheet():
            self.sheet.rename(self.get_round_path(self.sheet.suffix))

    def annotate_two_copies(self):
        if self.has_output() and not self.unread:
            for annotator in ("a", "b"):
                path = shutil.copy(self.output, self.get_round_path(annotator + self.output.suffix))
                if self.random.random() < 0.7:
                    self.type_answers(path, ["label", "predicted_label"], is_correction=False)

    def use_stale_copy(self):
        """Copy the output or, later, put that copy back or among the label files."""
        if not self.has_output() or self.unread:
            return
        if self.output_copy is None:
            self.output_copy = Path(shutil.copy(self.output, "copies"))
        else:
            targets = [self.output, self.get_round_path(self.output.suffix)]
            shutil.copy(self.output_copy, self.random.choice(targets))

    def permute_column(self):
        """Sort or shift part of a table without unread answers, run, and undo it if refused."""
        if not self.has_output() or self.unread:
            return
        content, rows = self.output.read_bytes(), read_rows(self.output)
        columns = self.random.choice(
            [["predicted_label"], ["label"], ["label_source"], ["text", "label", "id"]]
        )
        cells = original = [{name: row[name] for name in columns if name in row} for row in rows]
        if self.random.random() < 0.5:
            cells = sorted(cells, key=lambda row: row[columns[0]] or "~")
        else:
            deleted = self.random.randrange(len(rows) - 2)
            cells = [*cells[:deleted], *cells[deleted + 1 :], dict.fromkeys(cells[0], "")]
        # A change to one cell is indistinguishable from a withdrawal or an answer.
        if sum(new != old for new, old in zip(cells, original, strict=True)) > 1:
            write_rows([row | new for row, new in zip(rows, cells, strict=True)], self.output)
            self.run(expected_codes=[REFUSED])
            self.output.write_bytes(content)

    def rename_file(self):
        """Rename the output, the input or the job file after a run."""
        self.run()
        role = self.random.choice(["output", "input", *["job"] * self.is_job])
        path = getattr(self, role)
        setattr(self, role, path.rename(path.with_stem(f"{role}{len(self.trace)}")))
        self.export()
        self.run()

    # Commands.

    def execute(self, *arguments, is_killed=False):
        arguments = list(map(str, arguments))
        if not self.is_job:
            arguments += ["--labels", "rounds", *self.options]
        code = run_and_kill(arguments, self.random.randrange(8)) if is_killed else main(arguments)
        self.printed = "".join(self.capture.readouterr())
        self.trace.append(f"  {' '.join(arguments)} -> {code}\n{self.printed}")
        self.check_disk()
        return code

    def run(self, is_killed=False, expected_codes=(0,)):
        arguments = ["run", self.job, "--force"]
        if not self.is_job:
            sheet = ["--labels", self.sheet] if self.has_sheet() else []
            arguments = ["label", self.input, "-o", self.output, *sheet]
        code = self.execute(*arguments, is_killed=is_killed)
        assert code in expected_codes
        if code == 0:
            self.unread.clear()
            self.check_output()

    def run_with_kill(self):
        self.run(is_killed=hasattr(os, "fork"), expected_codes=(0, KILLED))

    def suggest_or_roll_back(self):
        if self.is_job:
            is_killed = hasattr(os, "fork") and self.random.random() < 0.2
            self.execute("rollback", self.job, is_killed=is_killed)
        else:
            self.execute("suggest", self.input, "-n", 3, "-o", self.sheet)

    def swap_destinations(self):
        if self.is_job:
            return
        if self.random.random() < 0.5:
            self.execute("label", self.input, "-o", self.sheet)
            return
        self.execute("suggest", self.input, "-n", 3, "-o", self.output)
        for document in self.unread:  # these answers are now only in the kept copy
            document.expected_label, document.is_in_use = None, False
        self.unread.clear()

    # Invariants.

    def check_disk(self):
        paths = [*Path().glob("[!.]*"), *Path().glob("rounds/*"), *Path().glob("*.edited/*")]
        tables = [read_rows(path) for path in paths if path.suffix in (".csv", ".xlsx")]
        cell_sets = [set(map(str, row.values())) for rows in tables for row in rows]
        for document, label in self.saved_answers:
            digests = [hashlib.sha256(text.encode()).hexdigest()[:16] for text in document.texts]
            keys = {*document.texts, *(f"doc-{digest}" for digest in digests)}
            assert any(label in cells and keys & cells for cells in cell_sets), f"{label} is lost"

    def check_output(self):
        for row in read_rows(self.output):
            document = self.find_document(row)
            label = row["predicted_label"] if row["label_source"] == "human" else None
            assert label is None or label in document.answers, f"nobody said {label} of {document}"
            is_missing = document.expected_label not in (None, label) or (
                document.is_in_use and label is None
            )
            if is_missing and len(document.texts) > 1:
                # Among so few answers, two edits make the ids unstable. The run must say so.
                lines = [line for line in "".join(self.trace).splitlines() if "set aside" in line]
                is_missing = not any(f"'{document.key}{end}" in "".join(lines) for end in "='")
            assert not is_missing, f"{document} has the label {label}"

    def run_sequence(self):
        weights = {
            self.change_documents: 3,
            self.advance_window: 1,
            self.label_in_input: 1,
            self.correct_output: 3,
            self.answer_sheet: 2,
            self.archive_sheet: 1,
            self.annotate_two_copies: 0.7,
            self.use_stale_copy: 1.5,
            self.permute_column: 1,
            self.rename_file: 0.4,
            self.run: 1.5,
            self.run_with_kill: 0.5,
            self.suggest_or_roll_back: 0.7,
            self.swap_destinations: 0.4,
        }
        opening = [self.run] if self.is_job else [self.run, self.suggest_or_roll_back]
        middle = self.random.choices(list(weights), list(weights.values()), k=STEP_COUNT)
        for action in [*opening, *middle, self.run]:
            self.trace.append(action.__name__)
            action()


def run_and_kill(arguments, call_count):
    """Run a command that dies, without cleanup, after ``call_count`` syncs and renames."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    remaining_calls = iter(range(call_count))

    def inject_kill(function):
        def call(*values):
            return os._exit(KILLED) if next(remaining_calls, None) is None else function(*values)

        return call

    os.fsync, os.replace = inject_kill(os.fsync), inject_kill(os.replace)
    code = 1
    try:
        code = main(arguments)
    finally:
        os._exit(code)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", sorted({*SEEDS, *REGRESSION_SEEDS}))
def test_no_answer_is_lost_moved_or_invented(seed, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    machine = WorkflowStateMachine(seed, capfd)
    try:
        machine.run_sequence()
    finally:
        print(f"Ids: {machine.id_kind}", *machine.trace, sep="\n")
