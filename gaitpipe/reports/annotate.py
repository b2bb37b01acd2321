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
"""Seconds. The unit of a video's timestamps."""
_SLOWEST_RATE = Fraction(1)
_FASTEST_RATE = Fraction(240)
_X264_OPTIONS = {
    "preset": "veryfast",
    "crf": "20",
    # No B-frames: with reordered frames, MP4 misstates the length of a video whose rate varies.
    "bf": "0",
}
_EXCERPT_SIDE = 640
"""The longer side of an excerpt, in pixels."""
_EXCERPT_SECONDS = 6
"""An excerpt shows the middle of a longer walk, which bounds the frames that wait in memory."""
_EXCERPT_RATE = 30
"""The most frames a second that an excerpt keeps."""
_MARGIN = 0.3
"""Seconds shown before and after the walk."""


def annotate(
    clip: Clip, outcome: Outcome, results: Sequence[Result], out_dir: Path, pipeline: Pipeline
) -> Path | None:
    """Write the video into `out_dir` and return its path. `results` has one for each walk.

    Returns None if there is nothing to draw or to draw on: no walk, a walk file, or masks.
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
        # The marker keeps the copies out of searches. A folder that was there before gets none,
        # since it may hold the user's own clips.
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
        self._walk = walk
        self._colour = colour
        self._text = text
        self._label: Gray | None = None
        usual_interval = float(np.median(np.diff(walk.times)))
        self._reach = 0.6 * usual_interval + 0.02
        """Seconds before and after a mask's time in which it is drawn. That spans the frames that
        the stages skip, but not a gap in which the body was hidden or broken."""

    def draw(self, picture: Gray, time: float) -> None:
        """Draw the outline if it is known at `time`, and the label throughout the walk."""
        walk = self._walk
        if not walk.start - self._reach <= time <= walk.end + self._reach:
            return
        nearest = int(np.abs(walk.times - time).argmin())
        if abs(walk.times[nearest] - time) <= self._reach:
            self._draw_outline(picture, walk.masks[nearest], Box(*walk.boxes[nearest].tolist()))
        if self._text:
            self._draw_label(picture, time)

    def _draw_outline(self, picture: Gray, mask: Gray, box: Box) -> None:
        size = max(round(box.width), 1), max(round(box.height), 1)
        body = (cv2.resize(mask, size) > 127).astype(np.uint8)
        corner = round(box.left), round(box.top)
        outlines, _ = cv2.findContours(
            body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner
        )
        thickness = 1 + min(picture.shape[:2]) // 400
        cv2.polylines(picture, outlines, True, self._colour, thickness, cv2.LINE_AA)

    def _draw_label(self, picture: Gray, time: float) -> None:
        if self._label is None:
            height, width = picture.shape[:2]
            size = max(min(height, width) // 24, 10)
            self._label = draw_label(self._text, size=size, colour=self._colour, widest=width)
        # The label glides between the walk's boxes, even across a gap.
        coordinates = [float(np.interp(time, self._walk.times, row)) for row in self._walk.boxes.T]
        _paste_beside(picture, self._label, Box(*coordinates))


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
    """Put the label above the body if there is room, else below it, else on the roomier side."""
    height, width = picture.shape[:2]
    label = zoomed(label, min(height / label.shape[0], width / label.shape[1], 1))
    rows, columns = label.shape[:2]
    middle, _ = box.middle
    centred = middle - columns / 2
    if box.top >= rows + _GAP:
        x, y = centred, box.top - rows - _GAP
    elif box.bottom + rows + _GAP <= height:
        x, y = centred, box.bottom + _GAP
    elif middle < width / 2:
        x, y = box.right + _GAP, box.top
    else:
        x, y = box.left - columns - _GAP, box.top
    left = int(np.clip(x, 0, width - columns))
    top = int(np.clip(y, 0, height - rows))
    picture[top : top + rows, left : left + columns] = label


class Excerpt:
    """The frames of one walk, made small, with the walker outlined.

    No name is drawn in, since it could go out of date.
    """

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self._shown_time = shown_moment(walk).time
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
        if self._tag is None:
            self._tag = Tag(replace(self.walk, boxes=self.walk.boxes * zoom), HIGHLIGHT)
        self._tag.draw(picture, frame.time)
        self.frames.append(DecodedFrame(time, picture))

    def poster(self) -> Gray:
        """Return the picture that stands for the excerpt before it plays."""
        nearest = min(self.frames, key=lambda each: abs(self.start + each.time - self._shown_time))
        return nearest.picture


def excerpts(walks: Iterable[Walk], footage: Iterable[DecodedFrame]) -> Iterator[Excerpt]:
    """Yield each walk's excerpt as soon as it is whole. The footage is read only once."""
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
    """Write RGB frames as H.264 in MP4, each at its own time."""
    frames = iter(frames)
    opening = list(islice(frames, 2))
    # This puts the index first, so that a browser can play the video before it has all of it.
    options = {"movflags": "+faststart"}
    with av.open(f"file:{path.absolute()}", "w", format="mp4", options=options) as video:
        stream = video.add_stream("libx264", rate=_frame_rate(opening), options=dict(_X264_OPTIONS))
        _configure(stream, _evenly_sized(opening[0].picture))
        tick = -1
        for decoded in chain(opening, frames):
            rgb = av.VideoFrame.from_ndarray(_evenly_sized(decoded.picture), format="rgb24")
            frame = rgb.reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            # Timestamps must rise, even where the source's repeat.
            tick = max(round(decoded.time / _TICK), tick + 1)
            frame.time_base = _TICK
            frame.pts = tick
            video.mux(stream.encode(frame))
        video.mux(stream.encode())


def _frame_rate(opening: Sequence[DecodedFrame]) -> Fraction:
    """The nominal rate, from the first two frames. A denominator of 1001 allows NTSC's rates."""
    interval = (opening[-1].time - opening[0].time) or 1
    rate = Fraction(1 / interval).limit_denominator(1001)
    return min(max(rate, _SLOWEST_RATE), _FASTEST_RATE)


def _configure(stream: av.VideoStream, picture: Gray) -> None:
    codec = stream.codec_context
    codec.height, codec.width = picture.shape[:2]
    codec.pix_fmt = "yuv420p"
    codec.time_base = _TICK
    stream.time_base = _TICK
    # Players guess the colours of an unmarked video from its size.
    codec.colorspace = Colorspace.ITU709
    codec.color_range = ColorRange.MPEG
    codec.color_primaries = ColorPrimaries.BT709
    codec.color_trc = ColorTrc.BT709


def _evenly_sized(picture: Gray) -> Gray:
    """Repeat the last row or column if need be, since H.264 for browsers needs an even size."""
    height, width = picture.shape[:2]
    return np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
