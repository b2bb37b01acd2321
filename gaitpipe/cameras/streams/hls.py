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
from .fetch import Site

POLL = 0.5
"""Seconds between looks at a playlist that has nothing new."""
_HASTE = 1.02
"""Segments are played a little faster than life, so that a delay doesn't last."""
_LONGEST_PLAYLIST = 1 << 24
"""Bytes."""


class _File(NamedTuple):
    target: str
    part: range | None = None


class _Segment(NamedTuple):
    number: int
    file: _File
    header: _File | None
    """What a fragment of MP4 needs before it."""


@dataclass
class Playlist:
    site: Site
    target: str
    segments: list[_Segment] = field(default_factory=list)
    segment_seconds: int = 0
    has_ended: bool = False

    @classmethod
    def read(cls, site: Site, target: str, body: Iterable[bytes]) -> "Playlist":
        """Of a playlist that offers several variants, return the best of them."""
        lines = _lines(body)
        variants = [each for each in pairwise(lines) if each[0].startswith("#EXT-X-STREAM-INF")]
        if variants:
            _, link = max(variants, key=lambda each: _number(_attribute(each[0], "BANDWIDTH")))
            playlist = cls(site, _resolve(site, target, link))
            playlist._reload()
        else:
            playlist = cls(site, target)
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
        fresh = self.segments if self.has_ended else self.segments[-1:]
        last, grown = -1, time.monotonic()
        while True:
            for segment in fresh:
                yield segment
                last, grown = segment.number, time.monotonic()
            if self.has_ended:
                return
            if time.monotonic() > grown + network.TIMEOUT + self.segment_seconds:
                raise GaitpipeError("its playlist has stopped growing", "disconnected")
            if not fresh:
                time.sleep(POLL)
            self._reload()
            fresh = [each for each in self.segments if each.number > last]

    def _fetch(self, file: _File) -> list[bytes]:
        """It is fetched whole, since a server may not wait for as long as it takes to play."""
        with self.site.get(*file) as answer:
            return list(answer.body)

    def _reload(self) -> None:
        with self.site.get(self.target) as answer:
            self._parse(_lines(answer.body))

    def _parse(self, lines: list[str]) -> None:
        self.segments = []
        first = position = 0
        header = part = None
        for line in lines:
            tag, _, value = line.partition(":")
            if tag == "#EXT-X-MEDIA-SEQUENCE":
                first = _number(value)
            elif tag == "#EXT-X-TARGETDURATION":
                self.segment_seconds = _number(value)
            elif tag == "#EXT-X-ENDLIST":
                self.has_ended = True
            elif tag == "#EXT-X-KEY" and _attribute(line, "METHOD") != "NONE":
                problem = "its playlist is encrypted. Give its RTSP or MJPEG stream"
                raise GaitpipeError(problem, "not_video")
            elif tag == "#EXT-X-MAP":
                header_part = _part(_attribute(line, "BYTERANGE"), 0)
                header = self._file(_attribute(line, "URI"), header_part)
            elif tag == "#EXT-X-BYTERANGE":
                part = _part(value, position)
                position = part.stop
            elif not line.startswith("#"):
                number = first + len(self.segments)
                self.segments.append(_Segment(number, self._file(line, part), header))
                part = None

    def _file(self, link: str, part: range | None) -> _File:
        return _File(_resolve(self.site, self.target, link), part)


def at_their_own_pace(packets: Iterator[Packet]) -> Iterator[Packet]:
    """A segment comes all at once, and the pause until the next would look like a stall."""
    due, earlier = time.monotonic(), None
    for packet in packets:
        if packet.dts is not None and earlier is not None:
            step = min(max(float((packet.dts - earlier) * packet.time_base), 0), 1)
            due = max(due + step / _HASTE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
        earlier = packet.dts
        yield packet


def _lines(body: Iterable[bytes]) -> list[str]:
    data = bytearray()
    for piece in body:
        data += piece
        if len(data) > _LONGEST_PLAYLIST:
            raise GaitpipeError("its playlist has no end. Check the address", "not_video")
    text = data.decode("utf-8-sig", "replace")
    return [line.strip() for line in text.splitlines() if line.strip()]


def _resolve(site: Site, base: str, link: str) -> str:
    target = site.resolve(base, link)
    if target is None:
        problem = "its playlist leads to another server, which is never followed. Give that address"
        raise GaitpipeError(problem, "not_video")
    return target


def _attribute(line: str, name: str) -> str:
    found = re.search(rf'[:,]\s*{name}=("[^"]*"|[^,]*)', line)
    return found[1].strip('"') if found else ""


def _part(text: str, position: int) -> range:
    """The text is a length, with `@` and a start unless that is `position`."""
    length, _, given = text.partition("@")
    start = _number(given) if given else position
    return range(start, start + _number(length))


def _number(text: str) -> int:
    digits = re.match(r"\s*([0-9]{1,18})", text)
    return int(digits[1]) if digits else 0
