"""What several routes share."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Annotated
from urllib.parse import quote

from fastapi import Body, Depends, Header, Request, Response

from ...gallery import Gallery, normalise_name
from ...output.tables import csv_line
from ..service import Service

Text = Annotated[str, Body(embed=True)]
Texts = Annotated[list[str], Body(embed=True, min_length=1)]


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


def _consenting(service: App, name: Text, agreed: Annotated[bool, Body()] = False) -> str:
    service.check_consent([name], agreed=agreed)
    return normalise_name(name)


Consenting = Annotated[str, Depends(_consenting)]
"""The name of someone who is enrolled, or else has agreed to be."""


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
