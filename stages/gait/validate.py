"""Decide what in a track is a usable walk, and say why the rest is not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, groupby

import numpy as np

from ..arrays import Gray
from ..reason import Reason
from ..tracking.detection import Detection, duration
from ..tracking.overlap import stretches_alone
from ..tracking.tracker import Track
from ..walk import Walk
from . import reasons
from .cropped import pass_in_place
from .cycle import find_cycle
from .normalise import SIZE, normalise
from .passes import Pass, split_passes
from .quality import rate, sound_heights, trunk_agreement
from .refusal import Refusal

SMALLEST = 40
"""Pixels. A body in full stride is lower than its owner, so a little less passes."""
FEWEST_CYCLES = 0.7
"""Steps mirror each other, so from the side a little under one cycle still shows every pose."""
FEWEST_FRONTAL_CYCLES = 1.2
FEWEST_FRAMES = 7
SLOWEST_FRAME_RATE = 6
BRIEFEST = 0.55
"""Seconds."""
SHORTEST_DISTANCE = 0.6
"""Body heights. Less is shuffling or turning on the spot."""
FASTEST = 1.7
"""Body heights a second."""


class _NotAWalkError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def validate(track: Track, *, masks: bool = False) -> Iterator[Walk | Refusal]:
    """`masks` says that the input was masks, which may be cropped to the body."""
    stretches = [] if track.crowded else stretches_alone(track.detections)
    if not stretches:
        yield _refusal(reasons.OVERLAP, track.detections)
    for stretch in stretches:
        if masks and (in_place := pass_in_place(stretch)):
            yield _verdict(in_place, cut=None)
            continue
        cut, whole = _mostly_cut(stretch), _whole(stretch)
        if duration(whole) < BRIEFEST:
            yield _refusal(cut or reasons.too_short(duration(whole)), stretch)
            continue
        times, heights = np.array([(detection.time, detection.place.height) for detection in whole]).T
        passes = split_passes(list(compress(whole, sound_heights(times, heights))))
        yield from (_verdict(each, cut=cut) for each in passes)
        if not passes or duration(whole) - sum(duration(each.detections) for each in passes) > 3:
            yield _refusal(cut or reasons.STANDING, whole)


def _whole(detections: Sequence[Detection]) -> list[Detection]:
    """Those that the picture's edge takes nothing from, or only grazes.

    A cut through the neck or the shins is as narrow as a graze, so one counts only next to a clear view.
    """
    runs = [list(run) for whole, run in groupby(detections, key=lambda each: each.nearly_whole) if whole]
    return [detection for run in runs if not all(each.cut for each in run) for detection in run]


def _mostly_cut(detections: Sequence[Detection]) -> Reason | None:
    """The reason to give if there is too little to see, when the picture's edge is to blame."""
    for cut, count in Counter(detection.cut for detection in detections if detection.cut).most_common():
        # Everyone is cut by the side as they enter, so that is the cause only if it is all there is.
        if count >= len(detections) * (0.9 if cut == "side" else 0.25):
            return reasons.OUT_OF_FRAME[cut]
    return None


def _refusal(reason: Reason, detections: Sequence[Detection]) -> Refusal:
    shown = detections[len(detections) // 2]
    return Refusal(reason, detections[0].time, detections[-1].time, shown.time, shown.box)


def _verdict(travel: Pass, *, cut: Reason | None) -> Walk | Refusal:
    try:
        return _walk(travel, too_short=cut or reasons.too_short(duration(travel.detections)))
    except _NotAWalkError as error:
        return _refusal(error.reason, travel.detections)


def _require(condition: object, reason: Reason) -> None:
    if not condition:
        raise _NotAWalkError(reason)


def _walk(travel: Pass, *, too_short: Reason) -> Walk:
    coarseness = travel.detections[0].coarseness
    height = float(np.median([detection.box.height for detection in travel.detections]))
    _require(height >= 0.88 * SMALLEST * coarseness, reasons.too_small(height, SMALLEST * coarseness))
    _require(duration(travel.detections) >= BRIEFEST and len(travel.detections) >= FEWEST_FRAMES, too_short)
    interval = np.median(np.diff([detection.time for detection in travel.detections]))
    _require(interval <= 1 / SLOWEST_FRAME_RATE, reasons.too_few_frames(1 / interval))

    silhouettes = np.stack([normalise(detection.mask) for detection in travel.detections])
    _require(_person_shaped(silhouettes), reasons.NOT_A_PERSON)
    _require(abs(travel.across) < FASTEST, reasons.TOO_FAST)
    agreement = trunk_agreement(silhouettes)
    sound = agreement > max(0.3, 0.8 * np.median(agreement))
    _require(sound.mean() >= 0.5, reasons.BROKEN)

    detections = list(compress(travel.detections, sound))
    kept = len(detections) / (duration(detections) / interval + 1)
    distance = np.hypot(travel.across, travel.closer) * duration(detections)
    _require(len(detections) >= FEWEST_FRAMES and kept > 0.35 and distance >= SHORTEST_DISTANCE, too_short)

    times = np.array([detection.time for detection in detections])
    cycle = find_cycle(times, silhouettes[sound], frontal=travel.frontal)
    cycles = float(np.ptp(cycle.phase))
    _require(cycles >= (FEWEST_FRONTAL_CYCLES if travel.frontal else FEWEST_CYCLES), too_short)
    regular = cycle.regularity > (0.2 if travel.frontal else 0.35)
    _require(regular and cycle.amplitude > 0.005, reasons.NO_STEPS)
    return Walk(
        times=times,
        boxes=np.array([detection.box for detection in detections], np.float32),
        masks=tuple(detection.mask for detection in detections),
        phase=cycle.phase,
        heading=travel.heading,
        mirrored=travel.across < 0 and not travel.frontal,
        picture_size=(round(detections[0].view[0]), round(detections[0].view[1])),
        quality=rate(
            height=height / coarseness,
            cycles=cycles,
            kept=kept,
            agreement=float(agreement[sound].mean()),
            regularity=cycle.regularity,
        ),
    )


def _person_shaped(silhouettes: Gray) -> bool:
    """Upright and, at some point of each step, slim. A bicycle's wheels never come together."""
    narrowest, widest = np.percentile((silhouettes.max(axis=1) > 127).sum(axis=1) / SIZE, (15, 85))
    return bool(narrowest < 0.56 and widest > 0.2 and 0.07 < silhouettes.mean() / 255 < 0.36)
