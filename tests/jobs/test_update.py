import numpy as np
import pandas as pd
import pytest

from textviews import label, load
from textviews.saving.archive import read_archive
from textviews.views.store.features import MAX_FILES
from textviews.views.text.distinct import digest


@pytest.fixture
def desk(desk):
    return desk.learn_by_default()


def stored_digests(desk):
    return {d for part in desk.state.glob("files/*-features.npz") for d in read_archive(part)[0]}


def fresh_labels(desk):
    return label(desk.rows, n_jobs=1, views=desk.settings["views"])["predicted_label"].tolist()


def test_the_first_run_and_an_asked_refit_give_what_label_gives(started, spare):
    assert started.labels.tolist() == fresh_labels(started)
    started.add(spare[:20])
    assert started.run(refit=True, force=True).refit == "it was asked for"
    assert started.labels.tolist() == fresh_labels(started)


@pytest.mark.parametrize("seed", range(2))
def test_untouched_rows_hold_still_and_only_new_texts_are_featurised(started, spare, seed):
    before, random = started.read(), np.random.default_rng(seed)
    edited = [random.choice(started.human[1:]), *random.choice(started.open[2:], 2, replace=False)]
    started.rows.loc[edited, "text"] += " Thanks."
    started.rows = started.rows.drop([started.human[0], *started.open[:2]])
    started.add(spare[:4])
    started.rows = started.rows.sample(frac=1, random_state=seed)
    run = started.run()

    assert (run.added, run.edited, run.deleted, run.featurised) == (4, 3, 3, 7)
    assert (run.refit, run.relearn) == (None, None)
    assert run.edited_human_labels == [started.rows.at[edited[0], "id"]]
    after = started.read()
    assert after.index.tolist() == started.rows["id"].tolist()
    untouched = before.index.intersection(started.rows.drop(edited)["id"])
    pd.testing.assert_frame_equal(after.loc[untouched], before.loc[untouched])
    human = after.dropna(subset="label")
    assert human["predicted_label"].equals(human["label"])
    assert stored_digests(started) == set(digest(started.rows["text"].tolist()))


def test_without_ids_reordered_copies_change_nothing(desk):
    copies = desk.rows.loc[[*desk.human[:3], *desk.open[:3]]].assign(label=None)
    desk.rows = pd.concat([desk.rows, copies]).drop(columns="id")
    desk.run()
    desk.rows = desk.rows[::-1]
    run = desk.run()
    assert (run.added, run.deleted, run.relabelled, run.relearn) == (0, 0, 0, None)


def test_new_labels_teach_at_once_and_the_changes_are_listed(started, answers):
    before, rows = started.labels, started.open[:30]
    started.rows.loc[rows, "label"] = answers[rows]
    run = started.run()
    assert (run.new_labels, run.featurised, run.refit) == (30, 0, None)
    after = started.labels
    assert after.tolist() == fresh_labels(started)

    changes, moved = started.read("out.changes.csv"), after.index[after != before]
    assert changes.index.tolist() == moved.tolist()
    assert (
        changes[["from", "to"]].to_numpy().tolist() == np.c_[before[moved], after[moved]].tolist()
    )
    assert run.relabelled == len(moved) == sum(move["rows"] for move in run.moves) > 0
    assert run.class_shares == pytest.approx(after.value_counts(normalize=True).to_dict(), abs=1e-4)


@pytest.mark.parametrize("new", [None, "spam"])
def test_a_withdrawn_or_corrected_label_is_unlearned(started, new):
    started.rows.loc[started.human[0], "label"] = new
    assert started.run(force=True).relearn
    assert started.labels.tolist() == fresh_labels(started)


def test_deleted_examples_move_no_label(started):
    before = started.labels
    for _ in range(2):
        started.rows = started.rows.drop(started.rows.dropna().groupby("label").head(1).index)
        assert started.run().relearn is None
    assert started.labels.equals(before[started.labels.index])


def test_a_night_that_adds_rows_writes_only_their_features(started, spare):
    for night in range(MAX_FILES):
        started.add(spare[night : night + 1])
        assert started.run().featurised == 1
        parts = list(started.state.glob("files/*-features.npz"))
        assert len(parts) == (night + 1) % MAX_FILES + 1
    assert stored_digests(started) == set(digest(started.rows["text"].tolist()))


def test_growth_adds_up_to_a_refit_that_says_why(desk, spare):
    desk.set(save_model="model")
    desk.run()
    reasons = []
    for start in (0, 40, 80):
        desk.add(spare[start : start + 40])
        reasons.append(desk.run().refit)
        model = load(desk.folder / "model")
        assert model.predict(desk.rows["text"]).tolist() == desk.labels.tolist()
        assert model.transduction_.tolist() == desk.labels.tolist()
    assert reasons == [None, "29% of the rows are new since they were last fitted", None]


def test_a_new_language_brings_a_refit(started):
    texts = [f"Rechnung {n} doppelt abgebucht, bitte erstatten" for n in range(20)]
    started.add(pd.DataFrame({"id": [f"N{n}" for n in range(20)], "text": texts}))
    assert "poorly covered by the vocabulary" in started.run().refit


def test_each_setting_costs_only_what_it_must(started):
    started.set(min_confidence=0)
    run = started.run()
    assert (run.relearn, run.relabelled, run.status) == (None, 0, "published")
    started.set(method="no-sharing")
    run = started.run()
    assert (run.refit, run.relearn) == (None, "the job's method changed")
    started.set(views=["tfidf", "lda"])
    assert started.run().refit == "the job's views changed"


def test_the_report_and_sheet_follow_a_corpus_that_shrinks(desk):
    desk.set(report="report.html", review="review.csv", review_rows=5)
    desk.run()
    asked = desk.read("review.csv").index
    desk.rows = desk.rows[~desk.rows["id"].isin(asked)][10:]
    desk.run()
    assert desk.read("review.csv").index.isin(desk.rows["id"]).sum() == 5
    assert "185" in (desk.folder / "report.html").read_text("utf-8")
