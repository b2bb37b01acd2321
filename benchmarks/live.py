"""Measure the delay and the load of `watch`: python -m benchmarks.live FOLDER CLIP

CLIP shows one person passing a fixed camera, and is made into a 1080p recording in FOLDER. A server
on loopback plays it at its own pace for each camera. `watch` gets one core, of an idle Linux
machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedIOBase
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import av
import psutil

import gaitpipe

from .recordings import CAMERA_RATE, KEY_SECONDS, STANDARDS, hallway
from .timing import cpu_seconds, peak_megabytes_in

PEOPLE = Path(__file__).parents[1] / "sample_videos/people"
START = 30
"""Seconds in which `watch` may still be catching up, since all cameras connect at once."""
CLEARANCE = 8
"""Seconds between the middle of the walk and the start or the end of any camera's footage."""


class Playback:
    """Plays a recording in a loop. Each camera starts at another key frame, to spread the walks."""

    def __init__(self, recording: Path, *, cameras: int, passes: int) -> None:
        self._recording = recording
        with av.open(recording) as source:
            packets = [packet for packet in source.demux(video=0) if packet.size]
        self._packets = [(bytes(packet), packet.is_keyframe) for packet in packets]
        self.seconds = passes * len(packets) / CAMERA_RATE
        keys = [
            number
            for number, packet in enumerate(packets)
            if packet.is_keyframe and abs(number - len(packets) / 2) > CLEARANCE * CAMERA_RATE
        ]
        self._starts = [keys[camera * len(keys) // cameras] for camera in range(cameras)]
        self.began: dict[int, float] = {}
        """When each camera's footage began, by the monotonic clock."""

    def send(self, camera: int, to: BufferedIOBase) -> None:
        options = {"flush_packets": "1", "max_delay": "0"}
        with (
            av.open(self._recording) as source,
            av.open(to, "w", format="mpegts", options=options) as out,
        ):
            stream = out.add_stream_from_template(source.streams.video[0])
            # Cameras' key frames don't come at the same moment.
            self.began[camera] = time.monotonic() + min(KEY_SECONDS) * camera / len(self._starts)
            for number, (data, is_keyframe) in enumerate(self._footage(camera)):
                time.sleep(max(0, self.began[camera] + number / CAMERA_RATE - time.monotonic()))
                packet = av.Packet(data)
                packet.stream = stream
                packet.is_keyframe = is_keyframe
                packet.time_base = Fraction(1, CAMERA_RATE)
                packet.pts = packet.dts = number
                out.mux(packet)

    def _footage(self, camera: int) -> Iterator[tuple[bytes, bool]]:
        start = self._starts[camera]
        return islice(cycle(self._packets), start, start + round(self.seconds * CAMERA_RATE))


def serve(playback: Playback, finished: threading.Barrier) -> ThreadingHTTPServer:
    """Serve each camera once, at /NUMBER. Its connection stays open until all have `finished`."""

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            camera = int(self.path[1:])
            if camera not in playback.began:
                self.send_response(200)
                self.end_headers()
                playback.send(camera, self.wfile)
                finished.wait()

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = finished.parties

    server = Server(("127.0.0.1", 0), Camera)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def measure(recording: Path, gallery: Path, *, cameras: int, passes: int) -> None:
    playback = Playback(recording, cameras=cameras, passes=passes)
    finished = threading.Barrier(cameras + 1)
    port = serve(playback, finished).server_port
    sources = [f"{camera}=http://127.0.0.1:{port}/{camera}" for camera in range(cameras)]
    core = str(psutil.Process().cpu_affinity()[0])
    command = ["taskset", "-c", core, sys.executable, "-m", "gaitpipe", "watch", *sources]
    command += ["--gallery", str(gallery), "--json"]
    watcher = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    early: list[float] = []
    later: list[float] = []

    def listen() -> None:
        for event in map(json.loads, watcher.stdout):
            delays = early if event["end"] < START else later
            began = playback.began[int(event["camera"])]
            delays.append(time.monotonic() - began - event["end"])

    threading.Thread(target=listen).start()
    finished.wait()
    cores = cpu_seconds(watcher) / playback.seconds
    peak = peak_megabytes_in(Path(f"/proc/{watcher.pid}/status").read_text())
    watcher.terminate()
    behind = watcher.stderr.read().count("behind")
    print(f"{cameras} x {recording.name}, for {playback.seconds:.0f} s")
    events = len(early) + len(later)
    print(f"{events} events for {cameras * passes} walks; {behind} cameras dropped frames")
    for when, delays in ((f"in the first {START} s", early), ("later", later)):
        if delays:
            figures = f"median {median(delays):.1f} s, longest {max(delays):.1f} s"
            print(f"from a walk's end to its event, {when}: {figures}")
    print(f"{cores:.2f} cores, and at most {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--cameras", type=int, default=24)
    parser.add_argument("--passes", type=int, default=2, help="for each camera")
    parser.add_argument("--standard", choices=STANDARDS, default="h264")
    parser.add_argument(
        "--keys", type=int, choices=KEY_SECONDS, default=2, help="seconds between key frames"
    )
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    recording = hallway(arguments.clip, arguments.folder, arguments.standard, arguments.keys)
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Path(scratch, "people.db")
        gaitpipe.enroll(PEOPLE, gallery, jobs=1)
        measure(recording, gallery, cameras=arguments.cameras, passes=arguments.passes)


if __name__ == "__main__":
    main()
