"""Read the kept walks, and hold the little of each that comparing them needs."""

from collections.abc import Iterable
from datetime import date, datetime

from ...errors import GaitpipeError
from ...gallery import Gallery, LoggedEvent
from ...grouping import Summary
from ...identification.evidence import remember
from ...stages.walk import Walk

MOST_WALKS = 1000
"""Only so many of the latest unknown walks are grouped or decided again at a time."""
_OPENED_AT_ONCE = 50

Key = tuple[int, datetime]
"""An event's id and time. The id alone may come again, once a backup has been restored."""


def key_of(event: LoggedEvent) -> Key:
    return event.id, event.time


def unreviewed(gallery: Gallery, day: date | None = None) -> list[LoggedEvent]:
    """The kept walks that have no name, the oldest first."""
    return [event for event in gallery.log.kept(day) if not event.person and not event.confirmed]


class KeptWalks:
    """A walk's masks take ten times the memory of its summary, so they are read when needed.

    Each method leaves out the walks that have just gone, or are damaged.
    """

    def __init__(self) -> None:
        self._summaries: dict[Key, Summary | None] = {}

    def walks(self, gallery: Gallery, events: Iterable[LoggedEvent]) -> dict[LoggedEvent, Walk]:
        opened = {event: self._open(gallery, event) for event in events}
        return {event: walk for event, walk in opened.items() if walk}

    def summaries(
        self, gallery: Gallery, events: Iterable[LoggedEvent]
    ) -> dict[LoggedEvent, Summary]:
        summaries = {event: self._summary(gallery, event) for event in events}
        return {event: summary for event, summary in summaries.items() if summary}

    def prepare(self, gallery: Gallery) -> int:
        """Sum up some of the new unknown walks, forget the old, and return how many are to do."""
        events = unreviewed(gallery)
        for key in self._summaries.copy().keys() - map(key_of, events):
            self._summaries.pop(key, None)
        new = [event for event in events[-MOST_WALKS:] if key_of(event) not in self._summaries]
        self.summaries(gallery, new[-_OPENED_AT_ONCE:])
        return max(len(new) - _OPENED_AT_ONCE, 0)

    def _summary(self, gallery: Gallery, event: LoggedEvent) -> Summary | None:
        summary = self._summaries.get(key_of(event))
        if summary is None:
            walk = self._open(gallery, event)
            summary = Summary.of(walk) if walk else None
            self._summaries[key_of(event)] = summary
        return summary

    def _open(self, gallery: Gallery, event: LoggedEvent) -> Walk | None:
        try:
            walk = gallery.log.kept_walk(event.id)
        except GaitpipeError:
            return None
        summary = self._summaries.get(key_of(event))
        if summary:
            remember(walk, summary.evidence)
        return walk
