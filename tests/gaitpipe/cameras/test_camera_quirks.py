"""Cameras with odd quirks must work here as with FFmpeg, without leading anywhere else."""

import gzip
import socket
import time
from copy import deepcopy

import pytest

from gaitpipe.cameras import network
from gaitpipe.cameras.streams import hls
from tests.gaitpipe.cameras import servers
from tests.gaitpipe.cameras.imitations import (
    DIGEST,
    Guard,
    HlsCamera,
    HttpCamera,
    RtspCamera,
    jpeg,
    mux,
    read_request,
    serving,
    video,
)
from tests.gaitpipe.cameras.rig import CROSSING, BlockPipeline, one_walk, record, watching
from tests.gaitpipe.cameras.servers import PASSWORD, USER, free_port, rtsp_camera
from tests.gaitpipe.fakes import wait_until

OK = "200 OK"
REFUSED = "461 Unsupported Transport"
MULTIPART = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame"

LOGINS = {
    "basic": Guard(challenge='Basic realm="hall"'),
    "digest": Guard(),
    "qop": Guard(challenge=f'{DIGEST}, qop="auth,auth-int", opaque="5c"'),
    "an empty qop": Guard(challenge=f'{DIGEST}, qop=""'),
    "an unknown qop": Guard(challenge=f'{DIGEST}, qop="auth-int"'),
    "an empty algorithm": Guard(challenge=f'{DIGEST}, algorithm=""'),
    "MD5-sess": Guard(challenge=f'{DIGEST}, qop="auth", algorithm=MD5-sess'),
    "a stale nonce": Guard(stale=1),
    "a realm that is not ASCII": Guard(challenge='Digest realm="Tür", nonce="NONCE"'),
    "a realm that names a scheme": Guard(challenge='Digest realm="hall, basic", nonce="NONCE"'),
    "basic and digest": Guard(challenge=f'Basic realm="x"\r\nWWW-Authenticate: {DIGEST}'),
    "a SHA-256 that it can't check": Guard(
        challenge=f"{DIGEST}, algorithm=SHA-256\r\nWWW-Authenticate: {DIGEST}"
    ),
}
RTSP = {
    **{name: RtspCamera(guard=guard) for name, guard in LOGINS.items()},
    "the next nonce": RtspCamera(guard=Guard(moves_on=True)),
    "keep-alives get 401": RtspCamera(guard=Guard(), keep_alive="401 No", needs_keep_alive=True),
    "keep-alives get 501": RtspCamera(guard=Guard(), keep_alive="501 No", needs_keep_alive=True),
    "keep-alives need a new nonce": RtspCamera(guard=Guard(), needs_keep_alive=True),
    "no base": RtspCamera(base=None),
    "no base, and a last slash": RtspCamera(path="/live/", base=None, track="URLtrack1"),
    "no base, and no path": RtspCamera(path="", base=None),
    "no base, and a query": RtspCamera(path="/cam?channel=1&subtype=0", base=None, guard=Guard()),
    "a base of another host": RtspCamera(
        base="rtsp://inner.invalid/", track="rtsp://inner.invalid/track1"
    ),
    "a whole address as control": RtspCamera(control="URL/video", track="URL/video"),
    "its own OPTIONS": RtspCamera(asks="OPTIONS"),
    "its own SET_PARAMETER": RtspCamera(asks="SET_PARAMETER"),
    "UDP alone": RtspCamera(over_tcp=REFUSED, over_udp=OK, guard=Guard()),
    "TCP gets 500": RtspCamera(over_tcp="500 Error", over_udp=OK),
    "TCP is hung up on": RtspCamera(over_tcp="hang up", over_udp=OK),
    "TCP is answered with UDP": RtspCamera(over_tcp="answer with UDP", over_udp=OK),
    "TCP carries nothing": RtspCamera(over_tcp="send nothing", over_udp=OK),
    "no video without its sound": RtspCamera(needs_audio=True),
    "doubled carriage returns": RtspCamera(line_end="\r\r\n"),
    "bare line feeds": RtspCamera(line_end="\n", guard=Guard()),
    "a line that is no header": RtspCamera(extra_header="no colon here", guard=Guard()),
    "a late key frame": RtspCamera(late_key=75),
}


def parts(boundary=b"--frame\r\nContent-Type: image/jpeg\r\n\r\n", end=b"\r\n"):
    return b"".join(boundary + jpeg(each) + end for each in one_walk() * 3)


def nginx_flv():
    flv = video("flv")
    return flv[:49] + b"NGINX RTMP" + flv[59:]


HTTP = {
    **{name: HttpCamera(guard=guard) for name, guard in LOGINS.items()},
    "a cookie with the challenge": HttpCamera(guard=Guard(), cookie="session=7"),
    "a line that is no header": HttpCamera(extra_header="no colon here", guard=Guard()),
    "ICY": HttpCamera(head="ICY 200 OK"),
    "video called a web page": HttpCamera(head="HTTP/1.0 200 OK\r\nContent-Type: text/html"),
    "a made-up length": HttpCamera(head="HTTP/1.0 200 OK\r\nContent-Length: 2147483647"),
    "chunks": HttpCamera(head="HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked", chunk_end=b"\r\n"),
    "chunks with line feeds": HttpCamera(
        head="HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked", chunk_end=b"\n"
    ),
    "gzip": HttpCamera(
        head="HTTP/1.0 200 OK\r\nContent-Encoding: gzip",
        body=lambda: gzip.compress(video("mpegts")),
    ),
    "joined in mid-picture": HttpCamera(body=lambda: video("mpegts")[188 * 7 + 50 :]),
    "MJPEG": HttpCamera(head=MULTIPART, body=parts),
    "MJPEG without boundaries": HttpCamera(head="HTTP/1.0 200 OK", body=lambda: parts(b"", b"")),
    "H.264 called multipart": HttpCamera(head=MULTIPART, body=lambda: video("h264")),
    "FLV": HttpCamera(body=lambda: video("flv")),
    "nginx's FLV": HttpCamera(body=nginx_flv),
    "Matroska": HttpCamera(body=lambda: video("matroska")),
    "ASF": HttpCamera(body=lambda: video("asf", "msmpeg4")),
    "endless MP4": HttpCamera(
        head="HTTP/1.0 200 OK\r\nContent-Length: 4294967295",
        body=lambda: video("mp4", movflags="frag_keyframe+empty_moov"),
    ),
}
HLS = {
    "MPEG-TS": {},
    "MP4": {"hls_segment_type": "fmp4"},
    "parts of one file": {"hls_segment_type": "fmp4", "hls_flags": "single_file"},
}


def assert_gives_whole_walks(address):
    with watching(address, pipeline=BlockPipeline(fps=25)) as log:
        assert [len(walk.times) for walk in log.wait_for(2)[:2]] == [CROSSING] * 2
    return log


def write_hls(folder, options):
    mux(str(folder / "all.m3u8"), "hls", 3, hls_time="0.4", hls_list_size="0", **options)


@pytest.mark.parametrize("quirk", RTSP)
def test_an_rtsp_camera_plays_on_whatever_its_quirk(quirk, monkeypatch):
    if quirk == "TCP carries nothing":
        monkeypatch.setattr(network, "TIMEOUT", 2)
    camera = deepcopy(RTSP[quirk])
    with serving(camera) as host:
        log = assert_gives_whole_walks(f"rtsp://{USER}:{PASSWORD}@{host}{camera.path}")
    assert not {"disconnected", "password_refused"} & set(log.codes)


@pytest.mark.parametrize("quirk", HTTP)
def test_an_http_camera_plays_whatever_its_quirk(quirk):
    with serving(deepcopy(HTTP[quirk])) as host:
        log = assert_gives_whole_walks(f"http://{USER}:{PASSWORD}@{host}/video")
    assert not {"ended", "password_refused"} & set(log.codes)


def test_what_lies_between_rtsp_messages_is_skipped():
    with serving(RtspCamera(padding=b"\0\0PADDING\r\n")) as host:
        assert_gives_whole_walks(f"rtsp://{host}/live")


def test_a_nonce_that_is_always_stale_is_not_blamed_on_the_password():
    with (
        serving(RtspCamera(guard=Guard(stale=1000))) as host,
        watching(f"rtsp://{USER}:{PASSWORD}@{host}/live") as log,
    ):
        assert "stale" in log.wait_for_notice("disconnected")


def test_a_camera_that_only_multicasts_is_told_to_turn_on_unicast():
    with serving(RtspCamera(over_tcp=REFUSED)) as host, watching(f"rtsp://{host}/live") as log:
        assert "unicast" in log.wait_for_notice("not_video")


def test_silence_over_udp_is_noticed_though_keep_alives_are_answered(monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT", 0.5)
    camera = RtspCamera(over_tcp=REFUSED, over_udp="send nothing")
    with serving(camera) as host, watching(f"rtsp://{host}/live") as log:
        assert "sent nothing" in log.wait_for_notice("disconnected")


def test_nothing_is_sent_to_another_source_that_a_camera_names():
    camera = RtspCamera(over_tcp=REFUSED, over_udp=OK, source=";source=127.0.0.2")
    with serving(camera) as host, socket.socket(type=socket.SOCK_DGRAM) as elsewhere:
        try:
            elsewhere.bind(("127.0.0.2", int(host.partition(":")[2])))
        except OSError:
            pytest.skip("needs a second address on loopback")
        assert_gives_whole_walks(f"rtsp://{host}/live")
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.recv(1)


@pytest.mark.parametrize(
    ("disguise", "code"), [("in a body of two lengths", "disconnected"), ("as 0302", "not_video")]
)
def test_a_redirect_in_disguise_is_not_followed(monkeypatch, disguise, code):
    monkeypatch.setattr(network, "TIMEOUT", 0.5)

    def answer(connection):
        read_request(connection.rfile)
        redirect = f"RTSP/1.0 302 Moved\r\nLocation: rtsp://{elsewhere}/\r\n\r\n"
        lengths = f"Content-Length: 0\r\nContent-Length : {len(redirect)}"
        if disguise == "as 0302":
            connection.wfile.write(redirect.replace("302", "0302", 1).encode())
        else:
            connection.wfile.write(f"RTSP/1.0 200 OK\r\n{lengths}\r\n\r\n{redirect}".encode())
        connection.rfile.read()

    visits = []
    with (
        serving(visits.append) as elsewhere,
        serving(answer) as host,
        watching(f"rtsp://{host}/") as log,
    ):
        log.wait_for_notice(code)
    assert not visits


def test_a_bare_stream_over_tcp_is_watched():
    with serving(lambda connection: connection.wfile.write(video("h264"))) as host:
        assert_gives_whole_walks(f"tcp://{host}")


@pytest.mark.parametrize("kind", HLS)
def test_a_live_playlist_is_followed_at_its_own_pace(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(hls, "_SPEED", 4)
    write_hls(tmp_path, HLS[kind])
    lines = [
        "#EXTM3U",
        "#EXT-X-STREAM-INF:BANDWIDTH=9",
        "none",
        '#EXT-X-STREAM-INF:CODECS="a,b",BANDWIDTH=10',
        "b@c/live.m3u8",
    ]
    (tmp_path / "main.m3u8").write_text("\n".join(lines) + "\n")
    with serving(HlsCamera(tmp_path)) as host:
        began = time.monotonic()
        log = assert_gives_whole_walks(f"http://{host}/a/main.m3u8")
    assert time.monotonic() - began > log.walks[1].end / 4
    assert log.walks[0].time


def test_a_playlist_that_has_ended_is_read_once(tmp_path):
    write_hls(tmp_path, {})
    with serving(HlsCamera(tmp_path)) as host, watching(f"http://{host}/all.m3u8") as log:
        log.wait_for_notice("ended")
    assert len(log.walks) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="key"\n#EXTINF:1,\na.ts', "encrypted"),
        ("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n//ELSEWHERE/a.m3u8", "another server"),
        ('#EXTM3U\n#EXT-X-MAP:URI="http://ELSEWHERE/a.mp4"\n#EXTINF:1,\na.m4s', "another server"),
        ("#EXTM3U\n#EXTINF:1,\nfile:///a.ts", "another server"),
        ('<?xml version="1.0"?><MPD></MPD>', "DASH"),
    ],
)
def test_a_playlist_that_is_not_followed_says_why(tmp_path, text, cause):
    visits = []
    with serving(visits.append) as elsewhere, serving(HlsCamera(tmp_path)) as host:
        (tmp_path / "list").write_text(text.replace("ELSEWHERE", elsewhere))
        with watching(f"http://{host}/list") as log:
            assert cause in log.wait_for_notice("not_video")
    assert not visits


def test_a_playlist_that_stops_growing_is_connected_to_again(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT", 1)
    (tmp_path / "list").write_text("#EXTM3U\n")
    with serving(HlsCamera(tmp_path)) as host, watching(f"http://{host}/list") as log:
        assert "stopped growing" in log.wait_for_notice("disconnected")


def test_an_rtmp_password_with_a_slash_is_not_taken_for_a_path():
    visits = []
    with serving(visits.append) as host, watching(f"rtmp://127.0.0.1:{free_port()}/x@{host}/live"):
        wait_until(lambda: visits)


@servers.needs_mediamtx
def test_a_real_server_s_rtmp_is_watched(tmp_path):
    port = free_port()
    clip = record(tmp_path / "walk.mp4", one_walk())
    with (
        rtsp_camera(tmp_path, free_port(), clip, rtmp=port),
        watching(f"rtmp://127.0.0.1:{port}/door?user={USER}&pass={PASSWORD}") as log,
    ):
        log.wait_for(1)
    assert PASSWORD not in repr(log.items)
