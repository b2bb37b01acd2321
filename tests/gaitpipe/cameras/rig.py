"""Tiny footage of a moving block, and a cheap pipeline that takes each crossing for a walk."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gaitpipe.cameras.sources import Sources
from gaitpipe.gallery import Gallery
from gaitpipe.pipeline import Pipeline
from gaitpipe.progress import Notice
from gaitpipe.stages.gait.reasons import too_short
from gaitpipe.stages.gait.refusal import Refusal
from gaitpipe.stages.walk import Walk
from gaitpipe.usecases.watch import Event, Watch, Watching
from tests.gaitpipe.fakes import made_up_walk, wait_until
from tests.stages.decode.clips import write_video

CROSSING = 30
"""Frames."""


def empty(count, *, width=96):
    return [np.full((64, width), 90, np.uint8) for _ in range(count)]


def crossing(*, width=96, top=16):
    pictures = empty(CROSSING, width=width)
    for index, picture in enumerate(pictures):
        picture[top : top + 32, 2 * index : 2 * index + 16] = 240
    return pictures


def one_walk(**settings):
    """Return 60 frames, in which the block crosses from 0.4 s on."""
    return empty(10) + crossing(**settings) + empty(20)


def record(path, pictures, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(
        path, pictures, options={"preset": "ultrafast", "g": "10", "crf": "10"}, **settings
    )


def put(path, pictures):
    """Record a video under a hidden name, so that it appears only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return record(path.with_name(f".{path.name}"), pictures).replace(path)


@dataclass(frozen=True, kw_only=True)
class BlockPipeline(Pipeline):
    """A crossing of fewer than `least` frames is refused as too short."""

    least: int = 6

    def stream(self, footage, diagnostics=None):
        seen = {}  # The block's box, by time.
        size = None
        for time, picture, _ in footage:
            if self.on_frame:
                self.on_frame(time)
            if seen and time - max(seen) > 0.2:
                yield self._judge(seen, size, footage)
                seen = {}
            size = picture.shape[::-1]
            if picture.max() > 200:
                seen[time] = cv2.boundingRect((picture > 200).astype(np.uint8))
        if seen:
            yield self._judge(seen, size, footage)

    def _judge(self, seen, size, footage):
        times = np.array(list(seen))
        boxes = np.array(list(seen.values()), float)
        if len(seen) < self.least:
            return Refusal(too_short(np.ptp(times)), times[0], times[-1], times[0], tuple(boxes[0]))
        walk = made_up_walk(
            frames=len(seen), picture_size=size, mirrored=bool(boxes[-1, 0] < boxes[0, 0])
        )
        recorded = footage.recorded.isoformat() if footage.recorded else ""
        return replace(walk, times=times, boxes=boxes, recorded=recorded)


class Log:
    """Collects what a generator yields on another thread."""

    def __init__(self):
        self.items = []
        self.error = None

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
        return [notice for notice in self.of(Notice) if notice.code == code][count - 1]

    def wait_for_frame_after(self, seconds):
        def has_come():
            frame = self.cameras()[0].latest
            return frame is not None and frame.time > seconds

        wait_until(has_come)

    def wait_for_state(self, code, camera=0):
        wait_until(lambda: self.cameras()[camera].state.code == code)


@contextmanager
def logged(work):
    """Run `work(stop)` until the block ends."""
    log = Log()
    stop = threading.Event()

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


def deal_with(found, journal):
    """Mark a walk as read, as logging it would."""
    if found.mark:
        with Gallery.open(journal) as gallery, gallery.writing_journal() as notes:
            found.mark.write(notes)
    found.dealt_with.set()


@contextmanager
def watching(*texts, journal=None, pipeline=None, **settings):
    """Run the sources without naming anyone. The log gets their walks and notices."""
    if journal:
        Gallery.create_or_open(journal).close()
    sources = Sources(
        Watching(sources=list(map(str, texts)), **settings), journal, pipeline or BlockPipeline()
    )

    def news():
        for camera in sources.cameras:
            yield from camera.news()

    def work(stop):
        for found in sources.walks(stop):
            yield from news()
            if found:
                yield found
                yield found.walk
                deal_with(found, journal)
        yield from news()

    with logged(work) as log:
        log.cameras = lambda: sources.cameras
        yield log


@dataclass(frozen=True, kw_only=True)
class RealWalkPipeline(BlockPipeline):
    """Each crossing of the block stands for one real walk."""

    walk: Walk

    def stream(self, footage):
        for found in super().stream(footage):
            times = np.linspace(found.start, found.end, len(self.walk.times))
            boxes = found.boxes[np.searchsorted(found.times, times - 1e-9)]
            yield replace(
                self.walk, times=times, boxes=boxes, picture_size=(96, 64), recorded=found.recorded
            )


class Hall:
    """A folder called "door", past which one enrolled person walks whenever asked."""

    def __init__(self, folder, gallery, walk):
        self.folder = folder
        self.gallery = gallery
        self.pipeline = RealWalkPipeline(walk=walk)

    @contextmanager
    def watching(self, **options):
        self.watch = Watch(
            Watching(sources=[f"door={self.folder}"], **options), self.gallery, self.pipeline
        )
        with logged(self.watch.run) as self.log:
            wait_until(lambda: self.watch.cameras[0].state.code == "connected")
            yield self.log

    def film(self, name=None):
        number = len(list(self.folder.iterdir()))
        put(self.folder / (name or f"{number}.mp4"), one_walk())

    def next_event(self, name=None):
        count = len(self.log.of(Event))
        self.film(name)
        return self.log.wait_for(count + 1, Event)[-1]
