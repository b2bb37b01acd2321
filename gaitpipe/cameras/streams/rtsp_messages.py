"""Cut what comes over an RTSP connection into messages: text, or `$` and a packet of video."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import GaitpipeError
from .message_header import LONGEST_HEAD, Head

_FIRST_LINE = re.compile(rb"(?:RTSP|HTTP)/\S* +\d|[A-Z_]+ +\S+ +RTSP/")
_UNFINISHED_LINE = re.compile(rb"[A-Z][ -~]{0,4096}")
_END_OF_HEAD = re.compile(rb"\n\r*\n")
LONGEST_MESSAGE = 2 * LONGEST_HEAD


class Text(NamedTuple):
    """A request or an answer."""

    head: Head
    body: bytes

    def __bytes__(self) -> bytes:
        return self.head.encode() + self.body


def take_messages(received: bytearray) -> Iterator[Text | bytes]:
    """Take the whole messages off the front, and whatever a camera puts between them."""
    while len(received) >= 4:
        if received.startswith(b"$"):
            length = 4 + int.from_bytes(received[2:4])
            message: Text | bytes = bytes(received[:length])
        elif _FIRST_LINE.match(received):
            message, length = _text(received)
        elif _UNFINISHED_LINE.fullmatch(received):
            return
        else:
            del received[0]
            continue
        if length > len(received):
            return
        del received[:length]
        yield message


def _text(received: bytearray) -> tuple[Text, int]:
    """Return the text at the front, and the length that it has once it is whole."""
    blank_line = _END_OF_HEAD.search(received)
    start = blank_line.end() if blank_line else len(received) + 1
    head = Head.parse(bytes(received[:start]))
    end = start + (head.length or 0)
    if end > LONGEST_MESSAGE:
        raise not_rtsp()
    if head.get_all("Content-Length"):
        # FFmpeg must not read the length in another way, and find a redirect in the body.
        head = head.having("Content-Length", str(end - start))
    return Text(head, bytes(received[start:end])), end


def not_rtsp() -> GaitpipeError:
    return GaitpipeError("what it sends is not RTSP. Check the port", "not_video")
