"""How something that runs for ever is doing, and what it has to say."""

import math
from collections import deque
from collections.abc import Iterator
from time import monotonic

from ..stages.reason import Reason

CONNECTING, CONNECTED, ENDED = "connecting", "connected", "ended"
"""The codes of the states that are no trouble."""

_REPEAT_AFTER = 3600.0
"""Seconds before a warning on the same topic is given again."""


class Status:
    """Its own threads write to it, and any other may read it."""

    def __init__(self, name: str) -> None:
        self.name = name
        """Stands for it in events, messages and the gallery. It never holds a password."""
        self._told = Reason(CONNECTING, "connecting.")
        self._states = self._told, math.inf, self._told
        self._warnings: deque[Reason] = deque(maxlen=100)
        self._warned: dict[object, float] = {}

    @property
    def state(self) -> Reason:
        state, deadline, lapsed = self._states
        return state if monotonic() < deadline else lapsed

    def set_state(
        self, state: Reason, seconds: float = math.inf, then: Reason | None = None
    ) -> None:
        """A state that needs evidence lasts only so many `seconds`, unless it is set again."""
        self._states = state, monotonic() + seconds, then or state

    def warn(self, warning: Reason, topic: object = None) -> None:
        """Each topic, which is by default the warning's code, comes once an hour at most."""
        now, topic = monotonic(), topic or warning.code
        while (
            self._warned and now > self._warned[oldest := next(iter(self._warned))] + _REPEAT_AFTER
        ):
            del self._warned[oldest]
        if topic not in self._warned:
            self._warned[topic] = now
            self._warnings.append(warning)

    def news(self) -> Iterator[Reason]:
        """Yield its state if that has changed since the last call, and its new warnings."""
        items = [self._warnings.popleft() for _ in range(len(self._warnings))]
        if (state := self.state) != self._told:
            self._told, items = state, [state, *items]
        return (item.about(self.name) if self.name else item for item in items)
