"""What the API answers with. The pages are drawn from the same records."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from ..identification import Candidate, Decision

Kind = Literal["enrol", "identify", "sort", "demo"]
State = Literal["receiving", "waiting", "working", "done", "cancelled", "failed"]


class Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)

    @classmethod
    def of(cls, source: object, /, **given: object) -> Self:
        """Make a record. A field that isn't `given` is the attribute of `source` with its name."""
        taken = {name: getattr(source, name) for name in cls.model_fields if hasattr(source, name)}
        return cls.model_validate(taken | given)


class Problem(Record):
    """A reason, as JSON."""

    code: str
    """Stable, for programs."""
    message: str
    """For people."""


class RevisionRecord(Record):
    identity: str
    """Changes only if the file is replaced by another gallery."""
    revision: str
    """Changes with the people and their walks."""
    log: str
    """Changes with the events."""


class WalkRecord(Record):
    """A walk in the gallery."""

    id: int
    source: str
    start: float
    end: float
    heading: str
    quality: float
    mark: str


class PersonRecord(Record):
    id: int
    name: str
    walks: list[WalkRecord]
    mark: str


class CheckRecord(Record):
    name: str
    recognised: int | None
    """How many of their walks rank them first when left out. Null with only one walk."""
    nearest: str | None
    odd_walks: list[int]
    advice: Problem | None


class AnswerRecord(Record):
    decision: Decision
    subject: str | None
    candidates: list[Candidate]
    """The most alike first."""
    likeliest: str | None
    """Who it is and how sure that is, in words. Only `subject` says whether they were named."""
    evidence: list[str]
    """The kinds that counted: `gait`, `outfit` or `height`."""
    threshold: float | None
    network_score: float | None
    """Where the gait network checked another method's first candidate, its score for them."""
    network_threshold: float | None
    doubt: Problem | None
    """Why there is no match."""

    @property
    def is_near_miss(self) -> bool:
        """Whether the first candidate is worth suggesting, though they were not named."""
        if not self.candidates or not self.doubt:
            return False
        return self.doubt.code in ("near_miss", "too_close")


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
    is_unlike: bool
    """Whether it was enrolled although it is unlike all that the person had."""
    meant_for: str | None
    left_out: Problem | None
    """Why it was not enrolled for the person that it was meant for."""
    group: int | None
    has_scene: bool
    has_video: bool
    mark: str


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


class Unusable(Problem):
    """A reason for which walks could not be used."""

    passes: int
    """How many."""


class CameraRecord(Record):
    name: str
    state: str
    """`connected`, `connecting`, or the code of its problem."""
    problem: Problem | None
    """What keeps it from being watched just now."""
    clock: Problem | None
    """How its clock disagrees with this computer's, if it does."""
    picture: str | None
    """The path of its latest picture."""
    pictured: datetime | None
    """When that was filmed, if that is known."""
    walks: int
    unusable: list[Unusable]
    """Why other walks could not be used. Like `walks`, they are counted since the start."""


class EventRecord(Record):
    id: int
    time: datetime
    dated: bool
    """False if the footage doesn't say when it was filmed, so that `time` is when it was read."""
    camera: str
    direction: str
    movement: str | None
    """The camera's own word for that direction."""
    subject: str | None
    confirmed: bool
    """Whether the user said who it was. Without a `subject`, it was a visitor."""
    chance: float | None
    """That it was the likeliest person, if the walker is enrolled. Null once it is confirmed."""
    likeliest: Candidate | None = Field(exclude=True)
    """Only the page shows this guess, so that a program can't take it for a name."""
    code: str | None
    why: str | None
    """Why there is no name."""
    has_walk: bool
    has_picture: bool
    mark: str


class ChangeRecord(Record):
    """Something that the user said, which can still be undone."""

    id: str
    time: datetime
    """When it was said."""
    subject: str | None
    """Null for a visitor."""
    events: list[int]
    first_time: datetime
    """Of the earliest of them."""
    has_walk: bool
    has_picture: bool
    taught: int
    """How many walks it enrolled."""
    recognised: int
    """How many other unknown events got a name through it."""


class LogRecord(Record):
    cameras: list[CameraRecord]
    warnings: list[Problem]
    """The latest few, the newest first."""
    clock: Problem | None
    """Says that the computer's clock has leapt."""
    day: date
    days: list[date]
    """Today, and the other days that have events."""
    events: list[EventRecord]
    """The oldest first."""
    changes: list[ChangeRecord]
    """The latest first."""


class GroupRecord(Record):
    """Unknown walks that seem to be one person's."""

    events: list[EventRecord]
    suggestions: list[str]
    """The likeliest people, in order. They are questions for the user, and never names."""
    candidates: list[Candidate]
    """The same people, with their chances."""
    is_likely: bool
    """Whether the first is more than a guess."""
    doubt: Problem | None


class ReviewRecord(Record):
    clock: Problem | None
    """Says that the computer's clock has leapt."""
    day: date
    days: list[date]
    """Those that have walks to review, the latest first."""
    groups: list[GroupRecord]
    changes: list[ChangeRecord]
    """The latest first."""
