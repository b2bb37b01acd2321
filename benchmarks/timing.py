"""What the speed benchmarks share: long clips, timing in turn and peak memory."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import av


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
    """Each job's median time."""

    def seconds(job: Callable[[], object]) -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    turns = [[seconds(job) for job in jobs] for _ in range(rounds)]
    return [median(times) for times in zip(*turns, strict=True)]


def peak_megabytes(*arguments: object) -> float:
    """Of a fresh process. Its own `ru_maxrss` would start from this one's."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    command = [
        sys.executable,
        "-c",
        f"{report}; from gaitpipe.cli import main; main()",
        *map(str, arguments),
    ]
    status = subprocess.run(command, check=False, capture_output=True, text=True).stdout
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
