"""Places to run work: processes on this machine, or a Dask cluster."""

from collections.abc import Callable
from typing import Protocol, TypeVar

Result = TypeVar("Result")


class WorkerDiedError(Exception):
    """Every process that was given a piece of work died on it."""


class Workers(Protocol):
    count: int
    """How many pieces of work can run at once."""
    threads: int
    """How many threads each piece may use without crowding the others."""

    def start(self, work: Callable[[], Result]) -> Callable[[float], Result]:
        """Queue `work`, and return a function that waits so many seconds for its result.

        That function raises `TimeoutError` if the result hasn't come, or `WorkerDiedError`.
        """
        ...

    def close(self) -> None:
        """Abandon whatever is unfinished."""
        ...
