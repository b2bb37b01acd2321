"""Play many passes through four cameras, with outages and kills: python benchmarks/soak.py CLIP

CLIP shows one person passing a fixed camera. Two cameras share a recorder's tree, whose files are cut
anywhere and which is moved away now and then. Two are streams, which stall in mid-pass and drop straight
after one. `watch` is killed at random in the first half of the run, and its memory is followed in the second.
"""

import argparse
import io
import random
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
from watch import PEOPLE, QUIET_LOOP, RATE, Programme

import gaitpipe
from gaitpipe.gallery import Gallery, Sighting

BEGINNING = datetime(2025, 3, 14, 9, tzinfo=UTC)
RECORDED, STREAMED = ("hall", "yard"), ("door", "gate")
OUTAGE_CHANCE = 0.04
PATIENCE = 30
"""Seconds without any event, after which a pass counts as lost."""
AHEAD = 12
"""Passes by which a recorder may be ahead of the log."""


class Soak:
    """Each camera's method plays its passes, and returns how many events each gave."""

    def __init__(self, programme: Programme, work: Path, *, each: int) -> None:
        self.programme, self.each, self.gallery, self.tree = programme, each, work / "people.db", work / "nvr"
        self.listeners = {name: socket.create_server(("127.0.0.1", 0)) for name in STREAMED}
        self.events: list[Sighting] = []
        self.kills, self.tree_lock = 0, threading.Lock()
        for name in RECORDED:
            self.record(name, 0, programme.quiet)

    def start_watching(self) -> psutil.Popen:
        urls = [f"{name}=http://127.0.0.1:{each.getsockname()[1]}/" for name, each in self.listeners.items()]
        command = [sys.executable, "-m", "gaitpipe", "watch", "--gallery", self.gallery, f"nvr={self.tree}"]
        return psutil.Popen([*command, *urls], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def logged(self, camera: str) -> list[float]:
        return [(each.time - BEGINNING).total_seconds() for each in self.events if each.camera == camera]

    def wait_for(self, camera: str, count: int, *, kills: int | None = None) -> None:
        """Given the `kills` so far, stop waiting at the next."""
        seen, since = len(self.events), time.monotonic()
        while len(self.logged(camera)) < count and kills in (None, self.kills):
            if seen < (seen := len(self.events)):
                since = time.monotonic()
            elif time.monotonic() > since + PATIENCE:
                return
            time.sleep(0.05)

    def record(self, name: str, frame: int, packets: list[bytes]) -> None:
        began = BEGINNING + timedelta(seconds=frame / RATE)
        path = self.tree / f"{began:%Y-%m-%d/%H}/{name}/{began:%M.%S}.ts"
        with self.tree_lock:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                self.programme.send(iter(packets), file)

    def run_recorder(self, name: str) -> list[int | None]:
        busy, quiet = self.programme.busy, self.programme.quiet
        turn = [busy[start : start + QUIET_LOOP] for start in range(0, len(busy), QUIET_LOOP)] + [quiet] * 2
        groups, frame, packets, passes = [quiet, *turn * self.each], QUIET_LOOP, [], []
        for number, group in enumerate(groups):
            if number % len(turn) == 1:
                passes.append((frame + len(packets)) / RATE)
                self.wait_for(f"nvr/{name}", len(passes) - AHEAD)
                if random.random() < OUTAGE_CHANCE:
                    with self.tree_lock:
                        away = self.tree.rename(self.tree.with_name("away"))
                        time.sleep(random.uniform(0.2, 2))
                        away.rename(self.tree)
            packets += group
            if number == len(groups) - 1 or random.random() < 1 / 5:
                self.record(name, frame, packets)
                frame, packets = frame + len(packets), []
        self.wait_for(f"nvr/{name}", self.each)
        time.sleep(5)
        # A file's name is rounded down to the second.
        return np.histogram(self.logged(f"nvr/{name}"), [*(np.array(passes) - 1.5), np.inf])[0].tolist()

    def run_stream(self, name: str) -> list[int | None]:
        """Each pass is sent at once, and the next when its event has come. A kill may make one None."""
        self.programme.send(self.programme.packets(passes=1, loops=5), whole := io.BytesIO())
        data, marks = whole.getvalue(), []
        while len(marks) < self.each:
            with self.listeners[name].accept()[0] as connection, suppress(ConnectionError):
                kills, outage = self.kills, None
                connection.recv(4096)
                # A run that was killed may have left its connection waiting.
                if select.select([connection], [], [], 0.2)[0]:
                    continue
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                while len(marks) < self.each and outage != "drop" and kills == self.kills:
                    marks.append((len(self.logged(name)), kills))
                    outage = random.choice(["stall", "drop"]) if random.random() < OUTAGE_CHANCE else None
                    connection.sendall(data[: len(data) // 2])
                    time.sleep(3 * (outage == "stall"))
                    connection.sendall(data[len(data) // 2 :])
                    if outage == "drop":
                        connection.shutdown(socket.SHUT_WR)
                    self.wait_for(name, marks[-1][0] + 1, kills=kills)
        time.sleep(5)
        steps = np.diff([*marks, (len(self.logged(name)), self.kills)], axis=0).tolist()
        return [None if kills and not events else events for events, kills in steps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--passes", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(4) as threads:
        soak = Soak(Programme.of(args.clip, (160, 120)), Path(work), each=args.passes // 4)
        gaitpipe.enroll(PEOPLE, soak.gallery, jobs=1)
        kills_at, memory = sorted(random.sample(range(1, args.passes // 2), args.kills)), {}
        watcher = soak.start_watching()
        runs = [threads.submit(soak.run_recorder, name) for name in RECORDED]
        runs += [threads.submit(soak.run_stream, name) for name in STREAMED]
        try:
            while not all(each.done() for each in runs):
                time.sleep(random.uniform(0.1, 0.3))
                memory[len(soak.events) * 10 // args.passes] = round(watcher.memory_info().rss / 1e6)
                if is_killed := kills_at and len(soak.events) >= kills_at[0]:
                    watcher.kill()
                    watcher.wait()
                with Gallery.open(soak.gallery) as gallery:
                    soak.events = gallery.events()
                if is_killed:
                    soak.kills, watcher = soak.kills + 1, soak.start_watching()
                    kills_at = [max(each, len(soak.events) + 1) for each in kills_at[1:]]
        finally:
            watcher.kill()
    fates = {None: "cut by a kill", 0: "lost", 1: "once"}
    tally = Counter(fates.get(events, "twice") for run in runs for events in run.result())
    print(f"{args.passes} passes and {soak.kills} kills:", dict(tally))
    print("MB after each tenth, from the sixth:", *(memory[n] for n in range(5, 10) if n in memory))
    sys.exit(bool(tally["lost"] or tally["twice"]))


if __name__ == "__main__":
    main()
