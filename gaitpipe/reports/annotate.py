"""Make videos that play in a browser, of a whole clip or of one walk, with each walker outlined."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from ..errors import GaitpipeError
from ..identification.result import Result
from ..inputs import IGNORE_MARKER, Clip
from ..output.destinations import annotated_copy_name
from ..output.files import write_bytes, writing
from ..pipeline import Outcome, Pipeline
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame, UnreadableError
from ..stages.geometry import Box
from ..stages.walk import Walk
from .labels import Colour, draw_label
from .pictures import HIGHLIGHT, shown_moment, zoomed

NAMED = (88, 230, 145)
UNKNOWN = (255, 176, 32)
_GAP = 3
"""Pixels between a body and its label."""
_TICK = Fraction(1, 90_000)
_EXCERPT_SIDE = 640
"""The longer side of an excerpt, in pixels."""
_EXCERPT_SECONDS = 6
"""An excerpt shows the middle of a longer walk, which bounds the frames that wait in memory."""
_EXCERPT_RATE = 30
_MARGIN = 0.3
"""Seconds shown before and after the walk."""


def annotate(
    clip: Clip, outcome: Outcome, results: Sequence[Result], out_dir: Path, pipeline: Pipeline
) -> Path | None:
    """Write the video into `out_dir` and return its path. `results` has one for each of the outcome's walks.

    Returns None where there is nothing to draw, or nothing to draw on: no walk, a walk file, or masks.
    """
    if not outcome.walks or clip.is_stored_walk:
        return None
    tags = [
        Tag(walk, NAMED if result.decision == "match" else UNKNOWN, label_text(result))
        for walk, result in zip(outcome.walks, results, strict=True)
    ]
    path = out_dir / clip.relative.parent / annotated_copy_name(clip)
    try:
        footage = pipeline.corrected(outcome).open(clip.path, colour=True)
        if footage.is_masks:
            return None
        # Keeps the copies out of searches. A folder that was there before may hold the user's own clips.
        if not out_dir.exists():
            write_bytes(out_dir / IGNORE_MARKER, b"")
        with writing(path) as draft:
            encode_video((_tagged(decoded, tags) for decoded in footage), draft)
    except (UnreadableError, av.FFmpegError) as error:
        raise GaitpipeError(f"{path} can't be made from {clip.path}: {error}") from error
    return path


class Tag:
    """One walk's outline, and its label if there is any text."""

    def __init__(self, walk: Walk, colour: Colour, text: str = "") -> None:
        self._walk, self._colour, self._text = walk, colour, text
        self._label: Gray | None = None
        # This spans the frames that the stages skip, but not a gap in which the body was hidden or broken.
        self._reach = 0.6 * float(np.median(np.diff(walk.times))) + 0.02

    def draw(self, picture: Gray, time: float) -> None:
        """The label stays from the walk's first frame to its last. The outline is drawn where it is known."""
        walk = self._walk
        if not walk.start - self._reach <= time <= walk.end + self._reach:
            return
        index = int(np.abs(walk.times - time).argmin())
        if abs(walk.times[index] - time) <= self._reach:
            self._outline(picture, walk.masks[index], Box(*walk.boxes[index].tolist()))
        if not self._text:
            return
        box = Box(*(float(np.interp(time, walk.times, side)) for side in walk.boxes.T))
        if self._label is None:
            size = max(min(picture.shape[:2]) // 24, 10)
            self._label = draw_label(
                self._text, size=size, colour=self._colour, widest=picture.shape[1]
            )
        _paste_beside(picture, self._label, box)

    def _outline(self, picture: Gray, mask: Gray, box: Box) -> None:
        solid = cv2.resize(mask, (max(round(box.width), 1), max(round(box.height), 1))) > 127
        corner = round(box.left), round(box.top)
        outlines, _ = cv2.findContours(
            solid.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner
        )
        cv2.polylines(
            picture, outlines, True, self._colour, 1 + min(picture.shape[:2]) // 400, cv2.LINE_AA
        )


def label_text(result: Result) -> str:
    if result.decision != "match" or result.subject is None:
        return "unknown"
    # Someone may have been enrolled under that very word.
    return f'"{result.subject}"' if result.subject.casefold() == "unknown" else result.subject


def _tagged(decoded: DecodedFrame, tags: Sequence[Tag]) -> DecodedFrame:
    picture = decoded.picture.copy()
    for tag in tags:
        tag.draw(picture, decoded.time)
    return DecodedFrame(decoded.time, picture)


def _paste_beside(picture: Gray, label: Gray, box: Box) -> None:
    """Above the body if there is room, else below it, else to the side that has more room."""
    height, width = picture.shape[:2]
    label = zoomed(label, min(height / label.shape[0], width / label.shape[1], 1))
    rows, columns = label.shape[:2]
    centred = box.middle[0] - columns / 2
    if box.top >= rows + _GAP:
        x, y = centred, box.top - rows - _GAP
    elif box.bottom + rows + _GAP <= height:
        x, y = centred, box.bottom + _GAP
    else:
        x, y = box.right + _GAP if box.middle[0] < width / 2 else box.left - columns - _GAP, box.top
    left, top = int(np.clip(x, 0, width - columns)), int(np.clip(y, 0, height - rows))
    picture[top : top + rows, left : left + columns] = label


class Excerpt:
    """The frames of one walk, made small, with the walker outlined. A name drawn in could go out of date."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self._shown_time, _ = shown_moment(walk)
        self.start = max(walk.start - _MARGIN, self._shown_time - _EXCERPT_SECONDS / 2)
        self.end = min(walk.end + _MARGIN, self._shown_time + _EXCERPT_SECONDS / 2)
        self.frames: list[DecodedFrame] = []
        """Timed from `start`."""
        self._tag: Tag | None = None

    def add(self, frame: DecodedFrame) -> None:
        time = frame.time - self.start
        if time < len(self.frames) / _EXCERPT_RATE:
            return
        zoom = _EXCERPT_SIDE / max(frame.picture.shape[:2])
        picture = zoomed(frame.picture, zoom)
        self._tag = self._tag or Tag(replace(self.walk, boxes=self.walk.boxes * zoom), HIGHLIGHT)
        self._tag.draw(picture, frame.time)
        self.frames.append(DecodedFrame(time, picture))

    def poster(self) -> Gray:
        return min(
            self.frames, key=lambda frame: abs(self.start + frame.time - self._shown_time)
        ).picture


def excerpts(walks: Iterable[Walk], footage: Iterable[DecodedFrame]) -> Iterator[Excerpt]:
    """Yield each walk's excerpt once it is whole, in one pass through the footage."""
    unfinished = [Excerpt(walk) for walk in walks]
    for frame in footage:
        for excerpt in [each for each in unfinished if frame.time >= each.start]:
            excerpt.add(frame)
            if frame.time >= excerpt.end:
                unfinished.remove(excerpt)
                yield excerpt
        if not unfinished:
            break
    yield from (excerpt for excerpt in unfinished if excerpt.frames)


def encode_video(frames: Iterable[DecodedFrame], path: Path) -> None:
    frames = iter(frames)
    opening = list(islice(frames, 2))
    rate = Fraction(1 / ((opening[-1].time - opening[0].time) or 1)).limit_denominator(1001)
    with av.open(
        f"file:{path.absolute()}", "w", format="mp4", options={"movflags": "+faststart"}
    ) as video:
        # With reordered frames, MP4 misstates the length of a video whose rate varies.
        options = {"preset": "veryfast", "crf": "20", "bf": "0"}
        stream = video.add_stream(
            "libx264", rate=min(max(rate, Fraction(1)), Fraction(240)), options=options
        )
        codec = stream.codec_context
        # H.264 for browsers needs an even size.
        height, width = opening[0].picture.shape[:2]
        codec.height, codec.width = height + height % 2, width + width % 2
        codec.pix_fmt = "yuv420p"
        codec.time_base = stream.time_base = _TICK
        # Players guess the colours of an unmarked video from its size.
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        tick = -1
        for decoded in chain(opening, frames):
            picture = np.pad(decoded.picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.time_base = _TICK
            frame.pts = tick = max(round(decoded.time / _TICK), tick + 1)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
