import base64
import errno
import hashlib
import re
import signal
import socketserver
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise

import av
import pytest

from gaitpipe.cameras import network
from gaitpipe.cameras.streams import local, receiver
from gaitpipe.progress import Notice
from tests.gaitpipe.cameras import servers
from tests.gaitpipe.cameras.imitations import jpeg
from tests.gaitpipe.cameras.rig import (
    CROSSING,
    BlockPipeline,
    crossing,
    empty,
    one_walk,
    record,
    watching,
)
from tests.gaitpipe.cameras.servers import (
    PASSWORD,
    USER,
    free_port,
    http_camera,
    rtsp_camera,
    self_signed,
)
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.platforms import posix_only

MJPEG = "multipart/x-mixed-replace; boundary=frame"


@pytest.fixture
def stream(tmp_path):
    return record(tmp_path / "walk.ts", one_walk()).read_bytes()


SNAPSHOT = jpeg(empty(1)[0])


def part(picture):
    return b"--frame\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n" % jpeg(picture)


@contextmanager
def rtsp_imitation(answer):
    """`answer` returns the status and headers for a request's text, or None for silence."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while request := self.read_request():
                number = re.search(rb"CSeq: \d+", request).group()
                reply = answer(request.decode())
                if reply:
                    self.wfile.write(b"RTSP/1.0 %b\r\n%b\r\n\r\n" % (reply.encode(), number))

        def read_request(self):
            request = b""
            while line := self.rfile.readline().strip(b"\r\n"):
                request += line + b"\n"
            return request

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@servers.needs_mediamtx
@posix_only
def test_an_rtsp_camera_s_state_is_true_through_a_stall_and_a_restart(tmp_path, monkeypatch):
    monkeypatch.setenv("GAITPIPE_CAMERA_PASSWORD_DOOR", PASSWORD)
    monkeypatch.setattr(receiver, "STALL", 0.5)
    port = free_port()
    clip = record(tmp_path / "walk.mp4", one_walk())
    good = f"door=rtsp://{USER}@127.0.0.1:{port}/door"
    wrong = f"rtsp://{USER}:letmein@127.0.0.1:{port}/door"
    began = datetime.now().astimezone()
    with watching(good, wrong) as log:
        log.wait_for_state("disconnected")
        with rtsp_camera(tmp_path, port, clip) as server:
            log.wait_for(1)
            server.send_signal(signal.SIGSTOP)
            log.wait_for_state("stalled")
            server.send_signal(signal.SIGCONT)
            log.wait_for_state("connected")
            log.wait_for_state("password_refused", camera=1)
        log.wait_for_state("disconnected")
        before = len(log.walks)
        with rtsp_camera(tmp_path, port, clip):
            log.wait_for(before + 1)
            log.wait_for_state("connected")
    assert {walk.source for walk in log.walks} == {"door"}
    assert [walk.start for walk in log.walks] == sorted(walk.start for walk in log.walks)
    assert began < datetime.fromisoformat(log.walks[-1].time) < datetime.now().astimezone()
    assert not any(secret in repr(log.items) for secret in (PASSWORD, "letmein"))


@servers.needs_mediamtx
@servers.needs_openssl
def test_an_rtsps_camera_is_trusted_by_its_file_and_no_proxy_is_asked(tmp_path, monkeypatch):
    certificate = self_signed(tmp_path / "camera.pem", "DNS:elsewhere.invalid")
    port = free_port()
    clip = record(tmp_path / "walk.mp4", one_walk())
    address = f"rtsps://{USER}:{PASSWORD}@127.0.0.1:{port}/door"
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.delenv("no_proxy", raising=False)
    with rtsp_camera(tmp_path, free_port(), clip, tls=(port, certificate)):
        with watching(address) as log:
            log.wait_for_state("bad_certificate")
        with watching(address, trust=[str(certificate)]) as log:
            log.wait_for(1)


@servers.needs_openssl
def test_a_certificate_is_refused_before_the_password_is_sent_until_it_is_named(tmp_path, stream):
    certificate = self_signed(tmp_path / "a.pem")
    other = self_signed(tmp_path / "b.pem")
    requests = []

    def answer(request):
        requests.append(request)
        request.send(stream, Content_Length=len(stream))

    with http_camera(answer, certificate) as host:
        with watching(f"https://{USER}:{PASSWORD}@{host}/", trust=[str(other)]) as log:
            (fingerprint,) = re.findall("[0-9a-f]{64}", log.wait_for_notice("bad_certificate"))
        assert not requests
        with watching(f"https://{host}/", trust=[fingerprint.upper()]) as log:
            log.wait_for(1)


def test_failures_are_retried_after_ever_longer_pauses(stream, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.delenv("no_proxy", raising=False)
    logins = []
    times = []

    def answer(request):
        if "Authorization" not in request.headers:
            return request.send(status=401, WWW_Authenticate='Basic realm="camera"')
        _, credentials = request.headers["Authorization"].split()
        logins.append(base64.b64decode(credentials))
        times.append(time.monotonic())
        return request.send(status=503) if len(logins) <= 3 else request.send(stream)

    with http_camera(answer) as host, watching(f"http://me:p@ss/%55ord@{host}/live") as log:
        log.wait_for(1)
    assert logins[0] == b"me:p@ss/%55ord"
    assert times[3] - times[2] >= 0.4
    assert "ss/" not in repr(log.items)


def test_a_refused_password_is_tried_once_as_typed_and_once_decoded(monkeypatch):
    logins = []

    def answer(request):
        logins.extend(
            base64.b64decode(each.split()[1])
            for each in request.headers.get_all("Authorization", [])
        )
        request.send(status=401, WWW_Authenticate='Basic realm="camera"')

    with http_camera(answer) as host, watching(f"http://me:p%40ss@{host}/") as log:
        assert "900 s" in log.wait_for_notice("password_refused")
        time.sleep(0.3)
    assert logins == [b"me:p%40ss", b"me:p@ss"]


@pytest.mark.parametrize("refusals", [1, 2])
def test_a_password_that_has_worked_gets_one_more_try_soon(stream, monkeypatch, refusals):
    monkeypatch.setattr("gaitpipe.cameras.streams.stream.LONGEST_RETRY", 0.2)
    logins = []

    def answer(request):
        logins.extend(request.headers.get_all("Authorization", []))
        if "Authorization" not in request.headers or 1 < len(logins) <= 1 + refusals:
            return request.send(status=401, WWW_Authenticate='Basic realm="camera"')
        return request.send(stream)

    with http_camera(answer) as host, watching(f"http://{USER}:{PASSWORD}@{host}/") as log:
        assert "in 0.2 s" in log.wait_for_notice("password_refused")
        if refusals == 1:
            log.wait_for(2)
        else:
            assert "in 900 s" in log.wait_for_notice("password_refused", 2)
            assert len(logins) == 3


def test_an_rtsp_login_by_sha_256_succeeds_and_a_redirect_is_not_followed():
    def sha(text):
        return hashlib.sha256(text.encode()).hexdigest()

    def answer(request):
        method, uri, _ = request.split(" ", 2)
        given = dict(re.findall(r'(\w+)="?([^",\n]+)', request))
        secret, target = sha(f"{USER}:hall:{PASSWORD}"), sha(f"{method}:{uri}")
        expected = sha(f"{secret}:n1:{given.get('nc')}:{given.get('cnonce')}:auth:{target}")
        if given.get("response") != expected:
            challenge = 'Digest realm="hall", nonce="n1", qop="auth", algorithm=SHA-256'
            return f"401 No\r\nWWW-Authenticate: {challenge}"
        assert uri == f"rtsp://{host}/live?channel=1"
        return "200 OK" if method == "OPTIONS" else f"302 Moved\r\nLocation: rtsp://{elsewhere}/"

    visits = []
    with (
        rtsp_imitation(visits.append) as elsewhere,
        rtsp_imitation(answer) as host,
        watching(f"rtsp://{USER}:{PASSWORD}@{host}/live?channel=1") as log,
    ):
        log.wait_for_notice("redirected")
    assert not visits


def test_a_silent_camera_is_never_said_to_be_watched(monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT", 0.3)
    with rtsp_imitation(lambda request: None) as host, watching(f"rtsp://{host}/") as log:
        assert "sent nothing for 0.3 s" in log.wait_for_notice("disconnected")
    assert "connected" not in log.codes


@pytest.mark.parametrize(
    ("reply", "code", "cause"),
    [
        ({"status": 302, "Location": "http://ELSEWHERE/"}, "redirected", "redirects"),
        ({"data": b"#EXTM3U\n#EXTINF:1,\nhttp://ELSEWHERE/a.ts\n"}, "not_video", "playlist"),
        ({"data": b"<html>", "Content_Type": "text/html"}, "not_video", "web page"),
        (
            {"data": SNAPSHOT, "Content_Type": "image/jpeg", "Content_Length": len(SNAPSHOT)},
            "not_video",
            "still",
        ),
        ({"data": SNAPSHOT, "Content_Type": "image/jpeg"}, "not_video", "still"),
        ({"data": b"hello" * 100}, "not_video", "no video"),
        ({"status": 404}, "no_such_stream", "path"),
        ({"status": 401, "WWW_Authenticate": "Basic"}, "password_refused", "user's name"),
    ],
)
def test_each_failure_names_its_cause_and_leads_nowhere_else(reply, code, cause):
    visits = []
    with http_camera(visits.append) as elsewhere:
        reply = dict(reply)
        if "Location" in reply:
            reply["Location"] = reply["Location"].replace("ELSEWHERE", elsewhere)
        if "data" in reply:
            reply["data"] = reply["data"].replace(b"ELSEWHERE", elsewhere.encode())
        with (
            http_camera(lambda request: request.send(**reply)) as host,
            watching(f"http://{host}/") as log,
        ):
            assert cause in log.wait_for_notice(code)
    assert not visits


@pytest.mark.parametrize("name", ["clip.ts", "clip.mp4"])
def test_a_file_on_a_server_is_read_once(tmp_path, name):
    data = record(tmp_path / name, one_walk()).read_bytes()
    with (
        http_camera(lambda request: request.send(data, Content_Length=len(data))) as host,
        watching(f"http://{host}/{name}") as log,
    ):
        log.wait_for_notice("ended")
    assert [(walk.start, walk.end) for walk in log.walks] == [pytest.approx((0.4, 1.56))]
    assert log.walks[0].time is None


def test_mjpeg_may_state_a_length_and_put_its_boundaries_last():
    late = b"".join(
        b"Content-Type: image/jpeg\r\n\r\n%b\r\n--frame\r\n" % jpeg(each) for each in one_walk()
    )
    with (
        http_camera(
            lambda request: request.send(late, Content_Type=MJPEG, Content_Length=100)
        ) as host,
        watching(f"http://{host}/", pipeline=BlockPipeline(fps=25)) as log,
    ):
        assert [len(walk.times) for walk in log.wait_for(2)[:2]] == [CROSSING] * 2
    assert "ended" not in log.codes


@pytest.mark.parametrize("outage", ["short stall", "long stall", "reconnection"])
def test_a_walk_that_an_outage_interrupts_is_one_event(outage, monkeypatch):
    monkeypatch.setattr(receiver, "STALL", 0.2)
    monkeypatch.setattr(
        "gaitpipe.cameras.streams.footage.BUSY_STALL", 600 if outage == "short stall" else 0.2
    )
    first = one_walk()[:25]
    rest = one_walk()[25:] + one_walk(top=4)
    connections = []
    resume = threading.Event()
    done = threading.Event()

    def answer(request):
        connections.append(request)
        request.send(
            b"".join(map(part, first)) if len(connections) == 1 else b"", Content_Type=MJPEG
        )
        if outage != "reconnection" or len(connections) == 2:
            resume.wait()
            request.wfile.write(b"".join(map(part, rest)))
            done.wait()

    with (
        http_camera(answer) as host,
        watching(f"http://{host}/", pipeline=BlockPipeline(fps=25)) as log,
    ):
        try:
            if outage == "short stall":
                log.wait_for_state("stalled")
            else:
                log.wait_for(1)
            resume.set()
            wait_until(lambda: any(walk.boxes[0, 1] == 4 for walk in log.walks))
        finally:
            resume.set()
            done.set()
    assert len(log.walks) == 2
    assert (len(log.walks[0].times) == CROSSING) == (outage == "short stall")
    assert "behind" not in log.codes


def test_an_outage_straight_after_a_walk_gives_it_and_a_new_size_is_taken_as_it_is(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(receiver, "STALL", 0.3)
    monkeypatch.setattr("gaitpipe.cameras.streams.footage.BUSY_STALL", 0.4)
    monkeypatch.setattr("gaitpipe.cameras.streams.footage.BEHIND", 600)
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
            assert log.cameras()[0].state.code == "stalled"
            resume.set()
            log.wait_for(2)
        finally:
            resume.set()
            done.set()
    assert "size_changed" in log.codes
    assert [walk.picture_size for walk in log.walks[:2]] == [(96, 64), (192, 64)]
    assert log.walks[0].end < log.walks[1].start


def test_a_slow_analysis_drops_frames_and_says_so(monkeypatch):
    monkeypatch.setattr(receiver, "MOST_DELAY", 0.2)
    sent = []
    seen = []
    done = threading.Event()

    def answer(request):
        request.send(Content_Type=MJPEG)
        while not done.wait(0.02):
            request.wfile.write(part(empty(1)[0]))
            sent.append(time.monotonic())

    def dawdle(frame_time):
        seen.append(frame_time)
        if len(seen) == 10:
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


def test_a_library_s_error_restarts_only_that_camera(stream, monkeypatch, caplog):
    monkeypatch.setattr("gaitpipe.cameras.sources.RESTART", 0.2)
    failures = [ZeroDivisionError()]

    def fail_once(_):
        if failures:
            raise failures.pop()

    with (
        http_camera(lambda request: request.send(stream)) as host,
        watching(f"http://{host}/", pipeline=BlockPipeline(on_frame=fail_once)) as log,
    ):
        log.wait_for(1)
    assert "ZeroDivisionError" in caplog.text
    assert any("ZeroDivisionError" in notice for notice in log.of(Notice))


def test_a_recording_that_states_no_rate_is_said_to_be_guessed_at(folder):
    data = b"".join(map(jpeg, one_walk() * 2))
    (folder / "1.mjpeg").write_bytes(data)
    with (
        http_camera(lambda request: request.send(data, Content_Length=len(data))) as host,
        watching(folder, f"http://{host}/", journal=folder.parent / "journal") as log,
    ):
        log.wait_for_notice("rate_assumed", 2)


def test_a_mac_s_camera_is_asked_for_a_rate_that_it_has_and_may_say_try_again(
    tmp_path, monkeypatch
):
    class Webcam:
        def __init__(self, name, options, format):
            asked.append((name, options["framerate"], format))
            self.container = av.open(record(tmp_path / "walk.ts", one_walk()))
            self.packets = None

        def demux(self, stream):
            self.packets = self.packets or self.container.demux(stream)
            if packet := next(self.packets, None):
                yield packet
                raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

        def __getattr__(self, name):
            return getattr(self.container, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.container.close()

    asked = []
    monkeypatch.setattr(local, "_DEVICE_FORMAT", "avfoundation")
    monkeypatch.setattr(local, "open_container", Webcam)
    with watching("device:0") as log:
        assert len(log.wait_for(1)[0].times) == CROSSING
    assert asked == [("0", "30", "avfoundation")]
