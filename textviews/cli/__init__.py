"""Arguments and printing. Each command imports its work only when it runs."""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from textviews._utils.addresses import check_path, redact_message
from textviews._utils.progress import reporting
from textviews._utils.version import __version__
from textviews.cli import cache, evaluate, jobs, label, predict, review, suggest
from textviews.cli.output import show_progress, tell
from textviews.errors import InputError, UnavailableError
from textviews.saving.atomic import exiting_on_sigterm
from textviews.settings import PATH_OPTIONS

COMMANDS = (label, review, predict, suggest, evaluate, jobs, cache)

FAILED, BAD_INPUT, TRY_LATER, INTERRUPTED = 1, 2, 4, 130
# At Python's own 700 new objects, collecting takes a fifth of the time of the imports.
COLLECT_AFTER = 100_000


class UsageError(Exception):
    """The command line does not parse. The message may quote any of its arguments."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message} (see {self.prog} --help)")


def entry_point() -> int:
    """Run as a process of our own, which can afford to collect garbage less often."""
    gc.set_threshold(COLLECT_AFTER)
    code = FAILED
    atexit.register(lambda: _abandon_threads(code))  # the first registered, so the last to run
    try:
        code = main()
    except SystemExit as stop:
        code = int(stop.code or 0)
    gc.freeze()  # or Python would search every imported object once more as it exits
    return code


def _abandon_threads(code: int) -> None:
    """Leave an interrupted fit. Python would unwind its threads, which aborts those in C++."""
    if threading.active_count() > 1:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(code)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    parser = Parser(prog="textviews", description="Label a corpus from a few examples.")
    parser.add_argument("--version", action="version", version=f"textviews {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        flags = parser.parse_args(arguments)
        for option in PATH_OPTIONS:
            check_path(f"--{option.replace('_', '-')}", getattr(flags, option, None))
        with reporting(show_progress), exiting_on_sigterm():
            return flags.run(flags) or 0
    except UsageError as error:
        parser.exit(BAD_INPUT, f"{_redact_error(error, arguments)}\n")
    except InputError as error:
        code = TRY_LATER if isinstance(error, UnavailableError) else BAD_INPUT
        return _fail(_redact_error(error, arguments), code)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        message = f"{error.strerror}: {error.filename}" if error.filename else str(error)
        return _fail(_redact_error(message, arguments), FAILED)
    except MemoryError:
        return _fail("Out of memory: use a larger machine, or split the input.", FAILED)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)


def _redact_error(error: Exception | str, arguments: Sequence[str]) -> str:
    """Format ``error`` without the credentials of any command-line argument that it quotes."""
    values = [re.sub(r"^(--[\w-]+=|-\w)", "", argument) for argument in arguments]
    return redact_message(str(error), values)


def _fail(message: str, code: int) -> int:
    tell([f"textviews: {message}"], sys.stderr)
    return code
