"""Notice when tracks run together into one body, and which frames of one show several people."""

from collections.abc import Sequence
from itertools import combinations, groupby

from .detection import Detection, duration
from .track import ESTABLISHED, GATE, LONGEST_WAIT, MAX_AGE, State, Track

MOSTLY = 0.6
"""A box lies in another if this share of it does."""
LOWEST_MEMBER = 0.4
"""A share of a merged body's height. Anyone lower is too far behind it to spoil its outline."""
TALLEST_MEMBER = 0.75
"""One of the people has at least this share of that height. Pieces of a broken mask are lower."""
BRISK = 0.5
"""Body heights a second. Two people who cross faster than this come out on known sides."""
CLEARLY = 0.5
"""A body whose mismatch with a crossing walker is below this has come out of the crossing."""
OVERLAPPING = 0.8
"""The crowding above which a body is two people. An open coat or a rucksack reaches it briefly."""
ALONE_SHARE = 0.72
"""The least share of a track's frames that must show one person.

With less, the refiner probably misses the second person in some of those too.
"""


def find_merged(detections: Sequence[Detection], tracks: Sequence[Track]) -> list[bool]:
    """Say which of one frame's detections are several people.

    The tracks that ran into such a detection become `CROSSING` or `LOST`.
    """
    time = detections[0].time
    expected = {
        track: track.expected(time)
        for track in tracks
        if track.established and track.state in (State.FOLLOWED, State.CROSSING)
    }
    have_just_merged = []
    for detection in detections:
        place = detection.place
        inside = [track for track, box in expected.items() if box.share_within(place) > MOSTLY]
        members = _members(detection, inside)
        for track in members:
            track.state = State.CROSSING if _cross_briskly(members, detection) else State.LOST
        have_just_merged.append(bool(members))

    def stays_merged(detection: Detection) -> bool:
        return _still_merged(detection, detections, tracks) and not _emerges(detection, tracks)

    return [
        has_just_merged or stays_merged(detection)
        for detection, has_just_merged in zip(detections, have_just_merged, strict=True)
    ]


def _members(detection: Detection, inside: Sequence[Track]) -> list[Track]:
    """Return those of the tracks `inside` a body that have run together, if several have."""
    height = detection.place.height
    members = [track for track in inside if track.last.place.height > LOWEST_MEMBER * height]
    several = any(_seen_together(first, second) for first, second in combinations(members, 2))
    tall_enough = any(track.last.place.height >= TALLEST_MEMBER * height for track in members)
    return members if several and tall_enough else []


def _seen_together(one: Track, other: Track) -> bool:
    """Whether two tracks were in view at once, and so are two people.

    One person who is cut in two by a pole gives two tracks too, but one ends as the next begins.
    """
    start = max(one.first.time, other.first.time)
    end = min(one.last.time, other.last.time)
    return end - start >= ESTABLISHED


def _cross_briskly(members: Sequence[Track], merged: Detection) -> bool:
    least = BRISK * merged.place.height
    speeds = [track.velocity.across for track in members]
    return all(abs(first - second) > least for first, second in combinations(speeds, 2))


def _still_merged(
    detection: Detection, detections: Sequence[Detection], tracks: Sequence[Track]
) -> bool:
    """Whether a detection carries on a merged track, and should still be taken for several people.

    One person may hide the other, so they stay merged until a second body shows beside them. But if
    the refiner has long seen only one, the other has left unnoticed, as behind a sign.
    """
    for track in tracks:
        if track.state is State.MERGED and track.mismatch(detection) < 1:
            if detection.time - _last_overlap(track) > LONGEST_WAIT:
                return False
            place = track.last.place
            around = place.grown(GATE * place.height, 0)
            nearby = [other for other in detections if other.place.share_within(around) > MOSTLY]
            return len(nearby) < 2
    return False


def _last_overlap(track: Track) -> float:
    """Return the last time that the refiner saw several people in a track, or else its start."""
    for detection in reversed(track.detections):
        if _is_overlap(detection):
            return detection.time
    return track.first.time


def _emerges(detection: Detection, tracks: Sequence[Track]) -> bool:
    """Whether a detection is plainly one of the walkers who were crossing."""
    return any(
        track.state is State.CROSSING and track.mismatch(detection) < CLEARLY for track in tracks
    )


def _is_overlap(detection: Detection) -> bool:
    return detection.crowding > OVERLAPPING


def stretches_alone(detections: Sequence[Detection]) -> list[list[Detection]]:
    """Return the stretches of a track that show one person.

    A lasting overlap ends a stretch, since it may be the other person who goes on. There are none
    if overlaps fill much of the track: in the rest of it, one probably hides behind the other.
    """
    stretches: list[list[Detection]] = [[]]
    for overlapping, run in groupby(detections, key=_is_overlap):
        if not overlapping:
            stretches[-1].extend(run)
        elif duration(list(run)) > MAX_AGE:
            stretches.append([])
    frames_alone = sum(len(stretch) for stretch in stretches)
    if frames_alone < ALONE_SHARE * len(detections):
        return []
    return [stretch for stretch in stretches if stretch]
