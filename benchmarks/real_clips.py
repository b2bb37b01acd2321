"""Time gaitpipe on real clips, beside bare decoding and another release, for `benchmarks.speed`."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import av
from av.video.frame import PictureType

from .timing import bare_decoding, in_turn, peak_megabytes, repeated

LOOPED_SECONDS = 30
"""Long enough for the start, in which the stages wait for the decoder, to matter little."""
WORKER = """
import sys
from gaitpipe.pipeline import Pipeline
for line in sys.stdin:
    print(len(Pipeline().run(line.rstrip("\\n")).walks), flush=True)
"""


def at_full_hd(clip: Path, folder: Path) -> Path:
    """The clip scaled to 1080p and looped, encoded as the synthetic clips are."""
    path = folder / f"{clip.stem}-1080p.mp4"
    with av.open(clip) as source, av.open(path, "w") as out:
        rate = source.streams.video[0].guessed_rate
        assert rate
        stream = out.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "20"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        count = 0
        for frame in source.decode(video=0):
            larger = frame.reformat(1920, 1080, "yuv420p", interpolation="BICUBIC")
            larger.pts, larger.time_base, larger.pict_type = count, 1 / rate, PictureType.NONE
            out.mux(stream.encode(larger))
            count += 1
        out.mux(stream.encode())
    return repeated(path, math.ceil(LOOPED_SECONDS * rate / count))


def time_clips(clips: Sequence[Path], *, against: str | None) -> None:
    """Print a row for each clip. `against` is the Python interpreter of another installation."""
    with ExitStack() as stack:
        releases = [stack.enter_context(_release(python)) for python in (sys.executable, against) if python]
        for clip in clips:
            # This first run also pays for the imports, which a long recording wouldn't notice.
            walks = [count_walks(clip) for count_walks in releases]
            bare, ours, *theirs = in_turn(*(partial(job, clip) for job in (bare_decoding, *releases)))
            with tempfile.TemporaryDirectory() as out:
                peak = peak_megabytes("process", clip, "--out", out)
            row = f"{clip.name}: {bare / ours:.2f}x bare decoding, {peak:.0f} MB, walks found: {walks[0]}"
            if theirs:
                row += f"; {ours / theirs[0]:.2f} of the time of the other release, which finds {walks[1]}"
            print(row, flush=True)


@contextmanager
def _release(python: str) -> Iterator[Callable[[Path], int]]:
    """A function that has that Python's gaitpipe count the walks in a clip."""
    # Without -P, a gaitpipe in the current folder would be imported in place of the installed one.
    command = [python, "-P", "-c", WORKER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def count_walks(clip: Path) -> int:
            assert worker.stdin
            assert worker.stdout
            print(clip, file=worker.stdin, flush=True)
            return int(worker.stdout.readline())

        yield count_walks
