"""Headless Chromium, and the test's own service on a loopback port for it to visit."""

import os
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import eventually, program

QUIET = [f"--disable-{part}" for part in ("gpu", "quic", "background-networking", "component-update", "sync")]


@contextmanager
def chromium():
    executable = program("chromium")
    expect.set_options(timeout=60_000)  # only a failing test waits that long
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET)
        yield browser
        browser.close()


def behind_proxy(app, prefix):
    """The app as a proxy serves it under a sub-path. Nothing else on that host is the app's."""

    async def proxied(scope, receive, send):
        assert scope["path"].startswith(f"{prefix}/"), scope["path"]
        await app({**scope, "root_path": prefix}, receive, send)

    return proxied


@contextmanager
def listening(app):
    """The app's address. Its lifespan is not run, so jobs still wait for the test to call `work`."""
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def watched_tab(browser, home):
    """A tab that fails the test if it asks for anything outside `home`, or meets a policy or script error."""
    context = browser.new_context(base_url=home)
    tab, faults = context.new_page(), []

    def inspect(route):
        if route.request.url.startswith(home):
            route.continue_()
        else:
            faults.append(f"Asked for {route.request.url}")
            route.abort()

    context.route("**/*", inspect)
    tab.on("pageerror", faults.append)
    tab.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    yield tab
    context.close()
    assert faults == []


_TOP = {"x": 0, "y": 0, "height": 6000}
PHONE, DESK = {"width": 360, "height": 740}, {"width": 1366, "height": 900}
# A chart's table of figures stays folded: it is long, and is drawn like every other table.
_UNFOLD = "document.querySelectorAll('details:not(.chart details)').forEach((fold) => (fold.open = true))"
_CUT_OFF = """[document.documentElement, ...document.querySelectorAll('main *')]
    .filter((part) => !part.closest('svg, input, select, textarea, progress, .unseen'))
    .filter((part) => part.checkVisibility() && part.clientWidth && part.scrollWidth > part.clientWidth + 1)
    .filter((part) => part === document.documentElement || getComputedStyle(part).overflowX !== 'visible')
    .map((part) => part.outerHTML.replace(/\\s+/g, ' ').slice(0, 300))"""
_WATCH_FOCUS = """() => {
    const controls = document.querySelectorAll(
        'a[href], button, input, select, textarea, summary, pre[tabindex]');
    window.unreached = new Set([...controls].filter((each) => each.checkVisibility() && !each.disabled));
    addEventListener('focusin', ({ target }) => {
        if (getComputedStyle(target).outlineStyle !== 'none') unreached.delete(target);
    });
    return unreached.size + 4 * document.querySelectorAll('[type=date]').length;  // a date has several stops
}"""
_SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll('main *')]
    .filter((part) => part.checkVisibility() && [...part.childNodes].some((node) => node.data?.trim()))
    .map((part) => parseFloat(getComputedStyle(part).fontSize) * (part.getScreenCTM
        ? Math.hypot(part.getScreenCTM().a, part.getScreenCTM().b) : part.currentCSSZoom)))"""


def cut_off(tab):
    """The parts that are wider than their room, and so are clipped or must be scrolled."""
    return tab.evaluate(_CUT_OFF)


def smallest_text(tab):
    """In CSS pixels as drawn, of which 12 are 9 points."""
    return tab.evaluate(_SMALLEST_TEXT)


def check_page(tab, name):
    """The page passes axe, fits a phone, and shows the focus on each control that Tab reaches: all of them.

    Set CLDD_SCREENSHOTS to a folder to keep a picture of it at each width.
    """
    if folder := os.environ.get("CLDD_SCREENSHOTS"):
        for width, size in (("phone", PHONE), ("desk", DESK)):
            tab.set_viewport_size(size)
            tab.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True, clip=size | _TOP)
    folded = tab.evaluate_handle("[...document.querySelectorAll('details:not([open])')]")
    for _ in range(tab.evaluate(_WATCH_FOCUS) + 2):
        tab.keyboard.press("Tab")
    faults = {"not reached by Tab": tab.evaluate("[...unreached].map((each) => each.outerHTML)")}
    tab.evaluate(_UNFOLD)
    faults["cut off"] = cut_off(tab)
    tab.set_viewport_size(PHONE)
    faults["cut off on a phone"] = cut_off(tab)
    faults["too small on a phone"] = (size := smallest_text(tab)) < 11 and size
    found = Axe().run(tab).response["violations"]
    faults["axe"] = [(each["id"], each["nodes"][0]["html"][:200]) for each in found]
    tab.set_viewport_size(DESK)
    folded.evaluate("(folds) => folds.forEach((fold) => (fold.open = false))")
    assert not any(faults.values()), f"{name}: {faults}"


class Reader:
    """A person at a tab, who finds things by the words on the page."""

    def __init__(self, tab, user, path="/"):
        self.tab, self.main = tab, tab.locator("main")
        tab.set_viewport_size(DESK)
        tab.goto(path)
        tab.get_by_label("Token").fill(user.token)
        tab.get_by_role("button", name="Sign in").click()
        expect(tab.get_by_role("button", name="Sign out")).to_be_visible()

    def control(self, name):
        either = (self.main.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        return next(either).or_(next(either)).first

    def press(self, name, then=None):
        """`then` is text that shows that the answer has come."""
        self.control(name).click()
        if then:
            self.sees(then)

    def field(self, label, within=None):
        return (within or self.main).get_by_label(label, exact=True).filter(visible=True).first

    def fill(self, values, within=None):
        """By label: a bool ticks, a (name, bytes) pair is a file, and text is typed or chosen."""
        for label, value in values.items():
            field = self.field(label, within)
            if isinstance(value, bool):
                field.set_checked(value)
            elif isinstance(value, tuple):
                field.set_input_files({"name": value[0], "mimeType": "text/csv", "buffer": value[1]})
            elif field.evaluate("(field) => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(str(value))

    def unfold(self, summary="More settings"):
        """The last such fold, which is the form's own."""
        self.main.locator("summary", has_text=summary).filter(visible=True).last.click()

    def group(self, legend):
        return self.main.get_by_role("group", name=legend, exact=True)

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, use_inner_text=True)

    def download(self, name):
        with self.tab.expect_download() as coming:
            self.press(name)
        return Path(coming.value.path()).read_bytes()
