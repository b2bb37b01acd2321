"""Compare the walks that are offered for an enrolled person with those that they already have.

Someone in other clothes scores no higher than a stranger in the same place, so a low score is
usually only worth a warning. It keeps a walk out only if the person has another that was filmed
within the hour and in the same way, since clothes seldom change so soon.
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

_SAME_CLOTHES_FOR = timedelta(hours=1)
_PLAINLY_UNLIKE_RATE = 0.15
"""A walk that fails even at this false match rate is plainly unlike the person's.

In the same conditions, their own walks never do.
"""
_LATEST_WALKS = 30
"""How many of a person's walks are consulted for when they were filmed. Each must be loaded."""

_SOMEONE_ELSE = Reason(
    "unlike_their_walks",
    "it is unlike this person's walks, though one was filmed going the same way within the hour, "
    "so it seems to be somebody else's. If they only changed clothes, enrol that walk deliberately",
)


class Unlike(NamedTuple):
    """The new walks that don't resemble a person's earlier ones."""

    walks: set[Walk]
    """Those that would not be taken for the person's."""
    held_back: dict[Walk, Reason]
    """Those of them that are plainly somebody else's."""


class EarlierWalks:
    """The walks that a gallery has now.

    Walks that are added later are ignored, so that one wrong walk can't vouch for the next.
    """

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        entries = gallery.entries()
        self._walk_ids = {entry.id for entry in entries}
        self._person_ids = {entry.person for entry in entries}

    def unlike(self, person: Person | None, walks: Sequence[Walk]) -> Unlike:
        """Find which `walks` are unlike the person's earlier ones. For a new person, none is."""
        if not walks or not person or person.id not in self._person_ids:
            return Unlike(set(), {})
        matcher = self._matcher
        if not matcher or str(person.id) not in matcher.subjects:
            return Unlike(set(), {})

        subject = matcher.subjects.index(str(person.id))
        lenient_threshold = matcher.threshold(claimed=True, rate=_PLAINLY_UNLIKE_RATE)
        unlike = set()
        plainly_unlike = []
        for walk in walks:
            verdict = matcher.decide([evidence_of(walk)], subject, claimed=True)
            score = verdict.scores[subject]
            if score <= verdict.threshold:
                unlike.add(walk)
            if walk.time and score <= lenient_threshold:
                plainly_unlike.append(walk)

        own_walks = self._latest_walks(person) if plainly_unlike else []
        held_back = {}
        for walk in plainly_unlike:
            if any(_filmed_alike(walk, own) for own in own_walks):
                held_back[walk] = _SOMEONE_ELSE
        return Unlike(unlike, held_back)

    @cached_property
    def _matcher(self) -> OpenSetMatcher | None:
        """Its subjects are people's ids, since their names may be changed meanwhile."""
        earlier = [
            (str(entry.person), evidence)
            for entry, evidence in enrolled_evidence(self._gallery)
            if entry.id in self._walk_ids
        ]
        return OpenSetMatcher(earlier) if earlier else None

    def _latest_walks(self, person: Person) -> list[Walk]:
        entries = [entry for entry in self._gallery.entries(person) if entry.id in self._walk_ids]
        return [self._gallery.walk(entry.id) for entry in entries[-_LATEST_WALKS:]]


def _filmed_alike(walk: Walk, other: Walk) -> bool:
    """Whether both were filmed within the hour, going the same way and from the same angle."""
    if not (walk.time and other.time) or walk.direction != other.direction:
        return False
    apart = abs(datetime.fromisoformat(walk.time) - datetime.fromisoformat(other.time))
    if apart >= _SAME_CLOTHES_FOR:
        return False
    views_agree = similar_views([evidence_of(walk), evidence_of(other)])
    return bool(views_agree[0, 1])
