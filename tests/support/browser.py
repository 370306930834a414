"""The system's Chromium, driven by Playwright."""

from contextlib import contextmanager

from axe_playwright_python.base import AXE_SCRIPT
from django.conf import settings
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import need

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}
PATIENCE_MILLISECONDS = 30_000


@contextmanager
def launch():
    # The headless shell is the same engine without the browser's own windows, which are slow to open.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "Google Chrome")
    program = need(
        *names, install="apt install chromium", also_in="/Applications/Google Chrome.app/Contents/MacOS"
    )
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


class Windows:
    """Opens pages as different people, and remembers any script error or blocked content."""

    def __init__(self, browser, url):
        self.browser, self.url = browser, url
        self.contexts, self.faults = [], []

    def __call__(self, person, path="/", *, viewport=DESKTOP, **options):
        context = self.browser.new_context(base_url=self.url, viewport=viewport, **options)
        self.contexts.append(context)
        if person:
            session = person.signed_in().cookies[settings.SESSION_COOKIE_NAME].value
            context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": self.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on(
            "console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text)
        )
        page.goto(path)
        return page

    def close(self):
        for context in self.contexts:
            context.close()
        assert not self.faults


def assert_accessible(page):
    """No serious axe-core violation, and nothing that must be scrolled to sideways."""
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
    if not page.evaluate("'axe' in window"):
        page.context.new_cdp_session(page).send("Runtime.evaluate", {"expression": AXE_SCRIPT})
    # Describing and handing over everything that passed would take longer than checking it.
    options = {"runOnly": tags, "preload": False, "resultTypes": ["violations"]}
    found = page.evaluate("options => axe.run(options).then(result => result.violations)", options)
    serious = {
        violation["id"]: [node["html"][:200] for node in violation["nodes"][:3]]
        for violation in found
        if violation["impact"] in ("serious", "critical")
    }
    assert not serious, (page.url, serious)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
