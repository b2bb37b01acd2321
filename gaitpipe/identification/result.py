"""The answer for one walk, or for one clip without any."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from ..outcome import Outcome
from ..stages.reason import Reason, code_of
from .candidate import Candidate
from .clues import EvidenceKind

Decision = Literal["match", "unknown", "no_walk", "unreadable"]
"""The first two are about a walk, and the others about a clip that gave none."""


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
    """Whose a walk is, or why it gets no name. A clip without any walk has one result too."""

    source: str
    file: str | None = None
    """The walk file or exported folder that the walk was read from, if that isn't `source`."""
    start: float | None = None
    end: float | None = None
    time: str | None = None
    """When the walk began, in ISO 8601 with its offset, if the footage tells that."""
    direction: str | None = None
    decision: Decision
    subject: str | None = None
    """None unless the decision is a match."""
    candidates: tuple[Candidate, ...] = ()
    """The most alike first."""
    threshold: float | None = None
    """The score needed for a match.

    It is the threshold that was given, or else that of `auto`. Other methods have none of their
    own, and nor has a search in a closed set.
    """
    method: str
    reason: Reason | None = None
    """Why there is no match."""
    quality: float | None = None
    damage: str | None = None
    votes: dict[str, str] | None = None
    """Whom each region of the body voted for, under the `bayes` recognizer."""
    walks: int = 1
    """How many walks were pooled, or 0 if there is none. `source` and the times are the first's."""
    evidence: tuple[EvidenceKind, ...] = ()
    """The kinds that counted for or against the first candidate."""
    network_score: float | None = None
    """The gait network's score for another method's first candidate, if it checked them."""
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
        """The first candidate and their chance, in words. Only `subject` says if they are named."""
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
        """Whether it is a match by a rule that keeps strangers out, which a closed set doesn't."""
        has_threshold = self.threshold is not None or self.network_threshold is not None
        return self.decision == "match" and has_threshold

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        record = asdict(self)
        for key in ("candidates", "evidence", "pooled"):
            record[key] = list(record[key])
        record["code"] = self.code
        return record

    def _repr_html_(self) -> str:
        from jinja2 import Template

        source = Path(__file__).with_suffix(".html").read_text("utf-8")
        return str(Template(source, autoescape=True).render(result=self))


def of_clip(outcome: Outcome, results: list[Result], method: str) -> list[Result]:
    """Complete the `results` of a clip's walks with what is known of the clip.

    A clip without any walk gets one result that says why.
    """
    if not results:
        no_walk = Result(
            source=outcome.source,
            decision="unreadable" if outcome.unreadable else "no_walk",
            method=method,
            reason=outcome.reason,
            damage=outcome.damage,
            walks=0,
        )
        return [no_walk]

    completed = []
    for result in results:
        # A stored walk's source is the video that it came from, and the clip is its file.
        file = None if result.source == outcome.source else outcome.source
        completed.append(replace(result, damage=outcome.damage, file=file))
    return completed
