"""Gather a mask's connected pieces into bodies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Gray, as_mask
from ..frame import Body, Frame
from ..geometry import Box, above
from .morphology import SQUARE

MOST_PIECES = 100
"""The most pieces of a mask, or crops of a search, that are looked at. It bounds the work in rain."""
WALKER_HEIGHT = 28
"""Pixels. Anything lower is far too small for a walk, even allowing for a stride and a poor mask."""
LOWEST = 14
"""Pixels. Anything lower is a speck."""
MOSTLY, PART_OF = 0.5, 0.75
"""Shares of one box within another: the two are at one place, or the first is a part of the second."""
NEARBY = 0.15
"""Body heights around a clean mask within which things are its own, such as its shadow or its next step."""
REACH = 0.28
"""The widest gap between two pieces of a body, as a share of its height. Grey clothes leave wide ones."""
REACH_ACROSS = 0.35
"""The share of the reach that holds sideways, where the next piece is more often another person."""
HEAD_AREA, FOOT_AREA = 0.15, 0.03
"""Their usual shares of a body's area. A piece smaller than these may be noise, so it gets a shorter reach:
one with half of a head's area joins a body from above only across half of the gap."""
LEAST_REACH = 0.15
"""The share of the reach that holds for even the smallest piece."""


@dataclass
class Blob:
    box: Box
    area: float
    outlines: list[Gray]

    def takes(self, piece: "Blob", reach: float) -> bool:
        """Whether a smaller piece is a part of this body: a head, a leg or a hand that has come off."""
        across, down = self.box.overlap(piece.box)
        height = max(self.box.height, piece.box.height)
        share = piece.area / self.area
        trust = min(
            max(share / (HEAD_AREA if piece.box.top < self.box.top else FOOT_AREA), LEAST_REACH), 1
        )
        if across < -REACH_ACROSS * trust * reach * height or down < -trust * reach * height:
            return False
        # A piece that is larger than a head, and stands beside the body, is another person.
        is_beside = (
            down >= MOSTLY * piece.box.height and piece.box.share_within(self.box) <= PART_OF
        )
        return share < HEAD_AREA or not is_beside

    def cut_from(self, mask: Gray) -> tuple[Box, Gray]:
        """This blob alone, with the soft rim around it, and the box that it fills."""
        rows, columns = window = self.box.grown(1, 1).window()
        own = np.zeros_like(mask[window])
        cv2.drawContours(
            own, self.outlines, -1, 255, cv2.FILLED, offset=(-columns.start, -rows.start)
        )
        own = cv2.dilate(own, SQUARE) & mask[window]
        return Box(columns.start, rows.start, own.shape[1], own.shape[0]), own


def find_blobs(mask: Gray, *, reach: float = REACH) -> list[Blob]:
    """Largest first. Pieces join across gaps of up to `reach` times their height."""
    solid = cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY)[1]
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = sorted(
        zip(map(cv2.contourArea, outlines), outlines, strict=True), key=lambda pair: -pair[0]
    )
    blobs = [
        Blob(Box(*cv2.boundingRect(line)), area, [line])
        for area, line in largest[:MOST_PIECES]
        if area >= 2
    ]
    # A body grows as it takes pieces, and may then reach ones that it couldn't before.
    for _ in range(2):
        pieces, blobs = blobs, []
        for piece in pieces:
            if owner := next((blob for blob in blobs if blob.takes(piece, reach)), None):
                owner.box, owner.area = owner.box.union(piece.box), owner.area + piece.area
                owner.outlines += piece.outlines
            else:
                blobs.append(piece)
    return blobs


def largest_blob(mask: Gray) -> Gray:
    """Return a mask with only its largest connected piece, which the papers take for the walker.

    A shadow that touches the feet stays, and a head that has come off is lost.
    """
    solid = above(as_mask(mask), 127)
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(solid)
    if count == 1:
        return solid
    # Label 0 is the background.
    largest = 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()
    return as_mask(labels == largest)


def plain_bodies(
    frames: Iterator[Frame], choose: Callable[[Gray], Gray] | None = None
) -> Iterator[Frame]:
    """Take the motion mask as it is, shadows and all, or what `choose` leaves of it."""
    for frame in frames:
        assert frame.motion is not None
        shrink = frame.picture.shrink
        chosen = choose(frame.motion) if choose else frame.motion
        blobs = [blob for blob in find_blobs(chosen) if blob.box.height * shrink >= LOWEST]
        cuts = [blob.cut_from(chosen) for blob in blobs]
        frame.bodies = [Body(box.mapped(shrink), mask) for box, mask in cuts]
        yield frame
