"""Places to run work: processes on this machine, or a Dask cluster.

Both kinds of workers offer the same things:

- `count` is how many pieces of work run at once, and `threads` is how many threads each may use.
- `start` queues a piece, and returns a function that waits so many seconds for its result. That
  raises `TimeoutError` if the result hasn't come, and `BrokenExecutor` if every process that was
  given the work died on it.
- `close` abandons the work that is not done.
"""

import logging
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe, resource_tracker
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from ..errors import GaitpipeError

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_ATTEMPTS = 2
"""A worker may also be killed for no fault of its work's, such as another's use of memory."""
_WAIT_FOR_WORKERS = 120
"""Seconds to wait for a cluster's first worker."""


class LocalWorkers:
    """Processes on this machine.

    They come from loky, which unlike multiprocessing doesn't run the user's script again in each
    worker. A pool loses all its work when one worker dies, so every worker has a pool of its own,
    and a thread here that waits for it.
    """

    def __init__(self, count: int, cores: int) -> None:
        self.count = count
        self.threads = max(1, cores // count)
        # Nothing is ever sent through this pipe. Workers exit when our end of it closes, which
        # happens however this process ends.
        self._their_end, self._our_end = Pipe(duplex=False)
        self._waiters = ThreadPoolExecutor(count, initializer=_hold_back_ctrl_c)
        self._idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        for _ in range(count):
            self._idle.put(self._new_worker())

    def start(self, work: Callable[[], Any]) -> Callable[[float], Any]:
        return self._waiters.submit(self._run, work).result

    def close(self) -> None:
        self._waiters.shutdown(wait=False, cancel_futures=True)
        if self._idle.qsize() < self.count:
            # Some are still busy, and this ends them at once.
            self._our_end.close()
        self._waiters.shutdown()
        for _ in range(self.count):
            self._idle.get().shutdown()
        self._our_end.close()
        self._their_end.close()

    def _run(self, work: Callable[[], Any]) -> Any:
        worker = self._idle.get()
        try:
            for _ in range(_ATTEMPTS):
                if self._our_end.closed:
                    break
                try:
                    return worker.submit(work).result()
                except BrokenExecutor:
                    worker.shutdown()
                    worker = self._new_worker()
            raise BrokenExecutor
        finally:
            self._idle.put(worker)

    def _new_worker(self) -> ProcessPoolExecutor:
        """Return a pool of one process, which starts only when it is first given work."""
        environment = dict.fromkeys(_THREAD_VARIABLES, str(self.threads))
        # A crash is reported with its clip; loky would print a traceback as well.
        environment["PYTHONFAULTHANDLER"] = os.environ.get("PYTHONFAULTHANDLER", "")
        return ProcessPoolExecutor(
            1, initializer=_set_up_worker, initargs=(self._their_end,), env=environment
        )


def _hold_back_ctrl_c() -> None:
    """Block Ctrl-C in this thread, and so in the workers that it starts, even while they import."""
    if sys.platform != "win32":
        # Otherwise the first worker would start the tracker, which unblocks the signal again.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _set_up_worker(lifeline: Any) -> None:
    """Tie this worker's life to its parent's, and leave Ctrl-C to the parent."""

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()


class ClusterWorkers:
    """The workers behind a Dask scheduler, which gives a dead worker's work to another."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise GaitpipeError(
                "A scheduler needs Dask: pip install 'gaitpipe[cluster]'"
            ) from error
        self._address = address
        self._dask: Any = distributed
        self._lost = GaitpipeError(
            f"The scheduler at {address} was lost. Restart it and run this again."
        )
        try:
            self._client = self._dask.Client(address, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise GaitpipeError(
                f"No Dask scheduler answers at {address} ({error}). "
                "Check the address and the TLS settings."
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
        except TimeoutError as error:
            self.close()
            raise GaitpipeError(
                f"The scheduler at {address} has no workers. Start some first."
            ) from error
        self.count = max(1, sum(self._client.nthreads().values()))
        self.threads = 1

    def start(self, work: Callable[[], Any]) -> Callable[[float], Any]:
        if self._client.status != "running":
            raise self._lost
        # Not pure: the same path may hold other content than when the cluster last saw it.
        future = self._client.submit(work, pure=False)
        done = Event()
        future.add_done_callback(lambda _: done.set())
        return partial(self._wait, future, done)

    def close(self) -> None:
        # A client that has lost its scheduler logs a traceback if it is closed while reconnecting.
        log = logging.getLogger("distributed.client")
        was_disabled = log.disabled
        log.disabled = True
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled

    def _wait(self, future: Any, done: Event, seconds: float) -> Any:
        # Dask's own time limit would also cut short the fetching of a large result, every time.
        if not done.wait(seconds):
            if self._client.status != "running":
                raise self._lost
            raise TimeoutError
        try:
            return future.result()
        except self._dask.KilledWorker as error:
            raise BrokenExecutor from error
        except (CancelledError, OSError) as error:
            raise self._lost from error
        except GaitpipeError:
            raise
        except Exception as error:
            raise GaitpipeError(
                f"The cluster at {self._address} can't run this work ({error}). "
                "Install the same version of gaitpipe for the scheduler and every worker."
            ) from error
