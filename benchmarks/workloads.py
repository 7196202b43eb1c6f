"""Large inputs, for timing only, and a way to measure the command on them (on Linux)."""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import protocol

WORDS = 40


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def documents(corpora: Path | None, name: str, rows: int) -> pd.DataFrame:
    """Return rows that each join the openings of two documents of one class; a few have labels."""
    texts, truth = protocol.load(corpora, name)
    halves = np.array([" ".join(text.split()[: WORDS // 2]) for text in texts], object)
    random = np.random.default_rng(0)
    classes, joined = random.choice(truth, rows), np.empty(rows, object)
    for code in np.unique(classes):
        first, second = random.choice(halves[truth == code], (2, (classes == code).sum()))
        joined[classes == code] = first + " " + second
    labels = [
        None if code < 0 else f"c{code}" for code in protocol.draw_labels(classes, "random", 0)
    ]
    return pd.DataFrame({"id": np.arange(rows), "text": joined, "label": labels})


def run(*arguments: object) -> Usage:
    """Run the command under a small parent, since a child inherits its parent's peak memory."""
    parent = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    command, start = [sys.executable, "-m", "textviews", *map(str, arguments)], time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", parent, *command])
    return Usage(time.perf_counter() - start, *map(float, printed.split()))
