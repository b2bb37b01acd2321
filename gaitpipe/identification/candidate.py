"""Somebody whom a walk may belong to, and their chance in the words that every front end uses."""

from dataclasses import dataclass

# The chances at which the wording changes.
_NEARLY_SURE = 0.99
_PROBABLE = 0.65
_POSSIBLE = 0.15
_ONE_IN_TEN = 0.1


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    """Higher is more alike. Under `auto`, it is a z-score among impostors."""
    chance: float | None = None
    """The probability that it is them, if the walker is enrolled at all. None if it is unknown."""

    @property
    def odds(self) -> str | None:
        """The chance in words, such as "9 in 10"."""
        if self.chance is None:
            return None
        if self.chance >= _NEARLY_SURE:
            return "99 in 100"
        if self.chance < _ONE_IN_TEN:
            return "under 1 in 10"
        tenths = min(round(10 * self.chance), 9)
        return f"{tenths} in 10"

    @property
    def sureness(self) -> str | None:
        """Such as "9 in 10, if enrolled". The proviso matters: a stranger is like somebody too."""
        if self.odds is None:
            return None
        return f"{self.odds}, if enrolled"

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
        elif self.is_possible:
            hedge = "perhaps"
        else:
            hedge = "unlikely to be"
        return f"{hedge} {self.subject} ({self.sureness})"
