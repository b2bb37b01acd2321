"""Identify whoever walks past some cameras, for as long as they run."""

import math
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import DEFAULT_DAYS, UNAVAILABLE, Retention, Sighting
from ..identification import DEFAULT_FALSE_MATCH_RATE, Result
from ..live.camera import Camera, Setup
from ..live.logbook import Logbook
from ..live.mqtt import Publisher
from ..live.network import Trust
from ..live.recordings import Recordings
from ..live.source import Pass
from ..live.sources import Sources, unwatchable
from ..live.status import CONNECTED, ENDED, Status
from ..live.together import passes
from ..methods import AUTO, AnyMethod, resolve_method
from ..output.destinations import check_output_folder
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.walk import Walk

GOOD_NEWS = (CONNECTED, ENDED)
"""The codes of the notices that are no warning."""
JOURNAL_SUFFIX = ".watched"
"""Beside the gallery, a file with this ending notes how far each folder has been read."""

_GALLERY_CHECK = 2.0
_GALLERY_RETRY = 0.5
"""Seconds."""


@dataclass(frozen=True, kw_only=True)
class Watching:
    """What to watch and what to do with each pass. `gaitpipe.watch` describes the fields."""

    sources: Sequence[str] = field(default=(), repr=False)
    setups: Mapping[str, Setup] = field(default_factory=dict)
    method: AnyMethod = AUTO
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    top: int = 3
    log_days: float | None = None
    keep: Path | None = None
    keep_days: float = DEFAULT_DAYS
    keep_pictures: bool = False
    since: datetime | None = None
    trust: Sequence[str] = ()
    mqtt: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        _ = self.retention
        if self.keep_pictures and self.keep is None:
            raise GaitpipeError("Pictures are kept beside kept walks. Give a folder to keep them in.")

    @property
    def retention(self) -> Retention:
        return Retention(DEFAULT_DAYS if self.log_days is None else self.log_days, self.keep, self.keep_days)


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


class Watch:
    """Mistakes in the arguments are raised as it is made, before any source is opened."""

    def __init__(self, watching: Watching, gallery: Path, pipeline: Pipeline) -> None:
        if not (watching.sources or watching.setups):
            raise GaitpipeError("There is nothing to watch. Give a camera or a folder.", "bad_source")
        trust = Trust(watching.trust)
        self._sources = Sources(
            pipeline=pipeline,
            setups=watching.setups,
            journal=gallery.with_name(gallery.name + JOURNAL_SUFFIX),
            since=watching.since and watching.since.astimezone(),
            trust=trust,
            portraits=watching.keep_pictures,
        ).parse(*watching.sources)
        if watching.keep is not None:
            check_output_folder(watching.keep)
        self.broker = (
            Publisher(watching.mqtt, trust, gallery, lambda: self.cameras) if watching.mqtt else None
        )
        self.gallery = Status("")
        """Whether passes can be named and logged."""
        self._book = Logbook(
            gallery,
            resolve_method(watching.method),
            false_match_rate=watching.false_match_rate,
            top=watching.top,
            retention=watching.retention,
            # Forgetting the option for one run must not cut a longer log short.
            cameras=[] if watching.log_days is None else [source.name for source in self._sources],
        )
        self._next_check = -math.inf

    @property
    def cameras(self) -> list[Camera]:
        return [camera for source in self._sources for camera in source.cameras]

    def check_something_is_there(self) -> None:
        """A missing folder is waited for, but one with nothing beside it is more likely a slip of the pen."""
        missing = [
            each for each in self._sources if isinstance(each, Recordings) and not each.folder.is_dir()
        ]
        if len(missing) == len(self._sources):
            raise unwatchable(str(missing[0].folder))

    def run(self, stop: threading.Event | None = None) -> Generator[Event | Notice, None, None]:
        """Yield an event for each pass, until every source has ended or `stop` is set.

        A folder's pass counts as reported only once the next item is asked for.
        """
        stop = stop or threading.Event()
        with self.broker or nullcontext(), closing(passes(self._sources, stop)) as found:
            for each in found:
                yield from self._news()
                while each and not (event := self._answer(each)):
                    yield from self._news()
                    if stop.wait(_GALLERY_RETRY):
                        return
                if each and event:
                    yield event
                    each.dealt_with.set()
            yield from self._news()

    def _answer(self, found: Pass) -> Event | None:
        """Return None if the pass must wait for the gallery."""
        camera, walk = found.camera, found.walk
        movement = camera.directions.get(walk.direction)
        try:
            result = self._book.name(walk)
            if not (logged := self._log(found, result, movement)):
                # Its person may have been erased in that instant.
                result = self._book.name(walk)
        except GaitpipeError as error:
            self._note_away(error)
            return None
        event = Event(camera.name, walk, result, logged.kept if logged else None, movement)
        camera.walks += 1
        if self.broker:
            self.broker.publish(event.record(), live=found.is_live)
        return event

    def _log(
        self, found: Pass, result: Result, movement: str | None, *, keep: bool = True
    ) -> Sighting | None:
        """Neither a full disk nor a read-only gallery may cost an event."""
        try:
            return self._book.enter(
                found.walk,
                result,
                camera=found.camera.name,
                key=found.key,
                picture=found.portrait,
                extras={"movement": movement},
                keep=keep,
            )
        except GaitpipeError as error:
            if error.code in UNAVAILABLE:
                raise
            if keep and error.code == "not_kept":
                found.camera.warn(Notice("not_kept", f"a walk was not kept: {error}"))
                return self._log(found, result, movement, keep=False)
            found.camera.warn(Notice("not_logged", f"a pass was not logged: {error}"))
            return None

    def _news(self) -> Iterator[Notice]:
        if time.monotonic() >= self._next_check:
            self._check_gallery()
            self._next_check = time.monotonic() + _GALLERY_CHECK
        for each in [self.gallery, *self.cameras, *filter(None, [self.broker])]:
            yield from each.news()

    def _check_gallery(self) -> None:
        try:
            if not self._book.prepare():
                self.gallery.warn(Notice("empty_gallery", "nobody is enrolled, so everyone is unknown."))
        except GaitpipeError as error:
            if error.code in UNAVAILABLE:
                self._note_away(error)
                return
            self.gallery.warn(error.reason)
        except Exception as error:
            self.gallery.warn(Notice("crashed", f"preparing the gallery failed ({error!r})."))
        if self.gallery.state.code in UNAVAILABLE:
            self.gallery.set_state(Notice(CONNECTED, "the gallery is back."))

    def _note_away(self, error: GaitpipeError) -> None:
        self.gallery.set_state(Notice(error.code, f"{error} Passes wait until it is back."))
