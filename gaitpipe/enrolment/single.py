"""Put the walks of a clip into a gallery, without guessing whose they are."""

from dataclasses import dataclass, replace

from ..gallery import AlreadyEnrolledError, Gallery, normalise_name
from ..pipeline import Outcome
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason

SECOND_PERSON = Reason(
    "second_person",
    "two people walk at once, so it is unclear whom to enrol. "
    "Film the person alone, or export the clip and enrol the right walk by itself",
)


@dataclass(frozen=True)
class Enrolment:
    source: str
    name: str
    added: int = 0
    already_there: int = 0
    reason: Reason | None = None
    """Why the clip was refused."""
    damage: str | None = None
    walk_ids: tuple[int, ...] = ()
    """Of the walks added."""


def enroll(gallery: Gallery, name: str, outcome: Outcome, *, chosen: bool = False) -> Enrolment:
    """Add all the walks found in one clip to one person. A `chosen` walk is known to be theirs."""
    name = normalise_name(name)
    refused = Enrolment(
        outcome.source,
        name,
        reason=outcome.reason or (SECOND_PERSON if has_second_person(outcome.walks) and not chosen else None),
        damage=outcome.damage,
    )
    if refused.reason:
        return refused
    try:
        ids = gallery.add_all(name, outcome.walks)
    except AlreadyEnrolledError as error:
        return replace(refused, reason=Reason(error.code, str(error)))
    new = tuple(walk_id for walk_id in ids if walk_id is not None)
    return replace(refused, added=len(new), already_there=len(ids) - len(new), walk_ids=new)
