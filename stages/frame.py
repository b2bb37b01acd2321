"""The record that passes between the early stages, each of which fills in a little more."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from .arrays import Floats, Gray
from .chroma import Chroma
from .geometry import IDENTITY, Box, halve, resized, scaling, shrunken, warp

LEAST_ZOOM = 0.8
MOST_ZOOM = 1.7
"""A picture's pixels to one of a crop. With fewer the crop is blurred, and with more it is aliased."""


@dataclass(frozen=True)
class Pyramid:
    """A picture, and its shrunken copy for finding motion."""

    full: Gray
    small: Gray
    shrink: int
    chroma: Chroma | None = None
    """Its colour, if it has any, `chroma_shrink` times smaller than the full picture."""

    @classmethod
    def of(cls, picture: Gray, chroma: Chroma | None = None) -> "Pyramid":
        grey = cls(picture, *shrunken(picture))
        rows, columns = (side // grey.chroma_shrink for side in picture.shape)
        if chroma is None or not rows or not columns:
            return grey
        return replace(grey, chroma=chroma.each(lambda plane: resized(plane, (rows, columns))))

    @property
    def chroma_shrink(self) -> int:
        """Chroma is as small as the small picture, but video has it at no more than half size."""
        return max(self.shrink, 2)

    def part(self, left: int, top: int, width: int, height: int) -> "Pyramid":
        full = self.full[top : top + height, left : left + width]
        if self.chroma is None:
            return Pyramid.of(full)
        shrink = self.chroma_shrink
        to_plane = scaling(1, left / shrink, top / shrink)
        shape = height // shrink, width // shrink
        return Pyramid.of(full, self.chroma.each(lambda plane: warp(plane, to_plane, shape)))

    def crop(self, to_full: Floats, shape: tuple[int, int]) -> Gray:
        """Like `warp` of the full picture, but averaging where it shrinks."""
        picture, mapping = self.full, to_full
        if to_full[0, 0] >= LEAST_ZOOM * self.shrink:
            picture, mapping = self.small, scaling(1 / self.shrink) @ to_full
        if mapping[0, 0] > MOST_ZOOM:
            corners = mapping[:2] @ [
                [0, shape[1], 0, shape[1]],
                [0, 0, shape[0], shape[0]],
                [1] * 4,
            ]
            rows, columns = Box(*corners.min(axis=1), *np.ptp(corners, axis=1)).grown(4, 4).window()
            if min((part := picture[rows, columns]).shape[:2]) >= 8:
                picture, mapping = part, scaling(1, -columns.start, -rows.start) @ mapping
        while mapping[0, 0] > MOST_ZOOM and min(picture.shape[:2]) >= 2:
            picture, mapping = halve(picture), scaling(1 / 2) @ mapping
        return warp(picture, mapping, shape)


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
    """One mask of `shape` with each body's own laid in its box."""
    canvas = np.zeros(shape, np.uint8)
    for body in bodies:
        rows, columns = window = body.box.window()
        zoom = len(body.mask) / body.box.height
        to_mask = scaling(zoom) @ scaling(
            1, columns.start - body.box.left, rows.start - body.box.top
        )
        if canvas[window].size:
            placed = warp(body.mask, to_mask, canvas[window].shape, outside=0)
            canvas[window] = np.maximum(canvas[window], placed)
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
    time: float
    picture: Pyramid
    scale: float = 1
    origin: tuple[float, float] = (0, 0)
    """With `scale`, maps the full picture onto the source's, which may be larger or have black bars."""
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
        behind = self.background and self.background.chroma
        return (
            cv2.merge([*self.picture.chroma, *behind]) if self.picture.chroma and behind else None
        )

    def repeats(self, other: "Frame") -> bool:
        """Whether both have the very same picture and view, as the frames of an idle scene do."""
        return self.picture is other.picture and self.to_scene is other.to_scene

    def in_source(self, box: Box) -> Box:
        return box.mapped(self.scale, *self.origin)

    def body_mask(self) -> Gray:
        """All the bodies' masks, at the full picture's size."""
        return paste_bodies(self.bodies, self.picture.full.shape)

    def views(self) -> dict[str, Gray]:
        """What the stages made of this frame, by name. The pictures cover one area, but differ in size."""
        views = {"gray": self.picture.full}
        if self.background is not None and self.motion is not None:
            difference = cv2.absdiff(self.picture.small, self.background.small)
            views |= {"background": self.background.small, "difference": difference}
            if self.raw is not None:
                views["raw"] = self.raw
            views["motion"] = self.motion
        return views | {"bodies": self.body_mask()}
