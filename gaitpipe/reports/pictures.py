"""Small pictures of a walk, and of the frames that it came from."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from PIL import Image

from ..inputs import Clip
from ..pipeline import Pipeline
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame, UnreadableError
from ..stages.frame import Frame
from ..stages.gait.refusal import Refusal
from ..stages.geometry import Box, halve, scaling, warp
from ..stages.templates.ellipses import key_poses, seven_ellipses
from ..stages.templates.gei import GaitEnergyImage
from ..stages.walk import Walk

Subject = TypeVar("Subject", bound=Walk | Refusal)
AnyFrame = TypeVar("AnyFrame", bound=DecodedFrame | Frame)

CLOSE_UP = (160, 120)
"""Rows and columns."""
OVERVIEW = (240, 432)
"""The most rows and columns."""
HIGHLIGHT = (255, 176, 32)
LOOP_FRAMES = 20
_SHEET_GAP = 2
_SHEET_GREY = 64
_FEWEST_SHEET_COLUMNS = 12
_CLOSE_UP_ROOM = 1.2
"""A close-up shows this many times its box's size."""
_ENLARGEMENT = 8
_ELLIPSE_COLOURS = {"head": (123, 224, 166), "front": HIGHLIGHT, "back": (92, 200, 255)}
_ENCODINGS = {
    "JPEG": {"quality": 85},
    "PNG": {"compress_level": 3},
    "WEBP": {"quality": 70, "method": 2},
}


class Moment(NamedTuple):
    """A time in a clip, and where the body is then."""

    time: float
    box: Box


def encoded(picture: Gray, kind: str = "JPEG", *, lossless: bool = False) -> bytes:
    """Return a grey or RGB picture as a file's content. Only WEBP has the choice of `lossless`."""
    file = io.BytesIO()
    Image.fromarray(picture).save(file, kind, lossless=lossless, **_ENCODINGS[kind])
    return file.getvalue()


def energy_image(walk: Walk) -> Gray:
    """The walk's mean silhouette, as a picture."""
    samples = GaitEnergyImage()(walk)
    image: Gray = (255 * samples[0]).round().astype(np.uint8)
    return image


def enlarged(silhouette: Gray) -> Gray:
    """Large enough to print, with each of its pixels still a square."""
    return cv2.resize(
        silhouette, None, fx=_ENLARGEMENT, fy=_ENLARGEMENT, interpolation=cv2.INTER_NEAREST
    )


def shown_poses(walk: Walk) -> list[Gray]:
    """The silhouettes of the walk's middle step, with the feet apart and together."""
    steps = key_poses(walk.silhouettes, walk.phase)
    return list(steps[len(steps) // 2])


def ellipse_picture(pose: Gray) -> Gray:
    """A silhouette, enlarged and in RGB, with its seven ellipses."""
    picture = cv2.cvtColor(enlarged(pose // 2), cv2.COLOR_GRAY2RGB)
    for region, ellipse in seven_ellipses(pose).items():
        centre = _ENLARGEMENT * ellipse.x, _ENLARGEMENT * ellipse.y
        size = 2 * _ENLARGEMENT * ellipse.minor, 2 * _ENLARGEMENT * ellipse.major
        side, _, _ = region.partition(" ")
        colour = _ELLIPSE_COLOURS[side]
        cv2.ellipse(picture, (centre, size, math.degrees(ellipse.angle)), colour, 4, cv2.LINE_AA)
    return picture


def likest(image: Gray, others: Iterable[Gray]) -> Gray | None:
    """Return the one of `others` that differs least from `image`, or None if there are none."""
    signed = image.astype(int)
    return min(others, key=lambda other: np.square(other - signed).sum(), default=None)


def contact_sheet(silhouettes: Gray) -> Gray:
    """All the silhouettes, in reading order."""
    count, height, width = silhouettes.shape
    columns = min(count, max(_FEWEST_SHEET_COLUMNS, math.isqrt(count)))
    rows = math.ceil(count / columns)
    shape = (rows * columns, height + _SHEET_GAP, width + _SHEET_GAP)
    tiles = np.full(shape, _SHEET_GREY, np.uint8)
    tiles[:count, :height, :width] = silhouettes
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])
    return sheet[:-_SHEET_GAP, :-_SHEET_GAP]


def loop_strip(walk: Walk) -> Gray:
    """`LOOP_FRAMES` silhouettes side by side: the walk's middle cycle, which plays as a loop."""
    wanted_phases = np.median(walk.phase) - 0.5 + np.arange(LOOP_FRAMES) / LOOP_FRAMES
    cycles_apart = np.abs(walk.phase - wanted_phases[:, None])
    pose_error = np.abs(cycles_apart - cycles_apart.round())
    # Where the middle cycle has a gap, the same pose of another cycle stands in, at a small cost.
    misfit = pose_error + 0.03 * cycles_apart
    return np.hstack(list(walk.silhouettes[misfit.argmin(axis=1)]))


def shown_index(walk: Walk) -> int:
    """The frame that stands for a walk: a double support near its middle."""
    steps = 2 * walk.phase
    from_double_support = np.abs(steps - steps.round())
    from_middle = np.abs(walk.phase - np.median(walk.phase))
    return int(np.argmin(from_double_support + 0.2 * from_middle))


def close_up(picture: Gray, box: Box) -> Gray:
    """The surroundings of `box`, which takes the same place in every close-up."""
    rows, columns = CLOSE_UP
    # Warping alone would skip pixels of a large picture, so it is halved first.
    while box.height > 1.5 * rows and min(picture.shape) >= 2:
        picture = halve(picture)
        box = box.mapped(0.5)
    zoom = _CLOSE_UP_ROOM * max(box.height / rows, box.width / columns)
    x, y = box.middle
    left = x - zoom * columns / 2
    top = y - zoom * rows / 2
    return warp(picture, scaling(zoom, left, top), CLOSE_UP, outside=0)


def colour_frames(clip: Clip, pipeline: Pipeline) -> Iterator[DecodedFrame]:
    """Yield a clip's frames in colour. Stored walks and masks have no scene, and give none."""
    if clip.is_stored_walk:
        return
    # The outcome of an unreadable clip says so already.
    with suppress(UnreadableError):
        footage = pipeline.open(clip.path, colour=True)
        if not footage.is_masks:
            yield from footage


def shown_moment(subject: Walk | Refusal) -> Moment:
    """Return when it is seen best, and where it is then."""
    if isinstance(subject, Refusal):
        return Moment(subject.moment, Box(*subject.box))
    index = shown_index(subject)
    return Moment(float(subject.times[index]), Box(*subject.boxes[index].tolist()))


def shown_frames(
    subjects: Iterable[Subject], frames: Iterable[AnyFrame]
) -> Iterator[tuple[Subject, AnyFrame, Box]]:
    """Yield each with the frame and box of its `shown_moment`. No later frame is read."""
    moments = {subject: shown_moment(subject) for subject in subjects}
    if not moments:
        return
    # The next one that is due is at the end.
    waiting = sorted(moments, key=lambda subject: -moments[subject].time)
    for frame in frames:
        while waiting and frame.time >= moments[waiting[-1]].time:
            subject = waiting.pop()
            yield subject, frame, moments[subject].box
        if not waiting:
            return


def scene_pictures(
    subjects: Iterable[Subject], footage: Iterable[DecodedFrame]
) -> dict[Subject, Gray]:
    """Return an `overview` of each walk or refusal that the footage reaches."""
    return {
        subject: overview(frame.picture, box)
        for subject, frame, box in shown_frames(subjects, footage)
    }


def refusal_pictures(
    refusals: Sequence[Refusal], footage: Iterable[DecodedFrame]
) -> list[tuple[Refusal | None, Gray]]:
    """The pictures that show why a clip has no walk. Without a refusal, that is its first frame."""
    if not refusals:
        return [(None, overview(frame.picture)) for frame in islice(footage, 1)]
    pictures = scene_pictures(refusals, footage)
    return [(refusal, pictures[refusal]) for refusal in refusals if refusal in pictures]


def overview(picture: Gray, box: Box | None = None) -> Gray:
    """The whole picture at a handy size, in RGB, with `box` marked."""
    most_rows, most_columns = OVERVIEW
    zoom = min(most_rows / picture.shape[0], most_columns / picture.shape[1])
    picture = zoomed(picture, zoom)
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    if box is not None:
        box = box.mapped(zoom).grown(2, 2)
        height, width = picture.shape[:2]
        corners = [(box.left, box.top), (box.right, box.bottom)]
        # The whole line stays inside the picture.
        top_left, bottom_right = np.clip(corners, 1, (width - 2, height - 2)).astype(int).tolist()
        cv2.rectangle(picture, top_left, bottom_right, HIGHLIGHT, 2)
    return picture


def zoomed(picture: Gray, zoom: float) -> Gray:
    height, width = picture.shape[:2]
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
