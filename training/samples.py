"""Rendered samples, kept on disk for later runs."""

import multiprocessing
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from gaitpipe.stages.arrays import Gray

SHARD = 100
"""Samples in a file. An interrupted run loses at most one file's work in each job."""


class Samples:
    """A sequence that holds `render((seed, index))` for each index below `count`.

    Each file's name gives its seed and its indices, so a run reuses just those that it asks for.
    The names say nothing of the code: after a change to the rendering, empty the folder.
    """

    def __init__(
        self,
        render: Callable[[tuple[int, int]], Gray],
        folder: Path,
        *,
        count: int,
        seed: int,
        jobs: int,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        spans = (range(start, min(start + SHARD, count)) for start in range(0, count, SHARD))
        paths = {folder / f"seed{seed}-{span.start}-{span.stop}.npy": span for span in spans}
        missing = [(render, seed, span, path) for path, span in paths.items() if not path.exists()]
        context = multiprocessing.get_context("spawn")
        with context.Pool(jobs, initializer=cv2.setNumThreads, initargs=[1]) as pool:
            pool.starmap(_save, missing, chunksize=1)
        self.shards: list[Gray] = [np.load(path, mmap_mode="r") for path in paths]

    def __len__(self) -> int:
        return sum(map(len, self.shards))

    def __getitem__(self, index: int) -> Gray:
        shard, position = divmod(index, SHARD)
        sample: Gray = self.shards[shard][position]
        return sample


def _save(render: Callable[[tuple[int, int]], Gray], seed: int, span: range, path: Path) -> None:
    draft = path.with_suffix(".partial.npy")
    np.save(draft, [render((seed, index)) for index in span])
    draft.rename(path)
    print(f"rendered {path.name}", flush=True)
