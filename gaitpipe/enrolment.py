"""Put the walks of a clip into a gallery, without guessing whose they are."""

from dataclasses import dataclass, replace
from itertools import pairwise

from .gallery import AlreadyEnrolledError, Gallery, normalise_name
from .outcome import Outcome


@dataclass(frozen=True)
class Enrolment:
    source: str
    name: str
    added: int = 0
    already_there: int = 0
    reason: str | None = None
    """Why the clip was refused."""
    damage: str | None = None
    walk_ids: tuple[int, ...] = ()
    """Of the walks added."""


def enroll(gallery: Gallery, name: str, outcome: Outcome) -> Enrolment:
    """Add all the walks found in one clip to one person."""
    name = normalise_name(name)
    refused = Enrolment(
        outcome.source, name, reason=outcome.reason or _company(outcome), damage=outcome.damage
    )
    if refused.reason:
        return refused
    try:
        ids = [gallery.add(name, walk) for walk in outcome.walks]
    except AlreadyEnrolledError as error:
        return replace(refused, reason=str(error))
    new = tuple(walk_id for walk_id in ids if walk_id is not None)
    return replace(refused, added=len(new), already_there=len(ids) - len(new), walk_ids=new)


def _company(outcome: Outcome) -> str | None:
    """Why the clip's walks may not all be one person's."""
    times = [second.start for first, second in pairwise(outcome.walks) if second.start <= first.end]
    # Somebody else may be there without giving a usable walk, and may be the one who was meant.
    times += [
        max(walk.start, other.start)
        for walk in outcome.walks
        for other in outcome.refusals
        if other.walks_beside(walk)
    ]
    if not times:
        return None
    return (
        f"two people walk at once at {min(times):.1f} s, so it is unclear whom to enrol. "
        "Film the person alone, or run `gaitpipe export`, pick their walk and enrol its folder"
    )
