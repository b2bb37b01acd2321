"""Footage for the soak benchmark: one pass of a fixed camera, and the empty scene in between."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from io import BufferedIOBase
from itertools import cycle, islice
from pathlib import Path
from typing import IO

import av
import cv2
import numpy as np

from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.decode import open_footage

RATE = 15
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
            (scene + noise.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8)
            for _ in range(QUIET_LOOP)
        ]
        return cls(size, encode(pictures, crf), encode(quiet, crf))

    def packets(self, *, passes: int, loops: int, lead: int = 2) -> Iterator[bytes]:
        """Each pass comes with `loops` of the empty scene, of which `lead` are before it."""
        turn = self.quiet * lead + self.busy + self.quiet * (loops - lead)
        return islice(cycle(turn), passes * len(turn))

    def send(
        self,
        packets: Iterator[bytes],
        to: IO[bytes] | BufferedIOBase,
        *,
        began: float | None = None,
    ) -> None:
        """Write them as MPEG-TS, at their own pace from the moment `began`, or else at once."""
        options = {"flush_packets": "1", "max_delay": "0"}
        width, height = self.size
        with av.open(to, "w", format="mpegts", options=options) as out:
            stream = out.add_mux_stream("h264", rate=RATE, width=width, height=height)
            for number, data in enumerate(packets):
                if began is not None:
                    time.sleep(max(0, began + number / RATE - time.monotonic()))
                packet = av.Packet(data)
                packet.stream = stream
                packet.time_base = Fraction(1, RATE)
                packet.pts = packet.dts = number
                out.mux(packet)


def encode(pictures: list[Gray], crf: int) -> list[bytes]:
    codec = av.CodecContext.create("libx264", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.height, codec.width = pictures[0].shape
    codec.pix_fmt = "yuv420p"
    codec.time_base = Fraction(1, RATE)
    codec.framerate = Fraction(RATE)
    codec.options = {"preset": "veryfast", "crf": str(crf), "bf": "0", "g": str(2 * RATE)}
    # The soak benchmark cuts files at every interval, so no other frame may become a key frame.
    codec.options |= {"sc_threshold": "0"}
    frames = [av.VideoFrame.from_ndarray(np.dstack([each] * 3), "rgb24") for each in pictures]
    packets = []
    for frame in [*frames, None]:  # None flushes the encoder
        packets += [bytes(packet) for packet in codec.encode(frame)]
    return packets
