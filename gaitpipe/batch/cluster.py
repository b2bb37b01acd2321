"""Workers behind a Dask scheduler, which gives a dead worker's work to another."""

import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from typing import Any

from ..errors import GaitpipeError
from .workers import Result, WorkerDiedError

_WAIT_FOR_WORKERS = 120


class ClusterWorkers:
    threads = 1

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise GaitpipeError("A scheduler needs Dask: pip install 'gaitpipe[cluster]'") from error
        self._address = address
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise GaitpipeError(
                f"No Dask scheduler answers at {address} ({error}). Check the address and the TLS settings."
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
        except TimeoutError as error:
            self.close()
            raise GaitpipeError(f"The scheduler at {address} has no workers. Start some first.") from error
        self.count = max(1, sum(self._client.nthreads().values()))

    def start(self, work: Callable[[], Result]) -> Callable[[float], Result]:
        if self._client.status != "running":
            raise self._lost()
        # Not pure: the same path may hold other content than when the cluster last saw it.
        future, done = self._client.submit(work, pure=False), Event()
        future.add_done_callback(lambda _: done.set())
        return partial(self._wait, future, done)

    def close(self) -> None:
        # A client that has lost its scheduler logs a traceback when it is stopped from reconnecting.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled

    def _wait(self, future: Any, done: Event, seconds: float) -> Any:
        # Dask's own time limit would also cut short the fetching of a large result, every time.
        if not done.wait(seconds):
            raise TimeoutError if self._client.status == "running" else self._lost()
        try:
            return future.result()
        except self._dask.KilledWorker as error:
            raise WorkerDiedError from error
        except (CancelledError, OSError) as error:
            raise self._lost() from error
        except GaitpipeError:
            raise
        except Exception as error:
            raise GaitpipeError(
                f"The cluster at {self._address} can't run this work ({error}). "
                "Install the same version of gaitpipe for the scheduler and every worker."
            ) from error

    def _lost(self) -> GaitpipeError:
        return GaitpipeError(f"The scheduler at {self._address} was lost. Restart it and run this again.")
