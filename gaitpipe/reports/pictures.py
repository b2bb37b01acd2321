"""Small pictures of a walk, and of the frames that it came from."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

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
_ENLARGEMENT = 8
_ELLIPSE_COLOURS = {"head": (123, 224, 166), "front": HIGHLIGHT, "back": (92, 200, 255)}
_ENCODINGS = {
    "JPEG": {"quality": 85},
    "PNG": {"compress_level": 3},
    "WEBP": {"quality": 70, "method": 2},
}


def encoded(picture: Gray, kind: str = "JPEG", *, lossless: bool = False) -> bytes:
    """A uint8 picture, grey or RGB, as a file's content. Only WEBP has the choice to be `lossless`."""
    Image.fromarray(picture).save(file := io.BytesIO(), kind, lossless=lossless, **_ENCODINGS[kind])
    return file.getvalue()


def energy_image(walk: Walk) -> Gray:
    image: Gray = (255 * GaitEnergyImage()(walk)[0]).round().astype(np.uint8)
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
        colour = _ELLIPSE_COLOURS[region.split()[0]]
        cv2.ellipse(picture, (centre, size, math.degrees(ellipse.angle)), colour, 4, cv2.LINE_AA)
    return picture


def likest(image: Gray, others: Iterable[Gray]) -> Gray | None:
    return min(others, key=lambda other: np.square(other - image.astype(int)).sum(), default=None)


def contact_sheet(silhouettes: Gray) -> Gray:
    """All the silhouettes, in reading order."""
    count, height, width = silhouettes.shape
    columns = min(count, max(12, math.isqrt(count)))
    rows = math.ceil(count / columns)
    tiles = np.full((rows * columns, height + _SHEET_GAP, width + _SHEET_GAP), 64, np.uint8)
    tiles[:count, :height, :width] = silhouettes
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])
    return sheet[:-_SHEET_GAP, :-_SHEET_GAP]


def loop_strip(walk: Walk) -> Gray:
    """`LOOP_FRAMES` silhouettes side by side: the cycle in the middle of the walk, which plays as a loop."""
    wanted = np.median(walk.phase) - 0.5 + np.arange(LOOP_FRAMES) / LOOP_FRAMES
    apart = np.abs(walk.phase - wanted[:, None])
    # Where that cycle has a gap, the same pose of another cycle stands in.
    misfit = np.abs(apart - apart.round()) + 0.03 * apart
    return np.hstack(list(walk.silhouettes[misfit.argmin(axis=1)]))


def shown_index(walk: Walk) -> int:
    """The frame that stands for a walk: a double support near its middle."""
    misfit = np.abs(2 * walk.phase - (2 * walk.phase).round())
    return int(np.argmin(misfit + 0.2 * np.abs(walk.phase - np.median(walk.phase))))


def close_up(picture: Gray, box: Box) -> Gray:
    """The surroundings of `box`, which takes the same place in every close-up."""
    while box.height > 1.5 * CLOSE_UP[0] and min(picture.shape) >= 2:
        picture, box = halve(picture), box.mapped(0.5)
    (rows, columns), (x, y) = CLOSE_UP, box.middle
    zoom = 1.2 * max(box.height / rows, box.width / columns)
    return warp(
        picture, scaling(zoom, x - zoom * columns / 2, y - zoom * rows / 2), CLOSE_UP, outside=0
    )


def colour_frames(clip: Clip, pipeline: Pipeline) -> Iterator[DecodedFrame]:
    """Stored walks and masks have no scene to show. The outcome of an unreadable clip says so already."""
    with suppress(UnreadableError):
        if (
            not clip.is_stored_walk
            and not (footage := pipeline.open(clip.path, colour=True)).is_masks
        ):
            yield from footage


def shown_moment(subject: Walk | Refusal) -> tuple[float, Box]:
    """When it is seen best, and where it is then."""
    if isinstance(subject, Refusal):
        return subject.moment, Box(*subject.box)
    index = shown_index(subject)
    return float(subject.times[index]), Box(*subject.boxes[index].tolist())


def shown_frames(
    subjects: Iterable[Subject], frames: Iterable[AnyFrame]
) -> Iterator[tuple[Subject, AnyFrame, Box]]:
    """Yield each with the frame and the box of its `shown_moment`, reading no further than the last."""
    moments = [(*shown_moment(subject), subject) for subject in subjects]
    waiting, frames = sorted(moments, key=lambda moment: -moment[0]), iter(frames)
    while waiting and (frame := next(frames, None)):
        while waiting and frame.time >= waiting[-1][0]:
            _, box, subject = waiting.pop()
            yield subject, frame, box


def scene_pictures(
    subjects: Iterable[Subject], footage: Iterable[DecodedFrame]
) -> dict[Subject, Gray]:
    return {
        subject: overview(frame.picture, box)
        for subject, frame, box in shown_frames(subjects, footage)
    }


def refusal_pictures(
    refusals: Sequence[Refusal], footage: Iterable[DecodedFrame]
) -> list[tuple[Refusal | None, Gray]]:
    """The pictures that show why a clip has no walk. If nothing was refused, that is its first."""
    if not refusals:
        return [(None, overview(frame.picture)) for frame in islice(footage, 1)]
    pictures = scene_pictures(refusals, footage)
    return [(refusal, pictures[refusal]) for refusal in refusals if refusal in pictures]


def overview(picture: Gray, box: Box | None = None) -> Gray:
    """The whole picture at a handy size, in RGB, with `box` marked."""
    zoom = min(OVERVIEW[0] / picture.shape[0], OVERVIEW[1] / picture.shape[1])
    picture = zoomed(picture, zoom)
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    if box is not None:
        box = box.mapped(zoom).grown(2, 2)
        inside = picture.shape[1] - 2, picture.shape[0] - 2
        corners = np.clip([(box.left, box.top), (box.right, box.bottom)], 1, inside).astype(int)
        cv2.rectangle(picture, corners[0].tolist(), corners[1].tolist(), HIGHLIGHT, 2)
    return picture


def zoomed(picture: Gray, zoom: float) -> Gray:
    size = max(round(picture.shape[1] * zoom), 1), max(round(picture.shape[0] * zoom), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
