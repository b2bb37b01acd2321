import base64
import io
import shutil
import threading
import time
from datetime import datetime
from itertools import pairwise

import pytest
from PIL import Image

from gaitpipe.live import feed, reception
from gaitpipe.progress import Notice
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.live.rig import BlockPipeline, crossing, empty, one_pass, record, watching
from tests.gaitpipe.live.servers import PASSWORD, USER, free_port, http_camera, rtsp_camera


@pytest.fixture
def stream(tmp_path):
    return record(tmp_path / "pass.ts", one_pass()).read_bytes()


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs the RTSP server `mediamtx` on the PATH")
def test_an_rtsp_camera_is_followed_through_a_restart_of_its_server(tmp_path, monkeypatch):
    monkeypatch.setenv("GAITPIPE_CAMERA_PASSWORD", PASSWORD)
    port, clip = free_port(), record(tmp_path / "pass.mp4", one_pass())
    good, wrong = f"rtsp://{USER}@127.0.0.1:{port}/door", f"wrong=rtsp://{USER}:letmein@127.0.0.1:{port}/door"
    began = datetime.now().astimezone()
    with watching(good, wrong) as log:
        with rtsp_camera(tmp_path, port, clip):
            log.wait_for(1)
            wait_until(lambda: any("401" in notice.message for notice in log.of(Notice)))
        wait_until(lambda: any("was lost" in notice.message for notice in log.of(Notice)))
        before = len(log.walks)
        with rtsp_camera(tmp_path, port, clip):
            log.wait_for(before + 1)
    assert log.codes.count("connected") >= 2
    assert {walk.source for walk in log.walks} == {f"rtsp://127.0.0.1:{port}/door"}
    assert [walk.start for walk in log.walks] == sorted(walk.start for walk in log.walks)
    assert began < datetime.fromisoformat(log.walks[-1].time) < datetime.now().astimezone()
    assert not any(secret in repr(log.items) for secret in (PASSWORD, "letmein"))


def test_failures_are_retried_after_ever_longer_pauses(stream):
    logins = []

    def answer(request):
        if "Authorization" not in request.headers:
            return request.send(status=401, WWW_Authenticate='Basic realm="camera"')
        logins.append(base64.b64decode(request.headers["Authorization"].split()[1]))
        return request.send(status=503) if len(logins) <= 3 else request.send(stream)

    with http_camera(answer) as host, watching(f"http://me:p@ss/word@{host}/live") as log:
        log.wait_for(1)
    assert logins[0] == b"me:p@ss/word"
    assert [notice.message.split()[-2] for notice in log.of(Notice)[:3]] == ["0.1", "0.2", "0.4"]
    assert "ss/word" not in repr(log.items)


def test_a_file_on_a_server_is_read_once(stream):
    def answer(request):
        request.send(stream, Content_Length=len(stream))

    with http_camera(answer) as host, watching(f"http://{host}/clip.ts") as log:
        log.wait_for_notice("ended")
    assert [(walk.start, walk.end) for walk in log.walks] == [pytest.approx((0.4, 1.56))]


@pytest.mark.parametrize("trick", ["redirect", "playlist"])
def test_a_server_cannot_send_the_decoder_elsewhere(trick):
    visits = []
    with http_camera(lambda request: visits.append(request.path)) as elsewhere:

        def answer(request):
            if trick == "redirect":
                return request.send(status=302, Location=f"http://{elsewhere}/a.ts")
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{elsewhere}/a.ts\n"
            return request.send(playlist.encode())

        with http_camera(answer) as host, watching(f"http://{host}/live.m3u8") as log:
            log.wait_for_notice("disconnected")
    assert not visits


def test_a_stall_gives_the_last_walk_and_a_new_size_is_taken_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(reception, "STALL", 0.3)
    monkeypatch.setattr(reception, "BEHIND", 600)
    parts = [empty(40) + crossing(), empty(10), empty(10, width=192) + crossing(width=192)]
    first, *later = (record(tmp_path / "part.ts", part).read_bytes() for part in parts)
    resume, done = threading.Event(), threading.Event()

    def answer(request):
        request.send(first)
        resume.wait()
        request.wfile.write(b"".join(later))
        done.wait()

    with http_camera(answer) as host, watching(f"http://{host}/") as log:
        try:
            log.wait_for(1)
            resume.set()
            log.wait_for(2)
        finally:
            resume.set()
            done.set()
    assert log.codes[:2] == ["connected", "stalled"]
    assert "size_changed" in log.codes
    assert [walk.picture_size for walk in log.walks[:2]] == [(96, 64), (192, 64)]
    assert log.walks[0].end < log.walks[1].start


def test_a_slow_analysis_drops_frames_and_says_so(monkeypatch):
    monkeypatch.setattr(feed, "MOST_DELAY", 0.2)
    file = io.BytesIO()
    Image.fromarray(empty(1)[0]).save(file, "JPEG")
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
    sent, seen, done = [], [], threading.Event()

    def answer(request):
        request.send(Content_Type="multipart/x-mixed-replace; boundary=frame")
        while not done.wait(0.02):
            request.wfile.write(part % (file.tell(), file.getvalue()))
            sent.append(time.monotonic())

    def dawdle(frame_time):
        seen.append(frame_time)
        if len(seen) == 40:
            target = len(sent) + 50
            wait_until(lambda: len(sent) > target)

    with (
        http_camera(answer) as host,
        watching(f"http://{host}/", pipeline=BlockPipeline(on_frame=dawdle)) as log,
    ):
        try:
            log.wait_for_notice("behind")
            # Fifty frames were sent while it dawdled, and the analysis leaps over most of them.
            wait_until(lambda: any(later - earlier > 0.5 for earlier, later in pairwise(seen)))
        finally:
            done.set()
    assert len(seen) < len(sent) - 20
