"""Name the passes that cameras report, and write each into the gallery once."""

import logging
import math
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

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
"""Seconds."""
_MOST_UNLOGGED = 1000
"""So many streams' passes wait in memory for a gallery that can't be written."""
_FACTS_OF_A_WALK = ("source", "start", "end", "time", "direction", "quality")


@dataclass(frozen=True)
class Event:
    """One pass of one person."""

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
            "kept": self.kept and self.kept.isoformat(timespec="seconds"),
            "confirmed": False,
        }


class Logbook(Status):
    """It opens the gallery afresh for each use, to follow a file that is replaced.

    A pass that can't be logged, as on a full disk, is still told at once. It then waits here, and
    its video isn't marked as read until it has been logged.
    """

    def __init__(self, path: Path, watching: Watching, sources: Sequence[str]) -> None:
        super().__init__("")
        self._path = path
        self._watching = watching
        self._method = resolve_method(watching.method)
        self._sources = sources
        self._identifier: Identifier | None = None
        self._retained = ""
        """The identity of the gallery to whose earlier events the retention has been applied."""
        self._next_check = -math.inf
        self.unlogged: deque[CameraWalk] = deque()
        with Gallery.open(path) as gallery:
            self._fitted(gallery)

    def look_after(self) -> None:
        """Now and then, catch up, expire what is due, and fit ahead of the next walker."""
        if time.monotonic() < self._next_check:
            return
        try:
            self.catch_up()
            with Gallery.open(self._path) as gallery:
                identifier = self._fitted(gallery)
                if not (identifier and identifier.subjects):
                    self.warn(
                        Notice("empty_gallery", "nobody is enrolled, so everyone is unknown.")
                    )
                if leap := gallery.clock_notice:
                    self.warn(leap)
                self._apply_retention(gallery)
            if self.state.code not in (CONNECTING, CONNECTED):
                self.set_state(Notice(CONNECTED, "the gallery is back."))
        except GaitpipeError as error:
            self._note_trouble(error)
        except Exception as error:
            self.warn(Notice("crashed", f"preparing the gallery failed ({error!r})."))
        self._next_check = time.monotonic() + GALLERY_CHECK

    def catch_up(self) -> None:
        """Log the passes that wait, or raise. They are named afresh, as someone may have been erased."""
        while self.unlogged:
            found = self.unlogged[0]
            self._log(found, *self._name(found.walk))
            self.unlogged.popleft().dealt_with.set()

    def enter(self, found: CameraWalk) -> Event | None:
        """Name and log a pass. Return None if it can't be named until the gallery is back."""
        try:
            result, revision = self._name(found.walk)
        except GaitpipeError as error:
            self._note_trouble(error)
            return None
        sighting = None
        try:
            sighting = self._log(found, result, revision)
        except GaitpipeError as error:
            if error.code == "gallery_changed":
                return self.enter(found)
            self._put_off(found)
            self._note_trouble(error)
        kept = sighting.kept if sighting else None
        return Event(found.camera.name, found.walk, result, kept, _movement(found))

    def _put_off(self, found: CameraWalk) -> None:
        # A folder has only one pass here at a time, since it waits for that to be dealt with.
        if found.mark or len(self.unlogged) < _MOST_UNLOGGED:
            self.unlogged.append(found)
        else:
            found.camera.warn(
                Notice("not_logged", "too many passes wait, so its new ones are not logged.")
            )

    def _fitted(self, gallery: Gallery) -> Identifier | None:
        """None if nobody is enrolled. An identifier follows the gallery's changes by itself."""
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
        if is_given and self._retained != gallery.identity:
            gallery.log.retain(watching, self._sources)
        self._retained = gallery.identity
        gallery.expire()

    def _name(self, walk: Walk) -> tuple[Result, str | None]:
        """Also return the revision that any names are from. Only a gallery that is away makes it raise."""
        try:
            with Gallery.open(self._path) as gallery:
                revision, identifier = gallery.revision, self._fitted(gallery)
            if identifier:
                return identifier.identify(walk, top=self._watching.top), revision
            reason = Notice("empty_gallery", "nobody is enrolled yet")
        except GaitpipeError as error:
            if error.code in UNAVAILABLE:
                raise
            reason = error.reason
        except Exception as error:
            # All cameras share the thread that names their walks, so one odd walk must not end it.
            logging.getLogger(__name__).exception("Naming a walk failed")
            reason = Notice("crashed", f"naming it failed ({error!r})")
        facts = {key: getattr(walk, key) for key in _FACTS_OF_A_WALK}
        return Result(**facts, decision="unknown", method=self._method.name, reason=reason), None

    def _log(self, found: CameraWalk, result: Result, revision: str | None) -> LoggedEvent | None:
        """Log a pass, keep its walk and mark it as read, in one transaction."""
        with Gallery.open(self._path) as gallery, ExitStack() as transaction:
            if found.mark:
                notes = transaction.enter_context(gallery.writing_journal())
                # A run that was killed may have logged it, and not got to tell it.
                if not found.mark.write(notes) or gallery.log.has_older_event(found.walk):
                    return None
            log = partial(
                gallery.log.add,
                result.record() | {"movement": _movement(found)},
                found.walk,
                camera=found.camera.name,
                revision=revision,
            )
            try:
                return log(retention=self._watching, picture=found.portrait)
            except WalkFormatError as error:
                found.camera.warn(Notice("not_kept", f"a walk was not kept: {error}"))
                return log(retention=Retention(self._watching.log_days))

    def _note_trouble(self, error: GaitpipeError) -> None:
        if error.code == "gallery_changed":
            return
        if error.code in UNAVAILABLE or self.unlogged:
            self.set_state(Notice(error.code, f"{error} Passes wait until then."))
        else:
            self.warn(error.reason)


def _movement(found: CameraWalk) -> str | None:
    return found.camera.directions.get(found.walk.direction)
