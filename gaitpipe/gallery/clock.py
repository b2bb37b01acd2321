"""The time by which events and kept walks expire, when the computer's clock may leap.

A leap can't be told from a long time without use, so it is doubted for a day. Meanwhile no event
is deleted because of it, and the user is told. Kept walks are often strangers', so they get no
such benefit of the doubt.
"""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from ..stages.reason import Reason
from .database import Database

DAY = 24 * 3600
_SLACK = 600
"""Seconds by which the clock may be set back, or the stored time lag behind it, to no effect."""


@dataclass(frozen=True)
class Clock:
    """The computer's time beside the time that the gallery last noted, in seconds since 1970."""

    wall: float
    """What the computer says now."""
    believed: float
    """The latest time that is not in doubt."""
    leap: float | None
    """The time that the clock leapt to, while that is in doubt."""

    @classmethod
    def of(cls, database: Database) -> Self:
        """Read the clock as it was last noted."""
        wall = time.time()
        (state,) = database.read("SELECT clock, leap FROM state")
        believed = wall if state["clock"] is None else state["clock"]
        return cls(wall, believed, state["leap"])

    @property
    def is_behind(self) -> bool:
        """Whether the clock has leapt back."""
        return self.wall < self.believed - _SLACK

    @property
    def is_steady(self) -> bool:
        """Whether it has leapt neither back, nor ahead by a day or more."""
        return not self.is_behind and self.wall < self.believed + DAY

    @property
    def now(self) -> float:
        """The time from which ages are counted. It runs on while the computer's is behind."""
        if not self.is_behind:
            return self.wall
        return self.believed + self.wall - self.landing

    @property
    def landing(self) -> float:
        """The time that the present leap went to.

        That is the noted one, unless the clock has leapt again since. Then it is the present time.
        """
        if self.leap is None or self.wall < self.leap:
            return self.wall
        was_backward = self.leap < self.believed
        return self.leap if was_backward == self.is_behind else self.wall

    @property
    def has_lasted_a_day(self) -> bool:
        """Whether the present leap has been doubted for long enough."""
        return self.wall >= self.landing + DAY

    @property
    def is_worth_noting(self) -> bool:
        """Whether the gallery's note of the time is out of date."""
        if self.is_steady:
            leap_is_over = self.leap is not None
            return leap_is_over or self.wall > self.believed + _SLACK
        leap_is_new = self.leap != self.landing
        return leap_is_new or self.has_lasted_a_day

    def notice(self, *, events_are_due: bool) -> Reason | None:
        """Say that the clock has leapt, if anything depends on that."""
        if self.is_steady or not (self.is_behind or events_are_due):
            return None
        problem = (
            f"the clock says {_as_text(self.wall)}, and said {_as_text(self.believed)} "
            "when the gallery was last used."
        )
        if self.is_behind:
            result = "New events will bear wrong dates."
        else:
            result = (
                "Kept walks that are past their time have been deleted. "
                "Such events are hidden, and will be deleted after a day."
            )
        return Reason("clock_leapt", f"{problem} {result} If the clock is wrong, set it now.")


def note_time(database: Database) -> Clock:
    """Within a transaction, note what the clock says, and return it."""
    clock = Clock.of(database)
    if clock.leap is not None and not clock.is_behind:
        _date_back(database, clock)
    if not clock.is_steady and clock.has_lasted_a_day:
        clock = _accept_leap(database, clock)
    if clock.is_steady:
        clock = Clock(clock.wall, believed=clock.wall, leap=None)
    else:
        clock = Clock(clock.wall, believed=clock.believed, leap=clock.landing)
    database.query("UPDATE state SET clock = ?, leap = ?", clock.believed, clock.leap)
    return clock


def _date_back(database: Database, clock: Clock) -> None:
    """If the clock was ahead and is right again, date what it logged from before the leap."""
    if clock.leap is not None and clock.leap > clock.wall:
        database.query(
            "UPDATE events SET logged = ?, expires = ? + (expires - logged), "
            "kept_until = ? + (kept_until - logged) WHERE logged > ?",
            clock.believed,
            clock.believed,
            clock.believed,
            clock.wall + _SLACK,
        )


def _accept_leap(database: Database, clock: Clock) -> Clock:
    """Believe a leap that has lasted. If it was backward, everything keeps its age."""
    if clock.is_behind:
        seconds_back = clock.believed - clock.landing
        database.query(
            "UPDATE events SET logged = logged - ?, expires = expires - ?, "
            "kept_until = kept_until - ?",
            seconds_back,
            seconds_back,
            seconds_back,
        )
    return Clock(clock.wall, believed=clock.landing + DAY, leap=None)


def _as_text(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC).astimezone():%Y-%m-%d %H:%M}"
