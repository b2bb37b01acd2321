"""Who is enrolled at one revision of the gallery, and which directions and outfits their walks cover."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import compress
from typing import NamedTuple

from scipy.sparse.csgraph import connected_components

from ..gallery import Entry, Gallery
from ..identification.description import Description
from ..identification.pairs import pair_scores
from ..identification.review import PersonReport
from ..stages.reason import Reason

_SAME_OUTFIT = 1.5
"""The pair score that links two walks. A higher one splits real outfits, and a lower one misses more bags."""


class Roster:
    def __init__(self, gallery: Gallery) -> None:
        # The revision is read first, so that a change in between is noticed at the next look.
        self.revision, self.identity = gallery.revision, gallery.identity
        self.entries = {entry.id: entry for entry in gallery.entries()}
        self.people: dict[str, list[Entry]] = {}
        """In alphabetical order."""
        for entry in sorted(self.entries.values(), key=lambda entry: entry.name.casefold()):
            self.people.setdefault(entry.name, []).append(entry)
        self.reports: dict[str, PersonReport] | None = None
        """None until the people have been checked, which takes a while if they are many."""
        self.check_error: Reason | None = None

    def portrait(self, name: str) -> int:
        """The walk that stands for a person: their best from the side."""
        return max(self.people[name], key=lambda entry: (entry.heading == "sideways", entry.quality)).id

    def mark(self, name: str) -> str:
        """A token that changes with anything about this person, but not with anyone else."""
        return sha256(ascii(self.people[name]).encode()).hexdigest()[:16]

    def has_token(self, token: str) -> bool:
        return token in (self.revision, self.identity) or token in map(self.mark, self.people)


class Glance(NamedTuple):
    """The little that is needed of a walk to tell its outfit."""

    direction: str
    description: Description


def count_outfits(walks: Sequence[Glance]) -> int:
    """Estimate how many different outlines one person's walks show. Colours play no part.

    Only walks in one direction are compared, since another angle would pass for another outfit.
    """
    counts = []
    for direction in {walk.direction for walk in walks}:
        scores = pair_scores([walk.description for walk in walks if walk.direction == direction])
        counts.append(int(connected_components(scores >= _SAME_OUTFIT, directed=False)[0]))
    return max(counts)


def latest_outfit_lacks(direction: str, walks: Sequence[Glance]) -> bool:
    """Whether the outfit of a person's last walk has never been enrolled in this direction."""
    same_outfit = pair_scores([walk.description for walk in walks])[-1] >= _SAME_OUTFIT
    return all(walk.direction != direction for walk in compress(walks, same_outfit))
