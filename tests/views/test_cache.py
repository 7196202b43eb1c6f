import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sklearn.preprocessing import FunctionTransformer

from textviews import MultiViewClassifier
from textviews.saving.cache_folder import entries
from textviews.views import LdaView
from textviews.views.store.cache import ViewCache


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


def fit(tickets, folder, **options):
    return MultiViewClassifier(cache_dir=folder, **options).fit(tickets["text"], tickets["label"])


def files(folder):
    """An entry that is written again gets a new inode."""
    return {path: path.stat().st_ino for path in entries(folder)}


def test_new_labels_and_another_order_rebuild_nothing(tickets, answers, folder):
    fit(tickets, folder)
    before = files(folder)
    fit(
        tickets.assign(label=answers.where(answers.index < 99)).sample(frac=1, random_state=0),
        folder,
    )
    assert files(folder) == before != {}


def test_a_changed_text_is_not_served_stale(tickets, folder):
    fit(tickets, folder)
    tickets.loc[3, "text"] = "please refund the invoice"
    np.testing.assert_array_equal(fit(tickets, folder).confidence_, fit(tickets, None).confidence_)


@pytest.mark.gensim
def test_other_settings_rebuild_only_their_view(tickets, folder):
    fit(tickets, folder)
    before = files(folder)
    model = fit(tickets, folder, views=("tfidf", LdaView(5), "doc2vec"))
    assert model.featurizer_.views["lda"].transformer.n_components_ == 5
    assert len(files(folder).items() - before.items()) == 2  # the view and the neighbours


def test_a_users_view_is_never_served_from_the_cache(tickets, folder):
    calls = []

    def lengths(texts):
        calls.append(len(texts))
        return [[len(text), text.count("e")] for text in texts]

    for _ in range(2):
        fit(tickets, folder, views=("tfidf", FunctionTransformer(lengths)))
    assert calls.count(600) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[: len(data) // 2] + b"damage" + data[len(data) // 2 + 6 :],
    ],
    ids=["emptied", "cut", "altered"],
)
def test_a_damaged_entry_is_rebuilt(tickets, folder, damage):
    expected = fit(tickets, folder).confidence_
    sizes = entries(folder)
    for path in sizes:
        path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(fit(tickets, folder).confidence_, expected)
    assert all(ViewCache(folder).get(path.name.split(".")[0]) is not None for path in sizes)


def test_the_least_recently_used_entries_leave_and_other_files_stay(folder):
    cache = ViewCache(folder, max_bytes=25_000)
    for age, key in enumerate("ab"):
        cache.put(key, np.zeros(10_000, np.uint8))
        os.utime(next(folder.glob(f"{key}.*")), (age, age))
    (folder / "mine.npz").write_bytes(bytes(50_000))
    cache.get("a")
    cache.put("c", np.zeros(10_000, np.uint8))
    assert [cache.get(key) is not None for key in "abc"] == [True, False, True]
    assert (folder / "mine.npz").exists()


def test_two_processes_share_a_cache(command, tickets_path, folder, tmp_path):
    def run(name):
        return command("label", tickets_path, "-o", name, "--cache-dir", folder).returncode

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, ["a.csv", "b.csv"])) == [0, 0]
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert set(filter(Path.is_file, folder.iterdir())) == set(entries(folder))


def test_the_library_caches_only_where_it_is_told_to(tickets, tmp_path):
    fit(tickets, None)
    assert not list(tmp_path.iterdir())
