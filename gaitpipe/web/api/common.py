"""What several routes share."""

from typing import Annotated

from fastapi import Depends, Request, Response

from ...errors import GaitpipeError
from ...reports.pictures import loop_strip
from ...stages.walk import Walk
from .. import media
from ..service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


App = Annotated[Service, Depends(_service)]


class Jpeg(Response):
    media_type = "image/jpeg"


class Zip(Response):
    media_type = "application/zip"


def silhouette_strip(walk: Walk) -> Jpeg:
    return Jpeg(media.jpeg(loop_strip(walk)))


def silhouettes_zip(walk: Walk, service: Service, label: object) -> Zip:
    return Zip(media.silhouettes_zip(walk, service.workspace), headers=download(f"walk-{label}.zip"))


def scene(picture: bytes | None) -> Jpeg:
    if picture is None:
        raise GaitpipeError("There is no picture of that.", "no_such_picture")
    return Jpeg(picture)


def download(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}
