"""Make a walk of one pass, or say why it isn't one."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..arrays import Floats, Gray
from ..reason import Reason
from ..tracking.detection import Detection, duration
from ..walk import Walk
from . import reasons
from .normalise import normalise
from .passes import USUAL_SPEED, Pass
from .quality import rate, sound_trunks, trunk_agreement
from .refusal import Refusal
from .shape import THIN_AREA, areas, misshapen
from .steps import Steps, find_steps
from .upright import maps_to_upright

SMALLEST = 40
"""Pixels. The networks were trained on no smaller bodies."""
IN_STRIDE = 0.88
"""The share of a person's height that their mask may shrink to as they walk."""
FEWEST_FRAMES = 7
"""The fit of a cycle has six unknowns."""
SLOWEST_FRAME_RATE = 6
"""Frames a second. That is three frames a step, and fewer can't show its rhythm."""
LONGEST_INTERVAL = 1.02 / SLOWEST_FRAME_RATE
"""Seconds, with room for timestamps that were rounded."""
BRIEFEST = 0.55
"""Seconds: one step."""
SHORTEST_DISTANCE = 0.6
"""Body heights. Less is shuffling or turning on the spot."""
LEAST_SOUND = 0.5
"""The share of the masks that must be sound. With fewer, the usual trunk is itself a broken one."""
LEAST_KEPT = 0.35
"""The share of the frames between the first and the last that must be left."""
LEAST_QUALITY = 0.22
"""Shadows and parts of bodies that pass every other check by chance come to about 0.2."""
MOST_FRAMES_A_CYCLE = 48
"""Slow motion gives far more, which add only to the size of a walk."""


class _NotAWalkError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def assemble(travel: Pass, *, cut: Reason | None = None) -> Walk | Refusal:
    """`cut` is the reason to give if too little was seen, when the picture's edge is to blame."""
    try:
        return _walk(travel, too_short=cut or reasons.too_short(duration(travel.detections)))
    except _NotAWalkError as error:
        return Refusal.of(error.reason, travel.detections)


def _require(condition: object, reason: Reason) -> None:
    if not condition:
        raise _NotAWalkError(reason)


def _reject(reason: Reason | None) -> None:
    if reason:
        raise _NotAWalkError(reason)


def _walk(travel: Pass, *, too_short: Reason) -> Walk:
    coarseness = travel.detections[0].coarseness
    height = float(np.median([detection.box.height for detection in travel.detections]))
    _require(height >= IN_STRIDE * SMALLEST * coarseness, reasons.too_small(height, SMALLEST * coarseness))
    _require(duration(travel.detections) >= BRIEFEST and len(travel.detections) >= FEWEST_FRAMES, too_short)
    interval = float(np.median(np.diff([detection.time for detection in travel.detections])))
    tempo = travel.speed / USUAL_SPEED if travel.kind == "slow" else 1
    _require(interval * tempo <= LONGEST_INTERVAL, reasons.too_few_frames(1 / interval))

    silhouettes = np.stack([normalise(detection.mask) for detection in travel.detections])
    _reject(misshapen(silhouettes, frontal=travel.frontal))
    agreement = trunk_agreement(silhouettes)
    sound = sound_trunks(agreement)
    _require(sound.mean() >= LEAST_SOUND, reasons.BROKEN)

    detections = list(compress(travel.detections, sound))
    # Frames come unevenly where slow motion sets in, so there a long interval is no sign of lost ones.
    kept = sound.mean() if travel.kind == "slow" else len(detections) / (duration(detections) / interval + 1)
    _require(len(detections) >= FEWEST_FRAMES and kept > LEAST_KEPT, too_short)
    _require(travel.speed * duration(detections) >= SHORTEST_DISTANCE, too_short)

    steps = find_steps(travel, detections, silhouettes[sound])
    _reject(steps.fault(too_short=too_short, thin=bool(np.median(areas(silhouettes[sound])) < THIN_AREA)))
    quality = rate(
        height=height / coarseness,
        cycles=steps.cycle.cycles,
        kept=kept,
        agreement=float(agreement[sound].mean()),
        regularity=steps.cycle.regularity,
    )
    _require(quality >= LEAST_QUALITY, reasons.BROKEN)
    return _walk_of(steps, detections, silhouettes[sound], quality)


def _walk_of(steps: Steps, detections: Sequence[Detection], silhouettes: Gray, quality: float) -> Walk:
    chosen = _thinned(steps.cycle.phase)
    detections, phase = [detections[index] for index in chosen], steps.cycle.phase[chosen]
    width, height = detections[0].view
    boxes = np.array([detection.box for detection in detections], np.float32)
    return Walk(
        times=np.array([detection.time for detection in detections]),
        boxes=boxes,
        masks=tuple(detection.mask for detection in detections),
        phase=phase,
        heading=steps.heading,
        mirrored=steps.travel.across < 0 and not steps.travel.frontal,
        quality=quality,
        real_time=steps.real_time,
        to_upright=maps_to_upright(silhouettes[chosen], phase, boxes, middle=width / 2),
        picture_size=(round(width), round(height)),
    )


def _thinned(phase: Floats) -> list[int]:
    """The first frame in each small part of a cycle."""
    firsts: list[int] = np.unique(np.floor(phase * MOST_FRAMES_A_CYCLE), return_index=True)[1].tolist()
    return firsts
