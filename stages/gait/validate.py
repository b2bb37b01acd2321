"""Decide what in a track is a usable walk, and say why the rest is not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, groupby

import numpy as np

from ..reason import Reason
from ..tracking.detection import Detection, duration
from ..tracking.overlap import stretches_alone
from ..tracking.tracker import Track
from ..walk import Walk
from . import reasons
from .assemble import BRIEFEST, FEWEST_FRAMES, assemble
from .in_place import cropped_pass, treadmill_pass
from .passes import split_passes
from .quality import sound_heights
from .refusal import Refusal
from .slow_motion import slow_passes

LOITERING = 3.0
"""Seconds outside any pass. Less is the ordinary setting off, turning and stopping."""
MOSTLY_CUT = {"head": 0.25, "feet": 0.25, "side": 0.9}
"""The share of the frames that an edge must cut to be blamed. Everyone is cut by the side as they enter."""
HALF_BODY_SPEED = 1.0
"""Mask heights a second. A body without legs is short, so it exceeds this. Two whole people don't."""


def validate(track: Track, *, masks: bool = False) -> Iterator[Walk | Refusal]:
    """`masks` says that the input was masks, which may be cropped to the body."""
    if track.past_limit:
        yield Refusal.of(reasons.TOO_CROWDED, track.detections)
    elif track.crowded:
        yield Refusal.of(reasons.OVERLAP, track.detections)
    elif stretches := stretches_alone(track.detections):
        for stretch in stretches:
            cropped = cropped_pass(stretch) if masks and len(stretch) >= FEWEST_FRAMES else None
            yield from [assemble(cropped)] if cropped else _findings(stretch)
    else:
        yield Refusal.of(reasons.LEGS_HIDDEN if _is_half_a_body(track) else reasons.OVERLAP, track.detections)


def _findings(stretch: Sequence[Detection]) -> list[Walk | Refusal]:
    cut, whole = _mostly_cut(stretch), _whole(stretch)
    if duration(whole) < BRIEFEST:
        return [Refusal.of(cut or reasons.too_short(duration(whole)), stretch)]
    times, heights = np.array([(detection.time, detection.place.height) for detection in whole]).T
    sound = list(compress(whole, sound_heights(times, heights)))

    ordinary = [assemble(each, cut=cut) for each in split_passes(sound)]
    found = _merged(ordinary, slow=[assemble(each, cut=cut) for each in slow_passes(sound)])
    if not found or duration(whole) - sum(each.end - each.start for each in found) > LOITERING:
        found.append(_treadmill_walk(sound, found) or Refusal.of(cut or reasons.STANDING, whole))
    return found


def _merged(ordinary: list[Walk | Refusal], *, slow: list[Walk | Refusal]) -> list[Walk | Refusal]:
    """A slow walk replaces what else was found in its time, unless that is a walk at a believable pace."""
    found = ordinary
    for each in slow:
        rivals = [other for other in found if other.start < each.end and each.start < other.end]
        if isinstance(each, Walk):
            wins = not (each.real_time and any(isinstance(other, Walk) for other in rivals))
        else:
            wins = not rivals
        if wins:
            found = [other for other in found if other not in rivals] + [each]
    return sorted(found, key=lambda each: each.start)


def _treadmill_walk(detections: Sequence[Detection], found: list[Walk | Refusal]) -> Walk | None:
    """The walk of someone who stays in one place, in the longest stretch that is outside every pass."""
    runs = groupby(detections, key=lambda seen: any(each.start <= seen.time <= each.end for each in found))
    staying = max((list(run) for travelling, run in runs if not travelling), key=duration, default=[])
    if duration(staying) < BRIEFEST or not (travel := treadmill_pass(staying)):
        return None
    return walk if isinstance(walk := assemble(travel), Walk) else None


def _is_half_a_body(track: Track) -> bool:
    """The refiner often takes a body without legs for two people who overlap."""
    whole = _whole(track.detections)
    passes = split_passes(whole) if duration(whole) >= BRIEFEST else []
    fast = (assemble(each) for each in passes if abs(each.across) > HALF_BODY_SPEED)
    return any(isinstance(each, Refusal) and each.code == reasons.LEGS_HIDDEN.code for each in fast)


def _whole(detections: Sequence[Detection]) -> list[Detection]:
    """The detections that the picture's edge takes nothing from, or only grazes.

    A cut through the neck or the shins is as narrow as a graze, so a graze passes only beside a clear view.
    """
    runs = [list(run) for whole, run in groupby(detections, key=lambda each: each.nearly_whole) if whole]
    return [detection for run in runs if not all(each.cut for each in run) for detection in run]


def _mostly_cut(detections: Sequence[Detection]) -> Reason | None:
    """The reason to give if there is too little to see, when the picture's edge is to blame."""
    for cut, count in Counter(detection.cut for detection in detections if detection.cut).most_common():
        if count >= len(detections) * MOSTLY_CUT[cut]:
            return reasons.OUT_OF_FRAME[cut]
    return None
