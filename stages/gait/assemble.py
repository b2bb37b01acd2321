"""Make a walk of one pass, or say why it isn't one."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..appearance.backdrop import backdrop_of
from ..appearance.outfit import outfit_of
from ..arrays import Floats, Gray
from ..reason import Reason
from ..silhouette import normalise
from ..tracking.detection import Detection, duration, times_of
from ..walk import Walk
from . import reasons
from .measures import stride_length
from .passes import SHORTEST_DISTANCE, Pass
from .quality import misshapen, rate, sound_trunks, trunk_agreement
from .refusal import Refusal
from .steps import Steps
from .tempo import UNKNOWNS, Tempo, estimate_tempo, steady_tempo
from .troubles import is_a_blotch
from .upright import maps_to_upright

SMALLEST = 40
"""Pixels. The networks were trained on no smaller bodies."""
IN_STRIDE = 0.88
"""The share of a person's height that their mask may shrink to as they walk."""
LONGEST_INTERVAL = 0.17
"""Seconds between frames. That is 6 a second, or three a step, and fewer can't show its rhythm."""
LEAST_QUALITY = 0.22
"""Shadows and parts of bodies that pass every other check by chance come to about 0.2."""
LEAST_KEPT = 0.5
"""If fewer of a pass's frames are sound, it is not the walker's fault that too little is left."""
MOSTLY_CUT, SIDE_CUT = 0.25, 0.9
"""The share of the frames that the picture's top or bottom must cut to be blamed, and the share for a side.

Everyone is cut by a side as they enter.
"""
MOST_FRAMES_A_CYCLE = 48
"""Slow motion gives far more, which add only to the size of a walk."""
DOUBTED = 0.5
"""The share of its quality that a published walk keeps if it fails a check."""


@dataclass(frozen=True)
class Rules:
    """How passes are made into walks."""

    period: Callable[[Gray, Floats], float] | None = None
    """Gives the seconds of a cycle, or NaN, for silhouettes and their times."""
    published: bool = False
    """As the papers do, keep every frame as filmed, and refuse no walk for its shape or pace."""


USUAL_RULES = Rules()


def assemble(travel: Pass, seen: Sequence[Detection], rules: Rules) -> Walk | Refusal:
    """`seen` is the track that the pass came from, with the frames that were unfit for it."""
    found = _walk(travel, seen, rules)
    return found if isinstance(found, Walk) else Refusal.of(found, travel.detections)


def doubted(walk: Walk, code: str) -> Walk:
    """The same walk, marked as having failed a check."""
    return walk if walk.doubt else replace(walk, quality=DOUBTED * walk.quality, doubt=code)


def out_of_frame(seen: Sequence[Detection]) -> Reason | None:
    """The reason to give if there is too little to see, when the picture's edge is to blame."""
    for cut, count in Counter(detection.cut for detection in seen if detection.cut).most_common():
        if count >= len(seen) * (SIDE_CUT if cut == "side" else MOSTLY_CUT):
            return reasons.OUT_OF_FRAME[cut]
    return None


def _walk(travel: Pass, seen: Sequence[Detection], rules: Rules) -> Walk | Reason:
    coarseness = seen[0].coarseness
    height = float(np.median([detection.box.height for detection in travel.detections]))
    if height < IN_STRIDE * SMALLEST * coarseness:
        return reasons.too_small(height, SMALLEST * coarseness)
    too_short = out_of_frame(seen) or reasons.too_short(duration(travel.detections))
    if len(travel.detections) <= UNKNOWNS:
        return too_short
    if _interval(travel.detections) > LONGEST_INTERVAL * travel.slowdown:
        return out_of_frame(seen) or _why_sparse(seen)

    silhouettes = np.stack([normalise(detection.mask) for detection in travel.detections])
    fault = (
        reasons.NOT_A_PERSON
        if is_a_blotch(travel)
        else misshapen(silhouettes, frontal=travel.frontal)
    )
    if fault and not rules.published:
        return fault
    agreement = trunk_agreement(silhouettes)
    used = np.ones(len(silhouettes), bool) if rules.published else sound_trunks(agreement)
    travel, silhouettes = travel.only(used), silhouettes[used]
    first, last = travel.detections[0].time, travel.detections[-1].time
    kept = len(silhouettes) / sum(first <= detection.time <= last for detection in seen)
    if (
        len(silhouettes) <= UNKNOWNS
        or travel.speed * duration(travel.detections) < SHORTEST_DISTANCE
    ):
        return reasons.BROKEN if kept < LEAST_KEPT else too_short

    tempo = _tempo(travel, silhouettes, rules)
    if tempo is None:
        return too_short
    steps = Steps(travel, tempo, silhouettes)
    quality = rate(
        height=height / coarseness,
        cycles=tempo.cycles,
        kept=kept,
        regularity=tempo.regularity,
        agreement=float(agreement[used].mean()),
    )
    if not fault:
        fault = reasons.BROKEN if quality < LEAST_QUALITY else steps.fault(too_short=too_short)
    if not fault:
        return _walk_of(steps, quality, rules)
    return doubted(_walk_of(steps, quality, rules), fault.code) if rules.published else fault


def _tempo(travel: Pass, silhouettes: Gray, rules: Rules) -> Tempo | None:
    if rules.period is None:
        return estimate_tempo(travel, silhouettes)
    times = times_of(travel.detections)
    period = rules.period(silhouettes, times)
    return None if math.isnan(period) else steady_tempo(times, silhouettes, period)


def _interval(detections: Sequence[Detection]) -> float:
    return float(np.median(np.diff(times_of(detections))))


def _why_sparse(seen: Sequence[Detection]) -> Reason:
    """Frames are dropped when they are unfit or show no change, so only the closest tell the true rate."""
    shortest = float(np.diff(times_of(seen)).min())
    return (
        reasons.too_few_frames(1 / _interval(seen))
        if shortest > LONGEST_INTERVAL
        else reasons.BROKEN
    )


def _walk_of(steps: Steps, quality: float, rules: Rules) -> Walk:
    chosen = np.unique(np.floor(steps.tempo.phase * MOST_FRAMES_A_CYCLE), return_index=True)[1]
    detections, phase = (
        [steps.travel.detections[index] for index in chosen],
        steps.tempo.phase[chosen],
    )
    width, height = detections[0].picture_size
    boxes = np.array([detection.box for detection in detections], np.float32)
    masks = tuple(detection.mask for detection in detections)
    stride = to_upright = outfit = backdrop = None
    if steps.heading == "sideways" and not steps.travel.in_place:
        places = np.array([detection.place for detection in detections])
        stride = stride_length(masks, places, phase)
    if not rules.published:
        to_upright = maps_to_upright(steps.silhouettes[chosen], phase, boxes, middle=width / 2)
        outfit = outfit_of([detection.swatch for detection in detections], masks)
        backdrop = backdrop_of([detection.scene for detection in detections])
    return Walk(
        times=times_of(detections),
        boxes=boxes,
        masks=masks,
        phase=phase,
        heading=steps.heading,
        mirrored=bool(steps.travel.across < 0 and not steps.travel.frontal),
        quality=quality,
        real_time=steps.tempo.real_time,
        stride=stride,
        to_upright=to_upright,
        picture_size=(width, height),
        outfit=outfit,
        backdrop=backdrop,
    )
