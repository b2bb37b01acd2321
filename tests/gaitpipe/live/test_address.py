from urllib.parse import unquote, urlsplit

import pytest

from gaitpipe.addresses import public, with_password
from gaitpipe.errors import GaitpipeError
from gaitpipe.live.sources import parse_sources


@pytest.mark.parametrize("password", ["hunter2", "p@ss/w#rd?", "a:b", "key=1", "123/456"])
def test_any_password_is_hidden_when_shown_and_whole_when_opened(password):
    address = f"rtsp://admin:{password}@camera:554/live"
    assert public(address) == "rtsp://camera:554/live"
    opened = urlsplit(with_password(address, None))
    assert (opened.hostname, unquote(opened.password)) == ("camera", password)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("http://camera/video?user=a&pwd=hunter2&rate=5", "http://camera/video?user=a&pwd=***&rate=5"),
        ("rtsp://camera/user=a_password=hunter2_channel=1", "rtsp://camera/user=a_password=***_channel=1"),
        ("http://camera/video?password=hun@ter2", "http://camera/video?password=***"),
        ("rtsp://camera/live", "rtsp://camera/live"),
    ],
)
def test_secret_parameters_are_hidden(address, shown):
    assert public(address) == shown
    assert with_password(address, None) == address


def test_the_password_may_be_in_the_environment(monkeypatch):
    monkeypatch.setenv("GAITPIPE_CAMERA_PASSWORD", "100%")
    monkeypatch.setenv("GAITPIPE_CAMERA_PASSWORD_FRONT_DOOR", "own")
    assert with_password("rtsp://admin@camera/", None) == "rtsp://admin:100%25@camera/"
    assert with_password("rtsp://admin@camera/", "front-door") == "rtsp://admin:own@camera/"
    assert with_password("rtsp://camera/", "front-door") == "rtsp://camera/"


@pytest.mark.parametrize(
    "texts",
    [
        ["ftp://a:hunter2@127.0.0.1/x"],
        ["a:hunter2@127.0.0.1/x"],
        ["no-such-folder"],
        [__file__],
        ["a=-", "b=-"],
        ["rtsp://a:hunter2@127.0.0.1/x"] * 2,
    ],
)
def test_what_cannot_be_watched_is_refused_without_its_password(texts, tmp_path):
    with pytest.raises(GaitpipeError) as refusal:
        parse_sources(texts, journal=tmp_path / "journal")
    assert "hunter2" not in str(refusal.value)
