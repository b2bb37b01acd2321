"""Gather a mask's connected pieces into bodies."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Body, Frame
from ..geometry import Box

MOST_PIECES = 100
"""Only the largest are looked at, which bounds the work in rain or foliage."""
LOWEST = 14
"""Pixels. Anything lower is a speck."""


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
        # The smaller a piece, the nearer it must lie. Feet may be small, but a head is not.
        trust = min(max(share / (0.15 if piece.box.top < self.box.top else 0.03), 0.15), 1)
        if across < -0.35 * trust * reach * height or down < -trust * reach * height:
            return False
        return down < 0.5 * piece.box.height or share < 0.18 or piece.box.share_within(self.box) > 0.7

    def cut_from(self, mask: Gray) -> tuple[Box, Gray]:
        """This blob alone, with the soft rim around it, and the box that it fills."""
        rows, columns = window = self.box.grown(1, 1).window()
        own = np.zeros_like(mask[window])
        cv2.drawContours(own, self.outlines, -1, 255, cv2.FILLED, offset=(-columns.start, -rows.start))
        own = cv2.dilate(own, np.ones((3, 3), np.uint8)) & mask[window]
        return Box(columns.start, rows.start, own.shape[1], own.shape[0]), own


def find_blobs(mask: Gray, *, reach: float = 0.28) -> list[Blob]:
    """Largest first. Pieces join across gaps of up to `reach` times their height."""
    solid = cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY)[1]
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    pieces = [Blob(Box(*cv2.boundingRect(line)), cv2.contourArea(line), [line]) for line in outlines]
    blobs = sorted((piece for piece in pieces if piece.area >= 2), key=lambda piece: -piece.area)[
        :MOST_PIECES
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


def plain_bodies(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Take the motion mask as it is, shadows and all."""
    for frame in frames:
        assert frame.motion is not None
        shrink = frame.picture.shrink
        cuts = [
            blob.cut_from(frame.motion)
            for blob in find_blobs(frame.motion)
            if blob.box.height * shrink >= LOWEST
        ]
        frame.bodies = [Body(box.mapped(shrink), mask) for box, mask in cuts]
        yield frame
