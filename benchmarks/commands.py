"""Time every command and page, at a usual size and at ten times that.

    python -m benchmarks.commands WALKS

WALKS is a folder of walk files, which are dealt out among made-up people. Each Python call runs the
same code as its command. Times are CPU seconds, with start-up for commands.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import httpx
import psutil

import gaitpipe
from gaitpipe.stages.walk import Walk
from gaitpipe.walkfile import encode_walk, load_walk

from .timing import cpu_seconds

PEOPLE = 6
WALKS_EACH = 4
EVENTS_EACH = 30
COMMANDS = """
enroll people --gallery people.db
identify people/0/0.npz --gallery people.db
identify people --gallery people.db
verify people/0/0.npz --name 0 --gallery people.db
gallery list --gallery people.db
gallery check --gallery people.db
gallery backup backup.db --gallery people.db
log --gallery people.db
process people --out processed
group people --out groups
export people --out exported
features people --out features.csv
evaluate people
gallery remove 1 --gallery people.db
"""
PAGES = "", "person/{}", "enrol", "identify", "sort", "live", "review", "api/live/log.csv"
GAITPIPE = [sys.executable, "-m", "gaitpipe"]


def timings(walks: Sequence[Walk], people: int, folder: Path) -> Iterator[tuple[str, float]]:
    """Yield each command and page with its CPU seconds, for so many people in a new folder."""
    deal_out(walks, people, folder)
    for command in COMMANDS.strip().splitlines():
        yield command, time_command(command, folder)
        if command.startswith("enroll"):
            log_events(folder / "people.db", walks[0], people * EVENTS_EACH)
    yield from time_pages(folder)


def deal_out(walks: Sequence[Walk], people: int, folder: Path) -> None:
    """Write each person's walk files. A new digest keeps a walk from counting as a copy."""
    for number, walk in zip(range(people * WALKS_EACH), cycle(walks)):
        person, index = divmod(number, WALKS_EACH)
        path = folder / f"people/{person}/{index}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_walk(replace(walk, digest=f"{number:064x}")))


def time_command(command: str, folder: Path) -> float:
    before = cpu_seconds_of_children()
    arguments = [*GAITPIPE, *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, check=False)
    assert done.returncode < 2, done.stderr.decode()
    return cpu_seconds_of_children() - before


def cpu_seconds_of_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def time_pages(folder: Path) -> Iterator[tuple[str, float]]:
    with gaitpipe.Gallery.open(folder / "people.db") as gallery:
        person = gallery.roster()[0].id
    serve = [*GAITPIPE, "serve", "--gallery", "people.db", "--no-browser"]
    with psutil.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stdout if line.startswith("http")).strip()
            with httpx.Client(
                base_url=link, timeout=600, trust_env=False, follow_redirects=True
            ) as client:
                for page in PAGES:
                    before = cpu_seconds(server)
                    client.get(page.format(person)).raise_for_status()
                    yield f"page /{page}", cpu_seconds(server) - before
        finally:
            server.terminate()


def log_events(path: Path, walk: Walk, count: int) -> None:
    with gaitpipe.Gallery.open(path) as gallery:
        record = gaitpipe.Identifier(gallery).identify(walk).record()
        for _ in range(count):
            gallery.log.add(record, walk, camera="door")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("walks", type=Path)
    walks = [load_walk(path) for path in sorted(parser.parse_args().walks.rglob("*.npz"))]
    with tempfile.TemporaryDirectory() as scratch:
        usual = dict(timings(walks, PEOPLE, Path(scratch, "usual")))
        for name, seconds in timings(walks, 10 * PEOPLE, Path(scratch, "large")):
            print(f"{name:55}{usual[name]:6.2f}{seconds:7.2f}", flush=True)


if __name__ == "__main__":
    main()
