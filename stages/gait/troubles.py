"""Tell what in the scene spoilt a walker's masks, so that the true cause gets the blame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..reason import Reason
from ..tracking.detection import Detection, between
from ..walk import Walk
from . import reasons
from .passes import Pass
from .refusal import Refusal

TROUBLED = 0.6
"""The share of its quality that a troubled walk keeps. The refiner has partly guessed its masks."""
IN_COMPANY = 0.07
"""The least area of a dog or a pram that is right beside a body, over the body's own."""
CAMOUFLAGED = 0.55
"""The contrast below which half of a body is mostly guessed. Walkers in grey have 0.6 or more."""
HARD_TO_SEE = 0.7
"""The contrast below which camouflage is to blame for a refusal, where the guess went wrong."""
FAINT = 0.8
"""A codec's blotch has less contrast than this, in both halves."""
IN_ONE_PLACE = 0.6
"""The overlap of a pass's first and last box above which it has hardly gone anywhere."""

_WHATEVER_THE_WEATHER = {"low_frame_rate", "upside_down", "squeezed"}
"""The refusals that weather can't cause. Flakes that are taken for bodies get all the others."""


def with_its_trouble(found: Walk | Refusal, track: Sequence[Detection]) -> Walk | Refusal:
    """Mark a walk that had a trouble, and let a trouble replace the refusal that it led to."""
    detections = between(track, found.start, found.end)
    if isinstance(found, Walk):
        trouble = _trouble(detections, least_contrast=CAMOUFLAGED)
        if trouble is not None:
            return replace(found, trouble=trouble.code, quality=TROUBLED * found.quality)
    else:
        trouble = _trouble(detections, least_contrast=HARD_TO_SEE)
        if trouble is not None and _explains(trouble, found):
            return replace(found, reason=trouble)
    return found


def _explains(trouble: Reason, refusal: Refusal) -> bool:
    if trouble is reasons.WEATHER:
        return refusal.code not in _WHATEVER_THE_WEATHER
    # A body that can hardly be seen is lost again and again, which leaves only short tracks.
    if trouble is reasons.CAMOUFLAGE and refusal.code == "too_short":
        return True
    return refusal.reason in (*reasons.OF_THE_MASKS, reasons.OVERLAP)


def is_a_blotch(travel: Pass) -> bool:
    """Whether a pass is only a faint patch that stays in one place.

    A codec that is short of bits leaves such patches where a walker has been. One that fades
    shrinks, as someone does who walks away.
    """
    first = travel.detections[0].place
    last = travel.detections[-1].place
    stays = not travel.in_place and first.iou(last) > IN_ONE_PLACE
    return stays and max(_contrasts(travel.detections)) < FAINT


def _trouble(detections: Sequence[Detection], least_contrast: float) -> Reason | None:
    if np.mean([each.in_weather for each in detections]) > 1 / 2:
        return reasons.WEATHER
    if np.median([each.company for each in detections]) > IN_COMPANY:
        return reasons.COMPANION
    if min(_contrasts(detections)) < least_contrast:
        return reasons.CAMOUFLAGE
    return None


def _contrasts(detections: Sequence[Detection]) -> list[float]:
    """Return the median contrast of a body's upper half, and that of its lower half."""
    return list(np.median([each.contrasts for each in detections], axis=0))
