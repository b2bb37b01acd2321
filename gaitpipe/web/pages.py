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
from .job_kinds import SIMULATED
from .job_results import new_id
from .jobs import UPLOAD_LIFETIME
from .outfits import count_outfits
from .records import FoundRecord

router = APIRouter(include_in_schema=False)

_WALKS_SHOWN = 60
"""A person's page shows only their latest walks, since each must be opened and embedded."""
_EVENTS_SHOWN = 100


class _Page:
    """Draws a template inside the layout that all pages share."""

    def __init__(self, request: Request, service: App) -> None:
        self._request = request
        self._service = service
        # The revision is read first, so that a change in between makes the page refresh.
        self._revision = revision(service)
        self.snapshot = service.catch_up()

    def name_of(self, person_id: int) -> str | None:
        """People are addressed by their id, so that no name enters the browser's history."""
        person = self.snapshot.person(person_id)
        if person and person.name in self.snapshot.people:
            return person.name
        return None

    def draw(self, template: str, /, **context: object) -> Response:
        context.setdefault("tab", template)
        return draw(
            template,
            200,
            request=self._request,
            revision=self._revision,
            snapshot=self.snapshot,
            jobs=list(self._service.jobs),
            **context,
        )


Page = Annotated[_Page, Depends()]


@router.get("/")
def people(page: Page, service: App) -> Response:
    service.start_check(page.snapshot)
    simulated = []
    for name, entries in page.snapshot.people.items():
        if all(entry.source.startswith(f"{SIMULATED}/") for entry in entries):
            simulated.append(name)
    return page.draw("people", simulated=simulated)


@router.get("/person/{person_id}")
def person(person_id: int, page: Page, service: App, everything: bool = False) -> Response:
    name = page.name_of(person_id)
    if name is None:
        raise GaitpipeError("This person is no longer enrolled.", "no_such_person")
    latest_first = page.snapshot.people[name][::-1]
    shown = latest_first if everything else latest_first[:_WALKS_SHOWN]
    with service.gallery() as gallery:
        summaries = {entry.id: page.snapshot.summary(gallery, entry) for entry in shown}
    service.start_check(page.snapshot)
    return page.draw(
        "person",
        tab="people",
        name=name,
        entries=latest_first,
        summaries=summaries,
        outfits=count_outfits(list(summaries.values())),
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
    latest_first = log.events[::-1]
    shown = latest_first if everything else latest_first[:_EVENTS_SHOWN]
    return page.draw("live", log=log, shown=shown, troubles=service.cameras.troubles)


@router.get("/review")
def review(
    page: Page, service: App, day: date | None = None, sitting: Annotated[str, Header()] = ""
) -> Response:
    """A page that refreshes itself sends its `sitting`, so that its groups stay as they are."""
    if service.unprepared and not sitting:
        return page.draw("review_soon", tab="review", left=service.unprepared)
    sitting_id = sitting or new_id()
    record = review_record(service, day, service.sitting(sitting_id))
    return page.draw(
        "review",
        review=record,
        sitting=sitting_id,
        latecomers={key.id for key in service.sitting(sitting_id).latecomers},
        keeping=bool(service.settings.watching.keep_days),
    )


@router.get("/jobs/{job_id}")
def job(job_id: str, page: Page, service: App) -> Response:
    record = service.job_record(job_id)
    tab = service.jobs[job_id].tab
    if record.kind == "enrol" and record.state == "done":
        service.start_check(page.snapshot)
    walks = [walk for clip in record.clips for walk in clip.walks]
    return page.draw(f"{tab}_results", tab=tab, job=record, walks=walks, likely_names=_likely_names)


@router.get("/style.css")
def stylesheet() -> Response:
    return Response(_templates().get_template("app.css").render(), media_type="text/css")


def draw(template: str, status: int = 200, /, **context: object) -> Response:
    html = _templates().get_template(f"{template}.html").render(context)
    return HTMLResponse(html, status)


def _likely_names(walks: Sequence[FoundRecord]) -> list[str]:
    """Return the two names that a group's walks were most often given, or else nearly given."""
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
        "upload_minutes": UPLOAD_LIFETIME // 60,
    }
    return overlay
