"""Decide what in a track is a usable walk, and say why the rest is not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from . import reasons
from .arrays import Gray
from .centre import SIZE, centre
from .facing import faces_left
from .passes import Pass, split_passes
from .period import Rhythm, find_rhythm
from .quality import rate, sound_heights, trunk_agreement
from .refusal import Refusal
from .sighting import Sighting
from .track import Track
from .walk import Walk

SHORTEST_BODY = 34
"""Pixels. It leaves room for a walker of 40, who is lower than that in full stride."""
FEWEST_CYCLES = 0.7
"""Steps mirror each other, so a little under one cycle still shows every pose."""
FEWEST_FRAMES = 7
BRIEFEST = 0.55
"""Seconds."""
FASTEST = 1.7
"""Body heights a second."""


class _NotAWalkError(Exception):
    pass


def judge(track: Track, *, masks: bool = False) -> Iterator[Walk | Refusal]:
    """`masks` says that the input was masks, which may be cropped to the body."""
    if track.crowded:
        yield _refusal(reasons.OVERLAP, track.sightings)
        return
    try:
        passes = (
            [_in_place(track.sightings)] if masks and _cropped(track.sightings) else _passes(track.sightings)
        )
    except _NotAWalkError as error:
        yield _refusal(str(error), track.sightings)
        return
    for each in passes:
        try:
            yield _walk(each)
        except _NotAWalkError as error:
            yield _refusal(str(error), each.sightings)


def _refusal(reason: str, sightings: Sequence[Sighting]) -> Refusal:
    shown = sightings[len(sightings) // 2]
    return Refusal(reason, sightings[0].time, sightings[-1].time, shown.time, shown.box)


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise _NotAWalkError(reason)


def _require_length(sightings: Sequence[Sighting]) -> None:
    seconds = sightings[-1].time - sightings[0].time if sightings else 0
    _require(seconds >= BRIEFEST, reasons.too_short(seconds))
    frame_rate = 1 / np.median(np.diff([sighting.time for sighting in sightings]))
    _require(frame_rate >= 6, reasons.too_few_frames(frame_rate))
    _require(len(sightings) >= FEWEST_FRAMES, reasons.too_short(seconds))


def _sound(sightings: Sequence[Sighting]) -> list[Sighting]:
    times, heights = np.array([(sighting.time, sighting.place.height) for sighting in sightings]).T
    return list(compress(sightings, sound_heights(times, heights)))


def _cropped(sightings: Sequence[Sighting]) -> bool:
    fills = [s.box.height > 0.7 * s.view[1] and s.view[0] < 1.2 * s.view[1] for s in sightings]
    middles = [s.box.middle[0] / s.view[0] for s in sightings]
    return bool(np.mean(fills) > 0.8 and np.std(middles) < 0.12)


def _in_place(sightings: Sequence[Sighting]) -> Pass:
    """A pass for masks that don't travel. Its direction comes from the legs."""
    _require_length(sightings)
    times, silhouettes = np.array([s.time for s in sightings]), np.stack([centre(s.mask) for s in sightings])
    if find_rhythm(times, silhouettes, frontal=False).amplitude < 0.012:
        return Pass(sightings, across=0, closer=0.8)
    return Pass(sightings, across=-0.8 if faces_left(silhouettes) else 0.8, closer=0)


def _passes(sightings: Sequence[Sighting]) -> list[Pass]:
    whole = [sighting for sighting in sightings if not sighting.cut]
    if len(whole) < FEWEST_FRAMES or whole[-1].time - whole[0].time < BRIEFEST:
        cuts = Counter(sighting.cut for sighting in sightings if sighting.cut)
        # Everyone is cut by the side as they enter, so that is the cause only if it is all there is.
        for cut, count in cuts.most_common():
            _require(count < len(sightings) * (0.9 if cut == "side" else 0.25), reasons.OUT_OF_FRAME[cut])
    _require(len(whole) >= 2, reasons.too_short(0))
    seconds = whole[-1].time - whole[0].time
    _require(seconds >= BRIEFEST, reasons.too_short(seconds))
    passes = split_passes(_sound(whole))
    _require(passes, reasons.STANDING)
    return passes


def _walk(travel: Pass) -> Walk:
    height = float(np.median([sighting.box.height for sighting in travel.sightings]))
    needed = SHORTEST_BODY * travel.sightings[0].coarseness
    _require(height >= needed, reasons.too_small(height, needed * 40 / SHORTEST_BODY))
    _require_length(travel.sightings)

    silhouettes = np.stack([centre(sighting.mask) for sighting in travel.sightings])
    _require(_person_shaped(silhouettes), reasons.NOT_A_PERSON)
    _require(abs(travel.across) < FASTEST, reasons.TOO_FAST)
    agreement = trunk_agreement(silhouettes)
    sound = agreement > max(0.3, 0.8 * np.median(agreement))
    _require(sound.mean() >= 0.5, reasons.BROKEN)
    sightings = list(compress(travel.sightings, sound))
    _require_length(sightings)

    times = np.array([sighting.time for sighting in sightings])
    rhythm = find_rhythm(times, silhouettes[sound], frontal=travel.frontal)
    cycles = float(np.ptp(rhythm.phase))
    _require(cycles >= (1.2 if travel.frontal else FEWEST_CYCLES), reasons.too_short(float(np.ptp(times))))
    _require(_steps_regularly(rhythm, frontal=travel.frontal), reasons.NO_STEPS)
    return Walk(
        times=times,
        boxes=np.array([sighting.box for sighting in sightings], np.float32),
        masks=tuple(sighting.mask for sighting in sightings),
        phase=rhythm.phase,
        heading=travel.heading,
        mirrored=travel.across < 0 and not travel.frontal,
        quality=rate(
            height=height / sightings[0].coarseness,
            cycles=cycles,
            kept=len(times) / (np.ptp(times) / np.median(np.diff(times)) + 1),
            agreement=float(agreement[sound].mean()),
            regularity=rhythm.regularity,
        ),
    )


def _person_shaped(silhouettes: Gray) -> bool:
    """Upright and, at some point of each step, slim. A bicycle's wheels never come together."""
    widths = (silhouettes.max(axis=1) > 127).sum(axis=1) / SIZE
    fill = silhouettes.mean() / 255
    return bool(np.percentile(widths, 15) < 0.56 and np.percentile(widths, 85) > 0.2 and 0.07 < fill < 0.36)


def _steps_regularly(rhythm: Rhythm, *, frontal: bool) -> bool:
    return rhythm.regularity > (0.2 if frontal else 0.35) and rhythm.amplitude > 0.005
