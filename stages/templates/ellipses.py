"""Seven ellipses on two key poses (Zhang and Liu, 2006)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..walk import Walk
from .phase import nearness

REGIONS = (
    "head",
    "front torso",
    "back torso",
    "front thigh",
    "back thigh",
    "front calf",
    "back calf",
)
MEASURES = ("x", "y", "axis_ratio", "angle", "area")

POSE_SPREAD = 0.04
"""In cycles. A key pose blends the frames about this near to it, which evens out single masks' faults."""


@dataclass(frozen=True, kw_only=True)
class Ellipse:
    """The ellipse with a region's centroid and second moments, in pixels from the top left corner."""

    x: float
    y: float
    major: float
    """Half the long axis."""
    minor: float
    angle: float
    """Radians from the vertical to the long axis, within ±π/2. Positive is clockwise: the top leans right."""
    area: float
    """The region's own, not the ellipse's."""


@dataclass(frozen=True, kw_only=True)
class Ellipses:
    """Seven ellipses fitted to the body with the legs apart, and with the legs together.

    Gives (steps, 2, 36): `pose_features` of each step's `key_poses`.
    """

    def __call__(self, walk: Walk) -> Floats:
        steps = key_poses(walk.silhouettes, walk.phase)
        return np.array([[pose_features(pose) for pose in poses] for poses in steps], np.float32)

    def feature_names(self) -> list[str]:
        """Return a name for each number of a flattened sample, such as `double_front_calf_angle`."""
        of_regions = [
            f"{region.replace(' ', '_')}_{measure}" for region in REGIONS for measure in MEASURES
        ]
        of_a_pose = *of_regions, "centroid_height"
        return [f"{pose}_{name}" for pose in ("double", "single") for name in of_a_pose]


def key_poses(silhouettes: Gray, phase: Floats) -> Gray:
    """Return (steps, 2, height, width): each step's double support (widest), then its single support.

    A step whose single support wasn't seen borrows the nearest one. There is always at least one step.
    """
    doubles, singles = _seen(phase, offset=0), _seen(phase, offset=0.25)
    # Aiming just short of a quarter cycle on prefers the step's own single support to any other.
    partners = singles[np.abs(singles - (doubles[:, np.newaxis] + 0.2)).argmin(axis=1)]
    weights = nearness(
        np.abs(phase - np.stack([doubles, partners], axis=1)[..., np.newaxis]) / POSE_SPREAD
    )
    return np.tensordot(weights, silhouettes, axes=1).round().astype(np.uint8)


def seven_ellipses(silhouette: Gray) -> dict[str, Ellipse]:
    """Return the ellipse of each of the `REGIONS` of a silhouette that faces right."""
    top, bottom = _vertical_extent(silhouette)
    body = fit_ellipse(silhouette)
    neck, knee = top + (body.y - top) / 3, (body.y + bottom) / 2
    height, width = silhouette.shape
    sides = (_between(body.x, width, width), _between(0, body.x, width))
    masks = [_between(top, neck, height)[:, np.newaxis]] + [
        np.outer(_between(upper, lower, height), side)
        for upper, lower in ((neck, body.y), (body.y, knee), (knee, bottom))
        for side in sides
    ]
    return {
        name: fit_ellipse(silhouette * mask, otherwise=(body.x, body.y))
        for name, mask in zip(REGIONS, masks, strict=True)
    }


def pose_features(silhouette: Gray) -> Floats:
    """Return (36,): five numbers for each of the `REGIONS`, then the relative height of the body's centroid.

    The five are x from the body's centroid and y from its top, in body heights; the short axis over the
    long; the angle in half turns; and the share of the body's area.
    """
    top, bottom = _vertical_extent(silhouette)
    height, body = bottom - top, fit_ellipse(silhouette)
    regions = [
        (
            (part.x - body.x) / height,
            (part.y - top) / height,
            part.minor / part.major if part.major else 1,
            part.angle / math.pi,
            part.area / body.area if body.area else 0,
        )
        for part in seven_ellipses(silhouette).values()
    ]
    return np.append(regions, (bottom - body.y) / height)


def fit_ellipse(mask: Gray, *, otherwise: tuple[float, float] = (0, 0)) -> Ellipse:
    """Return the ellipse of a soft `mask` from 0 to 255. An empty mask gives a point at `otherwise`."""
    moments = cv2.moments(mask / 255)
    area = moments["m00"]
    if area < 1e-6:
        return Ellipse(x=otherwise[0], y=otherwise[1], major=0, minor=0, angle=0, area=0)
    xx, xy, yy = (moments[name] / area for name in ("mu20", "mu11", "mu02"))
    mean, difference = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    # A solid ellipse's variance along an axis is a quarter of the half axis squared.
    return Ellipse(
        x=moments["m10"] / area + 0.5,
        y=moments["m01"] / area + 0.5,
        major=2 * math.sqrt(max(mean + difference, 0)),
        minor=2 * math.sqrt(max(mean - difference, 0)),
        angle=math.atan2(-2 * xy, yy - xx) / 2,
        area=area,
    )


def _seen(phase: Floats, *, offset: float) -> Floats:
    """Return the phases `offset` into a step that have a frame nearby, or else the nearest to one."""
    targets = np.unique(np.round(2 * (phase - offset))) / 2 + offset
    misses = np.abs(phase - targets[:, np.newaxis]).min(axis=1)
    seen: Floats = targets[misses <= max(POSE_SPREAD, misses.min())]
    return seen


def _vertical_extent(silhouette: Gray) -> tuple[int, int]:
    """Return the body's first row and the one after its last. An empty picture counts as all body."""
    solid = silhouette.max(axis=1) >= silhouette.max() / 2
    return int(solid.argmax()), len(solid) - int(solid[::-1].argmax())


def _between(start: float, end: float, size: int) -> Floats:
    """Return how much of each of `size` pixels lies between two positions, so that borders move smoothly."""
    return np.diff(np.clip(np.arange(size + 1), start, end))
