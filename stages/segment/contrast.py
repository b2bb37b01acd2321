"""Measure how well a body stands out from the scene behind it."""

import cv2

from ..frame import Body, Frame
from ..geometry import above

PLAIN = 24
"""Greys, or steps of chroma. A pixel that differs by this much is plain to see."""


def contrasts(body: Body, frame: Frame) -> tuple[float, float]:
    """Return the contrast of a body's upper half, and that of its lower half.

    Each runs from 0, just like the scene, to 1, plain to see everywhere. The refiner fills in what
    it can't see, so a whole mask says little about this.
    """
    picture = frame.picture
    background = frame.background
    if background is None:
        return 1, 1
    window = body.box.mapped(1 / picture.shrink).window()
    height, width = picture.small[window].shape
    if min(height, width) < 2:
        return 1, 1

    difference = cv2.absdiff(picture.small[window], background.small[window])
    if picture.chroma and background.chroma:
        chroma_window = body.box.mapped(1 / picture.chroma_shrink).window()
        seen = picture.chroma.each(lambda plane: plane[chroma_window])
        behind = background.chroma.each(lambda plane: plane[chroma_window])
        difference = cv2.max(difference, cv2.resize(seen.distance(behind), (width, height)))
    difference = difference.clip(max=PLAIN)

    solid = above(cv2.resize(body.mask, (width, height)), 127)
    waist = height // 2
    upper = cv2.mean(difference[:waist], solid[:waist])[0]
    lower = cv2.mean(difference[waist:], solid[waist:])[0]
    return upper / PLAIN, lower / PLAIN
