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
"""In cycles. A key pose blends the frames about this near to it, to even out the masks' faults."""


@dataclass(frozen=True, kw_only=True)
class Ellipse:
    """The ellipse with a region's centroid and second moments, in pixels from the top left."""

    x: float
    y: float
    major: float
    """Half the long axis."""
    minor: float
    """Half the short axis."""
    angle: float
    """Radians from the vertical to the long axis, within ±π/2. Positive if the top leans right."""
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
        """Name each number of a flattened sample, such as `double_front_calf_angle`."""
        names = []
        for pose in ("double", "single"):
            for region in REGIONS:
                names += [f"{pose}_{region.replace(' ', '_')}_{measure}" for measure in MEASURES]
            names.append(f"{pose}_centroid_height")
        return names


def key_poses(silhouettes: Gray, phase: Floats) -> Gray:
    """Return (steps, 2, height, width): each step's double support, then its single support.

    The feet are farthest apart in the first, and together in the second. A step whose single
    support wasn't seen borrows the nearest one. There is always at least one step.
    """
    doubles = _phases_seen(phase, offset=0)
    singles = _phases_seen(phase, offset=0.25)
    # Aiming just short of a quarter cycle on prefers the step's own single support to any other.
    aims = doubles[:, np.newaxis] + 0.2
    partners = singles[np.abs(singles - aims).argmin(axis=1)]
    pose_phases = np.stack([doubles, partners], axis=1)
    weights = nearness(np.abs(phase - pose_phases[..., np.newaxis]) / POSE_SPREAD)
    return np.tensordot(weights, silhouettes, axes=1).round().astype(np.uint8)


def seven_ellipses(silhouette: Gray) -> dict[str, Ellipse]:
    """Return the ellipse of each of the `REGIONS` of a silhouette that faces right."""
    height, width = silhouette.shape
    top, bottom = _vertical_extent(silhouette)
    body = fit_ellipse(silhouette)
    neck = top + (body.y - top) / 3
    knee = (body.y + bottom) / 2

    head = _between(top, neck, height)[:, np.newaxis]
    torso = _between(neck, body.y, height)[:, np.newaxis]
    thigh = _between(body.y, knee, height)[:, np.newaxis]
    calf = _between(knee, bottom, height)[:, np.newaxis]
    front = _between(body.x, width, width)
    back = _between(0, body.x, width)
    masks = (
        head,
        torso * front,
        torso * back,
        thigh * front,
        thigh * back,
        calf * front,
        calf * back,
    )
    return {
        name: fit_ellipse(silhouette * mask, otherwise=(body.x, body.y))
        for name, mask in zip(REGIONS, masks, strict=True)
    }


def pose_features(silhouette: Gray) -> Floats:
    """Return (36,): five numbers for each of the `REGIONS`, then the height of the body's centroid.

    The five are x from the body's centroid and y from its top; the short axis over the long; the
    angle in half turns; and the share of the body's area. Lengths are in body heights.
    """
    top, bottom = _vertical_extent(silhouette)
    height = bottom - top
    body = fit_ellipse(silhouette)
    features = []
    for region in seven_ellipses(silhouette).values():
        x = (region.x - body.x) / height
        y = (region.y - top) / height
        axis_ratio = region.minor / region.major if region.major else 1
        area = region.area / body.area if body.area else 0
        features += [x, y, axis_ratio, region.angle / math.pi, area]
    centroid_height = (bottom - body.y) / height
    return np.array([*features, centroid_height])


def fit_ellipse(mask: Gray, *, otherwise: tuple[float, float] = (0, 0)) -> Ellipse:
    """Return the ellipse of a soft `mask` from 0 to 255, or a point at `otherwise` if empty."""
    moments = cv2.moments(mask / 255)
    area = moments["m00"]
    if area < 1e-6:
        x, y = otherwise
        return Ellipse(x=x, y=y, major=0, minor=0, angle=0, area=0)
    xx = moments["mu20"] / area
    xy = moments["mu11"] / area
    yy = moments["mu02"] / area
    # The variances along the two axes are the eigenvalues of this covariance: mean ± difference.
    mean = (xx + yy) / 2
    difference = math.hypot((xx - yy) / 2, xy)
    # A solid ellipse's variance along an axis is a quarter of the half axis squared.
    return Ellipse(
        x=moments["m10"] / area + 0.5,
        y=moments["m01"] / area + 0.5,
        major=2 * math.sqrt(max(mean + difference, 0)),
        minor=2 * math.sqrt(max(mean - difference, 0)),
        angle=math.atan2(-2 * xy, yy - xx) / 2,
        area=area,
    )


def _phases_seen(phase: Floats, *, offset: float) -> Floats:
    """Return the phases `offset` into each step that have a frame nearby, or else the nearest."""
    targets = np.unique(np.round(2 * (phase - offset))) / 2 + offset
    misses = np.abs(phase - targets[:, np.newaxis]).min(axis=1)
    seen: Floats = targets[misses <= max(POSE_SPREAD, misses.min())]
    return seen


def _vertical_extent(silhouette: Gray) -> tuple[int, int]:
    """Return the body's first row and the one after its last. An empty picture is all body."""
    solid = silhouette.max(axis=1) >= silhouette.max() / 2
    return int(solid.argmax()), len(solid) - int(solid[::-1].argmax())


def _between(start: float, end: float, size: int) -> Floats:
    """Return how much of each of `size` pixels lies between two borders, which may cut a pixel."""
    return np.diff(np.clip(np.arange(size + 1), start, end))
