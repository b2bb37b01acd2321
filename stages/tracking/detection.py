"""What is kept of a body once its frame is gone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..frame import Body, Frame
from ..geometry import Box

TALLEST_MASK = 128
"""Pixels: twice a silhouette."""

Cut = Literal["side", "head", "feet"]


@dataclass(frozen=True)
class Detection:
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
    shades: Floats
    """The greys of the trunk and the legs, relative to the picture's."""
    view: tuple[float, float]
    """The picture's width and height, in the source's pixels."""
    coarseness: float
    """The source's pixels to one that the stages worked on."""

    @classmethod
    def of(cls, body: Body, frame: Frame) -> "Detection":
        box, mask, (height, width) = body.box, body.mask, frame.picture.full.shape
        if len(mask) > TALLEST_MASK:
            size = max(round(mask.shape[1] * TALLEST_MASK / len(mask)), 1), TALLEST_MASK
            mask = cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
        trunk = mask[: len(mask) // 2 + 1].sum(axis=0, dtype=np.float32) + 1e-3
        x = box.left + box.width * float(trunk @ (np.arange(len(trunk)) + 0.5) / trunk.sum()) / len(trunk)
        (a, b, c), (d, e, f), _ = frame.to_scene.tolist()
        place = box.mapped(a, b * box.middle[1] + c, d * x + f + (e - a) * box.top).mapped(frame.scale)
        cut, contact = _at_an_edge(body, width, height)
        return cls(
            time=frame.time,
            box=frame.in_source(box),
            mask=mask,
            place=place,
            x=place.left + (x - box.left) * a * frame.scale,
            cut=cut,
            nearly_whole=contact < 0.09,
            crowding=body.crowding,
            shades=_shades(body, frame),
            view=(width * frame.scale, height * frame.scale),
            coarseness=frame.scale,
        )


def duration(detections: Sequence[Detection]) -> float:
    return detections[-1].time - detections[0].time if detections else 0


def _at_an_edge(body: Body, width: int, height: int) -> tuple[Cut | None, float]:
    """The edge that the body touches most, and along what share of the body's height."""
    box, mask = body.box, body.mask
    pixel = box.height / len(mask)
    # A mask has a faint rim, and the refiner stops a pixel short of the edge.
    slack = max(1.6 * pixel, 0.6)
    edges: tuple[tuple[Cut, float, Gray], ...] = (
        ("head", box.top, mask),
        ("feet", height - box.bottom, mask[::-1]),
        ("side", box.left, mask.T),
        ("side", width - box.right, mask.T[::-1]),
    )
    contacts = [
        (name, float((inward[: int((slack - room) / pixel) + 1] > 127).sum(axis=1).max() / len(mask)))
        for name, room, inward in edges
        if room < slack
    ]
    touching = [contact for contact in contacts if contact[1] > 0.02]
    return max(touching, key=lambda contact: contact[1], default=(None, 0))


def _shades(body: Body, frame: Frame) -> Floats:
    small = frame.picture.small
    patch = small[body.box.mapped(1 / frame.picture.shrink).window()]
    if frame.background is None or not patch.size:
        return np.zeros(2)
    patch = cv2.resize(patch, body.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
    solid, waist = body.mask & 128, len(patch) // 2
    halves = [cv2.mean(patch[half], solid[half])[0] for half in (slice(waist + 1), slice(waist, None))]
    scene = cv2.mean(frame.background.small[::4])[0] + 1
    return np.array([half / scene for half in halves])
