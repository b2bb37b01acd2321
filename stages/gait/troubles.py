"""Tell what in the scene spoilt a walker's masks, so that the true cause gets the blame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..reason import Reason
from ..tracking.detection import Detection
from ..walk import Walk
from . import reasons
from .passes import Pass
from .refusal import Refusal

TROUBLED = 0.6
"""The share of its quality that a walk keeps. Its masks look whole, but are partly the refiner's guess."""
IN_COMPANY = 0.07
"""The least area of a dog or a pram that is right beside a body, over the body's own."""
CAMOUFLAGED = 0.55
"""The contrast below which half of a body is mostly guessed. Real walkers in grey have 0.6 or more."""
HARD_TO_SEE = 0.7
"""The contrast below which it is to blame for a refusal, which shows that the guess went wrong."""
FAINT = 0.8
"""A codec's blotch has less contrast than this, in both halves."""
IN_ONE_PLACE = 0.6
"""The overlap of a pass's first and last box above which it has hardly gone anywhere."""

_WHATEVER_THE_WEATHER = {"low_frame_rate", "upside_down", "squeezed"}
"""Flakes that pass for bodies get every other reason."""


def with_its_trouble(found: Walk | Refusal, track: Sequence[Detection]) -> Walk | Refusal:
    """Mark a walk that had a trouble, and let a trouble replace the refusal that it led to."""
    detections = [each for each in track if found.start <= each.time <= found.end]
    trouble = _trouble(detections, CAMOUFLAGED if isinstance(found, Walk) else HARD_TO_SEE)
    if trouble is None:
        return found
    if isinstance(found, Walk):
        return replace(found, trouble=trouble.code, quality=TROUBLED * found.quality)
    if trouble is reasons.WEATHER:
        is_to_blame = found.code not in _WHATEVER_THE_WEATHER
    else:
        # A body that can hardly be seen is lost again and again, which leaves only short tracks.
        is_lost = trouble is reasons.CAMOUFLAGE and found.code == "too_short"
        is_to_blame = is_lost or found.reason in (*reasons.OF_THE_MASKS, reasons.OVERLAP)
    return replace(found, reason=trouble) if is_to_blame else found


def is_a_blotch(travel: Pass) -> bool:
    """Whether a pass is only a faint patch that stays in one place.

    A codec that is short of bits leaves such patches where a walker has been. One that fades
    shrinks, as someone does who walks away.
    """
    first, last = travel.detections[0].place, travel.detections[-1].place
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
    """Those of the upper and the lower half, as they mostly are."""
    return list(np.median([each.contrasts for each in detections], axis=0))
