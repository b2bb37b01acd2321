"""What was found in a clip, and what the user said of it. It is held only until its job is cleared."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..enrolment.clips import Enrolment, enrolment_of
from ..gallery import Entry, Person
from ..identification import Result
from ..identification.result import of_clip
from ..pipeline import Outcome
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..usecases.group import Grouped
from . import marks, wording
from .records import AnswerRecord, ClipRecord, FoundRecord, Kind
from .standing import Standing

NameNow = Callable[[str | None], str | None]
"""Gives what someone is called by now, from the name that the user gave."""

_NOT_ENROLLED = Reason("not_enrolled", "its enrolment was stopped, or has been undone")
_NOBODY = Reason("empty_gallery", "the gallery can name nobody")


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(eq=False)
class FoundWalk:
    walk: Walk
    file: str
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG of the walker in the scene. Masks and walk files have none."""
    video: Path | None = None
    group: int | None = None
    added: tuple[int, ...] = ()
    """The ids of the walks that enrolling it, or its clip, added. Only those can be undone from here."""
    added_to: Person | None = None
    """Whom they were added to. One that has been moved to somebody else is no longer undone."""
    unlike: tuple[int, ...] = ()
    """Those of them that were unlike all that their person had."""
    meant_for: str | None = None
    """The name that the user gave. Its job knows who that is now."""
    left_out: Reason | None = None
    now: Standing = field(default_factory=Standing)

    @property
    def entry(self) -> Entry | None:
        return self.now.entry

    @property
    def can_undo(self) -> bool:
        entry, person = self.entry, self.added_to
        return bool(entry and person and entry.id in self.added and entry.person == person.id)

    @property
    def is_unlike(self) -> bool:
        return self.can_undo and self.entry is not None and self.entry.id in self.unlike

    def delete_pictures(self) -> None:
        video, self.video, self.scene = self.video, None, None
        if video:
            video.unlink(missing_ok=True)

    def record(self, name_now: NameNow) -> FoundRecord:
        now = self.now
        entry = now.entry
        left_out = wording.why_refused(self.left_out, in_a_group=self.group is not None)
        return FoundRecord.of(
            self,
            self.walk,
            now,
            answer=AnswerRecord.of(now.result, now) if now.result else None,
            enrolled_as=entry and entry.name,
            walk_id=entry and entry.id,
            meant_for=name_now(self.meant_for),
            left_out=None if entry else left_out,
            mark=marks.of_found(self, entry),
            has_scene=self.scene is not None,
            has_video=self.video is not None,
        )

    def grouped(self, damage: str | None) -> dict[str, object]:
        folder = f"group-{self.group:02d}" if self.group else None
        name = self.entry and self.entry.name
        return Grouped(self.walk, folder, Path(), damage).record() | {"file": None, "name": name}

    def result(self, method: str) -> Result:
        """The user's word outweighs the matcher's."""
        entry, result = self.now.entry, self.now.result
        if not result:
            return Result(
                source=self.walk.source, decision="unknown", method=method, reason=_NOBODY
            )
        return (
            replace(result, decision="match", subject=entry.name, reason=None) if entry else result
        )


@dataclass(eq=False)
class ReadClip:
    """One input of a job: a clip, or a file that turned out not to be one."""

    outcome: Outcome
    """Its source is its path among the uploaded files. Its walks are in `walks` instead."""
    walks: list[FoundWalk] = field(default_factory=list)
    meant_for: str | None = None
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG that shows why it has no walk."""
    bore_an_erased_name: bool = False

    def blank(self, blank: Callable[[str], str]) -> None:
        """Take names out of its paths and its reasons."""
        outcome = self.outcome
        paths = [outcome.source, *(found.walk.source for found in self.walks)]
        if any(blank(path) != path for path in paths):
            self.bore_an_erased_name = True
            damage = outcome.damage and blank(outcome.damage)
            reason = outcome.reason and Reason(outcome.reason.code, blank(outcome.reason))
            source = blank(outcome.source)
            self.outcome = replace(outcome, source=source, reason=reason, damage=damage)
            for found in self.walks:
                found.file = blank(found.file)
                found.walk = replace(found.walk, source=blank(found.walk.source))
                found.now = found.now._replace(revision="")
        for found in self.walks:
            if found.left_out:
                found.left_out = Reason(found.left_out.code, blank(found.left_out))

    def record(self, name_now: NameNow) -> ClipRecord:
        return ClipRecord.of(
            self.outcome,
            id=self.id,
            walks=[found.record(name_now) for found in self.walks],
            refusal=wording.why_refused(self.outcome.reason),
            meant_for=name_now(self.meant_for),
            has_scene=self.scene is not None,
        )

    def rows(self, kind: Kind, name_now: NameNow, method: str) -> list[dict[str, object]]:
        """The records that the command line prints for this kind of work."""
        if kind == "enrol":
            return [self._enrolment(name_now(self.meant_for) or "").record()]
        if kind == "sort":
            return [found.grouped(self.outcome.damage) for found in self.walks]
        results = of_clip(self.outcome, [found.result(method) for found in self.walks], method)
        return [result.record() for result in results]

    def _enrolment(self, name: str) -> Enrolment:
        entries = {found: found.now.entry for found in self.walks if found.now.entry}
        doubts = {
            found.walk: found.left_out or _NOT_ENROLLED
            for found in self.walks
            if found not in entries
        }
        added = tuple(entry.id for found, entry in entries.items() if found.can_undo)
        outcome = replace(self.outcome, walks=tuple(found.walk for found in self.walks))
        done = enrolment_of(outcome, next((entry.name for entry in entries.values()), name), doubts)
        unlike = tuple(entry.id for found, entry in entries.items() if found.is_unlike)
        return replace(
            done,
            added=len(added),
            already_there=len(entries) - len(added),
            walk_ids=added,
            unlike=unlike,
        )
