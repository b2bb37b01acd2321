"""The state and the warnings of something that runs for ever, such as a camera or a broker."""

import math
from collections import deque
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from ..stages.reason import Reason

# The codes of the states that are no trouble.
CONNECTING = "connecting"
CONNECTED = "connected"
ENDED = "ended"

_REPEAT_AFTER = 3600.0
"""Seconds before a warning on the same topic is given again."""
_MOST_WARNINGS = 100
"""So many wait to be fetched. Older ones are dropped."""


class _TimedState(NamedTuple):
    """It is one value, so that another thread never reads half of a change."""

    state: Reason
    deadline: float
    """By `time.monotonic`."""
    afterwards: Reason


class Status:
    """A current state, and a queue of warnings. Any thread may read them."""

    def __init__(self, name: str) -> None:
        self.name = name
        """Stands for it in events, messages and the gallery. It never holds a password."""
        connecting = Reason(CONNECTING, "connecting.")
        self._timed_state = _TimedState(connecting, math.inf, connecting)
        self._announced_state = connecting
        self._warnings: deque[Reason] = deque(maxlen=_MOST_WARNINGS)
        self._warned_at: dict[object, float] = {}
        """By topic, the oldest first."""

    @property
    def state(self) -> Reason:
        timed = self._timed_state
        return timed.state if monotonic() < timed.deadline else timed.afterwards

    def set_state(
        self, state: Reason, seconds: float = math.inf, then: Reason | None = None
    ) -> None:
        """Set the state. Unless it is set again within so many `seconds`, it becomes `then`."""
        self._timed_state = _TimedState(state, monotonic() + seconds, then or state)

    def warn(self, warning: Reason, topic: object = None) -> None:
        """Queue a warning, at most once an hour for each topic. The default topic is its code."""
        now = monotonic()
        self._forget_old_topics(now)
        topic = topic or warning.code
        if topic not in self._warned_at:
            self._warned_at[topic] = now
            self._warnings.append(warning)

    def news(self) -> Iterator[Reason]:
        """Yield its state if that has changed since the last call, and then its new warnings."""
        items = [self._warnings.popleft() for _ in range(len(self._warnings))]
        state = self.state
        if state != self._announced_state:
            self._announced_state = state
            items.insert(0, state)
        return (item.about(self.name) if self.name else item for item in items)

    def _forget_old_topics(self, now: float) -> None:
        while self._warned_at:
            oldest = next(iter(self._warned_at))
            if now <= self._warned_at[oldest] + _REPEAT_AFTER:
                break
            del self._warned_at[oldest]
