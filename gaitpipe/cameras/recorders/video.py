"""A recorder's video: what its path and its header say of it."""

import hashlib
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

import av

from ...stages.decode import UnreadableError
from ...stages.decode.footage import check_file
from ...stages.decode.pictures.numbering import natural_key
from ...stages.decode.video.container import format_name
from ...stages.decode.video.damage import FORMATS_WITH_LENGTH
from ...stages.decode.video.decoder import Packet
from ...stages.decode.video.file import open_file
from ...stages.decode.wall_clock import Stamp, recorded_at, stamp_in_path, without_draft_ending
from ..inbox import LIVE_WITHIN
from .listing import Version
from .path_clues import PathClues, is_temporary


class Header(NamedTuple):
    """What can be read from a video without decoding it."""

    length: float
    """Seconds, or 0 if it has no timestamps."""
    is_closed: bool
    """Whether it states its length, as most formats do only once they are finished."""
    pixels: int
    recorded: datetime | None
    first_frame_digest: str
    """A video that grows keeps this, and one that replaces it has another."""


_UNREADABLE = Header(length=0, is_closed=False, pixels=0, recorded=None, first_frame_digest="")


class ReadingOrder(NamedTuple):
    """Sorts dated videos by their time, the larger file first, and then the undated by path."""

    is_undated: bool
    start: float
    negated_size: int
    path: list[object]


@dataclass(frozen=True)
class Video:
    """One state of one file. A file that grows is a new `Video` each time."""

    path: Path
    version: Version
    relative: str
    """Its path from the watched folder, as it will be once it is finished."""
    stamp: Stamp | None
    """The time in its path, if there is one."""
    backlog: bool = False
    """Whether it was there before watching began, or was undated and old when it came."""
    noticed: float = field(default_factory=time.time, compare=False)

    @classmethod
    def of(cls, path: Path, version: Version, root: Path, *, backlog: bool = False) -> Self:
        stamp = stamp_in_path(path)
        relative = without_draft_ending(path.relative_to(root).as_posix())
        is_old = stamp is None and time.time() - version.seconds > LIVE_WITHIN.total_seconds()
        return cls(path, version, relative, stamp, backlog or is_old)

    @cached_property
    def start(self) -> float | None:
        """The Unix time that its path gives. It orders videos, but may be hours off."""
        return self.stamp.time.timestamp() if self.stamp else None

    @cached_property
    def order(self) -> ReadingOrder:
        path: list[object] = [natural_key(part) for part in self.path.parts]
        if self.start is None:
            return ReadingOrder(True, 0, 0, path)
        return ReadingOrder(False, self.start, -self.version.size, path)

    @property
    def relative_without_time(self) -> str:
        """`relative`, with its time blanked."""
        if self.stamp is None:
            return self.relative
        return self.stamp.rest[-len(self.relative) :]

    @cached_property
    def clues(self) -> PathClues:
        return PathClues.of(self.relative_without_time)

    @property
    def header(self) -> Header:
        """It is empty while the file can't be read. The reason is given when the video is read."""
        try:
            return self._header
        except (UnreadableError, av.FFmpegError, IndexError, ValueError):
            return _UNREADABLE

    @cached_property
    def _header(self) -> Header:
        # A failure is not cached, so the file is tried again the next time.
        return _read_header(self.path)

    @property
    def is_readable(self) -> bool:
        """Whether it has a first frame. A plain MP4 has none until it is closed."""
        return bool(self.header.first_frame_digest)

    @cached_property
    def is_draft(self) -> bool:
        """Whether its name may be a temporary one, such as `1.mp4.part` or `incomplete.mp4`."""
        has_draft_ending = not self.relative.endswith(self.path.name)
        words = re.split(r"[\W\d_]+", self.relative)
        has_draft_word = any(is_temporary(word) for word in words)
        # A recorder's finished videos have a time or a number in their names.
        return has_draft_ending or has_draft_word or not self._numbers_in_name

    @property
    def is_fresh(self) -> bool:
        """Whether it had just been changed when it was noticed."""
        return abs(self.noticed - self.version.seconds) < LIVE_WITHIN.total_seconds()

    def timeline(self, name: str | None = None) -> str:
        """Return the name of the timeline that starts at its first frame.

        Args:
            name: What to call the video instead of `relative`, such as a path that it had before.
        """
        return f"{name or self.relative} {self.header.first_frame_digest}"

    def is_unchanged(self) -> bool:
        return Version.of(self.path) == self.version

    def has_grown_from(self, earlier: "Video") -> bool:
        """Whether it is a later state of the same recording, perhaps under its final name."""
        growth = self.version.size - earlier.version.size
        if self.path == earlier.path:
            is_later = growth > 0
        else:
            is_later = growth >= 0 and earlier._may_be_renamed(self) and not earlier.path.exists()
        return is_later and self.header.first_frame_digest == earlier.header.first_frame_digest

    def _may_be_renamed(self, final: "Video") -> bool:
        """Whether a recorder might give this video the other's path once it is finished.

        A name may gain a time or a number, but a different one means a different recording.
        """
        if self.stamp:
            return self.start == final.start
        folders = _permanent_folders(self.path)
        if _permanent_folders(final.path)[: len(folders)] != folders:
            return False
        if final.stamp is not None or not self._numbers_in_name:
            return True
        return self._numbers_in_name == final._numbers_in_name

    @cached_property
    def _numbers_in_name(self) -> list[str]:
        return re.findall(r"\d+", PurePosixPath(self.relative).stem)


def _permanent_folders(path: Path) -> list[str]:
    return [folder for folder in path.parent.parts if not is_temporary(folder)]


def _read_header(path: Path) -> Header:
    check_file(path)
    with open_file(path) as container:
        packets = container.demux(video=0)
        first = next(packets)
        if container.duration:
            length = container.duration / av.time_base
        else:
            length = _length_so_far(first, packets)
        codec = first.stream.codec_context
        return Header(
            length=length,
            is_closed=bool(container.duration) and format_name(container) in FORMATS_WITH_LENGTH,
            pixels=codec.width * codec.height if isinstance(codec, av.VideoCodecContext) else 0,
            recorded=recorded_at(path, container.metadata, length),
            first_frame_digest=hashlib.sha256(bytes(first)).hexdigest() if first.size else "",
        )


def _length_so_far(first: Packet, others: Iterable[Packet]) -> float:
    """Measure a video by its packets, since Matroska states its length only once it is closed."""
    if first.pts is None or not first.time_base:
        return 0
    last = max((packet.pts for packet in others if packet.pts is not None), default=first.pts)
    return float((last - first.pts) * first.time_base)
