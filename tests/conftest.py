import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from textviews import MultiViewClassifier

DATA = Path(__file__).parents[1] / "data"


def pytest_collection_modifyitems(items):
    """Skip the tests that are marked with a library which this Python has no build of."""
    missing_modules = [name for name in ("gensim", "onnxruntime") if find_spec(name) is None]
    for item in items:
        if item.name == "textviews.views.doc2vec.Doc2VecView":  # a doctest has no decorators
            item.add_marker("gensim")
        for module in filter(item.get_closest_marker, missing_modules):
            item.add_marker(pytest.mark.skip(f"needs {module}"))


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """No test touches the cache of the person who runs it."""
    monkeypatch.setenv("TEXTVIEWS_CACHE_DIR", str(tmp_path / "default-cache"))


@pytest.fixture(scope="session")
def tickets_path():
    return DATA / "tickets.csv"


@pytest.fixture
def tickets(tickets_path):
    """600 rows of id, text and label, of which 48 are labelled."""
    return pd.read_csv(tickets_path)


@pytest.fixture
def answers():
    """Every ticket's class, in the tickets' order."""
    return pd.read_csv(DATA / "tickets_answers.csv")["label"]


@pytest.fixture(scope="session")
def fitted(tickets_path):
    """A model of the tickets, which tests must not change."""
    tickets = pd.read_csv(tickets_path)
    return MultiViewClassifier().fit(tickets["text"], tickets["label"])


@pytest.fixture
def command(tmp_path):
    """Run `textviews ...` as a process of its own, in the test's folder."""

    def run(*arguments, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "textviews", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            **options,
        )

    return run


@pytest.fixture(scope="session")
def reachable_hub():
    """Skip only if the hub cannot be reached, so that a fault in our download fails the test."""
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.model_info("intfloat/e5-small-v2", timeout=30)
    except Exception as error:
        pytest.skip(f"the Hugging Face hub cannot be reached: {error}")


def local_cluster(n_workers):
    """Worker processes on loopback. A nanny replaces one that dies."""
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="session")
def scheduler():
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def lone_scheduler():
    with local_cluster(0) as cluster:
        yield cluster
