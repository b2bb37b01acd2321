"""Tell from their pictures whether two videos show one view, or even the same footage."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ...stages.arrays import Gray
from ...stages.decode import open_footage
from ...stages.decode.framing import Framing
from ...stages.decode.sampling import once_for_repeats
from .video import Video
from .video_index import Overlap

_SIZE = (64, 48)
"""Every picture is stretched to this, since a camera's streams often differ in shape."""
_BLOCK = 10.0
"""Seconds that are decoded at a time, and compared at most."""
_CLOCK_ERROR = 5.0
"""Seconds by which the names of two streams' files may be at odds."""
_AT_ONCE = 2.0
"""Seconds. No camera begins two different recordings so close together."""
_AROUND = 3.0
"""Seconds on either side of what is compared, in which the other video may show it instead."""
_AT_THE_ENDS = 1.0
"""Seconds of an overlap that only one of the videos may hold, since their names are rounded."""
_OTHER_VIEW = 0.1
"""The share of the scene that must differ. A burnt-in clock covers less."""
_OTHER_LIGHT = 20
"""Grey levels by which the brightness of two views must differ."""
_FLAT = 8
"""A scene whose greys spread less than this has no features."""
_NOISE = 10
"""A pixel that differs from the scene by less has not moved."""
_OFTEN = 0.1
"""Of the frames."""
_FAINT = (1, 8)
"""Movement that can be followed: so many grey levels over the noise, in so many pixels."""
_PLAIN = (20, 20)
"""Movement that no stream of the same camera would miss."""
_PROBES, _FEWEST_PROBES = 12, 3
"""Frames with movement that are sought in the other video."""
_LAG_STEP = 0.02
_SAME_MOVEMENT, _OTHER_MOVEMENT = 0.16, 0.2
"""Mismatches. Two encodings of a walk lie below both, and two people on one path above."""

_Floats = NDArray[np.float32]
_Span = tuple[float, float]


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
    def blurred(self) -> _Floats:
        """(pixels,) the scene, without the detail in which a camera's streams differ."""
        return np.asarray(cv2.GaussianBlur(self.scene, (0, 0), 1), np.float32).ravel()

    @cached_property
    def is_busy(self) -> NDArray[np.bool_]:
        """(pixels,) whether each often differs from the scene."""
        return np.asarray(np.mean(self.movement != 0, axis=0) > _OFTEN)

    @cached_property
    def movement(self) -> _Floats:
        """(frames, pixels) how much brighter than the scene each is, beyond the noise."""
        difference = (self.pictures - self.scene).reshape(len(self.times), -1)
        movement: _Floats = difference - np.clip(difference, -_NOISE, _NOISE)
        return movement

    @cached_property
    def movement_ranges(self) -> tuple[_Floats, _Floats]:
        """(frames, pixels) the least and the most movement from each frame to the next."""
        following = np.concatenate([self.movement[1:], self.movement[-1:]])
        return np.minimum(self.movement, following), np.maximum(self.movement, following)

    def probes(self, span: _Span, strength: tuple[int, int]) -> NDArray[np.intp]:
        """Return the numbers of some frames in which something moves, or none if too few do."""
        greys, pixels = strength
        moves = np.count_nonzero(np.abs(self.movement) >= greys, axis=1) >= pixels
        moving = np.flatnonzero(moves & (span[0] <= self.times) & (self.times <= span[1]))
        if len(moving) < _FEWEST_PROBES:
            return moving[:0]
        return moving[:: math.ceil(len(moving) / _PROBES)]


class _Match(NamedTuple):
    mismatch: float
    """From 0 to 1."""
    shift: float


def show_one_view(one: Video, other: Video) -> bool:
    """Whether two videos of different times begin in the same scene."""
    own, others = _Strip.of(one, 0, _BLOCK), _Strip.of(other, 0, _BLOCK)
    return own is not None and others is not None and _is_one_view(own, others)


def are_two_cameras(video: Video, overlap: Overlap, moment: float = 0) -> bool | None:
    """Whether overlapping videos show different things from a moment on. None if unclear."""
    other, shift = overlap
    first_shared = max(-shift, 0)
    start = max(moment, first_shared)
    end = start + _BLOCK
    own = _Strip.of(video, start - _AROUND, end)
    others = _Strip.of(other, start - _AROUND + shift, end + shift)
    if own is None or others is None:
        return None
    if not _is_one_view(own, others):
        return True
    # In the dark, any two cameras look alike.
    if _spread(own.scene) < _FLAT and not (own.movement.any() or others.movement.any()):
        return None
    # One camera's numbered videos may only seem to overlap, as when each is named after its end.
    if abs(shift) > _AT_ONCE and video.clues.names == other.clues.names:
        return False
    last_shared = min(own.times[-1], others.times[-1] - shift)
    span = max(start, first_shared + _AT_THE_ENDS), min(end - _AROUND, last_shared - _AT_THE_ENDS)
    match = _best_match(own, others, span, shift, _PLAIN)
    return match is not None and match.mismatch > _OTHER_MOVEMENT


def shift_of(video: Video, span: _Span, overlap: Overlap) -> float | None:
    """Return the true shift of the other video, if it shows what moves in this span."""
    start, end = span[0] - _CLOCK_ERROR, span[1] + _CLOCK_ERROR
    own = _Strip.of(video, start, end)
    others = _Strip.of(overlap.video, start + overlap.shift, end + overlap.shift)
    if own is None or others is None or not _is_one_view(own, others):
        return None
    match = _best_match(own, others, span, overlap.shift, _FAINT)
    return match.shift if match and match.mismatch < _SAME_MOVEMENT else None


def _is_one_view(one: _Strip, other: _Strip) -> bool:
    """Only what stays still in both counts, since somebody may fill a short strip throughout."""
    is_still = ~(one.is_busy | other.is_busy)
    if is_still.mean() < _OTHER_VIEW:
        return True
    own, others = one.blurred[is_still], other.blurred[is_still]
    if abs(np.median(own) - np.median(others)) > _OTHER_LIGHT:
        return False
    differs = np.abs(_standardised(own) - _standardised(others)) > 0.5
    return bool(differs.sum() < _OTHER_VIEW * is_still.size)


def _standardised(greys: _Floats) -> _Floats:
    return np.asarray((greys - np.median(greys)) / max(_spread(greys), _FLAT), np.float32)


def _spread(greys: _Floats) -> float:
    """Like a standard deviation, but without the few greys of a burnt-in text or a lamp."""
    darker, lighter = np.percentile(greys, [16, 84])
    return float(lighter - darker) / 2


def _best_match(
    own: _Strip, other: _Strip, span: _Span, guess: float, strength: tuple[int, int]
) -> _Match | None:
    """Return the shift near `guess` at which the movements are most alike, if anything moves.

    It is sought from both sides, since the slower stream lacks some of the faster one's frames.
    """
    forth = _seek(own, own.probes(span, strength), other, guess)
    back = _seek(other, other.probes((span[0] + guess, span[1] + guess), strength), own, -guess)
    back = back and _Match(back.mismatch, -back.shift)
    return min(filter(None, [forth, back]), default=None)


def _seek(own: _Strip, probes: NDArray[np.intp], other: _Strip, guess: float) -> _Match | None:
    if not len(probes):
        return None
    shifts = guess + np.arange(-_CLOCK_ERROR, _CLOCK_ERROR, _LAG_STEP)
    # The other video may begin or end during the movement, but must hold half of it.
    typical = np.median([_mismatches(own, probe, other, shifts) for probe in probes], axis=0)
    return _Match(float(typical.min()), float(shifts[typical.argmin()]))


def _mismatches(own: _Strip, probe: int, other: _Strip, shifts: NDArray[np.float64]) -> _Floats:
    """For each shift, from 0 to 1, how unlike one frame's movement the other strip's then is.

    Streams seldom have their frames at the same moments, so anything between two frames fits.
    """
    movement = own.movement[probe]
    closest = np.clip(movement, *other.movement_ranges)
    apart = np.abs(closest - movement).sum(axis=1)
    by_frame = apart / (np.abs(closest).sum(axis=1) + np.abs(movement).sum())
    times = own.times[probe] + shifts
    previous = np.maximum(np.searchsorted(other.times, times, side="right") - 1, 0)
    is_held = (other.times[0] - _LAG_STEP <= times) & (times <= other.times[-1] + _LAG_STEP)
    return np.where(is_held, by_frame[previous], 1).astype(np.float32)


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
