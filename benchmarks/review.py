"""Time the review of a busy day in the running app: python benchmarks/review.py FOLDER

FOLDER has a folder of clips or walk files for each person. Ten people are enrolled from two walks each. All
the other walks are logged for one day, again and again until there are enough, and all as unknown.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

import gaitpipe
from gaitpipe.gallery import Gallery, Retention
from gaitpipe.identification import Result
from gaitpipe.stages.walk import Walk

ENROLLED = 10


def fill(path: Path, people: list[list[Walk]], passes: int) -> None:
    others = [walk for walks in people for walk in walks[2:]]
    record = Result(source="door", decision="unknown", method="auto").record()
    with Gallery.create_or_open(path) as gallery:
        for number, walks in enumerate(people[:ENROLLED], 1):
            gallery.add_all(f"Person {number}", walks[:2])
        for number, walk in enumerate(islice(cycle(others), passes)):
            gallery.log(
                record | {"direction": walk.direction},
                replace(walk, source="door", digest=f"pass {number}"),
                camera="door",
                retention=Retention(keep=path.with_name("kept")),
            )


@contextmanager
def timed(times: list[tuple[float, float]], server: psutil.Process) -> Iterator[None]:
    """Note the seconds that pass, and the app's CPU seconds."""
    start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    yield
    times.append((time.perf_counter() - start, sum(server.cpu_times()[:2]) - cpu))


def measure(app: httpx.Client, server: psutil.Process, rounds: int) -> None:
    times: dict[str, list[tuple[float, float]]] = {
        "Getting ready after a start": [],
        "Opening": [],
        "A click": [],
    }
    with timed(times["Getting ready after a start"], server):
        time.sleep(1)
        while "data-stop" not in app.get("review").raise_for_status().text:
            time.sleep(1)
    for _ in range(rounds):
        with timed(times["Opening"], server):
            app.get("review").raise_for_status()
    for _ in range(rounds):
        # The largest group is the slowest. A click lasts until the page has been drawn again.
        group = max(app.get("api/review").json()["groups"], key=lambda each: len(each["events"]))
        said = {"events": [event["id"] for event in group["events"]], "name": group["suggestions"][0]}
        with timed(times["A click"], server):
            app.post("api/events/confirm", json=said).raise_for_status()
            app.get("review").raise_for_status()
    for label, each in times.items():
        wall, cpu = zip(*each, strict=True)
        print(
            f"{label}: {statistics.median(wall):.2f} s, at worst {max(wall):.2f}; "
            f"of CPU time {statistics.median(cpu):.2f} s, at worst {max(cpu):.2f}"
        )
    print(f"The app's memory: {server.memory_info().rss / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--passes", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    people = [
        [walk for outcome in gaitpipe.examine(folder, jobs=args.jobs) for walk in outcome.walks]
        for folder in sorted(args.folder.glob("*/"))
    ]
    with tempfile.TemporaryDirectory() as folder:
        fill(gallery := Path(folder, "people.db"), people, args.passes)
        command = [sys.executable, "-m", "gaitpipe", "serve", "--gallery", str(gallery), "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                link = process.stdout.readline().strip()
                with httpx.Client(base_url=link, timeout=None, trust_env=False) as app:
                    measure(app, psutil.Process(process.pid), args.rounds)
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
