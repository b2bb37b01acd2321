"""The answer for one walk, or for one clip without any."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from ..outcome import Outcome
from ..stages.reason import Reason, code_of

Decision = Literal["match", "unknown", "no_walk", "unreadable"]


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    """Higher is more alike. Under `auto`, it is a z-score among impostors."""


@dataclass(frozen=True, kw_only=True)
class Result:
    source: str
    file: str | None = None
    """The walk file or exported folder that the walk was read from, if that isn't `source`."""
    start: float | None = None
    end: float | None = None
    time: str | None = None
    """When the walk began, in ISO 8601 with its offset, if the footage says when it was recorded."""
    direction: str | None = None
    decision: Decision
    subject: str | None = None
    """None unless the decision is a match."""
    candidates: tuple[Candidate, ...] = ()
    """The most alike first."""
    threshold: float | None = None
    """The score needed for a match. Only `auto` has one, and not in a closed set."""
    method: str
    reason: Reason | None = None
    """Why there is no match."""
    quality: float | None = None
    damage: str | None = None
    votes: dict[str, str] | None = None
    """Whom each region of the body voted for, under the `bayes` recognizer."""
    walks: int = 1
    """How many walks were pooled. `source`, `start` and `end` are those of the first. 0 without a walk."""

    @property
    def code(self) -> str | None:
        """The stable name of the `reason`."""
        return code_of(self.reason)

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        candidates = [asdict(candidate) for candidate in self.candidates]
        return asdict(self) | {"candidates": candidates, "code": self.code}

    def _repr_html_(self) -> str:
        from jinja2 import Template

        page = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)
        return str(page.render(result=self))


def of_clip(outcome: Outcome, results: list[Result], method: str) -> list[Result]:
    """The `results` of a clip's walks with what is known of the clip, or one that says why it has none."""
    source, damage = outcome.source, outcome.damage
    decision: Decision = "unreadable" if outcome.unreadable else "no_walk"
    refusal = Result(source=source, decision=decision, method=method, reason=outcome.reason, walks=0)
    return [
        replace(each, damage=damage, file=None if each.source == source else source)
        for each in results or [refusal]
    ]
