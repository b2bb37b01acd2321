"""Time gaitpipe beside bare decoding and the usual OpenCV recipe: python -m benchmarks.speed FOLDER

Synthetic clips are rendered into FOLDER once. With --clips or --full-hd, real ones are timed
instead. Every figure is a ratio of runs taken in turn, on Linux.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import gaitpipe
from gaitpipe.simulator import Camera, Person, Scene, Walker, write_video

from .real_clips import at_full_hd, time_clips
from .timing import in_turn, peak_megabytes, repeated

FULL_HD = Camera((1920, 1080), distance=9, coverage=4.2)
SAMPLES = Path(__file__).parents[1] / "sample_videos"
PROBE = SAMPLES / "probes/walker-a.mp4"
GAITPIPE = [sys.executable, "-m", "gaitpipe"]


def busy_clip(folder: Path, seconds: int = 60) -> Path:
    path = folder / f"busy-{seconds}.mp4"
    if not path.exists():
        to_and_fro = Walker(Person(), [(-3.0, 0.0), (3.0, 0.0)] * 8)
        scene = Scene([to_and_fro], FULL_HD, duration=seconds, noise=2.1)
        # Later runs use it again, so it must not be there half made.
        draft = path.with_suffix(".draft")
        write_video((take.picture for take in scene.film(30)), draft, fps=30, crf=20)
        draft.rename(path)
    return path


def opencv_recipe(clip: Path) -> None:
    capture = cv2.VideoCapture(str(clip))
    subtractor = cv2.createBackgroundSubtractorMOG2()
    while True:
        has_picture, picture = capture.read()
        if not has_picture:
            break
        mask = subtractor.apply(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
        for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
            mask = cv2.morphologyEx(mask, operation, np.ones((3, 3), np.uint8))
        cv2.connectedComponentsWithStats(mask)


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)


def recipe(folder: Path) -> None:
    busy = busy_clip(folder)
    theirs, ours = in_turn(lambda: opencv_recipe(busy), lambda: gaitpipe.find_walks(busy), rounds=1)
    print(f"walker always in view: {theirs / ours:.1f}x the OpenCV recipe")


def jobs(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        clips = Path(scratch, "clips")
        out = Path(scratch, "out")
        clips.mkdir()
        for number in range(8):
            shutil.copy(busy_clip(folder, 20), clips / f"{number}.mp4")

        def process(jobs: int) -> None:
            shutil.rmtree(out, ignore_errors=True)
            cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:jobs]))
            run("taskset", "-c", cores, *GAITPIPE, "process", clips, "--out", out, "--jobs", jobs)

        one, two = in_turn(lambda: process(1), lambda: process(2), rounds=2)
    print(f"--jobs 2: {one / two:.2f}x one job on one core")


def memory(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        clips = busy_clip(folder), repeated(busy_clip(folder), 10)
        short, long = (peak_megabytes("process", clip, "--out", out) for clip in clips)
    print(f"peak memory: {short:.0f} MB; ten times the length: {long / short:.2f}x")


def gallery_of(people: int, folder: Path) -> Path:
    """Two short walks a person. Only their number matters here, so a few are used many times."""
    path = folder / f"{people}.db"
    if not path.exists():
        walks = gaitpipe.find_walks(SAMPLES / "people")
        with gaitpipe.Gallery.create_or_open(path.with_suffix(".draft")) as gallery:
            for number in range(2 * people):
                walk = walks[number % len(walks)]
                first = number % 47
                part = slice(first, first + 30, 3)
                arrays = {
                    name: getattr(walk, name)[part] for name in ("times", "boxes", "masks", "phase")
                }
                gallery.add(f"walker-{number // 2}", replace(walk, digest=str(number), **arrays))
            # This makes the embeddings, which the gallery keeps.
            gaitpipe.Identifier(gallery)
        path.with_suffix(".draft").rename(path)
    return path


def start_up(folder: Path) -> None:
    gallery = gallery_of(100, folder)
    imports, ours = in_turn(
        lambda: run(sys.executable, "-c", "import av, cv2, sklearn.base"),
        lambda: run(*GAITPIPE, "identify", PROBE, "--gallery", gallery),
        rounds=7,
    )
    print(
        "cold identify against 100 people: "
        f"{ours / imports:.2f}x importing av, cv2 and sklearn.base"
    )


class Costs(NamedTuple):
    search_seconds: float
    megabytes: float
    enrol_seconds: float


def costs_of(path: Path, walk: gaitpipe.Walk) -> Costs:
    """What it takes to search the gallery at `path` for a walk, and to enrol someone in it."""
    with gaitpipe.Gallery.open(path) as gallery:
        identifier = gaitpipe.Identifier(gallery)
    (search_seconds,) = in_turn(partial(identifier.identify, walk), rounds=21)
    megabytes = peak_megabytes("identify", PROBE, "--gallery", path)
    enrol = partial(run, *GAITPIPE, "enroll", PROBE, "--gallery", path, "--name", "new")
    remove = partial(run, *GAITPIPE, "gallery", "remove", "new", "--gallery", path)
    enrol_seconds, _ = in_turn(enrol, remove)
    return Costs(search_seconds, megabytes, enrol_seconds)


def scale(folder: Path) -> None:
    walk = gaitpipe.find_walks(SAMPLES / "people")[0]
    small = costs_of(gallery_of(1000, folder), walk)
    large = costs_of(gallery_of(10_000, folder), walk)
    print(
        "10,000 people against 1,000: "
        f"search {large.search_seconds / small.search_seconds:.1f}x, "
        f"memory {large.megabytes / small.megabytes:.1f}x, "
        f"enrol {large.enrol_seconds / small.enrol_seconds:.2f}x"
    )


MEASURES = {each.__name__: each for each in (recipe, jobs, memory, start_up, scale)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=MEASURES, action="append")
    parser.add_argument(
        "--clips", type=Path, nargs="+", default=[], help="real clips, timed as they are"
    )
    parser.add_argument(
        "--full-hd", type=Path, help="a real pass, timed at 1080p: looped, and in a hallway"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often each real clip is timed")
    parser.add_argument(
        "--against", help="the Python of another release of gaitpipe, to time on the clips"
    )
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.full_hd:
        arguments.clips = [*at_full_hd(arguments.full_hd, arguments.folder), *arguments.clips]
    if arguments.clips:
        time_clips(arguments.clips, against=arguments.against, rounds=arguments.rounds)
        return
    for name in arguments.only or MEASURES:
        MEASURES[name](arguments.folder)


if __name__ == "__main__":
    main()
