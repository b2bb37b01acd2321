"""One user's questions and answers, over a gallery that cameras go on adding to."""

import threading
import time
from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby

from ...errors import GaitpipeError
from ...gallery import Gallery, LoggedEvent
from ...identification import DEFAULT_FALSE_MATCH_RATE, Identifier, Result
from ...identification.evidence import evidence_of
from ...identification.pairs import pair_scores_with_outfits
from ...methods import AUTO, AnyMethod, resolve_method
from ...stages.walk import Walk
from .changes import Change, hand_over, mark_visitors, name_walker, take_back
from .groups import Group, Sitting, typical
from .kept import MOST_WALKS, KeptWalks, Key, key_of, unreviewed

UNDO_SECONDS = 3600
"""How long a change can be undone. For so long, the walks that it discarded stay in memory."""

_AT_ALL = 0.5
"""The pair score that at most one stranger in three reaches."""


class Review:
    """Holds summaries of the unknown walks between calls, and the changes that can be undone."""

    def __init__(
        self, method: AnyMethod = AUTO, *, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> None:
        self.method = resolve_method(method)
        self._rate = false_match_rate
        self._identifier: Identifier | None = None
        self._kept = KeptWalks()
        self._likenesses: dict[tuple[str, tuple[Key, ...]], Result | None] = {}
        """Those of the groups last given, by the gallery's revision and the typical walks."""
        self._changes: list[Change] = []
        self._lock = threading.RLock()

    def identifier(self, gallery: Gallery) -> Identifier | None:
        """None if nobody is enrolled."""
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
        """One day's unknown walks by person, in the order in which those first came by.

        Within one `sitting`, the groups that were given before stay as they were.
        """
        waiting = self._kept.summaries(gallery, unreviewed(gallery, day)[-MOST_WALKS:])
        revision = gallery.revision
        known = self._likenesses
        likenesses = {}
        groups = []
        for events in (sitting or Sitting()).arrange(waiting):
            asked = typical(events)
            key = revision, tuple(map(key_of, asked))
            likenesses[key] = known.get(key) or self._likeness(gallery, asked)
            groups.append(Group(events, likenesses[key]))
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
                events = [gallery.log.event(event_id) for event_id in dict.fromkeys(event_ids)]
                automatic = [
                    each for each in gallery.log.kept() if each.person and not each.confirmed
                ]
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
        """Those that can be undone, the latest first. The others are forgotten."""
        with self._lock:
            erased = {person for person, fate in gallery.departed().items() if fate == "erased"}
            self._changes = [
                change
                for change in self._changes
                if time.monotonic() - change.made < UNDO_SECONDS
                and change.identity == gallery.identity
                and (not change.person or gallery.person(change.person))
                and not erased & change.people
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
            later = self._changes[self._changes.index(change) + 1 :]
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

        Those are the unknown ones that are at all like a walk just `added`, and those whose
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
                for walk in self._kept.walks(gallery, [event]).values():
                    results[event] = identifier.identify(walk)
        changed = [event for event, result in results.items() if result.subject != event.subject]
        with gallery.transaction():
            for event in changed:
                gallery.log.decide(event.id, results[event].record())
        return sum(not event.person for event in changed)

    def _alike(
        self, gallery: Gallery, events: list[LoggedEvent], walks: list[Walk]
    ) -> set[LoggedEvent]:
        """The events whose walks are at all like one of `walks`."""
        if not walks:
            return set()
        summaries = self._kept.summaries(gallery, events)
        all_evidence = [*map(evidence_of, walks), *(each.evidence for each in summaries.values())]
        scores = pair_scores_with_outfits(all_evidence)
        likeness = scores[len(walks) :, : len(walks)].max(axis=1)
        return {event for event, score in zip(summaries, likeness, strict=True) if score > _AT_ALL}


def _still_trusted(automatic: Sequence[LoggedEvent], change: Change) -> set[int]:
    """The ids of the events whose automatic names a change gives no cause to doubt."""
    # Whoever was given one wrong name may have been given more.
    misled = change.people - {change.person.id} if change.person else change.people
    # An outfit that seemed to be one person's may have turned out to be this one's too.
    days = {event.time.date() for event in change.events}
    return {
        event.id
        for event in automatic
        if event.person
        and event.person.id not in misled
        and not ("outfit" in event.evidence and event.time.date() in days)
    }
