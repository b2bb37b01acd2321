"""Turn a decoded video frame into an upright grey picture with square pixels, and its chroma."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from av import VideoFormat, VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, ColorTrc
from numpy.typing import NDArray

from ...arrays import Gray
from ...chroma import Chroma
from ..bit_depth import Levels
from ..footage import check_size
from ..framing import Framing

_YCGCO = 8
_CONVERTIBLE_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
"""Colour matrices by their numbers in ITU-T H.273. FFmpeg refuses to convert the others to RGB."""


@dataclass
class Straightener:
    """Gives every frame of a video the size and orientation at which its first is displayed."""

    path: Path
    pixel_aspect: float
    live: bool
    """A live camera's pictures may change their size."""
    colour: bool
    levels: Levels | None
    """Those of a video of raw counts, such as a thermal camera's."""
    _size: tuple[int, int] | None = None
    """Width and height before any rotation."""
    _turns: Sequence[Callable[[Gray], Gray]] = ()

    def __call__(self, frame: VideoFrame) -> tuple[Gray, Chroma | None]:
        size = max(1, round(frame.width * self.pixel_aspect)), frame.height
        if self._size is None or (self.live and size != self._size):
            check_size(self.path, *size)
            self._size, self._turns = size, _turns(frame)
        picture = self._straight(frame)
        colours = None if self.colour else chroma(frame)
        if colours and frame.interlaced_frame:
            colours = colours.each(deinterlace)
        colours = colours and colours.each(self._turned)
        # A decoder never gives back the memory of frames that were once in use together, so a camera that is
        # left running takes copies.
        if self.live:
            return picture.copy(), colours and colours.each(np.copy)
        return picture, colours

    def view(self, framing: Framing, preview: VideoFrame) -> Gray:
        """A preview doesn't tell how the track is turned, so no crop can be placed before the first frame."""
        return framing.reshape(self._straight(preview)) if self._size else self._read(preview)

    def _straight(self, frame: VideoFrame) -> Gray:
        picture = self._read(frame)
        if frame.interlaced_frame:
            picture = deinterlace(picture)
        if picture.shape[1::-1] != self._size:
            picture = cv2.resize(picture, self._size, interpolation=cv2.INTER_LINEAR)
        return self._turned(picture)

    def _turned(self, picture: Gray) -> Gray:
        for turn in self._turns:
            picture = turn(picture)
        return picture

    def _read(self, frame: VideoFrame) -> Gray:
        if self.levels is None:
            return rgb(frame) if self.colour else luma(frame)
        picture = self.levels.to_gray(counts(frame))
        return np.dstack([picture] * 3) if self.colour else picture


def holds_counts(layout: VideoFormat | None) -> bool:
    """Whether a pixel format is deep grey, which sensors fill with raw values in a part of its range."""
    return layout is not None and layout.name.startswith("gray") and layout.components[0].bits > 8


def counts(frame: VideoFrame) -> NDArray[np.uint16]:
    return np.asarray(frame.to_ndarray(format="gray16le", threads=1), np.uint16)


def luma(frame: VideoFrame) -> Gray:
    """Return the frame's brightness: for 8-bit YUV, a view of the decoder's own memory."""
    bits = _luma_plane_bits(frame.format.name)
    if bits is None:
        return frame.to_ndarray(format="gray", threads=1)
    picture = _eight_bits(frame.planes[0], bits)
    # HLG, the other kind of HDR, is designed to look right as it is.
    return cv2.LUT(picture, _pq_table()) if frame.color_trc == ColorTrc.SMPTE2084 else picture


def chroma(frame: VideoFrame) -> Chroma | None:
    """Return the frame's colour, if it has any: for 8-bit YUV, views of the decoder's own memory."""
    name = frame.format.name
    if name.startswith(("gray", "mono", "ya")):
        return None
    bits = _luma_plane_bits(name)
    if bits is None or not name.startswith("yuv"):
        return Chroma.of_rgb(rgb(frame))
    return Chroma(*(_eight_bits(plane, bits) for plane in frame.planes[1:3])).unless_grey()


def _eight_bits(plane: VideoPlane, bits: int) -> Gray:
    rows = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else "<u2").reshape(
        plane.height, -1
    )
    picture: Gray = rows[:: 1 if plane.line_size > 0 else -1, : plane.width]
    # The decoder predicts later frames from this memory.
    picture.flags.writeable = False
    return cv2.convertScaleAbs(picture, alpha=2.0 ** (8 - bits)) if bits > 8 else picture


def rgb(frame: VideoFrame) -> Gray:
    """Return the frame's colours, as (height, width, 3)."""
    matrix = frame.colorspace
    if matrix not in _CONVERTIBLE_MATRICES:
        frame.colorspace = Colorspace.ITU709
    picture: Gray = (
        _from_ycgco(frame) if matrix == _YCGCO else frame.to_ndarray(format="rgb24", threads=1)
    )
    if frame.color_trc != ColorTrc.SMPTE2084:
        return picture
    # The table is for luma's limited range.
    return cv2.LUT(picture, _pq_table()[np.linspace(16, 235, 256).round().astype(int)])


def _from_ycgco(frame: VideoFrame) -> Gray:
    planes = frame.to_ndarray(format="yuv444p", threads=1).astype(np.float32)
    y, (green, orange) = planes[0], planes[1:] - 128
    if frame.color_range != ColorRange.JPEG:
        y, green, orange = (y - 16) * (255 / 219), green * (255 / 224), orange * (255 / 224)
    return (
        np.dstack([y - green + orange, y + green, y - green - orange]).clip(0, 255).astype(np.uint8)
    )


def deinterlace(picture: Gray) -> Gray:
    """Keep the top field and interpolate the other, so that the whole picture shows one instant."""
    whole = picture.copy()
    field = picture[::2]
    if len(field) > 1:
        whole[1:-1:2] = cv2.addWeighted(field[:-1], 0.5, field[1:], 0.5, 0)
    whole[-1] = field[-1]
    return whole


@cache
def _luma_plane_bits(name: str) -> int | None:
    """Return the depth of a pixel format whose first plane is plain luma, or None for other formats."""
    layout = VideoFormat(name)
    if (
        not name.startswith(("yuv", "gray", "nv"))
        or layout.is_big_endian
        or name.startswith("grayf")
    ):
        return None
    bits = layout.components[0].bits
    return bits if bits <= 16 else None


@cache
def _pq_table() -> Gray:
    """Map PQ, which spends half its range on highlights, to the contrast of ordinary video."""
    # SMPTE ST 2084 gives the light; Reinhard's curve then compresses it about paper white, 203 nits.
    power = np.clip((np.arange(256) - 16) / 219, 0, 1) ** (1 / 78.84375)
    nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578
    )
    return np.asarray((255 * (nits / (nits + 203)) ** (1 / 2.4)).round(), np.uint8)


def _turns(frame: VideoFrame) -> list[Callable[[Gray], Gray]]:
    """Return the steps that apply the frame's display matrix, to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    # A stored pixel (x, y) is displayed at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    turns: list[Callable[[Gray], Gray]] = [cv2.transpose] if transposed else []
    if across < 0 or down < 0:
        axes = -1 if across < 0 and down < 0 else int(across < 0)
        turns.append(lambda picture: cv2.flip(picture, axes))
    return turns
