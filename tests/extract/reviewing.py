"""The review's real server, and a real browser on its page."""

import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.helpers import DEPLOT_FT, environment, wait_until

ROWS = [("k", "v"), ("a", "1"), ("b", "2"), ("c", "3")]
expect.set_options(timeout=60_000)


@contextmanager
def reviewing(folder):
    words = [*DEPLOT_FT, "review", str(folder), "--no-open"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment()) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.terminate()


def opened(browser, url):
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(url)
    expect(page.locator("#counts")).to_contain_text("left")
    assert not errors
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def compose(page, *syllables):
    """As a Korean input method does: each syllable grows letter by letter, and the last stays open."""
    session = page.context.new_cdp_session(page)
    for number, parts in enumerate(syllables, start=1):
        for part in parts:
            key = {"type": "rawKeyDown", "key": "Process", "code": "KeyR", "windowsVirtualKeyCode": 229}
            session.send("Input.dispatchKeyEvent", key)
            session.send("Input.imeSetComposition", {"text": part, "selectionStart": 1, "selectionEnd": 1})
        if number < len(syllables):
            session.send("Input.insertText", {"text": parts[-1]})
    return lambda: session.send("Input.insertText", {"text": syllables[-1][-1]})


def is_at(page, label):
    expect(page.locator("#cell")).to_be_focused()
    expect(page.locator("#cell")).to_have_attribute("aria-label", label)


def shown_rows(page):
    return page.evaluate("[...grid.rows].map(row => [...row.cells].slice(1).map(cell => cell.textContent))")


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+v")


def on_disk(folder, name, text):
    wait_until(lambda: (folder / f"{name}.csv").read_text("utf-8-sig") == text, f"{name}.csv to be {text!r}", 30)


def has_counts(page, text):
    expect(page.locator("#counts")).to_contain_text(text)
