"""A few plain measures of a walk, from which its conditions are estimated whatever the method."""

from dataclasses import dataclass

import numpy as np

from ..models.recognizer import Array
from ..stages.walk import Walk

_BANDS = 8
WIDTHS, CENTRES, SWAYS, SWINGS = (slice(first, first + _BANDS) for first in range(0, 4 * _BANDS, _BANDS))
"""For each band of the body from the head down: its width, its centre, and how much of it moves once and
twice a cycle."""
PERIOD = 4 * _BANDS
GAIT, PLACEMENT = slice(PERIOD + 1), slice(PERIOD + 1, None)
"""All of the above; and the mean row of the feet and the mean height, in pixels of the picture."""

_LEAST_WIDTH = 4
"""Pixels added before taking a logarithm, so that noise in a nearly empty band counts for little."""
_LEAST_MOTION = 1.5
"""The same for the moving part of a band."""
_USUAL_PERIOD = 1.1
"""Seconds. It stands in when the footage doesn't play at the true speed."""
_RIDGE = 0.03
"""Keeps the fit of the harmonics steady when a walk has few frames."""


@dataclass(frozen=True)
class Measures:
    """Gives (1, 35): the measures of gait, of which all but the centres are logarithms, and the placement."""

    def __call__(self, walk: Walk) -> Array:
        angles = 2 * np.pi * np.outer(walk.phase, (1, 2))
        design = np.column_stack([np.ones(len(angles)), np.cos(angles), np.sin(angles)])
        ridge = np.diag([0, 1, 1, 1, 1]) * _RIDGE * len(design)
        weights = np.linalg.solve(design.T @ design + ridge, design.T) / 255
        planes = np.tensordot(weights.astype(np.float32), walk.silhouettes, axes=1)
        mean, (sway, swing) = planes[0], np.hypot(planes[1:3], planes[3:])

        def by_band(plane: Array) -> Array:
            totals: Array = plane.sum(axis=1).reshape(_BANDS, -1).mean(axis=1)
            return totals

        columns = np.arange(mean.shape[1]) - (mean.shape[1] - 1) / 2
        widths = np.maximum(by_band(mean), 0) + _LEAST_WIDTH
        motion = np.concatenate([by_band(sway), by_band(swing)]) + _LEAST_MOTION
        period = walk.period if walk.real_time else _USUAL_PERIOD
        parts = np.log(widths), by_band(mean * columns) / widths, np.log(motion), [np.log(period)]
        _, top, _, height = walk.boxes.mean(axis=0)
        return np.concatenate([*parts, (top + height, height)], dtype=np.float32)[None]


def strangest_trait(z_scores: Array) -> str:
    """Say in words how a walk differs most from ordinary ones, given its measures as z-scores."""
    widths, centres, swings = z_scores[WIDTHS], z_scores[CENTRES], z_scores[SWINGS]
    # A bulge is measured against the rest of the body, so that it isn't taken for a wide picture.
    width, lean = np.median(widths), (centres[:3].mean() - centres[-3:].mean()) / 3
    traits = {
        "the body is very narrow, as in a picture of the wrong aspect ratio": -width,
        "the body is very wide, as in a stretched picture": width,
        "there is something large on or above the head": widths[:2].max() - width,
        "there is something large around the trunk, or in the arms": widths[2:5].max() - width,
        "there is something large around the legs, such as a long garment, luggage or a shadow": (
            widths[5:].max() - width
        ),
        "part of the body is missing": min(width, 0) - widths.min(),
        "the body leans far, as when the camera is tilted": abs(lean),
        "the legs hardly show their steps": -swings[-3:].mean(),
        "the steps are very slow, as in slow motion or at a wrong frame rate": z_scores[PERIOD],
        "the steps are very quick, as at a wrong frame rate": -z_scores[PERIOD],
    }
    return max(traits, key=traits.__getitem__)
