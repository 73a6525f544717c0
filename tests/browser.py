"""Headless Chromium that can reach nothing but this machine."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
]


@contextmanager
def new_page(width=1280, height=900):
    path = shutil.which("chromium")
    assert path, "the browser tests need `chromium` on PATH"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser,
    ):
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        yield page


def clipped(page):
    """The text that lies beyond the window's sides, and the boxes that must be scrolled sideways."""
    return page.evaluate("""() => [...document.querySelectorAll("body *")].filter((each) => {
        const box = each.getBoundingClientRect();
        const scrolls = getComputedStyle(each).overflowX !== "visible" && each.scrollWidth > each.clientWidth + 1;
        return each.checkVisibility() && box.width && (scrolls || box.left < 0 || box.right > innerWidth);
    }).map((each) => each.outerHTML.slice(0, 100))""")
