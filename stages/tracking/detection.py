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

Someone who comes closer grows at their speed over their distance, so this turns growth into a rough speed.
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
    """In the scene: the trunk's column, which moves steadily while the box's sides follow the feet."""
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
    scene: Gray | None
    """The empty scene, which many frames share. None if the camera has moved since it was learnt."""
    view: tuple[float, float]
    """The width and height of what the camera sees, in the source's pixels."""
    picture_size: tuple[int, int]
    """The same with any black bars: the picture that `box` lies in."""
    coarseness: float
    """The source's pixels to one that the stages worked on."""

    @classmethod
    def of(cls, body: Body, frame: Frame) -> "Detection":
        box, mask, (height, width) = body.box, body.mask, frame.picture.full.shape
        if len(mask) > TALLEST_MASK:
            size = max(round(mask.shape[1] * TALLEST_MASK / len(mask)), 1), TALLEST_MASK
            mask = cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
        x = box.left + box.width * _trunk_column(mask)
        (a, b, c), (d, e, f), _ = frame.to_scene.tolist()
        place = box.mapped(a, b * box.middle[1] + c, d * x + f + (e - a) * box.top).mapped(
            frame.scale
        )
        cut, contact = edge_contact(body, (height, width))
        view = width * frame.scale, height * frame.scale
        return cls(
            time=frame.time,
            box=frame.in_source(box),
            mask=mask,
            place=place,
            x=place.left + (x - box.left) * a * frame.scale,
            cut=cut,
            nearly_whole=contact < GRAZE,
            crowding=body.crowding,
            company=body.company,
            contrasts=contrasts(body, frame),
            in_weather=frame.in_weather,
            shades=_shades(body, frame),
            swatch=swatch_of(body, frame),
            scene=unmoved_scene(frame),
            view=view,
            picture_size=(
                round(view[0] + 2 * frame.origin[0]),
                round(view[1] + 2 * frame.origin[1]),
            ),
            coarseness=frame.scale,
        )

    @cached_property
    def area(self) -> float:
        """The body's own, in square pixels of the scene."""
        return cv2.mean(self.mask)[0] / 255 * self.place.area


def times_of(detections: Sequence[Detection]) -> Floats:
    return np.array([detection.time for detection in detections])


def duration(detections: Sequence[Detection]) -> float:
    return detections[-1].time - detections[0].time if detections else 0


def _trunk_column(mask: Gray) -> float:
    """The centroid of the mask's upper half, as a share of its width."""
    trunk = mask[: len(mask) // 2 + 1].sum(axis=0, dtype=np.int32)
    total = int(trunk.sum())
    return (int(trunk @ np.arange(len(trunk))) / total + 1 / 2) / len(trunk) if total else 1 / 2


def _shades(body: Body, frame: Frame) -> Floats:
    small = frame.picture.small
    patch = small[body.box.mapped(1 / frame.picture.shrink).window()]
    if frame.background is None or not patch.size:
        return np.zeros(2)
    patch = cv2.resize(patch, body.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
    solid, waist = body.mask & 128, len(patch) // 2
    halves = [
        cv2.mean(patch[half], solid[half])[0] for half in (slice(waist + 1), slice(waist, None))
    ]
    scene = cv2.mean(frame.background.small[::16])[0] + 1
    return np.array([half / scene for half in halves])
