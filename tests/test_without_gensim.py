"""Where gensim is not installed, the default has two views and nothing changes silently."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import textviews

STORED = Path(__file__).parent / "fixtures" / "stored-0.2.0"


@pytest.fixture
def hide_gensim(monkeypatch):
    return lambda: monkeypatch.setitem(sys.modules, "gensim", None)


def get_gensim_notes(notes):
    return [note for note in notes if "gensim" in note]


def test_the_default_has_two_views_and_says_so_once(hide_gensim, tickets):
    hide_gensim()
    result = textviews.fit(tickets)
    assert list(result.model.view_weights_) == ["tfidf", "lda"]
    (note,) = get_gensim_notes(result.attrs["notes"])
    assert "Python 3.13" in note


def test_two_views_that_were_asked_for_need_no_note(hide_gensim, tickets):
    hide_gensim()
    assert not get_gensim_notes(textviews.label(tickets, views=["tfidf", "lda"]).attrs["notes"])


@pytest.mark.gensim
def test_the_default_has_three_views_with_gensim(fitted):
    assert list(fitted.view_weights_) == ["tfidf", "lda", "doc2vec"]
    assert not fitted.notes_


def test_doc2vec_by_name_is_refused_with_the_remedy(hide_gensim, tickets):
    hide_gensim()
    with pytest.raises(textviews.InputError, match=r"needs gensim.*Python 3\.13"):
        textviews.label(tickets, views=["tfidf", "doc2vec"])


@pytest.mark.gensim
def test_a_three_view_model_predicts_the_same(hide_gensim, fitted, tickets, tmp_path):
    texts = tickets["text"] + " please"
    expected = fitted.predict_proba(texts)
    fitted.save(tmp_path)
    hide_gensim()
    assert textviews.load(tmp_path).predict_proba(texts) == pytest.approx(expected, abs=1e-6)


def test_a_three_view_job_keeps_its_views(hide_gensim, tickets, tmp_path):
    hide_gensim()
    directory = shutil.copytree(STORED / "job", tmp_path / "job")
    job, rows = directory / "job.toml", pd.read_csv(directory / "in.csv")
    job.write_text(job.read_text() + 'save_model = "model"\n')
    pd.concat([rows, tickets]).drop_duplicates("id").to_csv(directory / "in.csv", index=False)
    run = textviews.run_job(job)
    assert run.relearn and not run.refit
    assert get_gensim_notes(run.notes)[0].startswith("Skipped a refit")
    assert "doc2vec" in textviews.load(directory / "model").view_weights_
    with pytest.raises(textviews.InputError, match="needs gensim"):
        textviews.run_job(job, refit=True)

    job.write_text(job.read_text() + 'views = ["tfidf", "lda"]\n')
    assert "views changed" in textviews.run_job(job).refit


@pytest.mark.gensim
def test_a_two_view_job_keeps_its_views_once_gensim_is_installed(
    hide_gensim, monkeypatch, tickets_path, tmp_path
):
    job = tmp_path / "job.toml"
    job.write_text(f"input = '{tickets_path}'\noutput = 'out.csv'\nsave_model = 'model'\n")
    hide_gensim()
    assert get_gensim_notes(textviews.run_job(job).notes)
    monkeypatch.delitem(sys.modules, "gensim")
    textviews.run_job(job, refit=True)
    assert list(textviews.load(tmp_path / "model").view_weights_) == ["tfidf", "lda"]
