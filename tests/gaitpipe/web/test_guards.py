import re
import socket
import stat

import psutil
import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery
from gaitpipe.web import jobs, uploads
from gaitpipe.web.endpoint import Endpoint
from gaitpipe.web.workspace import workspace
from tests.gaitpipe.fakes import ROOT, wait_until
from tests.gaitpipe.platforms import posix_only
from tests.gaitpipe.web.serving import SAMPLES, Client, files_beside, served


def test_nothing_is_served_without_the_token(app):
    root = str(app.base_url).removesuffix("/secret/")
    for path in ("", "api/people", "static/main.js", "style.css", "openapi.json"):
        assert app.get(path).status_code == 200
        for prefix in ("", "/wrong", "/secre", "/secrets", "/é"):
            response = app.get(f"{root}{prefix}/{path}")
            assert (response.status_code, response.json()["code"]) == (403, "no_token")
    assert not app.cookies


def test_other_hosts_and_sites_are_refused_even_with_the_token(app):
    refused = [
        ({"Host": "example.org"}, "foreign_host"),
        ({"Host": "localhost.example.org"}, "foreign_host"),
        ({"Origin": "http://example.org"}, "foreign_site"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_site"),
        ({"Origin": "null"}, "foreign_site"),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, "foreign_site"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, "foreign_site"),
    ]
    for headers, code in refused:
        assert app.get("api/people", headers=headers).json()["code"] == code
        erasing = app.post("api/people/erase", json={"names": ["walker-a"]}, headers=headers)
        assert erasing.status_code == 403
    following_the_link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert app.get("", headers=following_the_link).status_code == 200
    assert app.delete("api/walks/1", headers=following_the_link).status_code == 403
    assert len(app.people()["walker-a"]) == 2


def test_no_answer_may_be_cached_or_load_from_elsewhere(app):
    for path in ("", "api/walks/1/silhouettes.jpg", "nothing"):
        headers = app.get(path).headers
        assert headers["cache-control"] == "no-store"
        sources = re.findall(r" ([^ ;]+)(?=;|$)", headers["content-security-policy"])
        assert set(sources) == {"'none'", "'self'"}
    assert {app.get(path).status_code for path in ("docs", "redoc")} == {404}


def test_uploads_stay_in_their_folder_and_within_the_limit(app, gallery, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_GIGABYTES", 1e-6)
    job = app.prepare("identify", {"a/1.mp4": bytes(600)})

    def code(path, content=b"x"):
        return app.send_file(job, path, content).json()["code"]

    assert {code(path) for path in ("../1.mp4", "/1.mp4", "a//1.mp4", "", "a\0")} == {"bad_path"}
    assert code("a/1.mp4") == "duplicate_file"
    assert code("declared.mp4", bytes(600)) == "too_large"
    assert code("undeclared.mp4", iter([bytes(300), bytes(300)])) == "too_large"
    assert files_beside(gallery) == ["1.mp4"]


@posix_only
def test_uploads_and_videos_are_private_and_go_when_done_with(app, gallery, monkeypatch):
    def modes():
        paths = [*gallery.parent.glob("*-app-*"), *gallery.parent.glob("*-app-*/**/*")]
        return {stat.S_IMODE(path.stat().st_mode) for path in paths}

    job = app.prepare("identify", {"in/upload.mp4": SAMPLES / "probes/walker-a.mp4"})
    assert modes() == {0o600, 0o700}
    app.do(f"jobs/{job}/start")
    (clip,) = app.finished(job)["clips"]
    assert files_beside(gallery) == [f"{clip['walks'][0]['id']}.mp4"]
    assert modes() == {0o600, 0o700}

    monkeypatch.setattr(jobs, "LIFETIME", 0)
    wait_until(lambda: not files_beside(gallery))
    assert app.get(f"api/jobs/{job}").status_code == 404


@pytest.mark.parametrize("eraser", ["the app", "another program"])
def test_erasing_a_person_leaves_nothing_of_them(app, gallery, eraser):
    job = app.run("identify", {"walker-a.mp4": SAMPLES / "probes/walker-a.mp4"})
    app.prepare("enrol", {"more.mp4": b"unread"}, name="walker-a")
    walk = job["clips"][0]["walks"][0]["id"]
    assert app.get(f"api/found/{walk}/video.mp4").status_code == 200

    if eraser == "the app":
        app.do("people/erase", names=["walker-a"])
    else:
        with Gallery.open(gallery) as opened:
            opened.remove("walker-a")
        wait_until(lambda: not files_beside(gallery))
    assert not files_beside(gallery)
    assert b"walker-a" not in gallery.read_bytes()
    assert app.get(f"api/found/{walk}/scene.jpg").status_code == 404
    for path in ("", "enrol", "identify", "api/jobs", "api/people/check"):
        assert "walker-a" not in app.get(path).text


@posix_only
def test_the_command_listens_on_loopback_and_clears_up_even_after_a_kill(gallery):
    with served(gallery) as first, Client(first.link) as app:
        sockets = psutil.Process(first.process.pid).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
        assert "walker-a" in app.get("").text
        app.prepare("identify", {"left.mp4": b"footage"})
        with workspace(gallery):
            assert files_beside(gallery) == ["left.mp4"], (
                "a second app must spare a running one's files"
            )
        first.process.kill()
    with served(gallery) as second, Client(second.link) as app:
        assert second.link.split("/")[3] != first.link.split("/")[3]
        assert not files_beside(gallery)
        app.prepare("identify", {"left.mp4": b"footage"})
    assert second.process.returncode == 0
    assert list(gallery.parent.iterdir()) == [gallery]


def test_a_port_in_use_is_a_clear_error():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(GaitpipeError, match="another port"),
    ):
        Endpoint(port=taken.getsockname()[1]).listen()


def test_the_docs_list_every_route(app):
    paths = app.get("openapi.json").json()["paths"]
    routes = {
        f"{method.upper()} {path.removeprefix('/')}" for path in paths for method in paths[path]
    }
    manual = (ROOT / "docs/app.md").read_text(encoding="utf-8")
    media = {route for route in routes if route.endswith((".jpg", ".zip", ".mp4"))}
    assert set(re.findall(r"`((?:GET|PUT|POST|DELETE) api/[^`?]*)", manual)) == routes - media
    assert all(f"`{route.rpartition('/')[2]}`" in manual for route in media)
