"""The calls that sort a camera's recordings by person, and watch it live."""

import threading
from collections.abc import Iterator, Sequence
from os import PathLike, fspath

from ..batch import AnyPath, Inputs, Runner
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..live.keeping import DEFAULT_DAYS
from ..methods import AUTO, Method
from ..pipeline import Pipeline
from ..progress import Notice
from ..usecases.group import Grouped
from ..usecases.group import group as grouping
from ..usecases.watch import GOOD_NEWS, Event
from ..usecases.watch import watch as watching
from .recognition import _USUAL, _results


def group(
    inputs: Inputs,
    out: AnyPath,
    *,
    scenes: bool = False,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Grouped]:
    """Sort unlabelled walks into a folder for each person under `out`, with a page that shows them.

    Args:
        scenes: Show each group's first walkers in a frame of the video on that page.
    """
    return list(_results(grouping(inputs, out, Runner(pipeline, jobs, scheduler), scenes=scenes)))


def watch(
    sources: AnyPath | Sequence[AnyPath],
    gallery: AnyPath,
    *,
    method: Method | str = AUTO,
    top: int = 3,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    keep: AnyPath | None = None,
    keep_days: float = DEFAULT_DAYS,
    pipeline: Pipeline = _USUAL,
    stop: threading.Event | None = None,
) -> Iterator[Event]:
    """Yield an event for each pass, until every source has ended, `stop` is set or the loop is left.

    Args:
        sources: RTSP or HTTP addresses, camera devices, folders or `-`, each with an optional `NAME=`.
        keep: A folder in which to keep each walk for `keep_days`. By default nothing is kept.
    """
    several = [sources] if isinstance(sources, str | PathLike) else sources
    work = watching(
        [fspath(source) for source in several],
        gallery,
        pipeline=pipeline,
        method=method,
        false_match_rate=false_match_rate,
        top=top,
        keep=keep,
        keep_days=keep_days,
        stop=stop,
    )
    return _results(item for item in work if not (isinstance(item, Notice) and item.code in GOOD_NEWS))
