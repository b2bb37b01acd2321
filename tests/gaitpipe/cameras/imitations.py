"""Cameras on loopback that show one walk over and over. Each has a quirk that FFmpeg tolerates."""

import base64
import hashlib
import io
import re
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from urllib.request import parse_http_list, parse_keqv_list

import av
import numpy as np
from PIL import Image

from tests.gaitpipe.cameras.rig import one_walk
from tests.gaitpipe.cameras.servers import PASSWORD, USER

RATE = 25
DIGEST = 'Digest realm="hall", nonce="NONCE"'
FRAME_UNITS = (1, 5)
PARAMETER_UNIT = 7
"""Types of H.264's units."""


def jpeg(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG")
    return file.getvalue()


def mux(file, format, walk_count, codec="libx264", **options):
    with av.open(file, "w", format=format, options=options) as container:
        stream = container.add_stream(codec, RATE, {"g": "10", "bf": "0"}, width=96, height=64)
        for picture in one_walk() * walk_count:
            frame = av.VideoFrame.from_ndarray(np.dstack([picture] * 3), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@cache
def video(format, codec="libx264", **options):
    file = io.BytesIO()
    mux(file, format, 3, codec, **options)
    return file.getvalue()


@contextmanager
def serving(handle):
    """Yield the host and port. `handle` gets each connection, with `rfile` and `wfile`."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def unit_type(unit):
    return unit[0] & 0b11111


def read_request(file):
    """Return the words of the first line and the headers, or None at the end."""
    lines = [line.decode("latin-1") for line in iter(lambda: file.readline().strip(), b"")]
    if not lines:
        return None
    headers = {}
    for line in lines[1:]:
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    return lines[0].split(" "), headers


@dataclass(kw_only=True)
class Guard:
    """A camera's check of the login."""

    challenge: str = DIGEST
    stale: int = 0
    """How many right logins it calls stale."""
    moves_on: bool = False
    """Whether each nonce serves once, and it then names the next."""
    nonce: int = 0

    def check(self, method, uri, headers):
        """Return whether the login is right, and the header to answer with."""
        is_right = self._is_right(method, uri, headers.get("authorization", ""))
        if not is_right:
            return False, self._challenge_header()
        if self.stale:
            self.stale -= 1
            self.nonce += 1
            return False, f"{self._challenge_header()}, stale=TRUE"
        if self.moves_on:
            self.nonce += 1
            return True, f'Authentication-Info: nextnonce="n{self.nonce}"'
        return True, "X-Login: ok"

    def _challenge_header(self):
        challenge = self.challenge.replace("NONCE", f"n{self.nonce}")
        return f"WWW-Authenticate: {challenge}"

    def _is_right(self, method, uri, login):
        def md5(*parts):
            return hashlib.md5(":".join(parts).encode("latin-1")).hexdigest()

        if "nonce" not in self.challenge:
            return login == f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
        given = parse_keqv_list(parse_http_list(login.removeprefix("Digest "))) if login else {}
        nonces = [f"n{self.nonce}"]
        secret = md5(USER, re.findall('realm="(.*?)"', self.challenge)[-1], PASSWORD)
        if "-sess" in self.challenge:
            secret = md5(secret, *nonces, given.get("cnonce", ""))
        if re.search(r'auth[,"]', self.challenge):
            nonces += [given.get("nc", ""), given.get("cnonce", ""), "auth"]
        return (
            given.get("response") == md5(secret, *nonces, md5(method, uri)) and given["uri"] == uri
        )


@dataclass(kw_only=True)
class RtspCamera:
    path: str = "/live"
    guard: Guard | None = None
    base: str | None = "URL/"
    control: str = "track1"
    track: str = "URL/track1"
    """The only address at which the video can be set up."""
    keep_alive: str = "200 OK"
    needs_keep_alive: bool = False
    """Whether it sends a walk only once a keep-alive has come with a new login."""
    asks: str | None = None
    """A request of its own, whose answer it waits for before it sends any video."""
    over_tcp: str = "200 OK"
    """Its answer to a request for TCP: a status, "hang up", "answer with UDP" or "send nothing"."""
    over_udp: str = "461 Unsupported Transport"
    source: str = ""
    needs_audio: bool = False
    padding: bytes = b""
    line_end: str = "\r\n"
    extra_header: str = "Server: camera"
    late_key: int = 0
    """Frames that come before the first key frame and its parameters."""

    def __call__(self, connection):
        _RtspSession(self, connection).run()


class _RtspSession:
    def __init__(self, camera, connection):
        self.camera = camera
        self.connection = connection
        self.url = f"rtsp://127.0.0.1:{connection.request.getsockname()[1]}{camera.path}"
        self.lock = threading.Lock()
        self.may_send = threading.Event()
        self.ended = threading.Event()
        self.udp_port = None
        self.has_audio = False
        self.is_playing = False

    def run(self):
        try:
            while request := read_request(self.connection.rfile):
                (method, uri, *_), headers = request
                if method.startswith("RTSP/"):
                    self.may_send.set()
                else:
                    self.answer(method, uri, headers)
        finally:
            self.ended.set()

    def write(self, data):
        with self.lock:
            self.connection.wfile.write(data + self.camera.padding)

    def answer(self, method, uri, headers):
        camera = self.camera
        is_allowed, login = True, "X-Login: no"
        if camera.guard:
            is_allowed, login = camera.guard.check(method, uri, headers)
        status, lines, body = self.reply(method, uri, headers) if is_allowed else ("401 No", [], "")
        if status.startswith("401") and is_allowed:
            login = f"WWW-Authenticate: {camera.guard.challenge}"
        lines = [
            f"RTSP/1.0 {status}",
            camera.extra_header,
            f"CSeq: {headers['cseq']}",
            login,
            *lines,
        ]
        lines += [f"Content-Length: {len(body)}", "", body]
        self.write(camera.line_end.join(lines).encode("latin-1"))
        if method == "PLAY" and status == "200 OK":
            self.is_playing = True
            threading.Thread(target=self.play, daemon=True).start()

    def reply(self, method, uri, headers):
        camera = self.camera
        if self.is_playing:
            if camera.needs_keep_alive:
                self.may_send.set()
            return camera.keep_alive, [], ""
        if method == "DESCRIBE":
            return self.describe() if uri == self.url else ("404 Not Found", [], "")
        if method == "SETUP":
            return self.set_up(uri, headers["transport"])
        if method == "PLAY" and camera.needs_audio and not self.has_audio:
            return "455 Method Not Valid in This State", [], ""
        return "200 OK", ["Public: OPTIONS, DESCRIBE, SETUP, PLAY, GET_PARAMETER"], ""

    def describe(self):
        lines = ["v=0", "o=- 0 0 IN IP4 127.0.0.1", "s=hall", "t=0 0"]
        lines += [
            "m=video 0 RTP/AVP 96",
            "a=rtpmap:96 H264/90000",
            f"a=control:{self.camera.control}",
        ]
        if self.camera.needs_audio:
            lines += ["m=audio 0 RTP/AVP 8", "a=control:audio"]
        base = []
        if self.camera.base:
            base.append(f"Content-Base: {self.camera.base}".replace("URL", self.url))
        return "200 OK", base, "\r\n".join([*lines, ""]).replace("URL", self.url)

    def set_up(self, uri, transport):
        camera = self.camera
        if not uri.endswith("audio") and uri != camera.track.replace("URL", self.url):
            return "404 Not Found", [], ""
        self.has_audio |= uri.endswith("audio")
        port = re.search(r"client_port=(\d+)", transport)
        status = camera.over_tcp if "/TCP" in transport else camera.over_udp
        if status == "hang up":
            raise ConnectionError
        if status == "answer with UDP":
            transport = "RTP/AVP;unicast;client_port=0-1"
        status = status if status[0].isdigit() else "200 OK"
        if port and status == "200 OK":
            self.udp_port = int(port[1])
            transport += f";server_port={self.connection.request.getsockname()[1]}{camera.source}"
        return status, [f"Transport: {transport}", "Session: 1;timeout=2"], ""

    def play(self):
        camera = self.camera
        if (camera.over_udp if self.udp_port else camera.over_tcp) == "send nothing":
            return
        with suppress(OSError, ValueError), socket.socket(type=socket.SOCK_DGRAM) as udp:
            if camera.asks:
                self.write(f"{camera.asks} * RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
            if camera.needs_keep_alive:
                camera.guard.nonce += 1
            for number, (frame, unit) in enumerate(self.units()):
                is_frame = unit_type(unit) in FRAME_UNITS
                if self.ended.wait(1 / RATE / 4 if is_frame else 0):
                    return
                marker = 0x80 if is_frame else 0
                rtp_header = struct.pack("!BBHII", 0x80, marker | 96, number, 3600 * frame, 1)
                packet = rtp_header + unit
                if self.udp_port:
                    udp.sendto(packet, ("127.0.0.1", self.udp_port))
                else:
                    self.write(struct.pack("!cBH", b"$", 0, len(packet)) + packet)

    def units(self):
        """Yield H.264's units with their frames' numbers. Nobody walks until `may_send` is set."""
        camera = self.camera
        frame = 0
        units = re.split(b"\0?\0\0\1", video("h264"))[1:]
        starts = [index for index, unit in enumerate(units) if unit_type(unit) == PARAMETER_UNIT]
        idle = units[: starts[1]]
        batch = idle[-1:] * camera.late_key
        while True:
            for unit in batch:
                yield frame, unit
                if unit_type(unit) in FRAME_UNITS:
                    frame += 1
            is_waiting = (camera.asks or camera.needs_keep_alive) and not self.may_send.is_set()
            batch = idle if is_waiting else units


@dataclass(kw_only=True)
class HttpCamera:
    head: str = "HTTP/1.1 200 OK\r\nContent-Type: video/mp2t"
    body: object = lambda: video("mpegts")
    guard: Guard | None = None
    cookie: str = ""
    """Comes with its challenge, and must come back with the login."""
    extra_header: str = "Server: camera"
    chunk_end: bytes | None = None

    def __call__(self, connection):
        (method, uri, _), headers = read_request(connection.rfile)
        is_allowed, login = self.guard.check(method, uri, headers) if self.guard else (True, "")
        if not is_allowed or self.cookie not in headers.get("cookie", ""):
            cookie = f"Set-Cookie: {self.cookie}; Path=/\r\n" if self.cookie else ""
            refusal = f"HTTP/1.0 401 No\r\n{self.extra_header}\r\n{cookie}{login}\r\n\r\n"
            connection.wfile.write(refusal.encode("latin-1"))
            return
        body = self.body()
        end = self.chunk_end
        if end:
            pieces = [body[start : start + 700] for start in range(0, len(body), 700)]
            body = b"".join(b"%x%b%b%b" % (len(each), end, each, end) for each in [*pieces, b""])
        connection.wfile.write(f"{self.head}\r\n\r\n".encode() + body)


@dataclass
class HlsCamera:
    """Serves a folder that holds `all.m3u8`. As `live.m3u8`, that gains a segment at each look."""

    folder: object
    looks: int = 0

    def __call__(self, connection):
        (_, uri, _), headers = read_request(connection.rfile)
        path, _, _ = uri.partition("?")
        _, _, name = path.rpartition("/")
        status = "200 OK"
        if name == "live.m3u8":
            self.looks += 1
            start, *segments = (self.folder / "all.m3u8").read_bytes().split(b"#EXTINF")
            body = b"#EXTINF".join([start, *segments[:-1][: self.looks]])
        else:
            body = (self.folder / name).read_bytes()
        part = re.fullmatch(r"bytes=(\d+)-(\d+)", headers.get("range", ""))
        if part:
            status = f"206 Part\r\nContent-Range: bytes {part[1]}-{part[2]}/{len(body)}"
            body = body[int(part[1]) : int(part[2]) + 1]
        head = f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.wfile.write(head.encode() + body)
