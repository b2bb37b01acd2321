"""Notice when tracks run together into one body, and when that body is still several people."""

from collections.abc import Sequence
from itertools import combinations

from .detection import Detection
from .track import Track

INSIDE = 0.6
"""The share of a track's expected box that a body must cover to have taken it in."""
LOWEST_MEMBER = 0.4
"""A track that is lower than this beside the merged body is too far behind it to spoil its outline."""
TALLEST_MEMBER = 0.75
"""One of the people is at least this tall beside the merged body. Pieces of a broken mask are all lower."""
BRISK_PASS = 0.5
"""Body heights a second between two people who come out on known sides. Slower ones could change places."""
APART_REACH = 0.3
"""Body heights to each side of a crowd within which a second body shows that it has come apart."""
NEARBY = 0.5
"""The share of that second body that must lie within the reach."""


def merging(detection: Detection, expected: Sequence[Track]) -> list[Track]:
    """The walkers who have run together in this body, if there are several among those `expected` in it."""
    height = detection.place.height
    inside = [each for each in expected if each.last.place.height > LOWEST_MEMBER * height and _is_in(each)]
    if len(inside) < 2 or max(each.last.place.height for each in inside) < TALLEST_MEMBER * height:
        return []
    return inside


def _is_in(track: Track) -> bool:
    """Someone who enters the picture often shows as a leg and a head first, which are not two people."""
    return not all(each.cut == "side" for each in track.detections)


def pass_briskly(tracks: Sequence[Track], merged: Detection) -> bool:
    least = BRISK_PASS * merged.place.height
    return all(abs(a.velocity[0] - b.velocity[0]) > least for a, b in combinations(tracks, 2))


def still_merged(detection: Detection, detections: Sequence[Detection], tracks: Sequence[Track]) -> bool:
    """People who ran together count as one crowd until they are seen apart, though one may hide the other."""
    for each in tracks:
        if detection.time < each.merged_until and each.mismatch(detection) < 1:
            around = each.last.place.grown(APART_REACH * each.last.place.height, 0)
            return sum(other.place.share_within(around) > NEARBY for other in detections) < 2
    return False
