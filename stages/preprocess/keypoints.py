"""Lay a picture over an earlier one of the same scene, by following corners."""

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..geometry import IDENTITY, scaling, warp
from .exposure import middle_value, tone_table

GRID = 8
"""Keypoints are the best corner in each cell of a grid this wide, so a walker can't hold most of them."""
UNMOVED = 0.2
"""Pixels. A smaller shift leaves no rim in the difference, so it isn't worth a search."""
FLOW_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
"""Each corner is followed for at most ten steps, or until a step is this small a part of a pixel."""
INLIER_DISTANCE = 0.7
"""Pixels by which a corner may miss the camera's motion. One that misses by more is on a moving thing."""
FEWEST_TRACKED = 8
INLIER_SHARE = 0.25
"""A fit that rests on fewer corners, or on a smaller share of them all, may be following a walker."""
LARGEST_MISFIT = 12
"""Greys. Larger differences count only this much, so that a walker doesn't decide which fit is better."""


class Keypoints:
    """Points of a key picture by which later pictures are laid over it."""

    def __init__(self, key: Gray) -> None:
        self.key = key
        self._corners = _best_in_each_cell(cv2.cornerMinEigenVal(key, 7), GRID).astype(np.float32)
        self._thinned = _thinned(key, IDENTITY)
        self._edges: list[tuple[tuple[Gray, Gray], Floats]] = []
        for dx, dy in ((1, 0), (0, 1)):
            slope = np.abs(cv2.Sobel(key, cv2.CV_32F, dx, dy, scale=1 / 8))
            columns, rows = _best_in_each_cell(slope, GRID).T
            self._edges.append(((rows, columns), slope[rows, columns] + np.finfo(np.float32).eps))

    def unmoved(self, picture: Gray) -> bool:
        """Whether the sharpest edges lie where they lay. This check spares a fixed camera the search."""
        return all(
            middle_value(np.abs(picture[at].astype(np.float32) - self.key[at]) / slope) < UNMOVED
            for at, slope in self._edges
        )

    def locate(self, picture: Gray, guess: Floats) -> tuple[Floats, float]:
        """The 3x3 map from the key onto `picture`, and the mean difference in greys that it leaves.

        The map stays `guess` unless another one fits better.
        """
        picture = cv2.LUT(picture, tone_table(picture, self.key))
        fitted = self._fit(picture, guess)
        mappings = [guess] if fitted is None else [guess, fitted]
        return min(
            ((each, self._misfit(picture, each)) for each in mappings), key=lambda pair: pair[1]
        )

    def _fit(self, picture: Gray, guess: Floats) -> Floats | None:
        expected = (self._corners @ guess[:2, :2].T + guess[:2, 2]).astype(np.float32)
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self.key,
            picture,
            self._corners,
            expected,
            winSize=(16, 16),
            maxLevel=2,
            criteria=FLOW_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        good = tracked.ravel() > 0
        if good.sum() < FEWEST_TRACKED:
            return None
        # OpenCV counts from the first pixel's centre, and our maps from its edge.
        fit, inliers = cv2.estimateAffinePartial2D(
            self._corners[good] + 1 / 2, found[good] + 1 / 2, ransacReprojThreshold=INLIER_DISTANCE
        )
        if fit is None or inliers.sum() < INLIER_SHARE * len(self._corners):
            return None
        return np.vstack([fit, IDENTITY[2]])

    def _misfit(self, picture: Gray, mapping: Floats) -> float:
        difference = cv2.absdiff(_thinned(picture, mapping), self._thinned)
        return float(cv2.mean(cv2.threshold(difference, LARGEST_MISFIT, 0, cv2.THRESH_TRUNC)[1])[0])


def _thinned(picture: Gray, mapping: Floats) -> Gray:
    """The warped picture at every other row and column, which is enough to compare two fits."""
    return warp(
        picture, mapping @ scaling(2), (max(len(picture) // 2, 1), max(picture.shape[1] // 2, 1))
    )


def _best_in_each_cell(score: Floats, grid: int) -> Gray:
    """(cells, 2): the column and row of each cell's highest score, away from the picture's rim."""
    rim = min(score.shape) // 20
    inner = score[rim : score.shape[0] - rim, rim : score.shape[1] - rim]
    grid = min(grid, *inner.shape)
    height, width = inner.shape[0] // grid, inner.shape[1] // grid
    cells = inner[: grid * height, : grid * width].reshape(grid, height, grid, width).swapaxes(1, 2)
    rows, columns = np.divmod(cells.reshape(grid, grid, -1).argmax(axis=2), width)
    starts = np.arange(grid)
    places = rim + columns + starts * width, rim + rows + starts[:, None] * height
    return np.stack(places, -1).reshape(-1, 2)
