"""What every live source provides."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Event
from typing import Protocol

from ..stages.walk import Walk
from .camera import Camera

LIVE_WITHIN = timedelta(minutes=5)
"""A pass that is found later than this is history, and must not set off anything that acts on arrivals."""


@dataclass(frozen=True, eq=False)
class Pass:
    """One person going by one camera."""

    camera: Camera
    walk: Walk
    portrait: bytes | None = None
    backlog: bool = False
    """Whether it was in a video that was there before watching began, or was old when it came."""
    key: str = field(default_factory=secrets.token_hex)
    """Is the same if the pass is reported again, after a run that was killed."""
    dealt_with: Event = field(default_factory=Event)

    @property
    def is_live(self) -> bool:
        now = datetime.now().astimezone()
        began = datetime.fromisoformat(self.walk.time) if self.walk.time else now
        return not self.backlog and now - began < LIVE_WITHIN


class Report(Protocol):
    def __call__(self, found: Pass, meanwhile: Callable[[], None] | None = None, /) -> None:
        """Queue a pass. Given something to do `meanwhile`, also wait until it has been dealt with.

        Raises:
            CancelledError: It never will be.
        """


class Source(ABC):
    name: str
    can_restart = True

    @property
    @abstractmethod
    def cameras(self) -> Sequence[Camera]:
        """At least one. A recorder's folder may come to hold more."""

    @abstractmethod
    def run(self, report: Report, stop: Event) -> None:
        """Report each pass until the source ends or `stop` is set."""
