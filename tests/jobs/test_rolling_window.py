"""An export of the last few days: its examples go on teaching after their rows have left."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from textviews import MultiViewClassifier
from textviews.jobs import HeldError, open_job, prune_job
from textviews.tables.answers.records import digest_raw_text
from textviews.views import with_columns
from textviews.views.store.cache import ViewCache
from textviews.views.store.examples import StoredExamples

WINDOW_SIZE = 200


@pytest.fixture
def stream(tickets):
    """All the tickets, with the 48 labelled ones first."""
    return pd.concat([tickets.dropna(), tickets[tickets["label"].isna()]])


@pytest.fixture
def desk(desk, stream):
    desk.rows = stream[:WINDOW_SIZE]
    return desk


@pytest.mark.parametrize("has_default_settings", [False, True])
def test_a_window_is_never_held_and_is_as_accurate_as_keeping_its_examples(
    desk, stream, answers, has_default_settings
):
    if has_default_settings:
        del desk.settings["views"]
        desk.learn_by_default()
    desk.run()
    refit_count = 0
    for start in range(40, 401, 120):
        desk.rows = stream[start : start + WINDOW_SIZE]
        refit_count += bool(desk.run().refit)
    assert refit_count >= 2
    assert not desk.human_labels
    truth = answers[desk.rows.index].to_numpy()
    accuracy = np.mean(desk.labels == truth)
    assert desk.labels.notna().mean() > 0.95
    assert len(open_job(desk.job).suggest(3)) == 3

    desk.rows = pd.concat([desk.rows, stream[:48]])
    desk.run(refit=True, force=True)
    assert accuracy >= np.mean(desk.labels[:WINDOW_SIZE] == truth) - 0.03


def test_a_run_lists_only_the_answers_that_left_since_the_previous_run(started, stream):
    for start, stop in [(0, 10), (10, 13), (13, 13)]:
        started.rows = stream[stop : start + WINDOW_SIZE + 1]
        printed = " ".join(note for note in started.run().notes if "set aside" in note)
        listed_ids = [id_ for id_ in stream["id"] if f"'{id_}=" in printed]
        assert listed_ids == stream["id"][start:stop].tolist()


def test_a_broken_label_column_still_holds_the_run(started, stream):
    started.rows = stream[40 : 40 + WINDOW_SIZE]
    started.run()
    started.rows = stream[44 : 44 + WINDOW_SIZE].assign(label=None)
    with pytest.raises(HeldError, match="4 of the 4 human labels have vanished"):
        started.run()


def test_an_answer_given_on_a_rows_last_day_teaches(started, stream):
    started.type("out.csv", dict.fromkeys(stream["id"][48:51], "legal"))
    started.rows = stream[60 : 60 + WINDOW_SIZE]
    started.run()
    assert "legal" in open_job(started.job).model.classes_


def test_a_seed_file_teaches_and_a_change_to_it_is_learned(desk, stream):
    seed = stream[:48][["text", "label"]]
    desk.rows = stream[48 : 48 + WINDOW_SIZE]
    desk.set(labels="seed.csv")
    for rows, class_count in [(seed, 6), (seed.query("label != 'bug'"), 5)]:
        rows.to_csv(desk.folder / "seed.csv", index=False)
        desk.run()
        assert desk.labels.nunique() == class_count


def test_the_state_has_no_text_of_an_example_and_purging_removes_the_rest(started, stream):
    def find_files(value):
        return [path.name for path, data in started.contents().items() if value.encode() in data]

    # Not a label that the first run's notes list as suspect, since the history keeps those.
    labeled = stream.drop_duplicates("text", keep=False).dropna()[["id", "text"]].to_numpy()
    id_, text = next(row for row in labeled if "history.sqlite" not in find_files(row[0]))
    started.rows = started.rows[started.rows["id"] != id_]
    started.run()
    prune_job(started.job)
    assert not find_files(text)
    [path] = started.state.glob("files/*-examples.npz")
    [digest] = StoredExamples.read(path).by_digest

    lines = started.log.read_bytes().splitlines(keepends=True)
    started.log.write_bytes(b"".join(line for line in lines if id_.encode() not in line))
    assert started.run().relearn
    prune_job(started.job)
    assert not find_files(id_) + find_files(digest)


def test_stored_terms_give_the_features_of_their_texts_under_other_views(tickets, tmp_path):
    texts = with_columns(tickets["text"], pd.DataFrame({"length": tickets["text"].str.len()}))
    old, new = (
        MultiViewClassifier().build_views(part).featurizer for part in (texts[:99], texts[99:])
    )
    new = replace(old, views=new.views)  # with the same text preprocessing
    by_digest = {str(row): texts[row] for row in range(20)}
    StoredExamples.from_texts(by_digest, old, ViewCache(None), 1).write(tmp_path / "examples.npz")
    features = StoredExamples.read(tmp_path / "examples.npz").transform(list(by_digest), new)
    for name, expected in new.transform(texts[:20]).views.items():
        np.testing.assert_allclose(features.views[name].dense, expected.dense, atol=1e-5)


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_example_logged_with_an_unnormalized_digest_is_stored(desk, has_ids):
    text = "Our lawyer disputes clause\u00a04 of the contract"
    digest = digest_raw_text(text)
    desk.log.write_text(f"id,label,text_digest\n{'L-1' if has_ids else digest},legal,{digest}\n")
    desk.add(pd.DataFrame({"id": ["L-1"], "text": [text]}))
    desk.rows = desk.rows if has_ids else desk.rows.drop(columns="id")
    desk.run()
    desk.rows = desk.rows[:-1]
    desk.run(refit=True)
    assert "legal" in open_job(desk.job).model.classes_
