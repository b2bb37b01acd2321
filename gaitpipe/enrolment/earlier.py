"""Compare the walks that are offered for an enrolled person with those that they already have.

Someone in other clothes scores no higher than a stranger in the same place, so a low score is only
worth a warning. It is held against a walk only within one sitting, where the clothes seldom change.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from ..gallery import Gallery, Person
from ..identification.evidence import enrolled_evidence, evidence_of
from ..identification.matcher import OpenSetMatcher
from ..identification.pairs import similar_views
from ..stages.reason import Reason
from ..stages.walk import Walk

_SITTING = timedelta(hours=1)
_PLAINLY_UNLIKE = 0.15
"""The false match rate at which a walk must fail. In the same conditions, one's own never do."""
_LATEST_WALKS = 30
"""Only so many are looked at for when they were filmed, since each must be loaded."""

_SOMEONE_ELSE = Reason(
    "unlike_their_walks",
    "it is unlike this person's walks, though one was filmed going the same way within the hour, "
    "so it seems to be somebody else's. If they only changed clothes, enrol that walk deliberately",
)


class Unlike(NamedTuple):
    walks: set[Walk]
    """Those that would not be taken for the person's."""
    held_back: dict[Walk, Reason]
    """Those of them that are plainly somebody else's."""


class EarlierWalks:
    """The walks that a gallery has now. Those that are added later vouch for nobody."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        entries = gallery.entries()
        self._ids = {entry.id for entry in entries}
        self._people = {entry.person for entry in entries}

    def unlike(self, person: Person | None, walks: Sequence[Walk]) -> Unlike:
        found = Unlike(set(), {})
        if not walks or not person or person.id not in self._people:
            return found
        matcher = self._matcher
        if not matcher or str(person.id) not in matcher.subjects:
            return found
        subject = matcher.subjects.index(str(person.id))
        plainly = []
        for walk in walks:
            verdict = matcher.decide([evidence_of(walk)], subject, claimed=True)
            score = verdict.scores[subject]
            if score <= verdict.threshold:
                found.walks.add(walk)
            if walk.time and score <= matcher.threshold(claimed=True, rate=_PLAINLY_UNLIKE):
                plainly.append(walk)
        own = self._latest(person) if plainly else []
        for walk in plainly:
            if any(_in_one_sitting(walk, other) for other in own):
                found.held_back[walk] = _SOMEONE_ELSE
        return found

    @cached_property
    def _matcher(self) -> OpenSetMatcher | None:
        """It knows people by their ids, since they may be renamed meanwhile."""
        described = enrolled_evidence(self._gallery)
        walks = [(str(entry.person), walk) for entry, walk in described if entry.id in self._ids]
        return OpenSetMatcher(walks) if walks else None

    def _latest(self, person: Person) -> list[Walk]:
        own = [entry for entry in self._gallery.entries(person) if entry.id in self._ids]
        return [self._gallery.walk(entry.id) for entry in own[-_LATEST_WALKS:]]


def _in_one_sitting(walk: Walk, other: Walk) -> bool:
    """Whether both were filmed within the hour, going the same way and seen from the same angle."""
    if not (walk.time and other.time) or walk.direction != other.direction:
        return False
    apart = abs(datetime.fromisoformat(walk.time) - datetime.fromisoformat(other.time))
    return apart < _SITTING and bool(similar_views([evidence_of(walk), evidence_of(other)])[0, 1])
