"""Measure the delay and the load of `watch`: python benchmarks/watch.py CLIP

CLIP shows one person passing a fixed camera. It is played over and over, with the empty scene in between.
It comes at its own pace from a server on loopback. `watch` gets one core, of an idle Linux machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedIOBase
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import IO

import av
import cv2
import numpy as np
import psutil

import gaitpipe
from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.decode import open_footage

RATE = 15
FULL_HD = 1920, 1080
PEOPLE = Path(__file__).parents[1] / "sample_videos/people"
QUIET_LOOP = 2 * RATE
"""Frames of the empty scene that are encoded, each with noise of its own."""


@dataclass(frozen=True)
class Programme:
    """H.264 packets of the pass, and of the empty scene."""

    size: tuple[int, int]
    busy: list[bytes]
    quiet: list[bytes]

    @classmethod
    def of(cls, clip: Path, size: tuple[int, int], *, crf: int = 21) -> "Programme":
        pictures: list[Gray] = []
        for frame in open_footage(clip):
            if frame.time >= len(pictures) / RATE:
                pictures.append(cv2.resize(frame.picture, size, interpolation=cv2.INTER_AREA))
        scene = np.median(pictures[:: len(pictures) // 9], axis=0)
        noise = np.random.default_rng(0)
        quiet = [
            (scene + noise.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8) for _ in range(QUIET_LOOP)
        ]
        return cls(size, encode(pictures, crf), encode(quiet, crf))

    def packets(self, *, passes: int, loops: int, lead: int = 2) -> Iterator[bytes]:
        """Each pass comes with `loops` of the empty scene, of which `lead` are before it."""
        turn = self.quiet * lead + self.busy + self.quiet * (loops - lead)
        return islice(cycle(turn), passes * len(turn))

    def send(
        self, packets: Iterator[bytes], to: IO[bytes] | BufferedIOBase, *, began: float | None = None
    ) -> None:
        """Write them as MPEG-TS: at their own pace from the moment `began`, or else at full speed."""
        with av.open(to, "w", format="mpegts", options={"flush_packets": "1", "max_delay": "0"}) as out:
            stream = out.add_mux_stream("h264", rate=RATE, width=self.size[0], height=self.size[1])
            for number, data in enumerate(packets):
                if began is not None:
                    time.sleep(max(0, began + number / RATE - time.monotonic()))
                packet = av.Packet(data)
                packet.stream, packet.time_base = stream, Fraction(1, RATE)
                packet.pts = packet.dts = number
                out.mux(packet)


def encode(pictures: list[Gray], crf: int) -> list[bytes]:
    codec = av.CodecContext.create("libx264", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.height, codec.width = pictures[0].shape
    codec.pix_fmt, codec.time_base, codec.framerate = "yuv420p", Fraction(1, RATE), Fraction(RATE)
    codec.options = {"preset": "veryfast", "crf": str(crf), "bf": "0", "g": str(2 * RATE)}
    # The soak benchmark cuts files at every interval, so no other frame may become a key frame.
    codec.options |= {"sc_threshold": "0"}
    frames = [av.VideoFrame.from_ndarray(np.dstack([each] * 3), "rgb24") for each in pictures]
    return [bytes(packet) for frame in [*frames, None] for packet in codec.encode(frame)]


def start_watching(sources: list[str], gallery: Path) -> psutil.Popen:
    command = [sys.executable, "-m", "gaitpipe", "watch", *sources, "--gallery", str(gallery), "--json"]
    return psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def live(programme: Programme, gallery: Path, *, cameras: int, passes: int, share: float) -> None:
    loops = max(4, round(len(programme.busy) * (1 / share - 1) / QUIET_LOOP))
    began: dict[str, float] = {}
    used: list[float] = []
    finished = threading.Barrier(cameras + 1)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = self.path[1:]
            if name in began:
                return
            self.send_response(200)
            self.end_headers()
            used.append(sum(watcher.cpu_times()[:2]))
            began[name] = time.monotonic()
            packets = programme.packets(
                passes=passes, loops=loops, lead=2 + int(name) * (loops - 3) // cameras
            )
            programme.send(packets, self.wfile, began=began[name])
            finished.wait()

        def log_message(self, *_: object) -> None:
            pass

    delays: list[float] = []

    def listen() -> None:
        for line in watcher.stdout:
            event = json.loads(line)
            delays.append(time.monotonic() - began[event["camera"]] - event["end"])

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever).start()
        watcher = start_watching(
            [f"{n}=http://127.0.0.1:{server.server_port}/{n}" for n in range(cameras)], gallery
        )
        watcher.cpu_affinity(watcher.cpu_affinity()[:1])
        threading.Thread(target=listen).start()
        finished.wait()
        seconds = passes * (len(programme.busy) + loops * QUIET_LOOP) / RATE
        cores, memory = (sum(watcher.cpu_times()[:2]) - used[0]) / seconds, watcher.memory_info().rss
        watcher.terminate()
        server.shutdown()
    behind = watcher.stderr.read().decode().count("behind")
    busy = passes * len(programme.busy) / RATE / seconds
    print(f"{cameras} x 1080p at {RATE} fps, busy {busy:.0%} of the time")
    print(f"{len(delays)} events for {cameras * passes} passes, and {behind} cameras that dropped frames")
    print(
        f"from a walk's last frame to its event: median {median(delays):.1f} s, longest {max(delays):.1f} s"
    )
    print(f"{cores:.2f} cores and {memory / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--cameras", type=int, default=1)
    parser.add_argument("--passes", type=int, default=3, help="for each camera")
    parser.add_argument(
        "--busy", type=float, default=0.2, help="the share of the time that someone is in view"
    )
    parser.add_argument("--crf", type=int, default=21, help="higher is more compressed")
    parser.add_argument("--people", default=PEOPLE, help="to enrol")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Path(scratch, "people.db")
        gaitpipe.enroll(args.people, gallery, jobs=1)
        programme = Programme.of(args.clip, FULL_HD, crf=args.crf)
        live(programme, gallery, cameras=args.cameras, passes=args.passes, share=args.busy)


if __name__ == "__main__":
    main()
