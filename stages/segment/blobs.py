"""Gather a mask's connected pieces into bodies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Gray, as_mask
from ..frame import Body, Frame
from ..geometry import Box, above, outlines
from .morphology import SQUARE

MOST_PIECES = 100
"""The most pieces of a mask, or crops of a search, to look at. It bounds the work in rain."""
WALKER_HEIGHT = 28
"""Pixels. Anything lower is far too small for a walk, even allowing for a stride or a poor mask."""
LOWEST = 14
"""Pixels. Anything lower is a speck."""
MOSTLY = 0.5
"""With more than this share of one box within another, the two are at one place."""
PART_OF = 0.75
"""With more than this share of one box within another, the first is a part of the second."""
NEARBY = 0.15
"""Body heights around a clean mask within which things are its own, like its shadow or a step."""
REACH = 0.28
"""The widest gap between two pieces of a body, over its height. Grey clothes leave wide ones."""
REACH_ACROSS = 0.35
"""The share of the reach that holds sideways, where the next piece is more often another person."""
HEAD_AREA = 0.15
FOOT_AREA = 0.03
"""The usual shares of a body's area. A smaller piece may be noise, so it gets a shorter reach.

One with half of a head's area joins a body from above only across half of the gap.
"""
LEAST_REACH = 0.15
"""The share of the reach that holds for even the smallest piece."""
SMALLEST_PIECE = 2
"""Pixels within a piece's outline."""


@dataclass
class Blob:
    """One or more pieces of a mask that seem to be one body."""

    box: Box
    area: float
    outlines: list[Gray]

    def owns(self, piece: "Blob", reach: float) -> bool:
        """Whether a smaller piece is a head, a leg or a hand that has come off this body."""
        share = piece.area / self.area
        usual_share = HEAD_AREA if piece.box.top < self.box.top else FOOT_AREA
        trust = min(max(share / usual_share, LEAST_REACH), 1)
        height = max(self.box.height, piece.box.height)
        shared_width, shared_height = self.box.overlap(piece.box)
        # A negative overlap is a gap.
        if -shared_width > REACH_ACROSS * trust * reach * height:
            return False
        if -shared_height > trust * reach * height:
            return False
        # A piece that is larger than a head, and stands beside the body, is another person.
        is_level = shared_height >= MOSTLY * piece.box.height
        is_beside = is_level and piece.box.share_within(self.box) <= PART_OF
        return share < HEAD_AREA or not is_beside

    def join(self, piece: "Blob") -> None:
        self.box = self.box.union(piece.box)
        self.area += piece.area
        self.outlines += piece.outlines

    def cut_from(self, mask: Gray) -> tuple[Box, Gray]:
        """Return the box that this blob fills, and its own part of the mask, with its soft rim."""
        rows, columns = self.box.grown(1, 1).window()
        part = mask[rows, columns]
        filled = np.zeros_like(part)
        offset = (-columns.start, -rows.start)
        cv2.drawContours(filled, self.outlines, -1, 255, cv2.FILLED, offset=offset)
        height, width = part.shape
        return Box(columns.start, rows.start, width, height), cv2.dilate(filled, SQUARE) & part


def find_blobs(mask: Gray, *, reach: float = REACH) -> list[Blob]:
    """Gather the pieces of a mask into blobs, largest first.

    Args:
        reach: Pieces join across gaps of up to this share of their height.
    """
    # A blob grows as it takes pieces, and may then reach ones that it couldn't before.
    return _joined(_joined(_pieces(mask), reach), reach)


def _pieces(mask: Gray) -> list[Blob]:
    """Return a blob for each of the largest connected pieces, largest first."""
    rims = outlines(above(mask, 127))
    areas = [cv2.contourArea(rim) for rim in rims]
    largest_first = sorted(range(len(rims)), key=areas.__getitem__, reverse=True)
    return [
        Blob(Box.around(rims[index]), areas[index], [rims[index]])
        for index in largest_first[:MOST_PIECES]
        if areas[index] >= SMALLEST_PIECE
    ]


def _joined(pieces: list[Blob], reach: float) -> list[Blob]:
    """Join each piece to the first one before it that owns it, if any does."""
    blobs: list[Blob] = []
    for piece in pieces:
        for blob in blobs:
            if blob.owns(piece, reach):
                blob.join(piece)
                break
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
    """Give each frame its `bodies` straight from the motion mask, shadows and all.

    Args:
        choose: Gives the part of a motion mask that is to count.
    """
    for frame in frames:
        assert frame.motion is not None
        shrink = frame.picture.shrink
        chosen = choose(frame.motion) if choose else frame.motion
        frame.bodies = []
        for blob in find_blobs(chosen):
            if blob.box.height * shrink >= LOWEST:
                box, mask = blob.cut_from(chosen)
                frame.bodies.append(Body(box.mapped(shrink), mask))
        yield frame
