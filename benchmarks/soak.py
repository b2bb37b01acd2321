"""Play many passes through four cameras, with outages and kills: python benchmarks/soak.py CLIP

CLIP shows one person passing a fixed camera. Two cameras share a recorder's tree, whose files are
cut anywhere and whose share goes away now and then. Two are streams, which stall in mid-pass and
drop straight after one. In the first half of the run `watch` is killed at random, the recordings
are moved and a backup is restored. In the second half its memory is followed.
"""

import argparse
import io
import random
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import psutil
from programme import PEOPLE, QUIET_LOOP, RATE, Programme

import gaitpipe
from gaitpipe.gallery import Gallery

BEGINNING = datetime(2025, 3, 14, 9, tzinfo=UTC)
RECORDED = ("hall", "yard")
STREAMED = ("door", "gate")
OUTAGE_CHANCE = 0.04
CUT_CHANCE = 0.2
"""That a recorder starts a new file at any one key frame."""
PATIENCE = 60
"""Seconds without any event, after which a pass counts as lost."""
SETTLING = 5
"""Seconds for which an event too many is waited for."""
AHEAD = 12
"""Passes by which a recorder may be ahead of the log."""
MOST_GROWTH = 0.1
"""The share by which memory may grow from the sixth tenth of the run to the last. It moves by
some 5% as the cameras' busiest moments happen to meet."""
FATES = {None: "on a stream during a kill", 0: "lost", 1: "logged once"}
"""What became of a pass, by its number of events. Any other number means it was logged twice."""


class Installation:
    """A gallery, a recorder's tree and the `watch` that runs on them."""

    def __init__(self, work: Path, streams: dict[str, str]) -> None:
        self.work = work
        self.streams = streams
        self.gallery = work / "people.db"
        self.backup = work / "backup.db"
        self.tree = work / "recordings"
        self.tree_lock = threading.Lock()
        self.kills = 0
        self.times: dict[str, list[datetime]] = defaultdict(list)
        """The times of each camera's events."""
        self._before_restore: dict[str, list[datetime]] = defaultdict(list)
        """The streams' events that only the replaced gallery had. Nothing can log those again."""

    def start(self) -> None:
        # Both cameras show the same clip, so they would be taken for copies unless they were named.
        config = self.work / "cameras.toml"
        config.write_text("".join(f'[cameras."nvr/{name}"]\n' for name in RECORDED))
        sources = [f"nvr={self.tree}", *(f"{name}={url}" for name, url in self.streams.items())]
        command = [sys.executable, "-m", "gaitpipe", "watch", *sources, "--config", config]
        command += ["--gallery", self.gallery, "--keep-days", "1"]
        with (self.work / "notices.txt").open("a") as notices:
            self.watcher = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=notices)

    def kill(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Kill `watch`, and start it again."""
        self.watcher.kill()
        self.watcher.wait()
        self.read_log()
        meanwhile()
        self.kills += 1
        self.start()

    def move_recordings(self) -> None:
        """They are copied, as to another disk, so each file is new and has a new time."""
        with self.tree_lock:
            old = self.tree
            self.tree = self.work / "moved"
            shutil.copytree(old, self.tree, copy_function=shutil.copyfile)
            shutil.rmtree(old)

    def back_up(self) -> None:
        with Gallery.open(self.gallery) as gallery:
            gallery.backup(self.backup)

    def restore(self) -> None:
        before = self.times
        shutil.copyfile(self.backup, self.gallery)
        after = self._logged()
        for name in self.streams:
            self._before_restore[name] = before[name][len(after[name]) :]
        self.read_log()

    def take_share_away(self) -> None:
        """Hide the recordings for a moment. Half the time, an empty mount point is left."""
        with self.tree_lock:
            away = self.tree.rename(self.work / "away")
            leaves_mount_point = random.random() < 0.5
            if leaves_mount_point:
                self.tree.mkdir()
            time.sleep(random.uniform(0.2, 2))
            if leaves_mount_point:
                self.tree.rmdir()
            away.rename(self.tree)

    def read_log(self) -> None:
        times = self._logged()
        for name, earlier in self._before_restore.items():
            times[name] += earlier
        self.times = times

    def count(self) -> int:
        """The number of events of all cameras."""
        # The list is a copy, since other threads may add a camera meanwhile.
        return sum(len(times) for times in list(self.times.values()))

    def wait_for(self, camera: str, count: int, *, kills: int | None = None) -> None:
        """Wait until a camera has `count` events, or no camera has logged any for `PATIENCE`.

        If `kills` gives the number of kills so far, the next kill ends the wait too.
        """
        total = self.count()
        since = time.monotonic()
        while len(self.times[camera]) < count and kills in (None, self.kills):
            if total != self.count():
                total = self.count()
                since = time.monotonic()
            elif time.monotonic() > since + PATIENCE:
                return
            time.sleep(0.05)

    def _logged(self) -> dict[str, list[datetime]]:
        times = defaultdict(list)
        with Gallery.open(self.gallery) as gallery:
            for event in gallery.log.events():
                times[event.camera].append(event.time)
        return times


class Recorder:
    """Writes one camera's files, as fast as they are read."""

    def __init__(self, name: str, programme: Programme, installation: Installation) -> None:
        self.name = name
        self.programme = programme
        self.installation = installation
        self.camera = f"nvr/{name}"
        self.starts: list[float] = []
        """When each pass began, in seconds from `BEGINNING`."""
        self._written = 0
        self._packets = list(programme.quiet)
        self._cut()

    def play(self, passes: int) -> None:
        busy = self.programme.busy
        quiet = self.programme.quiet
        groups = [busy[start : start + QUIET_LOOP] for start in range(0, len(busy), QUIET_LOOP)]
        for number in range(passes):
            self.installation.wait_for(self.camera, number - AHEAD)
            if random.random() < OUTAGE_CHANCE:
                self.installation.take_share_away()
            self.starts.append((self._written + len(self._packets)) / RATE)
            for group in [*groups, quiet, quiet]:
                if self._packets and random.random() < CUT_CHANCE:
                    self._cut()
                self._packets += group
        self._cut()
        self.installation.wait_for(self.camera, passes)

    def events_of_each_pass(self) -> list[int | None]:
        times = self.installation.times[self.camera]
        seconds = [(each - BEGINNING).total_seconds() for each in times]
        # A file's name is rounded down to the second.
        edges = [-np.inf, *(np.array(self.starts[1:]) - 1.5), np.inf]
        counts, _ = np.histogram(seconds, edges)
        return list(counts.tolist())

    def _cut(self) -> None:
        """Write the waiting packets as one file."""
        began = BEGINNING + timedelta(seconds=self._written / RATE)
        with self.installation.tree_lock:
            path = self.installation.tree / f"{began:%Y-%m-%d/%H}/{self.name}/{began:%M.%S}.ts"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                self.programme.send(iter(self._packets), file)
        self._written += len(self._packets)
        self._packets = []


class Mark(NamedTuple):
    """How things stood when a stream began to send a pass."""

    events: int
    kills: int


class Streamer:
    """Sends each pass at once, and the next when its event has come."""

    def __init__(self, name: str, programme: Programme, installation: Installation) -> None:
        self.camera = name
        self.installation = installation
        self._listener = socket.create_server(("127.0.0.1", 0))
        host, port = self._listener.getsockname()
        installation.streams[name] = f"http://{host}:{port}/"
        video = io.BytesIO()
        programme.send(programme.packets(passes=1, loops=5), video)
        self._video = video.getvalue()
        self._marks: list[Mark] = []

    def play(self, passes: int) -> None:
        self._listener.settimeout(PATIENCE)
        while len(self._marks) < passes:
            connection, _ = self._listener.accept()
            with connection, suppress(ConnectionError):
                self._serve(connection, passes)

    def events_of_each_pass(self) -> list[int | None]:
        """A pass that a kill cut off has None."""
        counts: list[int | None] = []
        for before, after in pairwise([*self._marks, self._mark()]):
            events = after.events - before.events
            was_cut_off = after.kills > before.kills and events == 0
            counts.append(None if was_cut_off else events)
        return counts

    def _serve(self, connection: socket.socket, passes: int) -> None:
        kills = self.installation.kills
        half = len(self._video) // 2
        connection.recv(4096)
        # A run that was killed may have left its connection waiting.
        closed, _, _ = select.select([connection], [], [], 0.2)
        if closed:
            return
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        outage = None
        while len(self._marks) < passes and outage != "drop" and kills == self.installation.kills:
            events = self._mark().events
            if events > AHEAD + self.installation.count() / len(RECORDED + STREAMED):
                # Memory is to be followed with all cameras playing, so none may end early.
                time.sleep(1)
            self._marks.append(Mark(events, kills))
            outage = random.choice(["stall", "drop"]) if random.random() < OUTAGE_CHANCE else None
            connection.sendall(self._video[:half])
            if outage == "stall":
                time.sleep(3)
            connection.sendall(self._video[half:])
            if outage == "drop":
                connection.shutdown(socket.SHUT_WR)
            self.installation.wait_for(self.camera, events + 1, kills=kills)

    def _mark(self) -> Mark:
        return Mark(len(self.installation.times[self.camera]), self.installation.kills)


class Trouble(NamedTuple):
    due: int
    """The number of events after which it happens."""
    cause: Callable[[], None]


def troubles(installation: Installation, passes: int, kills: int) -> list[Trouble]:
    """What is done to `watch` in the first half of the run, in order."""
    planned = [
        Trouble(passes * 15 // 100, lambda: installation.kill(installation.move_recordings)),
        Trouble(passes * 30 // 100, installation.back_up),
        Trouble(passes * 33 // 100, lambda: installation.kill(installation.restore)),
    ]
    for count in random.sample(range(1, passes * 45 // 100), kills):
        planned.append(Trouble(count, installation.kill))
    return sorted(planned, key=lambda trouble: trouble.due)


def supervise(
    installation: Installation, runs: list[Future[None]], planned: list[Trouble], passes: int
) -> dict[int, list[float]]:
    """Cause the troubles while the cameras play. Return the megabytes seen in each tenth."""
    memory = defaultdict(list)
    at_last_trouble = 0
    while not all(run.done() for run in runs):
        time.sleep(random.uniform(0.2, 0.4))
        installation.read_log()
        count = installation.count()
        tenth = count * 10 // passes
        memory[tenth].append(installation.watcher.memory_info().rss / 1e6)
        # Each `watch` gets to log something before it is killed.
        if planned and count >= planned[0].due and count > at_last_trouble:
            trouble = planned.pop(0)
            trouble.cause()
            at_last_trouble = installation.count()
    return memory


def fates_of(cameras: list[Recorder | Streamer], installation: Installation) -> Counter[str]:
    fates: Counter[str] = Counter()
    unexplained = installation.count()
    for camera in cameras:
        for events in camera.events_of_each_pass():
            fates[FATES.get(events, "logged twice")] += 1
            unexplained -= events or 0
    if unexplained > 0:
        fates["events of no camera"] = unexplained
    return fates


def soak(
    programme: Programme, work: Path, passes: int, kills: int
) -> tuple[Counter[str], list[float]]:
    """Return how many passes met each fate, and the megabytes in each of the last five tenths."""
    installation = Installation(work, {})
    gaitpipe.enroll(PEOPLE, installation.gallery, jobs=1)
    cameras: list[Recorder | Streamer] = []
    cameras += [Recorder(name, programme, installation) for name in RECORDED]
    cameras += [Streamer(name, programme, installation) for name in STREAMED]
    planned = troubles(installation, passes, kills)
    installation.start()
    with ThreadPoolExecutor(len(cameras)) as threads:
        runs = [threads.submit(camera.play, passes // len(cameras)) for camera in cameras]
        try:
            memory = supervise(installation, runs, planned, passes)
            time.sleep(SETTLING)
            installation.read_log()
        finally:
            installation.watcher.kill()
    for run in runs:
        run.result()
    megabytes = [median(memory[tenth]) for tenth in range(5, 10) if tenth in memory]
    return fates_of(cameras, installation), megabytes


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clip", type=Path)
    parser.add_argument("--passes", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=10, help="besides those to move and restore")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--work", type=Path, help="a new folder in which to leave the gallery and the notices"
    )
    args = parser.parse_args()
    random.seed(args.seed)
    programme = Programme.of(args.clip, (160, 120))
    with tempfile.TemporaryDirectory() as scratch:
        work = args.work or Path(scratch, "soak")
        work.mkdir()
        fates, megabytes = soak(programme, work, args.passes, args.kills)
    for fate, count in fates.most_common():
        print(f"{count:5} {fate}")
    print("MB in each tenth of the second half:", *map(round, megabytes))
    has_grown = megabytes[-1] > (1 + MOST_GROWTH) * megabytes[0]
    bad_fates = fates.keys() - {FATES[1], FATES[None]}
    sys.exit(1 if has_grown or bad_fates else 0)


if __name__ == "__main__":
    main()
