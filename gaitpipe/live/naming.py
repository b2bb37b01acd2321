"""Name each camera's walks by a gallery that other programs may change at any time."""

from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery
from ..identification import Identifier, Result
from ..methods import Method
from ..stages.reason import Reason
from ..stages.walk import Walk

_NOBODY = Reason("empty_gallery", "nobody is enrolled yet")


class Namer:
    """Opens the gallery afresh for each use, so that it follows even a file that is replaced."""

    def __init__(self, gallery: Path, method: Method, *, false_match_rate: float, top: int) -> None:
        self._path, self._method, self._false_match_rate, self._top = gallery, method, false_match_rate, top
        self._identifier: Identifier | None = None
        self._state: object = None
        self.entries: list[Entry] = []
        """Everything enrolled. It is a new list whenever the gallery has changed."""

    def prepare(self) -> None:
        """Fit whatever is out of date. Calling this while idle spares the next walker the wait."""
        with Gallery.open(self._path) as gallery:
            state = gallery.revision, gallery.people(), self._path.stat().st_ino
            if state != self._state:
                self._identifier, self.entries, self._state = None, gallery.entries(), state
            if self.entries and not self._identifier:
                self._identifier = Identifier(gallery, self._method, false_match_rate=self._false_match_rate)

    def name(self, walk: Walk) -> Result:
        try:
            self.prepare()
            if not self._identifier:
                return self._unknown(walk, _NOBODY)
            return self._identifier.identify(walk, top=self._top)
        except GaitpipeError as error:
            return self._unknown(walk, Reason(error.code, str(error)))

    def _unknown(self, walk: Walk, reason: Reason) -> Result:
        return Result(
            source=walk.source,
            start=walk.start,
            end=walk.end,
            time=walk.time,
            direction=walk.direction,
            decision="unknown",
            method=self._method.name,
            reason=reason,
            quality=walk.quality,
        )
