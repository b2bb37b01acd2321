"""The probes that a method got most wrong, beside their own person and the one they were taken for."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..reports.pictures import energy_image, likest
from ..stages.arrays import Gray
from .accuracy import Search
from .extraction import Extraction

_MOST_SHOWN, _MOST_OF_ONE_PERSON = 12, 3
_MOST_COMPARED = 16
"""Of a person's enrolled clips, in the search for the one to show."""


class Mistake(NamedTuple):
    search: Search
    taken_for: str
    outlines: tuple[Gray, ...]
    """The probe's, and the likest enrolled one of its own person and of the other. Empty without walks."""


def worst_mistakes(
    searches: list[Search], people: list[str], extraction: Extraction | None
) -> list[Mistake]:
    wrong = [each for each in searches if each.enrolled and each.counts and 1 < each.rank < np.inf]
    # A clip that fails in several galleries is shown once, at its worst.
    worst = {each.probe: each for each in sorted(wrong, key=lambda each: each.rank)}
    by_person = defaultdict(list)
    for search in reversed(worst.values()):
        by_person[search.person].append(search)
    shown = [search for own in by_person.values() for search in own[:_MOST_OF_ONE_PERSON]]
    shown = sorted(shown, key=lambda each: -each.rank)[:_MOST_SHOWN]
    return [
        Mistake(each, people[each.rival], _outlines(each, people[each.rival], extraction))
        for each in shown
    ]


def _outlines(search: Search, taken_for: str, extraction: Extraction | None) -> tuple[Gray, ...]:
    if not (extraction and (walk := extraction.longest_walk(search.probe))):
        return ()
    outlines = [energy_image(walk)]
    for name in (search.probe.name, taken_for):
        clips = [each for each in search.split.gallery if each.name == name][:_MOST_COMPARED]
        walks = (walk for each in clips for walk in extraction.walks(each.clip)[each.part])
        if (outline := likest(outlines[0], map(energy_image, walks))) is None:
            return ()
        outlines.append(outline)
    return tuple(outlines)
