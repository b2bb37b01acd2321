"""The walks that jobs have found, and what the user says of them."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends
from fastapi.responses import FileResponse

from ...enrolment.teaching import enrol_chosen
from ...errors import GaitpipeError
from ...gallery import normalise_name
from ...stages.reason import Reason
from ..findings import FoundWalk
from ..jobs import Job
from ..records import FoundRecord
from .common import App, Changing, Jpeg, Zip, scene, silhouette_strip, silhouettes_zip

router = APIRouter(prefix="/found", tags=["found walks"])


class Mp4(FileResponse):
    media_type = "video/mp4"


def _chosen(
    walks: Annotated[list[str], Body(embed=True, min_length=1)], service: App
) -> dict[FoundWalk, Job]:
    return {found: job for job, found in map(service.found, walks)}


def _found(found_id: str, service: App) -> FoundWalk:
    return service.found(found_id)[1]


Chosen = Annotated[dict[FoundWalk, Job], Depends(_chosen)]
Found = Annotated[FoundWalk, Depends(_found)]


@router.post("/enrol")
def enrol_walks(
    walks: Chosen,
    name: Annotated[str, Body()],
    service: App,
    changing: Changing,
    agreed: Annotated[bool, Body()] = False,
) -> list[FoundRecord]:
    """Enrol walks as one person's. Of several, odd ones are left out. A new person must have `agreed`."""
    name = normalise_name(name)
    with changing as gallery:
        service.check_consent([name], agreed=agreed)
        outcomes = enrol_chosen(gallery, name, [found.walk for found in walks])
        for found, outcome in zip(walks, outcomes, strict=True):
            if isinstance(outcome, Reason):
                found.meant_for, found.left_out = name, outcome
            elif outcome:
                found.added, found.left_out = (outcome,), None
    return [FoundRecord.of(found, job) for found, job in walks.items()]


@router.post("/undo", status_code=204)
def undo_enrolment(walks: Chosen, changing: Changing) -> None:
    """Take back the enrolments that were made from these walks."""
    with changing as gallery:
        gallery.withdraw([found.now.entry.id for found in walks if found.now.entry and found.can_undo])


@router.post("/group", status_code=204)
def group_walks(walks: Chosen, group: Annotated[int | None, Body(ge=1)] = None) -> None:
    """Put walks into a group. Without `group` they make a new one."""
    new_group = max((found.group or 0 for found in _finished_job(walks).walks), default=0) + 1
    for found in walks:
        found.group = group or new_group


@router.post("/discard", status_code=204)
def discard_walks(walks: Chosen, changing: Changing) -> None:
    """Forget walks, and take back the enrolments that were made from them."""
    job = _finished_job(walks)
    undo_enrolment(walks, changing)
    job.forget(walks)


@router.get("/{found_id}/scene.jpg", response_class=Jpeg)
def found_scene(found: Found) -> Jpeg:
    """The walker in the scene."""
    return scene(found.scene)


@router.get("/{found_id}/video.mp4", response_class=Mp4)
def found_video(found: Found) -> Mp4:
    """A few seconds of an identified walk, with its outline."""
    if found.video is None:
        raise GaitpipeError("That walk has no video.", "no_such_picture")
    return Mp4(found.video, media_type=Mp4.media_type)


@router.get("/{found_id}/silhouettes.jpg", response_class=Jpeg)
def found_picture(found: Found) -> Jpeg:
    """The silhouettes of two steps, side by side."""
    return silhouette_strip(found.walk)


@router.get("/{found_id}/silhouettes.zip", response_class=Zip)
def export_found(found: Found, service: App) -> Zip:
    """Every silhouette as a PNG, with the walk file."""
    return silhouettes_zip(found.walk, service)


def _finished_job(walks: Chosen) -> Job:
    job, *others = set(walks.values())
    if others or job.is_busy:
        raise GaitpipeError("The walks must all be of one job, which has finished.", "not_one_job")
    return job
