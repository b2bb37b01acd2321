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
from .common import App, download_headers

router = APIRouter(tags=["pictures"])

Holder = Literal["walks", "events", "found", "changes"]
"""Where a walk is: enrolled, kept with an event, found by a job, or held to undo a change."""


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


def _walk_of_change(change_id: str, service: App) -> Held:
    """Return the one walk by which a change is shown."""
    with service.gallery() as gallery:
        held = service.review.change(gallery, change_id).example
    if held is None:
        raise GaitpipeError("None of those walks was kept.", "no_such_walk")
    return held


def _walk(holder: Holder, walk_id: str, service: App) -> Walk:
    if holder == "changes":
        return _walk_of_change(walk_id, service).walk
    if holder == "found":
        _, found = service.found(walk_id)
        return found.walk
    # Nothing has the id 0, so the gallery answers any other text with its usual error.
    number = int(walk_id) if re.fullmatch("[0-9]{1,20}", walk_id) else 0
    with service.gallery() as gallery:
        if holder == "walks":
            return gallery.walk(number)
        return gallery.log.kept_walk(number)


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
        stored = Path(scratch, "walk.npz")
        out = Path(scratch, "out")
        save_walk(walk, stored)
        list(export(stored, out, Runner()))
        for path in sorted([*out.rglob("*.png"), *out.rglob("*.npz")]):
            archive.write(path, path.relative_to(out))
    # The walk may have been made on Windows, whichever system this is.
    source = PurePosixPath(walk.source.replace("\\", "/"))
    clip_name = safe_name(source.stem or "walk")
    return Zip(file.getvalue(), headers=download_headers(f"{clip_name}-{walk.start:.0f}s.zip"))


@router.get("/found/{found_id}/video.mp4", response_class=Mp4)
def found_video(found_id: str, service: App) -> Mp4:
    """A few seconds of an identified walk, with its outline."""
    _, found = service.found(found_id)
    video = found.video
    if video is None:
        raise GaitpipeError("That walk has no video.", "no_such_picture")
    return Mp4(video, media_type=Mp4.media_type)


@router.get("/found/{found_id}/scene.jpg", response_class=Jpeg)
def found_scene(found_id: str, service: App) -> Jpeg:
    """The walker in the scene."""
    _, found = service.found(found_id)
    return scene(found.scene)


@router.get("/events/{event_id}/scene.jpg", response_class=Jpeg)
def event_scene(event_id: int, service: App) -> Jpeg:
    """The picture that was kept with an event's walk."""
    with service.gallery() as gallery:
        return scene(gallery.log.kept_picture(event_id))


@router.get("/changes/{change_id}/scene.jpg", response_class=Jpeg)
def change_scene(change_id: str, service: App) -> Jpeg:
    """The picture of one of the walks that a change is about."""
    return scene(_walk_of_change(change_id, service).picture)


@router.get("/jobs/{job_id}/clips/{clip_id}/scene.jpg", response_class=Jpeg)
def clip_scene(job_id: str, clip_id: str, service: App) -> Jpeg:
    """The picture that shows why a clip gave no walk."""
    scenes = {clip.id: clip.scene for clip in service.jobs[job_id].results.clips}
    return scene(scenes.get(clip_id))
