"""The end of the streaming core: frames with bodies in, and each walk or refusal out as its track ends."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..frame import Frame
from ..tracking.tracker import LONGEST, Track, Tracker
from ..walk import Walk
from .refusal import Refusal
from .second_person import Presence
from .validate import validate


def extract_walks(frames: Iterable[Frame], *, masks: bool) -> Iterator[Walk | Refusal]:
    """Yield the walks and refusals of each track in turn. `masks` says that the footage was masks."""
    tracker = Tracker()
    earlier: list[Presence] = []
    for track in tracker.follow(frames):
        findings = _findings(track, masks=masks)
        others = list(earlier)
        if any(isinstance(each, Walk) for each in findings):
            # Those still in view are judged by what has been seen so far, so that no walk waits for them.
            others += Presence.of(each for other in tracker.active for each in _findings(other, masks=masks))
        for each in findings:
            if isinstance(each, Walk):
                yield replace(each, accompanied=any(other.accompanies(each) for other in others))
            else:
                yield each
        earlier = [each for each in earlier if track.last.time - each.end < 2 * LONGEST]
        earlier += Presence.of(findings)


def _findings(track: Track, *, masks: bool) -> list[Walk | Refusal]:
    """A flicker of a few frames is not worth a refusal."""
    return list(validate(track, masks=masks)) if track.established else []
