"""Who is enrolled at one revision of the gallery."""

from ..gallery import Entry, Gallery


class Roster:
    def __init__(self, gallery: Gallery) -> None:
        # The revision is read first, so that a change in between is noticed at the next look.
        self.revision, self.identity = gallery.revision, gallery.identity
        self.entries = {entry.id: entry for entry in gallery.entries()}
        self.people: dict[str, list[Entry]] = {}
        """In alphabetical order."""
        for entry in sorted(self.entries.values(), key=lambda entry: entry.name.casefold()):
            self.people.setdefault(entry.name, []).append(entry)

    def portrait(self, name: str) -> int:
        """The walk that stands for a person: their best from the side."""
        return max(self.people[name], key=lambda entry: (entry.heading == "sideways", entry.quality)).id
