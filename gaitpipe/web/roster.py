"""Who is enrolled at one revision of the gallery."""

from hashlib import sha256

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

    def mark(self, name: str) -> str:
        """A token that changes with anything about this person, but not with anyone else."""
        return sha256(ascii(self.people[name]).encode()).hexdigest()[:16]

    def has_token(self, token: str) -> bool:
        return token in (self.revision, self.identity) or token in map(self.mark, self.people)
