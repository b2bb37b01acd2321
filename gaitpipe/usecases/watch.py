"""Identify whoever walks past some cameras, for as long as they run."""

import math
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ..batch import AnyPath
from ..errors import GaitpipeError
from ..gallery import DEFAULT_DAYS, Retention
from ..identification import DEFAULT_FALSE_MATCH_RATE, Result
from ..live.logbook import Logbook
from ..live.source import Source
from ..live.sources import parse_sources
from ..live.together import findings
from ..methods import AUTO, Method, resolve_method
from ..output.destinations import check_output_folder
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.background.rolling import LIVE_LOOK_AHEAD
from ..stages.gait.reasons import NOT_WALKING
from ..stages.gait.refusal import Refusal
from ..stages.walk import Walk

GOOD_NEWS = ("connected", "ended")
"""The codes of the notices that are no warning."""
JOURNAL_SUFFIX = ".watched"
"""Beside the gallery, a file with this ending notes how far each folder has been read."""

_GALLERY_CHECK = 2.0
_REPEAT_AFTER = 3600.0
"""Seconds before the same warning about the same camera is given again."""
_SHORTEST_PASS = 1.0
"""Seconds. Anything briefer that gives no walk is not worth a warning."""


@dataclass(frozen=True)
class Event:
    """One pass of one person."""

    camera: str
    walk: Walk
    result: Result
    kept: Path | None = None
    """The walk's file, if walks are kept."""

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        return self.result.record() | {"camera": self.camera, "kept": self.kept and str(self.kept)}


def watch(
    sources: Sequence[str],
    gallery: AnyPath,
    *,
    pipeline: Pipeline | None = None,
    method: Method | str = AUTO,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    top: int = 3,
    keep: AnyPath | None = None,
    keep_days: float = DEFAULT_DAYS,
    stop: threading.Event | None = None,
) -> Generator[Event | Notice, None, None]:
    """Yield an event for each pass, until every source has ended or `stop` is set.

    Mistakes in the arguments are raised by the call itself, before any source is opened.

    Args:
        sources: RTSP or HTTP addresses, camera devices, folders or `-`, each with an optional `NAME=`.
        keep: A folder in which to keep each walk for `keep_days`. By default nothing is kept.
    """
    gallery, pipeline = Path(gallery), pipeline or Pipeline()
    if pipeline.start or pipeline.end is not None:
        raise GaitpipeError("A start or an end can't be set for a live source. Leave them out.")
    opened = parse_sources(sources, journal=gallery.with_name(gallery.name + JOURNAL_SUFFIX))
    if keep is not None:
        check_output_folder(Path(keep))
    retention = Retention(keep=None if keep is None else Path(keep), keep_days=keep_days)
    method = resolve_method(method) if isinstance(method, str) else method
    book = Logbook(gallery, method, false_match_rate=false_match_rate, top=top, retention=retention)
    # Each source has a thread already, and only on that thread does it know which frames have been analysed.
    live = replace(pipeline, look_ahead=min(pipeline.look_ahead, LIVE_LOOK_AHEAD), threads=1)
    return _Watch(opened, book).run(live, stop)


class _Watch:
    def __init__(self, sources: list[Source], book: Logbook) -> None:
        self._sources, self._book = sources, book
        self._due: dict[tuple[str, ...], float] = {}

    def run(self, pipeline: Pipeline, stop: threading.Event | None) -> Generator[Event | Notice, None, None]:
        yield from self._keep_house()
        with closing(findings(self._sources, pipeline, stop)) as found:
            for item in found:
                match item:
                    case (source, Walk() as walk):
                        yield from self._answer(source, walk)
                    case (source, Refusal() as refusal):
                        if refusal.code not in NOT_WALKING and refusal.end - refusal.start >= _SHORTEST_PASS:
                            notice = source.notice("unusable_pass", f"a pass gave no walk: {refusal.reason}")
                            yield from self._seldom(notice, source.name, refusal.code)
                    case (_, Notice() as notice):
                        yield notice
                yield from self._keep_house()

    def _answer(self, source: Source, walk: Walk) -> Iterator[Event | Notice]:
        """Neither a full disk nor a read-only gallery may cost an event."""
        result, kept = self._book.name(walk), None
        try:
            logged = self._book.enter(walk, result, camera=source.name)
            kept = logged.kept if logged else None
        except GaitpipeError as error:
            yield from self._seldom(source.notice("not_kept", f"a walk was not kept: {error}"))
        yield Event(source.name, walk, result, kept)

    def _keep_house(self) -> Iterator[Notice]:
        try:
            if self._is_due(_GALLERY_CHECK, "gallery") and not self._book.prepare():
                yield from self._seldom(
                    Notice("empty_gallery", "nobody is enrolled, so everyone is unknown.")
                )
        except GaitpipeError as error:
            yield from self._seldom(Notice(error.code, str(error)))

    def _seldom(self, notice: Notice, *subject: str) -> list[Notice]:
        return [notice] if self._is_due(_REPEAT_AFTER, notice.code, *subject) else []

    def _is_due(self, interval: float, *task: str) -> bool:
        now = time.monotonic()
        if now < self._due.get(task, -math.inf):
            return False
        self._due[task] = now + interval
        return True
