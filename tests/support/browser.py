"""Headless Chromium, and the test's own service on a loopback port for it to visit."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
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
