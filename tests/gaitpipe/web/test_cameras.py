"""What Live and the health address say of the cameras."""

import io
import json
import shutil
import signal
import time

import pytest
from PIL import Image

from gaitpipe.batch import Runner
from gaitpipe.cameras.recorders import scheduler
from gaitpipe.cameras.streams import receiver, stream
from gaitpipe.usecases.watch import Watching
from tests.gaitpipe.cameras.rig import CROSSING, BlockPipeline, one_walk, put, record
from tests.gaitpipe.cameras.servers import PASSWORD, USER, free_port, needs_mediamtx, rtsp_camera
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.platforms import posix_only
from tests.gaitpipe.web.serving import SAMPLES, Client, files_beside, served


@pytest.fixture
def watch(start_app, monkeypatch):
    monkeypatch.setattr(scheduler, "SETTLE", 0.1)
    monkeypatch.setattr(stream, "FIRST_RETRY", 0.1)
    runner = Runner(BlockPipeline(least=CROSSING + 1), jobs=1)
    return lambda *sources: start_app(watching=Watching(sources=sources), runner=runner)


def health(app):
    return app.get(app.base_url.join("/health"))


def cameras(app):
    return app.get("api/live").json()["cameras"]


def wait_for(app, *states):
    def is_so():
        time.sleep(0.05)
        return tuple(each["state"] for each in health(app).json()["cameras"]) == states

    wait_until(is_so)


def test_live_shows_each_folder_s_state_picture_and_unusable_walks(watch, tmp_path):
    put(tmp_path / "door/1.mp4", one_walk() * 2)
    app = watch(f"porch={tmp_path / 'door'}", str(tmp_path / "yard"))
    wait_for(app, "connected", "disconnected")
    wait_until(lambda: sum(each["passes"] for each in cameras(app)[0]["unusable"]) == 2)
    picture = app.get(cameras(app)[0]["picture"])
    assert Image.open(io.BytesIO(picture.content)).size == (96, 64)
    page = app.get("live").text
    for text in ("2 walks could not be used", "Film six steps", "The folder is not there"):
        assert text in page

    unwell = health(app)
    assert (unwell.status_code, unwell.json()["cameras"][0]["unusable"]) == (503, {"too_short": 2})
    # The time of a recorder's latest picture would tell anyone when somebody was last there.
    assert unwell.json()["cameras"][0].keys() == {"state", "unusable"}
    assert not any(name in unwell.text for name in ("porch", "yard", "walker"))
    (tmp_path / "yard").mkdir()
    wait_for(app, "connected", "connected")
    assert health(app).status_code == 200
    assert app.get(app.base_url.join("/cameras/1/picture.jpg")).status_code == 403


@needs_mediamtx
@posix_only
def test_live_follows_an_rtsp_camera_through_a_stall_and_an_outage(watch, tmp_path, monkeypatch):
    monkeypatch.setattr(receiver, "STALL", 0.5)
    port = free_port()
    clip = record(tmp_path / "walk.mp4", one_walk())
    with rtsp_camera(tmp_path, port, clip) as server:
        app = watch(f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}/door")
        wait_until(lambda: cameras(app)[0]["picture"])
        server.send_signal(signal.SIGSTOP)
        wait_until(lambda: ">Stalled<" in app.get("live").text)
        server.send_signal(signal.SIGCONT)
        wait_until(lambda: ">Watching<" in app.get("live").text)
    wait_for(app, "disconnected")
    page = app.get("live").text
    assert ">Not watching<" in page
    assert PASSWORD not in page


@posix_only
def test_serve_prints_events_as_watch_does_and_clears_up_when_its_terminal_closes(
    gallery, tmp_path
):
    (tmp_path / "door").mkdir()
    shutil.copy(SAMPLES / "probes/walker-b.mp4", tmp_path / "door")
    with served(gallery, f"door={tmp_path / 'door'}", "--json") as run, Client(run.link) as app:
        event = json.loads(run.process.stdout.readline())
        assert (event["camera"], event["subject"], event["time"]) == ("door", "walker-b", None)
        app.prepare("identify", {"left.mp4": b"footage"})
        assert files_beside(gallery)
        run.process.send_signal(signal.SIGHUP)
        assert run.process.wait(120) == 0
    assert not list(gallery.parent.glob("*-app-*"))


def test_live_says_when_a_camera_s_clock_disagrees_and_stays_well(watch, tmp_path):
    put(tmp_path / f"door/{time.time() + 600:.0f}.mp4", one_walk())
    app = watch(f"door={tmp_path / 'door'}")
    wait_for(app, "connected")
    assert cameras(app)[0]["clock"]["code"] == "wrong_clock"
    assert "Its clock seems to be 10 min ahead of" in app.get("live").text
    assert health(app).status_code == 200
