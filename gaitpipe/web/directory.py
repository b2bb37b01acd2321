"""Who is enrolled at one revision of the gallery, and what has become of them since an earlier one."""

from dataclasses import replace

from ..gallery import Entry, Gallery
from ..identification import Candidate, Result

NewNames = dict[str, str | None]
"""For each name that has lost all its walks, the name that they have now, or None for an erased person."""


class Directory:
    def __init__(self, gallery: Gallery) -> None:
        # The revision is read first, so that a change in between is noticed at the next look.
        self.revision = gallery.revision
        self.entries = {entry.id: entry for entry in gallery.entries()}
        self.people: dict[str, list[Entry]] = {}
        """In alphabetical order."""
        for entry in sorted(self.entries.values(), key=lambda entry: entry.name.casefold()):
            self.people.setdefault(entry.name, []).append(entry)

    def portrait(self, name: str) -> int:
        """The walk that stands for a person: their best from the side."""
        return max(self.people[name], key=lambda entry: (entry.heading == "sideways", entry.quality)).id

    def new_names(self, earlier: "Directory") -> NewNames:
        """Follow walks, not names: between two looks, another program may give a name to somebody else."""
        names: NewNames = {}
        for name, entries in earlier.people.items():
            owners = {self.entries[each.id].name if each.id in self.entries else None for each in entries}
            if name not in owners:
                # Unless one person has all their walks, nobody can be said to be them.
                names[name] = owners.pop() if len(owners) == 1 else None
        return names


def renamed(result: Result, names: NewNames) -> Result:
    """Return `result` with today's names. Of two candidates who were merged, the likelier one stays."""
    candidates: dict[str, Candidate] = {}
    for candidate in result.candidates:
        if name := names.get(candidate.subject, candidate.subject):
            candidates.setdefault(name, replace(candidate, subject=name))
    subject = result.subject and names.get(result.subject, result.subject)
    decision = "unknown" if result.subject and not subject else result.decision
    return replace(result, decision=decision, subject=subject, candidates=tuple(candidates.values()))
