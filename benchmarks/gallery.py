"""A large gallery under two writers, and the cost of an erasure: python -m benchmarks.gallery

One process logs passes as `watch` does, while another confirms, enrols, renames and erases as the app does.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from gaitpipe.gallery import Gallery, Retention
from gaitpipe.identification import Candidate, Result
from gaitpipe.stages.walk import Walk

PEOPLE, EVENTS, DAYS = 1000, 100_000, 7
PASSES, CHANGES = 100, 10

# Noise doesn't compress, so these few masks make a walk file of 350 kB.
_WALK = Walk(
    times=np.arange(20) / 10,
    boxes=np.ones((20, 4)),
    masks=tuple(np.random.default_rng(0).integers(0, 256, (20, 175, 100), np.uint8)),
    phase=np.linspace(0, 2, 20),
    heading="sideways",
    mirrored=False,
    quality=1,
)


def walk(number: int) -> Walk:
    return replace(_WALK, digest=f"{number:064x}", source=f"/srv/recorder/door/{number}.mp4")


def log_pass(gallery: Gallery, number: int, retention: Retention) -> None:
    likeliest = tuple(Candidate(f"person-{(number + rank) % PEOPLE}", 1 / (rank + 1)) for rank in range(3))
    result = Result(
        source="", decision="match", subject=likeliest[0].subject, candidates=likeliest, method=""
    )
    gallery.log(result.record(), walk(number), camera="door", key=str(number), retention=retention)


def fill(gallery: Gallery) -> None:
    with gallery.changing():
        for number in range(PEOPLE):
            gallery.add(f"person-{number}", walk(number))
        gallery.add("person-0", walk(3 * PEOPLE))
        for number in range(PEOPLE, 2 * PEOPLE):
            log_pass(gallery, number, Retention())
        # Copying rows is far quicker than logging each, and gives a table of the same kind.
        for _ in range(EVENTS // PEOPLE - 1):
            gallery._database.query(
                "INSERT INTO events SELECT NULL, randomblob(16), camera, time - abs(random()) % ?, logged, "
                "expires, person, confirmed, source, digest, start_time, details FROM events WHERE id <= ?",
                *(DAYS * 24 * 3600, PEOPLE),
            )


def watch(path: Path) -> float:
    """Return the longest time that a pass took to log."""
    times = [time.perf_counter()]
    for number in range(PASSES):
        with Gallery.open(path) as gallery:
            log_pass(gallery, 10 * PEOPLE + 100 + number, Retention(keep=path.parent / "kept"))
        times.append(time.perf_counter())
    return float(np.diff(times).max())


def app(path: Path) -> None:
    for number in range(CHANGES):
        with Gallery.open(path) as gallery:
            with gallery.changing():
                gallery.add(f"person-{number}", walk(20 * PEOPLE + number))
                gallery.confirm([each.id for each in gallery.kept()[-3:]], f"person-{PEOPLE - 1}")
            gallery.rename(f"person-{number}", f"renamed-{number}")
            if number % 5 == 0:
                gallery.remove(f"renamed-{number}")


def report(label: str, path: Path, work: Callable[[Gallery], object]) -> None:
    started, used = time.perf_counter(), time.process_time()
    with Gallery.open(path) as gallery:
        work(gallery)
    print(f"{label}: {time.perf_counter() - started:.2f} s, {time.process_time() - used:.2f} s of CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, day = Path(folder, "people.db"), date.today() - timedelta(days=2)
        with Gallery.create_or_open(path) as gallery:
            fill(gallery)
            print(f"{path.stat().st_size / 1e6:.0f} MB, with {len(gallery.events(day))} events on one day")
        report("A day's log", path, lambda gallery: [each.record() for each in gallery.events(day)])
        report("Logging a pass", path, lambda gallery: log_pass(gallery, 2 * PEOPLE, Retention()))
        report("Erasing a walk", path, lambda gallery: gallery.remove_walk(PEOPLE + 1))
        report("Erasing a person", path, lambda gallery: gallery.remove("person-500"))
        report("A backup", path, lambda gallery: gallery.backup(Path(folder, "backup.db")))
        with ProcessPoolExecutor(2) as pool:
            longest, _ = [each.result() for each in [pool.submit(watch, path), pool.submit(app, path)]]
        with Gallery.open(path) as gallery:
            gallery.check_integrity()
            print(
                f"Two writers: {len(gallery.kept())} of {PASSES} passes kept, the slowest in {longest:.1f} s"
            )


if __name__ == "__main__":
    main()
