"""What the speed benchmarks share: long clips, timing in turn, CPU time and peak memory."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import av
import psutil


def joined(pieces: Sequence[Path], path: Path) -> Path:
    """Write clips that were encoded alike end to end, without encoding them again."""
    with av.open(path, "w") as out:
        start = 0
        for piece in pieces:
            with av.open(piece) as source:
                video = source.streams.video[0]
                stream = out.streams.video[0] if start else out.add_stream_from_template(video)
                for packet in source.demux(video):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts += start
                        packet.dts += start
                        packet.stream = stream
                        out.mux(packet)
                start += video.duration or 0
    return path


def repeated(clip: Path, times: int) -> Path:
    return joined([clip] * times, clip.with_stem(f"{clip.stem}-x{times}"))


def in_turn(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each job's median time in seconds. Taking turns spreads the machine's load over them all."""

    def seconds(job: Callable[[], object]) -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own_times in zip(jobs, times, strict=True):
            own_times.append(seconds(job))
    return [median(own_times) for own_times in times]


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def peak_megabytes(*arguments: object) -> float:
    """The peak memory of a gaitpipe command with these arguments, in a fresh process.

    The process prints its own status as it exits, since its `ru_maxrss` would start from ours.
    """
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    script = f"{report}; from gaitpipe.cli import main; main()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    return peak_megabytes_in(done.stdout)


def peak_megabytes_in(status: str) -> float:
    """The peak memory that the text of a /proc/PID/status reports."""
    _, _, after_label = status.partition("VmHWM:")
    kibibytes = int(after_label.split()[0])
    return kibibytes * 1024 / 1e6
