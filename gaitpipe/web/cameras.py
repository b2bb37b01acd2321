"""Watch the cameras in the background."""

import logging
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

from ..errors import GaitpipeError
from ..live.source import CameraNotice
from ..live.sources import parse_sources
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.reason import Reason
from ..usecases.watch import Event, watch

_WARNINGS_SHOWN = 5
_OUTAGES = {"disconnected", "stalled", "ended"}

_log = logging.getLogger(__name__)


class Cameras:
    def __init__(
        self, sources: Sequence[str], gallery: Path, pipeline: Pipeline, *, keep: Path | None
    ) -> None:
        self.problems: dict[str, Reason | None] = {}
        """For each camera, what keeps it from being watched."""
        self.warnings: list[Reason] = []
        """The latest notices of anything else, such as a walker whose feet were out of frame."""
        self._stop = threading.Event()
        self._thread = None
        if sources:
            self.problems = {source.name: None for source in parse_sources(sources, journal=gallery)}
            events = watch(sources, gallery, pipeline=pipeline, keep=keep, stop=self._stop)
            self._thread = threading.Thread(target=self._follow, args=(events,))
            self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _follow(self, events: Generator[Event | Notice, None, None]) -> None:
        try:
            with closing(events):
                for event in events:
                    self._note(event)
        except Exception as error:
            if not isinstance(error, GaitpipeError):
                _log.exception("Watching failed")
            problem = Reason("stopped", f"Watching has stopped, and needs gaitpipe to be restarted: {error}")
            self.problems = dict.fromkeys(self.problems, problem)

    def _note(self, event: Event | Notice) -> None:
        if isinstance(event, Event):
            self.problems[event.camera] = None
        elif isinstance(event, CameraNotice) and event.code in {"connected", *_OUTAGES}:
            self.problems[event.camera] = (
                Reason(event.code, event.message) if event.code in _OUTAGES else None
            )
        else:
            warning = Reason(event.code, f"At {datetime.now():%H:%M on %d %b}: {event.message}")
            self.warnings = [warning, *self.warnings][:_WARNINGS_SHOWN]
