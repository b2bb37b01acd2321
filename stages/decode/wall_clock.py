"""Find out when a recording began, from its path and its metadata."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

_APPLE_TAG = "com.apple.quicktime.creationdate"
"""Unlike `creation_time`, it keeps the time zone and survives export."""
_YEARS = range(2001, 2100)
"""A clock that was never set says 1904, 1970 or 2000."""
_EARLY, _LATE = timedelta(seconds=15), timedelta(seconds=75)
"""How near its end a file's last change must be, to confirm its time. Motion closes it a minute later."""
_ZONE_STEP, _FARTHEST_ZONES, _ROUNDING = (
    timedelta(minutes=15),
    timedelta(hours=26),
    timedelta(seconds=2),
)

_DATE = r"(?<!\d)(?P<year>20\d\d)[-_./Y]?(?P<month>\d\d)[-_./M]?(?P<day>\d\d)D?"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
# Six digits after a dash are microseconds only if the time has dashes too. Otherwise they are its end.
_FRACTION = r"(?:(?:\.|(?<=-\d\d-\d\d)-(?=\d{6}))(?P<fraction>\d{3}|\d{6})|\d{3})?"
# Likewise, only a colon, a T or microseconds tell an offset west of Greenwich from a counter.
_WEST = r"-(?=\d\d:\d\d(?!:))|(?:(?<=T\d{6})|(?<=T\d\d.\d\d.\d\d)|(?<=\d\d-\d\d-\d{6}))-"
_ZONE = rf"(?P<zone>Z(?![a-z])|(?:\+|{_WEST})(?:0\d|1[0-4]):?[034][05])?(?!\d)"
_FRIGATE = re.compile(rf"{_DATE}/(?P<hour>\d\d)/[^/]+/(?P<minute>\d\d)\.(?P<second>\d\d)\.\w+$")
"""Frigate names its folders and files in UTC."""
_IN_NAME = re.compile(rf"(?=[^/]*$){_DATE}(?:[-_.T ]{{0,3}}| at ){_TIME}{_FRACTION}{_ZONE}")
_IN_FOLDERS = [
    re.compile(layout)
    for layout in (
        # motionEye and Dahua: 2026-03-14/08-02-17.mp4. 000123 and GoPro's GX010123 are counters.
        rf"{_DATE}/(?:[^/]+/)*(?:[^/]*?[-_. ])??(?!00\d{{4}}|\d+-video){_TIME}(?!\d)[^/]*$",
        # Wyze, Yi and Xiaomi: 20260314/08/02.mp4 and 2026Y03M14D08H/02M17S.mp4.
        r"(?<!\d)(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)/(?P<hour>\d\d)/(?P<minute>\d\d)\.\w+$",
        rf"{_DATE}/?(?P<hour>\d\d)H?/(?P<minute>\d\d)[-_.M](?P<second>\d\d)(?!\d)[^/]*$",
        # Cards that write A260314_080217_080230.264, and ZoneMinder's deep scheme.
        rf"/[AP](?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)_{_TIME}_\d{{6}}\.\w+$",
        r"/(?P<year>\d\d)/(?P<month>\d\d)/(?P<day>\d\d)/"
        r"(?P<hour>\d\d)/(?P<minute>\d\d)/(?P<second>\d\d)/[^/]+$",
    )
]
_UNIX_TIME = re.compile(r"(?<![^\W_])(1[5-9]\d{8}|2\d{9})(\d{3})?(?![^\W_])(?=[^/]*$)")
_EVENT_OF_A_DAY = re.compile(r"/(20\d\d-\d\d-\d\d)/(\d+)/(?:\2-video|incomplete\.)[^/]*$")
"""ZoneMinder's usual scheme gives only the day."""
_LONGEST_EVENT = timedelta(hours=1)
_UNFINISHED = "(?:file)?part|partial|te?mp|incomplete|in[-_]?progress|recording|uploading|writing"
_DRAFT_ENDING = re.compile(rf"(?i)(\.[a-z0-9]+)(?:[._](?:{_UNFINISHED})|_)$")

BLANK = "\0"
"""Stands for a character of a time. No path can hold it."""


class Stamp(NamedTuple):
    """The time that a path gives."""

    time: datetime
    has_zone: bool
    """If not, `time` is in this computer's."""
    rest: str
    """The whole path, with the time blanked."""


def recorded_at(path: Path, metadata: Mapping[str, str], seconds: float | None) -> datetime | None:
    """Return when a video that lasts `seconds` began, or None if nothing says so."""
    tagged, named, written = (
        time_in_metadata(metadata),
        time_in_path(path),
        _began_writing(path, seconds),
    )
    if named is None:
        return tagged or (written if written and _is_event_of_the_day(path, written) else None)
    # A name may be in UTC, as in a container, or in the hour that comes twice as the clocks go back.
    naive = named.replace(tzinfo=None)
    readings = [named, naive.replace(fold=1).astimezone(), naive.replace(tzinfo=UTC)]
    if confirmed := [each for each in readings if written and -_EARLY < written - each < _LATE]:
        return confirmed[0]
    # Metadata that differs by more than a time zone gives the end, or the moment of a later conversion.
    return (
        tagged if tagged and (_APPLE_TAG in metadata or _differ_by_zone(tagged, named)) else named
    )


def time_in_metadata(metadata: Mapping[str, str]) -> datetime | None:
    for tag in (_APPLE_TAG, "creation_time"):
        with suppress(KeyError, ValueError):
            return _believable(datetime.fromisoformat(metadata[tag]))
    return None


def time_in_path(path: Path) -> datetime | None:
    """Read a date with a time of day from a name and its folders. It is local unless it says otherwise."""
    stamp = stamp_in_path(path)
    return stamp.time if stamp else None


def stamp_in_path(path: Path) -> Stamp | None:
    text = without_draft_ending(path.absolute().as_posix())
    return (
        _first_stamp(_FRIGATE, text, zone="Z")
        or _first_stamp(_IN_NAME, text)
        or _unix_stamp(text)
        or next(filter(None, (_first_stamp(layout, text) for layout in _IN_FOLDERS)), None)
    )


def without_draft_ending(name: str) -> str:
    """Return the name that a file which is still being written will have.

    >>> without_draft_ending("door.mp4.part")
    'door.mp4'
    """
    return _DRAFT_ENDING.sub(r"\1", name)


def _first_stamp(layout: re.Pattern[str], text: str, *, zone: str = "") -> Stamp | None:
    for found in layout.finditer(text):
        fields = {"second": "00", "fraction": "0", "zone": zone}
        fields |= {name: digits for name, digits in found.groupdict().items() if digits}
        century = "20" if len(fields["year"]) == 2 else ""
        iso = "{year}-{month}-{day}T{hour}:{minute}:{second}.{fraction}{zone}".format_map(fields)
        with suppress(ValueError):
            time = _believable(datetime.fromisoformat(century + iso))
            return Stamp(time, has_zone=bool(fields["zone"]), rest=_blanked(found))
    return None


def _unix_stamp(text: str) -> Stamp | None:
    found = _UNIX_TIME.search(text)
    if found is None:
        return None
    time = datetime.fromtimestamp(float(f"{found[1]}.{found[2] or 0}"), UTC)
    # Ten digits that would lie in the future are a serial number.
    if time > datetime.now(UTC) + timedelta(days=1):
        return None
    return Stamp(time, has_zone=True, rest=_blanked(found))


def _blanked(found: re.Match[str]) -> str:
    """Return the text that was searched, with `BLANK` for each character of the groups."""
    text = found.string
    for start, end in found.regs[1:]:
        if start >= 0:
            text = text[:start] + BLANK * (end - start) + text[end:]
    return text


def _is_event_of_the_day(path: Path, written: datetime) -> bool:
    """A fresh file may bear another day, if the recorder is in another zone."""
    event = _EVENT_OF_A_DAY.search(path.absolute().as_posix())
    if event is None:
        return False
    is_fresh = abs(datetime.now(UTC) - written) < _LONGEST_EVENT
    days = (-1, 0, 1) if is_fresh else (0,)
    return any(event[1] == f"{written + timedelta(days=day):%Y-%m-%d}" for day in days)


def _began_writing(path: Path, seconds: float | None) -> datetime | None:
    """This is true only of a file that has not been copied, so it needs other evidence beside it."""
    with suppress(OSError, OverflowError, ValueError):
        return (
            datetime.fromtimestamp(path.stat().st_mtime - seconds).astimezone() if seconds else None
        )
    return None


def _differ_by_zone(one: datetime, other: datetime) -> bool:
    gap = abs(one - other)
    return gap < _FARTHEST_ZONES and (gap + _ROUNDING) % _ZONE_STEP < 2 * _ROUNDING


def _believable(time: datetime) -> datetime:
    if time.year not in _YEARS:
        raise ValueError(f"{time} is from a clock that was not set")
    return time if time.tzinfo else time.astimezone()
