"""What a gallery gives back: a person, an enrolled walk and an event."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

from ..stages.walk import Heading
from . import older

_NAMED = {"decision": "match", "reason": None, "code": None}
_VISITOR = {"decision": "unknown", "reason": "marked as a visitor", "code": "visitor"}
_WITHDRAWN = {
    "decision": "unknown",
    "reason": "the enrolment that named it was undone",
    "code": "withdrawn",
}


@dataclass(frozen=True)
class Person:
    id: int
    """Random, so that it means nobody else in another gallery. All else refers to people by it."""
    name: str
    enrolled: date | None = field(default=None, compare=False)
    """None if they were enrolled before galleries recorded that."""


Who = str | Person
"""A name in any spelling, or a person, who is followed through renames and merges."""

Fate = Literal["erased", "merged", "withdrawn"]
"""How someone left the gallery. They are withdrawn if their last walk was moved or taken back."""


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
    """Whether the refiner cleaned its masks. None if they came as masks, or it wasn't noted."""
    person: int = 0
    """The id of the person called `name`."""
    learnt: bool = False
    """Whether it came from confirming an event, and so may give way to a more useful walk."""


@dataclass(frozen=True)
class LoggedEvent:
    """The log's line about a walk that a camera saw, under today's names."""

    id: int
    """Never reused within a gallery."""
    camera: str
    time: datetime
    """Local. When it was filmed if it is `dated`, or else when it was logged."""
    source: str
    person: Person | None
    details: str = field(repr=False)
    """The rest of its result, as the JSON of `without_names`."""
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
        """Whether it is known when it was filmed."""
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
        """The kinds of evidence that counted."""
        return list(self._answer["evidence"])

    def record(self) -> dict[str, Any]:
        """Plain values, for JSON, with the keys that `watch` gives."""
        return self._answer | {
            "source": self.source,
            "subject": self.subject,
            "candidates": self._candidates(),
            "votes": self._votes(),
            "camera": self.camera,
            "kept": self.kept.isoformat(timespec="seconds") if self.kept else None,
            "confirmed": self.confirmed,
        }

    @cached_property
    def _answer(self) -> dict[str, Any]:
        """The stored result, with its decision brought into line with what has happened since."""
        stored = older.with_later_keys(json.loads(self.details))
        if self.person:
            return stored | _NAMED
        if self.confirmed:
            return stored | _VISITOR
        if stored.get("decision") == "match":
            return stored | _WITHDRAWN
        return stored

    def _candidates(self) -> list[dict[str, Any]]:
        """Return those who are still enrolled, under today's names, the likeliest first."""
        candidates: dict[Person, dict[str, Any]] = {}
        for stored in self._answer["candidates"]:
            person = self.people.get(stored["subject"])
            # Of two candidates who have been merged, the likelier one stays.
            if person and person not in candidates:
                today = {"subject": person.name, "chance": stored.get("chance")}
                candidates[person] = stored | today
        return list(candidates.values())

    def _votes(self) -> dict[str, str] | None:
        """Return the name that each region of the body voted for, if the method votes."""
        votes = self._answer["votes"]
        if votes is None:
            return None
        return {region: self._name(person_id) for region, person_id in votes.items()}

    def _name(self, person_id: int) -> str:
        return self.people[person_id].name if person_id in self.people else "someone"


def without_names(record: Mapping[str, Any], ids: Mapping[str, int]) -> dict[str, Any]:
    """Return a result's record as an event stores it: with no path, and with ids for names.

    Its reason can stay, since reasons name nobody.
    """
    candidates = [
        candidate | {"subject": ids.get(candidate["subject"])}
        for candidate in record.get("candidates", ())
    ]
    votes = record.get("votes")
    if votes:
        votes = {region: ids.get(name) for region, name in votes.items()}
    return {
        **record,
        "source": None,
        "subject": None,
        "candidates": candidates,
        "reason": record.get("reason"),
        "votes": votes,
    }
