"""Progress and summaries."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO

from textviews._utils.addresses import format_redacted

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def tell(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Print lines that may quote users' text, which must not steer the terminal or fail on it."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        plain = _CONTROL.sub(lambda match: repr(match[0])[1:-1], line)
        print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def summarize(lines: Iterable[str], output: str, seconds: float) -> None:
    """Print a closing summary, beside the table if that went to standard output."""
    place, stream = (
        ("standard output", sys.stderr) if output == "-" else (format_redacted(output), sys.stdout)
    )
    tell([*lines, f"Wrote {place} in {seconds:.1f} s."], stream)


def show_progress(steps: Iterable[Any], stage: str, total: int | None) -> Iterable[Any]:
    """Show a bar on a terminal, and one plain line anywhere else."""
    if not sys.stderr.isatty():
        tell([f"{stage}..."], sys.stderr)
        return steps
    from tqdm import tqdm

    return tqdm(steps, stage, total, leave=False, unit="step")
