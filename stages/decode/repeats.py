"""An idle scene comes as one picture many times over, and work on it need be done only once."""

from collections.abc import Callable
from typing import TypeVar

Picture = TypeVar("Picture")
Result = TypeVar("Result")


def once_for_repeats(work: Callable[[Picture], Result]) -> Callable[[Picture], Result]:
    """Return a function like `work` that gives its last result again for the very same object."""
    last: tuple[Picture, Result] | None = None

    def remembering(picture: Picture) -> Result:
        nonlocal last
        if last is None or last[0] is not picture:
            last = picture, work(picture)
        return last[1]

    return remembering
