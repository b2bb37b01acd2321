"""Measure `watch` on real footage: python benchmarks/watch.py CLIP {delay,cameras,memory}

CLIP shows one person passing a fixed camera. It is played over and over, with the empty scene in between.
`delay` and `cameras` play it at its own pace from a server on loopback, and need a machine that is idle.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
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

RATE = 15
FULL_HD, SMALL = (1920, 1080), (320, 180)
BUSY_SHARE = 0.2
QUIET_LOOP = 2 * RATE
"""Frames of the empty scene that are encoded, each with noise of its own."""


@dataclass(frozen=True)
class Programme:
    """H.264 packets of the pass, and of the empty scene."""

    size: tuple[int, int]
    busy: list[bytes]
    quiet: list[bytes]

    @classmethod
    def of(cls, clip: Path, size: tuple[int, int]) -> "Programme":
        pictures: list[Gray] = []
        for frame in gaitpipe.Pipeline().open(clip):
            if frame.time >= len(pictures) / RATE:
                pictures.append(cv2.resize(frame.picture, size, interpolation=cv2.INTER_AREA))
        scene = np.median(pictures[:: len(pictures) // 9], axis=0)
        noise = np.random.default_rng(0)
        quiet = [
            (scene + noise.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8) for _ in range(QUIET_LOOP)
        ]
        return cls(size, encode(pictures), encode(quiet))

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


def encode(pictures: list[Gray]) -> list[bytes]:
    codec = av.CodecContext.create("libx264", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.height, codec.width = pictures[0].shape
    codec.pix_fmt, codec.time_base, codec.framerate = "yuv420p", Fraction(1, RATE), Fraction(RATE)
    codec.options = {"preset": "veryfast", "crf": "21", "bf": "0", "g": str(QUIET_LOOP)}
    frames = [av.VideoFrame.from_ndarray(np.dstack([each] * 3), "rgb24") for each in pictures]
    return [bytes(packet) for frame in [*frames, None] for packet in codec.encode(frame)]


def start_watching(sources: list[str], gallery: Path) -> psutil.Popen:
    command = [sys.executable, "-m", "gaitpipe", "watch", *sources, "--gallery", str(gallery), "--json"]
    return psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def live(clip: Path, gallery: Path, *, cameras: int, passes: int) -> None:
    programme = Programme.of(clip, FULL_HD)
    loops = max(4, round(len(programme.busy) * (1 / BUSY_SHARE - 1) / QUIET_LOOP))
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
        threading.Thread(target=listen).start()
        finished.wait()
        seconds = passes * (len(programme.busy) + loops * QUIET_LOOP) / RATE
        cores, memory = (sum(watcher.cpu_times()[:2]) - used[0]) / seconds, watcher.memory_info().rss
        watcher.terminate()
        server.shutdown()
    behind = watcher.stderr.read().decode().count("behind")
    busy = passes * len(programme.busy) / RATE / seconds
    print(f"{cameras} x 1080p at {RATE} fps, busy {busy:.0%} of the time")
    print(f"{len(delays)} events for {cameras * passes} passes, and {behind} warnings of dropped frames")
    print(
        f"from a walk's last frame to its event: median {median(delays):.1f} s, longest {max(delays):.1f} s"
    )
    print(f"{cores:.2f} cores and {memory / 1e6:.0f} MB")


def memory(clip: Path, gallery: Path, *, hours: float, passes: int) -> None:
    programme = Programme.of(clip, SMALL)
    loops = round((hours * 3600 * RATE / passes - len(programme.busy)) / QUIET_LOOP)
    watcher = start_watching(["-"], gallery)

    def feed() -> None:
        with suppress(BrokenPipeError), watcher.stdin:
            programme.send(programme.packets(passes=passes, loops=loops), watcher.stdin)

    threading.Thread(target=feed).start()
    sizes = [(json.loads(line)["start"] / 3600, watcher.memory_info().rss) for line in watcher.stdout]
    print(f"{len(sizes)} events for {passes} passes in {hours:g} hours; exit status {watcher.wait()}")
    for hour, size in {int(moment) + 1: size for moment, size in sizes}.items():
        print(f"hour {hour}: {size / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("part", choices=["delay", "cameras", "memory"])
    parser.add_argument("--passes", type=int, help="for each camera; by default 3, or 96 for memory")
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument(
        "--people", default=Path(__file__).parents[1] / "sample_videos/people", help="to enrol"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Path(scratch, "people.db")
        gaitpipe.enroll(args.people, gallery, jobs=1)
        if args.part == "memory":
            memory(args.clip, gallery, hours=args.hours, passes=args.passes or 96)
        else:
            live(args.clip, gallery, cameras=1 if args.part == "delay" else 4, passes=args.passes or 3)


if __name__ == "__main__":
    main()
