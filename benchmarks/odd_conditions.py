"""Count the strangers named when they share an odd condition: python -m benchmarks.odd_conditions FOLDER

FOLDER is as for accuracy.py. Real side walks are altered. One person is enrolled in the odd condition, alone
or among nine in ordinary conditions, and the others come as strangers in the odd one.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gaitpipe import Pipeline, Walk

from .accuracy import Clips, Take, Trial, cell, matching, read, takes_of

SETS = {"kth": ("d1-[12]", "d1-3"), "casia-c": ("fn0[01]", "fn02")}
"""The clips to enrol, which strangers also come with, and the enrolled person's own probe."""
PEOPLE, ODD_ONES = 20, 8
MARGINS = ((16, 4), (16, 16))
"""Around the 64x64 silhouettes, so that the body spans rows 16 to 80 around column 48."""

Alteration = Callable[[Walk], Walk]


def drawn(change: Callable[[np.ndarray], np.ndarray]) -> Alteration:
    def alter(walk: Walk) -> Walk:
        masks = tuple(change(np.pad(each, MARGINS)) for each in walk.silhouettes)
        kept = {name: getattr(walk, name) for name in ("times", "boxes", "phase", "heading", "quality")}
        return Walk(masks=masks, mirrored=False, **kept)

    return alter


def widened(factor: float) -> Alteration:
    return drawn(lambda mask: cv2.resize(mask, None, fx=factor, fy=1, interpolation=cv2.INTER_AREA))


def covered(hem: float) -> Alteration:
    """A garment that hides the outline from the shoulders down to `hem` of the height."""

    def cover(mask: np.ndarray) -> np.ndarray:
        rows = mask[28 : 16 + round(64 * hem)]
        if (points := cv2.findNonZero((rows > 127).astype(np.uint8))) is not None:
            cv2.fillConvexPoly(rows, cv2.convexHull(points), 255)
        return mask

    return drawn(cover)


def without(first: int, last: int) -> Alteration:
    return drawn(lambda mask: np.delete(mask, slice(first, last), axis=0))


def disc(size: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))


TILT = cv2.getRotationMatrix2D((48, 48), 10, 1)
SKIRT = np.int32([[43, 44], [54, 44], [62, 72], [34, 72]])
CONDITIONS: dict[str, Alteration] = {
    "half width": widened(0.5),
    "three-quarter width": widened(0.75),
    "stretched by a third": widened(1.33),
    "half speed": lambda walk: replace(walk, times=2 * walk.times),
    "one and a half speed": lambda walk: replace(walk, times=walk.times / 1.5),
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


def count(clips: Clips, patterns: tuple[str, str], alter: Alteration, method: str) -> list[Counter[str]]:
    """For a gallery of one, a search of ten, and a claim among ten."""
    enrolled, own = patterns
    people = sorted({take.person for take in takes_of(matching(clips, own))})[:PEOPLE]
    odd = {
        key: [Take(take.person, alter(take.walk)) for take in takes]
        for key, takes in matching(clips, f"{enrolled} {own}", people).items()
    }
    alone, search, claim = Counter(), Counter(), Counter()
    for person in people[:ODD_ONES]:
        theirs, others = takes_of(matching(odd, enrolled, [person])), [p for p in people if p != person]
        probe = matching(odd, own, [person])
        alone += Trial(theirs, method).count(probe | matching(odd, enrolled, others))
        trial = Trial(theirs + takes_of(matching(clips, enrolled, others[:9])), method)
        probes = probe | matching(odd, enrolled, others[9:])
        search += trial.count(probes)
        claim += trial.count(probes, claim=person)
    return [alone, search, claim]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    data = {name: read(arguments.folder / name, Pipeline()) for name in SETS}
    print("named, strangers named | alone | among ten | verify among ten")
    for name, alter in CONDITIONS.items():
        found = [count(data[each], SETS[each], alter, arguments.method) for each in SETS]
        totals = (sum(counts, Counter()) for counts in zip(*found, strict=True))
        print(name, *(cell(total, "named", "accepted") for total in totals), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
