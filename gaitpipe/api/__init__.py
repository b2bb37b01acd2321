"""The Python calls. Each runs one use case to its end, and turns its notices into warnings.

`inputs` is a path or several, of any kind that the command line takes.
"""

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
    """Pass on a use case's results, and give its notices as Python warnings.

    Args:
        quiet: The codes of the notices to drop, because the results say the same.
    """
    for item in work:
        if not isinstance(item, Notice):
            yield item
        elif item.code not in quiet:
            # The warning points past this function and the API call, at the user's own line.
            warnings.warn(item.message, stacklevel=3)
