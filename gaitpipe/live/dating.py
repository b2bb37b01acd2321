"""Date a recorder's videos, whose names seldom say in which zone they are.

A video that has just been closed ended just now, so its last change shows what the recorder's clock
reads. That of a copy shows nothing, so one video is believed only if none of its neighbours objects.
"""

import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from ..stages.reason import Reason
from .video import Video

_HOUR = 3600
_ZONES = [
    *range(-12 * _HOUR, 14 * _HOUR + 1, _HOUR // 2),
    *(hours * _HOUR + 2700 for hours in (5, 8, 12, 13)),
]
"""Seconds east of UTC."""
_EARLY, _LATE = 15, 75
"""Seconds before and after its end between which a video is closed. Motion waits for a minute."""
_JITTER = _EARLY + _LATE
_DRIFT = 7 * 60
"""Seconds by which a clock may be wrong and still show its zone, if two videos agree on it."""
_APART = 20
"""Seconds between the ends of two videos, for them to be two pieces of evidence."""
_AHEAD, _BEHIND = 60, 150
"""Seconds by which a clock must seem wrong to be remarked on. A video may simply come late."""
_ALL_ZONES = 26 * _HOUR


def parse_zone(text: str) -> tzinfo:
    """
    >>> parse_zone("UTC-05:00").utcoffset(None).total_seconds()
    -18000.0
    """
    offset = re.fullmatch(r"(?:UTC)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", text)
    if offset:
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-east if offset[1] == "-" else east)
    try:
        return UTC if text == "UTC" else ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ValueError("give a name such as Europe/Berlin, or an offset such as -05:00") from None


class RecorderClock:
    """The clock by which one series of videos is named."""

    def __init__(self, stated: tzinfo | None, learnt: int | None) -> None:
        self._stated = stated
        self.learnt = learnt
        """Seconds east of UTC, once two videos have agreed on another zone than this computer's."""
        self.remark: Reason | None = None
        """How it disagrees with this computer's, as of the newest video."""
        self._last_arrival: tuple[float, float] | None = None
        """When the newest video ended, and how much later than it came that was."""

    def date(self, video: Video, neighbours: Sequence[Video]) -> datetime | None:
        """Return when a video began. `neighbours` are the others of its series around it."""
        dated = [each for each in neighbours if each.stamp]
        began = self._began(video, dated)
        is_newest = all(each.order < video.order or each.start == video.start for each in dated)
        if began and video.header.length and is_newest:
            self._judge(video, began, is_just_closed=_is_just_closed(video, dated))
        return began

    def _began(self, video: Video, neighbours: Sequence[Video]) -> datetime | None:
        if video.stamp is None:
            return video.header.recorded
        if video.stamp.has_zone:
            return video.stamp.time
        wall = video.stamp.time.replace(tzinfo=None)
        if self._stated:
            # In the hour that comes twice as the clocks go back, the last change tells which it is.
            both = [wall.replace(tzinfo=self._stated, fold=fold) for fold in (0, 1)]
            written = video.version.seconds - video.header.length
            late = [each for each in both if -_EARLY < written - each.timestamp() < _LATE]
            return _in_zone(wall, _east((late or both)[0]))
        zone = self._zone_shown(video, neighbours) if video.header.length else None
        zone = self.learnt if zone is None else zone
        return video.header.recorded if zone is None else _in_zone(wall, zone)

    def _zone_shown(self, video: Video, neighbours: Sequence[Video]) -> int | None:
        lead = _lead(video)
        zone = min(_ZONES, key=lambda each: abs(each - lead))
        if abs(lead - zone) < _DRIFT and any(_agree(video, each) for each in _nearest(video, neighbours)):
            self.learnt = None if zone == _local_zone(video.version.seconds) else zone
            return zone
        # What two videos have shown, a single one can change only by the hour of summer time.
        is_likely = self.learnt is None or abs(zone - self.learnt) <= _HOUR
        is_newest = all(_wall(each) <= _wall(video) for each in neighbours)
        if -_LATE < lead - zone < _EARLY and is_likely and is_newest and _is_just_closed(video, neighbours):
            return zone
        return None

    def _judge(self, video: Video, began: datetime, *, is_just_closed: bool) -> None:
        """A single old video may have been copied in. A clock is wrong if the next is just as old."""
        end = began.timestamp() + video.header.length
        ahead = end - video.noticed
        is_steady = False
        if self._last_arrival:
            last_end, last_ahead = self._last_arrival
            is_steady = end > last_end and abs(ahead - last_ahead) < min(_JITTER, (end - last_end) / 2)
        self._last_arrival = end, ahead
        if is_just_closed:
            ahead = end - video.version.seconds

        zones_apart = _east(began) - _local_zone(time.time())
        is_inferred = self._stated is None and video.stamp is not None and not video.stamp.has_zone
        if ahead > _AHEAD or (ahead < -_BEHIND and (is_steady or (is_just_closed and -ahead < _ALL_ZONES))):
            self.remark = Reason(
                "wrong_clock",
                f"its clock seems to be {_compared(ahead)} this computer's, which misdates its passes. "
                "Unless its newest video was only copied in, check both clocks and its zone.",
            )
        elif is_inferred and zones_apart and _east(began) != _local_zone(end):
            self.remark = Reason(
                "other_zone",
                f"its clock is {_compared(zones_apart)} this computer's, so its times are read as "
                f"{timezone(timedelta(seconds=_east(began)))}. If that is right, give it that zone.",
            )
        else:
            self.remark = None


def _wall(video: Video) -> float:
    """Return the time in a video's path, read as if it were UTC."""
    assert video.stamp
    return video.stamp.time.replace(tzinfo=UTC).timestamp()


def _lead(video: Video) -> float:
    """Return by how much the recorder's clock is ahead of UTC, if the video was closed as it ended."""
    return _wall(video) + video.header.length - video.version.seconds


def _nearest(video: Video, neighbours: Sequence[Video]) -> list[Video]:
    """Return a few that are not of the same moment. Each has to be opened for its length."""
    others = [each for each in neighbours if abs(_wall(each) - _wall(video)) >= _APART]
    others.sort(key=lambda each: abs(each.version.seconds - video.version.seconds))
    return [each for each in others[:4] if each.header.length]


def _gaps(one: Video, other: Video) -> tuple[float, float]:
    """Return the seconds between two videos' ends, by their names and by their last changes."""
    written = one.version.seconds - other.version.seconds
    return _lead(one) - _lead(other) + written, written


def _agree(one: Video, other: Video) -> bool:
    named, written = _gaps(one, other)
    return abs(named) >= _APART and abs(named - written) < min(_JITTER, abs(named) / 2)


def _is_just_closed(video: Video, neighbours: Sequence[Video]) -> bool:
    """Whether a video is fresh, and did not come in one go with others of other times."""
    if not video.is_fresh:
        return False
    if video.stamp is None:
        return True
    others = [each for each in neighbours if abs(_wall(each) - _wall(video)) > _JITTER]
    for other in _nearest(video, others):
        named, written = map(abs, _gaps(video, other))
        is_summer_time = abs(named - written - _HOUR) < _JITTER and written > video.header.length / 2
        if named > _JITTER and written < named / 2 and not is_summer_time:
            return False
    return True


def _in_zone(wall: datetime, east: int) -> datetime:
    return wall.replace(tzinfo=timezone(timedelta(seconds=east)))


def _east(moment: datetime) -> int:
    return round((moment.utcoffset() or timedelta()).total_seconds())


def _local_zone(seconds: float) -> int:
    return _east(datetime.fromtimestamp(seconds, UTC).astimezone())


def _compared(seconds: float) -> str:
    """
    >>> _compared(-5.5 * 3600), _compared(200), _compared(9e6)
    ('5 h 30 min behind', '3 min ahead of', '104 days ahead of')
    """
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    parts = [f"{hours} h"] * (hours > 0) + [f"{minutes} min"] * (minutes > 0)
    amount = f"{hours // 24} days" if hours >= 48 else " ".join(parts)
    return f"{amount} {'ahead of' if seconds > 0 else 'behind'}"
