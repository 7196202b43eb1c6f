"""How long a person waits on the review page, measured in Chromium.

    python benchmarks/review.py [CORPORA] [--corpus NAME] [--rows 10000 1000000]

For each size it starts `textviews review` with an empty cache, and answers by keyboard. "Next" is
from the key to the frame that shows the next document, and "saved" to the one that confirms the
answer. It answers while the views build, then without waiting for the model, and then one at a
time: "caught up" is from the key until the server has a model that knows the answer.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
import protocol
import workloads
from playwright.sync_api import Page, sync_playwright

# Faster than anyone reads, but slower than the double press that the page ignores.
ANSWER_INTERVAL_SECONDS = 0.35

TIMER_SCRIPT = """() => {
  const getDocumentId = () => document.getElementById("document-id")?.textContent;
  const isSaved = () => document.getElementById("outcome").dataset.kind === "saved";
  const previousId = getDocumentId();
  window.latencies = new Promise((resolve) => addEventListener("keydown", async ({timeStamp}) => {
    const waitUntil = async (isDone) => {
      do await new Promise(requestAnimationFrame); while (!isDone());
      return performance.now() - timeStamp;
    };
    const next = await waitUntil(() => getDocumentId() && getDocumentId() !== previousId);
    resolve([next, isSaved() ? next : await waitUntil(isSaved)]);
  }, {once: true, capture: true}));
}"""


def time_answer(page: Page) -> tuple[float, float]:
    """Accept the prediction or choose the first class, and return both latencies in ms."""
    key = "Enter" if page.locator("#prediction b").count() else "1"
    page.evaluate(TIMER_SCRIPT)
    page.keyboard.press(key)
    return tuple(page.evaluate("latencies"))


def get_state(page: Page) -> dict:
    return page.evaluate("fetch('api/state').then((response) => response.json())")


def wait_for_model(page: Page) -> None:
    while get_state(page)["is_training"]:
        time.sleep(0.05)


def measure_latencies(page: Page, input_path: Path, answer_count: int) -> dict[str, float]:
    start = time.perf_counter()
    cache_directory = input_path.with_name("cache")
    command = ["textviews", "review", input_path, "--no-browser", "--cache-dir", cache_directory]
    with subprocess.Popen(
        [sys.executable, "-m", *command], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            page.goto(next(line for line in server.stdout if line.startswith("http")))
            page.wait_for_selector("#text")
            first_document, times = time.perf_counter() - start, []
            while not get_state(page)["has_model"]:
                time.sleep(ANSWER_INTERVAL_SECONDS)
                times.append(time_answer(page))
            first_model = time.perf_counter() - start
            for _ in range(answer_count):
                time.sleep(ANSWER_INTERVAL_SECONDS)
                times.append(time_answer(page))

            refit_seconds = []
            for _ in range(answer_count // 4):
                wait_for_model(page)
                time.sleep(ANSWER_INTERVAL_SECONDS)
                start = time.perf_counter()
                times.append(time_answer(page))
                wait_for_model(page)
                refit_seconds.append(time.perf_counter() - start)

            page.get_by_role("link", name="Search").click()
            page.get_by_label("Words").fill("people")
            start = time.perf_counter()
            page.keyboard.press("Enter")
            page.wait_for_selector("#results p")
            search = time.perf_counter() - start
        finally:
            server.kill()
    next_ms, saved_ms = np.array(times).T
    return {
        "first document, s": first_document,
        "first model, s": first_model,
        "answers": len(times),
        "next, median ms": np.median(next_ms),
        "next, worst ms": next_ms.max(),
        "saved, worst ms": saved_ms.max(),
        "caught up, median s": np.median(refit_seconds),
        "caught up, worst s": max(refit_seconds),
        "search, s": search,
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, nargs="?", help="default: fetch 20 Newsgroups")
    parser.add_argument("--corpus", default=protocol.NEWSGROUPS)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--answers", type=int, default=40)
    options, results = parser.parse_args(), {}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for rows in options.rows:
            with tempfile.TemporaryDirectory() as directory:
                input_path = Path(directory) / "docs.csv"
                documents = workloads.documents(options.corpora, options.corpus, rows)
                documents.to_csv(input_path, index=False)
                results[f"{rows:,} documents"] = measure_latencies(
                    browser.new_page(), input_path, options.answers
                )
    print(protocol.markdown(pd.DataFrame(results), 2))


if __name__ == "__main__":
    main()
