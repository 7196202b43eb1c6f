import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

from textviews import InputError, MultiViewClassifier, load
from textviews.settings import METHODS
from textviews.views import LdaView
from textviews.views.choices import get_default_views

NEW_TEXTS = ["You charged my card twice", "The app crashes on start", "zzxq"]


class Shape(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return [[text.count("?"), text.count("!"), text.count(",")] for text in X]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def folder(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    "options",
    [
        *({"method": name} for name in METHODS),
        {"classifiers": {"lda": LogisticRegression()}},
        {"views": [make_pipeline(LdaView(), Normalizer())]},
    ],
    ids=repr,
)
def test_a_loaded_model_is_whole_and_predicts_the_same(tickets, tmp_path, options):
    model = MultiViewClassifier(**options).fit(tickets["text"], tickets["label"])
    model.save(tmp_path)
    loaded = load(tmp_path)
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.history_ == model.history_
    np.testing.assert_array_equal(loaded.transduction_, model.transduction_)
    np.testing.assert_array_equal(loaded.predict_proba(NEW_TEXTS), model.predict_proba(NEW_TEXTS))


def test_a_users_view_loads_only_when_trusted(tickets, tmp_path, monkeypatch):
    monkeypatch.setattr(Shape, "__module__", "__main__")
    monkeypatch.setattr("__main__.Shape", Shape, raising=False)
    model = MultiViewClassifier(["tfidf", Shape()]).fit(tickets["text"], tickets["label"])
    model.save(tmp_path)
    with pytest.raises(InputError, match=r"trusted=\['__main__.Shape'\]"):
        load(tmp_path)
    for trusted in (Shape, "__main__.Shape"):
        found = load(tmp_path, trusted=[trusted]).predict_proba(NEW_TEXTS)
        np.testing.assert_array_equal(found, model.predict_proba(NEW_TEXTS))


@pytest.mark.parametrize("disguise", ["plain", "in an archive"])
def test_loading_runs_no_pickle(folder, tmp_path, disguise):
    archive, trap = next(folder.glob("*.npz")), Trap(tmp_path / "sprung")
    if disguise == "plain":
        archive.write_bytes(pickle.dumps(trap))
    else:
        np.savez(archive, layout=np.array([trap]))
    with pytest.raises(InputError, match="damaged"):
        load(folder)
    assert not trap.path.exists()


def test_a_model_that_could_not_be_loaded_does_not_replace_a_good_one(tickets, folder):
    lengths = FunctionTransformer(lambda texts: [[len(text)] for text in texts])
    model = MultiViewClassifier(["tfidf", lengths]).fit(tickets["text"], tickets["label"])
    with pytest.raises(InputError, match="cannot be saved"):
        model.save(folder)
    assert load(folder).predict(NEW_TEXTS)[0] == "billing"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, r"format 99.*upgrade"),
        ({"format_version": 0}, r"unknown model format, 0.*fit and save"),
        ({"format_version": "two"}, "unknown model format"),
        ({"format": "other"}, "another program"),
        ({"predictor": {"@": "predictor"}}, "damaged"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(folder, change, message):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | change))
    with pytest.raises(InputError, match=message):
        load(folder)


def test_settings_and_classes_are_readable_and_come_back(tickets, tmp_path):
    model = MultiViewClassifier(["tfidf"], classes={"bug": "crash"}, cache_dir=tmp_path / "cache")
    model.fit(tickets["text"], tickets["label"]).table_settings_ = {"text_column": ["body"]}
    model.save(tmp_path)
    manifest, loaded = json.loads((tmp_path / "model.json").read_text()), load(tmp_path)
    assert manifest["classes"] == model.classes_.tolist()
    assert manifest["settings"] == loaded.get_params() == model.get_params() | {"cache_dir": None}
    assert manifest["table_settings"] == loaded.table_settings_ == {"text_column": ["body"]}


@pytest.mark.parametrize("view", [LdaView(), make_pipeline(LdaView(), Normalizer())], ids=repr)
def test_a_model_holds_no_word_of_its_corpus(tickets, tmp_path, view):
    texts = tickets["text"] + " xylophone"
    MultiViewClassifier([*(name for name in get_default_views() if name != "lda"), view]).fit(
        texts, tickets["label"]
    ).save(tmp_path)
    saved = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert not any("xylo".encode(code) in saved for code in ("utf-8", "utf-32-le"))


def test_saving_again_replaces_the_model_and_spares_other_files(fitted, folder):
    (folder / "notes.txt").write_text("mine")
    fitted.save(folder)
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".npz", ".txt"]


def test_another_programs_model_is_not_overwritten(fitted, tmp_path):
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(InputError, match="another program"):
        fitted.save(tmp_path)
    assert (tmp_path / "model.json").read_text() == "{}"
