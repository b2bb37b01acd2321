"""Erase people in the running app, after a busy week: python -m benchmarks.erasing FOLDER

FOLDER has a folder of clips or walk files for each person. Ten people are enrolled from two walks
each. Everyone's other walks are logged again and again, and are kept with a picture. Those of the
enrolled are named every other time. While people are erased, the app reads new videos in a watched
folder, and another program logs five events a second. One person is erased for every two videos,
which are the samples' unless `--recordings` gives a folder of others, with one walk in each.
"""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np
import typer

import gaitpipe
from gaitpipe import Result, Walk
from gaitpipe.gallery import Gallery, Retention

from .busy_day import ENROLLED, serving, wait_for_review

SAMPLES = Path(__file__).parents[1] / "sample_videos/people"
ERASED = 5
DAYS = 7
UNKNOWN = Result(source="door", decision="unknown", method="auto").record()


def picture(seed: int) -> bytes:
    """Blurred noise, as large as a camera's picture of a walker."""
    noise = np.random.default_rng(seed).integers(256, size=(320, 240, 3), dtype=np.uint8)
    blurred = cv2.blur(noise, (5, 5))
    _, jpeg = cv2.imencode(".jpg", blurred, (cv2.IMWRITE_JPEG_QUALITY, 85))
    return jpeg.tobytes()


def log(gallery: Gallery, walk: Walk, number: int, **answer: object) -> None:
    gallery.log.add(
        UNKNOWN | {"direction": walk.direction} | answer,
        replace(walk, source="hall", digest=f"pass {number}"),
        camera="hall",
        retention=Retention(keep_days=DAYS),
        picture=picture(number),
    )


def fill(path: Path, people: list[list[Walk]], passes: int) -> None:
    names = [f"Person {number}" for number in range(len(people))]
    others = []
    for name, walks in zip(names, people, strict=True):
        others += [(name, walk) for walk in walks[2:]]
    with Gallery.create_or_open(path) as gallery, gallery.transaction():
        for name, walks in zip(names[:ENROLLED], people, strict=False):
            gallery.add_all(name, walks[:2])
        for number, (name, walk) in enumerate(islice(cycle(others), passes)):
            filmed = datetime.now().astimezone() - timedelta(days=DAYS * (1 - number / passes))
            subject = name if number % 2 else None
            log(gallery, walk, number, time=filmed.isoformat(), subject=subject)


@contextmanager
def repeating(step: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `step` on another thread, with a pause of so many seconds before each call."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def erase_while_watching(app: httpx.Client, door: Path, videos: list[Path]) -> list[float]:
    """Return how long each erasure took. Each comes as the camera logs one of two new videos."""

    def walks_logged() -> int:
        cameras = app.get("api/live").json()["cameras"]
        return cameras[0]["walks"]

    def wait_for_walks(count: int) -> None:
        deadline = time.monotonic() + 300
        while walks_logged() < count:
            if time.monotonic() > deadline:
                raise TimeoutError("The camera has stopped logging.")
            time.sleep(0.5)

    seconds = []
    for number in range(len(videos) // 2):
        app.get("review").raise_for_status()
        for index in (2 * number, 2 * number + 1):
            shutil.copyfile(videos[index], door / f"{index}.mp4")
        wait_for_walks(2 * number + 1)
        start = time.perf_counter()
        app.post("api/people/erase", json={"names": [f"Person {number}"]}).raise_for_status()
        seconds.append(time.perf_counter() - start)
        wait_for_walks(2 * number + 2)
    return seconds


def confirm_a_group(app: httpx.Client) -> None:
    """This takes the most memory, since it compares the latest unknown walks with each other."""
    group = max(app.get("api/review").json()["groups"], key=lambda each: len(each["events"]))
    confirmation = {
        "events": [event["id"] for event in group["events"]],
        "name": "New",
        "agreed": True,
    }
    app.post("api/events/confirm", json=confirmation).raise_for_status()


def main(folder: Path, passes: int = 3500, recordings: Path = SAMPLES) -> None:
    videos = sorted(recordings.rglob("*.mp4"))[: 2 * ERASED]
    people = [gaitpipe.find_walks(person) for person in sorted(folder.glob("*/"))]
    any_walk = people[0][0]
    waits: list[float] = []
    memory: list[int] = []
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "people.db")
        door = Path(scratch, "door")
        door.mkdir()
        fill(path, people, passes)
        print(f"{passes} kept walks with their pictures: {path.stat().st_size / 1e6:.0f} MB")

        def log_from_outside() -> None:
            start = time.perf_counter()
            with Gallery.open(path) as gallery:
                log(gallery, any_walk, passes + len(waits), subject=f"Person {ENROLLED - 1}")
            waits.append(time.perf_counter() - start)

        options = "--watch", str(door), "--keep-days", str(DAYS), "--keep-pictures"
        with (
            serving(path, *options) as (app, server),
            repeating(lambda: memory.append(server.memory_info().rss), 0.02),
        ):
            wait_for_review(app)
            with repeating(log_from_outside, 0.2):
                seconds = erase_while_watching(app, door, videos)
            watching = max(memory)
            confirm_a_group(app)
        with Gallery.open(path) as gallery:
            watched = sum(event.camera != "hall" for event in gallery.log.events())

    print(f"Erasing a person: {np.median(seconds):.2f} s, at worst {max(seconds):.2f}")
    print(f"The app's camera logged {watched} walks from {len(videos)} videos")
    print(f"Logging from outside: {np.median(waits):.2f} s, at worst {max(waits):.2f}")
    print(f"The app's peak memory while watching: {watching / 1e6:.0f} MB")
    print(f"With a group confirmed after that: {max(memory) / 1e6:.0f} MB")


if __name__ == "__main__":
    typer.run(main)
