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
from ..tracking.detection import Detection, between, duration, times_of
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
"""If a smaller share of a pass's frames is sound, the masks are why too little of it is left."""
MOSTLY_CUT = 0.25
"""The share of the frames that the picture's top or bottom must cut to be blamed."""
SIDE_CUT = 0.9
"""The same for a side. It is higher, since everyone is cut by a side as they enter."""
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
    """Make a walk of a pass, or refuse it.

    Args:
        seen: The track that the pass came from, with the frames that were unfit for it.
    """
    found = _walk_or_reason(travel, seen, rules)
    return found if isinstance(found, Walk) else Refusal.of(found, travel.detections)


def doubted(walk: Walk, code: str) -> Walk:
    """Mark a walk as having failed a check, unless it has failed another already."""
    return walk if walk.doubt else replace(walk, quality=DOUBTED * walk.quality, doubt=code)


def out_of_frame(seen: Sequence[Detection]) -> Reason | None:
    """Blame an edge of the picture for there being too little to see, if it cuts enough frames."""
    cuts = Counter(detection.cut for detection in seen if detection.cut)
    for edge, count in cuts.most_common():
        enough = SIDE_CUT if edge == "side" else MOSTLY_CUT
        if count >= len(seen) * enough:
            return reasons.OUT_OF_FRAME[edge]
    return None


def _walk_or_reason(travel: Pass, seen: Sequence[Detection], rules: Rules) -> Walk | Reason:
    # Is the body large enough, and seen often enough?
    coarseness = seen[0].coarseness
    height = float(np.median([detection.box.height for detection in travel.detections]))
    if height < IN_STRIDE * SMALLEST * coarseness:
        return reasons.too_small(height, SMALLEST * coarseness)
    too_short = out_of_frame(seen) or reasons.too_short(duration(travel.detections))
    if len(travel.detections) <= UNKNOWNS:
        return too_short
    if _interval(travel.detections) > LONGEST_INTERVAL * travel.slowdown:
        return out_of_frame(seen) or _why_sparse(seen)

    # Is it shaped like a person?
    silhouettes = np.stack([normalise(detection.mask) for detection in travel.detections])
    fault = _fault_of_shape(travel, silhouettes)
    if fault and not rules.published:
        return fault

    # Is enough of it left without its broken frames?
    agreement = trunk_agreement(silhouettes)
    sound = np.ones(len(silhouettes), bool) if rules.published else sound_trunks(agreement)
    travel = travel.only(sound)
    silhouettes = silhouettes[sound]
    kept = len(silhouettes) / len(between(seen, travel.start, travel.end))
    distance = travel.speed * duration(travel.detections)
    if len(silhouettes) <= UNKNOWNS or distance < SHORTEST_DISTANCE:
        return reasons.BROKEN if kept < LEAST_KEPT else too_short

    # Do its legs carry it?
    tempo = _tempo(travel, silhouettes, rules)
    if tempo is None:
        return too_short
    steps = Steps(travel, tempo, silhouettes)
    quality = rate(
        height=height / coarseness,
        cycles=tempo.cycles,
        kept=kept,
        regularity=tempo.regularity,
        agreement=float(agreement[sound].mean()),
    )
    if not fault:
        fault = reasons.BROKEN if quality < LEAST_QUALITY else steps.fault(too_short=too_short)
    if fault and not rules.published:
        return fault

    walk = _walk_of(steps, quality, rules)
    return doubted(walk, fault.code) if fault else walk


def _fault_of_shape(travel: Pass, silhouettes: Gray) -> Reason | None:
    if is_a_blotch(travel):
        return reasons.NOT_A_PERSON
    return misshapen(silhouettes, frontal=travel.frontal)


def _tempo(travel: Pass, silhouettes: Gray, rules: Rules) -> Tempo | None:
    """Find the gait cycle. Return None if the rules have their own way to, and that finds none."""
    if rules.period is None:
        return estimate_tempo(travel, silhouettes)
    times = times_of(travel.detections)
    period = rules.period(silhouettes, times)
    return None if math.isnan(period) else steady_tempo(times, silhouettes, period)


def _interval(detections: Sequence[Detection]) -> float:
    """Return the usual seconds from one detection to the next."""
    return float(np.median(np.diff(times_of(detections))))


def _why_sparse(seen: Sequence[Detection]) -> Reason:
    """Blame the frame rate, or else the masks, for a pass whose frames lie far apart."""
    # Frames are dropped if they are unfit or show no change, so only the closest tell the rate.
    shortest = float(np.diff(times_of(seen)).min())
    if shortest > LONGEST_INTERVAL:
        return reasons.too_few_frames(1 / _interval(seen))
    return reasons.BROKEN


def _walk_of(steps: Steps, quality: float, rules: Rules) -> Walk:
    travel = steps.travel
    # Each cycle is divided into slots, and only the first frame in each slot is kept.
    slots = np.floor(steps.tempo.phase * MOST_FRAMES_A_CYCLE)
    _, chosen = np.unique(slots, return_index=True)
    detections = [travel.detections[index] for index in chosen]
    phase = steps.tempo.phase[chosen]
    boxes = np.array([detection.box for detection in detections], np.float32)
    masks = tuple(detection.mask for detection in detections)
    width, height = detections[0].picture_size

    stride = None
    if steps.heading == "sideways" and not travel.in_place:
        places = np.array([detection.place for detection in detections])
        stride = stride_length(masks, places, phase)
    to_upright = outfit = backdrop = None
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
        mirrored=bool(travel.across < 0 and not travel.frontal),
        quality=quality,
        real_time=steps.tempo.real_time,
        stride=stride,
        to_upright=to_upright,
        picture_size=(width, height),
        outfit=outfit,
        backdrop=backdrop,
    )
