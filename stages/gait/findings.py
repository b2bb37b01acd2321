"""Take one track apart into passes, and give a finding for each: a walk or a refusal.

Throughout, `seen` is the whole track. It explains a refusal even where only a part of it was used.
"""

from collections.abc import Iterable, Sequence
from itertools import compress, groupby

import numpy as np

from ..tracking.detection import Detection, duration, times_of
from ..tracking.merging import stretches_alone
from ..tracking.track import State, Track
from ..walk import Walk
from . import reasons
from .assemble import USUAL_RULES, Rules, assemble, doubted, out_of_frame
from .in_place import are_cropped, cropped_pass, treadmill_pass
from .passes import STEP, Pass, ordinary_passes, slow_passes
from .quality import sound_heights
from .refusal import Refusal
from .tempo import UNKNOWNS

LOITERING = 3.0
"""Seconds outside any pass. Less is the ordinary setting off, turning and stopping."""
SLOWEST_ORDINARY = 1.65
"""Seconds a cycle. Adults who are told to dawdle stay within this."""

Finding = Walk | Refusal


def findings_of(track: Track, rules: Rules, *, masks: bool) -> list[Finding]:
    """Return the walks and refusals in a track. `masks` says that the footage is masks."""
    seen = track.detections
    if track.state is State.PAST_LIMIT:
        return [Refusal.of(reasons.TOO_CROWDED, seen)]
    if not track.established:
        return []  # A flicker of a few frames is not worth a refusal.
    if track.state is State.MERGED:
        return [Refusal.of(reasons.OVERLAP, seen)]
    stretches = stretches_alone(seen)
    if not stretches:
        # The refiner often takes a body without legs for two people who overlap.
        reason = reasons.LEGS_HIDDEN if _lacks_legs(seen) else reasons.OVERLAP
        return [Refusal.of(reason, seen)]
    findings = []
    for stretch in stretches:
        findings += _in_stretch(stretch, seen, rules, masks=masks)
    return findings


def _in_stretch(
    stretch: Sequence[Detection], seen: Sequence[Detection], rules: Rules, *, masks: bool
) -> list[Finding]:
    """Return the findings in a stretch of a track that shows one person."""
    if masks and len(stretch) > UNKNOWNS and are_cropped(stretch):
        return [assemble(cropped_pass(stretch), seen, rules)]

    whole = _whole_bodies(stretch)
    if duration(whole) >= STEP:
        findings = _in_passes(whole, seen, rules)
    else:
        reason = out_of_frame(seen) or reasons.too_short(duration(whole))
        findings = [Refusal.of(reason, stretch)]

    if rules.published and not _walks_among(findings) and duration(stretch) >= STEP:
        # In a plain mask, it is often only the shadow that touches the picture's edge.
        cut_walks = _walks_among(_in_passes(stretch, seen, rules))
        if cut_walks:
            doubt = out_of_frame(seen) or reasons.OUT_OF_FRAME["side"]
            return [doubted(walk, doubt.code) for walk in cut_walks]
    return findings


def _in_passes(
    detections: Sequence[Detection], seen: Sequence[Detection], rules: Rules
) -> list[Finding]:
    """Return a finding for each pass in some detections, and one for a long time outside them."""
    heights = np.array([detection.place.height for detection in detections])
    sound = list(compress(detections, sound_heights(times_of(detections), heights)))

    def judged(travel: Pass) -> Finding:
        # Broken masks would mislead the search for passes, but the papers leave none out of a walk.
        if rules.published:
            travel = travel.filled_from(detections)
        return assemble(travel, seen, rules)

    findings = [judged(travel) for travel in ordinary_passes(sound)]
    for travel in slow_passes(sound):
        findings = _with_slow(findings, judged(travel))

    time_in_passes = sum(finding.end - finding.start for finding in findings)
    if not findings or duration(detections) - time_in_passes > LOITERING:
        walk = _treadmill_walk(_longest_stay(sound, findings), seen, rules)
        if walk is not None:
            findings.append(walk)
        else:
            findings.append(Refusal.of(out_of_frame(seen) or reasons.STANDING, detections))
    return findings


def _walks_among(findings: Iterable[Finding]) -> list[Walk]:
    return [finding for finding in findings if isinstance(finding, Walk)]


def _lacks_legs(seen: Sequence[Detection]) -> bool:
    """Whether a track would be refused for its hidden legs, if it were taken for one person."""
    return any(
        isinstance(finding, Refusal) and finding.reason is reasons.LEGS_HIDDEN
        for finding in _in_stretch(seen, seen, USUAL_RULES, masks=False)
    )


def _whole_bodies(detections: Sequence[Detection]) -> list[Detection]:
    """Return the detections that the picture's edge takes nothing from, or only grazes.

    A cut through the neck or the shins is as narrow as a graze. So a run of grazed frames counts
    only if the body is clear of the edge somewhere in it.
    """
    whole = []
    for nearly_whole, group in groupby(detections, key=lambda detection: detection.nearly_whole):
        run = list(group)
        if nearly_whole and any(detection.cut is None for detection in run):
            whole += run
    return whole


def _with_slow(findings: list[Finding], slow: Finding) -> list[Finding]:
    """Let a slow pass's finding replace the others in its time, if it explains that time better."""
    rivals = [other for other in findings if other.start < slow.end and slow.start < other.end]
    if isinstance(slow, Walk) and not slow.doubt:
        # At an ordinary period it is no slow motion, and the ordinary search finds sharper ends.
        is_ordinary = slow.real_time and slow.period <= SLOWEST_ORDINARY
        if is_ordinary and _walks_among(rivals):
            return findings
    elif rivals:
        return findings
    others = [other for other in findings if other not in rivals]
    return sorted([slow, *others], key=lambda finding: finding.start)


def _longest_stay(detections: Sequence[Detection], findings: list[Finding]) -> list[Detection]:
    """Return the longest run of detections that lies outside every finding."""

    def in_a_pass(detection: Detection) -> bool:
        return any(finding.start <= detection.time <= finding.end for finding in findings)

    stays = [list(run) for travelling, run in groupby(detections, in_a_pass) if not travelling]
    return max(stays, key=duration, default=[])


def _treadmill_walk(
    stay: Sequence[Detection], seen: Sequence[Detection], rules: Rules
) -> Walk | None:
    """Return the walk of someone who stays in one place, if they are on a treadmill."""
    if duration(stay) < STEP:
        return None
    travel = treadmill_pass(stay)
    if travel is None:
        return None
    finding = assemble(travel, seen, rules)
    # Without travel, only the checks tell a walker from someone who stands.
    return finding if isinstance(finding, Walk) and not finding.doubt else None
