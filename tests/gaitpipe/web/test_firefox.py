"""Recording and uploading, in which browsers differ most, in an ordinary Firefox.

Playwright needs its own build of Firefox, so this speaks Marionette, the protocol behind
geckodriver.
"""

import json
import shutil
import socket
import subprocess

import pytest

from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.web.browsing import UNHURRIED
from tests.gaitpipe.web.serving import SAMPLES, files_beside

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SETTINGS = {
    "marionette.port": 0,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    # Firefox would otherwise look for updates and the like.
    "network.dns.disabled": True,
}

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not FIREFOX, reason="needs firefox on the PATH"),
]


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.do("NewSession", timeouts={"implicit": 120_000})

    def do(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _type, _id, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def find(self, path):
        """The id of the element at an XPath, once there is one."""
        (element,) = self.do("FindElement", using="xpath", value=path).values()
        return element

    def click(self, text):
        element = self.find(f"//*[self::button or self::label][contains(., '{text}')]")
        self.do("ElementClick", id=element)

    def run(self, script):
        return self.do("ExecuteScript", script=script, args=[], sandbox=None)

    def _receive(self):
        """A message is its length in digits, a colon, and then JSON."""
        length = b""
        while (character := self._stream.read(1)) not in (b":", b""):
            length += character
        return json.loads(self._stream.read(int(length)))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    lines = (
        f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in SETTINGS.items()
    )
    (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
    command = [FIREFOX, "--headless", "--no-remote", "--marionette", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            note = profile / "MarionetteActivePort"
            port = wait_until(lambda: note.exists() and note.read_text(encoding="utf-8"))
            with (
                socket.create_connection(("127.0.0.1", int(port))) as line,
                line.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()


def asks_before_leaving(firefox):
    """Marionette answers that question by itself, so it can't be seen."""
    return not firefox.run("return dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_a_recording_is_guarded_until_it_has_been_read(firefox, app):
    firefox.do("Navigate", url=f"{app.base_url}enrol")
    firefox.run(UNHURRIED)
    firefox.do("ElementSendKeys", id=firefox.find("//input[@name='name']"), text="walker-a")
    assert not asks_before_leaving(firefox)
    firefox.click("Record with the camera")
    firefox.click("Start recording")
    firefox.find("//small[contains(., 'kB recorded')]")
    assert asks_before_leaving(firefox)
    firefox.click("Stop and use it")
    firefox.find("//span[contains(., 'Chosen: Recording')]")
    assert asks_before_leaving(firefox)

    firefox.click("Enrol")
    firefox.find("//p[contains(., '1 file gave no usable walk')]")
    (job,) = app.get("api/jobs").json()
    assert job["clips"][0]["has_scene"], (
        "the fake camera shows no walker, but its recording must be read"
    )


def test_a_reload_during_an_upload_leaves_nothing_behind(firefox, app, gallery):
    firefox.do("Navigate", url=f"{app.base_url}identify")
    # The first file arrives, and the second never does.
    firefox.run("""
        const { send } = XMLHttpRequest.prototype;
        XMLHttpRequest.prototype.send = function (file) {
            if (file.name === "1.mp4") send.call(this, file);
        };
    """)
    clips = "\n".join(str(SAMPLES / "people/walker-a" / name) for name in ("1.mp4", "2.mp4"))
    firefox.do("ElementSendKeys", id=firefox.find("//input[@multiple]"), text=clips)
    wait_until(lambda: files_beside(gallery))
    assert asks_before_leaving(firefox)

    firefox.do("Refresh")
    assert "Recent" not in firefox.run("return document.body.innerText")
    wait_until(lambda: not files_beside(gallery) and not app.get("api/jobs").json())
