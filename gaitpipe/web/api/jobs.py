"""Long work: create a job, send its files, start it, and ask how it is going."""

from typing import Annotated

from fastapi import APIRouter, Body, Request

from ...gallery import normalise_name
from .. import tables
from ..jobs import Kind
from ..records import JobRecord
from .common import App, Csv, Jpeg, scene, spreadsheet

router = APIRouter(prefix="/jobs", tags=["jobs"])

_RAW_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@router.get("")
def list_jobs(service: App) -> list[JobRecord]:
    """Every job that has not been cleared, the newest first."""
    service.now()
    return [JobRecord.of(job, job.state) for job in service.jobs]


@router.post("", status_code=201)
def create_job(
    service: App,
    kind: Annotated[Kind, Body()],
    name: Annotated[
        str | None, Body(description="Whom to enrol. Without it, each folder is a person.")
    ] = None,
    agreed: Annotated[bool, Body(description="Whether the people who are new have agreed.")] = False,
) -> JobRecord:
    """Create a job. A `demo` takes no files, and starts at once."""
    if name is not None:
        name = normalise_name(name)
        service.check_consent([name], agreed=agreed)
    job = service.jobs.create(kind, name=name, agreed=agreed)
    if kind == "demo":
        service.start(job)
    return service.record(job.id)


@router.put("/{job_id}/files", status_code=204, openapi_extra=_RAW_FILE)
async def send_file(job_id: str, path: str, request: Request, service: App) -> None:
    """Add one file to a job. `path` is its name, after any folders, as in `alice/1.mp4`."""
    job = service.jobs[job_id]
    job.check_receiving()
    try:
        size = int(request.headers.get("content-length", 0))
        await job.uploads.receive(path, request.stream(), declared_size=size)
    finally:
        if job.cancel.is_set():
            # It was stopped or cleared while this file was on its way.
            job.delete_files()


@router.post("/{job_id}/start")
def start_job(job_id: str, service: App, one_person: Annotated[bool, Body(embed=True)] = False) -> JobRecord:
    """Start a job, once all its files are sent. Several folders get one `name` only with `one_person`."""
    service.start(service.jobs[job_id], one_person=one_person)
    return service.record(job_id)


@router.get("/{job_id}")
def get_job(job_id: str, service: App) -> JobRecord:
    """A job's progress, and what it has found so far."""
    return service.record(job_id)


@router.get("/{job_id}/results.csv", response_class=Csv)
def download_results(job_id: str, service: App) -> Csv:
    """A job's results as they are now, with the columns of `enroll`, `identify` or `group` with `--csv`."""
    service.now()
    job = service.jobs[job_id]
    return spreadsheet(tables.records(job, service.review.method.name), f"{job.kind}-results")


@router.post("/{job_id}/cancel", status_code=204)
def cancel_job(job_id: str, service: App) -> None:
    """Stop a job. What it has found or enrolled so far stays."""
    service.jobs[job_id].stop()


@router.delete("/{job_id}", status_code=204)
def clear_job(job_id: str, service: App) -> None:
    """Stop a job and delete its results. What it has enrolled stays."""
    service.jobs.remove([service.jobs[job_id]])


@router.get("/{job_id}/clips/{clip_id}/scene.jpg", response_class=Jpeg)
def clip_scene(job_id: str, clip_id: str, service: App) -> Jpeg:
    """The picture that shows why a clip gave no walk."""
    return scene(next((clip.scene for clip in service.jobs[job_id].clips if clip.id == clip_id), None))
