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

_ABOVE, _BELOW, _BESIDE = 12, 4, 16
"""Pixels of room around a silhouette, for what is added to it."""


def random_oddity(rng: Generator) -> Oddity:
    kinds = (
        _stretched,
        _sheared,
        _with_a_blob,
        _with_a_band_filled,
        _cropped,
        _thickened,
        _retimed,
    )
    return rng.choice(kinds, p=(0.12, 0.08, 0.42, 0.13, 0.1, 0.07, 0.08))(rng)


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
    shape = tuple(rng.uniform(5, 34, 2))
    angle = rng.normal(0, 15)
    step = int(rng.choice((10, 90, 120)))
    outline = cv2.ellipse2Poly(
        (0, 0), (round(shape[0] / 2), round(shape[1] / 2)), int(angle), 0, 360, step
    )
    return _redrawn(
        lambda mask: cv2.fillConvexPoly(
            mask, outline + np.int32((mask.shape[1] / 2 + across, down)), 255
        )
    )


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
    change, size = (
        (cv2.erode, rng.integers(2, 4)) if rng.random() < 0.5 else (cv2.dilate, rng.integers(2, 6))
    )
    return _redrawn(
        lambda mask: change(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
    )


def _retimed(rng: Generator) -> Oddity:
    factor = np.exp(rng.uniform(-0.5, 0.9))
    return lambda example: example._replace(period=example.period and example.period * factor)
