"""Follow the camera's shake and drift, and notice cuts."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..frame import Frame
from ..geometry import IDENTITY, displacement, scaling, warp
from .exposure import middle_value, sparse, tone_table

GRID = 8
"""Keypoints are the best corner in each cell of a grid, so a walker can't hold most of them."""
KEY_LIFETIME = 2.0
"""Seconds before keypoints are chosen anew."""


class Keypoints:
    """Points of a key picture by which later pictures are laid over it."""

    def __init__(self, key: Gray) -> None:
        self.key = key
        self._corners = _best_in_each_cell(cv2.cornerMinEigenVal(key, 7), GRID).astype(np.float32)
        self._edges: list[tuple[tuple[Gray, Gray], Floats]] = []
        for dx, dy in ((1, 0), (0, 1)):
            slope = np.abs(cv2.Sobel(key, cv2.CV_32F, dx, dy, scale=1 / 8))
            columns, rows = _best_in_each_cell(slope, GRID).T
            self._edges.append(((rows, columns), slope[rows, columns] + 1e-3))

    def unmoved(self, picture: Gray) -> bool:
        """A quick check that spares a fixed camera the search: do the sharpest edges lie where they lay?"""
        return all(
            middle_value(np.abs(picture[at].astype(np.float32) - self.key[at]) / slope) < 0.2
            for at, slope in self._edges
        )

    def locate(self, picture: Gray, guess: Floats) -> Floats:
        """The map from the key onto `picture`. It stays `guess` unless another one fits better."""
        picture = cv2.LUT(picture, tone_table(picture, self.key))
        expected = (self._corners @ guess[:2, :2].T + guess[:2, 2]).astype(np.float32)
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self.key,
            picture,
            self._corners,
            expected,
            winSize=(16, 16),
            maxLevel=2,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        good = tracked.ravel() > 0
        if good.sum() < 8:
            return guess
        fit, inliers = cv2.estimateAffinePartial2D(
            self._corners[good] + 0.5, found[good] + 0.5, ransacReprojThreshold=0.7
        )
        if fit is None or inliers.sum() < 0.25 * len(self._corners):
            return guess
        return min(guess, np.vstack([fit, IDENTITY[2]]), key=lambda mapping: self._misfit(picture, mapping))

    def _misfit(self, picture: Gray, mapping: Floats) -> float:
        difference = cv2.absdiff(warp(picture, mapping, picture.shape), self.key)
        return float(cv2.mean(cv2.threshold(difference, 12, 0, cv2.THRESH_TRUNC)[1])[0])


def is_cut(before: Gray, after: Gray) -> bool:
    """Whether two aligned pictures differ in much more than exposure and a passer-by."""
    table = tone_table(before, after)
    if int(table[192]) - int(table[64]) not in range(24, 256):  # a fade from or to nothing
        return True
    difference = cv2.subtract(cv2.LUT(before, table), after, dtype=cv2.CV_16S)
    # Noise and slight misalignment average out over a few pixels. Another scene doesn't.
    fine, broad = sparse(difference), sparse(cv2.blur(difference, (7, 7)))
    return bool(np.mean(np.abs(broad) > 3 + middle_value(np.abs(fine - broad))) > 0.45)


def stabilise(frames: Iterator[Frame]) -> Iterator[Frame]:
    previous: Frame | None = None
    for frame in frames:
        small, shrink = frame.picture.small, frame.picture.shrink
        if previous is None or previous.picture.full.shape != frame.picture.full.shape:
            frame.shot = previous.shot + 1 if previous else 0
            key, keypoints, from_key = frame, Keypoints(small), IDENTITY
        elif keypoints.unmoved(small):
            frame.shot, frame.to_scene, from_key = key.shot, key.to_scene, IDENTITY
        else:
            earlier, from_key = from_key, keypoints.locate(small, from_key)
            to_key = np.linalg.inv(from_key)
            if cut := is_cut(warp(previous.picture.small, earlier @ to_key, small.shape), small):
                frame.shot = key.shot + 1
            else:
                frame.shot = key.shot
                frame.to_scene = key.to_scene @ scaling(shrink) @ to_key @ scaling(1 / shrink)
            strayed = displacement(from_key, small.shape) > 0.08 * max(small.shape)
            if cut or strayed or frame.time - key.time > KEY_LIFETIME:
                key, keypoints, from_key = frame, Keypoints(small), IDENTITY
        yield (previous := frame)


def _best_in_each_cell(score: Floats, grid: int) -> Gray:
    """(cells, 2): the column and row of each cell's highest score, away from the picture's rim."""
    rim = min(score.shape) // 20
    inner = score[rim : score.shape[0] - rim, rim : score.shape[1] - rim]
    grid = min(grid, *inner.shape)
    height, width = inner.shape[0] // grid, inner.shape[1] // grid
    cells = inner[: grid * height, : grid * width].reshape(grid, height, grid, width).swapaxes(1, 2)
    rows, columns = np.divmod(cells.reshape(grid, grid, -1).argmax(axis=2), width)
    starts = np.arange(grid)
    return np.stack([rim + columns + starts * width, rim + rows + starts[:, None] * height], -1).reshape(
        -1, 2
    )
