"""The calls that sort a camera's recordings by person, and watch it live."""

import threading
from collections.abc import Iterator, Sequence
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Unpack

from ..batch import AnyPath, Inputs, Runner
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO, AnyMethod
from ..pipeline import Pipeline
from ..usecases.group import Grouped
from ..usecases.group import group as run_group
from ..usecases.watch import GOOD_NEWS, Event, Watch, Watching
from . import Reading, results

_DEFAULT_PIPELINE = Pipeline()


def group(
    inputs: Inputs, out: AnyPath, *, scenes: bool = False, **reading: Unpack[Reading]
) -> list[Grouped]:
    """Sort unlabelled walks into a folder for each person under `out`, with a page that shows them.

    Args:
        scenes: Show each group's first walkers in a frame of the video on that page.
    """
    work = run_group(inputs, out, Runner(**reading), scenes=scenes)
    return list(results(work))


def watch(
    sources: AnyPath | Sequence[AnyPath],
    gallery: AnyPath,
    *,
    method: AnyMethod = AUTO,
    top: int = 3,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    log_days: float | None = None,
    keep_days: float | None = None,
    keep_pictures: bool = False,
    since: datetime | None = None,
    trust: Sequence[AnyPath] = (),
    mqtt: str | None = None,
    pipeline: Pipeline = _DEFAULT_PIPELINE,
    stop: threading.Event | None = None,
) -> Iterator[Event]:
    """Yield an event for each walk that a camera sees.

    It goes on until every source has ended, `stop` is set or the caller leaves the loop.

    Args:
        sources: RTSP or HTTP addresses, camera devices, folders or `-`. Each may follow `NAME=`.
        log_days: How long the gallery keeps these cameras' events, earlier ones too. With 0 it
            keeps none. By default it keeps new ones for 7 days.
        keep_days: Likewise for their walks, which Review can learn from. By default it keeps no
            new ones.
        keep_pictures: Keep a picture of the walker with each kept walk.
        since: Skip what a folder holds from before this time.
        trust: Certificates to accept of a camera or broker, as PEM files or SHA-256 fingerprints.
        mqtt: The address of a broker to publish to.
    """
    if isinstance(sources, str | PathLike):
        sources = [sources]
    watching = Watching(
        sources=[fspath(source) for source in sources],
        method=method,
        false_match_rate=false_match_rate,
        top=top,
        log_days=log_days,
        keep_days=keep_days,
        keep_pictures=keep_pictures,
        since=since,
        trust=[fspath(each) for each in trust],
        mqtt=mqtt,
    )
    cameras = Watch(watching, Path(gallery), pipeline)
    cameras.check_something_is_there()
    return results(cameras.run(stop), quiet={"damaged", *GOOD_NEWS})
