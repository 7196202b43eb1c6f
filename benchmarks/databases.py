"""Time a database against CSV in the same run: reading and writing alone, or all of `label`.

Usage: python benchmarks/databases.py [--rows N] [--whole] [URL ...]

SQLite is always timed. A URL names a scratch database, in which the tables benchmark_documents and
benchmark_labels are made and dropped. Times are by the clock, since a server's work counts too.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from files import documents

from textviews._utils.addresses import format_redacted
from textviews.settings import Settings
from textviews.tables import read_corpus, write_table
from textviews.tables.databases.connection import open_connection

QUERY = "SELECT id, text, label FROM benchmark_documents"


def read_and_write(source: str, output: str, options: dict[str, str]) -> None:
    settings = Settings.of(**options)
    corpus = read_corpus(source, settings)
    results = pd.DataFrame({"confidence": np.arange(len(corpus.texts)) % 1000 / 1000}).assign(
        predicted_label="class 1", label_source="model", needs_review=False, review_reason=""
    )
    write_table(corpus.with_results(results), output, settings)


def label(source: str, output: str, options: dict[str, str]) -> None:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "textviews", "label", source, "-o", output, "--no-cache"]
    subprocess.run([*command, *flags], check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="*", metavar="URL")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--whole", action="store_true", help="time the command, fit included")
    flags = parser.parse_args()
    frame, times = documents(flags.rows, 12), {}

    def timed(*arguments: object) -> float:
        start = time.perf_counter()
        (label if flags.whole else read_and_write)(*arguments)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, source := Path(folder, "documents.csv"))
        times["CSV"] = timed(str(source), str(source.with_stem("labels")), {})
        options = {"query": QUERY, "output_table": "benchmark_labels"}
        for url in [f"sqlite:///{folder}/benchmark.db", *flags.urls]:
            name = format_redacted(url).partition(":")[0]
            write_table(frame, url, Settings.of(output_table="benchmark_documents"))
            times[f"{name}, new table"] = timed(url, url, options)
            if not flags.whole:
                times[f"{name}, no row changed"] = timed(url, url, options)
            with open_connection(url, read_only=False) as connection:
                connection.exec_driver_sql("DROP TABLE benchmark_documents")
                connection.exec_driver_sql("DROP TABLE benchmark_labels")
                connection.commit()
    table = pd.DataFrame({"seconds": times})
    print(table.assign(**{"/ CSV": table["seconds"] / times["CSV"]}).round(2).to_string())


if __name__ == "__main__":
    main()
