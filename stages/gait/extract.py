"""The end of the streaming core: frames with bodies in, and each walk or refusal out as its track ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, groupby

import numpy as np

from ..frame import Frame
from ..tracking.detection import Detection, duration, times_of
from ..tracking.merging import stretches_alone
from ..tracking.track import State, Track
from ..tracking.tracker import LONGEST, Tracker
from ..walk import Walk
from . import reasons
from .assemble import USUAL_RULES, Rules, assemble, doubted, out_of_frame
from .in_place import are_cropped, cropped_pass, treadmill_pass
from .passes import STEP, Pass, ordinary_passes, slow_passes
from .quality import sound_heights
from .refusal import Refusal
from .second_person import Presence
from .tempo import UNKNOWNS
from .troubles import with_its_trouble

LOITERING = 3.0
"""Seconds outside any pass. Less is the ordinary setting off, turning and stopping."""
SLOWEST_ORDINARY = 1.65
"""Seconds a cycle. Adults who are told to dawdle stay within this."""

Finding = Walk | Refusal


def extract_walks(
    frames: Iterable[Frame], rules: Rules = USUAL_RULES, *, masks: bool = False
) -> Iterator[Finding]:
    """Yield the walks and refusals of each track in turn. `masks` may be cropped to the body."""
    tracker = Tracker()
    earlier: list[Presence] = []
    for track in tracker.follow(frames):
        findings = _validate(track, rules, masks=masks)
        for found in findings:
            each = found if rules.published else with_its_trouble(found, track.detections)
            if isinstance(each, Walk):
                others = chain(earlier, _still_in_view(tracker.active, each, rules, masks=masks))
                yield replace(each, accompanied=any(other.accompanies(each) for other in others))
            else:
                yield each
        earlier = [each for each in earlier if track.last.time - each.end < 2 * LONGEST]
        earlier += Presence.of(findings)


def _still_in_view(
    tracks: Iterable[Track], walk: Walk, rules: Rules, *, masks: bool
) -> Iterator[Presence]:
    """These are judged by what has been seen so far, so that no walk waits for them."""
    for track in tracks:
        if track.first.time <= walk.end and walk.start <= track.last.time:
            yield from Presence.of(_validate(track, rules, masks=masks))


def _validate(track: Track, rules: Rules, *, masks: bool) -> list[Finding]:
    """Take a track apart into passes, and give a walk or a refusal for each."""
    seen = track.detections
    if track.state is State.PAST_LIMIT:
        return [Refusal.of(reasons.TOO_CROWDED, seen)]
    if not track.established:
        return []  # A flicker of a few frames is not worth a refusal.
    if track.state is State.MERGED:
        return [Refusal.of(reasons.OVERLAP, seen)]
    if not (stretches := stretches_alone(seen)):
        return [Refusal.of(reasons.LEGS_HIDDEN if _is_half_a_body(seen) else reasons.OVERLAP, seen)]
    return [each for stretch in stretches for each in _findings(stretch, seen, rules, masks=masks)]


def _findings(
    stretch: Sequence[Detection], seen: Sequence[Detection], rules: Rules, *, masks: bool
) -> list[Finding]:
    """What one stretch of the track `seen` holds."""
    if masks and len(stretch) > UNKNOWNS and are_cropped(stretch):
        return [assemble(cropped_pass(stretch), seen, rules)]
    whole = _whole(stretch)
    if duration(whole) >= STEP:
        found = _of_passes(whole, seen, rules)
    else:
        found = [Refusal.of(out_of_frame(seen) or reasons.too_short(duration(whole)), stretch)]
    if rules.published and not _walks(found) and duration(stretch) >= STEP:
        # In a plain mask, it is often only the shadow that touches the picture's edge.
        walks = _walks(_of_passes(stretch, seen, rules))
        cut = out_of_frame(seen) or reasons.OUT_OF_FRAME["side"]
        return [doubted(walk, cut.code) for walk in walks] or found
    return found


def _walks(findings: Iterable[Finding]) -> list[Walk]:
    return [each for each in findings if isinstance(each, Walk)]


def _of_passes(
    whole: Sequence[Detection], seen: Sequence[Detection], rules: Rules
) -> list[Finding]:
    """A walk or a refusal for each pass in these detections, and for any long time outside them."""
    heights = np.array([detection.place.height for detection in whole])
    sound = list(compress(whole, sound_heights(times_of(whole), heights)))

    def finding(travel: Pass) -> Finding:
        # Broken masks would mislead the search for passes, but the papers leave none out of a walk.
        return assemble(travel.filled_from(whole) if rules.published else travel, seen, rules)

    found = [finding(each) for each in ordinary_passes(sound)]
    for each in slow_passes(sound):
        found = _with_slow(found, finding(each))
    if not found or duration(whole) - sum(each.end - each.start for each in found) > LOITERING:
        standing = Refusal.of(out_of_frame(seen) or reasons.STANDING, whole)
        found.append(_treadmill_walk(sound, seen, found, rules) or standing)
    return found


def _is_half_a_body(seen: Sequence[Detection]) -> bool:
    """The refiner often takes a body without legs for two people who overlap."""
    findings = _findings(seen, seen, USUAL_RULES, masks=False)
    return any(
        isinstance(each, Refusal) and each.reason is reasons.LEGS_HIDDEN for each in findings
    )


def _whole(detections: Sequence[Detection]) -> list[Detection]:
    """The detections that the picture's edge takes nothing from, or only grazes.

    A cut through the neck or the shins is as narrow as a graze, so a graze passes only beside a clear view.
    """
    runs = [
        list(run) for whole, run in groupby(detections, key=lambda each: each.nearly_whole) if whole
    ]
    return [detection for run in runs if not all(each.cut for each in run) for detection in run]


def _with_slow(found: list[Finding], slow: Finding) -> list[Finding]:
    """Let a slow pass replace what else was `found` in its time, if it explains that time better."""
    rivals = [each for each in found if each.start < slow.end and slow.start < each.end]
    if isinstance(slow, Walk) and not slow.doubt:
        # At an ordinary period it is no slow motion, and the ordinary search marks its ends more sharply.
        is_ordinary = slow.real_time and slow.period <= SLOWEST_ORDINARY
        wins = not (is_ordinary and _walks(rivals))
    else:
        wins = not rivals
    if not wins:
        return found
    return sorted(
        [slow, *(each for each in found if each not in rivals)], key=lambda each: each.start
    )


def _treadmill_walk(
    sound: Sequence[Detection], seen: Sequence[Detection], found: list[Finding], rules: Rules
) -> Walk | None:
    """The walk of someone who stays in one place, in the longest stretch that is outside every pass."""
    runs = groupby(sound, key=lambda one: any(each.start <= one.time <= each.end for each in found))
    staying = max(
        (list(run) for travelling, run in runs if not travelling), key=duration, default=[]
    )
    if duration(staying) < STEP or not (travel := treadmill_pass(staying)):
        return None
    walk = assemble(travel, seen, rules)
    # Without travel, only the checks tell it from someone who stands.
    return walk if isinstance(walk, Walk) and not walk.doubt else None
