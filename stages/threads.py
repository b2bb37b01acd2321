"""Share the cores well: decoding runs ahead on its own threads, and the stages keep to one."""

import os
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2

Item = TypeVar("Item")

_lock = threading.Lock()
_earlier_settings: list[int] = []
"""OpenCV's numbers of threads, as a stack. Whoever leaves last restores the original."""


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def read_ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """Yield `items`, none of which may be None, while another thread fetches the next `count`."""
    source = iter(items)
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, source, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, source, None))
            yield item


@contextmanager
def single_threaded_opencv() -> Iterator[None]:
    """Hold OpenCV to one thread, in the whole process.

    Its pool of threads waits busily between our many small calls, which takes the cores away from
    the decoder.
    """
    with _lock:
        _earlier_settings.append(cv2.getNumThreads())
        cv2.setNumThreads(1)
    try:
        yield
    finally:
        with _lock:
            cv2.setNumThreads(_earlier_settings.pop())
