"""Score a gallery's own walks against the rest of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from .fusion import FusedMatcher
from .recognizer import Array

_NEVER = -1e3
"""A z-score that counts for nothing beside any real one."""
_AT_ONCE = 16


class LeftOutMatcher(FusedMatcher):
    """Uses neither whitening nor people's means. Both have learnt from the walk, and would flatter it."""

    def left_out_scores(self, numbers: Sequence[int]) -> Iterator[Array]:
        """For each fitted sample with these `numbers`, its score with every person, but not with itself."""
        columns = np.argsort(self.order_)[list(numbers)]
        for own in np.split(columns, range(_AT_ONCE, len(columns), _AT_ONCE)):
            pairs = self.compare(self._enrolled[own])
            by_walk = self.by_walk(pairs)
            by_walk[np.arange(len(own)), own] = _NEVER
            yield from self.by_person(by_walk, pairs)

    def _whitened(self, X: Array) -> Array:
        return np.asarray(X, np.float32)
