"""Chromium, and what a user does in it."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.gaitpipe.fakes import wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 180_000
"""Milliseconds. Nothing here is timed, so a busy machine may take as long as it needs."""
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
# By this clock every press comes long after the last, so none is taken for half of a double click.
UNHURRIED = "window.now = 0; performance.now = () => (window.now += 1000);"

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def choose(page, label, files):
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files(files)


def wait_for_first(page, collected):
    """Wait until one of the page's handlers has added something to a list, and return that."""

    def is_there():
        page.wait_for_timeout(20)  # Playwright calls handlers only while it is waiting itself.
        return bool(collected)

    wait_until(is_there)
    return collected[0]


def confirm(page, label):
    button(page.get_by_role("dialog"), label).click()
