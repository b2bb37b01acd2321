"""Somebody whom a walk may belong to, and their chance in the words that every front end uses."""

from dataclasses import dataclass

_NEARLY_SURE, _PROBABLE, _POSSIBLE = 0.99, 0.65, 0.15


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    """Higher is more alike. Under `auto`, it is a z-score among impostors."""
    chance: float | None = None
    """That it is this person, if the walker is enrolled at all. None where that can't be told."""

    @property
    def odds(self) -> str | None:
        """Such as "9 in 10"."""
        if self.chance is None:
            return None
        if self.chance >= _NEARLY_SURE:
            return "99 in 100"
        if self.chance < 0.1:
            return "under 1 in 10"
        return f"{min(round(10 * self.chance), 9)} in 10"

    @property
    def sureness(self) -> str | None:
        """Such as "9 in 10, if enrolled". A stranger is likest to somebody too."""
        return self.odds and f"{self.odds}, if enrolled"

    @property
    def is_possible(self) -> bool:
        """Whether the chance is worth a mention."""
        return self.chance is not None and self.chance >= _POSSIBLE

    @property
    def guess(self) -> str | None:
        """Such as "probably Ann (9 in 10, if enrolled)"."""
        if self.chance is None:
            return None
        if self.chance >= _PROBABLE:
            hedge = "probably"
        else:
            hedge = "perhaps" if self.is_possible else "unlikely to be"
        return f"{hedge} {self.subject} ({self.sureness})"
