"""What a job found in its clips, and what the user said of it. It lasts as long as the job."""

import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..enrolment.clips import Enrolment, enrolment_of
from ..gallery import Entry
from ..identification import Result
from ..identification.result import of_clip
from ..pipeline import Outcome
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..usecases.group import Grouped
from . import staleness, wording
from .recognition import Recognition
from .records import AnswerRecord, ClipRecord, FoundRecord
from .snapshot import Erasure, GallerySnapshot

CurrentName = Callable[[str | None], str | None]
"""Gives what someone is called now, from the name that the user gave."""

_NOT_ENROLLED = Reason("not_enrolled", "its enrolment was stopped, or has been undone")
_NOBODY = Reason("empty_gallery", "the gallery can name nobody")


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(eq=False)
class FoundWalk:
    """A walk that a job found."""

    walk: Walk
    file: str
    """The upload that held it."""
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG of the walker in the scene. Masks and walk files have none."""
    video: Path | None = None
    group: int | None = None
    meant_for: str | None = None
    """The name that the user gave. Its job knows who that is now."""
    left_out: Reason | None = None
    """Why it was not enrolled under that name."""
    added_ids: tuple[int, ...] = ()
    """The walks that enrolling it, or its clip, added. Only those can be undone from here."""
    added_to: int | None = None
    """The id of the person whom they were added to."""
    unlike_ids: tuple[int, ...] = ()
    """Those of the added walks that were unlike all that their person had."""
    recognition: Recognition = field(default_factory=Recognition)

    @property
    def entry(self) -> Entry | None:
        """The same walk in the gallery, if it is enrolled."""
        return self.recognition.entry

    def can_undo(self, snapshot: GallerySnapshot) -> bool:
        """Whether it was enrolled from here, and has not been moved to somebody else since."""
        entry = self.entry
        if entry is None or entry.id not in self.added_ids or self.added_to is None:
            return False
        person = snapshot.person(self.added_to)
        return person is not None and person.id == entry.person

    def is_unlike(self, snapshot: GallerySnapshot) -> bool:
        """Whether it was enrolled from here although it is unlike all that its person had."""
        entry = self.entry
        return entry is not None and entry.id in self.unlike_ids and self.can_undo(snapshot)

    def delete_pictures(self) -> None:
        video = self.video
        self.video = None
        self.scene = None
        if video:
            video.unlink(missing_ok=True)

    def record(self, snapshot: GallerySnapshot, current_name: CurrentName) -> FoundRecord:
        # Another thread may replace the recognition, so it is read only once.
        recognition = self.recognition
        entry = recognition.entry
        answer = None
        if recognition.result:
            answer = AnswerRecord.of(recognition.result, doubt=recognition.doubt)
        left_out = None
        if not entry:
            left_out = wording.why_refused(self.left_out, in_a_group=self.group is not None)
        return FoundRecord.of(
            self.walk,
            id=self.id,
            file=self.file,
            answer=answer,
            enrolled_as=entry.name if entry else None,
            person_id=recognition.person_id,
            walk_id=entry.id if entry else None,
            can_undo=self.can_undo(snapshot),
            is_unlike=self.is_unlike(snapshot),
            meant_for=current_name(self.meant_for),
            left_out=left_out,
            group=self.group,
            has_scene=self.scene is not None,
            has_video=self.video is not None,
            mark=staleness.mark_of_found(self, entry),
        )

    def group_row(self, damage: str | None) -> dict[str, object]:
        """Return the record that `gaitpipe group` prints, with a name in place of a file."""
        entry = self.entry
        folder = f"group-{self.group:02d}" if self.group else None
        row = Grouped(self.walk, folder, Path(), damage).record()
        return row | {"file": None, "name": entry.name if entry else None}

    def result(self, method: str) -> Result:
        """Say whose walk it is. If it is enrolled, that outweighs what the matcher says."""
        recognition = self.recognition
        if not recognition.result:
            return Result(
                source=self.walk.source, decision="unknown", method=method, reason=_NOBODY
            )
        if recognition.entry:
            name = recognition.entry.name
            return replace(recognition.result, decision="match", subject=name, reason=None)
        return recognition.result


@dataclass(eq=False)
class ClipResult:
    """The line of one input of a job: a clip, or a file that turned out not to be one."""

    outcome: Outcome
    """Its source is its path among the uploaded files. Its walks are in `walks` instead."""
    walks: list[FoundWalk] = field(default_factory=list)
    meant_for: str | None = None
    """The name that the user gave."""
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG that shows why it has no walk."""
    bore_an_erased_name: bool = False

    def blank_names(self, erasure: Erasure) -> None:
        """Take the erased people's names out of its paths and its reasons."""
        paths = [self.outcome.source] + [found.walk.source for found in self.walks]
        if any(erasure.is_named_in(path) for path in paths):
            self.bore_an_erased_name = True
            self._blank_paths(erasure)
        for found in self.walks:
            if found.left_out:
                found.left_out = erasure.blank_reason(found.left_out)

    def _blank_paths(self, erasure: Erasure) -> None:
        outcome = self.outcome
        self.outcome = replace(
            outcome,
            source=erasure.blank(outcome.source),
            reason=erasure.blank_reason(outcome.reason) if outcome.reason else None,
            damage=erasure.blank(outcome.damage) if outcome.damage else None,
        )
        for found in self.walks:
            found.file = erasure.blank(found.file)
            found.walk = replace(found.walk, source=erasure.blank(found.walk.source))
            # Its result holds the old source too, so it must be recognised again.
            found.recognition = replace(found.recognition, revision="")

    def record(self, snapshot: GallerySnapshot, current_name: CurrentName) -> ClipRecord:
        return ClipRecord.of(
            self.outcome,
            id=self.id,
            walks=[found.record(snapshot, current_name) for found in self.walks],
            refusal=wording.why_refused(self.outcome.reason),
            meant_for=current_name(self.meant_for),
            has_scene=self.scene is not None,
        )

    def identifications(self, method: str) -> list[Result]:
        """Return what `gaitpipe identify` would say of the clip now."""
        return of_clip(self.outcome, [found.result(method) for found in self.walks], method)

    def enrolment(self, snapshot: GallerySnapshot, name: str) -> Enrolment:
        """Return what `gaitpipe enroll` would say of the clip, after the user's later changes."""
        entries = []
        added_ids = []
        unlike_ids = []
        doubts = {}
        for found in self.walks:
            entry = found.entry
            if not entry:
                doubts[found.walk] = found.left_out or _NOT_ENROLLED
                continue
            entries.append(entry)
            if found.can_undo(snapshot):
                added_ids.append(entry.id)
            if found.is_unlike(snapshot):
                unlike_ids.append(entry.id)

        outcome = replace(self.outcome, walks=tuple(found.walk for found in self.walks))
        enrolled_as = entries[0].name if entries else name
        return replace(
            enrolment_of(outcome, enrolled_as, doubts),
            added=len(added_ids),
            already_there=len(entries) - len(added_ids),
            walk_ids=tuple(added_ids),
            unlike=tuple(unlike_ids),
        )


class JobResults:
    """A line for each of a job's clips, without whatever showed or named an erased person."""

    def __init__(self) -> None:
        self.clips: list[ClipResult] = []
        """The job's thread appends to it while others remove lines, so it is never replaced."""
        self.sources_seen: set[str] = set()
        """The clips that have been dealt with, even if their lines have gone since."""
        self.erasures: list[Erasure] = []
        """Those since the job began. They also apply to the clips that it has yet to read."""

    @property
    def walks(self) -> list[FoundWalk]:
        return [found for clip in self.clips for found in clip.walks]

    @property
    def were_all_erased(self) -> bool:
        return bool(self.erasures and self.sources_seen and not self.clips)

    def forget_walks(self, walks: Collection[FoundWalk]) -> None:
        """Delete walks and their pictures. A clip's line goes with its last walk."""
        for clip in list(self.clips):
            if any(found in walks for found in clip.walks):
                clip.walks = [found for found in clip.walks if found not in walks]
                if not clip.walks:
                    self.clips.remove(clip)
        for found in walks:
            found.delete_pictures()

    def forget_people(self, erasure: Erasure, *, names: set[str], folders: set[str]) -> None:
        """Delete the lines of erased people's `folders`, and the walks known to be theirs.

        Args:
            names: All that the user called them in this job.
        """
        self.erasures.append(erasure)
        for clip in list(self.clips):
            if clip.meant_for in folders:
                self.clips.remove(clip)
        self.forget_walks(
            [found for found in self.walks if found.recognition.person_id in erasure.person_ids]
        )
        for found in self.walks:
            if found.meant_for in names:
                # The name was only tried on this walk, and refused.
                found.meant_for = None
                found.left_out = None

    def blank_erased_names(self) -> None:
        for erasure in self.erasures:
            for clip in list(self.clips):
                clip.blank_names(erasure)

    def forget_clips_named_after_the_erased(self) -> None:
        """Take a file that bore an erased name to show that person, unless it shows another."""
        for clip in list(self.clips):
            if not clip.bore_an_erased_name:
                continue
            if not clip.walks:
                self.clips.remove(clip)
            elif not clip.meant_for:
                self.forget_walks([found for found in clip.walks if found.recognition.is_nobody])
