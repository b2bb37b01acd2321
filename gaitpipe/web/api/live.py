"""The log of who walked past the cameras."""

from datetime import date, datetime
from typing import Self

from fastapi import APIRouter, Response

from ...output.tables import csv_line
from ..cameras import LogLine
from ..directory import Directory
from ..records import FoundRecord, Problem, Record
from .common import App, download

router = APIRouter(prefix="/live", tags=["live"])


class Csv(Response):
    media_type = "text/csv"


class CameraRecord(Record):
    name: str
    problem: Problem | None
    """What keeps it from being watched just now."""


class EventRecord(Record):
    id: str
    time: datetime
    camera: str
    direction: str
    subject: str | None
    code: str | None
    """Why there is no name."""
    found: FoundRecord | None
    """The walk, if it is unknown, recent and kept."""

    @classmethod
    def of(cls, line: LogLine, directory: Directory) -> Self:
        found = FoundRecord.of(line.found, directory) if line.found else None
        return cls.model_validate(vars(line) | {"found": found})


class LogRecord(Record):
    cameras: list[CameraRecord]
    warnings: list[Problem]
    """The latest few, the newest first."""
    day: date
    days: list[date]
    """Today, and the other days that have events."""
    events: list[EventRecord]
    """The oldest first."""


@router.get("")
def live_log(service: App, day: date | None = None) -> LogRecord:
    """The cameras, and one day's events. By default, today's."""
    directory, cameras, day = service.directory(), service.cameras, day or date.today()
    lines = sorted(cameras.log, key=lambda line: line.time)
    return LogRecord(
        cameras=[
            CameraRecord(name=name, problem=Problem.of(each)) for name, each in cameras.problems.items()
        ],
        warnings=[Problem(code=each.code, message=each) for each in cameras.warnings],
        day=day,
        days=sorted({date.today(), *(line.time.date() for line in lines)}, reverse=True),
        events=[EventRecord.of(line, directory) for line in lines if line.time.date() == day],
    )


@router.get("/log.csv", response_class=Csv)
def download_log(service: App, day: date | None = None) -> Csv:
    """One day's events, for a spreadsheet."""
    log = live_log(service, day)
    rows = [
        (event.time.isoformat(timespec="seconds"), event.camera, event.direction, event.subject, event.code)
        for event in log.events
    ]
    lines = map(csv_line, [("time", "camera", "direction", "subject", "code"), *rows])
    # Without the byte order mark, Excel garbles accented names.
    return Csv("\r\n".join([*lines, ""]).encode("utf-8-sig"), headers=download(f"walks-{log.day}.csv"))
