"""What several routes share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import Body, Depends, Header, Request, Response

from ...errors import GaitpipeError
from ...gallery import Gallery
from ...output.tables import csv_line
from ..service import Service, check_consent
from ..staleness import CHANGED, Touched

Text = Annotated[str, Body(embed=True)]
Texts = Annotated[list[str], Body(embed=True, min_length=1)]
IfMatch = Annotated[str | None, Header(description="A revision or identity of the gallery.")]
Seen = Annotated[
    list[str] | None,
    Body(embed=True, description="The marks that were seen. They must cover all that is touched."),
]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


App = Annotated[Service, Depends(_service)]


@dataclass(frozen=True)
class Action:
    """A request for a change, with what its sender knew."""

    service: App
    seen: Seen = None
    if_match: IfMatch = None

    @contextmanager
    def on(self, touched: Touched, *, agreed: bool | None = None) -> Iterator[Gallery]:
        """Change the gallery in one transaction, if `check` allows it."""
        with self.service.changing() as gallery, gallery.transaction():
            self.check(gallery, touched, agreed=agreed)
            yield gallery

    def check(self, gallery: Gallery, touched: Touched, *, agreed: bool | None = None) -> None:
        """Raise if anything is not as it was seen.

        Args:
            agreed: Whether a person who is new has agreed. None if the action needs no consent.
        """
        if self.if_match:
            token = self.if_match.strip('"')
            if token not in (gallery.revision, gallery.identity):
                raise GaitpipeError(CHANGED, "gallery_changed")
        if self.seen is not None:
            touched.check(gallery, self.seen)
        if touched.named is not None and agreed is not None:
            check_consent(gallery, [touched.named], agreed=agreed)


Acting = Annotated[Action, Depends()]
Agreed = Annotated[bool, Body(description="Whether the people who are new have agreed.")]


class Csv(Response):
    media_type = "text/csv"


def spreadsheet(records: Iterable[Mapping[str, object]], name: str) -> Csv:
    """Return a download of the rows that `--csv` prints for these records."""
    records = list(records)
    columns = list(dict.fromkeys(key for record in records for key in record))
    lines = [csv_line(columns)]
    for record in records:
        lines.append(csv_line(record.get(column) for column in columns))
    text = "".join(f"{line}\r\n" for line in lines)
    # Without the byte order mark, Excel garbles accented names.
    return Csv(text.encode("utf-8-sig"), headers=download_headers(f"{name}.csv"))


def download_headers(file_name: str) -> dict[str, str]:
    quoted = quote(file_name, errors="replace")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quoted}"}
