"""The log of who walked past the cameras, and the review of those who got no name."""

from datetime import date
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body

from ...gallery import Gallery, LoggedEvent, normalise_name
from ...identification import Candidate
from ...stages.reason import Reason
from ...usecases.review import Change, Group, Sitting, unreviewed
from .. import wording
from ..records import ChangeRecord, EventRecord, GroupRecord, LogRecord, Problem, ReviewRecord
from ..staleness import Touched, mark_of_event
from .common import Acting, Agreed, App, Csv, Text, spreadsheet

router = APIRouter(tags=["events"])

Events = Annotated[list[int], Body(embed=True, min_length=1)]


@router.get("/live")
def live_log(service: App, day: date | None = None) -> LogRecord:
    """The cameras, and one day's events. By default, today's."""
    day = day or date.today()
    with service.gallery() as gallery:
        return LogRecord(
            cameras=service.cameras.records(),
            warnings=[Problem.of(warning) for warning in list(service.cameras.warnings)],
            clock=_clock_notice(gallery),
            day=day,
            days=sorted({date.today(), *gallery.log.days()}, reverse=True),
            events=[_event_record(event) for event in gallery.log.events(day)],
            changes=_undoable_changes(service, gallery),
        )


@router.get("/live/log.csv", response_class=Csv)
def download_log(service: App, day: date | None = None) -> Csv:
    """One day's events, as `gaitpipe log --csv` gives them."""
    day = day or date.today()
    with service.gallery() as gallery:
        return spreadsheet((event.record() for event in gallery.log.events(day)), f"walks-{day}")


@router.get("/review")
def review_day(service: App, day: date | None = None) -> ReviewRecord:
    """One day's kept unknown walks, by person. By default, the latest day that has any."""
    return review_record(service, day, Sitting())


def review_record(service: App, day: date | None, sitting: Sitting) -> ReviewRecord:
    with service.gallery() as gallery:
        days = sorted({event.time.date() for event in unreviewed(gallery)}, reverse=True)
        if day is None:
            day = days[0] if days else date.today()
        return ReviewRecord(
            clock=_clock_notice(gallery),
            day=day,
            days=days,
            groups=[_group_record(group) for group in service.review.groups(gallery, day, sitting)],
            changes=_undoable_changes(service, gallery),
        )


@router.post("/events/confirm")
def confirm_events(
    events: Events, name: Text, service: App, action: Acting, agreed: Agreed = False
) -> ChangeRecord:
    """Name events, or correct their name, and learn from their kept walks.

    Someone new must have `agreed`.
    """
    with service.changing() as gallery:
        check = partial(action.check, gallery, Touched(events=events, named=name), agreed=agreed)
        change = service.review.confirm(gallery, events, normalise_name(name), check=check)
        return _change_record(change, gallery)


@router.post("/events/visitor")
def mark_visitor(events: Events, service: App, action: Acting) -> ChangeRecord:
    """Say that events were a visitor's, and discard their kept walks and pictures."""
    with service.changing() as gallery:
        check = partial(action.check, gallery, Touched(events=events))
        change = service.review.confirm(gallery, events, None, check=check)
        return _change_record(change, gallery)


@router.post("/events/undo", status_code=204)
def undo_change(change: Text, service: App, action: Acting) -> None:
    """Take back what was said of some events, and all that it led to. Later changes stand."""
    with service.changing() as gallery:
        action.check(gallery, Touched())
        service.review.undo(gallery, change)


def _clock_notice(gallery: Gallery) -> Problem | None:
    notice = gallery.clock_notice
    return Problem.of(notice) if notice else None


def _event_record(event: LoggedEvent) -> EventRecord:
    logged = event.record()
    why = None
    likeliest = None
    # What the user has confirmed replaces all that the matcher said.
    if not event.confirmed:
        if event.code:
            why = wording.why_unknown(Reason(event.code, str(logged["reason"])))
        if logged["candidates"]:
            likeliest = Candidate(**logged["candidates"][0])
    return EventRecord.of(
        event,
        movement=logged.get("movement"),
        why=why,
        likeliest=likeliest,
        chance=likeliest.chance if likeliest else None,
        has_walk=event.kept is not None,
        has_picture=event.pictured,
        mark=mark_of_event(event),
    )


def _group_record(group: Group) -> GroupRecord:
    result = group.likeness
    doubt = None
    if result and result.reason:
        doubt = wording.why_unknown(result.reason, result.candidates)
    return GroupRecord.of(
        group,
        events=[_event_record(event) for event in group.events],
        candidates=result.candidates if result else [],
        doubt=doubt,
    )


def _undoable_changes(service: App, gallery: Gallery) -> list[ChangeRecord]:
    return [_change_record(change, gallery) for change in service.review.changes(gallery)]


def _change_record(change: Change, gallery: Gallery) -> ChangeRecord:
    person = gallery.person(change.person) if change.person else None
    shown_walk = change.example
    return ChangeRecord.of(
        change,
        subject=person.name if person else None,
        events=list(change.before),
        first_time=min(event.time for event in change.events),
        has_walk=shown_walk is not None,
        has_picture=bool(shown_walk and shown_walk.picture),
    )
