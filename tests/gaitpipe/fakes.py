"""Made-up walks, and a pipeline whose "videos" are text files that say what it should do."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from unittest import mock

import numpy as np

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import database
from gaitpipe.inputs import content_digest
from gaitpipe.pipeline import Outcome
from gaitpipe.stages.decode.framing import Framing
from gaitpipe.stages.reason import Reason
from gaitpipe.stages.walk import Walk

ROOT = Path(__file__).parents[2]


def made_up_walk(seed=0, *, start=0.0, frames=12, **changes):
    rng = np.random.default_rng(seed)
    usual = {
        "source": f"clip-{seed}.mp4",
        "digest": f"{seed:064x}",
        "heading": "sideways",
        "mirrored": True,
        "quality": 0.75,
        "extractor": 1,
    }
    return Walk(
        times=start + np.arange(frames) / 10,
        boxes=rng.uniform(1, 100, (frames, 4)),
        masks=tuple(rng.integers(0, 256, (20, 8 + index % 3), np.uint8) for index in range(frames)),
        phase=np.linspace(0.2, 1.4, frames),
        **(usual | changes),
    )


def assert_same_walk(walk, expected):
    for field in {each.name for each in fields(walk)} - {"masks", "source"}:
        assert np.array_equal(getattr(walk, field), getattr(expected, field)), field
    assert all(np.array_equal(*pair) for pair in zip(walk.masks, expected.masks, strict=True))


def answer(walk, name, likeliest):
    """The record of a result that gives a walk this name, or None."""
    from gaitpipe.identification import Candidate, Result

    return Result(
        source=walk.source,
        start=walk.start,
        end=walk.end,
        time=walk.time,
        direction=walk.direction,
        quality=walk.quality,
        decision="match" if name else "unknown",
        subject=name,
        candidates=tuple(Candidate(each, 1 / rank) for rank, each in enumerate(likeliest, start=1)),
        method="auto",
        reason=None if name else Reason("ambiguous", "two people are too close to call"),
    ).record()


def log_pass(gallery, walk, name, *, camera="door", **options):
    return gallery.log.add(answer(walk, name, gallery.people()[:3]), walk, camera=camera, **options)


@dataclass(frozen=True)
class FakePipeline:
    """A clip's text is an order: a number of walks to give, or a way to fail.

    Each run's process id is noted in `.NAME.runs` beside the clip.
    """

    fingerprint: str = "usual"
    background: Path | None = None
    threads: int = 0
    on_frame: object = None
    fps = None
    framing = Framing()
    refines = True

    def corrected(self, outcome):
        return self

    def run(self, path):
        earlier_runs = runs(path)
        with path.with_name(f".{path.name}.runs").open("a") as log:
            log.write(f"{os.getpid()}\n")
        if path.is_dir():
            return Outcome(str(path), reason=Reason("nobody", "a folder"))
        order = path.read_text("utf-8").split()[0]
        if order == "crash":
            os._exit(1)
        if order == "raise":
            raise ZeroDivisionError("oops")
        if order == "stop":
            raise GaitpipeError("the background is missing")
        if order == "threads":
            import cv2

            threads = f"{self.threads} {cv2.getNumThreads()} {os.environ['OMP_NUM_THREADS']}"
            return Outcome("", reason=threads)
        if order == "hang":
            time.sleep(0 if earlier_runs else 120)
            order = "1"
        digest = content_digest(path)
        walks = tuple(
            made_up_walk(index, start=5.0 * index, digest=digest, source=str(path))
            for index in range(int(order))
        )
        return Outcome(str(path), walks, reason=None if walks else Reason("nobody", "nobody moved"))


def write_clips(folder, orders):
    """Write `orders`, a list or a mapping from file names, as clips for `FakePipeline`."""
    if not isinstance(orders, dict):
        orders = {f"{number}.mp4": order for number, order in enumerate(orders)}
    for name, order in orders.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{order} {name}", encoding="utf-8")
    return folder


def runs(clip):
    """Return the id of the process behind each run of a clip."""
    log = clip.with_name(f".{clip.name}.runs")
    return [int(line) for line in log.read_text().split()] if log.exists() else []


@contextmanager
def clock_off_by(days):
    real_time = time.time

    def wrong_time():
        return real_time() + days * 24 * 3600

    with mock.patch("time.time", wrong_time):
        yield


@contextmanager
def full_disk():
    """No gallery that is opened meanwhile can grow, and SQLite says that the disk is full."""
    with mock.patch.object(database, "_SETTINGS", (*database._SETTINGS, "max_page_count = 1")):
        yield


def restore(backup, gallery):
    """Replace a gallery's content while other programs use it."""
    with closing(sqlite3.connect(backup)) as source, closing(sqlite3.connect(gallery)) as target:
        source.backup(target)


def python(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=environment, text=True, **options
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
