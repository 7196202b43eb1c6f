"""Run commands in forked processes that meet with an accident, paying for the imports once.

Each line of standard input asks for one, and each line of output says how it ended.
"""

import gc
import json
import os
import resource
import sys
import threading
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from textviews.cli import main

MODULES = [
    *(f"jobs.{name}" for name in ("run", "state", "staging", "reading", "publish")),
    *(f"saving.{name}" for name in ("atomic", "archive", "model")),
    *(f"tables.answers.{name}" for name in ("log", "log_file")),
]
WATCHED = {import_module(f"textviews.{name}").__file__ for name in MODULES}
WALKS = ("_flatten", "_restore", "each", "again", "<")


def suffer(arguments, log, signal=0, line=-1, delay=0, max_file_bytes=None):
    """Get ``signal``, ``delay`` seconds after reaching the ``line``-th line of the watched code."""
    functions = []

    def on_line(frame, event, _):
        if event == "line":
            if len(functions) == line and delay:
                threading.Timer(delay, os.kill, [os.getpid(), signal]).start()
            elif len(functions) == line:
                os.kill(os.getpid(), signal)
            functions.append(frame.f_code.co_name)
        return on_line

    def on_call(frame, *_):
        if frame.f_code.co_filename in WATCHED and not frame.f_code.co_name.startswith(WALKS):
            return on_line
        return None

    if max_file_bytes is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    sys.settrace(on_call if log or signal else None)
    with redirect_stdout(sys.stderr):
        code = main(arguments)
    sys.settrace(None)
    if delay:
        threading.Event().wait(60)  # for a kill that is still on its way
    if log:
        Path(log).write_text(json.dumps(functions))
    return code


if __name__ == "__main__":
    for name in ("sklearn.cluster", "pyarrow.parquet"):
        import_module(name)
    gc.freeze()  # or every child copies the whole heap
    for request in sys.stdin:
        if not (child := os.fork()):
            code = 99  # a traceback
            try:
                code = suffer(**json.loads(request))
            except SystemExit as stop:
                code = stop.code
            finally:
                os._exit(code)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
