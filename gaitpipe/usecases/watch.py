"""Identify whoever walks past some cameras, for as long as they run."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from pathlib import Path

from ..cameras.home_automation.mqtt import Publisher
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
"""Seconds."""


class Watch(Sources):
    """Mistakes in the arguments are raised as it is made, before any source is opened."""

    def __init__(self, watching: Watching, gallery: Path, pipeline: Pipeline) -> None:
        super().__init__(watching, gallery, pipeline)
        self.broker = None
        if watching.mqtt:
            self.broker = Publisher(watching.mqtt, self._trust, gallery, self)
        self.logbook = Logbook(gallery, watching, self.names)

    def run(self, stop: threading.Event | None = None) -> Generator[Event | Notice, None, None]:
        """Yield an event for each pass, until every source has ended or `stop` is set.

        A folder's pass counts as reported only once the next item is asked for.
        """
        stop = stop or threading.Event()
        with self.broker or nullcontext(), closing(self.passes(stop)) as found:
            for each in found:
                yield from self._news()
                # A folder would wait for its unlogged pass for ever.
                if (
                    each is None
                    and stop.is_set()
                    and any(one.mark for one in self.logbook.unlogged)
                ):
                    break
                if each is None:
                    continue
                while not (event := self.logbook.enter(each)):
                    yield from self._news()
                    if stop.wait(_GALLERY_RETRY):
                        return
                each.camera.walks += 1
                if self.broker:
                    self.broker.publish(event.record(), live=each.is_live)
                yield event
                if each not in self.logbook.unlogged:
                    each.dealt_with.set()
            yield from self._news()
        if self.broker:
            yield from self.broker.news()
        yield from self._last_try()

    def _last_try(self) -> Iterator[Notice]:
        try:
            self.logbook.catch_up()
        except GaitpipeError as error:
            lost = sum(not each.mark for each in self.logbook.unlogged)
            if lost:
                yield Notice(
                    "not_logged", f"{lost} of the streams' passes were never logged: {error}"
                )

    def _news(self) -> Iterator[Notice]:
        self.logbook.look_after()
        for each in [self.logbook, *self.cameras, *filter(None, [self.broker])]:
            yield from each.news()
