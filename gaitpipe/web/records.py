"""What the API answers with. The pages are drawn from the same records."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from ..gallery import Entry
from ..identification import Candidate, Decision, Result
from ..stages.reason import Reason
from . import wording
from .findings import FoundWalk, ReadClip
from .jobs import Job, Kind, State


class Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Problem(Record):
    code: str
    """Stable, for programs."""
    message: str
    """For people."""

    @classmethod
    def of(cls, reason: Reason | None) -> Self | None:
        return cls(code=reason.code, message=wording.why_refused(reason)) if reason else None


class WalkRecord(Record):
    """A walk in the gallery."""

    id: int
    source: str
    start: float
    end: float
    heading: str
    quality: float

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls.model_validate(entry, from_attributes=True)


class PersonRecord(Record):
    id: int
    name: str
    walks: list[WalkRecord]


class AnswerRecord(Record):
    decision: Decision
    subject: str | None
    candidates: list[Candidate]
    """The most alike first."""
    threshold: float | None
    doubt: Problem | None
    """Why there is no match."""

    @property
    def is_near_miss(self) -> bool:
        """Whether the first candidate is worth suggesting, though they were not named."""
        return bool(self.candidates and self.doubt and self.doubt.code in ("near_miss", "too_close"))

    @classmethod
    def of(cls, result: Result, *, other_way: bool = False) -> Self:
        doubt = None
        if reason := result.reason:
            names = [each.subject for each in result.candidates]
            doubt = Problem(code=reason.code, message=wording.why_unknown(reason, names, other_way=other_way))
        return cls(
            decision=result.decision,
            subject=result.subject,
            candidates=list(result.candidates),
            threshold=result.threshold,
            doubt=doubt,
        )


class FoundRecord(Record):
    """A walk that a job found."""

    id: str
    source: str
    file: str
    """The upload that held it. A walk file's `source` is the clip that it was made from."""
    start: float
    end: float
    time: str | None
    """When it was filmed, if that is known."""
    direction: str
    quality: float
    answer: AnswerRecord | None
    """Whose walk the gallery takes it for now."""
    enrolled_as: str | None
    person_id: int | None
    """Of whoever it is enrolled or recognised as."""
    walk_id: int | None
    """Its number in the gallery."""
    can_undo: bool
    meant_for: str | None
    left_out: Problem | None
    """Why it was not enrolled for the person that it was meant for."""
    group: int | None
    has_scene: bool
    has_video: bool

    @classmethod
    def of(cls, found: FoundWalk, job: Job) -> Self:
        walk, now, entry = found.walk, found.now, found.now.entry
        return cls(
            id=found.id,
            source=walk.source,
            file=found.file,
            start=walk.start,
            end=walk.end,
            time=walk.time,
            direction=walk.direction,
            quality=walk.quality,
            answer=AnswerRecord.of(now.result, other_way=now.other_way) if now.result else None,
            enrolled_as=entry.name if entry else None,
            person_id=now.person,
            walk_id=entry.id if entry else None,
            can_undo=found.can_undo,
            meant_for=job.name_now(found.meant_for),
            left_out=None if entry else Problem.of(found.left_out),
            group=found.group,
            has_scene=found.scene is not None,
            has_video=found.video is not None,
        )


class ClipRecord(Record):
    """One input. Once a job has ended, however it did, each of its inputs has one."""

    id: str
    source: str
    walks: list[FoundRecord]
    refusal: Problem | None
    """Why the clip gave no walk."""
    meant_for: str | None
    damage: str | None
    has_scene: bool

    @classmethod
    def of(cls, clip: ReadClip, job: Job) -> Self:
        return cls(
            id=clip.id,
            source=clip.outcome.source,
            walks=[FoundRecord.of(found, job) for found in clip.walks],
            refusal=Problem.of(clip.outcome.reason),
            meant_for=job.name_now(clip.meant_for),
            damage=clip.outcome.damage,
            has_scene=clip.scene is not None,
        )


class JobRecord(Record):
    id: str
    kind: Kind
    state: State
    step: str
    """What is being done, of which `done` out of `total` parts are finished."""
    done: int
    total: int
    seconds_read: float
    """How far into a job's only clip the work has come."""
    error: Problem | None
    notices: list[Problem]
    clips: list[ClipRecord]

    @classmethod
    def of(cls, job: Job, state: State) -> Self:
        return cls(
            id=job.id,
            kind=job.kind,
            state=state,
            step=job.step,
            done=job.done,
            total=job.total,
            seconds_read=job.seconds_read,
            error=Problem.of(job.error),
            notices=[Problem(code=notice.code, message=wording.sentence(notice)) for notice in job.notices],
            clips=[ClipRecord.of(clip, job) for clip in job.clips],
        )
