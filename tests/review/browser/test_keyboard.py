"""Keystrokes save the label that the user meant, or none."""

import pytest

pytestmark = pytest.mark.extra

EXTRA_CLASSES = [
    *("jump_start", "mpg", "rollover_401k", "credit_limit", "credit_score"),
    *(f"intent_{first}{second}" for first in "abcdefghijkl" for second in "nopqrstuvwxy"),
]


@pytest.fixture
def many_classes_client(start_server, input_path):
    """A client of a server with more than 150 classes."""
    client = start_server(input_path, classes=EXTRA_CLASSES)
    client.wait_for_model()
    return client


def test_keys_answer_skip_and_undo(client, open_tab, read_answers):
    tab = open_tab(client)
    assert "token" not in tab.page.url
    tab.expect("#text mark >> nth=0").to_be_visible()
    predicted = tab.page.inner_text("#prediction b")
    expected = {tab.submit_answer("\n"): predicted, tab.submit_answer("2"): "billing"}
    tab.keyboard.press("ArrowRight")
    expected |= {tab.submit_answer("0"): "(none)", tab.submit_answer("canc\n"): "cancellation"}
    mistaken_id = tab.submit_answer("1")
    tab.keyboard.press("ArrowLeft")
    tab.wait_for_status("undone")
    assert tab.get_document_id() == mistaken_id and read_answers() == expected

    expected[tab.submit_answer("praise\n")] = "praise"
    expected[tab.submit_answer("7")] = "praise"
    tab.page.reload()
    tab.expect("#labeled .figure").to_have_text("54")
    assert read_answers() == expected


def test_a_word_typed_while_the_document_loads_is_kept_whole(
    many_classes_client, open_tab, read_answers
):
    tab = open_tab(many_classes_client)
    tab.open_page("Save")
    release_requests = tab.hold_requests("next")
    tab.open_page("Label")
    tab.keyboard.type("bug\n")
    tab.expect("#hint").to_contain_text("“bug” is not saved yet")
    tab.keyboard.type("ju")
    release_requests()
    document_id = tab.submit_answer("mp\n")
    assert read_answers() == {document_id: "jump_start"}


def test_keys_typed_while_a_class_is_added_are_kept(client, open_tab, read_answers):
    tab = open_tab(client)
    release_requests = tab.hold_requests("answers")
    expected = {tab.type_keys("praise\n"): "praise", tab.type_keys("pra\n"): "praise"}
    release_requests()
    tab.wait_for_status("saved")
    assert len(expected) == 2 and read_answers() == expected


def test_each_quick_undo_counts(client, open_tab, read_answers):
    tab = open_tab(client)
    document_ids = [tab.submit_answer(key) for key in "1234"]
    release_requests = tab.hold_requests("undo")
    for key in ("ArrowLeft", "Control+z", "ArrowLeft"):
        tab.keyboard.press(key)
    release_requests()
    tab.wait_for_status("undone")
    assert tab.get_document_id() == document_ids[1]
    assert read_answers() == {document_ids[0]: "account_access"}


def test_a_late_prediction_moves_neither_the_highlight_nor_the_buttons(
    start_server, input_path, tickets, answers, open_tab, read_answers
):
    tickets[:60].drop(columns="label").to_csv(input_path, index=False)
    client = start_server(input_path)
    tab = open_tab(client)
    release_requests = tab.hold_requests("documents")
    for name in EXTRA_CLASSES[:8]:
        client.call("add-class", name=name, description="")
    displayed_row = tickets["id"].tolist().index(tab.get_document_id())
    for row in sorted(set(range(20)) - {displayed_row}):
        client.save_answer(row, answers[row])
    tab.expect(".choice").to_have_count(len(client.wait_for_model()["classes"]))
    choices = tab.page.locator(".choice").all_inner_texts()
    position = tab.page.locator("#choices").bounding_box()
    tab.keyboard.type("credit")
    tab.keyboard.press("ArrowDown")

    release_requests()
    tab.expect("#prediction").to_be_visible()
    tab.expect(".highlighted").to_contain_text("credit_score")
    assert tab.page.locator("#choices").bounding_box() == position
    tab.keyboard.press("Escape")
    assert tab.page.locator(".choice").all_inner_texts() == choices
    document_id = tab.submit_answer("5")
    assert read_answers()[document_id] == "credit_score"


def test_a_digit_that_begins_a_class_name_is_text(many_classes_client, open_tab, read_answers):
    tab = open_tab(many_classes_client)
    expected = {tab.submit_answer("401k\n"): "rollover_401k"}
    for key in "401k":  # slowly this time
        tab.type_keys(key)
    expected[tab.submit_answer("\n")] = "rollover_401k"
    fourth_class = tab.page.inner_text(".choice:nth-child(4) bdi")
    expected[tab.submit_answer("4\n")] = fourth_class
    assert read_answers() == expected


def test_a_new_name_that_begins_with_a_digit_labels_no_other_document(
    client, open_tab, read_answers
):
    tab = open_tab(client)
    document_id = tab.type_keys("2fa\n")
    tab.wait_for_status("undone")
    assert tab.get_document_id() == document_id and read_answers() == {}
    expected = {tab.submit_answer("\n"): "2fa", tab.submit_answer("/1099\n"): "1099"}
    assert read_answers() == expected


def test_a_name_typed_slowly_after_digit_shortcuts_can_revert_them(client, open_tab, read_answers):
    tab = open_tab(client)
    # "bu" matches a class, so only the short pause makes it ambiguous. "fa" matches none.
    for name, pause_ms in [("2fa", 60_000), ("3bu", 1_500), ("401k", 700), ("5 star", 700)]:
        document_id = tab.get_document_id()
        tab.advance_clock()
        for key in name:
            tab.page.wait_for_selector("#text")
            tab.advance_clock(pause_ms)
            tab.keyboard.press(key)
        tab.keyboard.press("Enter")
        tab.expect("#hint").to_contain_text("Did the name begin with the digit")
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            tab.keyboard.press(key)
        tab.wait_for_status("undone")
        assert tab.get_document_id() == document_id and read_answers() == {}
        tab.submit_answer("\n")
        assert read_answers() == {document_id: name}
        tab.keyboard.press("ArrowLeft")  # removes the class, whose digit would no longer be a key
        tab.wait_for_status("undone")
        tab.expect(".choice").to_have_count(6)

    expected = {tab.submit_answer("2"): "billing", tab.submit_answer("bu\n"): "bug"}
    assert read_answers() == expected


def test_a_digit_shortcut_is_not_reverted_after_a_click(client, open_tab, read_answers):
    tab = open_tab(client)
    expected = {tab.submit_answer("2"): "billing"}
    tab.click_button("Skip")
    expected[tab.submit_answer("praise\n")] = "praise"
    assert read_answers() == expected


def test_a_tag_typed_slowly_after_its_digit_unticks_the_numbered_tag(
    start_server, input_path, tickets, open_tab, read_answers
):
    tickets[:60].drop(columns="label").to_csv(input_path, index=False)
    tab = open_tab(start_server(input_path, tag_separator=";", classes=["xylophone"]))
    tab.type_keys("1")
    tab.type_keys("st line")
    tab.click_button("Undo, and type “1st line”")
    expected = {tab.submit_answer("\n\n"): ("1st line",)}
    assert read_answers(tag_separator=";") == expected


def test_the_accept_button_saves_the_typed_class(client, open_tab, read_answers):
    tab = open_tab(client)
    document_id = tab.type_keys("praise")
    tab.click_button("Accept")
    tab.wait_for_status("saved")
    assert read_answers() == {document_id: "praise"}


@pytest.mark.parametrize("keys", ["\n\n", "bug\n\n", "3\n", "\n3"])
def test_a_second_key_does_not_answer_an_unread_document(client, open_tab, read_answers, keys):
    tab = open_tab(client)
    document_id = tab.submit_answer(keys)
    assert list(read_answers()) == [document_id]
    assert "ignored" in tab.page.inner_text("#hint") or tab.page.input_value("#query") == "3"


def test_a_space_or_a_full_width_digit_chooses_the_displayed_class(client, open_tab, read_answers):
    tab = open_tab(client)
    client.save_answer(0, "how_to")
    tab.open_answer(client.call("documents", rows=[0])[0]["text"])
    tab.page.focus("#query")
    expected = {tab.submit_answer(" \n"): "how_to"}
    tab.page.focus("#query")
    expected[tab.submit_answer("２")] = "billing"
    assert read_answers() == expected


def test_a_near_miss_asks_first_and_undo_removes_a_new_class(client, open_tab, read_answers):
    tab, original_classes = open_tab(client), client.call("state")["classes"]
    for typo in ("biling", "bgu", "cancle", "how-to"):
        tab.type_keys(f"{typo}\n\n")
        tab.expect("#hint").to_contain_text("Did you mean")
    assert read_answers() == {}
    tab.keyboard.press("ArrowDown")
    expected = {tab.submit_answer("\n"): "how_to"}
    expected |= {tab.submit_answer(text): "(none)" for text in ("none\n", "(None)\n")}

    tab.type_keys("bugs")
    tab.click_button("Add the class")
    tab.expect("aside table").to_contain_text("bugs")
    tab.keyboard.press("ArrowLeft")
    tab.wait_for_status("undone")
    assert client.call("state")["classes"] == original_classes and read_answers() == expected


def test_new_tags_are_typed_and_confirmed(
    start_server, input_path, tickets, open_tab, read_answers
):
    tickets[:60].drop(columns="label").to_csv(input_path, index=False)
    tab = open_tab(start_server(input_path, tag_separator=";"))
    expected = {tab.submit_answer("\n"): ("(none)",)}
    expected[tab.submit_answer("urgent\nrefund\n\n")] = ("refund", "urgent")
    tab.expect("#welcome").to_have_count(0)
    expected[tab.submit_answer("0")] = ("(none)",)
    assert read_answers(tag_separator=";") == expected


def test_typing_a_predicted_tag_keeps_it_and_a_number_toggles_it(
    start_server, input_path, open_tab, read_answers
):
    client = start_server(input_path, tag_separator=";")
    classes, tab = client.wait_for_model()["classes"], open_tab(client)

    def skip_to_predicted_tags():
        while not (tags := tab.page.locator("[aria-pressed=true] bdi").all_inner_texts()):
            tab.keyboard.press("ArrowRight")
            tab.page.wait_for_selector("#text")
        return tags

    tags = skip_to_predicted_tags()
    expected = {tab.submit_answer(f"{tags[0]}\n\n"): tuple(sorted(tags))}
    digits = "".join(str(classes.index(tag) + 1) for tag in skip_to_predicted_tags())
    expected[tab.submit_answer(f"{digits}\n")] = ("(none)",)
    assert read_answers(tag_separator=";") == expected
