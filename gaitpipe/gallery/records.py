"""What a gallery gives back: a person, an enrolled walk and an event."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any

from ..stages.walk import Heading

_NAMED = {"decision": "match", "reason": None, "code": None}
_VISITOR = {"decision": "unknown", "reason": "marked as a visitor", "code": "visitor"}
_WITHDRAWN = {
    "decision": "unknown",
    "reason": "the enrolment that named it was undone",
    "code": "withdrawn",
}
_NOT_IN_OLDER_EVENTS = {
    "evidence": ["gait"],
    "network_score": None,
    "network_threshold": None,
    "pooled": [],
}
"""Every record has the same keys, since the first sets the columns of a CSV file."""


@dataclass(frozen=True)
class Person:
    id: int
    """Random, so that it means nobody else in another gallery. All else refers to people by it."""
    name: str
    enrolled: date | None = field(default=None, compare=False)
    """None if they were enrolled before galleries recorded that."""


Who = str | Person
"""A name in any spelling, or a person, who is followed through renames and merges."""


@dataclass(frozen=True, slots=True)
class Entry:
    """What the gallery knows of a walk without loading its masks."""

    id: int
    """Never reused within a gallery."""
    name: str
    source: str
    digest: str
    start: float
    end: float
    quality: float
    heading: Heading
    extractor: int
    camera: str = ""
    """The name of the fixed camera that filmed it, if one was given."""
    refined: bool | None = None
    """Whether the refiner cleaned its masks. None if they came as masks, or if it wasn't recorded."""
    person: int = 0
    """The id of the person called `name`."""
    learnt: bool = False
    """Whether it came from confirming a sighting, and so may give way to a more useful walk."""


@dataclass(frozen=True)
class LoggedEvent:
    """One pass of one person, under today's names."""

    id: int
    """Never reused within a gallery."""
    camera: str
    time: datetime
    """Local. When it was filmed if it is `dated`, or else when it was logged."""
    source: str
    person: Person | None
    details: str = field(repr=False)
    """The JSON of `without_names`."""
    people: Mapping[int, Person] = field(repr=False, compare=False)
    """Whom the ids in `details` stand for."""
    confirmed: bool = False
    """Whether a user said who it is. Without a person, they said that it is a visitor."""
    kept: datetime | None = None
    """Until when its walk is kept, if it is."""
    pictured: bool = False
    """Whether a picture is kept with the walk."""

    @property
    def subject(self) -> str | None:
        return self.person.name if self.person else None

    @property
    def dated(self) -> bool:
        return self._answer.get("time") is not None

    @property
    def direction(self) -> str:
        return str(self._answer.get("direction"))

    @property
    def code(self) -> str | None:
        """Why there is no name."""
        return self._answer.get("code")

    @property
    def evidence(self) -> list[str]:
        """The kinds that counted. Before version 0.4 that was always gait alone."""
        return list(self._answer.get("evidence", ["gait"]))

    def record(self) -> dict[str, Any]:
        """Plain values, for JSON, with the keys that `watch` gives."""
        candidates: dict[Person, dict[str, Any]] = {}
        for each in self._answer["candidates"]:
            # Of two candidates who have been merged, the likelier one stays.
            if person := self.people.get(each["subject"]):
                today = {"subject": person.name, "chance": each.get("chance")}
                candidates.setdefault(person, each | today)
        votes = self._answer["votes"]
        return self._answer | {
            "source": self.source,
            "subject": self.subject,
            "candidates": list(candidates.values()),
            "votes": votes and {region: self._name(vote) for region, vote in votes.items()},
            "camera": self.camera,
            "kept": self.kept and self.kept.isoformat(timespec="seconds"),
            "confirmed": self.confirmed,
        }

    @cached_property
    def _answer(self) -> dict[str, Any]:
        stored: dict[str, Any] = json.loads(self.details)
        for key, value in _NOT_IN_OLDER_EVENTS.items():
            stored.setdefault(key, value)
        if self.person or self.confirmed:
            return stored | (_NAMED if self.person else _VISITOR)
        return stored | (_WITHDRAWN if stored.get("decision") == "match" else {})

    def _name(self, person: int) -> str:
        return self.people[person].name if person in self.people else "someone"


def without_names(record: Mapping[str, Any], ids: Mapping[str, int]) -> dict[str, Any]:
    """Return a result's record as a sighting's details hold it, given each name's id. Reasons hold none."""
    votes = record.get("votes")
    return {
        **record,
        "source": None,
        "subject": None,
        "candidates": [
            each | {"subject": ids.get(each["subject"])} for each in record.get("candidates", ())
        ],
        "reason": record.get("reason"),
        "votes": votes and {region: ids.get(name) for region, name in votes.items()},
    }
