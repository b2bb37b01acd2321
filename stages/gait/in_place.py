"""Walks that don't travel: masks that are cropped to the body, and people on a treadmill.

Their direction has to be read off the legs.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..arrays import Floats, Gray
from ..tracking.detection import Detection, duration
from .cycle import USUAL_PERIOD, Periods, find_cycle, trend_and_beat
from .normalise import COLUMNS, FEET, HIPS, SHINS, SOLES, normalise
from .passes import USUAL_SPEED, Pass
from .shape import areas

CROPPED_HEIGHT = 0.7
"""The least share of a cropped picture's height that the body fills. Data sets leave little margin."""
CROPPED_ASPECT = 1.2
"""The widest cropped picture, over its height. Cameras' own pictures are wider, or else the body travels."""
CROPPED_SHARE = 0.8
"""Of the frames, which must be like that. A few may have lost a part of the body."""
CROPPED_WANDER = 0.12
"""The most that the body's middle varies, as a standard deviation in widths of the picture."""
PARTIAL_AREA = 1.2
"""A cropped mask with this many times the usual area is a part of a body, enlarged to fill the picture."""
FRONTAL_SWING = 0.011
"""Body heights. The step's amplitude is under 0.008 from the front, and over 0.014 at 45 degrees."""
FRONTAL_INEQUALITY = 0.02
"""Body heights. From a steep angle only every other step shows, but that one widens the legs by more."""
SHORTEST_PERIOD, LONGEST_PERIOD = 0.36, 3.0
"""Seconds. If masks are read at 25 frames a second, this covers true rates from 9 to 60."""
SHORTEST_LIKELY_PERIOD = 0.5
"""Seconds. Many data sets have only 12 to 15 frames a second."""
LIKELY_CYCLES, FEWEST_LIKELY_CYCLES = 2.5, 0.8
"""A data set's clip usually holds at least `LIKELY_CYCLES`, and hardly ever under `FEWEST_LIKELY_CYCLES`."""
WIDENING_WEIGHT = 4
"""`_walks_away` adds two signs: the feet's relative gain in area with this weight, and the sway's lags."""
WIDENING_CYCLES = 1.3
"""A shorter walk covers too little ground for that sign to show."""
SLIDES = (1, 2, 3, 4)
"""The pixels of a silhouette by which a sole may slide from one frame to the next."""
TREADMILL_SLIDE = 0.05
"""The least `sole_slide` on a treadmill. Someone who dances or marches on the spot has none."""


def cropped_pass(detections: Sequence[Detection]) -> Pass | None:
    """The detections of a whole body as one pass, if they fill a narrow picture and stay in its middle."""
    height, middle, view_width, view_height = np.array(
        [(each.box.height, each.box.middle[0], *each.view) for each in detections]
    ).T
    fills = (height > CROPPED_HEIGHT * view_height) & (view_width < CROPPED_ASPECT * view_height)
    if fills.mean() < CROPPED_SHARE or np.std(middle / view_width) > CROPPED_WANDER:
        return None
    silhouettes = np.stack([normalise(detection.mask) for detection in detections])
    whole = areas(silhouettes) <= PARTIAL_AREA * np.median(areas(silhouettes))
    detections, silhouettes = list(compress(detections, whole)), silhouettes[whole]
    times = np.array([detection.time for detection in detections])
    periods = periods_at_any_rate(detections)
    from_the_side = find_cycle(times, silhouettes, frontal=False, periods=periods)
    if from_the_side.step_amplitude > FRONTAL_SWING or from_the_side.inequality > FRONTAL_INEQUALITY:
        return Pass(detections, np.copysign(USUAL_SPEED, sole_slide(silhouettes)), closer=0, kind="cropped")
    phase = find_cycle(times, silhouettes, frontal=True, periods=periods).phase
    closer = -USUAL_SPEED if _walks_away(silhouettes, phase) else USUAL_SPEED
    return Pass(detections, across=0, closer=closer, kind="cropped")


def periods_at_any_rate(detections: Sequence[Detection]) -> Periods:
    """What a cycle may last in cropped masks, which seldom state their frame rate."""
    span = duration(detections)
    longest = float(np.clip(span / FEWEST_LIKELY_CYCLES, USUAL_PERIOD, LONGEST_PERIOD))
    return Periods(
        SHORTEST_PERIOD, longest, (SHORTEST_LIKELY_PERIOD, max(span / LIKELY_CYCLES, USUAL_PERIOD))
    )


def treadmill_pass(detections: Sequence[Detection]) -> Pass | None:
    """The detections of someone who stays in one place as one pass, if the ground moves under them."""
    slide = sole_slide(np.stack([normalise(detection.mask) for detection in detections]))
    if abs(slide) < TREADMILL_SLIDE:
        return None
    return Pass(detections, across=np.copysign(USUAL_SPEED, slide), closer=0, kind="treadmill")


def _walks_away(silhouettes: Gray, phase: Floats) -> bool:
    """Tell the back view from the front, though their outlines are nearly alike.

    One looks like the other played backward, so the order in which hips, shins and soles sway tells them
    apart. The camera also looks less steeply down on feet that recede, which makes them look wider.
    """
    sways = [silhouettes[:, rows].mean(axis=1) @ COLUMNS for rows in (HIPS, SHINS, SOLES)]
    mean, change, beats = trend_and_beat(phase, np.column_stack([*sways, areas(silhouettes[:, FEET])]))
    lags = np.sin(np.angle(beats[:2] * beats[1:3].conj())).sum()
    widening = change[3] * np.ptp(phase) / mean[3] if np.ptp(phase) > WIDENING_CYCLES and mean[3] > 0 else 0
    return bool(lags + WIDENING_WEIGHT * widening > 0)


def sole_slide(silhouettes: Gray) -> float:
    """From -1 to 1: how steadily the soles slide to the left, as they do under someone who faces right.

    The foot on the ground moves backward under the body, while the other swings forward above it.
    """
    soles = silhouettes[:, SOLES].sum(axis=1, dtype=np.float32)
    before, after = soles[:-1], soles[1:]
    left = sum(float(np.sum(before[:, shift:] * after[:, :-shift])) for shift in SLIDES)
    right = sum(float(np.sum(before[:, :-shift] * after[:, shift:])) for shift in SLIDES)
    return (left - right) / max(left + right, 1)
