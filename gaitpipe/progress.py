"""How long work tells its caller of progress and warnings, and lets itself be cancelled."""

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Event
from typing import Protocol, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Notice:
    """A warning, which a use case yields among its results."""

    code: str
    message: str


class CancelledError(Exception):
    """The caller cancelled the work. Whatever it had finished is kept."""


def check_cancelled(cancel: Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise CancelledError


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], label: str, total: int, /) -> Iterable[Item]:
        """Pass on `items`, of which there are `total`."""
        ...


def silent(items: Iterable[Item], label: str, total: int, /) -> Iterable[Item]:
    return items
