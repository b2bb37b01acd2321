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
from ...chroma import NEUTRAL, Chroma
from ..bit_depth import Levels
from ..footage import check_size
from ..framing import Framing

_CONVERTIBLE_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
"""Colour matrices by their numbers in ITU-T H.273. FFmpeg refuses to convert the others to RGB."""
_YCGCO_MATRIX = 8

# Most video has a "limited range", which leaves the lowest and the highest values unused.
_VIDEO_BLACK = 16
_VIDEO_WHITE = 235
_LUMA_RANGE = _VIDEO_WHITE - _VIDEO_BLACK
_CHROMA_RANGE = 224

# OpenCV's codes for `flip`.
_FLIP_TOP_TO_BOTTOM = 0
_FLIP_LEFT_TO_RIGHT = 1
_FLIP_BOTH = -1


@dataclass
class FrameConverter:
    """Gives every frame of a video the size and orientation at which its first is displayed."""

    path: Path
    """Names the video in errors."""
    pixel_aspect: float
    live: bool
    """A live camera's pictures may change their size."""
    colour: bool
    """Give pictures in RGB, without chroma."""
    levels: Levels | None
    """The black and the white of a video of raw counts, such as a thermal camera's."""
    _size: tuple[int, int] | None = None
    """Width and height before any rotation."""
    _turns: Sequence[Callable[[Gray], Gray]] = ()

    def convert(self, frame: VideoFrame) -> tuple[Gray, Chroma | None]:
        width = max(1, round(frame.width * self.pixel_aspect))
        size = width, frame.height
        if self._size is None or (self.live and size != self._size):
            check_size(self.path, *size)
            self._size = size
            self._turns = _display_turns(frame)

        picture = self._upright_picture(frame)
        chroma = None if self.colour else self._upright_chroma(frame)
        # A decoder never gives back the memory of frames that were once in use together, so a
        # camera that is left running takes copies.
        if self.live:
            picture = picture.copy()
            if chroma is not None:
                chroma = chroma.each(np.copy)
        return picture, chroma

    def framed_picture(self, framing: Framing, frame: VideoFrame) -> Gray:
        """Return the part of a frame that is analysed. The frame may have been decoded alone.

        Such a frame doesn't tell how the video is turned. So until the first frame has been
        converted, no crop can be placed, and the whole picture is returned.
        """
        if self._size is None:
            return self._stored_picture(frame)
        return framing.reshape(self._upright_picture(frame))

    def _upright_picture(self, frame: VideoFrame) -> Gray:
        picture = self._stored_picture(frame)
        if frame.interlaced_frame:
            picture = deinterlace(picture)
        height, width = picture.shape[:2]
        if (width, height) != self._size:
            picture = cv2.resize(picture, self._size, interpolation=cv2.INTER_LINEAR)
        return self._turned(picture)

    def _upright_chroma(self, frame: VideoFrame) -> Chroma | None:
        chroma = chroma_of(frame)
        if chroma is None:
            return None
        if frame.interlaced_frame:
            chroma = chroma.each(deinterlace)
        return chroma.each(self._turned)

    def _turned(self, picture: Gray) -> Gray:
        for turn in self._turns:
            picture = turn(picture)
        return picture

    def _stored_picture(self, frame: VideoFrame) -> Gray:
        if self.levels is None:
            return rgb(frame) if self.colour else luma(frame)
        picture = self.levels.to_gray(raw_counts(frame))
        return np.dstack([picture] * 3) if self.colour else picture


def holds_raw_counts(layout: VideoFormat | None) -> bool:
    """Whether a pixel format is grey of over 8 bits. Sensors fill only a part of its range."""
    return layout is not None and layout.name.startswith("gray") and layout.components[0].bits > 8


def raw_counts(frame: VideoFrame) -> NDArray[np.uint16]:
    return np.asarray(frame.to_ndarray(format="gray16le", threads=1), np.uint16)


def luma(frame: VideoFrame) -> Gray:
    """Return the frame's brightness: for 8-bit YUV, a view of the decoder's own memory."""
    bits = _luma_plane_bits(frame.format.name)
    if bits is None:
        return frame.to_ndarray(format="gray", threads=1)
    picture = _eight_bits(frame.planes[0], bits)
    # HLG, the other kind of HDR, is designed to look right as it is.
    if frame.color_trc == ColorTrc.SMPTE2084:
        return cv2.LUT(picture, _pq_table())
    return picture


def chroma_of(frame: VideoFrame) -> Chroma | None:
    """Return the frame's colour, if it has any: for 8-bit YUV, views of the decoder's memory."""
    name = frame.format.name
    if name.startswith(("gray", "mono", "ya")):
        return None
    bits = _luma_plane_bits(name)
    if bits is None or not name.startswith("yuv"):
        return Chroma.of_rgb(rgb(frame))
    blue, red = frame.planes[1:3]
    return Chroma(_eight_bits(blue, bits), _eight_bits(red, bits)).unless_grey()


def rgb(frame: VideoFrame) -> Gray:
    """Return the frame's colours, as (height, width, 3)."""
    matrix = frame.colorspace
    if matrix not in _CONVERTIBLE_MATRICES:
        frame.colorspace = Colorspace.ITU709
    if matrix == _YCGCO_MATRIX:
        picture = _rgb_from_ycgco(frame)
    else:
        picture = frame.to_ndarray(format="rgb24", threads=1)
    if frame.color_trc != ColorTrc.SMPTE2084:
        return picture
    # The table is for luma's limited range, but RGB has the full one.
    limited = np.linspace(_VIDEO_BLACK, _VIDEO_WHITE, 256).round().astype(int)
    return cv2.LUT(picture, _pq_table()[limited])


def deinterlace(picture: Gray) -> Gray:
    """Keep the top field and interpolate the other, so that the whole picture shows one instant."""
    whole = picture.copy()
    field = picture[::2]
    if len(field) > 1:
        whole[1:-1:2] = cv2.addWeighted(field[:-1], 0.5, field[1:], 0.5, 0)
    whole[-1] = field[-1]
    return whole


def _eight_bits(plane: VideoPlane, bits: int) -> Gray:
    """Return a plane as uint8. It is not copied if it has 8 bits already."""
    values = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else "<u2")
    padded_rows = values.reshape(plane.height, -1)
    row_step = 1 if plane.line_size > 0 else -1  # Some codecs store the bottom row first.
    picture: Gray = padded_rows[::row_step, : plane.width]
    # The decoder predicts later frames from this memory.
    picture.flags.writeable = False
    if bits > 8:
        return cv2.convertScaleAbs(picture, alpha=2.0 ** (8 - bits))
    return picture


def _rgb_from_ycgco(frame: VideoFrame) -> Gray:
    planes = frame.to_ndarray(format="yuv444p", threads=1).astype(np.float32)
    y = planes[0]
    green, orange = planes[1:] - NEUTRAL
    if frame.color_range != ColorRange.JPEG:
        y = (y - _VIDEO_BLACK) * (255 / _LUMA_RANGE)
        green = green * (255 / _CHROMA_RANGE)
        orange = orange * (255 / _CHROMA_RANGE)
    channels = [y - green + orange, y + green, y - green - orange]
    return np.dstack(channels).clip(0, 255).astype(np.uint8)


@cache
def _luma_plane_bits(name: str) -> int | None:
    """Return the depth of a pixel format whose first plane is plain luma, or else None."""
    layout = VideoFormat(name)
    begins_with_luma = name.startswith(("yuv", "gray", "nv"))
    is_float = name.startswith("grayf")
    if not begins_with_luma or is_float or layout.is_big_endian:
        return None
    bits = layout.components[0].bits
    return bits if bits <= 16 else None


@cache
def _pq_table() -> Gray:
    """Map PQ, an HDR curve that spends half its range on highlights, to ordinary contrast."""
    # The formula for the light, and the names of its constants, are those of SMPTE ST 2084.
    m1, m2 = 0.1593017578, 78.84375
    c1, c2, c3 = 0.8359375, 18.8515625, 18.6875
    signal = np.clip((np.arange(256) - _VIDEO_BLACK) / _LUMA_RANGE, 0, 1)
    power = signal ** (1 / m2)
    nits = 10_000 * (np.maximum(power - c1, 0) / (c2 - c3 * power)) ** (1 / m1)

    # Reinhard's curve then compresses the light about that of white paper.
    paper_white_nits = 203
    gamma = 2.4
    compressed = nits / (nits + paper_white_nits)
    return np.asarray((255 * compressed ** (1 / gamma)).round(), np.uint8)


def _display_turns(frame: VideoFrame) -> list[Callable[[Gray], Gray]]:
    """Return the steps that apply the frame's display matrix, to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    # A stored pixel (x, y) is displayed at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    turns: list[Callable[[Gray], Gray]] = []
    if abs(b) > abs(a):
        turns.append(cv2.transpose)
        across, down = c, b
    else:
        across, down = a, d

    if across < 0 and down < 0:
        flip = _FLIP_BOTH
    elif across < 0:
        flip = _FLIP_LEFT_TO_RIGHT
    elif down < 0:
        flip = _FLIP_TOP_TO_BOTTOM
    else:
        return turns
    return [*turns, lambda picture: cv2.flip(picture, flip)]
