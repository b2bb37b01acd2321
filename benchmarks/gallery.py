"""What reading, logging and erasing cost in a large gallery: python -m benchmarks.gallery"""

import tempfile
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from gaitpipe.gallery import Gallery
from gaitpipe.identification import Candidate, Result
from gaitpipe.stages.walk import Walk

PEOPLE = 1000
EVENTS = 100_000
DAYS = 7
COPY_EVENTS = """
    INSERT INTO events
    SELECT NULL, camera, time - abs(random()) % ?, logged, expires, NULL,
        person, confirmed, NULL, random(), source, details
    FROM events WHERE id <= ?
"""
"""Copies the first events without their walks, each to a random time in so many seconds before."""

# Noise doesn't compress, so these few masks make a walk file of 350 kB.
WALK = Walk(
    times=np.arange(20) / 10,
    boxes=np.ones((20, 4)),
    masks=tuple(np.random.default_rng(0).integers(0, 256, (20, 175, 100), np.uint8)),
    phase=np.linspace(0, 2, 20),
    heading="sideways",
    mirrored=False,
    quality=1,
)


def walk(number: int) -> Walk:
    return replace(WALK, digest=f"{number:064x}", source=f"/srv/recorder/door/{number}.mp4")


def log_event(gallery: Gallery, number: int) -> None:
    best = tuple(
        Candidate(f"person-{(number + rank) % PEOPLE}", 1 / (rank + 1)) for rank in range(3)
    )
    result = Result(
        source="", decision="match", subject=best[0].subject, candidates=best, method=""
    )
    gallery.log.add(result.record(), walk(number), camera="door")


def fill(gallery: Gallery) -> None:
    with gallery.transaction():
        for number in range(PEOPLE + 1):
            gallery.add(f"person-{number % PEOPLE}", walk(number))
        for number in range(2 * PEOPLE, 3 * PEOPLE):
            log_event(gallery, number)
        # Copying rows is far quicker than logging each, and gives a table of the same kind.
        for _ in range(EVENTS // PEOPLE - 1):
            gallery._database.query(COPY_EVENTS, DAYS * 24 * 3600, PEOPLE)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.db")
        day = date.today() - timedelta(days=2)
        with Gallery.create_or_open(path) as gallery:
            fill(gallery)
            events = gallery.log.events(day)
            print(f"{path.stat().st_size / 1e6:.0f} MB, with {len(events)} events on one day")
        jobs = {
            "A day's log": lambda gallery: [each.record() for each in gallery.log.events(day)],
            "Logging a pass": lambda gallery: log_event(gallery, 3 * PEOPLE),
            "Erasing a walk": lambda gallery: gallery.remove_walk(PEOPLE + 1),
            "Erasing a person": lambda gallery: gallery.remove("person-500"),
            "A backup": lambda gallery: gallery.backup(Path(folder, "backup.db")),
        }
        for label, job in jobs.items():
            started = time.perf_counter()
            used = time.process_time()
            with Gallery.open(path) as gallery:
                job(gallery)
            seconds = time.perf_counter() - started
            cpu = time.process_time() - used
            print(f"{label}: {seconds:.2f} s, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
