"""Read a video file with FFmpeg, taking whatever a damaged one still holds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer

from ..bit_depth import Levels
from ..footage import MAX_PIXELS, DecodedFrame, Footage, UnreadableError
from ..wall_clock import recorded_at
from .container import format_name, open_container
from .conversion import counts, holds_counts
from .damage import DamageWatch
from .decoder import Packet
from .preroll import is_whole, run_up
from .reader import VideoReader
from .timestamps import Clock, Stamped, timed

_INDEXED_FORMATS = {"mov", "matroska"}
"""These can be entered at a key frame without reading what comes before it."""
_LEVELS_STRIDE = 10
"""One frame in this many is looked at to find the range of raw counts."""


class Video(Footage):
    def __init__(
        self,
        path: Path,
        track: Callable[..., VideoReader],
        *,
        skip: float,
        after: Sequence[Path] = (),
    ) -> None:
        """`track` makes one of a container. `open_footage` describes `skip` and `after`."""
        self._path, self._track, self._skip = path, track, skip
        self._after = after
        with open_file(path) as container:
            opened = track(container)
            self._holds_counts = holds_counts(opened.stream.codec_context.format)
            self.rate_known = opened.rate_known
            self.recorded = recorded_at(
                path, container.metadata, (container.duration or 0) / av.time_base
            )

    def __iter__(self) -> Iterator[DecodedFrame]:
        levels = self._levels() if self._holds_counts else None
        with open_file(self._path) as container:
            track = self._track(container, levels=levels)
            origin = self._seek(container, track)
            watch = DamageWatch(container, track.stream)
            packets = watch.packets()
            first = next(packets)
            self._warm_up(track, first)
            pictures = self._pictures(chain([first], packets), track, watch)
            opening = next(pictures)
            if origin is None:
                origin = watch.lost_origin(first, opening.stamp)
            clock = Clock(interval=track.interval, origin=origin)
            yield from timed(chain([opening], pictures), clock)

    def _warm_up(self, track: VideoReader, first: Packet | None) -> None:
        if first is not None and (self._skip or self._after) and not is_whole(first, track.decoder):
            track.decoder.warm_up(run_up(first, [*self._after, self._path], open_file))

    def _pictures(
        self, packets: Iterator[Packet | None], track: VideoReader, watch: DamageWatch
    ) -> Iterator[Stamped]:
        stamped = None
        for packet in packets:
            for stamped in track.pictures(packet):
                yield stamped
        watch.broken |= track.decoder.broken
        self.damage = watch.verdict()
        if stamped is None:
            raise UnreadableError.of(
                self._path,
                "has no picture that can be decoded: it is damaged, or its pictures are over the limit of "
                f"{MAX_PIXELS // 10**6} megapixels. Copy it again, or convert it to H.264 at 8K or less.",
            )

    def _levels(self) -> Levels:
        with open_file(self._path) as container:
            track = self._track(container)
            packets = DamageWatch(container, track.stream).packets()
            frames = chain.from_iterable(map(track.decoder.decode, packets))
            return Levels.of(map(counts, islice(frames, 0, None, _LEVELS_STRIDE)))

    def _seek(self, container: InputContainer, track: VideoReader) -> float | None:
        """Leap over what is to be skipped, if the format allows. Then return the timestamp of time 0."""
        first, indexed = track.stream.start_time, format_name(container) in _INDEXED_FORMATS
        if first is None or not (self._skip and track.has_stamps and indexed):
            return None
        try:
            container.seek(first + int(self._skip / track.time_base), stream=track.stream)
        except (av.FFmpegError, OverflowError):
            return None
        return first * track.time_base


def open_file(path: Path) -> InputContainer:
    try:
        # The prefix keeps a name such as `http:x` from being taken for an address.
        return open_container(f"file:{path.absolute()}", {"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        raise UnreadableError.of(
            path,
            "is not a video, or was cut off before its index was written. "
            "Check that it plays, and copy it again or convert it to MP4.",
        ) from error
