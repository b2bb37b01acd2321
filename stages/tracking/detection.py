"""What is kept of a body once its frame is gone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..appearance.backdrop import unmoved_scene
from ..appearance.outfit import Swatch, swatch_of
from ..arrays import Floats, Gray
from ..frame import Body, Frame
from ..geometry import Box
from ..segment.contrast import contrasts
from ..segment.edges import GRAZE, Cut, edge_contact

TALLEST_MASK = 128
"""Pixels. At twice a silhouette's height, a mask loses nothing that is used and stays small."""
NEAREST = 3
"""Body heights: about the least distance from which a camera sees a walker whole.

Someone who comes closer grows at the rate of their speed over their distance. So this distance
turns a body's growth into a rough speed.
"""


@dataclass(frozen=True)
class Detection:
    """One body in one frame."""

    time: float
    box: Box
    """In the source's pixels."""
    mask: Gray
    place: Box
    """The box in the scene, where the camera's own movement doesn't show."""
    x: float
    """The trunk's column in the scene. It moves steadily, while the box's sides follow the feet."""
    cut: Cut | None
    """Which edge of the picture hides a part of the body."""
    nearly_whole: bool
    """Whether nothing touches the edge, or so little that it may be only a toe or the crown."""
    crowding: float
    """From 0 to 1: how likely the refiner finds it to be several people who overlap."""
    company: float
    """The area of any dog, pram or trolley right beside it, over its own."""
    contrasts: tuple[float, float]
    """From 0 to 1: how well its upper and its lower half stand out from the scene."""
    in_weather: bool
    shades: Floats
    """The greys of the trunk and the legs, relative to the picture's."""
    swatch: Swatch | None
    """A few of its pixels, from which the outfit is summed up."""
    scene: Gray | None
    """The empty scene, which many frames share. None if the camera has moved since learning it."""
    view: tuple[float, float]
    """The width and height of what the camera sees, in the source's pixels."""
    picture_size: tuple[int, int]
    """The same with any black bars: the picture that `box` lies in."""
    coarseness: float
    """The source's pixels to one that the stages worked on."""

    @classmethod
    def of(cls, body: Body, frame: Frame) -> "Detection":
        mask = _at_most_tallest(body.mask)
        trunk = body.box.left + body.box.width * _trunk_column(mask)
        place, x = _in_scene(body.box, trunk, frame)
        contact = edge_contact(body, frame.picture.full.shape)
        rows, columns = frame.picture.full.shape
        view_width = columns * frame.scale
        view_height = rows * frame.scale
        side_bar, top_bar = frame.origin
        return cls(
            time=frame.time,
            box=frame.in_source(body.box),
            mask=mask,
            place=place,
            x=x,
            cut=contact.edge,
            nearly_whole=contact.length < GRAZE,
            crowding=body.crowding,
            company=body.company,
            contrasts=contrasts(body, frame),
            in_weather=frame.in_weather,
            shades=_shades(body, frame),
            swatch=swatch_of(body, frame),
            scene=unmoved_scene(frame),
            view=(view_width, view_height),
            picture_size=(round(view_width + 2 * side_bar), round(view_height + 2 * top_bar)),
            coarseness=frame.scale,
        )

    @cached_property
    def area(self) -> float:
        """The body's own area, in square pixels of the scene."""
        return cv2.mean(self.mask)[0] / 255 * self.place.area


def times_of(detections: Sequence[Detection]) -> Floats:
    return np.array([detection.time for detection in detections])


def duration(detections: Sequence[Detection]) -> float:
    """Return the seconds from the first detection to the last, or 0 if there are none."""
    return detections[-1].time - detections[0].time if detections else 0


def between(detections: Sequence[Detection], start: float, end: float) -> list[Detection]:
    """Return the detections from one time to another, both included."""
    return [detection for detection in detections if start <= detection.time <= end]


def _at_most_tallest(mask: Gray) -> Gray:
    height, width = mask.shape
    if height <= TALLEST_MASK:
        return mask
    new_width = max(round(width * TALLEST_MASK / height), 1)
    return cv2.resize(mask, (new_width, TALLEST_MASK), interpolation=cv2.INTER_AREA)


def _in_scene(box: Box, trunk: float, frame: Frame) -> tuple[Box, float]:
    """Undo the camera's movement in a body's box and its trunk's column, in the source's pixels."""
    zoom, x_per_row, x_shift = frame.to_scene[0].tolist()
    y_per_column, y_zoom, y_shift = frame.to_scene[1].tolist()
    # A box can't turn with the camera, so it is shifted by as much as the turn moves the body.
    _, waist = box.middle
    across = x_per_row * waist + x_shift
    down = y_per_column * trunk + y_shift + (y_zoom - zoom) * box.top
    place = box.mapped(zoom, across, down).mapped(frame.scale)
    return place, place.left + (trunk - box.left) * zoom * frame.scale


def _trunk_column(mask: Gray) -> float:
    """Return the centroid of the mask's upper half, as a share of its width."""
    mass = mask[: len(mask) // 2 + 1].sum(axis=0, dtype=np.int32)
    total = int(mass.sum())
    if not total:
        return 1 / 2
    column = int(mass @ np.arange(len(mass))) / total
    return (column + 1 / 2) / len(mass)


def _shades(body: Body, frame: Frame) -> Floats:
    """Return the mean greys of a body's upper and lower half, each over that of the scene."""
    patch = frame.picture.small[body.box.mapped(1 / frame.picture.shrink).window()]
    if frame.background is None or not patch.size:
        return np.zeros(2)
    height, width = body.mask.shape
    patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_NEAREST)
    solid = body.mask & 128
    waist = height // 2
    upper = cv2.mean(patch[: waist + 1], solid[: waist + 1])[0]
    lower = cv2.mean(patch[waist:], solid[waist:])[0]
    scene = cv2.mean(frame.background.small[::16])[0] + 1
    return np.array([upper / scene, lower / scene])
