"""Create a job, send its files, start it, and fetch its results."""

from typing import Annotated

from fastapi import APIRouter, Body, Request

from ...gallery import normalise_name
from ..jobs import Job
from ..records import JobRecord, Kind
from ..staleness import Touched
from ..workspace import delete
from .common import Acting, Agreed, App, Csv, spreadsheet

router = APIRouter(tags=["jobs"])

_RAW_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@router.get("/jobs")
def list_jobs(service: App) -> list[JobRecord]:
    """Every job that has not been cleared, the newest first."""
    snapshot = service.catch_up()
    return [job.record(job.state, snapshot) for job in service.jobs]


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
        service.start_job(job)
    return service.job_record(job.id)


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
    """Start a job, once all its files are sent.

    Clips in several folders are enrolled under one `name` only with `one_person`.
    """
    service.start_job(service.jobs[job_id], one_person=one_person)
    return service.job_record(job_id)


@router.get("/jobs/{job_id}")
def get_job(job_id: str, service: App) -> JobRecord:
    """A job's progress, and what it has found so far."""
    return service.job_record(job_id)


@router.get("/jobs/{job_id}/results.csv", response_class=Csv)
def download_results(job_id: str, service: App) -> Csv:
    """A job's results as they are now, as `enroll`, `identify` or `group` gives with `--csv`."""
    snapshot = service.catch_up()
    job = service.jobs[job_id]
    rows = []
    for clip in job.results.clips:
        if job.kind == "enrol":
            name = job.current_name(clip.meant_for, snapshot) or ""
            rows.append(clip.enrolment(snapshot, name).record())
        elif job.kind == "sort":
            rows += [found.group_row(clip.outcome.damage) for found in clip.walks]
        else:
            results = clip.identifications(service.review.method.name)
            rows += [result.record() for result in results]
    return spreadsheet(rows, f"{job.kind}-results")


@router.post("/jobs/{job_id}/cancel", status_code=204)
def cancel_job(job_id: str, service: App) -> None:
    """Stop a job. What it has found or enrolled so far stays."""
    service.jobs[job_id].stop()


@router.delete("/jobs/{job_id}", status_code=204)
def clear_job(job_id: str, service: App) -> None:
    """Stop a job and delete its results. What it has enrolled stays."""
    service.jobs.remove([service.jobs[job_id]])
