"""No write replaces an answer or a class that the user has not seen."""

import pytest

pytestmark = pytest.mark.extra


def edit_class_name(tab, name, new_name):
    item = tab.page.locator("#classes li", has=tab.page.locator(f"b bdi:text-is('{name}')"))
    if item.locator("details[open]").count() == 0:
        item.locator("summary").click()
    item.get_by_label("Name").fill(new_name)
    item.get_by_role("button", name="Save").click()


def test_two_tabs_get_different_documents(client, open_tab, read_answers):
    tabs = {"billing": open_tab(client), "bug": open_tab(client)}
    expected = {tab.submit_answer(f"{name}\n"): name for name, tab in [*tabs.items()] * 10}
    assert len(expected) == 20 and read_answers() == expected


@pytest.mark.parametrize("keys", ["\n", "2"], ids=["keep", "change"])
def test_a_stale_answer_is_rejected_and_the_newer_one_shown(
    client, open_tab, read_answers, tickets, keys
):
    client.save_answer(0, "bug")
    tab = open_tab(client)
    tab.open_answer(tickets["text"][0])
    client.save_answer(0, "how_to")
    release_requests = tab.hold_requests("answers")
    tab.type_keys(keys)
    tab.type_keys("canc")  # meant for the next document
    release_requests()
    tab.wait_for_status("failed")
    tab.expect("#error-banner").to_contain_text("is now labelled 'how_to'")
    tab.expect(".metadata").to_have_text("T-0001Labelled how_to")
    tab.type_keys("el\n")
    tab.expect("#hint").to_contain_text("not saved yet")
    assert read_answers() == {"T-0001": "how_to"}
    tab.submit_answer("\n")
    assert read_answers() == {"T-0001": "cancellation"}


def test_undo_keeps_a_correction_from_another_tab(client, open_tab, read_answers):
    tab, other_tab = open_tab(client), open_tab(client)
    text, document_id = tab.page.inner_text("#text"), tab.submit_answer("1")
    other_tab.open_answer(text)
    other_tab.submit_answer("3")
    tab.keyboard.press("ArrowLeft")
    tab.wait_for_status("failed")
    tab.expect(".metadata").to_contain_text("Labelled bug")
    assert read_answers() == {document_id: "bug"}


def test_undo_reverts_a_correction_under_answers_first(client, open_tab, read_answers):
    tab = open_tab(client)
    text, document_id = tab.page.inner_text("#text"), tab.submit_answer("1")
    tab.open_answer(text)
    tab.submit_answer("3")
    tab.open_page("Label")
    for expected in ({document_id: "account_access"}, {}):
        tab.keyboard.press("ArrowLeft")
        tab.wait_for_status("undone")
        assert tab.get_document_id() == document_id and read_answers() == expected
    tab.submit_answer("2")
    assert read_answers() == {document_id: "billing"}


def test_a_merge_asks_first_under_any_spelling_and_can_be_undone(client, open_tab):
    client.rename_class("how_to", "How to")
    original_classes, tab = client.call("state")["classes"], open_tab(client)
    tab.open_page("Classes")
    questions = []

    def dismiss_dialog(dialog):
        questions.append(dialog.message)
        dialog.dismiss()

    for spelling, target in (("Billing.", "billing"), ("how  to", "How to")):
        tab.page.once("dialog", dismiss_dialog)
        edit_class_name(tab, "bug", spelling)
        tab.expect("form[aria-busy]").to_have_count(0)
        assert questions.pop() == f"Merge “bug” and its 8 answers into “{target}”?"
        assert client.call("state")["classes"] == original_classes

    tab.page.once("dialog", lambda dialog: dialog.accept())
    edit_class_name(tab, "bug", "Billing.")
    tab.expect("#classes summary:has-text('billing')").to_contain_text("16 labelled")
    predicted_count = client.wait_for_model()["class_counts"][1]["predicted"]
    tab.expect("#classes summary:has-text('billing')").to_contain_text(f"{predicted_count} guessed")

    tab.page.reload()
    tab.click_button("Undo")
    tab.expect("#classes summary:has-text('bug')").to_contain_text("8 labelled")
    assert client.call("state")["classes"] == original_classes


def test_adding_an_existing_class_keeps_its_description(client, open_tab):
    client.call("add-class", name="praise", description="thanks")
    tab = open_tab(client)
    tab.open_page("Classes")
    tab.keyboard.type("Praise.")
    tab.page.get_by_label("Description").fill("other words")
    tab.click_button("Add")
    tab.expect("form .error >> nth=0").to_contain_text("exists already")
    assert client.call("state")["descriptions"][-1] == "thanks"


def test_an_answer_is_not_reported_as_saved_once_the_server_has_stopped(
    start_command, input_path, open_tab, read_answers
):
    client = start_command(input_path, "--views", "tfidf")
    tab = open_tab(client)
    saved_id = tab.submit_answer("1")
    tab.page.wait_for_selector("#text")
    client.process.kill()
    client.process.wait()
    unsaved_id = tab.type_keys("1")
    tab.expect("#outcome").to_have_text("Not saved")
    tab.expect("#error-banner").to_contain_text("textviews has stopped")
    assert tab.get_document_id() == unsaved_id and list(read_answers()) == [saved_id]
