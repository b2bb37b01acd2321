"""Pictures, videos and zips of the walks that the gallery, the log and the jobs hold."""

import io
import re
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse

from ...batch import Runner
from ...errors import GaitpipeError
from ...output.files import safe_name
from ...reports.pictures import encoded, loop_strip
from ...stages.walk import Walk
from ...usecases.export import export
from ...usecases.review.changes import Held
from ...walkfile import save_walk
from .common import App, download

router = APIRouter(tags=["pictures"])

Holder = Literal["walks", "events", "found", "changes"]


class Jpeg(Response):
    media_type = "image/jpeg"


class Zip(Response):
    media_type = "application/zip"


class Mp4(FileResponse):
    media_type = "video/mp4"


def scene(picture: bytes | None) -> Jpeg:
    if picture is None:
        raise GaitpipeError("There is no picture of that.", "no_such_picture")
    return Jpeg(picture)


def _sample(change_id: str, service: App) -> Held:
    with service.gallery() as gallery:
        sample = service.review.change(gallery, change_id).example
    if sample is None:
        raise GaitpipeError("None of those walks was kept.", "no_such_walk")
    return sample


def _walk(holder: Holder, walk_id: str, service: App) -> Walk:
    if holder == "changes":
        return _sample(walk_id, service).walk
    if holder == "found":
        return service.found(walk_id)[1].walk
    number = int(walk_id) if re.fullmatch("[0-9]{1,20}", walk_id) else 0
    with service.gallery() as gallery:
        return gallery.walk(number) if holder == "walks" else gallery.log.kept_walk(number)


@router.get("/{holder}/{walk_id}/silhouettes.jpg", response_class=Jpeg)
def silhouettes(walk: Annotated[Walk, Depends(_walk)]) -> Jpeg:
    """The silhouettes of two steps, side by side."""
    return Jpeg(encoded(loop_strip(walk)))


@router.get("/{holder}/{walk_id}/silhouettes.zip", response_class=Zip)
def export_walk(walk: Annotated[Walk, Depends(_walk)], service: App) -> Zip:
    """Every silhouette as a PNG, with the walk file."""
    file = io.BytesIO()
    with (
        tempfile.TemporaryDirectory(dir=service.workspace) as scratch,
        zipfile.ZipFile(file, "w") as archive,
    ):
        stored, out = Path(scratch, "walk.npz"), Path(scratch, "out")
        save_walk(walk, stored)
        list(export(stored, out, Runner()))
        for path in sorted([*out.rglob("*.png"), *out.rglob("*.npz")]):
            archive.write(path, path.relative_to(out))
    clip = safe_name(PurePosixPath(walk.source.replace("\\", "/")).stem or "walk")
    return Zip(file.getvalue(), headers=download(f"{clip}-{walk.start:.0f}s.zip"))


@router.get("/found/{found_id}/video.mp4", response_class=Mp4)
def found_video(found_id: str, service: App) -> Mp4:
    """A few seconds of an identified walk, with its outline."""
    if (video := service.found(found_id)[1].video) is None:
        raise GaitpipeError("That walk has no video.", "no_such_picture")
    return Mp4(video, media_type=Mp4.media_type)


@router.get("/found/{found_id}/scene.jpg", response_class=Jpeg)
def found_scene(found_id: str, service: App) -> Jpeg:
    """The walker in the scene."""
    return scene(service.found(found_id)[1].scene)


@router.get("/events/{event_id}/scene.jpg", response_class=Jpeg)
def event_scene(event_id: int, service: App) -> Jpeg:
    """The picture that was kept with an event's walk."""
    with service.gallery() as gallery:
        return scene(gallery.log.kept_picture(event_id))


@router.get("/changes/{change_id}/scene.jpg", response_class=Jpeg)
def change_scene(change_id: str, service: App) -> Jpeg:
    """The picture of one of the walks that a change is about."""
    return scene(_sample(change_id, service).picture)


@router.get("/jobs/{job_id}/clips/{clip_id}/scene.jpg", response_class=Jpeg)
def clip_scene(job_id: str, clip_id: str, service: App) -> Jpeg:
    """The picture that shows why a clip gave no walk."""
    return scene(
        next((clip.scene for clip in service.jobs[job_id].clips if clip.id == clip_id), None)
    )
