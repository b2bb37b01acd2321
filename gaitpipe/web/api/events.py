"""The log of who walked past the cameras, and the review of those who got no name."""

from datetime import date
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body

from ...gallery import Gallery, LoggedEvent, normalise_name
from ...identification import Candidate
from ...stages.reason import Reason
from ...usecases.review import Change, Group, Sitting, unreviewed
from .. import marks, wording
from ..marks import Touched
from ..records import ChangeRecord, EventRecord, GroupRecord, LogRecord, ReviewRecord
from .common import Acting, Agreed, App, Csv, Text, spreadsheet

router = APIRouter(tags=["events"])

Events = Annotated[list[int], Body(embed=True, min_length=1)]


@router.get("/live")
def live_log(service: App, day: date | None = None) -> LogRecord:
    """The cameras, and one day's events. By default, today's."""
    cameras, day = service.cameras, day or date.today()
    with service.gallery() as gallery:
        return LogRecord.of(
            cameras=cameras.records(),
            warnings=list(cameras.warnings),
            clock=gallery.clock_notice,
            day=day,
            days=sorted({date.today(), *gallery.log.days()}, reverse=True),
            events=list(map(_event, gallery.log.events(day))),
            changes=[_change(change, gallery) for change in service.review.changes(gallery)],
        )


@router.get("/live/log.csv", response_class=Csv)
def download_log(service: App, day: date | None = None) -> Csv:
    """One day's events, as `gaitpipe log --csv` gives them."""
    day = day or date.today()
    with service.gallery() as gallery:
        return spreadsheet((event.record() for event in gallery.log.events(day)), f"walks-{day}")


@router.get("/review")
def review_day(service: App, day: date | None = None) -> ReviewRecord:
    """One day's kept unknown walks, by person. By default, those of the latest day that has any."""
    return review_record(service, day, Sitting())


def review_record(service: App, day: date | None, sitting: Sitting) -> ReviewRecord:
    with service.gallery() as gallery:
        days = sorted({event.time.date() for event in unreviewed(gallery)}, reverse=True)
        day = day or next(iter(days), date.today())
        return ReviewRecord.of(
            clock=gallery.clock_notice,
            day=day,
            days=days,
            groups=list(map(_group, service.review.groups(gallery, day, sitting))),
            changes=[_change(change, gallery) for change in service.review.changes(gallery)],
        )


@router.post("/events/confirm")
def confirm_events(
    events: Events, name: Text, service: App, action: Acting, agreed: Agreed = False
) -> ChangeRecord:
    """Name events, or correct their name, and learn from their kept walks. Someone new must have `agreed`."""
    with service.changing() as gallery:
        check = partial(action.check, gallery, Touched(events=events, named=name), agreed=agreed)
        change = service.review.confirm(gallery, events, normalise_name(name), check=check)
        return _change(change, gallery)


@router.post("/events/visitor")
def mark_visitor(events: Events, service: App, action: Acting) -> ChangeRecord:
    """Say that events were a visitor's, and discard their kept walks and pictures."""
    with service.changing() as gallery:
        check = partial(action.check, gallery, Touched(events=events))
        return _change(service.review.confirm(gallery, events, None, check=check), gallery)


@router.post("/events/undo", status_code=204)
def undo_change(change: Text, service: App, action: Acting) -> None:
    """Take back what was said of some events, and all that it led to. Later changes stand."""
    with service.changing() as gallery:
        action.check(gallery, Touched())
        service.review.undo(gallery, change)


def _event(event: LoggedEvent) -> EventRecord:
    record, why = event.record(), None
    if event.code and not event.confirmed:
        why = wording.why_unknown(Reason(event.code, str(record["reason"])))
    kept = {"has_walk": event.kept is not None, "has_picture": event.pictured}
    likest = None
    if record["candidates"] and not event.confirmed:
        likest = Candidate(**record["candidates"][0])
    return EventRecord.of(
        event,
        movement=record.get("movement"),
        why=why,
        likest=likest,
        chance=likest.chance if likest else None,
        mark=marks.of_event(event),
        **kept,
    )


def _group(group: Group) -> GroupRecord:
    result = group.likeness
    doubt = (
        wording.why_unknown(result.reason, result.candidates) if result and result.reason else None
    )
    events = list(map(_event, group.events))
    candidates = result.candidates if result else []
    return GroupRecord.of(group, events=events, candidates=candidates, doubt=doubt)


def _change(change: Change, gallery: Gallery) -> ChangeRecord:
    person = change.person and gallery.person(change.person)
    sample = change.example
    return ChangeRecord.of(
        change,
        subject=person and person.name,
        events=list(change.before),
        first_time=min(event.time for event in change.events),
        has_walk=sample is not None,
        has_picture=bool(sample and sample.picture),
    )
