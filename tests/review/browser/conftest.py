"""Drive the page in Chromium, or in the Firefox at the path in TEXTVIEWS_TEST_FIREFOX."""

import os
import shutil
from contextlib import ExitStack

import pytest

TIMEOUT_MS = 60_000
VIEWPORT_SIZE = {"width": 1280, "height": 720}
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FIREFOX_PREFERENCES = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# The page times keystrokes. Under this clock, the machine's load cannot change what it measures.
MANUAL_CLOCK_SCRIPT = """
    window.clockTime = 0;
    performance.now = () => clockTime;
    Object.defineProperty(Event.prototype, "timeStamp", { get: () => clockTime });
"""


class ReviewTab:
    """A browser tab on the review page. Its clock advances only in `advance_clock`."""

    def __init__(self, page, expect):
        self.page, self.keyboard, self._expect = page, page.keyboard, expect

    def expect(self, selector):
        return self._expect(self.page.locator(selector))

    def advance_clock(self, duration_ms=2000):
        """Simulate a pause, by default one in which a person reads a document."""
        self.page.evaluate(f"clockTime += {duration_ms}")

    def get_document_id(self):
        return self.page.inner_text("#document-id")

    def type_keys(self, text):
        """Read the displayed document, type ``text`` without a pause, and return the id read."""
        document_id = self.get_document_id()
        self.advance_clock()
        self.keyboard.type(text)
        return document_id

    def submit_answer(self, text):
        """Like `type_keys`, but also wait until the answer is saved."""
        document_id = self.type_keys(text)
        self.expect(f"#document-id:text-is('{document_id}')").to_have_count(0)
        self.wait_for_status("saved")
        return document_id

    def wait_for_status(self, kind):
        self.expect("#outcome").to_have_attribute("data-kind", kind)

    def open_page(self, name):
        self.page.locator("nav a", has_text=name).click()
        self.expect("nav [aria-current]").to_contain_text(name)

    def open_answer(self, text):
        """Open the labelled document that starts with ``text``, from the Answers page."""
        self.open_page("Answers")
        self.page.locator("button.row", has_text=text[:40]).first.click()
        self.expect("#text").to_have_text(text)

    def click_button(self, name):
        self.page.get_by_role("button", name=name).click()

    def hold_requests(self, endpoint):
        """Delay the page's requests to ``endpoint``, until the returned function is called."""
        self.page.evaluate(
            """(endpoint) => {
                const originalFetch = window.fetch;
                const { promise, resolve } = Promise.withResolvers();
                window.releaseRequests = resolve;
                window.fetch = async (url, options) => {
                    if (url === `api/${endpoint}`) await promise;
                    return originalFetch(url, options);
                };
            }""",
            endpoint,
        )
        return lambda: self.page.evaluate("releaseRequests()")


@pytest.fixture(scope="module")
def sync_api():
    return pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser(sync_api):
    firefox_path = os.environ.get("TEXTVIEWS_TEST_FIREFOX")
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (firefox_path or chromium_path):
        pytest.skip("Chromium is not installed")
    sync_api.expect.set_options(timeout=TIMEOUT_MS)
    with sync_api.sync_playwright() as driver:
        if firefox_path:
            # This channel drives a stock Firefox through WebDriver BiDi.
            browser = driver.firefox.launch(
                executable_path=firefox_path,
                channel="moz-firefox",
                firefox_user_prefs=FIREFOX_PREFERENCES,
            )
        else:
            browser = driver.chromium.launch(executable_path=chromium_path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def context(browser):
    """A browser context whose tabs are reused, because each new one starts a renderer process."""
    context = browser.new_context()
    context.set_default_timeout(TIMEOUT_MS)
    context.add_init_script(MANUAL_CLOCK_SCRIPT)
    return context


@pytest.fixture
def open_tab(context, sync_api):
    """Open a tab. The test fails on a script error, or on a request to another origin."""
    idle_pages, errors, cleanup = context.pages, [], ExitStack()

    def open_client(client):
        page = idle_pages.pop() if idle_pages else context.new_page()
        origin = f"http://{client.host}/"
        listeners = {
            "pageerror": lambda error: errors.append(error),
            "request": lambda sent: sent.url.startswith(origin) or errors.append(sent.url),
        }
        cleanup.callback(page.goto, "about:blank")
        for event, listener in listeners.items():
            page.on(event, listener)
            cleanup.callback(page.remove_listener, event, listener)
        page.set_viewport_size(VIEWPORT_SIZE)
        page.goto(client.address)
        page.wait_for_selector("#text")
        return ReviewTab(page, sync_api.expect)

    with cleanup:
        yield open_client
    context.clear_cookies()
    assert errors == []


@pytest.fixture
def input_path(input_path, tickets):
    """The sample's first 100 rows and its labelled rows, since every answer causes a refit."""
    tickets[(tickets.index < 100) | tickets["label"].notna()].to_csv(input_path, index=False)
    return input_path


@pytest.fixture
def client(start_server, input_path):
    """A client of a server on the sample, whose model is fitted."""
    client = start_server(input_path)
    client.wait_for_model()
    return client
