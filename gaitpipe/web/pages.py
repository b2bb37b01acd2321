"""The pages. Each is drawn whole on the server, from the templates beside this file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from ..errors import GaitpipeError
from ..reports.page import environment
from ..reports.pictures import LOOP_FRAMES
from . import uploads, wording
from .api.common import App
from .api.live import live_log
from .cameras import EVENTS_SHOWN
from .coverage import count_outfits
from .jobs import Kind
from .records import FoundRecord, JobRecord
from .service import Service
from .work import SIMULATED

router = APIRouter(include_in_schema=False)

_TABS: dict[Kind, str] = {
    "enrol": "enrol",
    "identify": "identify",
    "demo": "identify",
    "sort": "sort",
    "sort_kept": "sort",
}
_WALKS_SHOWN = 60
"""A person's latest. Each must be opened and described for their page."""


@router.get("/")
def people(request: Request, service: App) -> Response:
    directory = service.directory()
    reports = service.checker.reports(directory.revision) if directory.people else {}
    simulated = [
        name
        for name, entries in directory.people.items()
        if all(entry.source.startswith(f"{SIMULATED}/") for entry in entries)
    ]
    return _page(
        request, service, "people", reports=reports, check_error=service.checker.error, simulated=simulated
    )


@router.get("/person/{walk_id}")
def person(walk_id: int, request: Request, service: App, everything: bool = False) -> Response:
    """A person's page is addressed by any of their walks, so that no name enters the browser's history."""
    directory = service.directory()
    if walk_id not in directory.entries:
        raise GaitpipeError("This walk or person has been erased.", "no_such_walk")
    name = directory.entries[walk_id].name
    entries = directory.people[name][::-1]
    glances = {
        entry.id: service.glance(entry.id) for entry in entries[: None if everything else _WALKS_SHOWN]
    }
    reports = service.checker.reports(directory.revision)
    return _page(
        request,
        service,
        "person",
        tab="people",
        name=name,
        anchor=walk_id,
        entries=entries,
        glances=glances,
        directions=Counter(glance.direction for glance in glances.values()),
        outfits=count_outfits(list(glances.values())),
        checking=reports is None,
        report=reports and reports.get(name),
    )


@router.get("/enrol")
def enrol(request: Request, service: App, walk: int = 0) -> Response:
    entry = service.directory().entries.get(walk)
    return _page(request, service, "enrol", name=entry.name if entry else "")


@router.get("/identify")
def identify(request: Request, service: App) -> Response:
    return _page(request, service, "identify")


@router.get("/sort")
def sort(request: Request, service: App) -> Response:
    return _page(request, service, "sort", kept=len(service.cameras.kept_files()))


@router.get("/live")
def live(request: Request, service: App, day: date | None = None) -> Response:
    log = live_log(service, day)
    return _page(request, service, "live", log=log, shown=log.events[::-1][:EVENTS_SHOWN], today=date.today())


@router.get("/jobs/{job_id}")
def job(job_id: str, request: Request, service: App) -> Response:
    directory = service.directory()
    record = JobRecord.of(service.jobs[job_id], directory)
    walks = [walk for clip in record.clips for walk in clip.walks]
    tab = _TABS[record.kind]
    return _page(
        request, service, f"{tab}_results", tab=tab, job=record, walks=walks, groups=Group.all(walks)
    )


@router.get("/style.css")
def stylesheet() -> Response:
    return Response(
        _templates().get_template("app.css").render(loop_frames=LOOP_FRAMES), media_type="text/css"
    )


def problem_page(request: Request, message: str, status: int) -> Response:
    """It asks nothing of the gallery, which may be what failed."""
    context: dict[str, object] = {
        "request": request,
        "tab": None,
        "jobs": [],
        "directory": None,
        "message": message,
    }
    return HTMLResponse(_templates().get_template("problem.html").render(context), status)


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


def _page(request: Request, service: Service, template: str, /, **context: object) -> Response:
    shared = {
        "request": request,
        "tab": template,
        "directory": service.directory(),
        "jobs": [(_TABS[job.kind], job) for job in service.jobs],
    }
    return HTMLResponse(_templates().get_template(f"{template}.html").render(shared | context))


@cache
def _templates() -> Environment:
    """The reports' environment, which here also finds the app's templates."""
    loaders = [PackageLoader("gaitpipe.web"), PackageLoader("gaitpipe.reports", ".")]
    templates = environment().overlay(loader=ChoiceLoader(loaders))
    templates.globals = {**templates.globals, "wording": wording, "uploads": uploads, "datetime": datetime}
    return templates
