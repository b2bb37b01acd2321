"""Make 1080p recordings of a real pass, as a camera would, for the speed benchmarks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np

from gaitpipe.stages.arrays import Gray

WIDTH = 1920
HEIGHT = 1080
SENSOR_NOISE = 2.5
"""The standard deviation, in greys."""
CAMERA_RATE = 15
"""Frames a second."""
BIT_RATE = 4000
"""Kilobits a second."""
STANDARDS = "h264", "h265"
KEY_SECONDS = 2, 12
EMPTY_SHARE = 0.94
"""The share of a hallway's recording in which nobody is in view."""


@dataclass(frozen=True)
class Encoding:
    codec: str
    rate: int
    options: dict[str, str]
    noise: float = 0


def constant_quality(rate: int) -> Encoding:
    """As a phone or an editor writes it, with B-frames."""
    return Encoding("libx264", rate, {"preset": "veryfast", "crf": "20"})


def constant_bit_rate(standard: str, key_seconds: int) -> Encoding:
    """As a camera writes it, in `h264` or `h265`: with sensor noise, and without B-frames."""
    settings = f"bitrate={BIT_RATE}:vbv-maxrate={BIT_RATE}:vbv-bufsize={BIT_RATE}"
    settings += f":keyint={key_seconds * CAMERA_RATE}:scenecut=0:bframes=0"
    if standard == "h264":
        options = {"preset": "veryfast", "x264-params": settings}
        return Encoding("libx264", CAMERA_RATE, options, SENSOR_NOISE)
    options = {"preset": "superfast", "x265-params": f"{settings}:open-gop=0:log-level=none"}
    return Encoding("libx265", CAMERA_RATE, options, SENSOR_NOISE)


def read_pass(clip: Path, rate: int) -> list[Gray]:
    """A clip's pictures at 1080p and at most `rate` a second, each as its YUV planes."""
    pictures: list[Gray] = []
    with av.open(clip) as source:
        stride = max(round((source.streams.video[0].guessed_rate or rate) / rate), 1)
        for frame in islice(source.decode(video=0), 0, None, stride):
            large = frame.reformat(WIDTH, HEIGHT, "yuv420p", interpolation="BICUBIC")
            pictures.append(large.to_ndarray())
    return pictures


def hallway(clip: Path, folder: Path, standard: str, key_seconds: int) -> Path:
    """A camera's recording with one pass in its middle. The clip must end with the empty scene."""
    visit = read_pass(clip, CAMERA_RATE)
    interval = max(KEY_SECONDS) * CAMERA_RATE  # frames between the rarest key frames
    intervals = round(len(visit) / (1 - EMPTY_SHARE) / interval)
    # Everything from the key frame before a pass must be decoded. To be fair, the pass begins a
    # little later in its interval than it would on average.
    before = interval * (intervals // 2) + interval // 2 + CAMERA_RATE
    empty = visit[-1]
    pictures = islice(chain(repeat(empty, before), visit, repeat(empty)), intervals * interval)
    path = folder / f"{clip.stem}-{standard}-keys-{key_seconds}s.mp4"
    return encode(pictures, constant_bit_rate(standard, key_seconds), path)


def encode(pictures: Iterable[Gray], encoding: Encoding, path: Path) -> Path:
    """Write the pictures to `path`, unless an earlier run has left that file."""
    if path.exists():
        return path
    draft = path.with_suffix(".draft")
    with av.open(draft, "w", format="mp4") as out:
        stream = out.add_stream(encoding.codec, rate=encoding.rate, options=encoding.options)
        assert isinstance(stream, av.VideoStream)
        stream.width = WIDTH
        stream.height = HEIGHT
        # Like a camera, it then makes each picture of one slice.
        stream.thread_type = "FRAME"
        for planes in _with_noise(pictures, encoding.noise):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        out.mux(stream.encode())
    return draft.rename(path)


def _with_noise(pictures: Iterable[Gray], deviation: float) -> Iterator[Gray]:
    rng = np.random.default_rng(0)
    pixels = WIDTH * HEIGHT
    grain = rng.normal(0, deviation, 2 * pixels).round().astype(np.int8)
    for picture in pictures:
        # A random stretch of one long grain is far quicker than new noise for each picture.
        start = rng.integers(pixels)
        noise = grain[start : start + pixels].reshape(HEIGHT, WIDTH)
        planes = picture.copy()
        planes[:HEIGHT] = cv2.add(planes[:HEIGHT], noise, dtype=cv2.CV_8U)
        yield planes
