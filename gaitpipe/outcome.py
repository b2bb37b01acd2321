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
    """How a clip had to be turned or stretched to give walks. The fields are as in `Pipeline`."""

    aspect: float | None = None
    rotate: int = 0


@dataclass(frozen=True)
class Outcome:
    """The walks that were found in one clip, or the reason why there are none."""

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
        """Return the same outcome under another name.

        A stored walk stays credited to the video that it came from.
        """
        walks = []
        for walk in self.walks:
            is_own = walk.source in ("", self.source)
            walks.append(replace(walk, source=source) if is_own else walk)
        return replace(self, source=source, walks=tuple(walks))


def collect(
    findings: Iterable[Walk | Refusal], footage: Footage, diagnostics: Diagnostics, *, source: str
) -> Outcome:
    """Run the core to its end, and sum up what it finds.

    Args:
        findings: What the core yields for `footage`.
        diagnostics: Was given to the core, and explains footage without any walk.
    """
    walks: list[Walk] = []
    refusals: list[Refusal] = []
    stopped: Reason | None = None
    too_crowded: Reason | None = None
    try:
        for found in findings:
            if isinstance(found, Walk):
                walks.append(found)
                continue
            refusals.append(found)
            refusals.sort(key=lambda refusal: -refusal.prominence)
            del refusals[MOST_REFUSALS:]
            if too_crowded is None and found.code == TOO_CROWDED.code:
                too_crowded = found.reason
    except StoppedError as error:
        stopped = error.reason

    if not walks:
        reason = stopped or diagnostics.why_no_walk(refusals, masks=footage.is_masks)
        return Outcome(source, (), tuple(refusals), reason, damage=footage.damage)

    walks.sort(key=lambda walk: walk.start)
    damage = footage.damage
    interruption = stopped or too_crowded
    if interruption:
        damage = f"the clip was read only in part: {interruption}"
    return Outcome(source, tuple(walks), tuple(refusals), damage=damage)
