"""One call for each job. `inputs` is a path or several, of any kind that the command line takes."""

import warnings
from collections.abc import Container, Iterable, Iterator
from typing import TypedDict

from ..pipeline import Pipeline
from ..progress import Item, Notice, Progress


class Reading(TypedDict, total=False):
    """The keywords with which every call says how its clips are read. They make its `Runner`."""

    pipeline: Pipeline
    jobs: int | None
    scheduler: str | None
    progress: Progress


def results(
    work: Iterable[Item | Notice], *, quiet: Container[str] = ("damaged",)
) -> Iterator[Item]:
    """Pass on a use case's results, and warn of its notices. The results tell the `quiet` ones already."""
    for item in work:
        if not isinstance(item, Notice):
            yield item
        elif item.code not in quiet:
            warnings.warn(item.message, stacklevel=3)
