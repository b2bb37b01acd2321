"""The answer for one walk, or for one clip without any."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from ..outcome import Outcome
from ..stages.reason import Reason, code_of
from .candidate import Candidate
from .clues import EvidenceKind

Decision = Literal["match", "unknown", "no_walk", "unreadable"]


@dataclass(frozen=True)
class Pooled:
    """One of the walks that were given as one person's."""

    source: str
    start: float
    end: float
    counted: bool
    """False for a copy of another, and for a poor walk among better ones."""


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
    """The score needed for a match: the one given, or else `auto`'s outside a closed set."""
    method: str
    reason: Reason | None = None
    """Why there is no match."""
    quality: float | None = None
    damage: str | None = None
    votes: dict[str, str] | None = None
    """Whom each region of the body voted for, under the `bayes` recognizer."""
    walks: int = 1
    """How many walks were pooled. `source`, `start` and `end` are those of the first. 0 without a walk."""
    evidence: tuple[EvidenceKind, ...] = ()
    """The kinds that counted for or against the first candidate."""
    network_score: float | None = None
    """Where the gait network checked another method's first candidate, its score for them."""
    network_threshold: float | None = None
    """What that score had to pass."""
    pooled: tuple[Pooled, ...] = ()
    """All the walks of clips that were given as one person's."""

    @property
    def code(self) -> str | None:
        """The stable name of the `reason`."""
        return code_of(self.reason)

    @property
    def likeliest(self) -> str | None:
        """Who it is and how sure that is, in words. Only `subject` says whether they were named."""
        if not self.candidates:
            return None
        first = self.candidates[0]
        if self.passed_a_threshold:
            return f"{first.subject} ({first.sureness})" if first.sureness else first.subject
        if self.subject and not first.guess:
            return f"{first.subject} (the likest; how sure can't be told)"
        return first.guess

    @property
    def passed_a_threshold(self) -> bool:
        """Whether a match kept strangers out, as one in a closed set doesn't."""
        has_threshold = self.threshold is not None or self.network_threshold is not None
        return self.decision == "match" and has_threshold

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        fields = asdict(self)
        lists = {key: list(fields[key]) for key in ("candidates", "evidence", "pooled")}
        return fields | lists | {"code": self.code}

    def _repr_html_(self) -> str:
        from jinja2 import Template

        page = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)
        return str(page.render(result=self))


def of_clip(outcome: Outcome, results: list[Result], method: str) -> list[Result]:
    """The `results` of a clip's walks with what is known of the clip, or one that says why it has none."""
    source, damage = outcome.source, outcome.damage
    decision: Decision = "unreadable" if outcome.unreadable else "no_walk"
    refusal = Result(
        source=source, decision=decision, method=method, reason=outcome.reason, walks=0
    )
    return [
        replace(each, damage=damage, file=None if each.source == source else source)
        for each in results or [refusal]
    ]
