"""Date a recorder's videos, whose names seldom say in which time zone they are.

A recorder closes a video as it ends. So the time in the name plus the video's length is what the
recorder's clock read at the file's last change, and the difference between the two is its zone.
A copy's last change shows nothing, so a video is checked against its neighbours first.

A zone that is a number is in seconds east of UTC.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ...stages.reason import Reason
from .video import Video

_MINUTE = 60
_HOUR = 3600
_HALF_HOUR_ZONES = range(-12 * _HOUR, 14 * _HOUR + 1, 30 * _MINUTE)
_QUARTER_HOUR_ZONES = [hours * _HOUR + 45 * _MINUTE for hours in (5, 8, 12, 13)]
_ZONES = [*_HALF_HOUR_ZONES, *_QUARTER_HOUR_ZONES]
WIDEST_ZONE_GAP = 26 * _HOUR
"""Seconds between the westernmost zone and the easternmost."""

_CLOSED_EARLY = 15
_CLOSED_LATE = 75
"""Seconds before and after its end between which a video is closed.

The Motion recorder closes one a minute after its last movement.
"""
_JITTER = _CLOSED_EARLY + _CLOSED_LATE
_MOST_DRIFT = 7 * _MINUTE
"""Seconds by which a clock may be wrong and still show its zone, if two videos agree on it."""
_LEAST_APART = 20
"""Seconds that must lie between two videos for each to confirm the other."""
_MOST_NEIGHBOURS = 4
"""So many are consulted. Each has to be opened for its length."""
_CLEARLY_AHEAD = 60
_CLEARLY_BEHIND = 150
"""Seconds by which a clock must seem wrong to be remarked on. A video may simply come late."""

_OFFSET = re.compile(r"(?:UTC)?(?P<sign>[-+])(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>[0-5]\d))?")


def parse_zone(text: str) -> tzinfo:
    """Read a zone's name, or an offset from UTC.

    >>> parse_zone("UTC-05:00").utcoffset(None).total_seconds()
    -18000.0
    """
    offset = _OFFSET.fullmatch(text)
    if offset:
        size = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return timezone(-size if offset["sign"] == "-" else size)
    try:
        return UTC if text == "UTC" else ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ValueError("give a name such as Europe/Berlin, or an offset such as -05:00") from None


class _Arrival(NamedTuple):
    """How a video's date compares with the moment at which it turned up."""

    end: float
    """When it ended, by its date."""
    ahead: float
    """The seconds by which that is later than when it was noticed."""

    def keeps_pace_with(self, earlier: "_Arrival") -> bool:
        """Whether the two came as far apart as their dates are, as a running recorder's do."""
        return abs(self.ahead - earlier.ahead) < min(_JITTER, (self.end - earlier.end) / 2)


class _Gap(NamedTuple):
    """The seconds from one video's end to another's."""

    by_names: float
    by_changes: float


class RecorderClock:
    """The clock by which one series of videos is named.

    Args:
        configured_zone: The zone in the user's settings, if any.
        learnt_zone: The attribute of that name, as an earlier run left it.
    """

    def __init__(self, configured_zone: tzinfo | None, learnt_zone: int | None) -> None:
        self._configured_zone = configured_zone
        self.learnt_zone = learnt_zone
        """The zone that two videos last agreed on, unless that is this computer's."""
        self.remark: Reason | None = None
        """How it disagrees with this computer's clock, as of the newest video."""
        self._last_arrival: _Arrival | None = None

    def date(self, video: Video, neighbours: Sequence[Video]) -> datetime | None:
        """Return when a video began. `neighbours` are the others of its series around it."""
        dated_neighbours = [other for other in neighbours if other.stamp]
        began = self._began(video, dated_neighbours)
        if began and video.header.length and _was_newest(video, dated_neighbours):
            error = self._clock_error(video, began, dated_neighbours)
            self.remark = _wrong_clock(error) if error else self._remark_on_zone(video, began)
        return began

    def _began(self, video: Video, neighbours: Sequence[Video]) -> datetime | None:
        if video.stamp is None:
            return video.header.recorded
        if video.stamp.has_zone:
            return video.stamp.time

        wall_time = video.stamp.time.replace(tzinfo=None)
        if self._configured_zone:
            return _in_zone(wall_time, _offset_at(video, wall_time, self._configured_zone))
        zone = self._infer_zone(video, neighbours)
        if zone is None:
            zone = self.learnt_zone
        if zone is None:
            return video.header.recorded or video.stamp.time
        return _in_zone(wall_time, zone)

    def _infer_zone(self, video: Video, neighbours: Sequence[Video]) -> int | None:
        """Return the zone that a video's last change shows, or None if that can't be trusted."""
        if not video.header.length:
            return None
        apparent = _apparent_offset(video)
        zone = min(_ZONES, key=lambda candidate: abs(candidate - apparent))
        is_near_zone = abs(apparent - zone) < _MOST_DRIFT
        local_zone = _local_zone(video.version.seconds)

        nearest = _nearest(video, neighbours)
        if is_near_zone and any(_agree_on_offset(video, other) for other in nearest):
            self.learnt_zone = None if zone == local_zone else zone
            return zone

        # What two videos have shown, a single one can change only by the hour of summer time.
        if self.learnt_zone is not None and abs(zone - self.learnt_zone) > _HOUR:
            return None
        if not (_was_newest(video, neighbours) and _is_just_closed(video, neighbours)):
            return None
        # A copy of local footage can't end in the future, so there the clock may be a little wrong.
        ends_in_future = apparent - local_zone > _CLEARLY_AHEAD
        if _was_closed_on_time(video, zone) or (ends_in_future and is_near_zone):
            return zone
        return None

    def _clock_error(self, video: Video, began: datetime, neighbours: Sequence[Video]) -> float:
        """Return the seconds by which the clock is ahead, or 0 unless it is clearly wrong."""
        end = began.timestamp() + video.header.length
        arrival = _Arrival(end, ahead=end - video.noticed)
        is_steady = self._last_arrival is not None and arrival.keeps_pace_with(self._last_arrival)
        self._last_arrival = arrival

        is_just_closed = _is_just_closed(video, neighbours)
        ahead = end - video.version.seconds if is_just_closed else arrival.ahead
        if ahead > _CLEARLY_AHEAD:
            return ahead
        # One old video may have been copied in, but not a steady row that are all equally old.
        is_no_copy = is_steady or (is_just_closed and -ahead < WIDEST_ZONE_GAP)
        if ahead < -_CLEARLY_BEHIND and is_no_copy:
            return ahead
        return 0

    def _remark_on_zone(self, video: Video, began: datetime) -> Reason | None:
        """Say so if a video's zone had to be inferred, and is not this computer's."""
        if self._configured_zone or video.stamp is None or video.stamp.has_zone:
            return None
        zone = _zone_of(began)
        difference = zone - _local_zone(began.timestamp())
        if not difference:
            return None
        return Reason(
            "other_zone",
            f"its clock is {_ahead_or_behind(difference)} this computer's, so its times are read "
            f"as {timezone(timedelta(seconds=zone))}. If that is right, give it that zone in its "
            "settings.",
        )


def _wrong_clock(error: float) -> Reason:
    return Reason(
        "wrong_clock",
        f"its clock seems to be {_ahead_or_behind(error)} this computer's, which misdates its "
        "walks. Unless its last video was copied in, check both clocks and its zone.",
    )


def _offset_at(video: Video, wall_time: datetime, zone: tzinfo) -> int:
    """Return a zone's offset from UTC at a video's time.

    In the hour that comes twice as the clocks go back, the last change tells which one it is.
    """
    first_time = _zone_of(wall_time.replace(tzinfo=zone, fold=0))
    second_time = _zone_of(wall_time.replace(tzinfo=zone, fold=1))
    return second_time if _was_closed_on_time(video, second_time) else first_time


def _was_closed_on_time(video: Video, zone: int) -> bool:
    """Whether a video was last changed as it ended, if its name is in this zone."""
    return -_CLOSED_LATE < _apparent_offset(video) - zone < _CLOSED_EARLY


def _named_start(video: Video) -> float:
    """Return the time in a video's path as a Unix time, as if it were in UTC."""
    assert video.stamp
    return video.stamp.time.replace(tzinfo=UTC).timestamp()


def _apparent_offset(video: Video) -> float:
    """Return how far the recorder's clock is ahead of UTC, if it closed the video on time."""
    return _named_start(video) + video.header.length - video.version.seconds


def _nearest(video: Video, neighbours: Sequence[Video]) -> list[Video]:
    """Return the few neighbours that were written nearest in time, and show another moment."""
    start = _named_start(video)
    others = [other for other in neighbours if abs(_named_start(other) - start) >= _LEAST_APART]
    others.sort(key=lambda other: abs(other.version.seconds - video.version.seconds))
    return [other for other in others[:_MOST_NEIGHBOURS] if other.header.length]


def _gap(video: Video, other: Video) -> _Gap:
    by_changes = video.version.seconds - other.version.seconds
    by_names = _apparent_offset(video) - _apparent_offset(other) + by_changes
    return _Gap(by_names, by_changes)


def _agree_on_offset(video: Video, other: Video) -> bool:
    """Whether two videos were written as far apart as their names say, which copies are not."""
    gap = _gap(video, other)
    distance = abs(gap.by_names)
    disagreement = abs(gap.by_names - gap.by_changes)
    return distance >= _LEAST_APART and disagreement < min(_JITTER, distance / 2)


def _was_newest(video: Video, neighbours: Sequence[Video]) -> bool:
    """Whether no video of a later time was written before it. The next may well have been begun."""
    if video.stamp is None:
        return True
    end = _named_start(video) + video.header.length
    later = [other for other in neighbours if _named_start(other) > end]
    return all(other.version.seconds > video.version.seconds - _CLOSED_EARLY for other in later)


def _is_just_closed(video: Video, neighbours: Sequence[Video]) -> bool:
    """Whether a video is fresh, and was not copied in together with others."""
    if not video.is_fresh:
        return False
    if video.stamp is None:
        return True
    return not any(_were_copied_together(video, other) for other in _nearest(video, neighbours))


def _were_copied_together(video: Video, other: Video) -> bool:
    """Whether two videos were written much closer together than their names say."""
    gap = _gap(video, other)
    by_names = abs(gap.by_names)
    by_changes = abs(gap.by_changes)
    # The names also leap ahead, by an hour, when summer time begins.
    has_leapt_an_hour = abs(by_names - by_changes - _HOUR) < _JITTER
    if has_leapt_an_hour and by_changes > video.header.length / 2:
        return False
    return by_names >= _LEAST_APART and by_changes < by_names / 2


def _in_zone(wall_time: datetime, zone: int) -> datetime:
    return wall_time.replace(tzinfo=timezone(timedelta(seconds=zone)))


def _zone_of(moment: datetime) -> int:
    offset = moment.utcoffset() or timedelta()
    return round(offset.total_seconds())


def _local_zone(unix_time: float) -> int:
    """Return this computer's zone at a time."""
    return _zone_of(datetime.fromtimestamp(unix_time, UTC).astimezone())


def _ahead_or_behind(seconds: float) -> str:
    """Put the difference between two clocks into words.

    >>> _ahead_or_behind(-5.5 * 3600), _ahead_or_behind(200), _ahead_or_behind(9e6)
    ('5 h 30 min behind', '3 min ahead of', '104 days ahead of')
    """
    hours, minutes = divmod(round(abs(seconds) / _MINUTE), 60)
    parts = []
    if hours >= 48:
        parts.append(f"{hours // 24} days")
    else:
        if hours:
            parts.append(f"{hours} h")
        if minutes:
            parts.append(f"{minutes} min")
    amount = " ".join(parts)
    direction = "ahead of" if seconds > 0 else "behind"
    return f"{amount} {direction}"
