"""A browser for the tests of pages. `tests/conftest.py` offers these fixtures to every test."""

import shutil
import subprocess
from contextlib import AsyncExitStack

import pytest
from filelock import FileLock

from tests.programs import need
from tests.site import ROOT
from tests.standins.base import WAIT_SECONDS

WEB = ROOT / "router" / "web"

PHONE = {"width": 375, "height": 700}
DESKTOP = {"width": 1280, "height": 800}

_CHROMIUM_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "fission.webContentIsolationStrategy": 0,  # Keys and clicks by BiDi do not reach a frame in another process.
    "browser.contentblocking.features.standard": "cookieBehavior5",  # As users have it: a frame's storage is apart.
    "network.cookie.cookieBehavior": 5,
}


def _is_stale(product, *sources):
    return not product.exists() or product.stat().st_mtime < max(source.stat().st_mtime for source in sources)


@pytest.fixture(scope="session")
def bundles():
    """Builds the browser code if its sources have changed. Gives the folder of built files."""
    npm = need("npm", "install Node.js 20 or later to test the pages")
    with FileLock(WEB / ".build.lock"):
        if _is_stale(WEB / "node_modules" / "axe-core", WEB / "package-lock.json"):
            subprocess.run([npm, "ci"], cwd=WEB, check=True)
        quoted = [*ROOT.glob("config/*"), ROOT / "channels/web/words/en.json"]
        sources = [WEB / "build.js", WEB / "package-lock.json", *(WEB / "src").rglob("*"), *quoted]
        if _is_stale(WEB / "dist" / "manifest.json", *sources):
            subprocess.run([npm, "run", "build"], cwd=WEB, check=True)
    return WEB / "dist"


class Browser:
    def __init__(self, launched):
        self.launched = launched
        self.faults = []
        """Uncaught exceptions and console errors, which include violations of a Content-Security-Policy."""
        self.expected = ["Failed to load resource"]
        """Parts of console errors that are no fault. A refusal by the server is logged as a failed load."""

    async def page(self, url=None, **options):
        """A page with cookies and storage of its own. The options are those of Playwright's `new_context`."""
        usual = {"viewport": DESKTOP, "locale": "en-GB", "timezone_id": "UTC", "reduced_motion": "reduce"}
        context = await self.launched.new_context(**usual | options)
        context.set_default_timeout(WAIT_SECONDS * 1000)
        context.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        context.on("weberror", lambda fault: self.faults.append(f"{fault.error.message}\n{fault.error.stack}"))
        page = await context.new_page()
        if url:
            await page.goto(url)
        return page


async def _chromium(playwright):
    name = next(filter(shutil.which, ["chromium-browser", "google-chrome"]), "chromium")
    program = shutil.which("chromium") or need(name, "install Chromium to test the pages")
    return await playwright.chromium.launch(executable_path=program, args=_CHROMIUM_ARGUMENTS)


async def _firefox(playwright):
    """The system's own, which this channel drives by WebDriver BiDi."""
    program = shutil.which("firefox-esr") or need("firefox", "install Firefox to test the pages in it")
    return await playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=_FIREFOX_PREFERENCES
    )


@pytest.fixture
async def browser(bundles, request):
    """Chromium, or Firefox with `--firefox`. It can reach only loopback. An error in its console fails the test."""
    from playwright.async_api import async_playwright, expect

    launch = _firefox if request.config.getoption("--firefox") else _chromium
    if launch is _firefox and (marker := request.node.get_closest_marker("chromium_only")):
        pytest.skip(f"Playwright cannot {marker.args[0]} in Firefox")
    expect.set_options(timeout=WAIT_SECONDS * 1000)
    async with AsyncExitStack() as stack:
        playwright = await stack.enter_async_context(async_playwright())
        launched = await launch(playwright)
        stack.push_async_callback(launched.close)
        yield (running := Browser(launched))
    assert not [fault for fault in running.faults if not any(part in fault for part in running.expected)]


async def no_button_is_busy(page):
    """A busy button takes no click, and fades in and out."""
    await page.locator("button[aria-busy=true]").first.wait_for(state="detached")


async def assert_accessible(page):
    """axe finds no serious or critical violation in this page or frame."""
    await no_button_is_busy(page)
    await page.evaluate((WEB / "node_modules" / "axe-core" / "axe.min.js").read_text() + ";0")
    found = await page.evaluate("axe.run({ iframes: false, preload: false, resultTypes: ['violations'] })")
    serious = [rule for rule in found["violations"] if rule["impact"] in ("serious", "critical")]
    assert not [(rule["id"], node["html"], node["failureSummary"]) for rule in serious for node in rule["nodes"]]
