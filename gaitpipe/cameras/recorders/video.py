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
from .path_clues import Clues, is_temporary


class Header(NamedTuple):
    length: float
    """Seconds, or 0 if it has no timestamps."""
    is_closed: bool
    """Whether it states its length, as most formats do only once they are finished."""
    pixels: int
    recorded: datetime | None
    opening: str
    """A digest of its first frame. A video that grows keeps it, and a replacement has another."""


@dataclass(frozen=True)
class Video:
    """One state of one file. A file that grows is a new `Video` each time."""

    path: Path
    version: Version
    relative: str
    """Its path from the watched folder, as it will be once it is finished."""
    stamp: Stamp | None
    backlog: bool = False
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
    def order(self) -> tuple[bool, float, int, list[object]]:
        """Dated videos are read by their time, the larger first, and then the others by path."""
        by_path: list[object] = list(map(natural_key, self.path.parts))
        if self.start is None:
            return True, 0, 0, by_path
        return False, self.start, -self.version.size, by_path

    @property
    def timeless(self) -> str:
        """`relative` with the time blanked."""
        return self.stamp.rest[-len(self.relative) :] if self.stamp else self.relative

    @cached_property
    def clues(self) -> Clues:
        return Clues.of(self.timeless)

    @property
    def header(self) -> Header:
        """It is empty while the file can't be read. The reason is told when its turn comes."""
        try:
            return self._header
        except (UnreadableError, av.FFmpegError, IndexError, ValueError):
            return Header(0, False, 0, None, "")

    @cached_property
    def _header(self) -> Header:
        check_file(self.path)
        with open_file(self.path) as container:
            packets = container.demux(video=0)
            first = next(packets)
            length = (container.duration or 0) / av.time_base or _length_so_far(first, packets)
            opening = hashlib.sha256(bytes(first)).hexdigest() if first.size else ""
            codec = first.stream.codec_context
            pixels = codec.width * codec.height if isinstance(codec, av.VideoCodecContext) else 0
            is_closed = bool(container.duration) and format_name(container) in FORMATS_WITH_LENGTH
            recorded = recorded_at(self.path, container.metadata, length)
            return Header(length, is_closed, pixels, recorded, opening)

    @cached_property
    def is_draft(self) -> bool:
        """Whether its name may be a temporary one, such as `1.mp4.part` or `incomplete.mp4`."""
        has_draft_ending = not self.relative.endswith(self.path.name)
        words = re.split(r"[\W\d_]+", self.relative)
        return has_draft_ending or not self._numbers or any(map(is_temporary, words))

    @property
    def is_fresh(self) -> bool:
        """Whether it had just been changed when it was noticed."""
        return abs(self.noticed - self.version.seconds) < LIVE_WITHIN.total_seconds()

    def timeline(self, name: str | None = None) -> str:
        """Name the seconds from its first frame, as they were known while it had that `name`."""
        return f"{name or self.relative} {self.header.opening}"

    def is_unchanged(self) -> bool:
        return Version.of(self.path) == self.version

    def has_grown_from(self, earlier: "Video") -> bool:
        """Whether it is a later state of the same recording, perhaps under its final name."""
        growth = self.version.size - earlier.version.size
        if self.path == earlier.path:
            is_later = growth > 0
        else:
            is_later = growth >= 0 and earlier._may_become(self) and not earlier.path.exists()
        return is_later and self.header.opening == earlier.header.opening

    def _may_become(self, other: "Video") -> bool:
        """A name may gain a time or a number, but one with another is another recording's."""
        if self.stamp:
            return self.start == other.start
        home = [folder for folder in self.path.parent.parts if not is_temporary(folder)]
        others = [folder for folder in other.path.parent.parts if not is_temporary(folder)]
        is_nearby = others[: len(home)] == home
        return is_nearby and (other.stamp is not None or self._numbers in ([], other._numbers))

    @cached_property
    def _numbers(self) -> list[str]:
        """Those in its name. A recorder's finished videos have a time or a number there."""
        return re.findall(r"\d+", PurePosixPath(self.relative).stem)


def _length_so_far(first: Packet, others: Iterable[Packet]) -> float:
    """Matroska states its length only once it is closed."""
    if first.pts is None or not first.time_base:
        return 0
    last = max((packet.pts for packet in others if packet.pts is not None), default=first.pts)
    return float((last - first.pts) * first.time_base)
