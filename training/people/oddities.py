"""Random changes of shape or pace, which everyone who passes one camera shares.

They imitate nothing in particular. Each hides some of what tells people apart, and makes strangers
alike.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.finetuning.example import Example
from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.silhouette import SIZE, normalise

Oddity = Callable[[Example], Example]

# These are pixels of room around a silhouette, for what is added to it.
_ABOVE = 12
_BELOW = 4
_BESIDE = 16


def random_oddity(rng: Generator) -> Oddity:
    shares = {
        _stretched: 0.12,
        _sheared: 0.08,
        _with_a_blob: 0.42,
        _with_a_band_filled: 0.13,
        _cropped: 0.1,
        _thickened: 0.07,
        _retimed: 0.08,
    }
    kind = rng.choice(list(shares), p=list(shares.values()))
    return kind(rng)


def _redrawn(change: Callable[[Gray], Gray]) -> Oddity:
    def alter(example: Example) -> Example:
        masks = np.pad(example.silhouettes, ((0, 0), (_ABOVE, _BELOW), (_BESIDE, _BESIDE)))
        return example._replace(silhouettes=np.stack([normalise(change(mask)) for mask in masks]))

    return alter


def _stretched(rng: Generator) -> Oddity:
    factor = np.exp(rng.uniform(-0.75, 0.4))
    return _redrawn(lambda mask: cv2.resize(mask, None, fx=factor, fy=1))


def _sheared(rng: Generator) -> Oddity:
    slope = rng.normal(0, 0.13)
    shear = np.array([[1, slope, -(_ABOVE + SIZE / 2) * slope], [0, 1, 0]])
    return _redrawn(lambda mask: cv2.warpAffine(mask, shear, mask.shape[::-1]))


def _with_a_blob(rng: Generator) -> Oddity:
    """The head and the feet, which tell most, are covered most often."""
    across = rng.normal(0, 6)
    down = _ABOVE + SIZE * rng.beta(0.6, 0.8)
    width, height = rng.uniform(5, 34, 2)
    angle = rng.normal(0, 15)
    # The degrees between corners make it an ellipse, a diamond or a triangle.
    step = int(rng.choice((10, 90, 120)))
    radii = (round(width / 2), round(height / 2))
    outline = cv2.ellipse2Poly((0, 0), radii, int(angle), 0, 360, step)

    def covered(mask: Gray) -> Gray:
        middle = np.int32((mask.shape[1] / 2 + across, down))
        return cv2.fillConvexPoly(mask, outline + middle, 255)

    return _redrawn(covered)


def _with_a_band_filled(rng: Generator) -> Oddity:
    top = rng.integers(_ABOVE, _ABOVE + SIZE * 0.6)
    rows = slice(top, rng.integers(top + SIZE * 0.2, _ABOVE + SIZE))

    def filled(mask: Gray) -> Gray:
        points = cv2.findNonZero((mask[rows] > 127).astype(np.uint8))
        if points is not None:
            cv2.fillConvexPoly(mask[rows], cv2.convexHull(points), 255)
        return mask

    return _redrawn(filled)


def _cropped(rng: Generator) -> Oddity:
    lost = round(SIZE * rng.uniform(0.06, 0.22))
    rows = slice(_ABOVE + lost, None) if rng.random() < 0.5 else slice(-_BELOW - lost)
    return _redrawn(lambda mask: mask[rows])


def _thickened(rng: Generator) -> Oddity:
    if rng.random() < 0.5:
        change = cv2.erode
        size = rng.integers(2, 4)
    else:
        change = cv2.dilate
        size = rng.integers(2, 6)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))
    return _redrawn(lambda mask: change(mask, disc))


def _retimed(rng: Generator) -> Oddity:
    factor = np.exp(rng.uniform(-0.5, 0.9))

    def alter(example: Example) -> Example:
        if example.period is None:
            return example
        return example._replace(period=example.period * factor)

    return alter
