"""The HTTP routes: the page's static files, its JSON API and the exported files."""

import mimetypes
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from textviews._utils.addresses import format_redacted
from textviews.errors import InputError
from textviews.review import answers, classes, documents, lists, progress
from textviews.review.export import Export, export_results
from textviews.review.session import ConflictError, Session

STATIC_DIRECTORY = Path(__file__).with_name("static")
THEME_PATH = Path(str(files("textviews.report"))) / "theme.css"
MAX_ROWS_PER_REQUEST = 100

Reason = Annotated[str, Meta(max_length=1_000, pattern=r"^[^\x00-\x1f]*\Z")]


def create_application(session: Session) -> Starlette:
    # Windows reads MIME types from its registry, where they may be wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    exports: list[Export] = []

    def get_state(session: Session) -> dict[str, Any]:
        last_export = _serialize_export(exports[-1], len(exports) - 1) if exports else None
        return progress.get_state(session) | {"last_export": last_export}

    def add_export(session: Session, suffix: str) -> None:
        exports.append(export_results(session, suffix))

    def download_export(request: Request) -> Response:
        index, is_report = request.path_params["index"], request.path_params["part"] == "report"
        if index < len(exports):
            path = exports[index].report_path if is_report else exports[index].table_path
            if path.is_file() and is_report:
                # The sandbox gives the report an origin of its own, without access to the API.
                headers = {"Content-Security-Policy": "sandbox allow-scripts"}
                return FileResponse(path, headers=headers)
            if path.is_file():
                return FileResponse(path, filename=path.name)
        return PlainTextResponse("That file does not exist.", 404)

    # These schemas check what the page computes. What the user types is checked by the handlers,
    # whose error messages are written for the user.
    row = Annotated[int, Meta(ge=0, lt=len(session.shuffled_rows))]
    queue_fields = {
        "tab_id": str,
        "count": Annotated[int, Meta(ge=1, le=MAX_ROWS_PER_REQUEST)],
        "held_rows": list[row],
        "excluded_rows": list[row],
    }
    list_fields = {"query": str, "class_name": str, "offset": Annotated[int, Meta(ge=0)]}
    rows = Annotated[list[row], Meta(max_length=MAX_ROWS_PER_REQUEST)]
    versions = Annotated[dict[row, str], Meta(min_length=1, max_length=MAX_ROWS_PER_REQUEST)]
    route = partial(_create_api_route, session)

    return Starlette(
        routes=[
            Route("/", lambda _: FileResponse(STATIC_DIRECTORY / "index.html")),
            Route("/theme.css", lambda _: FileResponse(THEME_PATH)),
            Mount("/static", StaticFiles(directory=STATIC_DIRECTORY)),
            Route("/exports/{index:int}/{part}", download_export),
            route("state", get_state),
            route("next", documents.get_next_documents, **queue_fields),
            route(
                "next-audited", partial(documents.get_next_documents, is_audit=True), **queue_fields
            ),
            route("release", lambda _, tab_id: session.scheduler.release_rows(tab_id), tab_id=str),
            route("skip", lambda _, row: session.scheduler.skip_row(row), row=row),
            route("documents", documents.get_documents, rows=rows),
            route("search", lists.list_unlabeled, **list_fields),
            route("labeled", lists.list_labeled, **list_fields),
            route("topics", lists.list_topics),
            route(
                "answers",
                answers.save_answer,
                versions=versions,
                labels=list[str],
                reason=Reason,
                new_classes=list[str],
            ),
            route(
                "undo",
                answers.undo_answer,
                action=str,
                rows=Annotated[list[row], Meta(min_length=1)],
                class_actions=dict[str, str],
            ),
            route("note", answers.save_note, row=row, note=str, previous_note=str),
            route("audit", answers.start_audit, size=float),
            route("add-class", classes.add_class, name=str, description=str),
            route("edit-class", classes.edit_class, name=str, new_name=str, description=str | None),
            route("merge-classes", classes.merge_classes, name=str, target=str),
            route("undo-rename", classes.undo_rename, action=str),
            route("export", add_export, suffix=str),
        ]
    )


def _create_api_route(
    session: Session, endpoint: str, handler: Callable[..., Any], /, **fields: Any
) -> Route:
    """Return a route that validates the body's ``fields`` and calls ``handler`` in a thread."""
    schema = msgspec.defstruct("Request", list(fields.items()), forbid_unknown_fields=True)

    async def handle_request(request: Request) -> Response:
        try:
            body = msgspec.json.decode(await request.body() or b"{}", type=schema)
            result = await run_in_threadpool(handler, session, **msgspec.structs.asdict(body))
        except ConflictError as error:
            return PlainTextResponse(str(error), 409)
        except (InputError, msgspec.DecodeError) as error:
            return PlainTextResponse(str(error), 400)
        except OSError as error:
            path = error.filename or session.log.path
            return PlainTextResponse(f"{error.strerror or error}: {format_redacted(path)}", 507)
        return Response(msgspec.json.encode(result), media_type="application/json")

    return Route(f"/api/{endpoint}", handle_request, methods=["POST" if fields else "GET"])


def _serialize_export(export: Export, index: int) -> dict[str, Any]:
    return {
        "directory": format_redacted(export.table_path.parent.absolute()),
        "table_url": f"exports/{index}/table",
        "report_url": f"exports/{index}/report",
        "notes": export.notes,
    }
