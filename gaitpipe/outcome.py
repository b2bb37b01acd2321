"""What came of looking for walks in one clip."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .stages.decode import Footage
from .stages.gait.diagnostics import Diagnostics
from .stages.gait.reasons import TOO_CROWDED
from .stages.gait.refusal import Refusal
from .stages.reason import Reason, StoppedError, code_of
from .stages.walk import Walk

MOST_REFUSALS = 20
"""An outcome keeps only the most prominent, which bounds its size."""


@dataclass(frozen=True)
class Correction:
    """How a clip had to be turned or stretched to give walks. The fields are those of `Pipeline`."""

    aspect: float | None = None
    rotate: int = 0


@dataclass(frozen=True)
class Outcome:
    source: str
    walks: tuple[Walk, ...] = ()
    """In order of their start."""
    refusals: tuple[Refusal, ...] = ()
    """Whatever else moved, and why it is not a usable walk. The most prominent comes first."""
    reason: Reason | None = None
    """Why there is no walk, and what to do about it. None if there is one."""
    unreadable: bool = False
    damage: str | None = None
    """What was wrong with a file that could be read only in part."""
    correction: Correction | None = None
    """If there is one, boxes lie in the pictures that `Pipeline.corrected(outcome)` opens."""

    @property
    def code(self) -> str | None:
        return code_of(self.reason)

    def credited_to(self, source: str) -> "Outcome":
        """The same under another name. A stored walk stays credited to the video that it came from."""
        walks = (
            replace(w, source=source) if w.source in ("", self.source) else w for w in self.walks
        )
        return replace(self, source=source, walks=tuple(walks))


def collect(
    findings: Iterable[Walk | Refusal], footage: Footage, diagnostics: Diagnostics, *, source: str
) -> Outcome:
    """Sum up what the core finds in `footage`, while `diagnostics` looks on."""
    walks: list[Walk] = []
    refusals: list[Refusal] = []
    stopped = crowd = None
    try:
        for found in findings:
            if isinstance(found, Walk):
                walks.append(found)
                continue
            refusals = sorted([*refusals, found], key=lambda each: -each.prominence)[:MOST_REFUSALS]
            if crowd is None and found.code == TOO_CROWDED.code:
                crowd = found.reason
    except StoppedError as error:
        stopped = error.reason
    if not walks:
        reason = stopped or diagnostics.why_no_walk(refusals, masks=footage.is_masks)
        return Outcome(source, (), tuple(refusals), reason, damage=footage.damage)
    walks.sort(key=lambda walk: walk.start)
    damage = (
        f"the clip was read only in part: {stopped or crowd}"
        if stopped or crowd
        else footage.damage
    )
    return Outcome(source, tuple(walks), tuple(refusals), damage=damage)
