"""The app's one copy of who is enrolled, and who has been erased since the copy before it.

Jobs refer to people only by id, and look them up here. So a rename or a merge needs only a new
snapshot.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..gallery import BLANK, Entry, Gallery, Person, replacer
from ..identification.evidence import evidence_of
from ..identification.gallery_check import PersonReport
from ..stages.reason import Reason
from . import staleness
from .outfits import WalkSummary


@dataclass(frozen=True)
class Erasure:
    """People who have just been erased."""

    person_ids: set[int]
    replacers: list[Callable[[str], str]]
    """For each name that they had, a function that takes it out of a text."""

    def blank(self, text: str) -> str:
        """Take their names out of a path or a message."""
        for replace_name in self.replacers:
            text = replace_name(text)
        return text

    def blank_reason(self, reason: Reason) -> Reason:
        return Reason(reason.code, self.blank(reason))

    def is_named_in(self, text: str) -> bool:
        return self.blank(text) != text


class GallerySnapshot:
    """The people and walks at one revision. It reuses what is still true of an `earlier` one."""

    def __init__(self, gallery: Gallery, earlier: "GallerySnapshot | None" = None) -> None:
        # The revision is read first, so that a change in between is noticed at the next look.
        self.revision = gallery.revision
        self.entries = {entry.id: entry for entry in gallery.entries()}
        self.people: dict[str, list[Entry]] = {}
        """Each person's walks by their name, in alphabetical order."""
        for entry in sorted(self.entries.values(), key=lambda entry: entry.name.casefold()):
            self.people.setdefault(entry.name, []).append(entry)

        self.reports: dict[str, PersonReport] | None = None
        """None until the people have been checked, which takes a while if they are many."""
        self.check_error: Reason | None = None

        enrolled = {Person(self.id_of(name), name) for name in self.people}
        self._by_id: dict[int, Person | None] = {person.id: person for person in enrolled}
        self._erased_ids: set[int] = set()
        for person_id, fate in gallery.departed().items():
            if fate == "erased":
                self._erased_ids.add(person_id)
            else:
                # They were merged into another person, or their enrolment was undone.
                self._by_id[person_id] = gallery.person(person_id)

        self._known_names = enrolled
        """Each person under every name that they had while the app ran. Files may bear any."""
        self._summaries: dict[Entry, WalkSummary] = {}
        if earlier:
            self._carry_over(earlier)

    def _carry_over(self, earlier: "GallerySnapshot") -> None:
        for person in earlier._known_names:
            if person.id not in self._erased_ids:
                self._known_names.add(person)
        # Other threads may be adding to the earlier summaries.
        for entry, summary in earlier._summaries.copy().items():
            if self.entries.get(entry.id) == entry:
                self._summaries[entry] = summary

    def erasure_since(self, earlier: "GallerySnapshot") -> Erasure | None:
        person_ids = self._erased_ids - earlier._erased_ids
        if not person_ids:
            return None
        names = {person.name for person in earlier._known_names if person.id in person_ids}
        longest_first = sorted(names, key=len, reverse=True)
        replacers = [replacer(name, BLANK, sparing=self.people) for name in longest_first]
        return Erasure(person_ids, replacers)

    def person(self, person_id: int) -> Person | None:
        """Return someone as they are now, after any rename or merge, or None if they have gone."""
        return self._by_id.get(person_id)

    def id_of(self, name: str) -> int:
        return self.people[name][0].person

    def portrait(self, name: str) -> int:
        """Return the id of the walk that stands for a person: their best from the side."""
        best = max(
            self.people[name], key=lambda entry: (entry.heading == "sideways", entry.quality)
        )
        return best.id

    def summary(self, gallery: Gallery, entry: Entry) -> WalkSummary:
        """Return a walk's direction and evidence. It is opened only the first time."""
        if entry not in self._summaries:
            walk = gallery.walk(entry.id)
            self._summaries[entry] = WalkSummary(walk.direction, evidence_of(walk))
        return self._summaries[entry]

    def mark(self, name: str) -> str:
        return staleness.mark_of_person(self.id_of(name), name)

    def walk_marks(self, name: str) -> list[str]:
        return [staleness.mark_of_walk(entry) for entry in self.people[name]]
