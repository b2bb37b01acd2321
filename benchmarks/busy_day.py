"""Time the review of a busy day in the running app: python -m benchmarks.busy_day FOLDER

FOLDER has a folder of clips or walk files for each person. Ten people are enrolled from two walks
each. All the other walks are logged for one day, again and again until there are enough, and all as
unknown.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from subprocess import PIPE

import httpx
import psutil
import typer

import gaitpipe
from gaitpipe import Result, Walk
from gaitpipe.gallery import Gallery, Retention

from .timing import cpu_seconds

ENROLLED = 10


def fill(path: Path, people: list[list[Walk]], passes: int) -> None:
    others = [walk for walks in people for walk in walks[2:]]
    record = Result(source="door", decision="unknown", method="auto").record()
    retention = Retention(keep_days=7)
    with Gallery.create_or_open(path) as gallery:
        for number, walks in enumerate(people[:ENROLLED], 1):
            gallery.add_all(f"Person {number}", walks[:2])
        for number, walk in enumerate(islice(cycle(others), passes)):
            copy = replace(walk, source="door", digest=f"pass {number}")
            event = record | {"direction": walk.direction}
            gallery.log.add(event, copy, camera="door", retention=retention)


@contextmanager
def serving(gallery: Path, *options: str) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    """Run the app, and yield a client of it and its process."""
    command = [sys.executable, "-m", "gaitpipe", "serve", "--gallery", str(gallery), "--no-browser"]
    with psutil.Popen([*command, *options], stdout=PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            with httpx.Client(base_url=link, timeout=None, trust_env=False) as app:
                yield app, server
        finally:
            server.terminate()


def wait_for_review(app: httpx.Client) -> None:
    """Wait until the Review page has its groups, which the app works out after it starts."""
    time.sleep(1)
    while "data-stop" not in app.get("review").raise_for_status().text:
        time.sleep(1)


def measure(app: httpx.Client, server: psutil.Process, rounds: int) -> None:
    times: defaultdict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(label: str) -> Iterator[None]:
        start = cpu_seconds(server)
        yield
        times[label].append(cpu_seconds(server) - start)

    with timed("Getting ready after a start"):
        wait_for_review(app)
    for _ in range(rounds):
        with timed("Opening"):
            app.get("review").raise_for_status()
    for _ in range(rounds):
        # The largest group is the slowest. A click lasts until the page has been drawn again.
        group = max(app.get("api/review").json()["groups"], key=lambda each: len(each["events"]))
        confirmation = {
            "events": [event["id"] for event in group["events"]],
            "name": group["suggestions"][0],
        }
        with timed("A click"):
            app.post("api/events/confirm", json=confirmation).raise_for_status()
            app.get("review").raise_for_status()
    for label, each in times.items():
        print(
            f"{label}: {statistics.median(each):.2f} s of the app's CPU time, "
            f"at worst {max(each):.2f}"
        )
    print(f"The app's memory: {server.memory_info().rss / 1e6:.0f} MB")


def main(folder: Path, passes: int = 500, rounds: int = 5) -> None:
    people = [gaitpipe.find_walks(person) for person in sorted(folder.glob("*/"))]
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Path(scratch, "people.db")
        fill(gallery, people, passes)
        with serving(gallery) as (app, server):
            measure(app, server, rounds)


if __name__ == "__main__":
    typer.run(main)
