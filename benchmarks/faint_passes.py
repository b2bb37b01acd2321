"""Check that skipping empty scenes finds the walks that a full decoding does.

    python -m benchmarks.faint_passes FOLDER CLIP

The walker of CLIP is painted small and dim into its empty scene, between two key frames 12 s apart.
The recordings are kept in FOLDER.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from gaitpipe.pipeline import Pipeline
from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.decode import open_footage
from gaitpipe.stages.walk import Walk

from .recordings import CAMERA_RATE, STANDARDS, constant_bit_rate, encode, read_pass

KEY_SECONDS = 12
HEIGHTS = 60, 120
"""Pixels."""
CONTRASTS = 16, 24, 40, 100
"""Greys by which the walker is darker than the scene."""
DURATIONS = 1.6, 2.4
"""Seconds in view."""


def recording(
    empty: Gray, walk: Walk, height: int, contrast: int, seconds: float, rng: np.random.Generator
) -> Iterator[Gray]:
    """The pictures from one key frame to the next. The walker crosses in the lower half."""
    scale = height / np.median(walk.boxes[:, 3])
    left = rng.integers(100, 1400)
    top = rng.integers(600, 860)
    begins = rng.uniform(4, 9)
    for number in range(KEY_SECONDS * CAMERA_RATE + 1):
        picture = empty.copy()
        elapsed = number / CAMERA_RATE - begins
        if 0 <= elapsed < min(seconds, walk.end - walk.start):
            index = np.abs(walk.times - walk.start - elapsed).argmin()
            x, y, width, tall = (scale * walk.boxes[index]).round().astype(int)
            cover = cv2.resize(walk.masks[index], (width, tall), interpolation=cv2.INTER_AREA) / 255
            part = picture[top + y : top + y + tall, left + x : left + x + width]
            part[:] = (part - contrast * cover).clip(0, 255).round()
        yield picture


def is_skipped(path: Path) -> bool:
    """A skipped stretch comes as one picture, many times over."""
    pictures = [frame.picture for frame in Pipeline().open(path)]
    distinct = {id(picture) for picture in pictures}
    return len(distinct) < len(pictures) / 2


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--standard", choices=STANDARDS, default="h264")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    empty = read_pass(arguments.clip, CAMERA_RATE)[-1]
    walk = Pipeline().run(arguments.clip).walks[0]
    encoding = constant_bit_rate(arguments.standard, KEY_SECONDS)

    def made(number: int, height: int, contrast: int, seconds: float) -> Path:
        pictures = recording(empty, walk, height, contrast, seconds, np.random.default_rng(number))
        name = f"faint-{arguments.standard}-{height}-{contrast}-{seconds}.mp4"
        return encode(pictures, encoding, arguments.folder / name)

    without_walker = made(0, height=HEIGHTS[0], contrast=0, seconds=0)
    print(f"without a walker, the interval is skipped: {is_skipped(without_walker)}")
    for number, (height, contrast, seconds) in enumerate(product(HEIGHTS, CONTRASTS, DURATIONS)):
        path = made(number, height, contrast, seconds)
        full = sum(isinstance(found, Walk) for found in Pipeline().stream(open_footage(path)))
        ours = len(Pipeline().run(path).walks)
        print(
            f"{height} px, {contrast} greys, {seconds} s: "
            f"{ours} walks, and {full} in a full decoding"
        )


if __name__ == "__main__":
    main()
