"""The pages. Each is drawn whole on the server, from the templates beside this file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from ..errors import GaitpipeError
from ..reports.page import environment
from ..reports.pictures import LOOP_FRAMES
from . import uploads, wording
from .api.common import App
from .api.events import live_log, review_day
from .api.people import revision
from .coverage import count_outfits
from .jobs import Kind
from .records import FoundRecord
from .roster import Roster
from .service import Service
from .work import SIMULATED

router = APIRouter(include_in_schema=False)

_TABS: dict[Kind, str] = {"enrol": "enrol", "identify": "identify", "demo": "identify", "sort": "sort"}
_WALKS_SHOWN = 60
"""A person's latest. Each must be opened and described for their page."""
_EVENTS_SHOWN = 100


class _Page:
    """Notes the revision before anything else is read, so that a change in between makes the page refresh."""

    def __init__(self, request: Request, service: App) -> None:
        self._request, self._service = request, service
        self._revision = revision(service)
        self.roster = service.now()

    def draw(self, template: str, /, **context: object) -> Response:
        shared = {
            "request": self._request,
            "tab": template,
            "revision": self._revision,
            "roster": self.roster,
            # A job that is still receiving belongs to the page that sends its files, or has been abandoned.
            "jobs": [(_TABS[job.kind], job) for job in self._service.jobs if job.state != "receiving"],
        }
        return HTMLResponse(templates().get_template(f"{template}.html").render(shared | context))


Page = Annotated[_Page, Depends()]


@router.get("/")
def people(page: Page, service: App) -> Response:
    roster = page.roster
    reports = service.checker.reports(roster.revision) if roster.people else {}
    simulated = [
        name
        for name, entries in roster.people.items()
        if all(entry.source.startswith(f"{SIMULATED}/") for entry in entries)
    ]
    return page.draw("people", reports=reports, check_error=service.checker.error, simulated=simulated)


@router.get("/person/{person_id}")
def person(person_id: int, page: Page, service: App, everything: bool = False) -> Response:
    """A person's page is addressed by their id, so that no name enters the browser's history."""
    if (name := _name_of(person_id, service, page.roster)) is None:
        raise GaitpipeError("This person is no longer enrolled.", "no_such_person")
    entries = page.roster.people[name][::-1]
    glances = {entry.id: service.glance(entry) for entry in entries[: None if everything else _WALKS_SHOWN]}
    reports = service.checker.reports(page.roster.revision)
    return page.draw(
        "person",
        tab="people",
        name=name,
        entries=entries,
        glances=glances,
        directions=Counter(glance.direction for glance in glances.values()),
        outfits=count_outfits(list(glances.values())),
        checking=reports is None,
        report=reports and reports.get(name),
    )


@router.get("/enrol")
def enrol(page: Page, service: App, person: int = 0) -> Response:
    return page.draw("enrol", name=_name_of(person, service, page.roster) or "")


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
    return page.draw("live", log=log, shown=shown, cameras=service.cameras)


@router.get("/review")
def review(page: Page, service: App, day: date | None = None) -> Response:
    if service.unprepared:
        return page.draw("review_soon", tab="review", left=service.unprepared)
    keeping = service.settings.watching.keep is not None
    return page.draw("review", review=review_day(service, day), keeping=keeping)


@router.get("/jobs/{job_id}")
def job(job_id: str, page: Page, service: App) -> Response:
    record = service.record(job_id)
    walks = [walk for clip in record.clips for walk in clip.walks]
    tab, checks = _TABS[record.kind], record.kind == "enrol" and record.state == "done" and page.roster.people
    reports = service.checker.reports(page.roster.revision) if checks else {}
    return page.draw(
        f"{tab}_results", tab=tab, job=record, walks=walks, groups=Group.all(walks), reports=reports
    )


@router.get("/style.css")
def stylesheet() -> Response:
    return Response(
        templates().get_template("app.css").render(loop_frames=LOOP_FRAMES), media_type="text/css"
    )


def problem_page(request: Request, message: str, status: int) -> Response:
    """It asks nothing of the gallery, which may be what failed."""
    context: dict[str, object] = {
        "request": request,
        "tab": None,
        "jobs": [],
        "roster": None,
        "revision": None,
        "message": message,
    }
    return HTMLResponse(templates().get_template("problem.html").render(context), status)


@dataclass(frozen=True)
class Group:
    number: int
    walks: Sequence[FoundRecord]

    @classmethod
    def all(cls, walks: Sequence[FoundRecord]) -> list["Group"]:
        numbers = sorted({walk.group for walk in walks if walk.group is not None})
        return [cls(number, [walk for walk in walks if walk.group == number]) for number in numbers]

    @property
    def likely_names(self) -> list[str]:
        """Those that its walks were given, or else nearly given, the commonest first."""
        answers = [walk.answer for walk in self.walks if walk.answer]
        names = [answer.subject for answer in answers if answer.subject] or [
            answer.candidates[0].subject for answer in answers if answer.is_near_miss
        ]
        return [name for name, _ in Counter(names).most_common(2)]


def _name_of(person_id: int, service: Service, roster: Roster) -> str | None:
    with service.gallery() as gallery:
        person = gallery.person(person_id)
    return person.name if person and person.name in roster.people else None


@cache
def templates() -> Environment:
    """The reports' environment, which here also finds the app's templates."""
    loaders = [PackageLoader("gaitpipe.web"), PackageLoader("gaitpipe.reports", ".")]
    overlay = environment().overlay(loader=ChoiceLoader(loaders))
    overlay.globals = {**overlay.globals, "wording": wording, "uploads": uploads, "datetime": datetime}
    return overlay
