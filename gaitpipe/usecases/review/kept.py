"""Read the kept walks, and hold in memory the summaries by which they are compared."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from ...errors import GaitpipeError
from ...gallery import Gallery, LoggedEvent
from ...grouping import Summary
from ...identification.evidence import remember
from ...stages.walk import Walk

MOST_WALKS = 1000
"""Only so many of the latest unknown walks are grouped or decided again at a time."""
_OPENED_AT_ONCE = 50


class EventKey(NamedTuple):
    """What tells an event from all others. Its id alone may come again after a restore."""

    id: int
    time: datetime


def key_of(event: LoggedEvent) -> EventKey:
    return EventKey(event.id, event.time)


def unreviewed(gallery: Gallery, day: date | None = None) -> list[LoggedEvent]:
    """Return the events with a kept walk that have no name yet, the oldest first."""
    return [event for event in gallery.log.kept(day) if not event.person and not event.confirmed]


class KeptWalks:
    """Opens kept walks, and remembers their summaries.

    A walk's masks take ten times the memory of its summary, so they are read anew when needed.
    Each method leaves out the walks that have just gone, or are damaged.
    """

    def __init__(self) -> None:
        self._summaries: dict[EventKey, Summary | None] = {}

    def open(self, gallery: Gallery, event: LoggedEvent) -> Walk | None:
        try:
            walk = gallery.log.kept_walk(event.id)
        except GaitpipeError:
            return None
        summary = self._summaries.get(key_of(event))
        if summary:
            remember(walk, summary.evidence)  # This spares embedding it again.
        return walk

    def walks(self, gallery: Gallery, events: Iterable[LoggedEvent]) -> dict[LoggedEvent, Walk]:
        opened = {event: self.open(gallery, event) for event in events}
        return {event: walk for event, walk in opened.items() if walk}

    def summaries(
        self, gallery: Gallery, events: Iterable[LoggedEvent]
    ) -> dict[LoggedEvent, Summary]:
        summaries = {event: self._summary(gallery, event) for event in events}
        return {event: summary for event, summary in summaries.items() if summary}

    def prepare(self, gallery: Gallery) -> int:
        """Summarise some of the new unknown walks, and return how many are left to do.

        The summaries of walks that are no longer unknown are forgotten.
        """
        events = unreviewed(gallery)
        waiting = {key_of(event) for event in events}
        # Another thread may add or remove summaries meanwhile.
        for key in self._summaries.copy().keys() - waiting:
            self._summaries.pop(key, None)
        new = [event for event in events[-MOST_WALKS:] if key_of(event) not in self._summaries]
        self.summaries(gallery, new[-_OPENED_AT_ONCE:])
        return max(len(new) - _OPENED_AT_ONCE, 0)

    def _summary(self, gallery: Gallery, event: LoggedEvent) -> Summary | None:
        summary = self._summaries.get(key_of(event))
        if summary is None:
            walk = self.open(gallery, event)
            summary = Summary.of(walk) if walk else None
            self._summaries[key_of(event)] = summary
        return summary
