"""The last stage of the stream: it takes frames with bodies, and gives walks and refusals."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ..frame import Frame
from ..tracking.track import Track
from ..tracking.tracker import LONGEST, Tracker
from ..walk import Walk
from .assemble import USUAL_RULES, Rules
from .findings import Finding, findings_of
from .second_person import Presence
from .troubles import with_its_trouble

REMEMBERED = 2 * LONGEST
"""Seconds for which somebody who has left is remembered, in case they accompanied a later walk."""


def extract_walks(
    frames: Iterable[Frame], rules: Rules = USUAL_RULES, *, masks: bool = False
) -> Iterator[Finding]:
    """Yield the walks and refusals of each track, as soon as it ends.

    Args:
        masks: Whether the footage is masks, which may be cropped to the body.
    """
    tracker = Tracker()
    gone: list[Presence] = []
    for track in tracker.follow(frames):
        findings = findings_of(track, rules, masks=masks)
        for finding in findings:
            if not rules.published:
                finding = with_its_trouble(finding, track.detections)
            if isinstance(finding, Walk):
                in_view = _still_in_view(tracker.active, finding, rules, masks=masks)
                accompanied = any(other.accompanies(finding) for other in chain(gone, in_view))
                finding = replace(finding, accompanied=accompanied)
            yield finding
        gone = [other for other in gone if track.last.time - other.end < REMEMBERED]
        gone += Presence.of(findings)


def _still_in_view(
    tracks: Iterable[Track], walk: Walk, rules: Rules, *, masks: bool
) -> Iterator[Presence]:
    """Yield the presence of everyone who was in view during a walk, and whose track goes on.

    They are judged by what has been seen of them so far, so that no walk waits for them.
    """
    for track in tracks:
        if track.first.time <= walk.end and walk.start <= track.last.time:
            yield from Presence.of(findings_of(track, rules, masks=masks))
