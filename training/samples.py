"""Rendered samples, kept on disk for later runs."""

import multiprocessing
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from gaitpipe.stages.arrays import Gray

SHARD = 100
"""Samples in a file. An interrupted run loses at most one file's work."""


class Samples:
    """`render((seed, index))` for each index below `count`.

    Each file's name gives its seed and its indices, so a run reuses just those that it asks for. The names
    say nothing of the code: after a change to the rendering, empty the folder.
    """

    def __init__(
        self, render: Callable[[tuple[int, int]], Gray], folder: Path, *, count: int, seed: int, jobs: int
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        spans = (range(start, min(start + SHARD, count)) for start in range(0, count, SHARD))
        paths = {folder / f"seed{seed}-{span.start}-{span.stop}.npy": span for span in spans}
        with multiprocessing.get_context("spawn").Pool(jobs, cv2.setNumThreads, [1]) as pool:
            for path, span in paths.items():
                if not path.exists():
                    np.save(folder / "partial.npy", pool.map(render, [(seed, index) for index in span]))
                    (folder / "partial.npy").rename(path)
                    print(f"rendered {span.stop} of {count}", flush=True)
        self.shards: list[Gray] = [np.load(path, mmap_mode="r") for path in paths]

    def __len__(self) -> int:
        return sum(map(len, self.shards))

    def __getitem__(self, index: int) -> Gray:
        sample: Gray = self.shards[index // SHARD][index % SHARD]
        return sample
