"""The console in Chromium. RIDGELINE_TEST_PICTURES names a folder for a picture of each state."""

import os
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"
DESKTOP, TABLET = {"width": 1366, "height": 800}, {"width": 768, "height": 1024}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = '<img src=x onerror="document.title=1">/../é'  # as a name, it must stay text

DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) {
        const bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
        dataTransfer.items.add(new File([bytes], name));
    }
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
FINDINGS = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    return violations.map(({ id, impact, nodes }) => `${impact} ${id}: ${nodes[0].html}`);
}"""

expect.set_options(timeout=30_000)


class Console:
    """One tab, as its user works it."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults, self.addresses = [], []
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", self._note)
        page.on("request", lambda request: self.addresses.append(request.url))

    def _note(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)  # such as what the content policy has blocked

    def open(self, gallery, *path):
        parts = [getattr(gallery, "name", gallery), *path]
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}/#/" + "/".join(quote(str(part), safe="") for part in parts))
        self.page.locator("h1").wait_for()

    def sign_in(self, key):
        self.field("API key").fill(key)
        self.page.keyboard.press("Enter")

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def drop(self, name, *files):
        named = [(f"print-{n}.png", b64encode(file).decode()) for n, file in enumerate(files)]
        self.button(name).evaluate(DROP, named)

    def shows(self, *texts):
        for text in texts:
            expect(self.page.locator("main")).to_contain_text(text)

    def says(self, headline):
        expect(self.page.get_by_role("heading", name=headline, exact=True)).to_be_visible()

    def audit(self, state):
        """axe-core finds nothing, and nothing sticks out on a desktop or a tablet."""
        if self.page.evaluate("typeof axe") == "undefined":
            self.page.evaluate(AXE.read_text())
        assert self.page.evaluate(FINDINGS) == []
        for name, size in ("tablet", TABLET), ("desktop", DESKTOP):
            self.page.set_viewport_size(size)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            if folder := os.environ.get("RIDGELINE_TEST_PICTURES"):
                self.page.screenshot(path=Path(folder, f"{state}-{name}.png"), full_page=True)
        assert self.page.locator("main img").count() == 0


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other tests need
def browser(program):
    if not AXE.exists():
        missing = "axe-core is not installed; run `npm install --prefix tests/gateway`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def tab(browser, site):
    """Opens a tab: by default on the site, signed in with a new key of these scopes."""
    consoles = []

    def new(scopes=None, url=site.url, **options):
        console = Console(browser.new_page(viewport=DESKTOP, **options), url)
        consoles.append(console)
        if scopes:
            signed_in = f"sessionStorage.setItem('ridgeline-key', '{site.key(scopes)}')"
            console.page.add_init_script(f"if (location.host) {signed_in}")
        return console

    yield new
    for console in consoles:
        console.page.close()
    for console in consoles:
        assert console.faults == []
        assert all(each.startswith(console.url) and len(each) < 400 for each in console.addresses)
