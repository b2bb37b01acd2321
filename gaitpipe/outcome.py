"""What came of looking for walks in one clip."""

from dataclasses import dataclass

from .stages.refusal import Refusal
from .stages.walk import Walk


@dataclass(frozen=True)
class Outcome:
    source: str
    walks: tuple[Walk, ...] = ()
    """In order of their start."""
    refusals: tuple[Refusal, ...] = ()
    """Whatever else moved, and why it is not a usable walk. The most telling one comes first."""
    reason: str | None = None
    """Why there is no walk, and what to do about it. None if there is one."""
    unreadable: bool = False
    damage: str | None = None
    """What was wrong with a file that could be read only in part."""
