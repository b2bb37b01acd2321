"""Give the memory that past walks needed back to the system."""

import ctypes
import sys
import time

INTERVAL = 5.0
"""Seconds. Memory that was given back is slow to take again, and an idle camera reuses its own."""

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_next_time = 0.0


def give_back_memory() -> None:
    """Return freed memory to the system, unless that was done within the last `INTERVAL`.

    glibc keeps what a thread has freed for that thread, so each camera would stay as large as it
    was at its busiest. Other C libraries give it back by themselves.
    """
    global _next_time
    if _malloc_trim and time.monotonic() >= _next_time:
        _next_time = time.monotonic() + INTERVAL
        _malloc_trim(0)
