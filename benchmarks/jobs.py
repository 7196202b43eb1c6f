"""Measure scheduled jobs: their speed as whole commands, their stillness, and 30 nights of growth.

python benchmarks/jobs.py speed CORPORA [--only imdb] [--rows 50000]
python benchmarks/jobs.py stillness CORPORA [--only NAME...] [--rows 10000]
python benchmarks/jobs.py nights CORPORA [--only NAME...] [--rows 10000] [--nights 30]
"""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from protocol import add_corpus_arguments, corpus_names, draw_labels, load, markdown

from textviews import label, run_job

FEW = 10  # the edits, and the deletions, of one night


class Simulation:
    """A job on the first rows of ``table``, whose other rows have yet to arrive."""

    def __init__(self, table: pd.DataFrame, n_rows: int, folder: Path, n_jobs: int) -> None:
        self.rows, self.waiting = table[:n_rows].copy(), table[n_rows:]
        shown = draw_labels(self.rows["truth"].to_numpy(), "random", seed=0) >= 0
        self.rows["label"] = self.rows["truth"].astype(str).where(shown)
        self.job, self.random = folder / "job.toml", np.random.default_rng(0)
        self.job.write_text(f'input = "in.csv"\noutput = "out.csv"\nn_jobs = {n_jobs}\n')

    def add(self, n: int) -> None:
        self.rows, self.waiting = pd.concat([self.rows, self.waiting[:n]]), self.waiting[n:]

    def churn(self) -> pd.Index:
        """Edit a few rows, delete a few, human-labelled or not, and shuffle; return the edited."""
        self.rows = self.rows.sample(frac=1, random_state=self.random)[FEW:].copy()
        edited = self.rows.index[:FEW]
        self.rows.loc[edited, "text"] += " (edited)"
        return edited

    def answer(self, n: int) -> None:
        rows = self.rows.index[self.rows["label"].isna()][:n]
        self.rows.loc[rows, "label"] = self.rows.loc[rows, "truth"].astype(str)

    def export(self) -> None:
        self.rows[["text", "label"]].to_csv(self.job.with_name("in.csv"), index_label="id")

    def run(self) -> tuple[pd.Series, bool]:
        """Return the job's labels by id, and whether it fitted the views."""
        self.export()
        run = run_job(self.job)
        output = pd.read_csv(self.job.with_name("out.csv"), index_col="id")
        return output["predicted_label"].fillna(-1), run.refit is not None

    def fresh_fit(self, n_jobs: int) -> pd.Series:
        labelled = label(self.rows[["text", "label"]], n_jobs=n_jobs)
        return labelled["predicted_label"].fillna("-1").astype(int)

    def accuracy(self, labels: pd.Series) -> float:
        hidden = self.rows[self.rows["label"].isna()]
        return 100 * (labels[hidden.index] == hidden["truth"]).mean()


def speed(table: pd.DataFrame, folder: Path, options: Namespace) -> pd.DataFrame:
    step = len(table) // 100
    job = Simulation(table, len(table) - 2 * step, folder, options.n_jobs)
    nights = {
        "first run": lambda: None,
        "nothing changed": lambda: None,
        "1% new rows": lambda: job.add(step),
        "20 new labels": lambda: job.answer(20),
        "1% new rows, edits and deletions": lambda: (job.add(step), job.churn()),
    }
    times = {}
    for name, change in nights.items():
        change()
        job.export()
        start = time.perf_counter(), _cpu_seconds()
        command = [sys.executable, "-m", "textviews", "run", job.job]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times[name] = time.perf_counter() - start[0], _cpu_seconds() - start[1]
    result = pd.DataFrame(times, index=["seconds", "CPU seconds"]).T.rename_axis("run")
    return result.join((result / result.iloc[0]).add_suffix(" / first"))


def stillness(table: pd.DataFrame, folder: Path, options: Namespace) -> dict[str, float]:
    step = len(table) // 51
    job = Simulation(table, len(table) - step, folder, options.n_jobs)
    before, _ = job.run()
    job.add(step)
    edited = job.churn()
    untouched = before.index.intersection(job.rows.index).difference(edited)
    after = {"job": job.run()[0], "fresh fit": job.fresh_fit(options.n_jobs)}
    return {
        f"% changed, {name}": 100 * (labels[untouched] != before[untouched]).mean()
        for name, labels in after.items()
    }


def nights(table: pd.DataFrame, folder: Path, options: Namespace) -> dict[str, float]:
    job = Simulation(table, len(table) // 2, folder, options.n_jobs)
    step, (labels, _), on_refits = len(job.waiting) // options.nights, job.run(), []
    for _ in range(options.nights):
        job.add(step)
        edited, before = job.churn(), labels
        labels, refitted = job.run()
        untouched = before.index.intersection(labels.index).difference(edited)
        if refitted:
            on_refits.append(100 * (labels[untouched] != before[untouched]).mean())
    kept, fresh = job.accuracy(labels), job.accuracy(job.fresh_fit(options.n_jobs))
    return {
        "job": kept,
        "fresh fit": fresh,
        "difference": kept - fresh,
        "refits": len(on_refits),
        "% changed by a refit": np.mean(on_refits) if on_refits else np.nan,
    }


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    measures = {"speed": speed, "stillness": stillness, "nights": nights}
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("measure", choices=measures)
    add_corpus_arguments(parser)
    parser.add_argument("--rows", type=int, help="default: 50,000 for speed, else 10,000")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--n-jobs", type=int, default=-1)
    options = parser.parse_args()
    is_speed = options.measure == "speed"
    if is_speed:
        options.only = (options.only or ["imdb"])[:1]

    results = {}
    for name in corpus_names(options):
        texts, truth = load(options.corpora, name, options.rows or (50_000 if is_speed else 10_000))
        with TemporaryDirectory() as folder:
            table = pd.DataFrame({"text": texts, "truth": truth})
            results[name] = measures[options.measure](table, Path(folder), options)
        print(f"{name} done", file=sys.stderr)
    if is_speed:
        print(markdown(*results.values(), digits=2))
    else:
        table = pd.DataFrame(results).T.rename_axis("corpus")
        table.loc["mean"] = table.mean()
        print(markdown(table))


if __name__ == "__main__":
    main()
