"""Downloads from a mock of the Hugging Face hub on loopback."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from textviews.cli import main
from textviews.errors import InputError, UnavailableError
from textviews.views.encoder.hub import download_model

pytestmark = pytest.mark.extra

MODEL, COMMIT = "some/model", "a" * 40
FILES = {"config.json": b"{}", "model.safetensors": b"weights"}


class MockHubHandler(BaseHTTPRequestHandler):
    """Serves FILES, but answers with ``server.status`` if the path has ``server.failing_path``."""

    def do_GET(self):
        self.server.request_count += 1
        status = self.server.status if self.server.failing_path in self.path else 200
        body = self.get_body() if status == 200 else b""
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def get_body(self):
        if "/resolve/" in self.path:
            return FILES[self.path.rpartition("/")[2]]
        tree = [
            {"type": "file", "path": name, "size": len(body), "oid": hashlib.sha1(body).hexdigest()}
            for name, body in FILES.items()
        ]
        return json.dumps(tree if "/tree/" in self.path else {"id": MODEL, "sha": COMMIT}).encode()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    constants = pytest.importorskip("huggingface_hub.constants")
    with HTTPServer(("127.0.0.1", 0), MockHubHandler) as server:
        server.status, server.failing_path, server.request_count = 200, "", 0
        endpoint = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(
            constants,
            "HUGGINGFACE_CO_URL_TEMPLATE",
            endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # the client's backoff
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def stop_server(server):
    server.shutdown()
    server.server_close()


def test_only_matching_files_are_downloaded(hub):
    directory = download_model(MODEL, None, ["config.json"])
    assert directory.name == COMMIT
    assert {path.name: path.read_bytes() for path in directory.iterdir()} == {"config.json": b"{}"}


def test_cached_commit_needs_no_request(hub):
    directory = download_model(MODEL, COMMIT, ["*"])
    hub.request_count = 0
    assert download_model(MODEL, COMMIT, ["*"]) == directory
    assert hub.request_count == 0


def test_cached_branch_is_used_when_the_hub_is_down(hub):
    directory = download_model(MODEL, None, ["*"])
    hub.status = 503
    assert download_model(MODEL, None, ["*"]) == directory
    stop_server(hub)
    assert download_model(MODEL, None, ["*"]) == directory


@pytest.mark.parametrize("failing_path", ["/", "/tree/", "/resolve/"])
@pytest.mark.parametrize("revision", [None, COMMIT])
@pytest.mark.parametrize(
    ("status", "error_type", "remedy"),
    [
        (401, InputError, "access token in HF_TOKEN"),
        (403, InputError, "access token in HF_TOKEN"),
        (404, InputError, "Check the name"),
        (429, UnavailableError, "Try again later"),
        (503, UnavailableError, "Try again later"),
    ],
)
def test_http_error_has_its_remedy(hub, failing_path, revision, status, error_type, remedy):
    hub.status, hub.failing_path = status, failing_path
    with pytest.raises(InputError, match=f"HTTP {status}.*{remedy}") as caught:
        download_model(MODEL, revision, ["*"])
    assert caught.type is error_type


def test_unreachable_hub_is_a_temporary_failure(hub):
    stop_server(hub)
    with pytest.raises(UnavailableError, match="Check the connection"):
        download_model(MODEL, None, ["*"])


@pytest.fixture
def silence_hub(hub, monkeypatch):
    """Return a function that redirects requests to a socket that connects but never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def redirect_requests():
            endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
            monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", endpoint)
            monkeypatch.setattr("textviews.views.encoder.hub.TIMEOUT_SECONDS", 0.1)

        yield redirect_requests


@pytest.mark.parametrize("revision", [None, COMMIT])
def test_silent_hub_times_out(silence_hub, revision):
    silence_hub()
    with pytest.raises(UnavailableError, match=r"ReadTimeout.*Check the connection"):
        download_model(MODEL, revision, ["*"])


@pytest.mark.parametrize("revision", [None, COMMIT])
def test_cached_model_is_used_when_the_hub_is_silent(silence_hub, revision):
    directory = download_model(MODEL, revision, ["*"])
    silence_hub()
    assert download_model(MODEL, revision, ["*"]) == directory


@pytest.mark.onnxruntime
@pytest.mark.parametrize(("status", "exit_code"), [(401, 2), (404, 2), (429, 4), (503, 4)])
def test_command_and_job_exit_codes(hub, status, exit_code, tickets_path, tmp_path, capsys):
    hub.status, view, output = status, f"encoder:{MODEL}", str(tmp_path / "out.csv")
    assert main(["label", str(tickets_path), "-o", output, "--views", view]) == exit_code
    (line,) = capsys.readouterr().err.splitlines()
    assert f"HTTP {status}" in line
    options = {"input": str(tickets_path), "output": output, "views": [view]}
    job = tmp_path / "job.toml"
    job.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items()))
    assert main(["run", str(job)]) == exit_code
