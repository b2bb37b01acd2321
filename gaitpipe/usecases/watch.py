"""Identify whoever walks past some cameras, for as long as they run."""

import logging
import math
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import UNAVAILABLE, Gallery, Retention
from ..identification import Identifier, Result
from ..live.inbox import Pass
from ..live.mqtt import Publisher
from ..live.old_kept import adopt_old_kept
from ..live.sources import Sources
from ..live.sources import Watching as Watching
from ..live.status import CONNECTED, ENDED, Status
from ..methods import resolve_method
from ..output.destinations import check_output_folder
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.walk import Walk

GOOD_NEWS = (CONNECTED, ENDED)
"""The codes of the notices that are no warning."""

_GALLERY_CHECK, _GALLERY_RETRY = 2.0, 0.5
"""Seconds."""
_FACTS_OF_A_WALK = ("source", "start", "end", "time", "direction", "quality")


@dataclass(frozen=True)
class Event:
    """One pass of one person."""

    camera: str
    walk: Walk
    result: Result
    kept: Path | None = None
    """The walk's file, if walks are kept."""
    movement: str | None = None
    """The camera's own word for the direction, if it has one."""

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        kept = self.kept and str(self.kept)
        more = {"movement": self.movement, "camera": self.camera, "kept": kept, "confirmed": False}
        return self.result.record() | more


class Watch(Sources):
    """Mistakes in the arguments are raised as it is made, before any source is opened."""

    def __init__(self, watching: Watching, gallery: Path, pipeline: Pipeline) -> None:
        super().__init__(watching, gallery.with_name(f"{gallery.name}.watched"), pipeline)
        if watching.keep is not None:
            check_output_folder(watching.keep)
        self.broker = None
        if watching.mqtt:
            self.broker = Publisher(watching.mqtt, self._trust, gallery, lambda: self.cameras)
        self.gallery = Logbook(gallery, watching, self.names)

    def run(self, stop: threading.Event | None = None) -> Generator[Event | Notice, None, None]:
        """Yield an event for each pass, until every source has ended or `stop` is set.

        A folder's pass counts as reported only once the next item is asked for.
        """
        stop = stop or threading.Event()
        with self.broker or nullcontext(), closing(self.passes(stop)) as found:
            for each in found:
                yield from self._news()
                if each is None:
                    continue
                while not (event := self.gallery.enter(each)):
                    yield from self._news()
                    if stop.wait(_GALLERY_RETRY):
                        return
                each.camera.walks += 1
                if self.broker:
                    self.broker.publish(event.record(), live=each.is_live)
                yield event
                each.dealt_with.set()
            yield from self._news()

    def _news(self) -> Iterator[Notice]:
        self.gallery.look_after()
        for each in [self.gallery, *self.cameras, *filter(None, [self.broker])]:
            yield from each.news()


class Logbook(Status):
    """Names and logs passes. It opens the gallery afresh for each use, to follow a file that is replaced."""

    def __init__(self, path: Path, watching: Watching, sources: Sequence[str]) -> None:
        super().__init__("")
        self._path, self._watching, self._method = path, watching, resolve_method(watching.method)
        self._sources = sources
        self._identifier: Identifier | None = None
        self._retained, self._next_check = "", -math.inf
        with Gallery.open(path) as gallery:
            self._fitted(gallery)

    def look_after(self) -> None:
        """Now and then, expire what is due, and fit what is out of date to spare the next walker the wait."""
        if time.monotonic() < self._next_check:
            return
        try:
            with Gallery.open(self._path) as gallery:
                if self.state.code in UNAVAILABLE:
                    self.set_state(Notice(CONNECTED, "the gallery is back."))
                if not ((identifier := self._fitted(gallery)) and identifier.subjects):
                    self.warn(Notice("empty_gallery", "nobody is enrolled, so everyone is unknown."))
                self._apply_retention(gallery)
        except GaitpipeError as error:
            self._note_trouble(error)
        except Exception as error:
            self.warn(Notice("crashed", f"preparing the gallery failed ({error!r})."))
        self._next_check = time.monotonic() + _GALLERY_CHECK

    def enter(self, found: Pass) -> Event | None:
        """Name and log a pass. Return None if it must wait, since the gallery is away or has just changed."""
        movement = found.camera.directions.get(found.walk.direction)
        try:
            result, revision = self._name(found.walk)
            kept = self._log(found, result.record() | {"movement": movement}, revision, self._watching)
        except GaitpipeError as error:
            self._note_trouble(error)
            return None
        return Event(found.camera.name, found.walk, result, kept, movement)

    def _fitted(self, gallery: Gallery) -> Identifier | None:
        """None if nobody is enrolled. An identifier follows the gallery's changes by itself."""
        if not gallery.people():
            self._identifier = None
        elif self._identifier is None:
            rate = self._watching.false_match_rate
            self._identifier = Identifier(gallery, self._method, false_match_rate=rate, warn=self.warn)
        return self._identifier

    def _apply_retention(self, gallery: Gallery) -> None:
        watching = self._watching
        if self._retained != gallery.identity and (watching.keep or gallery.days()):
            gallery.retain(watching, self._sources)
            if watching.keep:
                adopt_old_kept(gallery, watching.keep, watching.keep_days)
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

    def _log(
        self, found: Pass, record: dict[str, object], revision: str | None, retention: Retention
    ) -> Path | None:
        """Return the kept walk's file. Neither a full disk nor a read-only gallery may cost an event."""
        try:
            with Gallery.open(self._path) as gallery:
                logged = gallery.log(
                    record,
                    found.walk,
                    camera=found.camera.name,
                    key=found.key,
                    retention=retention,
                    picture=found.portrait,
                    revision=revision,
                )
            return logged.kept if logged else None
        except GaitpipeError as error:
            if error.code in (*UNAVAILABLE, "gallery_changed"):
                raise
            if retention.keep and error.code == "not_kept":
                found.camera.warn(Notice("not_kept", f"a walk was not kept: {error}"))
                return self._log(found, record, revision, Retention(retention.log_days))
            found.camera.warn(Notice("not_logged", f"a pass was not logged: {error}"))
            return None

    def _note_trouble(self, error: GaitpipeError) -> None:
        if error.code in UNAVAILABLE:
            self.set_state(Notice(error.code, f"{error} Passes wait until it is back."))
        elif error.code != "gallery_changed":
            self.warn(error.reason)
