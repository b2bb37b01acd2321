"""Time gaitpipe on real clips, beside bare decoding and another release, for `benchmarks.speed`."""

import math
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .recordings import KEY_SECONDS, STANDARDS, constant_quality, encode, hallway, read_pass
from .timing import repeated

LOOPED_RATE = 30
LOOPED_SECONDS = 30
HALLWAY_PASSES = 3
DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    print(sum(1 for _ in container.decode(video=0)))
"""
FIND_WALKS = """
import sys
from gaitpipe.pipeline import Pipeline
print(len(Pipeline().run(sys.argv[1]).walks))
"""


class Run(NamedTuple):
    elapsed: float
    cpu: float
    found: float
    """The number of frames or walks."""


def at_full_hd(clip: Path, folder: Path) -> Iterator[Path]:
    """Yield a fixed camera's walk at 1080p: looped, and then in a mostly empty hallway.

    The clip must end with the empty scene. The files are kept in `folder` for later runs.
    """
    pictures = read_pass(clip, LOOPED_RATE)
    once = encode(pictures, constant_quality(LOOPED_RATE), folder / f"{clip.stem}.mp4")
    yield repeated(once, math.ceil(LOOPED_SECONDS * LOOPED_RATE / len(pictures)))

    for standard, key_seconds in product(STANDARDS, KEY_SECONDS):
        yield repeated(hallway(clip, folder, standard, key_seconds), HALLWAY_PASSES)


def time_clips(clips: Sequence[Path], *, against: str | None, rounds: int) -> None:
    """Print a row for each clip. `against` is the Python interpreter of another installation."""
    jobs = [(sys.executable, DECODE), (sys.executable, FIND_WALKS)]
    if against:
        jobs.append((against, FIND_WALKS))
    for clip in clips:
        turns = []
        for _ in range(rounds):
            turns.append([_measure(python, script, clip) for python, script in jobs])
        bare, ours, *others = (Run(*medians) for medians in np.median(turns, axis=0))
        row = f"{clip.name}: {_against(bare, ours)}"
        for other in others:
            row += f"; the other release: {_against(bare, other)}"
        print(row, flush=True)


def _against(bare: Run, run: Run) -> str:
    speeds = f"{bare.elapsed / run.elapsed:.3f}x bare decoding (CPU {bare.cpu / run.cpu:.3f}x)"
    return f"{run.found:.0f} walks in {run.elapsed:.1f} s, {speeds}"


def _measure(python: str, script: str, clip: Path) -> Run:
    """Run a script in a fresh process, so that its start-up counts."""
    started = time.perf_counter()
    spent = _cpu_of_children()
    # Without -P, a gaitpipe in the current folder would be imported in place of the installed one.
    printed = subprocess.check_output([python, "-P", "-c", script, clip])
    return Run(time.perf_counter() - started, _cpu_of_children() - spent, float(printed))


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
