"""Lay a picture over an earlier one of the same scene, by following corners."""

from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..geometry import IDENTITY, scaling, warp
from .exposure import middle_value, tone_table

GRID = 8
"""Cells a side. Each gives its best corner, so that a walker can't hold most of the keypoints."""
UNMOVED = 0.2
"""Pixels. A smaller shift leaves no rim in the difference, so it isn't worth a search."""
FLOW_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
"""Each corner is followed for at most ten steps, or until a step is under 0.03 pixels."""
INLIER_DISTANCE = 0.7
"""Pixels. A corner that misses the camera's motion by more is on a moving thing."""
FEWEST_TRACKED = 8
INLIER_SHARE = 0.25
"""A fit that rests on fewer corners, or on a smaller share of all, may be following a walker."""
LARGEST_MISFIT = 12
"""Greys. No pixel counts for more, so that a walker doesn't decide which fit is better."""


class Fit(NamedTuple):
    """How a picture lies over the key picture."""

    from_key: Floats
    """The 3x3 map from the key onto the picture."""
    misfit: float
    """The mean difference between the two that the map leaves, in greys."""


class _Edges(NamedTuple):
    """Points at which the key's grey changes most steeply, either across or down."""

    rows: Gray
    columns: Gray
    slopes: Floats
    """Greys a pixel."""


class Keypoints:
    """Points of a key picture by which later pictures are laid over it."""

    def __init__(self, key: Gray) -> None:
        self.key = key
        self._corners = _best_in_each_cell(cv2.cornerMinEigenVal(key, 7)).astype(np.float32)
        self._thinned_key = _thinned(key, IDENTITY)
        self._edges = [_sharpest_edges(key, dx=1, dy=0), _sharpest_edges(key, dx=0, dy=1)]

    def unmoved(self, picture: Gray) -> bool:
        """Whether the sharpest edges lie where they lay. This spares a fixed camera the search."""
        for rows, columns, slopes in self._edges:
            change = np.abs(picture[rows, columns].astype(np.float32) - self.key[rows, columns])
            # On an edge, the change of grey over the slope is how far the edge has shifted.
            if middle_value(change / slopes) >= UNMOVED:
                return False
        return True

    def locate(self, picture: Gray, guess: Floats) -> Fit:
        """Find the map from the key onto `picture`. It stays `guess` unless another fits better."""
        picture = cv2.LUT(picture, tone_table(picture, self.key))
        guessed = Fit(guess, self._misfit(picture, guess))
        mapping = self._follow_corners(picture, guess)
        if mapping is None:
            return guessed
        followed = Fit(mapping, self._misfit(picture, mapping))
        return followed if followed.misfit < guessed.misfit else guessed

    def _follow_corners(self, picture: Gray, guess: Floats) -> Floats | None:
        """Return the shift, turn and zoom that most corners agree on, or None if too few do."""
        expected = (self._corners @ guess[:2, :2].T + guess[:2, 2]).astype(np.float32)
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self.key,
            picture,
            self._corners,
            expected,
            winSize=(16, 16),
            maxLevel=2,
            criteria=FLOW_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        tracked = status.ravel() > 0
        if tracked.sum() < FEWEST_TRACKED:
            return None
        # OpenCV counts from the first pixel's centre, and our maps from its edge.
        before = self._corners[tracked] + 1 / 2
        after = found[tracked] + 1 / 2
        affine, inliers = cv2.estimateAffinePartial2D(
            before, after, ransacReprojThreshold=INLIER_DISTANCE
        )
        if affine is None or inliers.sum() < INLIER_SHARE * len(self._corners):
            return None
        return np.vstack([affine, IDENTITY[2]])

    def _misfit(self, picture: Gray, mapping: Floats) -> float:
        difference = cv2.absdiff(_thinned(picture, mapping), self._thinned_key)
        _, capped = cv2.threshold(difference, LARGEST_MISFIT, 0, cv2.THRESH_TRUNC)
        return float(cv2.mean(capped)[0])


def _sharpest_edges(key: Gray, *, dx: int, dy: int) -> _Edges:
    slopes = np.abs(cv2.Sobel(key, cv2.CV_32F, dx, dy, scale=1 / 8))
    columns, rows = _best_in_each_cell(slopes).T
    # A flat picture has slopes of zero, and they will be divided by.
    return _Edges(rows, columns, slopes[rows, columns] + np.finfo(np.float32).eps)


def _thinned(picture: Gray, mapping: Floats) -> Gray:
    """Return every other row and column of the warped picture: enough to compare two fits."""
    height, width = picture.shape
    shape = max(height // 2, 1), max(width // 2, 1)
    return warp(picture, mapping @ scaling(2), shape)


def _best_in_each_cell(score: Floats) -> Gray:
    """Return the column and row of each cell's highest score, as (cells, 2), away from the rim."""
    rim = min(score.shape) // 20
    inner = score[rim : score.shape[0] - rim, rim : score.shape[1] - rim]
    grid = min(GRID, *inner.shape)
    cell_height = inner.shape[0] // grid
    cell_width = inner.shape[1] // grid
    covered = inner[: grid * cell_height, : grid * cell_width]
    cells = covered.reshape(grid, cell_height, grid, cell_width).swapaxes(1, 2)

    best = cells.reshape(grid, grid, -1).argmax(axis=2)
    rows_in_cell, columns_in_cell = np.divmod(best, cell_width)
    columns = rim + columns_in_cell + np.arange(grid) * cell_width
    rows = rim + rows_in_cell + np.arange(grid)[:, None] * cell_height
    return np.stack([columns, rows], axis=-1).reshape(-1, 2)
