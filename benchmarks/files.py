"""Time reading and writing tables, as ratios to pandas in the same run.

Usage: python benchmarks/files.py [--quick]
"""

import argparse
import multiprocessing
import random
import resource
import string
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from textviews.tables import read_batches, read_corpus, write_batches, write_table

PEERS = {
    "csv": (partial(pd.read_csv, dtype=str), partial(pd.DataFrame.to_csv, index=False)),
    "jsonl": (
        partial(pd.read_json, lines=True),
        partial(pd.DataFrame.to_json, orient="records", lines=True),
    ),
    "parquet": (pd.read_parquet, pd.DataFrame.to_parquet),
    "xlsx": (
        partial(pd.read_excel, engine="calamine"),
        partial(pd.DataFrame.to_excel, index=False),
    ),
}


def documents(rows: int, words: int) -> pd.DataFrame:
    """Return random documents with commas, quotes and line breaks, one in fifty labelled."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(500)]
    vocabulary += ["yes,", "no,", '"so"', "café\n"]
    return pd.DataFrame(
        {
            "id": [f"T{row}" for row in range(rows)],
            "text": [" ".join(rng.choices(vocabulary, k=words)) for _ in range(rows)],
            "label": [None if row % 50 else f"class {row % 7}" for row in range(rows)],
        }
    )


def cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def streaming_peak_mb(path: Path) -> float:
    """Copy a file batch by batch, and return this process's peak memory (on Linux)."""
    write_batches((batch.frame for batch in read_batches(path)), path.with_stem("copy"))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(frame: pd.DataFrame, path: Path) -> dict[str, object]:
    peer_read, peer_write = PEERS[path.suffix[1:]]
    write = cpu_seconds(write_table, frame, path)
    read = cpu_seconds(read_corpus, path)
    return {
        "rows": len(frame),
        "format": path.suffix[1:],
        "MB": path.stat().st_size / 1e6,
        "read s": read,
        "read / pandas": read / cpu_seconds(peer_read, path),
        "write s": write,
        "write / pandas": write / cpu_seconds(peer_write, frame, path.with_stem("peer")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a tenth of the rows")
    scale = 10 if parser.parse_args().quick else 1
    results = []
    context = multiprocessing.get_context("forkserver")
    with tempfile.TemporaryDirectory() as folder:
        for rows, words in [(50_000, 215), (200_000, 12), (1_000_000, 12)]:
            frame = documents(rows // scale, words)
            for suffix in PEERS if rows == 200_000 else ["csv", "jsonl", "parquet"]:
                path = Path(folder, f"documents.{suffix}")
                results.append(measure(frame, path))
                if suffix != "xlsx":
                    with ProcessPoolExecutor(1, context) as fresh:
                        results[-1]["streaming MB"] = fresh.submit(streaming_peak_mb, path).result()
    print(pd.DataFrame(results).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
