"""Markdown tables for the experiments to print."""

from collections.abc import Iterable, Sequence

import numpy as np


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print(flush=True)


def percent(shares: Sequence[float]) -> str:
    """Return the mean and the standard deviation over repeats."""
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares):.1f}"
