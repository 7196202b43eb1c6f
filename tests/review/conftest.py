import json
import shutil
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from textviews.review.server import Server
from textviews.review.session import Session
from textviews.settings import Settings
from textviews.tables import AnswerLog, default_log, read_corpus
from textviews.workflow import Workspace

TIMEOUT_SECONDS = 120


class ApiClient:
    """Sends the page's requests to the server at ``address``."""

    def __init__(self, address):
        self.address, parts = address, urlsplit(address)
        self.host, self.port, self.token = parts.netloc, parts.port, parts.query.split("=")[1]

    def send_request(self, path, body=None, **header_overrides):
        """Return the response, with its ``body``. A header that is set to None is omitted."""
        headers = {
            "Host": self.host,
            "Origin": f"http://{self.host}",
            "Cookie": f"textviews-{self.port}={self.token}",
        } | header_overrides
        connection = HTTPConnection(self.host, timeout=TIMEOUT_SECONDS)
        connection.request(
            "GET" if body is None else "POST",
            path,
            None if body is None else json.dumps(body),
            {name: value for name, value in headers.items() if value is not None},
        )
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def call(self, endpoint, **body):
        response = self.send_request(f"/api/{endpoint}", body or None)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def get_error(self, endpoint, *, status=400, **body):
        response = self.send_request(f"/api/{endpoint}", body)
        assert response.status == status, response.body
        return response.body.decode()

    def build_answer(self, rows, *labels, reason="random"):
        """Return the body of a request that labels ``rows`` at their current versions."""
        versions = {each["row"]: each["version"] for each in self.call("documents", rows=rows)}
        return {"versions": versions, "labels": labels, "reason": reason, "new_classes": labels}

    def save_answer(self, row, *labels, reason="random"):
        return self.call("answers", **self.build_answer([row], *labels, reason=reason))

    def rename_class(self, name, new_name):
        return self.call("edit-class", name=name, new_name=new_name, description=None)

    def get_next(self, count=1, endpoint="next", tab_id="tab"):
        self.call("release", tab_id=tab_id)
        return self.call(endpoint, tab_id=tab_id, count=count, held_rows=[], excluded_rows=[])

    def search(self, query="", class_name="", endpoint="search"):
        return self.call(endpoint, query=query, class_name=class_name, offset=0)

    def export_results(self, suffix=".csv"):
        self.call("export", suffix=suffix)
        return self.call("state")["last_export"]

    def wait_for_model(self):
        """Return the state once the model has been fitted on every answer."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (state := self.call("state"))["is_training"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert state["training_error"] is None
        return state


@pytest.fixture
def input_path(tmp_path, tickets_path):
    """A copy of the sample, in a directory of its own."""
    (tmp_path / "work").mkdir()
    return tmp_path / "work" / shutil.copy(tickets_path, tmp_path / "work")


@pytest.fixture
def uncovered_topic_path(input_path):
    """An input in which every third document is about gardens, and none of those is labelled."""
    random, subjects = np.random.default_rng(0), np.tile(["bank", "phone", "garden"], 100)
    texts = [" ".join([s, *(f"{s}{n}" for n in random.integers(30, size=6))]) for s in subjects]
    labels = np.where((subjects != "garden") & (np.arange(300) < 45), subjects, "")
    pd.DataFrame({"text": texts, "label": labels}).to_csv(input_path, index=False)
    return input_path


@pytest.fixture
def read_answers(input_path):
    """Return a function that reads from disk, by id, the labels that were given on the page."""

    def read(**options):
        if not default_log(input_path).exists():
            return {}
        corpus = read_corpus(input_path, Settings.of(labels=default_log(input_path), **options))
        rows = set(corpus.answers["row"])
        return {corpus.ids[row]: corpus.labels[row] for row in rows if corpus.labels[row]}

    return read


@pytest.fixture
def start_server():
    """Start a server in this process. A second call on the same file simulates a restart."""
    running = []

    def start(path, **options):
        workspace = Workspace.open(path, Settings.of(**{"views": ["tfidf"], **options}))
        server = Server(Session(workspace, AnswerLog(default_log(path)), path.name))
        running.append((server, thread := threading.Thread(target=server.run)))
        thread.start()
        return ApiClient(server.address)

    yield start
    for server, thread in reversed(running):
        server.stop()
        thread.join()
        server.session.trainer.join()


@pytest.fixture
def start_command():
    """Start `textviews review` as a subprocess."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "textviews", "review", "--no-browser", *arguments]
        processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        client = ApiClient(next(line for line in process.stdout if line.startswith("http")).strip())
        client.process = process
        return client

    yield start
    for process in processes:
        process.kill()
        process.communicate()
