"""Trials in which strangers share an odd condition, such as a cloak, with an enrolled person.

Real side walks are altered. One person is enrolled in the odd condition, alone or among nine in
ordinary conditions, and the others come as strangers in the odd one.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from gaitpipe import Walk

from .cases import Take, Trial, matching, people_in

SETS = {"kth": ("d1-[12]", "d1-3"), "casia-c": ("fn0[01]", "fn02")}
"""The clips to enrol, which strangers also come with, and the enrolled person's own probe."""
PEOPLE = 20
ODD_ONES = 8
ALONE = "alone"
AMONG_TEN = "among ten"
VERIFYING = "verify among ten"
COLUMNS = (ALONE, AMONG_TEN, VERIFYING)
MARGINS = ((16, 4), (16, 16))
"""Around the 64x64 silhouettes, so that the body spans rows 16 to 80 around column 48."""

Alteration = Callable[[Walk], Walk]


def drawn(change: Callable[[np.ndarray], np.ndarray]) -> Alteration:
    """Apply `change` to each of a walk's silhouettes, with `MARGINS` around it."""

    def alter(walk: Walk) -> Walk:
        masks = tuple(change(np.pad(each, MARGINS)) for each in walk.silhouettes)
        return replace(walk, masks=masks, mirrored=False, to_upright=None)

    return alter


def widened(factor: float) -> Alteration:
    return drawn(lambda mask: cv2.resize(mask, None, fx=factor, fy=1, interpolation=cv2.INTER_AREA))


def covered(hem: float) -> Alteration:
    """A garment that hides the outline from the shoulders down to `hem` of the height."""

    def cover(mask: np.ndarray) -> np.ndarray:
        rows = mask[28 : 16 + round(64 * hem)]
        points = cv2.findNonZero((rows > 127).astype(np.uint8))
        if points is not None:
            cv2.fillConvexPoly(rows, cv2.convexHull(points), 255)
        return mask

    return drawn(cover)


def without(first: int, last: int) -> Alteration:
    """Cut out the rows from `first` up to `last`."""
    return drawn(lambda mask: np.delete(mask, slice(first, last), axis=0))


def disc(size: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))


TILT = cv2.getRotationMatrix2D((48, 48), 10, 1)
SKIRT = np.int32([[43, 44], [54, 44], [62, 72], [34, 72]])
CONDITIONS: dict[str, Alteration] = {
    "half width": widened(0.5),
    "three-quarter width": widened(0.75),
    "stretched by a third": widened(1.33),
    "half speed": lambda walk: replace(walk, times=2 * walk.times, real_time=True),
    "one and a half speed": lambda walk: replace(walk, times=walk.times / 1.5, real_time=True),
    "cloak": covered(0.93),
    "long coat": covered(0.7),
    "stiff skirt": drawn(lambda mask: cv2.fillConvexPoly(mask, SKIRT, 255)),
    "hood": drawn(lambda mask: cv2.ellipse(mask, (47, 25), (9, 11), 0, 0, 360, 255, -1)),
    "umbrella": drawn(lambda mask: cv2.ellipse(mask, (50, 17), (18, 10), 0, 180, 360, 255, -1)),
    "box in the arms": drawn(lambda mask: cv2.rectangle(mask, (48, 30), (68, 46), 255, -1)),
    "suitcase": drawn(lambda mask: cv2.rectangle(mask, (22, 54), (36, 79), 255, -1)),
    "shadow": drawn(lambda mask: cv2.ellipse(mask, (44, 79), (26, 3), 0, 0, 360, 255, -1)),
    "eroded": drawn(lambda mask: cv2.erode(mask, disc(3))),
    "dilated": drawn(lambda mask: cv2.dilate(mask, disc(5))),
    "feet cut off": without(70, 84),
    "head cut off": without(0, 25),
    "tilted by 10°": drawn(lambda mask: cv2.warpAffine(mask, TILT, mask.shape[::-1])),
}


def odd_trials(data: dict[str, list[Take]]) -> Iterator[Trial]:
    """Each of a few people is the odd one in turn."""
    for name, (enrolled, own) in SETS.items():
        takes = data[name]
        complete = [each for each in people_in(takes, own) if matching(takes, enrolled, [each])]
        people = complete[:PEOPLE]
        plain = matching(takes, f"{enrolled} {own}", people)
        for condition, alter in CONDITIONS.items():
            odd = [each._replace(walk=alter(each.walk)) for each in plain]
            for person in people[:ODD_ONES]:
                others = [each for each in people if each != person]
                theirs = matching(odd, enrolled, [person])
                probe = matching(odd, own, [person])
                strangers = matching(odd, enrolled, others)
                yield Trial(name, condition, ALONE, theirs, probe + strangers)
                ten = theirs + matching(plain, enrolled, others[:9])
                probes = probe + matching(odd, enrolled, others[9:])
                yield Trial(name, condition, AMONG_TEN, ten, probes)
                yield Trial(name, condition, VERIFYING, ten, probes, claim=person)
