"""Tell from their pictures whether two videos show one view, and whether they are the same footage."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ..stages.arrays import Gray
from ..stages.decode import open_footage
from ..stages.decode.framing import Framing
from ..stages.decode.sampling import once_for_repeats
from .catalogue import Overlap
from .video import Video

_SIZE = (64, 48)
"""Every picture is stretched to this, as a camera's second stream often is to a shape of its own."""
_BLOCK = 10.0
"""Seconds that are decoded at a time, and compared at most."""
_CLOCK_ERROR = 5.0
"""Seconds by which the names of two streams' files may be at odds."""
_AT_ONCE = 2.0
"""Seconds. No camera begins two different recordings so close together."""
_OTHER_VIEW = 0.1
"""The share of the scene that must differ. A burnt-in clock or somebody standing still covers less."""
_OTHER_LIGHT = 20
_FLAT, _NOISE = 8, 10
"""Grey levels: between the means of two views, the least spread of a scene, and what is no movement."""
_LEAST_MOVING = 8
"""Pixels."""
_PROBES, _FEWEST_PROBES = 12, 3
"""Frames with movement that are sought in the other video."""
_LAG_STEP = 0.02
_SAME_MOVEMENT = 0.28
"""Two encodings of a walk differ by less, and two walks along one path by more."""

_Floats = NDArray[np.float32]


@dataclass
class _Strip:
    """Small pictures of a part of a video."""

    times: NDArray[np.float64]
    pictures: Gray

    @classmethod
    def of(cls, video: Video, start: float, end: float) -> Self | None:
        numbers = range(int(max(start, 0) // _BLOCK), math.ceil(end / _BLOCK))
        frames = []
        # Whatever is wrong with the video is told when it is read.
        with suppress(Exception):
            for number in numbers:
                frames += [each for each in _block(video, number) if start <= each[0] < end]
        if not frames:
            return None
        times, pictures = zip(*frames, strict=True)
        return cls(np.array(times), np.array(pictures))

    @cached_property
    def scene(self) -> _Floats:
        scene: _Floats = np.median(self.pictures, axis=0).astype(np.float32)
        return scene

    @cached_property
    def movement(self) -> _Floats:
        """(frames, pixels) how much brighter than the scene each is, beyond the noise."""
        difference = (self.pictures - self.scene).reshape(len(self.times), -1)
        movement: _Floats = difference - np.clip(difference, -_NOISE, _NOISE)
        return movement

    def moving(self, start: float = -math.inf, end: float = math.inf) -> NDArray[np.intp]:
        """Return the numbers of the frames between two times in which something moves."""
        moves = np.count_nonzero(self.movement, axis=1) >= _LEAST_MOVING
        return np.flatnonzero(moves & (start <= self.times) & (self.times <= end))

    @property
    def interval(self) -> float:
        return float(np.ptp(self.times)) / len(self.times)


def show_one_view(one: Video, other: Video) -> bool:
    """Whether two videos of different times begin in the same scene."""
    own, others = _Strip.of(one, 0, _BLOCK), _Strip.of(other, 0, _BLOCK)
    return own is not None and others is not None and _is_one_view(own, others)


def are_two_cameras(video: Video, overlap: Overlap) -> bool | None:
    """Whether overlapping videos show different things. None if either can't be read."""
    start = max(-overlap.shift, 0)
    own = _Strip.of(video, start, start + _BLOCK)
    others = _Strip.of(overlap.video, start + overlap.shift, start + overlap.shift + _BLOCK)
    if own is None or others is None:
        return None
    if not _is_one_view(own, others):
        return True
    if abs(overlap.shift) > _AT_ONCE:
        return False
    # The ends are left out, since only one of the videos may hold them.
    end = min(own.times[-1], others.times[-1] - overlap.shift)
    span = start + 1, end - 1
    moves = max(len(own.moving(*span)), len(others.moving(*(each + overlap.shift for each in span))))
    return moves >= _FEWEST_PROBES and _best_shift(own, others, span, overlap.shift) is None


def shift_of(video: Video, span: tuple[float, float], overlap: Overlap) -> float | None:
    """If the other video shows what moves in this span, return its true time at the first's time 0."""
    start, end = span[0] - _CLOCK_ERROR, span[1] + _CLOCK_ERROR
    own = _Strip.of(video, start, end)
    others = _Strip.of(overlap.video, start + overlap.shift, end + overlap.shift)
    if own is None or others is None or not _is_one_view(own, others):
        return None
    return _best_shift(own, others, span, overlap.shift)


def _is_one_view(one: _Strip, other: _Strip) -> bool:
    if abs(one.scene.mean() - other.scene.mean()) > _OTHER_LIGHT:
        return False
    differs = np.abs(_standardised(one.scene) - _standardised(other.scene)) > 0.5
    return bool(differs.mean() < _OTHER_VIEW)


def _standardised(scene: _Floats) -> _Floats:
    blurred = cv2.GaussianBlur(scene, (0, 0), 1)
    return np.asarray((blurred - blurred.mean()) / max(blurred.std(), _FLAT), np.float32)


def _best_shift(own: _Strip, other: _Strip, span: tuple[float, float], guess: float) -> float | None:
    """Return the shift near `guess` at which the same things move in both, if there is one."""
    # Each frame of the slower stream has its like in the faster, but not the other way round.
    if other.interval > 1.2 * own.interval:
        shift = _best_shift(other, own, (span[0] + guess, span[1] + guess), -guess)
        return None if shift is None else -shift
    moving = own.moving(*span)
    if len(moving) < _FEWEST_PROBES:
        return None
    probes = moving[:: math.ceil(len(moving) / _PROBES)]
    shifts = guess + np.arange(-_CLOCK_ERROR, _CLOCK_ERROR, _LAG_STEP)
    mismatches = np.array([_mismatches(own, probe, other, shifts) for probe in probes])
    # The other video may begin or end during the movement, but must hold half of it.
    typical = np.median(mismatches, axis=0)
    return float(shifts[typical.argmin()]) if typical.min() < _SAME_MOVEMENT else None


def _mismatches(own: _Strip, probe: int, other: _Strip, shifts: NDArray[np.float64]) -> _Floats:
    """For each shift, from 0 to 1, how unlike one frame's movement the other strip's then is."""
    movement = own.movement[probe]
    apart = np.abs(other.movement - movement).sum(axis=1)
    by_frame = apart / (np.abs(other.movement).sum(axis=1) + np.abs(movement).sum())
    times = own.times[probe] + shifts
    nearest = np.abs(other.times - times[:, None]).argmin(axis=1)
    is_held = (other.times[0] - _LAG_STEP <= times) & (times <= other.times[-1] + _LAG_STEP)
    return np.where(is_held, by_frame[nearest], 1).astype(np.float32)


@lru_cache(maxsize=32)
def _block(video: Video, number: int) -> list[tuple[float, Gray]]:
    """A video is compared with those of all the other cameras, and decoded only once for that."""
    start = number * _BLOCK
    shrink = once_for_repeats(_shrunk)
    frames = []
    for frame in open_footage(video.path, threads=1, skip=start, analysed=Framing()):
        if frame.time >= start + _BLOCK:
            break
        if frame.time >= start:
            frames.append((frame.time, shrink(frame.picture)))
    return frames


def _shrunk(picture: Gray) -> Gray:
    return cv2.resize(picture, _SIZE, interpolation=cv2.INTER_AREA)
