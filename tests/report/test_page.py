import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from textviews import label
from textviews.report import notebook_html, render_report, write_report
from textviews.settings import Settings
from textviews.views.choices import get_default_views
from textviews.workflow import Workspace

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = '</title></td><img src=x onerror="alert(1)"><script>alert(1)</script>{{ 7*7 }}'
KOREAN = "환불 요청합니다"

# Opens the report in a frame, searches it as a person would, and writes down what it sees.
PROBE = """<meta charset="utf-8"><iframe src="report.html" width="1200"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, box = page.getElementById("search");
  const search = (words) => {
    box.value = words;
    box.dispatchEvent(new Event("input"));
    return [...page.querySelectorAll("#review tbody tr")]
      .filter((row) => row.offsetHeight).map((row) => row.cells[1].textContent);
  };
  document.querySelector("pre").textContent = JSON.stringify({
    korean: search("환불"), markup: search("ONERROR img"), all: search("").length,
    points: page.querySelectorAll("#map circle").length,
    foreign: page.querySelectorAll("[src], [href], [onerror]").length,
    scripts: page.scripts.length,
    overflow: page.body.scrollWidth > page.body.clientWidth,
  });
};
</script>"""


def page_of(frame, tmp_path, **options):
    label(frame, report=tmp_path / "report.html", **{"views": ["tfidf"], **options})
    return (tmp_path / "report.html").read_text("utf-8")


def table(page, name):
    body = re.search(rf'id="{name}">.*?<tbody>(.*?)</tbody>', page, re.S)[1]
    rows = [re.findall(r"<td.*?>(.*?)</td>", row, re.S) for row in body.split("</tr>")[:-1]]
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows]


@pytest.mark.extra
@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_in_a_browser_the_list_is_searchable_and_users_text_stays_text(tickets, tmp_path):
    odd = pd.DataFrame({"id": ["k", MARKUP], "text": [KOREAN, MARKUP]})
    frame = pd.concat([tickets[:200].replace({"label": {"bug": MARKUP}}), odd])
    page_of(frame, tmp_path, min_confidence=1)
    (tmp_path / "probe.html").write_text(PROBE, "utf-8")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--dump-dom"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    arguments = [CHROMIUM, *flags, (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))
    assert seen["korean"] == [KOREAN]
    assert MARKUP in seen["markup"] and len(seen["markup"]) < seen["all"]
    assert seen["points"] >= 200
    assert (seen["foreign"], seen["scripts"], seen["overflow"]) == (0, 1, False)


def test_the_page_shows_the_results_that_it_is_given(tickets, tmp_path):
    labelled = Workspace.open(tickets, Settings())
    held = labelled.results = labelled.results.replace({"predicted_label": {"bug": "defect"}})
    write_report(labelled, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")

    counts = {name: int(rows) for name, rows, _, _ in table(page, "counts")}
    assert counts == held["predicted_label"].value_counts().to_dict()
    assert f'"figure">{labelled.model.estimate_.accuracy:.0%}<' in page
    assert "invoice" in {row[0]: row[1] for row in table(page, "portraits")}["billing"]
    assert [row[0] for row in table(page, "views")] == list(get_default_views())
    assert len(table(page, "rounds")) == len(labelled.model.history_)
    assert sum(int(n) for row in table(page, "confusion") for n in row if n != "·") == 48
    assert {row[0] for row in table(page, "review")} == set(tickets["id"][held["needs_review"]])


def test_many_classes_and_long_texts_leave_the_page_small(tmp_path):
    random, codes = np.random.default_rng(0), np.arange(900) % 150
    texts = [f"topic{c} w{random.integers(50)} n{i} " + "<&" * 2000 for i, c in enumerate(codes)]
    names = pd.Series([f"{code}{'&' * 500}" for code in codes[:300]])
    frame = pd.DataFrame({"text": texts, "label": names.reindex(range(900))})
    page = page_of(frame, tmp_path, min_confidence=1, max_rounds=0)
    assert len(page.encode()) < 3e6
    assert "in 150 classes" in page and "The 100 largest" in page


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["app crashes", "refund me"], ["bug", "billing"]),
        (["app crashes", "refund me", "", "app"], ["bug", "billing", None, None]),
        (["가", "나", "가 가"], ["a", "b", None]),
    ],
)
def test_a_tiny_corpus_gets_a_page_without_invented_figures(texts, labels, tmp_path):
    page = page_of(pd.DataFrame({"text": texts, "label": labels}), tmp_path)
    assert page.count('"figure">–<') == 2
    assert len(table(page, "counts")) == 2


def test_uncovered_topics_and_the_reasons_for_review_are_listed(tickets, tmp_path):
    plants, random = [f"plant{n}" for n in range(30)], np.random.default_rng(0)
    texts = [" ".join(["garden", *random.choice(plants, 6)]) for _ in range(300)]
    page = page_of(pd.concat([tickets[["text", "label"]], pd.DataFrame({"text": texts})]), tmp_path)
    size, words, typical = table(page, "topics")[0]
    assert int(size) >= 50 and "garden" in words and "garden" in typical
    assert "on a topic that no class covers" in page and "<title>(none): garden" in page
    assert "new topic" in {row[3] for row in table(page, "review") if "garden" in row[1]}


def test_a_signature_is_not_among_the_telling_words(tickets, answers, tmp_path):
    signature = " Kind regards from Zelda Quimby, accounts payable desk, Umbrella Holdings Limited"
    tickets["text"] += np.where(answers == "billing", signature, "")
    words = {row[0]: row[1] for row in table(page_of(tickets, tmp_path), "portraits")}["billing"]
    assert "invoice" in words and not set(words.split()) & set(signature.lower().split())


def test_names_alone_give_a_page_with_no_estimate(tickets, tmp_path):
    classes = {"billing": "invoice, charged", "bug": "crash, error"}
    page = page_of(tickets.drop(columns="label"), tmp_path, classes=classes)
    assert "No document is labelled" in page and 'id="confusion"' not in page
    assert "Precision against coverage" not in page
    assert {row[0] for row in table(page, "portraits")} == set(classes)


def test_a_document_counts_under_each_of_its_tags(tickets, tmp_path):
    asks = np.where(tickets["text"].str.contains("?", regex=False), ";question", "")
    frame = tickets.assign(label=tickets["label"] + asks)
    page = page_of(frame, tmp_path, tag_separator=";")
    tags = label(frame, views=["tfidf"], tag_separator=";")["predicted_label"].str.split(";")
    counts = {name: int(rows) for name, rows, _, _ in table(page, "counts")}
    assert counts == tags.explode().value_counts().to_dict() and "(recall)" in page


def test_a_notebook_gets_the_whole_page_in_a_sandboxed_frame(tickets):
    workspace = Workspace.open(tickets[:200], Settings.of(views=["tfidf"]))
    frame = re.fullmatch(
        r'<iframe [^>]*sandbox="allow-scripts"[^>]*srcdoc="([^"<]*)"></iframe>',
        notebook_html(workspace),
    )
    assert html.unescape(frame[1]) == render_report(workspace)
