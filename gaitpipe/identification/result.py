"""The answer for one walk, or for one clip without any."""

from dataclasses import asdict, dataclass
from typing import Literal

Decision = Literal["match", "unknown", "no_walk", "unreadable"]


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    """Higher is more alike."""


@dataclass(frozen=True, kw_only=True)
class Result:
    source: str
    start: float | None = None
    end: float | None = None
    decision: Decision
    subject: str | None = None
    """None unless the decision is a match."""
    candidates: tuple[Candidate, ...] = ()
    """The most alike first."""
    threshold: float | None = None
    """The score needed for a match. None if there is no walk, or no score could be enough."""
    method: str
    reason: str | None = None
    """Why there is no match."""
    quality: float | None = None
    damage: str | None = None
    votes: dict[str, str] | None = None
    """Whom each region of the body voted for, under the `bayes` recognizer."""

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        return asdict(self) | {"candidates": [asdict(candidate) for candidate in self.candidates]}
