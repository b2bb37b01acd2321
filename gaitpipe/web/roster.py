"""Who is enrolled at one revision of the gallery, and which directions and outfits their walks cover."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from scipy.sparse.csgraph import connected_components

from ..gallery import Entry, Gallery
from ..gallery.names import BLANK, replacer
from ..identification.evidence import Evidence, evidence_of
from ..identification.gallery_check import PersonReport
from ..identification.pairs import pair_scores
from ..stages.reason import Reason
from . import marks

_SAME_OUTFIT = 1.5
"""The pair score that links two walks. A higher one splits real outfits, and a lower one misses more bags."""


class Glance(NamedTuple):
    """The little that is needed of a walk to tell its outfit."""

    direction: str
    evidence: Evidence


@dataclass(frozen=True)
class Erasure:
    """People who have just been erased."""

    people: set[int]
    replacers: list[Callable[[str], str]]
    """One for each name that they had."""

    def blank(self, text: str) -> str:
        """Take their names out of a path or a message."""
        for replace_name in self.replacers:
            text = replace_name(text)
        return text


class Roster:
    """All that the app holds of the gallery. It keeps what is still true of an `earlier` one."""

    def __init__(self, gallery: Gallery, earlier: "Roster | None" = None) -> None:
        # The revision is read first, so that a change in between is noticed at the next look.
        self.revision = gallery.revision
        self.entries = {entry.id: entry for entry in gallery.entries()}
        self.people: dict[str, list[Entry]] = {}
        """In alphabetical order."""
        for entry in sorted(self.entries.values(), key=lambda entry: entry.name.casefold()):
            self.people.setdefault(entry.name, []).append(entry)
        self.reports: dict[str, PersonReport] | None = None
        """None until the people have been checked, which takes a while if they are many."""
        self.check_error: Reason | None = None

        # Someone whose enrolment was undone is gone too, but their walks are only unknown again.
        self._erased = {person for person, fate in gallery.departed().items() if fate == "erased"}
        self._names = {(entry.person, entry.name) for entry in self.entries.values()}
        """Also those that people had earlier while the app ran, since files may bear them."""
        self._glances: dict[Entry, Glance] = {}
        if earlier:
            self._names |= {each for each in earlier._names if each[0] not in self._erased}
            for entry, glance in earlier._glances.copy().items():
                if self.entries.get(entry.id) == entry:
                    self._glances[entry] = glance

    def erasure_since(self, earlier: "Roster") -> Erasure | None:
        people = self._erased - earlier._erased
        if not people:
            return None
        names = {name for person, name in earlier._names if person in people}
        longest_first = sorted(names, key=len, reverse=True)
        replacers = [replacer(name, BLANK, sparing=self.people) for name in longest_first]
        return Erasure(people, replacers)

    def portrait(self, name: str) -> int:
        """The walk that stands for a person: their best from the side."""
        return max(
            self.people[name], key=lambda entry: (entry.heading == "sideways", entry.quality)
        ).id

    def glance(self, gallery: Gallery, entry: Entry) -> Glance:
        if entry not in self._glances:
            walk = gallery.walk(entry.id)
            self._glances[entry] = Glance(walk.direction, evidence_of(walk))
        return self._glances[entry]

    def mark(self, name: str) -> str:
        return marks.of_person(self.people[name][0].person, name)

    def walk_marks(self, name: str) -> list[str]:
        return [marks.of_walk(entry) for entry in self.people[name]]


def count_outfits(walks: Sequence[Glance]) -> int:
    """Estimate how many different outlines one person's walks show. Colours play no part.

    Only walks in one direction are compared, since another angle would pass for another outfit.
    """
    counts = []
    for direction in {walk.direction for walk in walks}:
        scores = pair_scores([walk.evidence for walk in walks if walk.direction == direction])
        counts.append(int(connected_components(scores >= _SAME_OUTFIT, directed=False)[0]))
    return max(counts)


def latest_outfit_lacks(direction: str, walks: Sequence[Glance]) -> bool:
    """Whether the outfit of a person's last walk has never been enrolled in this direction."""
    same_outfit = pair_scores([walk.evidence for walk in walks])[-1] >= _SAME_OUTFIT
    return all(walk.direction != direction for walk in compress(walks, same_outfit))
