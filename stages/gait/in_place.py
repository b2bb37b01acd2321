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
"""The least share of a cropped picture's height that the body fills. Data sets crop tightly."""
CROPPED_ASPECT = 1.2
"""The widest cropped picture, over its height. A camera's is wider, or the body travels in it."""
CROPPED_WANDER = 0.12
"""The most that the body's middle varies, as a standard deviation in widths of the picture."""
PARTIAL_AREA = 1.2
"""A cropped mask with this many times the usual area is only a part of a body, enlarged."""
FRONTAL_SWING = 0.011
"""Body heights. The legs' width swings by under 0.008 from the front, and over 0.014 at 45°."""
WIDENING_WEIGHT = 4
"""How much the feet's growth counts, beside the order of the sway, in telling back from front."""
FARTHEST_SLIDE = 4
"""The pixels of a silhouette by which a sole may slide from one frame to the next."""
TREADMILL_SLIDE = 0.05
"""The least `sole_slide` on a treadmill. Someone who dances or marches on the spot has none."""


def are_cropped(detections: Sequence[Detection]) -> bool:
    """Whether the body fills a narrow picture and stays in its middle."""
    heights = np.array([detection.box.height for detection in detections])
    columns = np.array([detection.box.middle[0] for detection in detections])
    view_widths, view_heights = np.array([detection.view for detection in detections]).T
    is_tall = heights > CROPPED_HEIGHT * view_heights
    is_narrow = view_widths < CROPPED_ASPECT * view_heights
    mostly_fills = np.mean(is_tall & is_narrow) >= 1 / 2
    return bool(mostly_fills and np.std(columns / view_widths) <= CROPPED_WANDER)


def cropped_pass(detections: Sequence[Detection]) -> Pass:
    """Make one pass of the whole bodies among cropped masks.

    It is taken for a side view if the legs open and close, and else for one from the front or back.
    """
    silhouettes = np.stack([normalise(detection.mask) for detection in detections])
    whole = areas(silhouettes) <= PARTIAL_AREA * np.median(areas(silhouettes))
    silhouettes = silhouettes[whole]

    across = np.copysign(USUAL_SPEED, sole_slide(silhouettes))
    sideways = Pass(detections, across, closer=0, kind="cropped").only(whole)
    tempo = estimate_tempo(sideways, silhouettes)
    # From a steep angle only every other step shows, but that one widens the legs by twice as much.
    if max(tempo.step_swing, tempo.cycle_swing / 2) > FRONTAL_SWING:
        return sideways

    toward = replace(sideways, across=0, closer=USUAL_SPEED)
    if _walks_away(silhouettes, estimate_tempo(toward, silhouettes).phase):
        return replace(toward, closer=-USUAL_SPEED)
    return toward


def treadmill_pass(detections: Sequence[Detection]) -> Pass | None:
    """Make one pass of someone who stays in one place, if the ground moves under them."""
    slide = sole_slide(np.stack([normalise(detection.mask) for detection in detections]))
    if abs(slide) < TREADMILL_SLIDE:
        return None
    return Pass(detections, across=np.copysign(USUAL_SPEED, slide), closer=0, kind="treadmill")


def _walks_away(silhouettes: Gray, phase: Floats) -> bool:
    """Tell the back view from the front, though their outlines are nearly alike.

    One looks like the other played backward, so the order in which hips, shins and soles sway tells
    them apart. The camera also looks less steeply down on feet that recede, so they look wider.
    """
    sways = [silhouettes[:, rows].mean(axis=1) @ COLUMNS for rows in (HIPS, SHINS, SOLES)]
    cycle_waves, _ = fit(phase, np.column_stack(sways), phase).waves
    # The angles by which the hips lag behind the shins, and the shins behind the soles.
    lags = np.angle(cycle_waves[:-1] * cycle_waves[1:].conj())
    feet = trend(phase, areas(silhouettes[:, FEET])[:, None])
    by_order = np.sin(lags).sum() * feet.level[0]
    by_widening = WIDENING_WEIGHT * feet.slope[0] * np.ptp(phase)
    return bool(by_order + by_widening > 0)


def sole_slide(silhouettes: Gray) -> float:
    """Return how steadily the soles slide to the left, from -1 to 1.

    They do so under someone who faces right: the foot on the ground moves backward under the body,
    while the other swings forward above it.
    """
    soles = silhouettes[:, SOLES].sum(axis=1, dtype=np.float32)
    before = soles[:-1]
    after = soles[1:]
    shifts = range(1, FARTHEST_SLIDE + 1)
    left = sum(float(np.sum(before[:, shift:] * after[:, :-shift])) for shift in shifts)
    right = sum(float(np.sum(before[:, :-shift] * after[:, shift:])) for shift in shifts)
    return (left - right) / max(left + right, 1)
