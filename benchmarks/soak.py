"""Play many passes through four cameras, with outages and kills: python benchmarks/soak.py CLIP

CLIP shows one person passing a fixed camera. Two cameras share a recorder's tree, whose files are cut
anywhere and which is moved away now and then. Two are streams, which stall in mid-pass and drop straight
after one. `watch` is killed at random in the first half of the run, and its memory is followed in the second.
"""

import argparse
import io
import random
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
    def __init__(self, programme: Programme, work: Path, *, each: int, seed: int) -> None:
        self.programme, self.each, self.random = programme, each, random.Random(seed)
        self.gallery, self.tree = work / "people.db", work / "recorder"
        self.listeners = {name: socket.create_server(("127.0.0.1", 0)) for name in STREAMED}
        self.events: list[Sighting] = []
        self.counts: Counter[str] = Counter()
        self.tally: Counter[str] = Counter()
        self.tree_lock, self.run_lock = threading.Lock(), threading.RLock()
        self.at_kills: list[Counter[str]] = []
        """How many events each camera had at each kill."""
        for name in RECORDED:
            self.record(name, 0, programme.quiet)
        self.start()

    def start(self) -> None:
        streams = [
            f"{name}=http://127.0.0.1:{each.getsockname()[1]}/" for name, each in self.listeners.items()
        ]
        command = [sys.executable, "-m", "gaitpipe", "watch", f"nvr={self.tree}", *streams]
        self.watcher = psutil.Popen(
            [*command, "--gallery", self.gallery], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def kill(self) -> None:
        with self.run_lock:
            self.watcher.kill()
            self.watcher.wait()
            self.follow_log()
            self.at_kills.append(self.counts.copy())
            self.start()

    def follow_log(self) -> None:
        with self.run_lock, Gallery.open(self.gallery) as gallery:
            self.events += gallery.events(after=max((event.id for event in self.events), default=0))
            self.counts = Counter(event.camera for event in self.events)

    def logged(self, camera: str) -> int:
        return self.counts[camera]

    def wait_for(self, camera: str, count: int, *, kills: int | None = None) -> None:
        """Given the `kills` so far, stop waiting at the next."""
        seen, since = len(self.events), time.monotonic()
        while self.logged(camera) < count and kills in (None, len(self.at_kills)):
            if seen < (seen := len(self.events)):
                since = time.monotonic()
            elif time.monotonic() > since + PATIENCE:
                return
            time.sleep(0.05)

    def record(self, name: str, frame: int, packets: list[bytes]) -> None:
        self.programme.send(iter(packets), data := io.BytesIO())
        began = BEGINNING + timedelta(seconds=frame / RATE)
        with self.tree_lock:
            path = self.tree / f"{began:%Y-%m-%d/%H}/{name}/{began:%M.%S}.ts"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data.getvalue())

    def run_recorder(self, name: str) -> None:
        busy, quiet = self.programme.busy, self.programme.quiet
        turn = [busy[start : start + QUIET_LOOP] for start in range(0, len(busy), QUIET_LOOP)] + [quiet] * 2
        groups, frame, packets, passes = [quiet, *turn * self.each], QUIET_LOOP, [], []
        for number, group in enumerate(groups):
            if number % len(turn) == 1:
                passes.append((frame + len(packets)) / RATE)
                self.wait_for(f"nvr/{name}", len(passes) - AHEAD)
                if self.has_outage():
                    self.move_tree_away()
            packets += group
            if number == len(groups) - 1 or self.random.random() < 1 / 5:
                self.record(name, frame, packets)
                frame, packets = frame + len(packets), []
        self.wait_for(f"nvr/{name}", self.each)
        time.sleep(5)
        seconds = [
            (each.time - BEGINNING).total_seconds() for each in self.events if each.camera == f"nvr/{name}"
        ]
        # A file's name is rounded down to the second.
        counts = np.histogram(seconds, [*(np.array(passes) - 1.5), np.inf])[0]
        self.tally.update({"once": sum(counts == 1), "lost": sum(counts == 0), "twice": sum(counts > 1)})

    def move_tree_away(self) -> None:
        with self.tree_lock:
            away = self.tree.rename(self.tree.with_name("away"))
            time.sleep(self.random.uniform(0.2, 2))
            away.rename(self.tree)

    def run_stream(self, name: str) -> None:
        """Each pass is sent at once, and the next when its event has come. So each event has one owner."""
        self.programme.send(self.programme.packets(passes=1, loops=5), whole := io.BytesIO())
        data, played, expected = whole.getvalue(), 0, 0
        while played < self.each:
            with self.listeners[name].accept()[0] as connection:
                kills, outage = len(self.at_kills), None
                connection.recv(4096)
                # A run that was killed may have left its connection waiting.
                connection.settimeout(0.2)
                with suppress(TimeoutError):
                    if not connection.recv(1):
                        continue
                connection.settimeout(None)
                head = b"HTTP/1.0 200 OK\r\n\r\n"
                while played < self.each and outage != "drop" and kills == len(self.at_kills):
                    outage = self.random.choice(["stall", "drop"]) if self.has_outage() else None
                    with suppress(ConnectionError):
                        connection.sendall(head + data[: len(data) // 2])
                        time.sleep(3 * (outage == "stall"))
                        connection.sendall(data[len(data) // 2 :])
                        if outage == "drop":
                            connection.shutdown(socket.SHUT_WR)
                    self.wait_for(name, expected + 1, kills=kills)
                    with self.run_lock:
                        was_killed = kills < len(self.at_kills)
                        count = self.at_kills[kills][name] if was_killed else self.logged(name)
                    # Nobody records a stream, so a kill takes the pass that is under way with it.
                    missing = "cut by a kill" if was_killed else "lost"
                    self.tally[{0: missing, 1: "once"}.get(count - expected, "twice")] += 1
                    head, played, expected = b"", played + 1, count
        time.sleep(5)
        self.tally["twice"] += self.logged(name) - expected

    def has_outage(self) -> bool:
        self.tally["outages"] += (has := self.random.random() < OUTAGE_CHANCE)
        return has


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--passes", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--size", type=int, nargs=2, default=(160, 120), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--people", default=PEOPLE, help="to enrol")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(4) as threads:
        gaitpipe.enroll(args.people, Path(work, "people.db"), jobs=1)
        soak = Soak(
            Programme.of(args.clip, tuple(args.size)), Path(work), each=args.passes // 4, seed=args.seed
        )
        runs = [threads.submit(soak.run_recorder, name) for name in RECORDED]
        runs += [threads.submit(soak.run_stream, name) for name in STREAMED]
        kills_at, memory = sorted(soak.random.sample(range(1, args.passes // 2), args.kills)), {}
        try:
            while not all(each.done() for each in runs):
                time.sleep(soak.random.uniform(0.1, 0.3))
                soak.follow_log()
                if kills_at and len(soak.events) >= kills_at[0]:
                    soak.kill()
                    kills_at = [max(each, len(soak.events) + 1) for each in kills_at[1:]]
                memory[len(soak.events) * 10 // args.passes] = soak.watcher.memory_info().rss
        finally:
            soak.watcher.kill()
        for each in runs:
            each.result()
    print(
        f"{args.passes} passes and {len(soak.at_kills)} kills:",
        {key: int(n) for key, n in soak.tally.items()},
    )
    print(
        "MB after each tenth, from the sixth:", *(round(memory[n] / 1e6) for n in range(5, 10) if n in memory)
    )
    sys.exit(bool(soak.tally["lost"] or soak.tally["twice"]))


if __name__ == "__main__":
    main()
