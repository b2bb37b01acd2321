"""How a long job reports progress and warnings to its caller, and how it is cancelled."""

from collections.abc import Iterable
from threading import Event
from typing import Protocol, TypeVar

from .stages.reason import Reason

Item = TypeVar("Item")

Notice = Reason
"""What a reason is called when a use case yields it among its results, as a warning."""


class CancelledError(Exception):
    """The caller cancelled the work. Whatever it had finished is kept."""


def check_cancelled(cancel: Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise CancelledError


class Progress(Protocol):
    """Wraps the items of a loop to show how far it has come, as a progress bar does."""

    def __call__(self, items: Iterable[Item], label: str, total: int, /) -> Iterable[Item]:
        """Pass on `items`, of which there are `total`."""
        ...


def silent(items: Iterable[Item], label: str, total: int, /) -> Iterable[Item]:
    """The `Progress` that shows nothing."""
    return items
