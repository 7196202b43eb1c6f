"""Download a model's files from the Hugging Face hub, whose client does the caching and retries."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tqdm import tqdm

from textviews.errors import InputError, UnavailableError

# The longest wait for the hub to connect or to send more data, unless its client sets a timeout.
TIMEOUT_SECONDS = 10


def download_model(model: str, revision: str | None, patterns: list[str]) -> Path:
    """Return ``model`` if it is a directory, and otherwise its snapshot in the hub's cache.

    The snapshot has the files that match ``patterns``, and its directory is named for its commit.
    """
    from huggingface_hub import snapshot_download

    if (directory := Path(model).expanduser()).is_dir():
        return directory.resolve()
    try:
        with _apply_default_timeout():
            snapshot = snapshot_download(
                model,
                revision=revision,
                allow_patterns=patterns,
                # With several workers, a large HF_HUB_ETAG_TIMEOUT overflows in the HTTP client.
                max_workers=1,
                tqdm_class=_DisabledProgressBar,
            )
    except Exception as error:  # the client's errors and its HTTP library's have no common base
        raise _translate_error(error, model) from error
    return Path(snapshot)


@contextmanager
def _apply_default_timeout() -> Iterator[None]:
    """Give `TIMEOUT_SECONDS` to the requests of the hub's shared HTTP client that have no timeout.

    The requests for a commit and for its file list pass ``timeout=None``, which overrides the
    client's default, so only a request hook can limit them.
    """
    from huggingface_hub import get_session

    def set_timeout(request: Any) -> None:
        timeouts = request.extensions["timeout"]
        request.extensions["timeout"] = {
            phase: seconds or TIMEOUT_SECONDS for phase, seconds in timeouts.items()
        }

    hooks = get_session().event_hooks["request"]
    hooks.append(set_timeout)
    try:
        yield
    finally:
        hooks.remove(set_timeout)


def _translate_error(error: BaseException, model: str) -> InputError:
    """Return an `UnavailableError` if a retry may succeed, and otherwise an `InputError`."""
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
    from huggingface_hub.utils import httpx

    # The client reports a failed request as a cache miss, with the failure as its cause.
    if isinstance(error, LocalEntryNotFoundError):
        error = error.__cause__ or error
    status = error.response.status_code if isinstance(error, HfHubHTTPError) else 0
    message = (
        f"The encoder {model!r} is not a directory, and could not be fetched from the Hugging Face "
        f"hub ({f'HTTP {status}' if status else type(error).__name__})."
    )
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return InputError(
            f"{message} Check the name. A private or gated model needs a valid access token in "
            "HF_TOKEN."
        )
    if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return UnavailableError(f"{message} Try again later.")
    if isinstance(error, httpx.TransportError):
        return UnavailableError(f"{message} Check the connection, or try again later.")
    return InputError(f"{message} Check the name and the revision.")


class _DisabledProgressBar(tqdm):
    """The client draws progress bars even when every file is cached."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})
