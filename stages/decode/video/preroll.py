"""Find the packets that a decoder needs first, where a video is entered at no whole picture.

With intra refresh, a stream holds no whole picture after its first. Each frame renews one strip
instead, so a file that was cut from it depends on the end of the file before.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer

from ..footage import UnreadableError
from .decoder import Decoder, Packet

_GROUPS = 2
"""A refresh lasts from one key frame to the next, and a cut may fall in the middle of one."""
_LONGEST = 30
"""Seconds that a run-up may last."""
_MOST_PACKETS = 1000
"""Bounds a group that never ends."""


def is_whole(packet: Packet, decoder: Decoder) -> bool:
    """Whether a packet gives a complete picture by itself."""
    return decoder.scouts.whole_picture(packet) is not None


def run_up(
    first: Packet,
    paths: Sequence[Path],
    open_file: Callable[[Path], InputContainer],
) -> list[Packet]:
    """Return the packets that lead up to `first`, which is in the last of `paths`.

    The other paths are the files before it. Those of another stream are passed over.
    """
    groups: list[list[Packet]] = []
    for path in reversed(paths):
        with suppress(UnreadableError, av.FFmpegError), open_file(path) as container:
            until = first if path == paths[-1] else None
            for stream in container.streams.video:
                if _settings(stream) == _settings(first.stream):
                    groups = _last_groups(container, stream, until) + groups
                    break
        if sum(group[0].is_keyframe for group in groups) >= _GROUPS:
            break
    return [packet for group in groups for packet in group]


def _settings(stream: av.stream.Stream) -> tuple[object, ...] | None:
    codec = stream.codec_context
    if not isinstance(codec, av.VideoCodecContext):
        return None
    return codec.name, codec.width, codec.height


def _last_groups(
    container: InputContainer, stream: av.VideoStream, until: Packet | None
) -> list[list[Packet]]:
    """Return the last groups of packets before `until`, or else before the file's end."""
    if until is not None and until.pts is not None and until.time_base:
        end = int(until.pts * until.time_base * av.time_base)
    else:
        end = 0 if until else (container.start_time or 0) + (container.duration or 0)
    if end - _LONGEST * av.time_base > (container.start_time or 0):
        container.seek(end - _LONGEST * av.time_base)

    groups: deque[list[Packet]] = deque(maxlen=_GROUPS)
    for packet in container.demux(stream):
        if not packet.size or (until is not None and packet.pos == until.pos):
            break
        if packet.is_keyframe or not groups or len(groups[-1]) >= _MOST_PACKETS:
            groups.append([])
        groups[-1].append(packet)
    return list(groups)
