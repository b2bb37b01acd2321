"""Find out when a recording began, from its metadata or from its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
"""Apple's tag comes first, as it keeps the time zone and survives export."""
_YEARS = range(2001, 2100)
"""A clock that was never set says 1904, 1970 or 2000."""
_IN_NAME = re.compile(
    r"""(?<!\d) (20\d\d) [-_.]? (\d\d) [-_.]? (\d\d)
    (?: [-_.T\ ]{0,3} | \ at\ )
    (\d\d) [-_.:h]? (\d\d) [-_.:m]? (\d\d) (?:\d{3})?
    (Z(?![a-z]) | \+(?:0\d|1[0-4]):?[034][05])? (?!\d)""",
    re.VERBOSE,
)


def time_in_metadata(metadata: Mapping[str, str]) -> datetime | None:
    for tag in _TAGS:
        with suppress(KeyError, ValueError):
            return _believable(datetime.fromisoformat(metadata[tag]))
    return None


def time_in_name(name: str) -> datetime | None:
    """Read a date with a time of day, as in `door_2025-03-14_09-26-53.mp4`. It is local unless it says so."""
    for found in _IN_NAME.finditer(name):
        with suppress(ValueError):
            return _believable(datetime.fromisoformat("{}-{}-{}T{}:{}:{}{}".format(*found.groups(""))))
    return None


def _believable(time: datetime) -> datetime:
    if time.year not in _YEARS:
        raise ValueError(f"{time} is from a clock that was not set")
    return time if time.tzinfo else time.astimezone()
