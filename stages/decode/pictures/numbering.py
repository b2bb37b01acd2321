"""Tell from their names which pictures in a folder are frames, and when each was taken."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path, PurePath
from statistics import median

from ..footage import reading

STACK_SUFFIXES = (".gif", ".tif", ".tiff")
"""Such a file holds either one picture or a whole clip."""
PICTURE_SUFFIXES = (
    ".bmp",
    ".jpeg",
    ".jpg",
    ".pbm",
    ".pgm",
    ".png",
    ".ppm",
    ".webp",
    *STACK_SUFFIXES,
)

_NUMBER = re.compile(r"([0-9]+)")
_LARGEST_COUNTER = 1_000_000
_LONGEST_DROPOUT = 10


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES) and not name.startswith(".")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort `2.png` before `10.png`, in the same order on every system."""
    parts = _NUMBER.split(name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def find_sequences(names: Iterable[str]) -> list[list[str]]:
    """Group the pictures whose names differ only in their numbers: longest group first, each in order."""
    groups = defaultdict(list)
    for name in sorted(filter(is_picture, names), key=natural_key):
        groups[_NUMBER.sub("0", PurePath(name).stem.casefold())].append(name)
    return sorted(groups.values(), key=len, reverse=True)


def list_sequences(folder: Path) -> list[list[str]]:
    with reading(folder):
        return find_sequences(entry.name for entry in folder.iterdir())


def numbers_in(name: str) -> tuple[int, ...]:
    return tuple(map(int, _NUMBER.findall(PurePath(name).stem)))


def frame_ticks(sequence: Sequence[str]) -> list[int]:
    """Return how many frame intervals after the first each picture of a sequence was taken.

    >>> frame_ticks(["10.png", "20.png", "30.png", "50.png"])
    [0, 1, 2, 4]
    """
    fields = zip(*map(numbers_in, sequence), strict=True)
    counter = next((field for field in fields if len(set(field)) > 1), ())
    steps = [later - earlier for earlier, later in pairwise(counter)]
    if not steps or min(steps) <= 0:
        # The time is spread over several numbers, as in 12-00-59.960, so only the order is known.
        return list(range(len(sequence)))

    unit = math.gcd(*steps)
    if steps.count(unit) >= len(steps) / 4 and (unit == 1 or counter[-1] < _LARGEST_COUNTER):
        return [(number - counter[0]) // unit for number in counter]

    # These are timestamps. They jitter, and they leap where a clock's digits roll over.
    usual = median(steps)
    beats = (round(step / usual) for step in steps)
    return [0, *accumulate(beat if 1 <= beat <= _LONGEST_DROPOUT else 1 for beat in beats)]
