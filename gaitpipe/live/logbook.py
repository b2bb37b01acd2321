"""Name each camera's walks by a gallery that other programs may change at any time, and log them there."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import UNAVAILABLE, Gallery, Person, Retention, Sighting
from ..identification import Identifier, Result
from ..methods import Method
from ..stages.reason import Reason
from ..stages.walk import Walk
from .old_kept import adopt_old_kept

_NOBODY = Reason("empty_gallery", "nobody is enrolled yet")


class Logbook:
    """Opens the gallery afresh for each use, so that it follows even a file that is replaced."""

    def __init__(
        self,
        gallery: Path,
        method: Method,
        *,
        false_match_rate: float,
        top: int,
        retention: Retention,
        cameras: Sequence[str] = (),
    ) -> None:
        self._path, self._method, self._false_match_rate, self._top = gallery, method, false_match_rate, top
        self._retention, self._cameras = retention, cameras
        self._identifier: Identifier | None = None
        self._roster: list[Person] = []
        self._revision = self._retained = ""
        with Gallery.open(gallery) as opened:
            self._fit(opened)

    def prepare(self) -> bool:
        """Expire what is due and fit what is out of date. Returns whether anybody is enrolled.

        Calling this while idle spares the next walker the wait.
        """
        with Gallery.open(self._path) as gallery:
            self._fit(gallery)
            if self._retained != gallery.identity and (self._retention.keep or gallery.days()):
                gallery.retain(self._retention, self._cameras)
                if self._retention.keep:
                    adopt_old_kept(gallery, self._retention.keep, self._retention.keep_days)
            self._retained = gallery.identity
            gallery.expire()
        return bool(self._roster)

    def name(self, walk: Walk) -> Result:
        """Raises only if the gallery is `UNAVAILABLE`. Any other trouble is why the walk is unknown."""
        try:
            with Gallery.open(self._path) as gallery:
                self._fit(gallery)
                while self._identifier:
                    result = self._identifier.identify(walk, top=self._top)
                    # The result's names must be those of the roster that it will be logged by.
                    if not self._fit(gallery):
                        return result
            return self._unknown(walk, _NOBODY)
        except GaitpipeError as error:
            if error.code in UNAVAILABLE:
                raise
            return self._unknown(walk, error.reason)
        except Exception as error:
            # All cameras share the thread that names their walks, so one odd walk must not end it.
            logging.getLogger(__name__).exception("Naming a walk failed")
            return self._unknown(walk, Reason("crashed", f"naming it failed ({error!r})"))

    def enter(
        self,
        walk: Walk,
        result: Result,
        *,
        camera: str,
        key: str | None = None,
        picture: bytes | None = None,
        extras: Mapping[str, object] | None = None,
        keep: bool = True,
    ) -> Sighting | None:
        """Log what `name` has just answered, as `Gallery.log` does. If it raises, nothing was logged."""
        with Gallery.open(self._path) as gallery:
            return gallery.log(
                {**result.record(), **(extras or {})},
                walk,
                camera=camera,
                key=key,
                retention=self._retention if keep else replace(self._retention, keep=None),
                picture=picture,
                roster=self._roster,
            )

    def _fit(self, gallery: Gallery) -> bool:
        """Return whether the gallery had changed."""
        if (revision := gallery.revision) == self._revision:
            return False
        self._identifier, self._revision, self._roster = None, "", gallery.roster()
        if self._roster:
            self._identifier = Identifier(gallery, self._method, false_match_rate=self._false_match_rate)
        self._revision = revision
        return True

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
