"""Tiny footage of a moving block, and a pipeline that takes each crossing for a walk at almost no cost."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from gaitpipe.live.sources import parse_sources
from gaitpipe.live.together import findings
from gaitpipe.pipeline import Pipeline
from gaitpipe.progress import Notice
from gaitpipe.stages.walk import Walk
from tests.gaitpipe.fakes import made_up_walk, wait_until
from tests.stages.decode.clips import write_video

CROSSING = 30
"""Frames."""


def empty(count, *, width=96):
    return [np.full((64, width), 90, np.uint8) for _ in range(count)]


def crossing(*, width=96):
    pictures = empty(CROSSING, width=width)
    for index, picture in enumerate(pictures):
        picture[16:48, 2 * index : 2 * index + 16] = 240
    return pictures


def one_pass():
    return empty(10) + crossing() + empty(20)


def record(path, pictures, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, pictures, options={"preset": "ultrafast", "g": "10", "crf": "10"}, **settings)


@dataclass(frozen=True, kw_only=True)
class BlockPipeline(Pipeline):
    def stream(self, footage, diagnostics=None):
        times, size = [], None
        for time, picture in footage:
            if self.on_frame:
                self.on_frame(time)
            if picture.max() > 200:
                times, size = [*times, time], picture.shape[::-1]
            elif times and time - times[-1] > 0.2:
                yield from self._walk(times, size, footage)
                times = []
        yield from self._walk(times, size, footage)

    def _walk(self, times, size, footage):
        if len(times) > 5:
            walk = made_up_walk(frames=len(times), picture_size=size)
            yield self._noted(replace(walk, times=np.array(times)), footage)


class Log:
    """Collects what a generator yields on another thread."""

    def __init__(self):
        self.items, self.error = [], None

    def of(self, kind):
        if self.error:
            raise self.error
        return [item for item in list(self.items) if isinstance(item, kind)]

    @property
    def walks(self):
        return self.of(Walk)

    @property
    def codes(self):
        return [notice.code for notice in self.of(Notice)]

    def wait_for(self, count, kind=Walk):
        wait_until(lambda: len(self.of(kind)) >= count)
        return self.of(kind)

    def wait_for_notice(self, code, count=1):
        wait_until(lambda: self.codes.count(code) >= count)


@contextmanager
def logged(work):
    """Run `work(stop)` until the block ends."""
    log, stop = Log(), threading.Event()

    def collect():
        try:
            for item in work(stop):
                log.items.append(item)
        except Exception as error:
            log.error = error

    thread = threading.Thread(target=collect)
    thread.start()
    try:
        yield log
    finally:
        stop.set()
        thread.join()
    if log.error:
        raise log.error


def watching(*texts, journal=None, pipeline=None):
    sources = parse_sources(list(map(str, texts)), journal=journal)
    pipeline = pipeline or BlockPipeline(threads=1)
    return logged(lambda stop: (found[1] for found in findings(sources, pipeline, stop) if found))
