"""Find the packets that must be decoded first, if a video doesn't begin with a whole picture.

With intra refresh, a stream holds no whole picture after its first. Each frame renews one strip
instead, so a file that was cut from it depends on the end of the file before.

A *group* is the packets from one key frame up to the next.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from ..footage import UnreadableError
from .decoder import Packet

_GROUPS_NEEDED = 2
"""A refresh takes one group, and a cut may fall in the middle of one."""
_LONGEST_PREROLL = 30
"""Seconds."""
_LONGEST_GROUP = 1000
"""Packets. This bounds the memory if no key frame ever comes."""


def preroll_packets(
    first: Packet, paths: Sequence[Path], open_file: Callable[[Path], InputContainer]
) -> list[Packet]:
    """Return the packets that lead up to `first`, which is in the last of `paths`.

    The other paths are the files before it. Any that can't be read, or that differ in codec or
    size, are passed over.
    """
    groups: list[list[Packet]] = []
    for path in reversed(paths):
        until = first if path == paths[-1] else None
        with suppress(UnreadableError, av.FFmpegError), open_file(path) as container:
            for stream in container.streams.video:
                if _codec_and_size(stream) == _codec_and_size(first.stream):
                    groups = _last_groups(container, stream, until) + groups
                    break
        whole_groups = [group for group in groups if group[0].is_keyframe]
        if len(whole_groups) >= _GROUPS_NEEDED:
            break
    return list(chain.from_iterable(groups))


def _codec_and_size(stream: av.stream.Stream) -> tuple[str, int, int] | None:
    codec = stream.codec_context
    if not isinstance(codec, av.VideoCodecContext):
        return None
    return codec.name, codec.width, codec.height


def _last_groups(
    container: InputContainer, stream: av.VideoStream, until: Packet | None
) -> list[list[Packet]]:
    """Return the last groups of packets before `until`, or else before the file's end."""
    _seek_near_end(container, until)
    groups: deque[list[Packet]] = deque(maxlen=_GROUPS_NEEDED)
    for packet in container.demux(stream):
        if not packet.size or (until is not None and packet.pos == until.pos):
            break
        if packet.is_keyframe or not groups or len(groups[-1]) >= _LONGEST_GROUP:
            groups.append([])
        groups[-1].append(packet)
    return list(groups)


def _seek_near_end(container: InputContainer, until: Packet | None) -> None:
    """Seek to where the longest preroll would begin. Times are in FFmpeg's own ticks."""
    start = container.start_time or 0
    if until is None:
        end = start + (container.duration or 0)
    elif until.pts is not None and until.time_base:
        end = int(until.pts * until.time_base * av.time_base)
    else:
        end = 0
    earliest = end - _LONGEST_PREROLL * av.time_base
    if earliest > start:
        container.seek(earliest)
