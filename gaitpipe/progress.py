"""How long work lets its caller show progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], label: str, total: int, /) -> Iterable[Item]:
        """Pass on `items`, of which there are `total`."""
        ...


def silent(items: Iterable[Item], label: str, total: int, /) -> Iterable[Item]:
    return items
