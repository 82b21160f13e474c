"""The tests run the checkout's package on its debug build, each in an empty folder."""

import os
import sys

import pytest
from html_pages import chromium
from support import BINARY, REPOSITORY

sys.path.insert(0, str(REPOSITORY / "python"))
os.environ.update(
    MORPHCHECK_BINARY=str(BINARY),
    MORPHCHECK_PYTHON=sys.executable,
    PYTHONPATH=str(REPOSITORY / "python"),
    PYTHONDONTWRITEBYTECODE="1",
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    assert BINARY.is_file(), f"there is no {BINARY}; run `cargo build` first"
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    return work


browser = pytest.fixture(scope="module")(chromium)


@pytest.fixture
def visit(browser, folder):
    """Opens the folder's report. No page may log an error, raise a dialog or ask for anything."""
    complaints, pages = [], []

    def visit(**options):
        page = browser.new_page(**options)
        page.set_default_timeout(20_000)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", lambda dialog: (complaints.append(dialog), dialog.dismiss()))
        own = (folder.page.as_uri(), "data:")
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        page.goto(folder.page.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []
