"""The log of who walked past the cameras, and the review of those who got no name."""

from datetime import date, datetime
from typing import Annotated, Self

from fastapi import APIRouter, Body

from ...gallery import Gallery, Sighting, normalise_name
from ...stages.reason import Reason
from ...usecases.review import Change, Group, read_picture, unreviewed
from .. import wording
from ..cameras import CameraRecord
from ..records import AnswerRecord, Problem, Record
from .common import App, Changing, Csv, Jpeg, Zip, scene, silhouette_strip, silhouettes_zip, spreadsheet

router = APIRouter(tags=["events"])

Events = Annotated[list[int], Body(embed=True, min_length=1)]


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
    code: str | None
    why: str | None
    """Why there is no name."""
    has_walk: bool
    has_picture: bool

    @classmethod
    def of(cls, event: Sighting) -> Self:
        record = event.record()
        unknown = event.code and not event.confirmed
        return cls.model_validate(
            {
                **{key: getattr(event, key) for key in ("id", "time", "dated", "camera", "confirmed")},
                **{key: record.get(key) for key in ("direction", "movement", "subject", "code")},
                "why": wording.why_unknown(Reason(str(event.code), str(record["reason"])))
                if unknown
                else None,
                "has_walk": event.kept is not None,
                "has_picture": event.picture is not None,
            }
        )


class ChangeRecord(Record):
    """Something that the user said, which can still be undone."""

    id: str
    subject: str | None
    """Null for a visitor."""
    events: list[int]
    taught: int
    """How many walks it enrolled."""
    recognised: int
    """How many other unknown events got a name through it."""

    @classmethod
    def of(cls, change: Change, gallery: Gallery) -> Self:
        person = change.person and gallery.person(change.person)
        return cls(
            id=change.id,
            subject=person.name if person else None,
            events=[event.id for event in change.before],
            taught=len(change.added),
            recognised=change.recognised,
        )


class LogRecord(Record):
    cameras: list[CameraRecord]
    warnings: list[Problem]
    """The latest few, the newest first."""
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
    is_likely: bool
    """Whether the first is more than a guess."""
    doubt: Problem | None

    @classmethod
    def of(cls, group: Group) -> Self:
        return cls(
            events=list(map(EventRecord.of, group.events)),
            suggestions=group.suggestions,
            is_likely=group.is_likely,
            doubt=AnswerRecord.of(group.likeness).doubt if group.likeness else None,
        )


class ReviewRecord(Record):
    day: date
    days: list[date]
    """Those that have walks to review, the latest first."""
    groups: list[GroupRecord]
    changes: list[ChangeRecord]
    """The latest first."""


@router.get("/live")
def live_log(service: App, day: date | None = None) -> LogRecord:
    """The cameras, and one day's events. By default, today's."""
    cameras, day = service.cameras, day or date.today()
    with service.gallery() as gallery:
        return LogRecord(
            cameras=cameras.records(),
            warnings=[Problem(code=each.code, message=each) for each in cameras.warnings],
            day=day,
            days=sorted({date.today(), *gallery.days()}, reverse=True),
            events=list(map(EventRecord.of, gallery.events(day))),
            changes=[ChangeRecord.of(change, gallery) for change in service.review.changes(gallery)],
        )


@router.get("/live/log.csv", response_class=Csv)
def download_log(service: App, day: date | None = None) -> Csv:
    """One day's events, as `gaitpipe log --csv` gives them."""
    day = day or date.today()
    with service.gallery() as gallery:
        return spreadsheet((event.record() for event in gallery.events(day)), f"walks-{day}")


@router.get("/review")
def review_day(service: App, day: date | None = None) -> ReviewRecord:
    """One day's kept unknown walks, by person. By default, those of the latest day that has any."""
    with service.gallery() as gallery:
        days = sorted({event.time.date() for event in unreviewed(gallery)}, reverse=True)
        day = day or next(iter(days), date.today())
        return ReviewRecord(
            day=day,
            days=days,
            groups=list(map(GroupRecord.of, service.review.groups(gallery, day))),
            changes=[ChangeRecord.of(change, gallery) for change in service.review.changes(gallery)],
        )


@router.post("/events/confirm")
def confirm_events(
    events: Events,
    name: Annotated[str, Body()],
    service: App,
    changing: Changing,
    agreed: Annotated[bool, Body()] = False,
) -> ChangeRecord:
    """Name events, or correct their name, and learn from their kept walks. Someone new must have `agreed`."""
    with changing as gallery:
        service.check_consent([name], agreed=agreed)
        return ChangeRecord.of(service.review.confirm(gallery, events, normalise_name(name)), gallery)


@router.post("/events/visitor")
def mark_visitor(events: Events, service: App, changing: Changing) -> ChangeRecord:
    """Say that events were a visitor's, and discard their kept walks and pictures."""
    with changing as gallery:
        return ChangeRecord.of(service.review.confirm(gallery, events, None), gallery)


@router.post("/events/undo", status_code=204)
def undo_change(change: Annotated[str, Body(embed=True)], service: App, changing: Changing) -> None:
    """Take back what was said of some events, with all that it led to."""
    with changing as gallery:
        service.review.undo(gallery, change)


@router.get("/events/{event_id}/scene.jpg", response_class=Jpeg)
def event_scene(event_id: int, service: App) -> Jpeg:
    """The picture that was kept with an event's walk."""
    with service.gallery() as gallery:
        return scene(read_picture(gallery.event(event_id).picture))


@router.get("/events/{event_id}/silhouettes.jpg", response_class=Jpeg)
def event_picture(event_id: int, service: App) -> Jpeg:
    """The silhouettes of two steps of an event's kept walk, side by side."""
    with service.gallery() as gallery:
        return silhouette_strip(gallery.kept_walk(event_id))


@router.get("/events/{event_id}/silhouettes.zip", response_class=Zip)
def export_event(event_id: int, service: App) -> Zip:
    """Every silhouette of an event's kept walk as a PNG, with the walk file."""
    with service.gallery() as gallery:
        return silhouettes_zip(gallery.kept_walk(event_id), service)
