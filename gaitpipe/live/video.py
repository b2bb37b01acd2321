"""Place a recorder's video on a timeline: which camera filmed it, and when."""

import calendar
import re
import time
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Self

from ..stages.decode.numbering import natural_key
from ..stages.decode.wall_clock import time_in_path
from .inbox import LIVE_WITHIN
from .listing import Version

_STAMP = re.compile(
    r"(?:(?<![^-_ ])\d{2,}-(?=\d{14}))?"  # Motion puts the event's number before the time.
    r"(?:(?<!\d)20\d\d[-_.Y]?\d\d|\d{6}|(?<![^\W_])\d\d[-_.:M]\d\d(?!\d))"
    r"(?:[-_.: ]*(?:\d|[TZYMDHS](?![a-z])|[AP]M))*"
)
"""A date, a time or both, as far as they are part of a name."""
_NO_CAMERA = re.compile(
    r"(?i)(?<![^\W_])(?:(?:rec[ms]?|(?:mp4)?record(?:ing)?s?|events?|videos?|clips?|dav|vid|img|mov|main|sub|[ap])\d*"
    r"|(?:md)?alarm|motion|normal|schedule|continuous|manual|person|[0-9a-f]{8}[-0-9a-f]*"
    r"|(?-i:[A-F][0-9A-F]{3})|dcim|\d{3}media|\d\dhour)(?![^\W_])"
)
"""Words by which a recorder tells one camera's videos apart."""
_CALENDAR = "|".join(filter(None, [*calendar.month_name, *calendar.month_abbr, "Sept", *calendar.day_name]))
_MONTH_OR_DAY = re.compile(rf"(?i)[-_., \d]*(?:(?:{_CALENDAR})[-_., \d]*)+")
"""A whole name such as `March`, `2026-Mar` or `Saturday 14 March`."""
_WHOLE_NAME = re.compile(
    r"20\d\d-\d\d-\d\d/\d\d/([^/]+)/\d\d\.\d\d\.\w+$"  # Frigate's cameras.
    r"|(\d+)(?:/\d\d){6}/\d+-video"  # The monitors of ZoneMinder's deep scheme.
    r"|(?<![^/])(\d+(?:\.\d+){3}|(?=\d*[a-f])[0-9a-f]{12})/"  # IP and hardware addresses.
)
"""A folder that names a camera, however much it looks like a time or a recorder's word."""
_AFTER_STAMP = re.compile(r"[-_ ]+([^\W\d_]{2,}(?:[-_ ][^\W\d_]+)*\d{0,2})(?:[-_ ]\d+)?")


@dataclass(frozen=True)
class Video:
    path: Path
    place: str
    """Its path under the watched folder."""
    version: Version
    camera: str
    """What its path says besides the time. It is empty if that is nothing."""
    start: float | None
    """The Unix time that its path gives."""
    backlog: bool = False

    @classmethod
    def of(cls, path: Path, version: Version, root: Path, *, backlog: bool = False) -> Self:
        began = time_in_path(path)
        camera = camera_in_path(path.relative_to(root), dated=began is not None)
        is_old = began is None and time.time() - version.modified / 1e9 > LIVE_WITHIN.total_seconds()
        place = path.relative_to(root).as_posix()
        return cls(path, place, version, camera, began.timestamp() if began else None, backlog or is_old)

    @cached_property
    def order(self) -> tuple[bool, float, list[object]]:
        """Dated videos are read by their time, and then the others by their path."""
        return self.start is None, self.start or 0, list(map(natural_key, self.path.parts))


def camera_in_path(relative: PurePath, *, dated: bool) -> str:
    """Return the words of a path that name a camera. Only a dated file's own name is taken to hold any.

    >>> camera_in_path(PurePath("2026-03-14/09/door/59.55.mp4"), dated=True)
    'door'
    """
    words, known = [], _WHOLE_NAME.search(relative.as_posix())
    for folder, below in pairwise(relative.parts):
        if known and folder in known.groups():
            words.append(folder)
        elif not folder.isdigit():
            words.append(_label(folder))
        # A number above a day is a monitor's. One below it is a channel's, or else an hour's or an event's.
        elif len(folder) <= 3 and (
            re.match(r"20\d\d-", below) or (dated and len(folder) != 2 and not below.startswith(f"{folder}-"))
        ):
            words.append(folder)
    if dated and _STAMP.search(relative.stem):
        words.append(_label(relative.stem))
    return "/".join(dict.fromkeys(filter(None, words)))


def _label(name: str) -> str:
    if stamp := _STAMP.search(name):
        after = _AFTER_STAMP.fullmatch(name[stamp.end() :])
        name = name[: stamp.start()] or (after[1] if after else "")
    name = _NO_CAMERA.sub("", name).strip("-_. ")
    return "" if _MONTH_OR_DAY.fullmatch(name) else name
