"""Name the walks that cameras report, and write each into the gallery once."""

import logging
import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..cameras.inbox import CameraWalk
from ..cameras.sources import Watching
from ..cameras.status import CONNECTED, CONNECTING, Status
from ..errors import GaitpipeError
from ..gallery import UNAVAILABLE, Gallery, LoggedEvent, Retention
from ..identification import Identifier, Result
from ..methods import resolve_method
from ..progress import Notice
from ..stages.walk import Walk
from ..walkfile import WalkFormatError

GALLERY_CHECK = 2.0
"""Seconds between two looks at the gallery."""
_MOST_UNLOGGED = 1000
"""How many walks from streams may wait in memory for a gallery that can't be written."""


@dataclass(frozen=True)
class Event:
    """What is reported of a walk that a camera saw."""

    camera: str
    walk: Walk
    result: Result
    kept: datetime | None = None
    """Until when the gallery keeps the walk, if it does."""
    movement: str | None = None
    """The camera's own word for the direction, if it has one."""

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        return self.result.record() | {
            "movement": self.movement,
            "camera": self.camera,
            "kept": self.kept.isoformat(timespec="seconds") if self.kept else None,
            "confirmed": False,
        }


class _Answer(NamedTuple):
    result: Result
    revision: str | None
    """That of the gallery whose names are in the result. None if it holds no names."""


class Logbook(Status):
    """Identifies the cameras' walks and logs them, and reports how the gallery is doing.

    It opens the gallery afresh for each use, to follow a file that is replaced. A walk that can't
    be logged, as on a full disk, is still reported at once. It then waits in `unlogged`, and its
    video isn't marked as read until it has been logged.
    """

    def __init__(self, path: Path, watching: Watching, sources: Sequence[str]) -> None:
        super().__init__("")
        self._path = path
        self._watching = watching
        self._method = resolve_method(watching.method)
        self._sources = sources
        self._identifier: Identifier | None = None
        self._retained_in = ""
        """The identity of the gallery to whose earlier events the retention has been applied."""
        self._next_check = -math.inf
        self.unlogged: deque[CameraWalk] = deque()
        with Gallery.open(path) as gallery:
            self._identifier_for(gallery)

    def look_after(self) -> None:
        """Now and then, catch up, expire what is due, and fit the method before anyone comes."""
        if time.monotonic() < self._next_check:
            return
        try:
            self.catch_up()
            self._check_gallery()
            if self.state.code not in (CONNECTING, CONNECTED):
                self.set_state(Notice(CONNECTED, "the gallery is back."))
        except GaitpipeError as error:
            self._note_trouble(error)
        except Exception as error:
            self.warn(Notice("crashed", f"preparing the gallery failed ({error!r})."))
        self._next_check = time.monotonic() + GALLERY_CHECK

    def catch_up(self) -> None:
        """Log the walks that wait, or raise.

        They are identified afresh, since someone may have been erased meanwhile.
        """
        while self.unlogged:
            found = self.unlogged[0]
            self._log(found, self._identify(found.walk))
            self.unlogged.popleft()
            found.dealt_with.set()

    def enter(self, found: CameraWalk) -> Event | None:
        """Identify and log a walk. Return None if that must wait until the gallery is back."""
        try:
            answer = self._identify(found.walk)
        except GaitpipeError as error:
            self._note_trouble(error)
            return None
        logged = None
        try:
            logged = self._log(found, answer)
        except GaitpipeError as error:
            if error.code == "gallery_changed":
                return self.enter(found)
            self._put_off(found)
            self._note_trouble(error)
        kept = logged.kept if logged else None
        return Event(found.camera.name, found.walk, answer.result, kept, _movement(found))

    def _check_gallery(self) -> None:
        with Gallery.open(self._path) as gallery:
            identifier = self._identifier_for(gallery)
            # Asking for its subjects makes it fit itself again, if the gallery has changed.
            if identifier is None or not identifier.subjects:
                self.warn(Notice("empty_gallery", "nobody is enrolled, so everyone is unknown."))
            leap = gallery.clock_notice
            if leap:
                self.warn(leap)
            self._apply_retention(gallery)

    def _put_off(self, found: CameraWalk) -> None:
        # A folder has only one walk here at a time, since it waits for that to be dealt with.
        is_from_folder = found.mark is not None
        if is_from_folder or len(self.unlogged) < _MOST_UNLOGGED:
            self.unlogged.append(found)
        else:
            message = "too many walks wait, so its new ones are not logged."
            found.camera.warn(Notice("not_logged", message))

    def _identifier_for(self, gallery: Gallery) -> Identifier | None:
        """Return None if nobody is enrolled. An identifier follows later changes by itself."""
        if not gallery.people():
            self._identifier = None
        elif self._identifier is None:
            rate = self._watching.false_match_rate
            self._identifier = Identifier(
                gallery, self._method, false_match_rate=rate, warn=self.warn
            )
        return self._identifier

    def _apply_retention(self, gallery: Gallery) -> None:
        watching = self._watching
        is_given = watching.log_days is not None or watching.keep_days is not None
        if is_given and self._retained_in != gallery.identity:
            gallery.log.retain(watching, self._sources)
        self._retained_in = gallery.identity
        gallery.expire()

    def _identify(self, walk: Walk) -> _Answer:
        """Raise only if the gallery is out of reach. Any other failure makes the walk unknown."""
        try:
            with Gallery.open(self._path) as gallery:
                revision = gallery.revision
                identifier = self._identifier_for(gallery)
            if identifier:
                return _Answer(identifier.identify(walk, top=self._watching.top), revision)
            reason = Notice("empty_gallery", "nobody is enrolled yet")
        except GaitpipeError as error:
            if error.code in UNAVAILABLE:
                raise
            reason = error.reason
        except Exception as error:
            # All cameras share the thread that names their walks, so one odd walk must not end it.
            logging.getLogger(__name__).exception("Naming a walk failed")
            reason = Notice("crashed", f"naming it failed ({error!r})")
        unknown = Result(
            source=walk.source,
            start=walk.start,
            end=walk.end,
            time=walk.time,
            direction=walk.direction,
            quality=walk.quality,
            decision="unknown",
            method=self._method.name,
            reason=reason,
        )
        return _Answer(unknown, revision=None)

    def _log(self, found: CameraWalk, answer: _Answer) -> LoggedEvent | None:
        """Log a walk, keep it, and mark it as read if it is from a video, in one transaction."""
        with Gallery.open(self._path) as gallery:
            if found.mark is None:
                return self._add_event(gallery, found, answer)
            with gallery.writing_journal() as journal:
                # A run that was killed may have logged it, and not got to report it.
                is_new = found.mark.write(journal)
                if not is_new or gallery.log.has_older_event(found.walk):
                    return None
                return self._add_event(gallery, found, answer)

    def _add_event(
        self, gallery: Gallery, found: CameraWalk, answer: _Answer
    ) -> LoggedEvent | None:
        """Log a walk. One that is too large to be kept is logged all the same."""

        def add(retention: Retention, picture: bytes | None) -> LoggedEvent | None:
            return gallery.log.add(
                answer.result.record() | {"movement": _movement(found)},
                found.walk,
                camera=found.camera.name,
                retention=retention,
                picture=picture,
                revision=answer.revision,
            )

        try:
            return add(self._watching, found.portrait)
        except WalkFormatError as error:
            found.camera.warn(Notice("not_kept", f"a walk was not kept: {error}"))
            return add(Retention(log_days=self._watching.log_days), picture=None)

    def _note_trouble(self, error: GaitpipeError) -> None:
        if error.code == "gallery_changed":
            return  # The next try will identify the walk afresh.
        if error.code in UNAVAILABLE or self.unlogged:
            self.set_state(Notice(error.code, f"{error} Walks wait until then."))
        else:
            self.warn(error.reason)


def _movement(found: CameraWalk) -> str | None:
    return found.camera.directions.get(found.walk.direction)
