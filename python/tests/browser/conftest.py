"""Headless Chromium, which may reach only loopback, on a dashboard of its own for each test."""

import concurrent.futures
import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import tailrace as tr
from tailrace import _process

sys.path.append(str(Path(__file__).parents[1] / "cluster"))  # For what its fixtures import.

PATIENCE_MS = 240_000  # It only turns a hang into a failure.

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-proxy-server",
]


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("TAILRACE_CHROMIUM") or shutil.which("chromium")
    assert path, "these tests need chromium on PATH, or its path in TAILRACE_CHROMIUM"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def tab(browser, request):
    """A blank page. A script's error, a breach of the content policy or a far request fails."""
    faults = []

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def on_request(sent):
        if not sent.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
            faults.append(sent.url)

    page = browser.new_page(viewport={"width": 1400, "height": 1000}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", on_console)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", on_request)
    yield page
    if directory := os.environ.get("TAILRACE_SCREENSHOTS"):
        page.screenshot(path=Path(directory, f"{request.node.name}.png"))
    page.context.close()
    assert not faults


@pytest.fixture
def background():
    """Runs a query while the test drives the page. The engine ends with the test."""
    with concurrent.futures.ThreadPoolExecutor() as pool:
        yield pool.submit
        if _process.current:
            _process.forget(_process.current)


@pytest.fixture
def page(background, tab):
    """The dashboard of an engine that has run no query."""
    tab.goto(tr.start_dashboard())
    expect(tab.get_by_text("No queries yet")).to_be_visible()
    return tab
