"""Put the walks of one clip into a gallery, without guessing whose they are."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from ..errors import GaitpipeError
from ..gallery import Gallery, Who
from ..pipeline import Outcome
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason, code_of
from ..stages.walk import Walk

SECOND_PERSON = Reason(
    "second_person",
    "two people walk at once, so it is unclear whom to enrol. Film the person alone, or choose their walk",
)


@dataclass(frozen=True)
class LeftOut:
    """A walk that would have harmed the gallery."""

    walk: int
    """Its number in the clip, from 1."""
    start: float
    end: float
    reason: str
    code: str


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
    left_out: tuple[LeftOut, ...] = ()

    @property
    def code(self) -> str | None:
        return code_of(self.reason)

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        return asdict(self) | {"name": self.name or None, "code": self.code}


def refusal(outcome: Outcome) -> Reason | None:
    """Why none of a clip's walks can be enrolled, whoever is in the gallery."""
    return outcome.reason or (SECOND_PERSON if has_second_person(outcome.walks) else None)


def enroll(
    gallery: Gallery,
    who: Who,
    outcome: Outcome,
    *,
    doubts: Mapping[Walk, Reason] | None = None,
    camera: str = "",
) -> Enrolment:
    """Add a clip's walks to one person, in one transaction. Those that have `doubts` are left out."""
    doubts = doubts or {}
    left_out = tuple(
        LeftOut(number, walk.start, walk.end, doubts[walk], doubts[walk].code)
        for number, walk in enumerate(outcome.walks, start=1)
        if walk in doubts
    )
    walks = [walk for walk in outcome.walks if walk not in doubts]
    reason = refusal(outcome) or (None if walks else doubts[outcome.walks[0]])
    now = gallery.person(who) or who
    name = now if isinstance(now, str) else now.name
    result = Enrolment(outcome.source, name, reason=reason, damage=outcome.damage, left_out=left_out)
    if reason:
        return result
    try:
        ids = gallery.add_all(who, walks, camera=camera)
    except GaitpipeError as error:
        if error.code not in ("enrolled_as_another", "no_such_person"):
            raise
        return replace(result, reason=error.reason)
    new = tuple(walk_id for walk_id in ids if walk_id is not None)
    return replace(result, added=len(new), already_there=len(ids) - len(new), walk_ids=new)
