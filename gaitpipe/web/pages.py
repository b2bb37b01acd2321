"""The pages. Each is drawn whole on the server, from the templates beside this file."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from ..errors import GaitpipeError
from ..reports.page import environment
from . import uploads, wording
from .api.common import App
from .api.events import live_log, review_record
from .api.people import revision
from .findings import new_id
from .jobs import UPLOAD_LIFETIME
from .records import FoundRecord
from .roster import count_outfits
from .work import SIMULATED

router = APIRouter(include_in_schema=False)

_WALKS_SHOWN = 60
"""A person's latest. Each must be opened and described for their page."""
_EVENTS_SHOWN = 100


class _Page:
    """Notes the revision before anything else is read, so that a change in between makes the page refresh."""

    def __init__(self, request: Request, service: App) -> None:
        self._request, self._service = request, service
        self._revision = revision(service)
        self.roster = service.now()

    def name_of(self, person_id: int) -> str | None:
        """People are addressed by their id, so that no name enters the browser's history."""
        with self._service.gallery() as gallery:
            person = gallery.person(person_id)
        return person.name if person and person.name in self.roster.people else None

    def draw(self, template: str, /, **context: object) -> Response:
        jobs = list(self._service.jobs)
        shared = {
            "request": self._request,
            "revision": self._revision,
            "roster": self.roster,
            "jobs": jobs,
        }
        return draw(template, 200, **shared | {"tab": template} | context)


Page = Annotated[_Page, Depends()]


@router.get("/")
def people(page: Page, service: App) -> Response:
    service.check(page.roster)
    simulated = [
        name
        for name, entries in page.roster.people.items()
        if all(entry.source.startswith(f"{SIMULATED}/") for entry in entries)
    ]
    return page.draw("people", simulated=simulated)


@router.get("/person/{person_id}")
def person(person_id: int, page: Page, service: App, everything: bool = False) -> Response:
    if (name := page.name_of(person_id)) is None:
        raise GaitpipeError("This person is no longer enrolled.", "no_such_person")
    entries = page.roster.people[name][::-1]
    shown = entries if everything else entries[:_WALKS_SHOWN]
    with service.gallery() as gallery:
        glances = {entry.id: page.roster.glance(gallery, entry) for entry in shown}
    service.check(page.roster)
    outfits = count_outfits(list(glances.values()))
    return page.draw(
        "person", tab="people", name=name, entries=entries, glances=glances, outfits=outfits
    )


@router.get("/enrol")
def enrol(page: Page, person: int = 0) -> Response:
    return page.draw("enrol", name=page.name_of(person) or "")


@router.get("/identify")
def identify(page: Page) -> Response:
    return page.draw("identify")


@router.get("/sort")
def sort(page: Page) -> Response:
    return page.draw("sort")


@router.get("/live")
def live(page: Page, service: App, day: date | None = None, everything: bool = False) -> Response:
    log = live_log(service, day)
    shown = log.events[::-1][: None if everything else _EVENTS_SHOWN]
    return page.draw("live", log=log, shown=shown, troubles=service.cameras.troubles)


@router.get("/review")
def review(
    page: Page, service: App, day: date | None = None, sitting: Annotated[str, Header()] = ""
) -> Response:
    """A page that refreshes itself sends its `sitting`, so that its groups stay as they are."""
    if service.unprepared and not sitting:
        return page.draw("review_soon", tab="review", left=service.unprepared)
    sitting = sitting or new_id()
    record = review_record(service, day, service.sitting(sitting))
    return page.draw(
        "review",
        review=record,
        sitting=sitting,
        latecomers={event_id for event_id, _ in service.sitting(sitting).latecomers},
        keeping=bool(service.settings.watching.keep_days),
    )


@router.get("/jobs/{job_id}")
def job(job_id: str, page: Page, service: App) -> Response:
    record, tab = service.record(job_id), service.jobs[job_id].tab
    if record.kind == "enrol" and record.state == "done":
        service.check(page.roster)
    walks = [walk for clip in record.clips for walk in clip.walks]
    return page.draw(f"{tab}_results", tab=tab, job=record, walks=walks, likely_names=_likely_names)


@router.get("/style.css")
def stylesheet() -> Response:
    return Response(_templates().get_template("app.css").render(), media_type="text/css")


def draw(template: str, status: int = 200, /, **context: object) -> Response:
    return HTMLResponse(_templates().get_template(f"{template}.html").render(context), status)


def _likely_names(walks: Sequence[FoundRecord]) -> list[str]:
    """Those that a group's walks were given, or else nearly given, the commonest first."""
    answers = [walk.answer for walk in walks if walk.answer]
    names = [answer.subject for answer in answers if answer.subject]
    nearly = [answer.candidates[0].subject for answer in answers if answer.is_near_miss]
    return [name for name, _ in Counter(names or nearly).most_common(2)]


@cache
def _templates() -> Environment:
    """The reports' environment, which here also finds the app's templates."""
    loaders = [PackageLoader("gaitpipe.web"), PackageLoader("gaitpipe.reports", ".")]
    overlay = environment().overlay(loader=ChoiceLoader(loaders))
    overlay.globals = {
        **overlay.globals,
        "wording": wording,
        "uploads": uploads,
        "datetime": datetime,
    }
    overlay.globals["upload_minutes"] = UPLOAD_LIFETIME // 60
    return overlay
