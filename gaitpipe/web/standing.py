"""What the gallery says of a walk that a job has found."""

from contextlib import suppress
from typing import NamedTuple

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery
from ..identification import Result
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..usecases.review import Review
from . import wording
from .roster import Roster, latest_outfit_lacks

_LATEST_WALKS = 6
"""So many of a person's walks are opened to see which ways their latest outfit goes."""


class Standing(NamedTuple):
    """It holds for one revision of the gallery."""

    revision: str = ""
    entry: Entry | None = None
    """The walk itself, if it is enrolled."""
    result: Result | None = None
    person_id: int | None = None
    """Of whoever it is enrolled or recognised as. The walk is erased with them."""
    doubt: Reason | None = None
    """The result's reason, in the app's words."""


def standing_of(
    walk: Walk, earlier: Standing, gallery: Gallery, roster: Roster, review: Review | None
) -> Standing:
    """Without a `review`, the walk is only looked for in the gallery, and not identified."""
    entry = earlier.entry
    if not entry or roster.entries.get(entry.id) != entry:
        entry = next(iter(gallery.find(walk)), None)
    result = doubt = None
    # One damaged walk must not close the pages on which it can be removed.
    with suppress(GaitpipeError):
        identifier = review and review.identifier(gallery)
        if identifier:
            result = identifier.identify(walk)
            doubt = _doubt(result, gallery, roster)

    person_id = None
    if entry:
        person_id = entry.person
    elif result and result.subject in roster.people:
        person_id = roster.people[result.subject][0].person
    return Standing(roster.revision, entry, result, person_id, doubt)


def _doubt(result: Result, gallery: Gallery, roster: Roster) -> Reason | None:
    if not result.reason:
        return None
    likeliest = roster.people.get(result.candidates[0].subject, [])
    latest = [roster.glance(gallery, entry) for entry in likeliest[-_LATEST_WALKS:]]
    other_way = bool(latest) and latest_outfit_lacks(str(result.direction), latest)
    return wording.why_unknown(result.reason, result.candidates, other_way=other_way)
