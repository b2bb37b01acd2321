"""Time gaitpipe on real clips, beside bare decoding and another release, for `benchmarks.speed`."""

import math
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np

from gaitpipe.stages.arrays import Gray

from .timing import joined, repeated

FULL_HD = 1920, 1080
RATE = 30
LOOPED_SECONDS = 30
"""Long enough for the start, in which the stages wait for the decoder, to matter little."""
HALLWAY_SECONDS = 150
"""At least. The first and last stretches of a file are always decoded, which a long one doesn't notice."""
SENSOR_NOISE = 2.5
"""The standard deviation, in greys."""
HALLWAYS = ((2, 0.94), (2, 0.99), (12, 0.94))
"""The seconds between key frames, and the share of the time for which the scene is empty."""
MEASURE = """
import av, sys, time
from gaitpipe.pipeline import Pipeline

def decode(path):
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))

work = decode if sys.argv[1] == "decode" else lambda path: len(Pipeline().run(path).walks)
for path in sys.argv[2:]:
    wall, cpu = time.perf_counter(), time.process_time()
    count = work(path)
print(time.perf_counter() - wall, time.process_time() - cpu, count)
"""
WARM_UP = Path(__file__).parents[1] / "sample_videos/probes/walker-a.mp4"
"""It is read first and pays for the imports, which a long recording wouldn't notice."""


def at_full_hd(clip: Path, folder: Path) -> Iterator[Path]:
    """Yield a pass of a fixed camera at 1080p: looped, and then as a hallway that is mostly empty.

    The clip must end with the empty scene. The files are kept in `folder` for later runs.
    """
    with av.open(clip) as source:
        pictures = [frame.to_ndarray(format="yuv420p") for frame in source.decode(video=0)]
    seconds = len(pictures) / RATE
    yield repeated(_encoded(pictures, folder / f"{clip.stem}.mp4"), math.ceil(LOOPED_SECONDS / seconds))

    for interval, empty in HALLWAYS:
        # The pass begins between two key frames, and the empty scene has two that differ by their noise.
        visit = chain(repeat(pictures[-1], RATE // 2), pictures, repeat(pictures[-1]))
        busy_seconds, quiet_seconds = (interval * math.ceil(each / interval) for each in (seconds + 1, 4))
        busy, quiet = (folder / f"{clip.stem}-{name}-{interval}.mp4" for name in ("busy", "quiet"))
        _encoded(islice(visit, busy_seconds * RATE), busy, interval)
        _encoded(repeat(pictures[-1], quiet_seconds * RATE), quiet, interval)
        loops = round((seconds / (1 - empty) - busy_seconds) / quiet_seconds)
        pieces = [quiet] * (loops // 2) + [busy] + [quiet] * (loops - loops // 2)
        pieces *= math.ceil(HALLWAY_SECONDS * (1 - empty) / seconds)
        yield joined(pieces, folder / f"{clip.stem}-{empty:.0%}-empty-keys-{interval}s.mp4")


def _encoded(pictures: Iterable[Gray], path: Path, key_seconds: int | None = None) -> Path:
    """With `key_seconds`, they are encoded as by a camera: with sensor noise, and without B-frames."""
    if path.exists():
        return path
    options = {"preset": "veryfast", "crf": "20"}
    if key_seconds:
        options["x264-params"] = f"keyint={key_seconds * RATE}:scenecut=0:bframes=0"
    rng, (width, height) = np.random.default_rng(0), FULL_HD
    grain = rng.normal(0, SENSOR_NOISE if key_seconds else 0, 2 * width * height).round().astype(np.int8)
    with av.open(draft := path.with_suffix(".draft"), "w", format="mp4") as out:
        stream = out.add_stream("libx264", rate=RATE, options=options)
        stream.codec_context.width, stream.codec_context.height = FULL_HD
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(picture, "yuv420p").reformat(*FULL_HD, interpolation="BICUBIC")
            planes = frame.to_ndarray().copy()
            noise = grain[rng.integers(width * height) :][: width * height].reshape(height, width)
            planes[:height] = cv2.add(planes[:height], noise, dtype=cv2.CV_8U)
            out.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        out.mux(stream.encode())
    return draft.rename(path)


def time_clips(clips: Sequence[Path], *, against: str | None, rounds: int) -> None:
    """Print a row for each clip. `against` is the Python interpreter of another installation."""
    jobs = [(sys.executable, "decode"), (sys.executable, "walks")] + [(against, "walks")] * bool(against)
    for clip in clips:
        turns = [[_measure(python, work, clip) for python, work in jobs] for _ in range(rounds)]
        bare, ours, *theirs = np.median(turns, axis=0)
        row = f"{clip.name}: {ours[2]:.0f} walks, {_ratios(bare, ours)} of bare decoding's speed"
        for other in theirs:
            row += f"; {_ratios(ours, other)} of the other release's time, with {other[2]:.0f} walks"
        print(row, flush=True)


def _ratios(first: Sequence[float], second: Sequence[float]) -> str:
    return f"{first[0] / second[0]:.2f}x (CPU {first[1] / second[1]:.2f}x)"


def _measure(python: str, work: str, clip: Path) -> list[float]:
    """Have that Python decode a clip or find its walks. Return the elapsed time, the CPU time and a count."""
    # Without -P, a gaitpipe in the current folder would be imported in place of the installed one.
    printed = subprocess.check_output([python, "-P", "-c", MEASURE, work, WARM_UP, clip])
    return list(map(float, printed.split()))
