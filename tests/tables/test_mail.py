import gzip
from email.message import EmailMessage

import pytest

from textviews.errors import InputError
from textviews.tables import limits, read_corpus

SUBJECT = "Café order " + "déjà vu " * 12 + "again"
BODY = "The crème never came.\nFrom now on, call me.\n\nFrom Monday I am away."
ENVELOPE = b"From ann at example.org  Tue Apr  6 10:00:00 2021\n"


def make_message(body=BODY, subject=SUBJECT, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoé <zoe@example.org>", subject
    message["Date"] = "Tue, 6 Apr 2021 10:00:00 +0200"
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("name", ["mail/late/1.eml", "mail/late/1", "mail/late/1.txt"])
def test_a_message_is_decoded_and_labelled_by_its_directory(save, name, cte, charset):
    message = make_message(cte=cte, charset=charset)
    message.add_attachment("attached words", filename="a.txt")
    save(message.as_bytes().replace(b"\n", b"\r\n"), name)
    corpus = read_corpus("mail")
    assert corpus.texts == [f"{SUBJECT}\n{BODY}"]
    assert (corpus.ids, corpus.labels.tolist()) == ([name.removeprefix("mail/")], ["late"])
    assert corpus.frame.loc[0, ["sender", "date"]].tolist() == [
        "Zoé <zoe@example.org>",
        "2021-04-06T10:00:00+02:00",
    ]


def test_an_html_body_is_used_only_without_a_plain_one(save):
    for name, plain in {"1.eml": "plain words", "2.eml": ""}.items():
        message = make_message(plain, "Hi")
        message.add_alternative("<p>rich <b>words</b></p>", subtype="html")
        save(message.as_bytes(), f"mail/{name}")
    assert read_corpus("mail").texts == ["Hi\nplain words", "Hi\nrich words"]


@pytest.mark.parametrize("header", ["", "Content-Type: text/plain; charset=unknown-8bit\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_body_without_a_valid_charset_is_detected(save, header, encoding):
    body = "J’aimerais être remboursé dès que possible."
    content = f"From: a\nDate: soon\n{header}\n{body}".encode(encoding)
    assert read_corpus(save(content, "a.eml")).texts == [body]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("escape", [b"", b">"])
@pytest.mark.parametrize("name", ["in.mbox", "Inbox", "2021-April.txt", "2021-April.txt.gz"])
def test_a_mailbox_has_a_row_for_each_message(save, name, escape, newline):
    messages = [make_message(subject=str(number), cte="8bit").as_bytes() for number in range(3)]
    escaped = [message.replace(b"\nFrom ", b"\n" + escape + b"From ") for message in messages]
    content = b"\n".join(ENVELOPE + message for message in escaped).replace(b"\n", newline)
    save(gzip.compress(content) if name.endswith(".gz") else content, f"lists/help/{name}")
    expected = [f"{number}\n{BODY}" for number in range(3)]
    assert read_corpus(f"lists/help/{name}").texts == expected
    corpus = read_corpus("lists")
    assert (corpus.texts, corpus.labels.tolist()) == (expected, ["help"] * 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.eml", "a.txt"])
def test_mail_that_an_editor_saved_with_a_byte_order_mark_is_read(save, name, encoding):
    content = (ENVELOPE + make_message(cte="8bit").as_bytes()).decode().encode(encoding)
    assert read_corpus(save(content, name)).texts == [f"{SUBJECT}\n{BODY}"]


def test_maildir_subdirectories_are_not_classes(save):
    for name in ["cur/1617.M1.host:2,S", "new/1618.M2.host"]:
        save(make_message().as_bytes(), f"Maildir/{name}")
    corpus = read_corpus("Maildir")
    assert (corpus.texts, corpus.labels.tolist()) == ([f"{SUBJECT}\n{BODY}"] * 2, [None] * 2)


def test_text_that_only_starts_like_mail_is_kept_whole(save):
    texts = ["From: the board\nSubject: parking\nNote: use gate 2", "From today\nNote: closed"]
    for number, text in enumerate(texts):
        save(text, f"memos/{number}.txt")
    assert read_corpus("memos").texts == texts


@pytest.mark.parametrize("content_type", ["application/pkcs7-mime", "multipart/mixed; boundary=x"])
def test_an_encrypted_or_truncated_message_is_named(save, content_type):
    unreadable = f"From: a\nSubject: Secret\nContent-Type: {content_type}\n\nMIAGCSqG\n".encode()
    content = ENVELOPE + make_message("fine").as_bytes() + b"\n" + ENVELOPE + unreadable
    corpus = read_corpus(save(content, "in.mbox"))
    [warning] = [note for note in corpus.notes if note.warns]
    assert warning.startswith("in.mbox: the body of message '2' is encrypted, damaged")
    assert corpus.texts[1] == "Secret"


def test_a_file_without_headers_or_past_the_limit_is_refused(save, monkeypatch):
    for name, content in {"a.eml": "just words", "a.mbox": "From here\njust words\n"}.items():
        with pytest.raises(InputError, match=f"{name}, message 1 has no mail headers"):
            read_corpus(save(content, name))
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 50)
    with pytest.raises(InputError, match=r"a\.eml.* limit of 50 characters"):
        read_corpus(save(make_message().as_bytes(), "a.eml"))
