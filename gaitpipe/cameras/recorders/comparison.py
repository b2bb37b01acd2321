"""Tell from their pictures whether two videos show one view, or even the same footage.

Both are shrunk to thumbnails. Their still backgrounds show whether the view is the same. What moves
in front of the background shows whether the footage is, and by how much it is shifted in time.
"""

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

_Floats = NDArray[np.float32]


class Span(NamedTuple):
    """A stretch of a video, in seconds."""

    start: float
    end: float

    def shifted(self, seconds: float) -> "Span":
        return Span(self.start + seconds, self.end + seconds)


class _Strength(NamedTuple):
    """The least that counts as movement: so many grey levels over the noise, in so many pixels."""

    greys: int
    pixels: int


_THUMBNAIL_SIZE = (64, 48)
"""Every picture is stretched to this, since a camera's streams often differ in shape."""
_BLOCK = 10.0
"""Seconds that are decoded at a time, and compared at most."""

_CLOCK_ERROR = 5.0
"""Seconds by which the names of two streams' files may disagree."""
_SHIFT_STEP = 0.02
"""Seconds between the shifts that are tried."""
_SIMULTANEOUS = 2.0
"""Seconds. No camera begins two different recordings so close together."""
_MARGIN = 3.0
"""Seconds on either side of what is compared, in which the other video may show it instead."""
_UNSURE_ENDS = 1.0
"""Seconds at each end of an overlap that one video may lack, since their names are rounded."""

_OTHER_VIEW_SHARE = 0.1
"""The share of the background in which two views must differ. A burnt-in clock covers less."""
_OTHER_VIEW_GREYS = 0.5
"""By how much a pixel of it must differ, in units of the spread of the greys."""
_OTHER_BRIGHTNESS = 20
"""Grey levels. Two backgrounds whose brightness differs by more are two views."""
_FEATURELESS = 8
"""Grey levels. A background whose greys spread less than this has no features."""
_NOISE = 10
"""Grey levels. A pixel that differs from the background by less has not moved."""
_BUSY_SHARE = 0.1
"""A pixel that moves in more than this share of the frames shows no reliable background."""

_FAINT = _Strength(greys=1, pixels=8)
"""Movement that can just be followed."""
_OBVIOUS = _Strength(greys=20, pixels=20)
"""Movement that no stream of the same camera would miss."""
_FEWEST_MOVING_FRAMES = 3
_MOST_MOVING_FRAMES = 12
"""So many frames with movement are sought in the other video."""
_SAME_MOVEMENT = 0.16
_OTHER_MOVEMENT = 0.2
"""Mismatches. Two encodings of a walk lie below both, and two people on one path above."""


class _Thumbnail(NamedTuple):
    time: float
    picture: Gray


class _Match(NamedTuple):
    mismatch: float
    """From 0 to 1."""
    shift: float
    """The other video's time at this one's time 0."""


@dataclass
class _Thumbnails:
    """The small pictures of a stretch of a video."""

    times: NDArray[np.float64]
    pictures: Gray

    @classmethod
    def of(cls, video: Video, span: Span) -> Self | None:
        """Return None if the video has no frames there that can be read."""
        first_block = int(max(span.start, 0) // _BLOCK)
        end_block = math.ceil(span.end / _BLOCK)
        frames = []
        # Whatever is wrong with the video is reported when it is read.
        with suppress(Exception):
            for number in range(first_block, end_block):
                block = _decode_block(video, number)
                frames += [frame for frame in block if span.start <= frame.time < span.end]
        if not frames:
            return None
        times = np.array([frame.time for frame in frames])
        pictures = np.array([frame.picture for frame in frames])
        return cls(times, pictures)

    @cached_property
    def background(self) -> _Floats:
        background: _Floats = np.median(self.pictures, axis=0).astype(np.float32)
        return background

    @cached_property
    def blurred_background(self) -> _Floats:
        """(pixels,) the background, without the detail in which a camera's streams differ."""
        blurred = cv2.GaussianBlur(self.background, (0, 0), 1)
        return np.asarray(blurred, np.float32).ravel()

    @cached_property
    def is_busy(self) -> NDArray[np.bool_]:
        """(pixels,) whether each often differs from the background."""
        return np.asarray(np.mean(self.movement != 0, axis=0) > _BUSY_SHARE)

    @cached_property
    def movement(self) -> _Floats:
        """(frames, pixels) how much brighter than the background each is, beyond the noise."""
        difference = (self.pictures - self.background).reshape(len(self.times), -1)
        movement: _Floats = difference - np.clip(difference, -_NOISE, _NOISE)
        return movement

    @cached_property
    def movement_ranges(self) -> tuple[_Floats, _Floats]:
        """(frames, pixels) the least and the most movement from each frame to the next."""
        following = np.concatenate([self.movement[1:], self.movement[-1:]])
        return np.minimum(self.movement, following), np.maximum(self.movement, following)

    def moving_frames(self, span: Span, strength: _Strength) -> NDArray[np.intp]:
        """Return the numbers of some frames in which something moves, or none if too few do."""
        moving_pixels = np.count_nonzero(np.abs(self.movement) >= strength.greys, axis=1)
        is_in_span = (span.start <= self.times) & (self.times <= span.end)
        numbers = np.flatnonzero((moving_pixels >= strength.pixels) & is_in_span)
        if len(numbers) < _FEWEST_MOVING_FRAMES:
            return numbers[:0]
        step = math.ceil(len(numbers) / _MOST_MOVING_FRAMES)
        return numbers[::step]


def show_one_view(one: Video, other: Video) -> bool:
    """Whether two videos of different times begin with the same background."""
    beginning = Span(0, _BLOCK)
    ours = _Thumbnails.of(one, beginning)
    theirs = _Thumbnails.of(other, beginning)
    return ours is not None and theirs is not None and _is_one_view(ours, theirs)


def are_two_cameras(video: Video, overlap: Overlap, moment: float = 0) -> bool | None:
    """Whether overlapping videos show different things from a moment on. None if unclear."""
    first_shared = max(-overlap.shift, 0)
    start = max(moment, first_shared)
    end = start + _BLOCK
    decoded = Span(start - _MARGIN, end)
    ours = _Thumbnails.of(video, decoded)
    theirs = _Thumbnails.of(overlap.video, decoded.shifted(overlap.shift))
    if ours is None or theirs is None:
        return None
    if not _is_one_view(ours, theirs):
        return True

    # In the dark, any two cameras look alike.
    is_featureless = _spread(ours.background) < _FEATURELESS
    if is_featureless and not ours.movement.any() and not theirs.movement.any():
        return None

    # One camera's numbered videos may only seem to overlap, as when each is named after its end.
    differ_only_in_numbers = video.clues.names == overlap.video.clues.names
    if differ_only_in_numbers and abs(overlap.shift) > _SIMULTANEOUS:
        return False

    last_shared = min(ours.times[-1], theirs.times[-1] - overlap.shift)
    compared = Span(
        start=max(start, first_shared + _UNSURE_ENDS),
        end=min(end - _MARGIN, last_shared - _UNSURE_ENDS),
    )
    match = _best_match(ours, theirs, compared, overlap.shift, _OBVIOUS)
    return match is not None and match.mismatch > _OTHER_MOVEMENT


def measure_shift(video: Video, span: Span, overlap: Overlap) -> float | None:
    """Return the other video's true shift, or None unless it shows what moves in this span."""
    decoded = Span(span.start - _CLOCK_ERROR, span.end + _CLOCK_ERROR)
    ours = _Thumbnails.of(video, decoded)
    theirs = _Thumbnails.of(overlap.video, decoded.shifted(overlap.shift))
    if ours is None or theirs is None or not _is_one_view(ours, theirs):
        return None
    match = _best_match(ours, theirs, span, overlap.shift, _FAINT)
    if match is not None and match.mismatch < _SAME_MOVEMENT:
        return match.shift
    return None


def _is_one_view(ours: _Thumbnails, theirs: _Thumbnails) -> bool:
    """Whether two backgrounds are alike.

    Only what stays still in both counts, since somebody may be in view throughout a short stretch.
    """
    is_still = ~(ours.is_busy | theirs.is_busy)
    if is_still.mean() < _OTHER_VIEW_SHARE:
        return True
    our_greys = ours.blurred_background[is_still]
    their_greys = theirs.blurred_background[is_still]
    if abs(np.median(our_greys) - np.median(their_greys)) > _OTHER_BRIGHTNESS:
        return False
    differs = np.abs(_standardised(our_greys) - _standardised(their_greys)) > _OTHER_VIEW_GREYS
    return bool(differs.sum() < _OTHER_VIEW_SHARE * is_still.size)


def _standardised(greys: _Floats) -> _Floats:
    spread = max(_spread(greys), _FEATURELESS)
    return np.asarray((greys - np.median(greys)) / spread, np.float32)


def _spread(greys: _Floats) -> float:
    """Estimate a standard deviation, ignoring the few greys of a burnt-in text or a lamp."""
    darker, lighter = np.percentile(greys, [16, 84])
    return float(lighter - darker) / 2


def _best_match(
    ours: _Thumbnails, theirs: _Thumbnails, span: Span, guess: float, strength: _Strength
) -> _Match | None:
    """Return the shift near `guess` at which the movements are most alike, if anything moves.

    It is sought from both sides, since the slower stream lacks some of the faster one's frames.
    """
    matches = []
    our_frames = ours.moving_frames(span, strength)
    if len(our_frames):
        matches.append(_find_frames(ours, our_frames, theirs, guess))
    their_frames = theirs.moving_frames(span.shifted(guess), strength)
    if len(their_frames):
        reverse = _find_frames(theirs, their_frames, ours, -guess)
        matches.append(_Match(reverse.mismatch, -reverse.shift))
    return min(matches, default=None)


def _find_frames(
    ours: _Thumbnails, frames: NDArray[np.intp], theirs: _Thumbnails, guess: float
) -> _Match:
    """Return the shift near `guess` at which the other video best shows these frames of ours."""
    shifts = guess + np.arange(-_CLOCK_ERROR, _CLOCK_ERROR, _SHIFT_STEP)
    mismatches = [_mismatches(ours, frame, theirs, shifts) for frame in frames]
    # By the median, the other video may begin or end during the movement, but must hold half of it.
    typical = np.median(mismatches, axis=0)
    return _Match(float(typical.min()), float(shifts[typical.argmin()]))


def _mismatches(
    ours: _Thumbnails, frame: int, theirs: _Thumbnails, shifts: NDArray[np.float64]
) -> _Floats:
    """Return how unlike one frame's movement the other video's is at each shift, from 0 to 1.

    Streams seldom have their frames at the same moments, so anything between two frames fits.
    """
    movement = ours.movement[frame]
    least, most = theirs.movement_ranges
    closest = np.clip(movement, least, most)
    difference = np.abs(closest - movement).sum(axis=1)
    total = np.abs(closest).sum(axis=1) + np.abs(movement).sum()
    by_their_frame = difference / total

    times = ours.times[frame] + shifts
    their_frames = np.maximum(np.searchsorted(theirs.times, times, side="right") - 1, 0)
    is_covered = (theirs.times[0] - _SHIFT_STEP <= times) & (
        times <= theirs.times[-1] + _SHIFT_STEP
    )
    return np.where(is_covered, by_their_frame[their_frames], 1).astype(np.float32)


@lru_cache(maxsize=32)
def _decode_block(video: Video, number: int) -> list[_Thumbnail]:
    """Decode one block of a video. It is cached, to be compared with every other camera's."""
    start = number * _BLOCK
    shrink = once_for_repeats(_shrunk)
    thumbnails = []
    for frame in open_footage(video.path, threads=1, skip=start, analysed=Framing()):
        if frame.time >= start + _BLOCK:
            break
        if frame.time >= start:
            thumbnails.append(_Thumbnail(frame.time, shrink(frame.picture)))
    return thumbnails


def _shrunk(picture: Gray) -> Gray:
    return cv2.resize(picture, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
