"""The server's behaviour, through its JSON API."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from textviews import label, load
from textviews.cli import main
from textviews.review import trainer
from textviews.review.export import FORMATS
from textviews.tables import check_output, default_log


def get_rows(documents):
    return [document["row"] for document in documents]


def get_class_counts(state, *kinds):
    return {each["name"]: sum(each[kind] for kind in kinds) for each in state["class_counts"]}


def test_an_unlabeled_file_becomes_an_audited_labeled_one(
    start_server, input_path, tickets, answers
):
    tickets[:250].drop(columns="label").assign(channel="mail").to_csv(input_path, index=False)
    original_content, client = input_path.read_bytes(), start_server(input_path)
    assert not client.wait_for_model()["has_model"]
    assert "two classes" in client.get_error("export", suffix=".csv")
    for reasons in ({"representative"}, {"doubtful", "random", "new topic"}):
        for document in client.get_next(20):
            assert document["reason"] in reasons and document["columns"] == [["channel", "mail"]]
            client.save_answer(document["row"], answers[document["row"]], reason=document["reason"])
        state = client.wait_for_model()
    assert state["labeled_count"] == 40
    assert state["learning_curve"][-1] == [40, state["estimate"]["value"]]

    [document] = client.call("documents", rows=get_rows(client.search("refund")["documents"])[:1])
    prediction = document["prediction"]
    assert prediction["words"] and all(word in document["text"] for word in prediction["words"])
    assert prediction["runner_up"] in state["classes"] and prediction["examples"][0]["labels"]

    client.call("audit", size=10)
    for row in get_rows(client.get_next(10, "next-audited")):
        client.save_answer(row, answers[row], reason="audit")
    assert " of 10 right" in client.wait_for_model()["audit"]["result"][0]
    directory = Path(client.export_results()["directory"])
    exported = pd.read_csv(directory / "tickets.labelled.csv")
    assert (exported["label_source"] == "human").sum() == 50
    assert " of 10 right" in (directory / "report.html").read_text("utf-8")
    assert set(load(directory / "model").classes_) == set(state["classes"])
    assert input_path.read_bytes() == original_content


def test_two_servers_answering_at_once_lose_nothing(
    start_server, input_path, read_answers, tickets, answers
):
    clients = [start_server(input_path), start_server(input_path)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: clients[row % 2].save_answer(row, answers[row]), range(24)))
    assert read_answers() == dict(zip(tickets["id"][:24], answers[:24], strict=True))
    assert clients[0].call("state")["labeled_count"] == clients[1].call("state")["labeled_count"]


def test_of_concurrent_answers_to_one_version_exactly_one_is_saved(
    start_server, input_path, read_answers
):
    clients = [start_server(input_path), start_server(input_path)]
    names = ["bug", "billing", "how_to", "cancellation"]
    bodies = [clients[0].build_answer([0], name) for name in names]

    def send_answer(index):
        return clients[index % 2].send_request("/api/answers", bodies[index]).status

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(send_answer, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert read_answers() == {"T-0001": names[statuses.index(200)]}


def test_an_answer_can_be_changed_and_removed(start_server, input_path, read_answers):
    client = start_server(input_path)
    client.save_answer(0, "bug")
    client.save_answer(2, "bug")
    client.save_answer(0, "(none)")
    assert get_rows(client.search(class_name="(none)", endpoint="labeled")["documents"]) == [0]
    client.save_answer(2)
    assert read_answers() == {"T-0001": "(none)"}


def test_undo_restores_each_earlier_label_in_turn(start_server, input_path, tickets):
    client, row = start_server(input_path), int(tickets["label"].first_valid_index())
    first, second = (client.save_answer(row, name)["undo"] for name in ("praise", "(none)"))
    assert "'(none)'" in client.get_error("undo", status=409, **first)
    for undo, expected_label in ((second, "praise"), (first, tickets["label"][row])):
        client.call("undo", **undo)
        assert client.call("documents", rows=[row])[0]["labels"] == [expected_label]
    assert "praise" not in client.call("state")["classes"]


def test_undo_keeps_a_new_class_that_has_another_label(start_server, input_path, read_answers):
    client = start_server(input_path)
    undo = client.save_answer(0, "praise")["undo"]
    assert client.save_answer(2, " PRAISE.")["labels"] == ["praise"]
    client.call("undo", **undo)
    assert read_answers() == {"T-0003": "praise"}


def test_a_stale_note_does_not_replace_a_newer_one(start_server, input_path):
    client = start_server(input_path)
    client.call("note", row=0, note="ask\tlegal", previous_note="")
    assert "ask legal" in client.get_error("note", status=409, row=0, note="x", previous_note="")
    assert client.call("documents", rows=[0])[0]["note"] == "ask legal"


def test_changes_to_the_classes_survive_a_restart_and_reach_label(start_server, input_path):
    client = start_server(input_path)
    client.call("add-class", name="bug billing", description="both at once")
    client.save_answer(0, "bug billing")
    client.rename_class("bug", "defect")
    client.call("merge-classes", name="cancellation", target="billing")
    stale_answer = client.build_answer([2], "bug") | {"new_classes": []}
    assert "renamed or merged" in client.get_error("answers", status=409, **stale_answer)
    assert "list of tags" in client.get_error("add-class", name='["a", "b"]', description="")

    state = start_server(input_path).wait_for_model()
    counts = get_class_counts(state, "labeled")
    assert (counts["defect"], counts["billing"], counts["bug billing"]) == (8, 16, 1)
    assert "both at once" in state["descriptions"] and not {"bug", "cancellation"} & set(counts)
    output = label(input_path, labels=default_log(input_path), views=["tfidf"])
    assert set(output["predicted_label"].dropna()) == set(state["classes"])


def test_classes_keep_their_number_keys_through_renames_and_a_restart(start_server, input_path):
    client = start_server(input_path)
    client.save_answer(0, "praise")
    client.save_answer(2, "abuse")
    expected = client.call("state")["classes"]
    assert expected[-2:] == ["praise", "abuse"]
    for index, new_name in ((0, "sign_in"), (6, "thanks"), (0, "login")):
        client.rename_class(expected[index], new_name)
        expected[index] = new_name
    client.call("edit-class", name="how_to", new_name="how_to", description="guide")
    assert client.call("state")["classes"] == expected
    assert start_server(input_path).call("state")["classes"] == expected


def test_the_exported_model_applies_the_renames_to_new_files(
    start_server, input_path, tickets_path, tmp_path
):
    client = start_server(input_path)
    client.rename_class("bug", "fault")
    client.rename_class("fault", "defect")
    client.call("merge-classes", name="cancellation", target="billing")
    expected = set(client.wait_for_model()["classes"])
    model_path, output_path = (
        Path(client.export_results()["directory"], "model"),
        tmp_path / "o.csv",
    )
    assert main(["predict", str(model_path), str(tickets_path), "-o", str(output_path)]) == 0
    assert set(pd.read_csv(output_path)["predicted_label"].dropna()) == expected


def test_a_reused_class_name_denotes_the_new_class_in_the_export_and_in_predict(
    start_server, input_path, tmp_path
):
    client = start_server(input_path)
    client.rename_class("bug", "defect")
    client.rename_class("billing", "bug")
    client.wait_for_model()
    directory, output_path = Path(client.export_results()["directory"]), tmp_path / "o.csv"
    assert main(["predict", str(directory / "model"), str(input_path), "-o", str(output_path)]) == 0
    for path in (directory / "tickets.labelled.csv", output_path):
        output = pd.read_csv(path).set_index("label")["predicted_label"]
        assert (set(output["bug"]), set(output["billing"])) == ({"defect"}, {"bug"})
        assert (output == "bug").sum() > 50


def test_an_audit_hides_its_predictions_and_survives_a_restart(start_server, input_path, answers):
    client = start_server(input_path)
    client.wait_for_model()
    client.call("audit", size=6)
    rows = get_rows(client.get_next(9, "next-audited"))
    for row in rows[:3]:
        response = client.save_answer(row, answers[row], reason="audit")
    client.call("undo", **response["undo"])

    client = start_server(input_path)
    assert client.wait_for_model()["audit"] == {"size": 6, "answered_count": 2}
    pending = client.get_next(9, "next-audited")
    assert get_rows(pending) == rows[2:]
    assert not any(each["prediction"] for each in pending + client.call("documents", rows=rows))
    assert client.search()["total"] == 600 - 48 - 6


def test_search_finds_words_and_ranks_by_class(start_server, input_path, tickets, answers):
    client = start_server(input_path)
    client.wait_for_model()
    unlabeled = tickets["text"][tickets["label"].isna()].str.lower()
    expected = unlabeled[unlabeled.str.contains("invoice") & unlabeled.str.contains("the")]
    assert sorted(get_rows(client.search("INVOICE the")["documents"])) == expected.index.tolist()
    top_rows = get_rows(client.search(class_name="cancellation")["documents"])[:10]
    assert (answers[top_rows] == "cancellation").mean() >= 0.8
    assert client.search("(.*")["total"] == 0


def test_search_matches_phrases_and_either_apostrophe(start_server, input_path):
    texts = ["I can't log in", "I can’t\nlog\u00a0in", "in the log I can", 'a 5" disk (c++)']
    pd.DataFrame({"text": texts}).to_csv(input_path, index=False)
    client = start_server(input_path)
    expected = {
        "log\tin": [0, 1, 2],
        '"log in"': [0, 1],
        "“LOG IN” can": [0, 1],
        "'can't log'": [0, 1],
        '"in log': [],
        "can't": [0, 1],
        "can’t": [0, 1],
        '5" (c++)': [3],
    }
    actual = {query: sorted(get_rows(client.search(query)["documents"])) for query in expected}
    assert actual == expected


def test_a_label_error_is_listed_first(start_server, input_path, tickets, answers):
    row = int(tickets.index[tickets["text"].str.contains("invoice") & (answers == "billing")][0])
    tickets.assign(label=answers[:300].mask(answers.index[:300] == row, "bug")).to_csv(input_path)
    client = start_server(input_path)
    client.wait_for_model()
    documents = client.search(endpoint="labeled")["documents"][:3]
    assert {each["row"]: each["warning"] for each in documents}[row] == "Reads like billing"


def test_an_export_replaces_nothing_and_inherits_permissions(start_server, input_path):
    input_path.chmod(0o600)
    client = start_server(input_path)
    client.wait_for_model()
    first_table = Path(client.export_results()["directory"]) / "tickets.labelled.csv"
    first_table.write_text("corrected by a person")
    second_export = client.export_results()
    assert first_table.read_text() == "corrected by a person"
    assert client.send_request(f"/{second_export['table_url']}").body.count(b"T-0600") == 1
    if os.name == "posix":
        assert not Path(second_export["directory"]).stat().st_mode & 0o077


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_offered_format_can_be_written(suffix, tmp_path):
    check_output(tmp_path / f"out{suffix}")


def test_a_large_corpus_is_fitted_on_a_sample_and_exported_in_full(
    start_server, input_path, answers, monkeypatch
):
    monkeypatch.setattr(trainer, "SAMPLE_SIZE", 200)
    client = start_server(input_path)
    counts = get_class_counts(client.wait_for_model(), "labeled", "predicted")
    assert sum(counts.values()) == pytest.approx(600, abs=60)
    documents = client.call("documents", rows=[0, 2, 3, 4, 5])
    assert all(document["prediction"] or document["labels"] for document in documents)
    top_rows = get_rows(client.search(class_name="billing")["documents"])[:5]
    assert set(answers[top_rows]) == {"billing"}

    directory = Path(client.export_results(".parquet")["directory"])
    exported = pd.read_parquet(directory / "tickets.labelled.parquet")
    assert len(exported) == 600
    counts = get_class_counts(client.call("state"), "labeled", "predicted")
    assert counts == {"(none)": 0, **exported["predicted_label"].value_counts()}


def test_a_skipped_document_comes_last_and_does_not_block_new_suggestions(
    start_server, input_path, tickets, answers
):
    tickets[:100].drop(columns="label").to_csv(input_path, index=False)
    client = start_server(input_path)
    client.wait_for_model()
    skipped, *others = client.get_next(20)
    client.call("skip", row=skipped["row"])
    for document in others:
        client.save_answer(document["row"], answers[document["row"]], reason=document["reason"])
    client.wait_for_model()
    remaining = client.get_next(100)
    assert remaining[-1]["row"] == skipped["row"]
    assert "doubtful" in {document["reason"] for document in remaining}


def test_reserved_documents_go_to_another_tab_only_when_released_or_last(
    start_server, input_path, tickets
):
    tickets[:8].drop(columns="label").to_csv(input_path, index=False)
    client = start_server(input_path)
    first, second, third = (get_rows(client.get_next(5, tab_id=tab_id)) for tab_id in "abc")
    assert sorted(first + second) == list(range(8)) and len(third) == 1
    for tab_id in "ac":
        client.call("release", tab_id=tab_id)
    assert set(get_rows(client.get_next(8, tab_id="d"))) == set(first)


def test_a_topic_that_was_labeled_none_can_still_be_named(start_server, uncovered_topic_path):
    client, none_rows = start_server(uncovered_topic_path), list(range(2, 30, 3))
    client.call("answers", **client.build_answer(none_rows, "(none)"))
    assert get_class_counts(client.wait_for_model(), "labeled")["(none)"] == len(none_rows)
    examples = [example for topic in client.call("topics") for example in topic["examples"]]
    assert all("garden" in example["snippet"] for example in examples)
    assert sorted(example["row"] for example in examples if example["labels"]) == none_rows


def test_unrelated_documents_are_not_offered_as_a_topic(start_server, input_path, tickets, answers):
    texts = [
        "Tulips bloom early in Leiden",
        "Our violin teacher moved abroad",
        "Bake sourdough at high heat",
        "Penguins huddle against polar wind",
        "Chess openings reward memory",
        "Volcanic ash grounded flights",
    ]
    labeled = pd.DataFrame({"text": tickets["text"][:120], "label": answers[:120]})
    # The unlabelled copy is predicted "(none)", so the group has a document to offer.
    unrelated = pd.DataFrame({"text": [*texts, texts[0]], "label": ["(none)"] * 6 + [None]})
    pd.concat([labeled, unrelated]).to_csv(input_path, index=False)
    client = start_server(input_path)
    client.wait_for_model()
    assert client.call("topics") == []


def test_an_uncovered_topic_is_listed_and_suggested_until_it_is_named(
    start_server, uncovered_topic_path
):
    client = start_server(uncovered_topic_path)
    assert client.wait_for_model()["topic_count"] and client.get_next()[0]["reason"] == "new topic"
    topic = client.call("topics")[0]
    assert all("garden" in example["snippet"] for example in topic["examples"])
    client.call("answers", **client.build_answer(topic["rows"][:10], "garden", reason="new topic"))
    state = client.wait_for_model()
    assert state["topic_count"] == 0
    assert get_class_counts(state, "labeled", "predicted")["garden"] > 90


def test_a_prediction_uses_the_feature_columns(start_server, input_path, tickets, answers):
    tickets.assign(department=answers.str[:4]).to_csv(input_path, index=False)
    client = start_server(input_path, feature_columns="department")
    client.wait_for_model()
    documents = client.search()["documents"]
    assert np.mean([each["predicted_labels"] == [answers[each["row"]]] for each in documents]) > 0.9


def test_an_estimate_that_is_too_wide_to_show_has_no_caveats(
    start_server, input_path, tickets, answers
):
    labels = answers[:100].where(answers.groupby(answers).cumcount()[:100] < 2)
    tickets[:100].assign(label=labels).to_csv(input_path, index=False)
    state = start_server(input_path).wait_for_model()
    assert state["estimate"]["value"] is None
    assert not any("estimate" in caveat for caveat in state["caveats"])
