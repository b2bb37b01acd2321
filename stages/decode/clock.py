"""Turn a video's timestamps, whatever their faults, into strictly increasing seconds."""

_RESTART = 1.0
"""Seconds that timestamps must fall back to be a new count, as in recordings joined end to end."""


class Clock:
    def __init__(self, *, interval: float) -> None:
        """`interval` is the seconds from frame to frame wherever timestamps don't tell."""
        self._interval = interval
        self._origin: float | None = None
        self._last: float | None = None

    def tick(self, stamp: float | None) -> float:
        """Return the time of the next frame, counted from the first."""
        time = 0.0 if self._last is None else self._last + self._interval
        if stamp is not None:
            if self._origin is None or stamp - self._origin < time - _RESTART - self._interval:
                self._origin = stamp - time
            elif self._last is not None and stamp - self._origin > self._last + 1e-6:
                time = stamp - self._origin
        self._last = time
        return time
