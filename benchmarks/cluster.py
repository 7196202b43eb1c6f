"""Measure `label` on a local Dask cluster, and the memory of `predict` on one machine.

Usage: python benchmarks/cluster.py [CORPORA] [--only ag_news] [--rows 400000] [--workers 2]

Each document joins the halves of two of the same class, so the input is for timing only.
Needs the dask extra, and Linux for the memory figures.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import pandas as pd
import protocol
from distributed import Client, LocalCluster
from workloads import Usage, documents, run

from textviews.tables import RESULT_COLUMNS

PARTITION_ROWS = 50_000
GOAL = 100_000_000
CORES = (2, 16, 64)


def save(frame: pd.DataFrame, folder: Path) -> Path:
    folder.mkdir()
    for start in range(0, len(frame), PARTITION_ROWS):
        frame[start : start + PARTITION_ROWS].to_parquet(folder / f"{start:09}.parquet")
    return folder


def run_on_cluster(client: Client, *arguments: object) -> tuple[Usage, float]:
    """Also return the CPU seconds that the workers spent."""
    before = sum(client.run(time.process_time).values())
    usage = run(*arguments, "--scheduler", client.scheduler.address)
    return usage, sum(client.run(time.process_time).values()) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    protocol.add_corpus_arguments(parser)
    parser.add_argument("--rows", type=int, default=400_000, help="default: %(default)s")
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="default: one a core")
    options = parser.parse_args()
    name, rows = protocol.corpus_names(options)[0], options.rows
    frame = documents(options.corpora, name, rows)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source, quarter = save(frame, folder / "all"), save(frame[: rows // 4], folder / "quarter")
        label, model = ("label", source, "--no-cache", "-o"), folder / "model"
        with (
            LocalCluster(
                n_workers=options.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
            ) as cluster,
            Client(cluster) as client,
        ):
            client.run(exec, "import textviews.cluster", {})  # a cost of starting, not of each row
            spread, workers = run_on_cluster(client, *label, folder / "out", "--save-model", model)
        usages = {
            ("label, cluster (the client)", rows): spread,
            ("label, one machine", rows): run(*label, folder / "one.parquet"),
        }
        for part, size in ((quarter, rows // 4), (source, rows)):
            usages["predict, one machine", size] = run(
                "predict", model, part, "-o", folder / "predicted.parquet"
            )
        ours, theirs = (
            pd.read_parquet(folder / out, columns=["id", *RESULT_COLUMNS]).astype(str)
            for out in ("out", "one.parquet")
        )

    table = pd.DataFrame(
        [(command, f"{size:,}", *usage) for (command, size), usage in usages.items()],
        columns=["Command", "Documents", "Seconds", "CPU seconds", "Peak MB"],
    )
    print(protocol.markdown(table.set_index("Command"), 0))
    words, rate = frame["text"][:10_000].str.split().str.len().mean(), rows / workers
    print(f"\n{name}, {words:.0f} words a document, {options.workers} workers.")
    print(f"Rows whose results differ: {(ours.fillna('') != theirs.fillna('')).any(axis=1).sum()}.")
    print(f"Workers: {workers:.0f} CPU seconds, or {rate:,.0f} documents a second for each core.\n")
    minutes = {cores: (GOAL / rate / cores + spread.cpu_seconds) / 60 for cores in CORES}
    estimate = pd.DataFrame({f"Estimated minutes for {GOAL:,}": minutes}).rename_axis("Cores")
    print(protocol.markdown(estimate, 0))


if __name__ == "__main__":
    main()
