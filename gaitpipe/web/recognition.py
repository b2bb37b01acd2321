"""Ask the gallery whether a walk that a job has found is enrolled, and whose it seems to be."""

from contextlib import suppress
from dataclasses import dataclass

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery
from ..identification import Result
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..usecases.review import Review
from . import wording
from .outfits import latest_outfit_lacks
from .snapshot import GallerySnapshot

_LATEST_WALKS = 6
"""How many of a person's walks are opened to see in which directions their latest outfit goes."""


@dataclass(frozen=True)
class Recognition:
    """What one revision of the gallery says of a walk. It is made again for each revision."""

    revision: str = ""
    """Empty if the gallery has yet to be asked."""
    entry: Entry | None = None
    """The walk itself, if it is enrolled."""
    result: Result | None = None
    person_id: int | None = None
    """Of whoever it is enrolled or recognised as. The walk is erased with them."""
    doubt: Reason | None = None
    """The result's reason, in the app's words."""

    @property
    def is_nobody(self) -> bool:
        """Whether the gallery has been asked, and has no name for the walk."""
        return bool(self.revision) and not self.person_id


def recognise(
    walk: Walk,
    earlier: Recognition,
    gallery: Gallery,
    snapshot: GallerySnapshot,
    review: Review | None,
) -> Recognition:
    """Look for a walk in the gallery and, given a `review`, identify it by that one's method."""
    entry = earlier.entry
    if not entry or snapshot.entries.get(entry.id) != entry:
        entries = gallery.find(walk)
        entry = entries[0] if entries else None

    result = None
    doubt = None
    # One damaged walk in the gallery must not close the pages on which it can be removed.
    with suppress(GaitpipeError):
        identifier = review.identifier(gallery) if review else None
        if identifier:
            result = identifier.identify(walk)
            doubt = _doubt(result, gallery, snapshot)

    person_id = None
    if entry:
        person_id = entry.person
    elif result and result.subject in snapshot.people:
        person_id = snapshot.id_of(result.subject)
    return Recognition(snapshot.revision, entry, result, person_id, doubt)


def _doubt(result: Result, gallery: Gallery, snapshot: GallerySnapshot) -> Reason | None:
    if not result.reason:
        return None
    likeliest = result.candidates[0].subject
    entries = snapshot.people.get(likeliest, [])
    latest = [snapshot.summary(gallery, entry) for entry in entries[-_LATEST_WALKS:]]
    other_way = bool(latest) and latest_outfit_lacks(str(result.direction), latest)
    return wording.why_unknown(result.reason, result.candidates, other_way=other_way)
