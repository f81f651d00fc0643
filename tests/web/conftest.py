import shutil
import threading
from contextlib import contextmanager

import pytest

from ascharted.web.desk import Desk
from ascharted.web.server import Server
from tests.web.stays import DOCTOR


@contextmanager
def running(desk):
    server = Server(desk)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.address
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "runs")


@pytest.fixture
def address(desk):
    with running(desk) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, address):
    """Opens a tab as the doctor. A script error, a breach of the policy or a request elsewhere fails the test."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    faults = []
    context.on("weberror", lambda error: faults.append(error.error.message) if error.error.name != "Error" else None)
    context.on("console", lambda message: faults.append(message.text) if "Content Security" in message.text else None)
    context.on("request", lambda request: None if request.url.startswith(address) else faults.append(request.url))

    def tab():
        page = context.new_page()
        page.goto(address)
        page.get_by_label("Name").fill(DOCTOR)
        page.keyboard.press("Enter")
        page.get_by_text("Drop charts here").wait_for()
        return page

    yield tab
    context.close()
    assert faults == []
