"""``textviews review``."""

from __future__ import annotations

import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from textviews._utils.addresses import format_redacted, get_local_path
from textviews.cli import arguments
from textviews.cli.output import tell
from textviews.errors import InputError
from textviews.settings import DEFAULT_PRECISION, Settings

if TYPE_CHECKING:
    from textviews.review.session import Session


def register(commands: Any) -> None:
    summary = "label in the browser, with the model learning as you go"
    parser = arguments.add_command(commands, "review", summary, run)
    arguments.add_input(parser, job=True)
    add = parser.add_argument_group("page").add_argument
    add("--port", metavar="N", type=int, default=0, help="default: 0, which picks a free one")
    add("--no-browser", action="store_true", help="only print the address")
    arguments.add_min_confidence(add, "predictions below this need review")
    add(
        "--precision",
        metavar="P",
        type=float,
        help=f"what an audit should find a threshold for (default: {DEFAULT_PRECISION})",
    )
    arguments.add_model(parser)


def run(flags: Namespace) -> None:
    session = _open_session(flags)
    from textviews.jobs import Job
    from textviews.review.server import Server

    server = Server(session, flags.port)
    notes: list[str] = [*session.get_snapshot().corpus.notes]
    if isinstance(session.settings, Job):
        notes.append("The job's next run will take in your answers.")
    tell([*notes, f"Each answer is saved in {session.log.path}. Stop with Ctrl+C.", server.address])
    if not flags.no_browser:
        # In a thread, as some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
    tell([f"Stopped. Your answers are in {session.log.path}."])


def _open_session(flags: Namespace) -> Session:
    settings, source = arguments.settings(flags), flags.documents
    from textviews.jobs import Job, is_job_file, open_job
    from textviews.review.session import Session
    from textviews.tables import AnswerLog
    from textviews.views.choices import resolve_views
    from textviews.workflow import Workspace
    from textviews.workflow.inputs import read_input, with_default_log

    if is_job_file(source):
        if settings.replace(cache_dir=None) != Settings():
            raise InputError(f"A job takes its settings from {source}: leave the options out.")
        workspace = open_job(source)
        log = AnswerLog(Job.read(source).destinations["answers"])
    else:
        resolve_views(settings.views, seed=0)  # an unknown view must fail before the server starts
        if source == "-" and not settings.answers:
            raise InputError("Standard input has no default answer log: give --answers FILE.csv.")
        settings = with_default_log(source, None, settings)
        workspace = Workspace(read_input(source, settings), settings)
        log = AnswerLog(str(settings.answers))
    return Session(workspace, log, _get_display_name(source))


def _get_display_name(source: str) -> str:
    """Return the name of the file, or of the database on a server, that ``source`` denotes."""
    path = get_local_path(source) or PurePosixPath(urlsplit(format_redacted(source)).path)
    return format_redacted(path.name) or "database"
