"""Masks that are already cropped to the body: they don't travel, so their direction is read off the legs."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Gray
from ..tracking.detection import Detection
from .cycle import leg_width
from .normalise import SIZE, normalise
from .passes import Pass

USUAL_SPEED = 0.8
"""Body heights a second."""


def pass_in_place(detections: Sequence[Detection]) -> Pass | None:
    """All the detections as one pass, if they fill a narrow picture and stay in its middle."""
    fills = [
        each.box.height > 0.7 * each.view[1] and each.view[0] < 1.2 * each.view[1] for each in detections
    ]
    if np.mean(fills) < 0.8 or np.std([each.box.middle[0] / each.view[0] for each in detections]) > 0.12:
        return None
    silhouettes = np.stack([normalise(detection.mask) for detection in detections])
    if leg_width(silhouettes).std() < 0.017:
        return Pass(detections, across=0, closer=USUAL_SPEED)
    return Pass(detections, across=-USUAL_SPEED if faces_left(silhouettes) else USUAL_SPEED, closer=0)


def faces_left(silhouettes: Gray) -> bool:
    """The foot on the ground slides backward under the body, while the other swings forward above it."""
    soles = silhouettes[:, -SIZE // 20 :].sum(axis=1, dtype=np.float32)
    before, after = soles[:-1], soles[1:]
    slide = sum(
        np.sum(before[:, :-shift] * after[:, shift:]) - np.sum(before[:, shift:] * after[:, :-shift])
        for shift in (1, 2, 3, 4)
    )
    return bool(slide > 0)
