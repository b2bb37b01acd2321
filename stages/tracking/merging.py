"""Notice when tracks run together into one body, and which frames of a track show several people."""

from collections.abc import Sequence
from itertools import combinations, groupby

from .detection import Detection, duration
from .track import ESTABLISHED, GATE, LONGEST_WAIT, MAX_AGE, State, Track

MOSTLY = 0.6
"""A box lies in another if this share of it does."""
LOWEST_MEMBER = 0.4
"""A track that is lower than this beside the merged body is too far behind it to spoil its outline."""
TALLEST_MEMBER = 0.75
"""One of the people is at least this tall beside the merged body. Pieces of a broken mask are all lower."""
BRISK_PASS = 0.5
"""Body heights a second. Two people who pass each other faster than this come out on known sides."""
CLEARLY = 0.5
"""A body whose mismatch with a crossing walker is below this has come out of the crossing."""
OVERLAPPING = 0.8
"""The crowding above which a body is two people. An open coat or a rucksack reaches it only briefly."""
ALONE_SHARE = 0.72
"""The least share of a track's frames that must show one person. With less, the refiner misses some too."""


def find_merged(detections: Sequence[Detection], tracks: Sequence[Track]) -> list[bool]:
    """Which of one frame's detections are several people. The tracks that ran into them change state."""
    expected = [
        (track, track.expected(detections[0].time))
        for track in tracks
        if track.established and track.state in (State.FOLLOWED, State.CROSSING)
    ]
    groups = [
        _members(
            detection,
            [track for track, box in expected if box.share_within(detection.place) > MOSTLY],
        )
        for detection in detections
    ]
    for detection, members in zip(detections, groups, strict=True):
        for track in members:
            track.state = State.CROSSING if _pass_briskly(members, detection) else State.LOST
    return [
        bool(members)
        or (_still_merged(detection, detections, tracks) and not _emerges(detection, tracks))
        for detection, members in zip(detections, groups, strict=True)
    ]


def _members(detection: Detection, inside: Sequence[Track]) -> list[Track]:
    """The walkers who have run together in this body, if there are several among the tracks `inside` it."""
    height = detection.place.height
    members = [each for each in inside if each.last.place.height > LOWEST_MEMBER * height]
    several = any(_seen_together(first, second) for first, second in combinations(members, 2))
    tall_enough = any(each.last.place.height >= TALLEST_MEMBER * height for each in members)
    return members if several and tall_enough else []


def _seen_together(first: Track, second: Track) -> bool:
    """Two people are in view at once. A pole that cuts one body in two ends a track as the next begins."""
    return (
        min(first.last.time, second.last.time) - max(first.first.time, second.first.time)
        >= ESTABLISHED
    )


def _pass_briskly(members: Sequence[Track], merged: Detection) -> bool:
    least = BRISK_PASS * merged.place.height
    return all(abs(a.velocity[0] - b.velocity[0]) > least for a, b in combinations(members, 2))


def _still_merged(
    detection: Detection, detections: Sequence[Detection], tracks: Sequence[Track]
) -> bool:
    """People who ran together stay so until a second body shows beside them, since one may hide the other.

    But if the refiner has long seen only one, the other has left unnoticed, as behind a sign.
    """
    for each in tracks:
        if each.state is State.MERGED and each.mismatch(detection) < 1:
            last_two = next(
                (seen for seen in reversed(each.detections) if _is_overlap(seen)), each.first
            )
            if detection.time - last_two.time > LONGEST_WAIT:
                return False
            around = each.last.place.grown(GATE * each.last.place.height, 0)
            return sum(other.place.share_within(around) > MOSTLY for other in detections) < 2
    return False


def _emerges(detection: Detection, tracks: Sequence[Track]) -> bool:
    return any(
        each.state is State.CROSSING and each.mismatch(detection) < CLEARLY for each in tracks
    )


def _is_overlap(detection: Detection) -> bool:
    return detection.crowding > OVERLAPPING


def stretches_alone(detections: Sequence[Detection]) -> list[list[Detection]]:
    """The stretches with one person in them. After a lasting overlap, it may be the other who goes on.

    There are none if overlaps fill much of the track: in the rest, one probably hides behind the other.
    """
    stretches: list[list[Detection]] = [[]]
    for overlapping, run in groupby(detections, key=_is_overlap):
        if not overlapping:
            stretches[-1] += run
        elif duration(list(run)) > MAX_AGE:
            stretches.append([])
    if sum(map(len, stretches)) < ALONE_SHARE * len(detections):
        return []
    return [stretch for stretch in stretches if stretch]
