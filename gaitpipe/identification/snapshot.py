"""A gallery as it was when a method was fitted on it, and the way back to what it is now."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery
from ..methods import AUTO, Method
from ..models.recognizer import Array
from ..stages.walk import Walk
from .description import describe, describe_enrolled
from .enrolled import Enrolled, Fitted
from .matcher import Comparison, Matcher


@dataclass(frozen=True)
class Snapshot:
    revision: object
    names: dict[int, str]
    """Whose each walk was, by its id."""
    matcher: Matcher
    method: Method
    other: Fitted | None
    """The method's own fit, unless it is the default, whose fit is `matcher`."""

    @classmethod
    def of(cls, gallery: Gallery, method: Method) -> Self:
        revision = gallery.revision
        enrolled = None if method.name == AUTO else Enrolled.of(gallery, method)
        walks = describe_enrolled(gallery)
        if enrolled:
            # Another process may have changed the gallery between the two readings.
            shared = {entry for entry, _ in walks} & {entry for entry, _ in enrolled.walks}
            enrolled = enrolled.only(entry in shared for entry, _ in enrolled.walks)
            walks = [walk for walk in walks if walk[0] in shared]
        if not walks:
            raise GaitpipeError(f"Nobody is enrolled in {gallery.path or 'the gallery'}.", "empty_gallery")
        matcher = Matcher([(entry.name, description) for entry, description in walks])
        names = {entry.id: entry.name for entry, _ in walks}
        return cls(revision, names, matcher, method, enrolled.fit() if enrolled else None)

    def is_still_in(self, gallery: Gallery) -> bool:
        """Whether the gallery still has all these walks, under the same names."""
        return self.names.items() <= {entry.id: entry.name for entry in gallery.entries()}.items()

    def compare(self, walks: Sequence[Walk]) -> Comparison:
        """By the default method."""
        return self.matcher.compare([describe(walk) for walk in walks])

    def own_scores(self, walks: Sequence[Walk]) -> tuple[Array, dict[str, str] | None] | None:
        """The mean scores and the votes of a method other than the default."""
        if self.other is None:
            return None
        samples = [self.method.template(walk) for walk in walks]
        scores = np.mean([self.other.scores(each) for each in samples], axis=0)
        return scores, self.other.votes(np.concatenate(samples))

    def scores(self, walk: Walk) -> Array:
        return self.other.scores(self.method.template(walk)) if self.other else self.compare([walk]).scores


class Origin:
    """Reaches a gallery again. A file is reopened, so that this works from any thread and after closing."""

    def __init__(self, gallery: Gallery) -> None:
        self._source = gallery.path.absolute() if gallery.path else gallery

    def opened(self) -> AbstractContextManager[Gallery]:
        return nullcontext(self._source) if isinstance(self._source, Gallery) else Gallery.open(self._source)

    def revision(self) -> object:
        """None for a gallery in memory that has been closed, or that belongs to another thread."""
        try:
            with self.opened() as gallery:
                return gallery.revision
        except sqlite3.ProgrammingError:
            return None
