"""What several routes share."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Header, Request, Response

from ...errors import GaitpipeError
from ...gallery import Gallery
from ...output.files import safe_name
from ...output.tables import csv_line
from ...reports.pictures import loop_strip
from ...stages.walk import Walk
from .. import media
from ..service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


App = Annotated[Service, Depends(_service)]


async def _changing(
    service: App,
    if_match: Annotated[str | None, Header(description="A revision or identity of the gallery.")] = None,
) -> AbstractContextManager[Gallery]:
    return service.changing(if_match and if_match.strip('"'))


Changing = Annotated[AbstractContextManager[Gallery], Depends(_changing)]


class Csv(Response):
    media_type = "text/csv"


class Jpeg(Response):
    media_type = "image/jpeg"


class Zip(Response):
    media_type = "application/zip"


def silhouette_strip(walk: Walk) -> Jpeg:
    return Jpeg(media.jpeg(loop_strip(walk)))


def silhouettes_zip(walk: Walk, service: Service) -> Zip:
    clip = PurePosixPath(walk.source.replace("\\", "/")).stem or "walk"
    name = f"{safe_name(clip)}-{walk.start:.0f}s.zip"
    return Zip(media.silhouettes_zip(walk, service.workspace), headers=_download(name))


def spreadsheet(records: Iterable[Mapping[str, object]], name: str) -> Csv:
    """The rows that `--csv` prints for these records."""
    records = list(records)
    keys = list(dict.fromkeys(key for record in records for key in record))
    lines = [csv_line(keys), *(csv_line(map(record.get, keys)) for record in records)]
    # Without the byte order mark, Excel garbles accented names.
    return Csv("\r\n".join([*lines, ""]).encode("utf-8-sig"), headers=_download(f"{name}.csv"))


def scene(picture: bytes | None) -> Jpeg:
    if picture is None:
        raise GaitpipeError("There is no picture of that.", "no_such_picture")
    return Jpeg(picture)


def _download(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, errors='replace')}"}
