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
_EARLY = timedelta(seconds=15)
_LATE = timedelta(seconds=75)
"""A file's last change confirms its time, if it is at most so much before or after its end.

The recorder Motion closes a file a minute late.
"""
_ZONE_STEP = timedelta(minutes=15)
_FARTHEST_ZONES = timedelta(hours=26)
"""Time zones differ by whole steps, and by less than this."""
_ROUNDING = timedelta(seconds=2)
"""How far a name and the metadata may disagree about one moment."""
_LONGEST_EVENT = timedelta(hours=1)
"""ZoneMinder may still be writing a file that it began so long ago."""

# The parts from which the layouts below are made.
_DATE = r"(?<!\d)(?P<year>20\d\d)[-_./Y]?(?P<month>\d\d)[-_./M]?(?P<day>\d\d)D?"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
# Six digits after a dash are microseconds only if the time has dashes too. Otherwise they are the
# time at which the video ends.
_FRACTION = r"(?:(?:\.|(?<=-\d\d-\d\d)-(?=\d{6}))(?P<fraction>\d{3}|\d{6})|\d{3})?"
# A dash after the time usually begins a counter. It is the minus of a zone only in these forms:
_MINUS = (
    r"-(?=\d\d:\d\d(?!:))"  # 080217-05:00
    r"|(?<=T\d{6})-"  # T080217-0500
    r"|(?<=T\d\d.\d\d.\d\d)-"  # T08-02-17-0500
    r"|(?<=\d\d-\d\d-\d{6})-"  # 08-02-17-123456-0500
)
_ZONE = rf"(?P<zone>Z(?![a-z])|(?:\+|{_MINUS})(?:0\d|1[0-4]):?[034][05])?(?!\d)"
_NO_MORE_FOLDERS = r"(?=[^/]*$)"

_FRIGATE = re.compile(rf"{_DATE}/(?P<hour>\d\d)/[^/]+/(?P<minute>\d\d)\.(?P<second>\d\d)\.\w+$")
"""2026-03-14/08/door/02.17.mp4. Frigate names its folders and files in UTC."""
_IN_NAME = re.compile(rf"{_NO_MORE_FOLDERS}{_DATE}(?:[-_.T ]{{0,3}}| at ){_TIME}{_FRACTION}{_ZONE}")
"""The file's own name has both a date and a time, as in door_2026-03-14_08-02-17.mp4."""
_UNIX_TIME = re.compile(
    r"(?<![^\W_])(?P<seconds>1[5-9]\d{8}|2\d{9})(?P<milliseconds>\d{3})?(?![^\W_])"
    + _NO_MORE_FOLDERS
)
"""The file's own name has ten or thirteen digits, with no letter or digit beside them."""
_IN_FOLDERS = [
    # motionEye and Dahua: 2026-03-14/08-02-17.mp4. But 000123 and GoPro's GX010123 are counters.
    re.compile(rf"{_DATE}/(?:[^/]+/)*(?:[^/]*?[-_. ])??(?!00\d{{4}}|\d+-video){_TIME}(?!\d)[^/]*$"),
    # Wyze: 20260314/08/02.mp4.
    re.compile(
        r"(?<!\d)(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)/(?P<hour>\d\d)/(?P<minute>\d\d)\.\w+$"
    ),
    # Yi and Xiaomi: 2026Y03M14D08H/02M17S.mp4.
    re.compile(rf"{_DATE}/?(?P<hour>\d\d)H?/(?P<minute>\d\d)[-_.M](?P<second>\d\d)(?!\d)[^/]*$"),
    # Some cameras' memory cards: A260314_080217_080230.264.
    re.compile(rf"/[AP](?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)_{_TIME}_\d{{6}}\.\w+$"),
    # ZoneMinder's deep scheme: 26/03/14/08/02/17/123-video.mp4.
    re.compile(
        r"/(?P<year>\d\d)/(?P<month>\d\d)/(?P<day>\d\d)/"
        r"(?P<hour>\d\d)/(?P<minute>\d\d)/(?P<second>\d\d)/[^/]+$"
    ),
]
_ZONEMINDER_EVENT = re.compile(
    r"/(?P<day>20\d\d-\d\d-\d\d)/(?P<event>\d+)/(?:(?P=event)-video|incomplete\.)[^/]*$"
)
"""ZoneMinder's usual scheme gives only the day: 2026-03-14/123/123-video.mp4."""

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
    """Return when a video that lasts `seconds` began, or None if nothing says so.

    There are three witnesses: its path, its metadata, and the time of the file's last change.
    """
    by_metadata = time_in_metadata(metadata)
    by_path = time_in_path(path)
    by_file = _began_writing(path, seconds)

    if by_path is None:
        if by_metadata is not None:
            return by_metadata
        if by_file is not None and _is_in_folder_of_day(path, by_file):
            return by_file
        return None

    if by_file is not None:
        for time in _possible_meanings(by_path):
            if -_EARLY < by_file - time < _LATE:
                return time

    # Metadata that differs by more than a time zone gives the end, or a later conversion.
    if by_metadata is not None and (
        _APPLE_TAG in metadata or _differ_by_zone(by_metadata, by_path)
    ):
        return by_metadata
    return by_path


def _possible_meanings(time: datetime) -> list[datetime]:
    """Return the moments that the time in a name may stand for, likeliest first."""
    naive = time.replace(tzinfo=None)
    # An hour comes twice as the clocks go back, and a recorder in a container often runs in UTC.
    second_time_round = naive.replace(fold=1).astimezone()
    return [time, second_time_round, naive.replace(tzinfo=UTC)]


def time_in_metadata(metadata: Mapping[str, str]) -> datetime | None:
    for tag in (_APPLE_TAG, "creation_time"):
        with suppress(KeyError, ValueError):
            return _believable(datetime.fromisoformat(metadata[tag]))
    return None


def time_in_path(path: Path) -> datetime | None:
    """Read a date and time from a name and its folders. It is local unless it says otherwise."""
    stamp = stamp_in_path(path)
    return stamp.time if stamp else None


def stamp_in_path(path: Path) -> Stamp | None:
    text = without_draft_ending(path.absolute().as_posix())
    stamp = _first_stamp(_FRIGATE, text, zone="Z") or _first_stamp(_IN_NAME, text)
    stamp = stamp or _unix_stamp(text)
    for layout in _IN_FOLDERS:
        stamp = stamp or _first_stamp(layout, text)
    return stamp


def without_draft_ending(name: str) -> str:
    """Return the name that a file which is still being written will have.

    >>> without_draft_ending("door.mp4.part")
    'door.mp4'
    """
    return _DRAFT_ENDING.sub(r"\1", name)


def _first_stamp(layout: re.Pattern[str], text: str, *, zone: str = "") -> Stamp | None:
    """Return the first match of a layout that is a real date. `zone` is used if it has none."""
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
    seconds = f"{found['seconds']}.{found['milliseconds'] or 0}"
    time = datetime.fromtimestamp(float(seconds), UTC)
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


def _is_in_folder_of_day(path: Path, began: datetime) -> bool:
    """Whether ZoneMinder filed the video under the day on which it seems to have begun."""
    event = _ZONEMINDER_EVENT.search(path.absolute().as_posix())
    if event is None:
        return False
    days = [began]
    # A fresh file may bear the day before or after, if the recorder is in another zone.
    if abs(datetime.now(UTC) - began) < _LONGEST_EVENT:
        days += [began - timedelta(days=1), began + timedelta(days=1)]
    return any(event["day"] == f"{day:%Y-%m-%d}" for day in days)


def _began_writing(path: Path, seconds: float | None) -> datetime | None:
    """Return the time of a file's last change, less its length.

    That is right only for a file that has not been copied, so it needs a second witness.
    """
    if not seconds:
        return None
    try:
        return datetime.fromtimestamp(path.stat().st_mtime - seconds).astimezone()
    except (OSError, OverflowError, ValueError):
        return None


def _differ_by_zone(one: datetime, other: datetime) -> bool:
    """Whether two times could be one moment, read in different zones or in the same."""
    gap = abs(one - other)
    is_whole_steps = (gap + _ROUNDING) % _ZONE_STEP < 2 * _ROUNDING
    return gap < _FARTHEST_ZONES and is_whole_steps


def _believable(time: datetime) -> datetime:
    """Return the time with a zone, or raise a ValueError if its clock was never set."""
    if time.year not in _YEARS:
        raise ValueError(f"{time} is from a clock that was not set")
    return time if time.tzinfo else time.astimezone()
