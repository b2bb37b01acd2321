"""Cameras on loopback: a small HTTP server, and MediaMTX for RTSP."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av

from tests.gaitpipe.fakes import wait_until

USER, PASSWORD = "viewer", "hunter2"

MEDIAMTX_SETTINGS = """
logLevel: error
rtsp: yes
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtspEncryption: "no"
rtmp: no
hls: no
webrtc: no
srt: no
api: no
metrics: no
pprof: no
playback: no
authInternalUsers:
- {{user: {user}, pass: {password}, permissions: [{{action: publish}}, {{action: read}}]}}
paths:
  door:
"""


@contextmanager
def http_camera(answer):
    """Yield the server's host and port. `answer(request)` is called for each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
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
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def rtsp_camera(folder, port, clip):
    """Play `clip` over and over at its own pace. The server is killed when the block ends."""
    settings = folder / "mediamtx.yml"
    settings.write_text(MEDIAMTX_SETTINGS.format(port=port, user=USER, password=PASSWORD))
    address, stop = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}/door", threading.Event()
    publisher = threading.Thread(target=_publish, args=(clip, address, stop))
    with subprocess.Popen(["mediamtx", settings], cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: _listens(port))
            publisher.start()
            yield
        finally:
            server.kill()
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
        began, turn = time.monotonic(), 0
        while True:
            source.seek(0)
            for packet in filter(lambda each: each.size, source.demux(video)):
                packet.pts, packet.dts = (stamp + turn * video.duration for stamp in (packet.pts, packet.dts))
                if stop.wait(max(0, began + float(packet.dts * video.time_base) - time.monotonic())):
                    return
                packet.stream = stream
                out.mux(packet)
            turn += 1
