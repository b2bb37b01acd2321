"""The probes that a method got most wrong, beside their own person and who they were taken for."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..reports.pictures import energy_image, likest
from ..stages.arrays import Gray
from .extraction import Extraction
from .search import Search

_MOST_SHOWN = 12
_MOST_OF_ONE_PERSON = 3
_MOST_COMPARED = 16
"""How many of a person's enrolled clips are looked through for the one to show."""


class Mistake(NamedTuple):
    search: Search
    taken_for: str
    outlines: tuple[Gray, ...]
    """Three energy images: the probe's, and the most alike enrolled ones of its own person and of
    the other. Empty if there are no walks to show."""


def worst_mistakes(
    searches: list[Search], people: list[str], extraction: Extraction | None
) -> list[Mistake]:
    """Return a few of the searches that rank the right person lowest, the worst first."""
    wrong = [search for search in searches if search.is_mated and 1 < search.rank < np.inf]
    wrong.sort(key=lambda search: search.rank)
    # A clip that fails in several galleries is shown once, at its worst.
    worst = {search.probe: search for search in wrong}

    by_person = defaultdict(list)
    for search in reversed(worst.values()):
        by_person[search.person].append(search)
    shown = []
    for theirs in by_person.values():
        shown += theirs[:_MOST_OF_ONE_PERSON]
    shown.sort(key=lambda search: -search.rank)

    mistakes = []
    for search in shown[:_MOST_SHOWN]:
        taken_for = people[search.rival]
        outlines = _outlines(search, taken_for, extraction) if extraction else ()
        mistakes.append(Mistake(search, taken_for, outlines))
    return mistakes


def _outlines(search: Search, taken_for: str, extraction: Extraction) -> tuple[Gray, ...]:
    walk = extraction.longest_walk(search.probe)
    if walk is None:
        return ()
    probe = energy_image(walk)
    own = likest(probe, _enrolled_images(search, search.probe.name, extraction))
    other = likest(probe, _enrolled_images(search, taken_for, extraction))
    if own is None or other is None:
        return ()
    return probe, own, other


def _enrolled_images(search: Search, name: str, extraction: Extraction) -> Iterator[Gray]:
    clips = [named for named in search.split.gallery if named.name == name]
    for named in clips[:_MOST_COMPARED]:
        for walk in extraction.walks(named.clip)[named.part]:
            yield energy_image(walk)
