"""Follow an HLS playlist (RFC 8216), and join its segments into one stream.

FFmpeg could do that, but would go wherever the playlist leads. This stays on one server.
"""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ...errors import GaitpipeError
from ...stages.decode.video.decoder import Packet
from .. import network
from .fetch import WebServer

POLL = 0.5
"""Seconds between looks at a playlist that has nothing new."""
_SPEED = 1.02
"""Segments are played a little faster than real time, so that a delay doesn't last."""
_LONGEST_FRAME = 1
"""Seconds. A longer step between timestamps is a leap of the clock."""
_LONGEST_PLAYLIST = 1 << 24
"""Bytes."""


class _File(NamedTuple):
    """A path and query on the server, or only a `part` of the bytes there."""

    target: str
    part: range | None = None


class _Segment(NamedTuple):
    number: int
    file: _File
    header: _File | None
    """What a fragment of MP4 needs before it."""


@dataclass
class Playlist:
    """A playlist on a server, as it was when it was last loaded."""

    server: WebServer
    target: str
    segments: list[_Segment] = field(default_factory=list)
    segment_seconds: int = 0
    has_ended: bool = False

    @classmethod
    def read(cls, server: WebServer, target: str, body: Iterable[bytes]) -> "Playlist":
        """Read a playlist. If it only offers variants, load the one with the most bandwidth."""
        lines = _lines(body)
        link = _best_variant(lines)
        if link is not None:
            playlist = cls(server, _resolve(server, target, link))
            playlist._reload()
        else:
            playlist = cls(server, target)
            playlist._parse(lines)
        return playlist

    def stream(self) -> Iterator[bytes]:
        """Yield all of a recording, or a live stream from its newest segment on."""
        header = None
        for segment in self._follow():
            if segment.header and segment.header != header:
                yield from self._fetch(segment.header)
            header = segment.header
            yield from self._fetch(segment.file)

    def _follow(self) -> Iterator[_Segment]:
        """Yield the segments, and reload the playlist for more until it has ended."""
        new_segments = self.segments if self.has_ended else self.segments[-1:]
        last_number = -1
        grown_at = time.monotonic()
        while True:
            for segment in new_segments:
                yield segment
                last_number = segment.number
                grown_at = time.monotonic()
            if self.has_ended:
                return
            if time.monotonic() > grown_at + network.TIMEOUT + self.segment_seconds:
                raise GaitpipeError("its playlist has stopped growing", "disconnected")
            if not new_segments:
                time.sleep(POLL)
            self._reload()
            new_segments = [segment for segment in self.segments if segment.number > last_number]

    def _fetch(self, file: _File) -> list[bytes]:
        """Fetch a file whole, since a server may not wait for as long as it takes to play."""
        with self.server.get(file.target, file.part) as answer:
            return list(answer.body)

    def _reload(self) -> None:
        with self.server.get(self.target) as answer:
            self._parse(_lines(answer.body))

    def _parse(self, lines: list[str]) -> None:
        self.segments = []
        first_number = 0
        position = 0
        header = None
        part = None
        for line in lines:
            tag, _, value = line.partition(":")
            if tag == "#EXT-X-MEDIA-SEQUENCE":
                first_number = _number(value)
            elif tag == "#EXT-X-TARGETDURATION":
                self.segment_seconds = _number(value)
            elif tag == "#EXT-X-ENDLIST":
                self.has_ended = True
            elif tag == "#EXT-X-KEY" and _attribute(line, "METHOD") != "NONE":
                problem = "its playlist is encrypted. Give its RTSP or MJPEG stream"
                raise GaitpipeError(problem, "not_video")
            elif tag == "#EXT-X-MAP":
                header_part = _byte_range(_attribute(line, "BYTERANGE"), 0)
                header = self._file(_attribute(line, "URI"), header_part)
            elif tag == "#EXT-X-BYTERANGE":
                part = _byte_range(value, position)
                position = part.stop
            elif not line.startswith("#"):
                number = first_number + len(self.segments)
                self.segments.append(_Segment(number, self._file(line, part), header))
                part = None

    def _file(self, link: str, part: range | None) -> _File:
        return _File(_resolve(self.server, self.target, link), part)


def in_real_time(packets: Iterator[Packet]) -> Iterator[Packet]:
    """Yield packets at the pace at which they were filmed.

    A segment comes all at once, and the pause until the next would look like a stall.
    """
    due = time.monotonic()
    last_stamp = None
    for packet in packets:
        if packet.dts is not None and last_stamp is not None:
            step = float((packet.dts - last_stamp) * packet.time_base)
            step = min(max(step, 0), _LONGEST_FRAME)
            due = max(due + step / _SPEED, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
        last_stamp = packet.dts
        yield packet


def _best_variant(lines: list[str]) -> str | None:
    """Return the link to the variant with the most bandwidth, if the playlist offers any."""
    best_link = None
    best_bandwidth = -1
    for tag, link in pairwise(lines):
        if tag.startswith("#EXT-X-STREAM-INF"):
            bandwidth = _number(_attribute(tag, "BANDWIDTH"))
            if bandwidth > best_bandwidth:
                best_link = link
                best_bandwidth = bandwidth
    return best_link


def _lines(body: Iterable[bytes]) -> list[str]:
    data = bytearray()
    for block in body:
        data += block
        if len(data) > _LONGEST_PLAYLIST:
            raise GaitpipeError("its playlist has no end. Check the address", "not_video")
    text = data.decode("utf-8-sig", "replace")
    return [line.strip() for line in text.splitlines() if line.strip()]


def _resolve(server: WebServer, base: str, link: str) -> str:
    target = server.resolve(base, link)
    if target is None:
        problem = "its playlist leads to another server, which is never followed. Give that address"
        raise GaitpipeError(problem, "not_video")
    return target


def _attribute(line: str, name: str) -> str:
    found = re.search(rf'[:,]\s*{name}=("[^"]*"|[^,]*)', line)
    return found[1].strip('"') if found else ""


def _byte_range(text: str, position: int) -> range:
    """Read LENGTH@START, or a LENGTH that starts at `position`."""
    length, _, given = text.partition("@")
    start = _number(given) if given else position
    return range(start, start + _number(length))


def _number(text: str) -> int:
    digits = re.match(r"\s*([0-9]{1,18})", text)
    return int(digits[1]) if digits else 0
