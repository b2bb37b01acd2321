"""Tell from their names which pictures in a folder are frames, and when each was taken."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path, PurePath
from statistics import median

from ..footage import reading

STACK_SUFFIXES = (".gif", ".tif", ".tiff")
"""Such a file holds either one picture or a whole clip."""
_SINGLE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".webp")
PICTURE_SUFFIXES = _SINGLE_SUFFIXES + STACK_SUFFIXES

_NUMBER = re.compile(r"([0-9]+)")
_LARGEST_COUNTER = 1_000_000
"""A larger number is a timestamp, unless it goes up by one."""
_LONGEST_DROPOUT = 10
"""Frames. A longer step in timestamps is taken for digits that roll over, not for lost frames."""


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES) and not name.startswith(".")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort `2.png` before `10.png`, in the same order on every system."""
    parts = _NUMBER.split(name.casefold())  # Text and numbers take turns, beginning with text.
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def find_sequences(names: Iterable[str]) -> list[list[str]]:
    """Group the pictures whose names differ only in their numbers.

    Each group is in order, and the longest comes first.
    """
    groups = defaultdict(list)
    for name in sorted(filter(is_picture, names), key=natural_key):
        pattern = _NUMBER.sub("0", PurePath(name).stem.casefold())
        groups[pattern].append(name)
    return sorted(groups.values(), key=len, reverse=True)


def list_sequences(folder: Path) -> list[list[str]]:
    with reading(folder):
        return find_sequences(entry.name for entry in folder.iterdir())


def numbers_in(name: str) -> tuple[int, ...]:
    return tuple(int(digits) for digits in _NUMBER.findall(PurePath(name).stem))


def frame_ticks(sequence: Sequence[str]) -> list[int]:
    """Return how many frame intervals after the first each picture of a sequence was taken.

    >>> frame_ticks(["10.png", "20.png", "30.png", "50.png"])
    [0, 1, 2, 4]
    """
    numbers = _first_varying_number(sequence)
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps or min(steps) <= 0:
        # The time is spread over several numbers, as in 12-00-59.960, so only the order is known.
        return list(range(len(sequence)))

    unit = math.gcd(*steps)
    often_steps_by_unit = steps.count(unit) >= len(steps) / 4
    if often_steps_by_unit and (unit == 1 or numbers[-1] < _LARGEST_COUNTER):
        # The numbers count the frames.
        return [(number - numbers[0]) // unit for number in numbers]

    # They are timestamps, which jitter, and which leap where a clock's digits roll over.
    usual_step = median(steps)
    ticks = [0]
    for step in steps:
        intervals = round(step / usual_step)
        if not 1 <= intervals <= _LONGEST_DROPOUT:
            intervals = 1
        ticks.append(ticks[-1] + intervals)
    return ticks


def _first_varying_number(sequence: Sequence[str]) -> Sequence[int]:
    """Return one number of each name: the leftmost that is not the same in all of them."""
    rows = [numbers_in(name) for name in sequence]
    for column in zip(*rows, strict=True):
        if len(set(column)) > 1:
            return column
    return ()
