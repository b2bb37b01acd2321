"""Servers on loopback: a small one for HTTP, MediaMTX for RTSP, and Mosquitto."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest

from tests.gaitpipe.fakes import wait_until

USER = "viewer"
PASSWORD = "hunter2"

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")

needs_mediamtx = pytest.mark.skipif(
    not shutil.which("mediamtx"), reason="needs the RTSP server `mediamtx`"
)
needs_mosquitto = pytest.mark.skipif(not MOSQUITTO, reason="needs the MQTT broker `mosquitto`")
needs_openssl = pytest.mark.skipif(
    not shutil.which("openssl"), reason="needs `openssl` to make a certificate"
)

MEDIAMTX_SETTINGS = """
logLevel: error
rtsp: yes
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtspAuthMethods: [digest]
rtmp: {has_rtmp}
rtmpAddress: 127.0.0.1:{rtmp}
hls: no
webrtc: no
srt: no
api: no
metrics: no
pprof: no
playback: no
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: {user}, pass: {password}, permissions: [{{action: read}}]}}
paths:
  door: {door}
"""
MEDIAMTX_TLS = """
rtspEncryption: optional
rtspsAddress: 127.0.0.1:{port}
rtspServerCert: {certificate}
rtspServerKey: {certificate}
"""


def self_signed(file, name="IP:127.0.0.1"):
    """Write a certificate for `name` and its key into one file."""
    command = (
        "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 "
        f"-subj /CN=camera -addext subjectAltName={name} -keyout - -out -"
    ).split()
    file.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return file


@contextmanager
def http_camera(answer, certificate=None):
    """Yield the server's host and port. `answer(request)` is called for each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                answer(self)

        def send(self, data=b"", status=200, **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command, port, folder):
    """Yield a server's process once it listens. It is killed when the block ends."""
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            wait_until(lambda: server.poll() is not None or _listens(port))
            assert server.poll() is None, f"{command[0]} did not start"
            yield server
        finally:
            server.kill()


def broker(folder, port, *settings):
    lines = [f"listener {port} 127.0.0.1", "user root", *(settings or ["allow_anonymous true"])]
    (folder / "mosquitto.conf").write_text("\n".join([*lines, ""]))
    return running([MOSQUITTO, "-c", folder / "mosquitto.conf"], port, folder)


@contextmanager
def rtsp_camera(folder, port, clip, *, tls=None, door="", rtmp=0):
    """Play `clip` over and over, and yield the server. `tls` is a port and a certificate."""
    settings = MEDIAMTX_SETTINGS.format(
        port=port,
        user=USER,
        password=PASSWORD,
        door=door,
        rtmp=rtmp,
        has_rtmp="yes" if rtmp else "no",
    )
    if tls:
        tls_port, certificate = tls
        settings += MEDIAMTX_TLS.format(port=tls_port, certificate=certificate)
    (folder / "mediamtx.yml").write_text(settings)
    stop = threading.Event()
    publisher = threading.Thread(
        target=_publish, args=(clip, f"rtsp://127.0.0.1:{port}/door", stop)
    )
    try:
        with running(["mediamtx", folder / "mediamtx.yml"], port, folder) as server:
            publisher.start()
            yield server
    finally:
        stop.set()
    publisher.join()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _publish(clip, address, stop):
    options = {"rtsp_transport": "tcp"}
    with (
        suppress(av.FFmpegError),
        av.open(clip) as source,
        av.open(address, "w", format="rtsp", options=options) as out,
    ):
        video = source.streams.video[0]
        stream = out.add_stream_from_template(video)
        began = time.monotonic()
        turn = 0
        while True:
            source.seek(0)
            for packet in filter(lambda each: each.size, source.demux(video)):
                packet.pts += turn * video.duration
                packet.dts += turn * video.duration
                due = began + float(packet.dts * video.time_base)
                if stop.wait(max(0, due - time.monotonic())):
                    return
                packet.stream = stream
                out.mux(packet)
            turn += 1
