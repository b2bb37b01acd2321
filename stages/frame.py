"""The record that passes between the early stages, each of which fills in a little more."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from .arrays import Floats, Gray
from .chroma import Chroma
from .geometry import IDENTITY, Box, corners_of, halve, resized, scaling, shrunken, warp

LEAST_ZOOM = 0.8
MOST_ZOOM = 1.7
"""How many of a picture's pixels may make one of a crop. Fewer blur it, and more alias it."""
_CROP_MARGIN = 4
"""Pixels that are kept around a crop while it is halved."""
_SMALLEST_PART = 8
"""Pixels a side."""


@dataclass(frozen=True)
class Pyramid:
    """A picture, and its shrunken copy for finding motion."""

    full: Gray
    small: Gray
    shrink: int
    """How many times smaller the small picture is."""
    chroma: Chroma | None = None
    """Its colour, if it has any, `chroma_shrink` times smaller than the full picture."""

    @classmethod
    def of(cls, picture: Gray, chroma: Chroma | None = None) -> "Pyramid":
        small, shrink = shrunken(picture)
        grey = cls(picture, small, shrink)
        rows, columns = (side // grey.chroma_shrink for side in picture.shape)
        if chroma is None or rows == 0 or columns == 0:
            return grey
        return replace(grey, chroma=chroma.each(lambda plane: resized(plane, (rows, columns))))

    @property
    def chroma_shrink(self) -> int:
        """Chroma is as small as the small picture, but video has it at no more than half size."""
        return max(self.shrink, 2)

    def part(self, left: int, top: int, width: int, height: int) -> "Pyramid":
        """Return the pyramid of a rectangle of the full picture."""
        full = self.full[top : top + height, left : left + width]
        if self.chroma is None:
            return Pyramid.of(full)
        shrink = self.chroma_shrink
        to_plane = scaling(1, left / shrink, top / shrink)
        shape = height // shrink, width // shrink
        return Pyramid.of(full, self.chroma.each(lambda plane: warp(plane, to_plane, shape)))

    def crop(self, to_full: Floats, shape: tuple[int, int]) -> Gray:
        """Like `warp` of the full picture, but averaging where it shrinks."""
        picture = self.full
        mapping = to_full
        if _zoom(to_full) >= LEAST_ZOOM * self.shrink:
            picture = self.small
            mapping = scaling(1 / self.shrink) @ to_full

        if _zoom(mapping) > MOST_ZOOM:
            # The picture is about to be halved, which is quicker for only the part that is needed.
            corners = mapping[:2] @ corners_of(shape)
            needed = Box(*corners.min(axis=1), *np.ptp(corners, axis=1))
            rows, columns = needed.grown(_CROP_MARGIN, _CROP_MARGIN).window()
            part = picture[rows, columns]
            if min(part.shape[:2]) >= _SMALLEST_PART:
                picture = part
                mapping = scaling(1, -columns.start, -rows.start) @ mapping

        while _zoom(mapping) > MOST_ZOOM and min(picture.shape[:2]) >= 2:
            picture = halve(picture)
            mapping = scaling(1 / 2) @ mapping
        return warp(picture, mapping, shape)


def _zoom(mapping: Floats) -> float:
    """Return the scale of a map that hardly turns."""
    zoom: float = mapping[0, 0]
    return zoom


@dataclass(frozen=True)
class Body:
    """Something that moves, in one frame."""

    box: Box
    """In pixels of the frame's full picture."""
    mask: Gray
    """Fills the box, at a resolution of its own."""
    crowding: float = 0
    """From 0 to 1: how likely it is to be several people who overlap."""
    company: float = 0
    """The area of any dog, pram or trolley right beside it, over its own."""


def paste_bodies(bodies: Iterable[Body], shape: tuple[int, ...]) -> Gray:
    """Return one mask of `shape`, with each body's own mask laid in its box."""
    canvas = np.zeros(shape, np.uint8)
    for body in bodies:
        rows, columns = body.box.window()
        target = canvas[rows, columns]
        zoom = len(body.mask) / body.box.height
        to_box = scaling(1, columns.start - body.box.left, rows.start - body.box.top)
        if target.size:
            placed = warp(body.mask, scaling(zoom) @ to_box, target.shape, outside=0)
            target[:] = np.maximum(target, placed)
    return canvas


@dataclass(frozen=True)
class Background:
    """The empty scene, and how to lay it over one frame."""

    picture: Pyramid
    from_frame: Floats
    """Maps the frame's full picture onto the background's."""
    tones: Gray
    """A table from the background's greys to the frame's."""
    small: Gray
    """The small picture with both applied."""
    foliage: Gray | None = None
    """The small mask of what never keeps still, if there is any."""
    chroma: Chroma | None = None
    """The scene's colour, laid over the frame's own chroma. None unless both are known."""


@dataclass
class Frame:
    """One moment of a clip, with all that the stages have found out about it so far."""

    time: float
    """Seconds from the clip's first frame."""
    picture: Pyramid
    scale: float = 1
    origin: tuple[float, float] = (0, 0)
    """With `scale`, maps the full picture onto the clip's own, which may be larger or have bars."""
    shot: int = 0
    """Counts the cuts before this frame."""
    to_scene: Floats = field(default_factory=lambda: IDENTITY)
    """Undoes the camera's movement since the shot began, in pixels of the full picture."""
    background: Background | None = None
    motion: Gray | None = None
    """The mask of what differs from the background, at the small picture's size."""
    raw: Gray | None = None
    """That mask before it was cleaned. It is kept only in frames that are to be inspected."""
    in_weather: bool = False
    """Whether snow or rain shows in it."""
    bodies: list[Body] = field(default_factory=list)

    @cached_property
    def both_chromas(self) -> Gray | None:
        """Its chroma and its background's, as four channels. They are cropped as quickly as one."""
        if self.background is None or self.background.chroma is None or self.picture.chroma is None:
            return None
        return cv2.merge([*self.picture.chroma, *self.background.chroma])

    def repeats(self, other: "Frame") -> bool:
        """Whether both have the very same picture and view, as the frames of an idle scene do."""
        return self.picture is other.picture and self.to_scene is other.to_scene

    def in_source(self, box: Box) -> Box:
        """Return where a box of the full picture lies in the clip's own picture."""
        return box.mapped(self.scale, *self.origin)

    def body_mask(self) -> Gray:
        """All the bodies' masks, at the full picture's size."""
        return paste_bodies(self.bodies, self.picture.full.shape)

    def views(self) -> dict[str, Gray]:
        """Return what the stages made of this frame, by name.

        The pictures all cover the same area, but differ in size.
        """
        views = {"gray": self.picture.full}
        if self.background is not None and self.motion is not None:
            views["background"] = self.background.small
            views["difference"] = cv2.absdiff(self.picture.small, self.background.small)
            if self.raw is not None:
                views["raw"] = self.raw
            views["motion"] = self.motion
        views["bodies"] = self.body_mask()
        return views
