"""Long work: create a job, send its files, start it, and say whose the walks are that it finds."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request

from ...enrolment.earlier import EarlierWalks
from ...enrolment.teaching import enrol_chosen
from ...errors import GaitpipeError
from ...gallery import normalise_name
from ...stages.reason import Reason
from ..findings import FoundWalk
from ..jobs import Job
from ..marks import Touched
from ..records import FoundRecord, JobRecord, Kind
from ..uploads import delete
from .common import Acting, Agreed, App, Csv, Text, Texts, spreadsheet

router = APIRouter(tags=["jobs"])

_RAW_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@router.get("/jobs")
def list_jobs(service: App) -> list[JobRecord]:
    """Every job that has not been cleared, the newest first."""
    service.now()
    return [job.record(job.state) for job in service.jobs]


@router.post("/jobs", status_code=201)
def create_job(
    service: App,
    action: Acting,
    kind: Annotated[Kind, Body()],
    name: Annotated[
        str | None, Body(description="Whom to enrol. By default, each folder's person.")
    ] = None,
    agreed: Agreed = False,
) -> JobRecord:
    """Create a job. A `demo` takes no files, and starts at once."""
    if name is not None:
        name = normalise_name(name)
    job = Job(kind, service.workspace, name=name, agreed=agreed)
    with service.changing() as gallery:
        action.check(gallery, Touched(named=name), agreed=agreed)
        service.jobs.add(job)
    if kind == "demo":
        service.start(job)
    return service.record(job.id)


@router.put("/jobs/{job_id}/files", status_code=204, openapi_extra=_RAW_FILE)
async def send_file(
    job_id: str,
    path: str,
    request: Request,
    service: App,
    unreadable: bool = False,
) -> None:
    """Add one file to a job. `path` is its name, after any folders, as in `alice/1.mp4`.

    A file that is `unreadable`, or a folder that ends in `/`, only gets a line in the results.
    """
    job = service.jobs[job_id]
    job.check_receiving()
    if unreadable or path.endswith("/"):
        job.uploads.note_absent(path)
        return
    try:
        size = int(request.headers.get("content-length", 0))
        await job.uploads.receive(path, request.stream(), declared_size=size)
    finally:
        if job.cancel.is_set():
            # It was stopped or cleared while this file was on its way.
            delete(job.folder)


@router.post("/jobs/{job_id}/start")
def start_job(
    job_id: str, service: App, one_person: Annotated[bool, Body(embed=True)] = False
) -> JobRecord:
    """Start a job, once all its files are sent. Several folders get one `name` only with `one_person`."""
    service.start(service.jobs[job_id], one_person=one_person)
    return service.record(job_id)


@router.get("/jobs/{job_id}")
def get_job(job_id: str, service: App) -> JobRecord:
    """A job's progress, and what it has found so far."""
    return service.record(job_id)


@router.get("/jobs/{job_id}/results.csv", response_class=Csv)
def download_results(job_id: str, service: App) -> Csv:
    """A job's results as they are now, with the columns of `enroll`, `identify` or `group` with `--csv`."""
    service.now()
    job, method = service.jobs[job_id], service.review.method.name
    rows = (row for clip in job.clips for row in clip.rows(job.kind, job.name_now, method))
    return spreadsheet(rows, f"{job.kind}-results")


@router.post("/jobs/{job_id}/cancel", status_code=204)
def cancel_job(job_id: str, service: App) -> None:
    """Stop a job. What it has found or enrolled so far stays."""
    service.jobs[job_id].stop()


@router.delete("/jobs/{job_id}", status_code=204)
def clear_job(job_id: str, service: App) -> None:
    """Stop a job and delete its results. What it has enrolled stays."""
    service.jobs.remove([service.jobs[job_id]])


def _chosen(walks: Texts, service: App) -> dict[FoundWalk, Job]:
    return {found: job for job, found in map(service.found, walks)}


Chosen = Annotated[dict[FoundWalk, Job], Depends(_chosen)]


@router.post("/found/enrol")
def enrol_walks(
    walks: Chosen,
    name: Text,
    action: Acting,
    agreed: Agreed = False,
) -> list[FoundRecord]:
    """Enrol walks as one person's. Of several, odd ones are left out. A new person must have `agreed`."""
    with action.on(Touched(found=walks, named=name), agreed=agreed) as gallery:
        chosen = [found.walk for found in walks]
        unlike = EarlierWalks(gallery).unlike(gallery.person(name), chosen).walks
        outcomes = enrol_chosen(gallery, name, chosen)
        for found, outcome in zip(walks, outcomes, strict=True):
            if isinstance(outcome, Reason):
                found.meant_for = normalise_name(name)
                found.left_out = outcome
            elif outcome:
                found.added = (outcome,)
                found.added_to = gallery.person(name)
                found.left_out = None
                found.unlike = found.added if found.walk in unlike else ()
    return [found.record(job.name_now) for found, job in walks.items()]


@router.post("/found/undo", status_code=204)
def undo_enrolment(walks: Chosen, action: Acting) -> None:
    """Take back the enrolments that were made from these walks, unless they were moved."""
    with action.on(Touched(found=walks)) as gallery:
        gallery.withdraw(_enrolled_from(walks))


@router.post("/found/group", status_code=204)
def group_walks(
    walks: Chosen, service: App, action: Acting, group: Annotated[int | None, Body(ge=1)] = None
) -> None:
    """Put walks into a group. Without `group` they make a new one."""
    job = _finished_job(walks)
    with service.changing() as gallery:
        members = [found for found in job.walks if group and found.group == group]
        action.check(gallery, Touched(found=[*walks, *members]))
        _check_one_person(walks, members)
        number = group or max(found.group or 0 for found in job.walks) + 1
        # A name that was refused for a group may be right once its walks are others.
        affected = {found.group for found in walks} | {number}
        for found in job.walks:
            if found in walks or (found.group and found.group in affected):
                found.left_out = None
        for found in walks:
            found.group = number


@router.post("/found/discard", status_code=204)
def discard_walks(walks: Chosen, action: Acting) -> None:
    """Forget walks, and take back the enrolments that were made from them."""
    job = _finished_job(walks)
    undo_enrolment(walks, action)
    job.forget(walks)


def _enrolled_from(walks: Chosen) -> list[int]:
    return [found.entry.id for found in walks if found.entry and found.can_undo]


def _check_one_person(walks: Iterable[FoundWalk], members: Iterable[FoundWalk]) -> None:
    """Joining groups changes nothing in the gallery, so it must not seem to make two people one."""
    moving = {found.entry.name for found in walks if found.entry}
    staying = {found.entry.name for found in members if found.entry}
    if moving - staying and staying:
        first, second = min(moving - staying), min(staying)
        raise GaitpipeError(
            f"These walks are enrolled as {first}, and that group's as {second}. If they are one "
            f"person, merge the two on the page of {first}. If one name is wrong, undo it first.",
            "enrolled_as_another",
        )


def _finished_job(walks: Chosen) -> Job:
    job, *others = set(walks.values())
    if others or job.is_busy:
        raise GaitpipeError("The walks must all be of one job, which has finished.", "not_one_job")
    return job
