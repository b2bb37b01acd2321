"""Pictures and videos of walks."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
from PIL import Image

from ..reports.annotate import Tag
from ..reports.pictures import HIGHLIGHT, shown_index
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk

_VIDEO_SIDE = 640
"""The longer side of a walk's video, in pixels."""
_VIDEO_SECONDS = 6
"""A video shows the middle of a longer walk, which bounds the frames that wait in memory."""
_VIDEO_RATE = 30
_MARGIN = 0.3
"""Seconds shown before and after the walk."""


def jpeg(picture: Gray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=85)
    return file.getvalue()


class Excerpt:
    """The frames of one walk, made small, with the walker outlined. A name drawn in could go out of date."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self._shown_time = float(walk.times[shown_index(walk)])
        self.start = max(walk.start - _MARGIN, self._shown_time - _VIDEO_SECONDS / 2)
        self.end = min(walk.end + _MARGIN, self._shown_time + _VIDEO_SECONDS / 2)
        self.frames: list[DecodedFrame] = []
        """Timed from `start`."""
        self._tag: Tag | None = None

    def add(self, frame: DecodedFrame) -> None:
        time = frame.time - self.start
        if time < len(self.frames) / _VIDEO_RATE:
            return
        height, width = frame.picture.shape[:2]
        zoom = _VIDEO_SIDE / max(height, width)
        # H.264 for browsers needs an even size.
        size = 2 * max(round(width * zoom / 2), 1), 2 * max(round(height * zoom / 2), 1)
        interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        picture = cv2.resize(frame.picture, size, interpolation=interpolation)
        self._tag = self._tag or Tag(replace(self.walk, boxes=self.walk.boxes * zoom), HIGHLIGHT)
        self._tag.draw(picture, frame.time)
        self.frames.append(DecodedFrame(time, picture))

    def poster(self) -> Gray:
        return min(self.frames, key=lambda frame: abs(self.start + frame.time - self._shown_time)).picture


def excerpts(walks: Iterable[Walk], footage: Iterable[DecodedFrame]) -> Iterator[Excerpt]:
    """Yield each walk's excerpt once it is whole, in one pass through the footage."""
    unfinished = [Excerpt(walk) for walk in walks]
    for frame in footage:
        for excerpt in [each for each in unfinished if frame.time >= each.start]:
            excerpt.add(frame)
            if frame.time >= excerpt.end:
                unfinished.remove(excerpt)
                yield excerpt
        if not unfinished:
            break
    yield from (excerpt for excerpt in unfinished if excerpt.frames)
