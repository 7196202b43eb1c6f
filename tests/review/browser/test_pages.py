"""What each page shows, and its layout."""

from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.extra

MARKUP = '<img src=x onerror="document.title=1"><b>'


def test_documents_names_and_notes_stay_text_on_every_page(
    start_server, input_path, tickets, open_tab
):
    tickets = tickets[:200].replace({"label": {"bug": MARKUP}})
    tickets = tickets.assign(text=MARKUP + tickets["text"], **{MARKUP: MARKUP})
    tickets.to_csv(input_path, index=False)
    client = start_server(input_path)
    client.call(
        "note", row=int(tickets["label"].first_valid_index()), note=MARKUP, previous_note=""
    )
    client.wait_for_model()
    tab = open_tab(client)
    assert tab.page.inner_text("#text").startswith(MARKUP)
    tab.page.set_viewport_size({"width": 360, "height": 640})
    for name in ("Answers", "Classes", "Search", "Label"):
        tab.open_page(name)
        tab.expect("main").to_contain_text(MARKUP)
        assert tab.page.locator("img").count() == 0
        assert tab.page.evaluate("document.body.scrollWidth <= innerWidth")


def test_a_phrase_is_found_and_given_one_of_many_classes_by_keyboard(
    start_server, input_path, open_tab, read_answers
):
    texts = ["It won’t  log in", "I won't log out", "log in, it won't"]
    pd.DataFrame({"id": ["a", "b", "c"], "text": texts}).to_csv(input_path, index=False)
    tab = open_tab(start_server(input_path, classes=[f"kind_{n}" for n in range(40)]))
    tab.open_page("Search")
    tab.expect("[name=query]").to_be_focused()
    tab.page.fill("[name=query]", '"won\'t\tlog in"')
    tab.keyboard.press("Enter")
    tab.expect("#results mark").to_have_text(["won’t log in"])
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    tab.expect("#document-id").to_have_text("a")
    tab.page.locator("#choices").evaluate("list => list.scrollTo(0, 50)")
    tab.expect(".choice").to_have_count(40)
    tab.submit_answer("kind 39\n")
    assert read_answers() == {"a": "kind_39"}


def test_a_removed_answer_is_asked_again_and_an_input_label_cannot_be_removed(
    start_server, input_path, tickets, answers, open_tab, read_answers
):
    tickets[:30].assign(label=answers[:29]).to_csv(input_path, index=False)
    tab = open_tab(start_server(input_path))
    tab.submit_answer("1")
    tab.expect("main").to_contain_text("No document is left")
    tab.open_answer(tickets["text"][29])
    tab.advance_clock()
    tab.keyboard.press("Delete")
    tab.wait_for_status("saved")
    assert read_answers() == {}
    tab.expect(".metadata").to_contain_text("Labelled")
    assert tab.page.get_by_role("button", name="Remove the answer").count() == 0
    tab.open_page("Label")
    tab.expect("#document-id").to_have_text("T-0030")


def test_label_continues_with_the_same_document_after_another_page(client, open_tab):
    tab = open_tab(client)
    tab.submit_answer("1")
    document_id = tab.get_document_id()
    client.wait_for_model()
    tab.open_page("Classes")
    tab.open_page("Label")
    assert tab.get_document_id() == document_id


def test_an_audit_has_a_size_limit_and_takes_its_documents_from_label(
    start_server, input_path, tickets, open_tab
):
    tickets[:150].to_csv(input_path, index=False)
    client = start_server(input_path, closed=True)
    client.wait_for_model()
    tab = open_tab(client)
    tab.open_page("Audit")

    def start_audit(size):
        tab.page.press("[name=size]", "ControlOrMeta+a")
        tab.keyboard.type(f"{size}\n")

    start_audit(20_000)
    tab.expect(".error").to_have_text("An audit takes from 1 to 10,000 documents, not 20,000.")
    start_audit(150)
    tab.submit_answer("1")
    tab.expect(".heading").to_contain_text("1 of ")
    assert tab.page.locator(".prediction").count() == 0
    tab.open_page("Label")
    tab.expect("main").to_contain_text("No document is left")


def test_a_list_of_classes_can_be_pasted(client, open_tab):
    tab = open_tab(client)
    tab.page.once("dialog", lambda dialog: dialog.accept())
    tab.open_page("Classes")
    tab.page.evaluate(
        """(text) => {
            const source = document.body.appendChild(document.createElement("textarea"));
            source.value = text;
            source.focus();
            source.select();
        }""",
        "praise\tthanks\r\nspam\r\n",
    )
    tab.keyboard.press("ControlOrMeta+c")
    tab.page.focus("[name=name]")
    tab.keyboard.press("ControlOrMeta+v")
    tab.expect(".outcome").to_contain_text("2 names")
    state = client.call("state")
    assert state["classes"][-2:] == ["praise", "spam"] and state["descriptions"][-2] == "thanks"


def test_after_save_the_page_agrees_with_the_files_and_keeps_the_outcome(client, open_tab, answers):
    for row in (0, 2, 3, 4):  # few enough for the refit to reuse its out-of-fold scores
        client.save_answer(row, answers[row])
    client.wait_for_model()
    tab = open_tab(client)
    tab.open_page("Save")
    tab.page.select_option("[name=suffix]", ".csv")
    release_requests = tab.hold_requests("export")
    tab.click_button("Save")
    tab.open_page("Label")
    release_requests()
    tab.open_page("Save")
    directory = Path(tab.page.inner_text("#saved code"))

    counts = pd.read_csv(directory / "tickets.labelled.csv")["predicted_label"].value_counts()
    tab.expect("aside td:last-child").to_have_text([str(count) for count in counts.sort_index()])
    estimate = tab.page.inner_text("#estimate .figure")
    assert f'"figure">{estimate}<' in (directory / "report.html").read_text("utf-8")
    tab.page.reload()
    tab.expect("#saved code").to_have_text(str(directory))


def test_a_topic_labels_only_the_documents_that_the_user_ticks(
    start_server, uncovered_topic_path, open_tab, read_answers
):
    client = start_server(uncovered_topic_path)
    client.wait_for_model()
    tab = open_tab(client)
    tab.open_page("Topics")
    topic = tab.page.locator(".topic").first
    topic.locator("[name=name]").fill("garden")
    tab.keyboard.press("Enter")
    tab.expect(".topic .error >> nth=0").to_have_text("Tick at least one document.")
    topic.locator("[name=row]").first.check()
    topic.locator("[name=name]").press("Enter")
    tab.expect("main").to_contain_text("Saved: 1 document labelled garden")
    assert list(read_answers().values()) == ["garden"]


def test_answers_are_paged_and_filtered_and_keep_their_position(
    start_server, input_path, tickets, answers, open_tab
):
    tickets[:260].assign(label=answers[:250]).to_csv(input_path, index=False)
    client = start_server(input_path)
    client.wait_for_model()
    tab = open_tab(client)
    tab.open_page("Answers")
    tab.page.locator(".pagination").get_by_text("Next").click()
    tab.expect("#results [role=status]").to_have_text("250 documents; showing 101 to 200.")
    item = tab.page.locator("button.row").nth(60)
    item.scroll_into_view_if_needed()
    row, scroll_position = item.get_attribute("data-row"), tab.page.evaluate("scrollY")
    for go_back in (
        lambda: tab.keyboard.press("Escape"),
        lambda: tab.click_button("Back"),
        lambda: tab.page.evaluate("history.back()"),
    ):
        item.click()
        tab.expect("#text").to_have_text(tickets["text"][int(row)])
        go_back()
        tab.expect(f"[data-row='{row}']").to_be_focused()
        assert tab.page.evaluate("scrollY") == pytest.approx(scroll_position, abs=1)

    tab.page.select_option("[name=class_name]", "bug")
    tab.expect("#results .side b").to_have_text(["bug"] * (answers[:250] == "bug").sum())


@pytest.mark.parametrize("class_count", [3, 150])
def test_the_buttons_fit_a_small_laptop_below_a_long_text(
    start_server, input_path, tickets, open_tab, class_count
):
    tickets = tickets[:200]
    tickets.assign(text=(tickets["text"] + " ") * 80, channel="mail").to_csv(
        input_path, index=False
    )
    client = start_server(input_path, classes=[f"kind_{n}" for n in range(class_count)])
    client.wait_for_model()
    tab = open_tab(client)
    tab.page.set_viewport_size({"width": 1366, "height": 650})

    def assert_fits_window():
        tab.expect("#text").to_be_in_viewport(ratio=0.99)
        assert tab.page.evaluate("scrollY") == 0
        assert tab.page.locator("#text").bounding_box()["height"] > 80
        buttons = tab.page.locator(".actions").bounding_box()
        assert buttons["y"] + buttons["height"] <= 650

    assert_fits_window()
    tab.open_page("Answers")
    tab.page.locator("button.row").first.click()
    assert_fits_window()


def test_a_note_is_saved_with_its_document_and_exported(client, open_tab, read_answers):
    tab = open_tab(client)
    tab.keyboard.press("F2")
    first_id = tab.type_keys("2 issues; ask legal\n\n")
    tab.expect(".note-editor").to_contain_text("Saved")
    assert tab.get_document_id() == first_id and read_answers() == {}
    tab.submit_answer("1")

    tab.click_button("Note")
    second_id = tab.type_keys("unfinished")
    tab.page.locator(".choice").first.click()
    tab.wait_for_status("saved")
    tab.keyboard.press("ArrowLeft")
    tab.expect("#note").to_have_value("unfinished")
    tab.open_page("Answers")
    tab.expect("#results").to_contain_text("Note: 2 issues; ask legal")
    for endpoint, query in [("labeled", '"Ask legal"'), ("search", "unfinished")]:
        found = client.search(query, endpoint=endpoint)["documents"]
        assert any(query.strip('"').lower() in document["note"] for document in found)

    exported = pd.read_csv(Path(client.export_results()["directory"], "tickets.labelled.csv"))
    notes = exported.set_index("id")["note"].dropna().to_dict()
    assert notes == {first_id: "2 issues; ask legal", second_id: "unfinished"}


def test_closing_the_tab_asks_first_while_a_note_is_unsaved(client, open_tab):
    tab = open_tab(client)
    is_unload_allowed = "dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert tab.page.evaluate(is_unload_allowed)
    tab.keyboard.press("F2")
    tab.type_keys("unfinished")
    assert not tab.page.evaluate(is_unload_allowed)
    tab.keyboard.press("Enter")
    tab.expect(".note-editor").to_contain_text("Saved")
    assert tab.page.evaluate(is_unload_allowed)
