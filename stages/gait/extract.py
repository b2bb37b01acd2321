"""The end of the streaming core: frames with bodies in, and each walk or refusal out as its track ends."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ..frame import Frame
from ..tracking.track import Track
from ..tracking.tracker import LONGEST, Tracker
from ..walk import Walk
from .refusal import Refusal
from .second_person import Presence
from .validate import validate


def extract_walks(frames: Iterable[Frame], *, masks: bool) -> Iterator[Walk | Refusal]:
    """Yield the walks and refusals of each track in turn. `masks` says that the footage was masks."""
    tracker = Tracker()
    earlier: list[Presence] = []
    for track in tracker.follow(frames):
        findings = validate(track, masks=masks)
        for each in findings:
            if isinstance(each, Walk):
                others = chain(earlier, _still_in_view(tracker.active, each, masks=masks))
                yield replace(each, accompanied=any(other.accompanies(each) for other in others))
            else:
                yield each
        earlier = [each for each in earlier if track.last.time - each.end < 2 * LONGEST]
        earlier += Presence.of(findings)


def _still_in_view(tracks: Iterable[Track], walk: Walk, *, masks: bool) -> Iterator[Presence]:
    """These are judged by what has been seen so far, so that no walk waits for them."""
    for track in tracks:
        if track.first.time <= walk.end and walk.start <= track.last.time:
            yield from Presence.of(validate(track, masks=masks))
