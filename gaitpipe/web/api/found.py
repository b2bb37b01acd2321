"""The walks that jobs and cameras have found."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends
from fastapi.responses import FileResponse

from ...errors import GaitpipeError
from .. import naming
from ..findings import FoundWalk
from ..records import FoundRecord
from .common import App, Jpeg, Zip, scene, silhouette_strip, silhouettes_zip

router = APIRouter(prefix="/found", tags=["found walks"])


class Mp4(FileResponse):
    media_type = "video/mp4"


def _chosen(walks: Annotated[list[str], Body(embed=True, min_length=1)], service: App) -> list[FoundWalk]:
    return [service.found(each) for each in dict.fromkeys(walks)]


Chosen = Annotated[list[FoundWalk], Depends(_chosen)]


@router.post("/enrol")
def enrol_walks(
    walks: Chosen, name: Annotated[str, Body()], service: App, agreed: Annotated[bool, Body()] = False
) -> list[FoundRecord]:
    """Enrol walks as one person's. Of several, odd ones are left out. A new person must have `agreed`."""
    naming.enrol(service, walks, name, agreed=agreed)
    directory = service.directory()
    return [FoundRecord.of(found, directory) for found in walks]


@router.post("/undo", status_code=204)
def undo_enrolment(walks: Chosen, service: App) -> None:
    """Take these walks out of the gallery again."""
    naming.undo(service, walks)


@router.post("/group", status_code=204)
def group_walks(walks: Chosen, service: App, group: Annotated[int | None, Body(ge=1)] = None) -> None:
    """Put walks into a group. Without `group` they make a new one."""
    naming.regroup(service, walks, group)


@router.post("/discard", status_code=204)
def discard_walks(walks: Chosen, service: App) -> None:
    """Forget walks, and delete any kept files of theirs."""
    naming.discard(service, walks)


@router.get("/{found_id}/scene.jpg", response_class=Jpeg)
def found_scene(found_id: str, service: App) -> Jpeg:
    """The walker in the scene."""
    return scene(service.found(found_id).scene)


@router.get("/{found_id}/video.mp4", response_class=Mp4)
def found_video(found_id: str, service: App) -> Mp4:
    """A few seconds of an identified walk, with its outline and name."""
    if (video := service.found(found_id).video) is None:
        raise GaitpipeError("That walk has no video.", "no_such_picture")
    return Mp4(video, media_type=Mp4.media_type)


@router.get("/{found_id}/silhouettes.jpg", response_class=Jpeg)
def found_picture(found_id: str, service: App) -> Jpeg:
    """The silhouettes of two steps, side by side."""
    return silhouette_strip(service.found(found_id).walk)


@router.get("/{found_id}/silhouettes.zip", response_class=Zip)
def export_found(found_id: str, service: App) -> Zip:
    """Every silhouette as a PNG, with the walk file."""
    found = service.found(found_id)
    return silhouettes_zip(found.walk, service, found.id)
