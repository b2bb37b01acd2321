"""Identify whoever walks past some cameras, for as long as they run."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from pathlib import Path

from ..cameras.camera import Camera
from ..cameras.home_automation.mqtt import Publisher
from ..cameras.inbox import CameraWalk
from ..cameras.sources import Sources
from ..cameras.sources import Watching as Watching
from ..cameras.status import CONNECTED, ENDED
from ..errors import GaitpipeError
from ..pipeline import Pipeline
from ..progress import Notice
from .logbook import Event as Event
from .logbook import Logbook

GOOD_NEWS = (CONNECTED, ENDED)
"""The codes of the notices that are no warning."""

_GALLERY_RETRY = 0.5
"""Seconds between tries to identify a walk, while the gallery is away."""


class Watch:
    """Takes the walks that the sources find, has them identified and logged, and publishes them.

    Mistakes in the arguments are raised as it is made, before any source is opened.
    """

    def __init__(self, watching: Watching, gallery: Path, pipeline: Pipeline) -> None:
        self._sources = Sources(watching, gallery, pipeline)
        self.broker: Publisher | None = None
        if watching.mqtt:
            self.broker = Publisher(watching.mqtt, self._sources.trust, gallery, self._sources)
        self.logbook = Logbook(gallery, watching, self._sources.names)

    @property
    def cameras(self) -> list[Camera]:
        """Those that are known so far. A recorder's folder may come to hold more."""
        return self._sources.cameras

    def check_something_is_there(self) -> None:
        """Raise if every source is a folder that doesn't exist."""
        self._sources.check_something_is_there()

    def run(self, stop: threading.Event | None = None) -> Generator[Event | Notice, None, None]:
        """Yield an event for each walk, until every source has ended or `stop` is set.

        A folder's walk counts as reported only once the next item is asked for.
        """
        stop = stop or threading.Event()
        with self.broker or nullcontext(), closing(self._sources.walks(stop)) as walks:
            for found in walks:
                yield from self._news()
                if found is None:
                    # A folder whose walk can't be logged would wait for ever, and never stop.
                    if stop.is_set() and self._has_waiting_folder():
                        break
                    continue

                while (event := self.logbook.enter(found)) is None:
                    yield from self._news()
                    if stop.wait(_GALLERY_RETRY):
                        return
                yield from self._announce(found, event)
            yield from self._news()
        if self.broker:
            yield from self.broker.news()
        yield from self._log_what_waits()

    def _has_waiting_folder(self) -> bool:
        """Whether a folder waits for a walk that could not be logged."""
        return any(found.mark for found in self.logbook.unlogged)

    def _announce(self, found: CameraWalk, event: Event) -> Iterator[Event]:
        found.camera.walks += 1
        if self.broker:
            self.broker.publish(event.record(), live=found.is_live)
        yield event
        if found not in self.logbook.unlogged:
            found.dealt_with.set()

    def _log_what_waits(self) -> Iterator[Notice]:
        """Try a last time. The next run reads a folder's walks again, but a stream's are lost."""
        try:
            self.logbook.catch_up()
        except GaitpipeError as error:
            lost = [found for found in self.logbook.unlogged if not found.mark]
            if lost:
                problem = f"{len(lost)} of the streams' walks were never logged: {error}"
                yield Notice("not_logged", problem)

    def _news(self) -> Iterator[Notice]:
        """Yield the changes of state and the warnings since the last call."""
        self.logbook.look_after()
        yield from self.logbook.news()
        for camera in self.cameras:
            yield from camera.news()
        if self.broker:
            yield from self.broker.news()
