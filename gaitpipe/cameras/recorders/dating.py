"""Date a recorder's videos, whose names seldom say in which zone they are.

A recorder closes a video as it ends, so its last change shows what the recorder's clock reads.
That of a copy shows nothing, so a video is checked against its neighbours before it is believed.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ...stages.reason import Reason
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


class _Arrival(NamedTuple):
    end: float
    """When a video ended, by its date."""
    ahead: float
    """The seconds by which that is later than when it was noticed."""

    def keeps_pace_with(self, earlier: "_Arrival") -> bool:
        return abs(self.ahead - earlier.ahead) < min(_JITTER, (self.end - earlier.end) / 2)


class RecorderClock:
    """The clock by which one series of videos is named."""

    def __init__(self, stated: tzinfo | None, learnt: int | None) -> None:
        self._stated = stated
        self.learnt = learnt
        """Seconds east of UTC, once two videos have agreed on another zone than this computer's."""
        self.remark: Reason | None = None
        """How it disagrees with this computer's, as of the newest video."""
        self._last_arrival: _Arrival | None = None

    def date(self, video: Video, neighbours: Sequence[Video]) -> datetime | None:
        """Return when a video began. `neighbours` are the others of its series around it."""
        dated = [each for each in neighbours if each.stamp]
        began = self._began(video, dated)
        if began and video.header.length and _was_newest(video, dated):
            self.remark = self._remark(video, began, self._error(video, began, dated))
        return began

    def _began(self, video: Video, neighbours: Sequence[Video]) -> datetime | None:
        if video.stamp is None:
            return video.header.recorded
        if video.stamp.has_zone:
            return video.stamp.time
        wall = video.stamp.time.replace(tzinfo=None)
        if self._stated:
            return _in_zone(wall, _stated_offset(video, wall, self._stated))
        zone = self._zone_shown(video, neighbours) if video.header.length else None
        zone = self.learnt if zone is None else zone
        if zone is None:
            return video.header.recorded or video.stamp.time
        return _in_zone(wall, zone)

    def _zone_shown(self, video: Video, neighbours: Sequence[Video]) -> int | None:
        lead = _lead(video)
        zone = min(_ZONES, key=lambda each: abs(each - lead))
        witnesses = (each for each in _nearest(video, neighbours) if _agree(video, each))
        if abs(lead - zone) < _DRIFT and any(witnesses):
            self.learnt = None if zone == _local_zone(video.version.seconds) else zone
            return zone
        # What two videos have shown, a single one can change only by the hour of summer time.
        is_likely = self.learnt is None or abs(zone - self.learnt) <= _HOUR
        is_new = _was_newest(video, neighbours) and _is_just_closed(video, neighbours)
        # A copy of this zone's footage can't end in the future, so a wrong clock will do there.
        is_future = lead - _local_zone(video.version.seconds) > _AHEAD
        fits = _is_exactly_in(zone, video) or (is_future and abs(lead - zone) < _DRIFT)
        return zone if is_likely and is_new and fits else None

    def _error(self, video: Video, began: datetime, neighbours: Sequence[Video]) -> float:
        """Return the seconds by which the clock is clearly ahead, or else 0.

        One old video may have been copied in, but not a row of them that are all as old.
        """
        end = began.timestamp() + video.header.length
        arrival = _Arrival(end, ahead=end - video.noticed)
        is_steady = self._last_arrival is not None and arrival.keeps_pace_with(self._last_arrival)
        self._last_arrival = arrival
        is_just_closed = _is_just_closed(video, neighbours)
        ahead = end - video.version.seconds if is_just_closed else arrival.ahead
        is_credible = is_steady or (is_just_closed and -ahead < _ALL_ZONES)
        return ahead if ahead > _AHEAD or (ahead < -_BEHIND and is_credible) else 0

    def _remark(self, video: Video, began: datetime, error: float) -> Reason | None:
        if error:
            return Reason(
                "wrong_clock",
                f"its clock seems to be {_compared(error)} this computer's, which misdates its "
                "passes. Unless its last video was copied in, check both clocks and its zone.",
            )
        is_inferred = not self._stated and video.stamp and not video.stamp.has_zone
        zones_apart = _east(began) - _local_zone(began.timestamp())
        if is_inferred and zones_apart:
            zone = timezone(timedelta(seconds=_east(began)))
            return Reason(
                "other_zone",
                f"its clock is {_compared(zones_apart)} this computer's, so its times are read "
                f"as {zone}. If that is right, give it that zone in its settings.",
            )
        return None


def _stated_offset(video: Video, wall: datetime, zone: tzinfo) -> int:
    """In the hour that comes twice as the clocks go back, the last change tells which it is."""
    first, second = (_east(wall.replace(tzinfo=zone, fold=fold)) for fold in (0, 1))
    return second if _is_exactly_in(second, video) else first


def _is_exactly_in(zone: int, video: Video) -> bool:
    return -_LATE < _lead(video) - zone < _EARLY


def _wall(video: Video) -> float:
    """Return the time in a video's path, read as if it were UTC."""
    assert video.stamp
    return video.stamp.time.replace(tzinfo=UTC).timestamp()


def _lead(video: Video) -> float:
    """Return how far the recorder's clock is ahead of UTC, if it closed the video on time."""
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


def _was_newest(video: Video, neighbours: Sequence[Video]) -> bool:
    """Whether no video of a later time was written before it. The next may well have been begun."""
    if video.stamp is None:
        return True
    later = [each for each in neighbours if _wall(each) > _wall(video) + video.header.length]
    return all(each.version.seconds > video.version.seconds - _EARLY for each in later)


def _is_just_closed(video: Video, neighbours: Sequence[Video]) -> bool:
    """Whether a video is fresh, and did not come in one go with others of other times."""
    if not video.is_fresh:
        return False
    if video.stamp is None:
        return True
    for other in _nearest(video, neighbours):
        named, written = map(abs, _gaps(video, other))
        has_leapt_an_hour = abs(named - written - _HOUR) < _JITTER
        is_summer_time = has_leapt_an_hour and written > video.header.length / 2
        if named >= _APART and written < named / 2 and not is_summer_time:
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
