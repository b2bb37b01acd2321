"""Read a video file with FFmpeg, taking whatever a damaged one still holds."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer

from ..bit_depth import Levels
from ..footage import MAX_PIXELS, DecodedFrame, Footage, UnreadableError
from ..framing import Framing
from ..wall_clock import recorded_at
from .container import format_name, open_container
from .conversion import holds_raw_counts, raw_counts
from .damage import DamageWatch
from .decoder import Decoder, Packet
from .preroll import preroll_packets
from .reader import VideoReader
from .timestamps import Clock, Stamped, timed

_INDEXED_FORMATS = {"mov", "matroska"}
"""These can be entered at a key frame without reading what comes before it."""
_LEVELS_STRIDE = 10
"""One frame in this many is looked at to find the range of raw counts."""


class VideoFile(Footage):
    """A video file as footage. `open_footage` explains the arguments."""

    def __init__(
        self,
        path: Path,
        *,
        fps: float | None,
        threads: int,
        colour: bool,
        skip: float,
        after: Sequence[Path],
        analysed: Framing | None,
    ) -> None:
        self._path = path
        self._skip = skip
        self._earlier_paths = after
        self._reader_of = partial(
            VideoReader, path=path, fps=fps, threads=threads, colour=colour, analysed=analysed
        )
        with open_file(path) as container:
            reader = self._reader_of(container)
            self._holds_raw_counts = holds_raw_counts(reader.stream.codec_context.format)
            self.rate_known = reader.rate_known
            seconds = (container.duration or 0) / av.time_base
            self.recorded = recorded_at(path, container.metadata, seconds)

    def __iter__(self) -> Iterator[DecodedFrame]:
        levels = self._find_levels() if self._holds_raw_counts else None
        with open_file(self._path) as container:
            reader = self._reader_of(container, levels=levels)
            origin = self._seek(container, reader)
            watch = DamageWatch(container, reader.stream)

            packets = watch.packets()
            first_packet = next(packets)
            if first_packet is not None:
                self._preroll(reader.decoder, first_packet)

            pictures = self._pictures(chain([first_packet], packets), reader, watch)
            first_picture = next(pictures)
            if origin is None:
                origin = watch.origin_if_start_is_lost(first_packet, first_picture.stamp)
            clock = Clock(interval=reader.interval, origin=origin)
            yield from timed(chain([first_picture], pictures), clock)

    def _find_levels(self) -> Levels:
        """Read the whole video once, to find the range of its raw counts."""
        with open_file(self._path) as container:
            reader = self._reader_of(container)
            packets = DamageWatch(container, reader.stream).packets()
            frames = chain.from_iterable(reader.decoder.decode(packet) for packet in packets)
            some_frames = islice(frames, 0, None, _LEVELS_STRIDE)
            return Levels.of(raw_counts(frame) for frame in some_frames)

    def _seek(self, container: InputContainer, reader: VideoReader) -> float | None:
        """Seek past what is to be skipped, if the format allows.

        Returns:
            The timestamp of time 0 in seconds, or None if the video is read from its start.
        """
        first_tick = reader.stream.start_time
        can_seek = reader.has_stamps and format_name(container) in _INDEXED_FORMATS
        if first_tick is None or not self._skip or not can_seek:
            return None
        try:
            container.seek(first_tick + int(self._skip / reader.time_base), stream=reader.stream)
        except (av.FFmpegError, OverflowError):
            return None
        return first_tick * reader.time_base

    def _preroll(self, decoder: Decoder, first: Packet) -> None:
        """Decode the packets before `first`, if there are any and it depends on them."""
        if not (self._skip or self._earlier_paths):
            return
        if decoder.single_packets.decode_if_whole(first) is None:
            paths = [*self._earlier_paths, self._path]
            decoder.preroll(preroll_packets(first, paths, open_file))

    def _pictures(
        self, packets: Iterator[Packet | None], reader: VideoReader, watch: DamageWatch
    ) -> Iterator[Stamped]:
        """Yield at least one picture, or else raise. At their end, note any damage."""
        found_any = False
        for packet in packets:
            for picture in reader.pictures(packet):
                found_any = True
                yield picture

        if reader.decoder.broken:
            watch.broken = True
        self.damage = watch.verdict()
        if not found_any:
            raise UnreadableError.of(
                self._path,
                "has no picture that can be decoded: it is damaged, or its pictures are over the "
                f"limit of {MAX_PIXELS // 10**6} megapixels. "
                "Copy it again, or convert it to H.264 at 8K or less.",
            )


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
