from urllib.parse import quote

import pytest

from gaitpipe.addresses import Address, public
from gaitpipe.errors import GaitpipeError
from tests.gaitpipe.cameras.rig import watching


@pytest.mark.parametrize(
    "password", ["hunter2", "p@ss/w#rd?", "a:b", "key=1", "123/456", "123/a?x=b", "a%55b"]
)
def test_any_password_is_hidden_when_shown_and_whole_when_opened(password):
    text = f"rtsp://admin:{password}@camera:554/live"
    assert public(text) == "rtsp://camera:554/live"
    address = Address.parse(text)
    assert (address.host, address.target, address.passwords[0]) == ("camera", "/live", password)
    assert password not in repr(address)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "http://camera/video?user=a&pwd=hunter2&rate=5",
            "http://camera/video?user=a&pwd=***&rate=5",
        ),
        (
            "rtsp://camera/user=a_password=hunter2_channel=1",
            "rtsp://camera/user=a_password=***_channel=1",
        ),
        ("http://camera/video?password=hun@ter2", "http://camera/video?password=***"),
        ("rtsp://[::1]:8554/live", "rtsp://[::1]:8554/live"),
    ],
)
def test_secret_parameters_are_hidden(text, shown):
    assert public(text) == shown
    address = Address.parse(text)
    with_port = text.replace("//camera/", f"//camera:{address.port}/")
    assert f"{address.scheme}://{address.endpoint}{address.target}" == with_port


@pytest.mark.parametrize("user", ["site/admin", "me@site/admin", "who?", "a/b/"])
def test_a_password_is_hidden_whatever_the_user_is_called(user):
    text = f"rtsp://{user}:hunter2@camera/live"
    assert "hunter2" not in public(text)
    with pytest.raises(GaitpipeError, match="%2F") as refusal:
        Address.parse(text)
    assert "hunter2" not in str(refusal.value)
    assert Address.parse(text.replace(user, quote(user, safe="@"))).user == user


def test_the_password_is_taken_from_the_first_variable_that_is_set(monkeypatch):
    monkeypatch.setenv("SHARED", "100%55")
    assert Address.parse("rtsp://admin@camera/", "OWN", "SHARED").passwords == ["100%55"]
    monkeypatch.setenv("OWN", "own")
    assert Address.parse("rtsp://admin@camera/", "OWN", "SHARED").passwords == ["own"]
    assert Address.parse("rtsp://camera/", "OWN").passwords == []


@pytest.mark.parametrize(
    "texts",
    [
        ["ftp://a:hunter2@127.0.0.1/x"],
        ["a:hunter2@127.0.0.1/x"],
        ["http://127.0.0.1:80/video?password=hunter2@hunter2"],
        ["rtsp://a:hunter2@127.0.0.1:port/x"],
        ["rtsp://a:hunter2@/x"],
        ["rtsp://a:hunter2127.0.0.1/x"],
        ["rtsp//a:hunter2@127.0.0.1/x"],
        ["rtsp://localhost/a:hunter2@127.0.0.1/x"],
        ["localhost/a:hunter2@127.0.0.1/x"],
        [":/a/hunter2@127.0.0.1"],
        [":/hunter2?@127.0.0.1"],
        ["://hunter2/@127.0.0.1"],
        ["a:/hunter2/b@127.0.0.1/x"],
        ["tcp://a:hunter2@127.0.0.1"],
        ["front door=rtsp://a:hunter2@127.0.0.1/x"],
        [__file__],
        ["a=-", "b=-"],
        ["rtsp://a:hunter2@127.0.0.1/x"] * 2,
    ],
)
def test_what_cannot_be_watched_is_refused_without_its_password(texts):
    with pytest.raises(GaitpipeError) as refusal, watching(*texts):
        pass
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("name", ["front door", "a.b", "a/b", ""])
@pytest.mark.parametrize("source", ["rtsp://127.0.0.1/x", "-", "."])
def test_a_bad_name_is_not_blamed_on_its_source(name, source):
    with (
        pytest.raises(GaitpipeError, match=f"'{name}' can't name a camera"),
        watching(f"{name}={source}"),
    ):
        pass


@pytest.mark.parametrize("scheme", ["udp", "srt", "rtmps"])
def test_a_protocol_that_is_not_spoken_is_to_be_piped_in(scheme):
    with pytest.raises(GaitpipeError, match="ffmpeg -i"), watching(f"{scheme}://127.0.0.1:1234"):
        pass
