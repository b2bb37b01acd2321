"""Score a gallery's own walks against the rest of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from .fusion import FusedMatcher
from .recognizer import Array

_NEVER = -1e3
"""A z-score that counts for nothing beside any real one."""
_AT_ONCE = 16


class LeftOutMatcher(FusedMatcher):
    """Scores each enrolled walk as if it were a probe, and not in the gallery.

    It uses neither whitening nor people's means. Both learnt from the walk, and would flatter it.
    """

    def left_out_scores(self, numbers: Sequence[int]) -> Iterator[Array]:
        """Yield (people,) scores for the fitted embeddings with these `numbers`."""
        column_of = np.argsort(self.order_)
        columns = column_of[list(numbers)]
        for batch in np.split(columns, range(_AT_ONCE, len(columns), _AT_ONCE)):
            pairs = self.compare(self._enrolled[batch])
            z_scores = self.by_walk(pairs)
            # No walk may match itself.
            z_scores[np.arange(len(batch)), batch] = _NEVER
            yield from self.by_person(z_scores, pairs)

    def _whitened(self, X: Array) -> Array:
        return np.asarray(X, np.float32)
