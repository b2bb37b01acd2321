"""Worker processes on this machine.

They come from loky, which unlike multiprocessing doesn't run the user's script again in each worker.
A pool loses all its work when one worker dies, so every worker has a pool of its own.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe, resource_tracker
from queue import SimpleQueue
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from .workers import Result, WorkerDiedError

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ATTEMPTS = 2
"""A worker may also be killed for no fault of its work's, such as another's use of memory."""


def usable_cores() -> int:
    """Count the cores that this process may use, given its affinity and its container's quota."""
    return int(cpu_count())


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self.threads = max(1, usable_cores() // count)
        # Nothing is ever sent. Workers exit when our end closes, which it does however this process ends.
        self._their_end, self._our_end = Pipe(duplex=False)
        self._waiters = ThreadPoolExecutor(count, initializer=_hold_back_ctrl_c)
        self._idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        for _ in range(count):
            self._idle.put(self._new_worker())

    def start(self, work: Callable[[], Result]) -> Callable[[float], Result]:
        return self._waiters.submit(self._run, work).result

    def close(self) -> None:
        self._waiters.shutdown(wait=False, cancel_futures=True)
        if self._idle.qsize() < self.count:
            self._our_end.close()
        self._waiters.shutdown()
        workers = [self._idle.get() for _ in range(self.count)]
        for worker in workers:
            worker.shutdown()
        self._our_end.close()
        self._their_end.close()

    def _run(self, work: Callable[[], Result]) -> Result:
        worker = self._idle.get()
        try:
            for _ in range(_ATTEMPTS):
                if self._our_end.closed:
                    break
                try:
                    result: Result = worker.submit(work).result()
                    return result
                except BrokenExecutor:
                    worker.shutdown()
                    worker = self._new_worker()
            raise WorkerDiedError
        finally:
            self._idle.put(worker)

    def _new_worker(self) -> ProcessPoolExecutor:
        """Its process starts with its first piece of work."""
        environment = dict.fromkeys(_THREAD_VARIABLES, str(self.threads))
        # A crash is reported with its clip; loky would print a traceback as well.
        environment["PYTHONFAULTHANDLER"] = os.environ.get("PYTHONFAULTHANDLER", "")
        return ProcessPoolExecutor(1, initializer=_serve, initargs=(self._their_end,), env=environment)


def _hold_back_ctrl_c() -> None:
    """Workers inherit this from the thread that starts them, so it covers them while they are importing."""
    if sys.platform != "win32":
        # The first worker would start this helper otherwise, and doing so lets the signal through again.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _serve(lifeline: Any) -> None:
    """Tie this worker's life to its parent's, and leave Ctrl-C to the parent."""

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
