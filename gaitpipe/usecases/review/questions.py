"""One user's questions and answers, over a gallery that cameras go on adding to."""

import threading
import time
from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from ...errors import GaitpipeError
from ...gallery import Gallery, LoggedEvent
from ...identification import DEFAULT_FALSE_MATCH_RATE, Identifier, Result
from ...identification.evidence import evidence_of
from ...identification.pairs import pair_scores_with_outfits
from ...methods import AUTO, AnyMethod, resolve_method
from ...stages.walk import Walk
from .changes import Change, hand_over, mark_visitors, name_walker, take_back
from .groups import Group, Sitting, typical
from .kept import MOST_WALKS, EventKey, KeptWalks, key_of, unreviewed

UNDO_SECONDS = 3600
"""How long a change can be undone. For so long, the walks that it discarded stay in memory."""

_FAINTLY_ALIKE = 0.5
"""The pair score that at most one stranger in three reaches."""


class _Question(NamedTuple):
    """All that a group's suggestions depend on."""

    revision: str
    typical_walks: tuple[EventKey, ...]


class Review:
    """Asks who the unknown walks are, and enters or undoes the answers.

    Between calls it holds summaries of those walks, and the changes that can be undone.
    """

    def __init__(
        self, method: AnyMethod = AUTO, *, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> None:
        self.method = resolve_method(method)
        self._rate = false_match_rate
        self._identifier: Identifier | None = None
        self._kept = KeptWalks()
        self._likenesses: dict[_Question, Result | None] = {}
        """The answers for the groups that were last given."""
        self._changes: list[Change] = []
        self._lock = threading.RLock()

    def identifier(self, gallery: Gallery) -> Identifier | None:
        """Return the method fitted on the gallery, or None if nobody is enrolled."""
        if not gallery.people():
            return None
        identifier = self._identifier
        if identifier is None:
            identifier = Identifier(gallery, self.method, false_match_rate=self._rate)
            self._identifier = identifier
        return identifier

    def forget_identifier(self) -> None:
        """Call this once a walk has left the gallery, since the identifier still holds it."""
        self._identifier = None
        self._likenesses = {}

    def prepare(self, gallery: Gallery) -> int:
        """Do a part of the work that `groups` would, and return how many walks are left to do.

        Calling this while idle spares the user the wait.
        """
        return self._kept.prepare(gallery)

    def groups(self, gallery: Gallery, day: date, sitting: Sitting | None = None) -> list[Group]:
        """Return one day's unknown walks by person, in the order in which those first came by.

        Within one `sitting`, the groups that were given before stay as they were.
        """
        waiting = self._kept.summaries(gallery, unreviewed(gallery, day)[-MOST_WALKS:])
        revision = gallery.revision
        earlier = self._likenesses
        likenesses = {}
        groups = []
        sitting = sitting or Sitting()
        for events in sitting.arrange(waiting):
            asked = typical(events)
            question = _Question(revision, tuple(key_of(event) for event in asked))
            likeness = earlier.get(question) or self._likeness(gallery, asked)
            likenesses[question] = likeness
            groups.append(Group(events, likeness))
        self._likenesses = likenesses
        return groups

    def confirm(
        self,
        gallery: Gallery,
        event_ids: Sequence[int],
        name: str | None,
        *,
        check: Callable[[], None] = lambda: None,
    ) -> Change:
        """Say whose events these are, whatever the log calls them. With no name, a visitor's.

        A person learns from their kept walks, and a visitor's are discarded. Whoever had learnt
        from those walks unlearns them. Then the other unknown walks are decided again.

        Args:
            check: Is called once nobody else can change the gallery, and raises to refuse.
        """
        with self._lock:
            with gallery.transaction():
                check()
                revision = gallery.revision
                unique_ids = dict.fromkeys(event_ids)
                events = [gallery.log.event(event_id) for event_id in unique_ids]
                automatic = _named_automatically(gallery)
                added: list[Walk] = []
                if name is None:
                    change = mark_visitors(gallery, events)
                else:
                    kept = self._kept.walks(gallery, events)
                    change, added = name_walker(gallery, events, kept, name)
                has_learnt = gallery.revision != revision
            change.trusted = _still_trusted(automatic, change)
            self._changes.append(change)
            if has_learnt:
                change.recognised = self._decide_again(gallery, added, change.trusted)
            return change

    def changes(self, gallery: Gallery) -> list[Change]:
        """Return the changes that can be undone, the latest first, and forget the others."""
        with self._lock:
            erased = {person for person, fate in gallery.departed().items() if fate == "erased"}
            self._changes = [
                change for change in self._changes if _can_be_undone(change, gallery, erased)
            ]
            return self._changes[::-1]

    def change(self, gallery: Gallery, change_id: str) -> Change:
        for change in self.changes(gallery):
            if change.id == change_id:
                return change
        raise GaitpipeError(
            "That can no longer be undone. Correct the names in the log instead.", "no_such_change"
        )

    def undo(self, gallery: Gallery, change_id: str) -> None:
        """Take back a change, and every name that it led to. What the user said since stands."""
        with self._lock:
            change = self.change(gallery, change_id)
            position = self._changes.index(change)
            later = self._changes[position + 1 :]
            with gallery.transaction():
                revision = gallery.revision
                added = take_back(gallery, change, later)
                has_learnt = gallery.revision != revision
            self._changes.remove(change)
            hand_over(change, later)
            if has_learnt:
                self._decide_again(gallery, added, change.trusted)

    def _likeness(self, gallery: Gallery, events: Sequence[LoggedEvent]) -> Result | None:
        identifier = self.identifier(gallery)
        walks = list(self._kept.walks(gallery, events).values())
        return identifier.answer(walks) if identifier and walks else None

    def _decide_again(self, gallery: Gallery, added: list[Walk], trusted: set[int]) -> int:
        """Give today's answer to the kept walks for which it may have changed.

        Those are the unknown ones that are even faintly like a walk just `added`, and those whose
        automatic name is no longer `trusted`. Returns how many gained a name.
        """
        identifier = self.identifier(gallery)
        if not identifier:
            return 0
        unconfirmed = [event for event in gallery.log.kept() if not event.confirmed]
        events = [event for event in unconfirmed if event.id not in trusted][-MOST_WALKS:]
        alike: set[LoggedEvent] = set()
        # Outfits count only within a day, and comparing a day at a time takes less memory.
        for _, of_one_day in groupby(events, key=lambda event: event.time.date()):
            alike |= self._alike(gallery, list(of_one_day), added)
        results = {}
        for event in events:
            if event.person or event in alike:
                walk = self._kept.open(gallery, event)
                if walk:
                    results[event] = identifier.identify(walk)
        changed = [event for event, result in results.items() if result.subject != event.subject]
        with gallery.transaction():
            for event in changed:
                gallery.log.decide(event.id, results[event].record())
        newly_named = [event for event in changed if not event.person]
        return len(newly_named)

    def _alike(
        self, gallery: Gallery, events: list[LoggedEvent], walks: list[Walk]
    ) -> set[LoggedEvent]:
        """Return the events whose walks are even faintly like one of `walks`."""
        if not walks:
            return set()
        summaries = self._kept.summaries(gallery, events)
        of_walks = [evidence_of(walk) for walk in walks]
        of_events = [summary.evidence for summary in summaries.values()]
        scores = pair_scores_with_outfits(of_walks + of_events)
        events_by_walks = scores[len(walks) :, : len(walks)]
        best_scores = zip(summaries, events_by_walks.max(axis=1), strict=True)
        return {event for event, score in best_scores if score > _FAINTLY_ALIKE}


def _named_automatically(gallery: Gallery) -> list[LoggedEvent]:
    """Return the events with a kept walk whose names no user has confirmed."""
    return [event for event in gallery.log.kept() if event.person and not event.confirmed]


def _can_be_undone(change: Change, gallery: Gallery, erased: set[int]) -> bool:
    """Whether a change is recent and of this gallery, and would bring nobody back who is erased."""
    if time.monotonic() - change.made >= UNDO_SECONDS or change.identity != gallery.identity:
        return False
    if change.person and not gallery.person(change.person):
        return False
    return erased.isdisjoint(change.people)


def _still_trusted(automatic: Sequence[LoggedEvent], change: Change) -> set[int]:
    """Return the ids of the events whose automatic names a change gives no cause to doubt."""
    # Whoever was wrongly named in one event may have been in more.
    mistaken = change.people
    if change.person:
        mistaken = mistaken - {change.person.id}
    days = {event.time.date() for event in change.events}
    trusted = set()
    for event in automatic:
        # An outfit that seemed to be one person's may have turned out to be this one's too.
        outfit_in_doubt = "outfit" in event.evidence and event.time.date() in days
        if event.person and event.person.id not in mistaken and not outfit_in_doubt:
            trusted.add(event.id)
    return trusted
