"""Passes that don't travel: masks that are cropped to the body, and people on a treadmill.

Their direction has to be read off the legs.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Gray
from ..silhouette import COLUMNS, FEET, HIPS, SHINS, SOLES, normalise
from ..tracking.detection import Detection
from .cycle import fit, trend
from .passes import USUAL_SPEED, Pass
from .quality import areas
from .tempo import estimate_tempo

CROPPED_HEIGHT = 0.7
"""The least share of a cropped picture's height that the body fills. Data sets leave little margin."""
CROPPED_ASPECT = 1.2
"""The widest cropped picture, over its height. Cameras' own pictures are wider, or else the body travels."""
CROPPED_WANDER = 0.12
"""The most that the body's middle varies, as a standard deviation in widths of the picture."""
PARTIAL_AREA = 1.2
"""A cropped mask with this many times the usual area is a part of a body, enlarged to fill the picture."""
FRONTAL_SWING = 0.011
"""Body heights. The legs' width swings each step by under 0.008 from the front, and over 0.014 at 45°."""
WIDENING_WEIGHT = 4
"""How much the feet's growth counts, beside the order of the sway, in telling the back from the front."""
FARTHEST_SLIDE = 4
"""The pixels of a silhouette by which a sole may slide from one frame to the next."""
TREADMILL_SLIDE = 0.05
"""The least `sole_slide` on a treadmill. Someone who dances or marches on the spot has none."""


def are_cropped(detections: Sequence[Detection]) -> bool:
    """Whether the body fills a narrow picture and stays in its middle."""
    height, middle, view_width, view_height = np.array(
        [(each.box.height, each.box.middle[0], *each.view) for each in detections]
    ).T
    fills = (height > CROPPED_HEIGHT * view_height) & (view_width < CROPPED_ASPECT * view_height)
    return bool(np.median(fills) and np.std(middle / view_width) <= CROPPED_WANDER)


def cropped_pass(detections: Sequence[Detection]) -> Pass:
    """The whole bodies among cropped masks, as one pass. It is tried from the side, then from the front."""
    silhouettes = np.stack([normalise(detection.mask) for detection in detections])
    whole = areas(silhouettes) <= PARTIAL_AREA * np.median(areas(silhouettes))
    silhouettes = silhouettes[whole]
    side = Pass(detections, np.copysign(USUAL_SPEED, sole_slide(silhouettes)), 0, "cropped").only(
        whole
    )
    tempo = estimate_tempo(side, silhouettes)
    # From a steep angle only every other step shows, but that one widens the legs by twice as much.
    if max(tempo.step_swing, tempo.cycle_swing / 2) > FRONTAL_SWING:
        return side
    front = replace(side, across=0, closer=USUAL_SPEED)
    away = _walks_away(silhouettes, estimate_tempo(front, silhouettes).phase)
    return replace(front, closer=-USUAL_SPEED) if away else front


def treadmill_pass(detections: Sequence[Detection]) -> Pass | None:
    """The detections of someone who stays in one place as one pass, if the ground moves under them."""
    slide = sole_slide(np.stack([normalise(detection.mask) for detection in detections]))
    if abs(slide) < TREADMILL_SLIDE:
        return None
    return Pass(detections, np.copysign(USUAL_SPEED, slide), 0, "treadmill")


def _walks_away(silhouettes: Gray, phase: Floats) -> bool:
    """Tell the back view from the front, though their outlines are nearly alike.

    One looks like the other played backward, so the order in which hips, shins and soles sway tells them
    apart. The camera also looks less steeply down on feet that recede, which makes them look wider.
    """
    sways = np.column_stack(
        [silhouettes[:, rows].mean(axis=1) @ COLUMNS for rows in (HIPS, SHINS, SOLES)]
    )
    waves = fit(phase, sways, phase).waves[0]
    lags = np.sin(np.angle(waves[:-1] * waves[1:].conj())).sum()
    (feet,), (widening,) = trend(phase, areas(silhouettes[:, FEET])[:, None])
    return bool(lags * feet + WIDENING_WEIGHT * widening * np.ptp(phase) > 0)


def sole_slide(silhouettes: Gray) -> float:
    """From -1 to 1: how steadily the soles slide to the left, as they do under someone who faces right.

    The foot on the ground moves backward under the body, while the other swings forward above it.
    """
    soles = silhouettes[:, SOLES].sum(axis=1, dtype=np.float32)
    before, after, shifts = soles[:-1], soles[1:], range(1, FARTHEST_SLIDE + 1)
    left = sum(float(np.sum(before[:, shift:] * after[:, :-shift])) for shift in shifts)
    right = sum(float(np.sum(before[:, :-shift] * after[:, shift:])) for shift in shifts)
    return (left - right) / max(left + right, 1)
