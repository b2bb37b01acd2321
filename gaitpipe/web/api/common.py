"""What several routes share."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Annotated
from urllib.parse import quote

from fastapi import Body, Depends, Header, Request, Response

from ...gallery import Gallery
from ...output.tables import csv_line
from ..service import Service

Text = Annotated[str, Body(embed=True)]
Texts = Annotated[list[str], Body(embed=True, min_length=1)]
IfMatch = Annotated[str | None, Header(description="A revision or identity of the gallery.")]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


App = Annotated[Service, Depends(_service)]


async def _changing(service: App, if_match: IfMatch = None) -> AbstractContextManager[Gallery]:
    return service.changing(if_match)


async def _naming(
    service: App, name: Text, agreed: Annotated[bool, Body()] = False, if_match: IfMatch = None
) -> AbstractContextManager[Gallery]:
    return service.changing(if_match, names=[name], agreed=agreed)


Changing = Annotated[AbstractContextManager[Gallery], Depends(_changing)]
Naming = Annotated[AbstractContextManager[Gallery], Depends(_naming)]
"""A change that gives walks to `name`, who must be enrolled or else have agreed."""


class Csv(Response):
    media_type = "text/csv"


def spreadsheet(records: Iterable[Mapping[str, object]], name: str) -> Csv:
    """The rows that `--csv` prints for these records."""
    records = list(records)
    keys = list(dict.fromkeys(key for record in records for key in record))
    lines = [csv_line(keys), *(csv_line(map(record.get, keys)) for record in records)]
    # Without the byte order mark, Excel garbles accented names.
    return Csv("\r\n".join([*lines, ""]).encode("utf-8-sig"), headers=download(f"{name}.csv"))


def download(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, errors='replace')}"}
