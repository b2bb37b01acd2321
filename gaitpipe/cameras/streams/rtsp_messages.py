"""Cut what comes over an RTSP connection into messages.

A message is either text, or a packet of video. A packet begins with `$`, a byte for its channel,
and two bytes for its length.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import GaitpipeError
from .message_header import LONGEST_HEADER, MessageHeader

LONGEST_MESSAGE = 2 * LONGEST_HEADER
"""Bytes."""

_PACKET_PREFIX = 4
"""Bytes."""
_FIRST_LINE = re.compile(rb"(?:RTSP|HTTP)/\S* +\d|[A-Z_]+ +\S+ +RTSP/")
_UNFINISHED_LINE = re.compile(rb"[A-Z][ -~]{0,4096}")
_END_OF_HEADER = re.compile(rb"\n\r*\n")


class TextMessage(NamedTuple):
    """A request or an answer."""

    header: MessageHeader
    body: bytes

    def __bytes__(self) -> bytes:
        return self.header.encode() + self.body


def take_messages(received: bytearray) -> Iterator[TextMessage | bytes]:
    """Take the whole messages off the front. Whatever a camera puts between them is dropped."""
    while len(received) >= _PACKET_PREFIX:
        message: TextMessage | bytes
        if received.startswith(b"$"):
            length = _PACKET_PREFIX + int.from_bytes(received[2:_PACKET_PREFIX])
            message = bytes(received[:length])
        elif _FIRST_LINE.match(received):
            message, length = _first_text(received)
        elif _UNFINISHED_LINE.fullmatch(received):
            return
        else:
            del received[0]
            continue
        if length > len(received):
            return
        del received[:length]
        yield message


def _first_text(received: bytearray) -> tuple[TextMessage, int]:
    """Return the text at the front, and its length. If unfinished, it is longer than `received`."""
    blank_line = _END_OF_HEADER.search(received)
    body_start = blank_line.end() if blank_line else len(received) + 1
    header = MessageHeader.parse(bytes(received[:body_start]))
    body_length = header.content_length or 0
    end = body_start + body_length
    if end > LONGEST_MESSAGE:
        raise not_rtsp()
    if header.get_all("Content-Length"):
        # FFmpeg must not read the length in another way, and find a redirect in the body.
        header = header.with_field("Content-Length", str(body_length))
    return TextMessage(header, bytes(received[body_start:end])), end


def not_rtsp() -> GaitpipeError:
    return GaitpipeError("what it sends is not RTSP. Check the port", "not_video")
