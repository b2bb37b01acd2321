"""Open a container with FFmpeg and decode its video track. Files and live streams both do this."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from ..bit_depth import Levels
from ..footage import USUAL_RATE, UnreadableError, check_size
from ..framing import Framing
from ..sampling import LARGE_PICTURE, once_for_repeats
from .container import format_name
from .conversion import Straightener
from .decoder import Decoder, Packet
from .idle.skipper import LONGEST_HOLD, IdleSkipper
from .spare_frames import Thinning
from .timestamps import Stamped

_BARE_STREAMS = {"h264", "hevc", "obu"}
"""These have no timestamps, though the codec may state a rate."""
_PICTURE_STREAMS = {"mjpeg", "mpjpeg", "jpeg_pipe", "png_pipe"}
"""These are pictures end to end, with neither timestamps nor a rate."""
_HIGHEST_RATE = 1000
"""Frames a second. A header that states more is wrong."""


class VideoReader:
    """A container's main video track: the one place where packets become pictures.

    It can go on decoding once the container is closed.
    """

    def __init__(
        self,
        container: InputContainer,
        path: Path,
        *,
        fps: float | None,
        threads: int,
        analysed: Framing | None = None,
        live: bool = False,
        colour: bool = False,
        levels: Levels | None = None,
    ) -> None:
        """
        Args:
            path: Names the track in errors.
            fps: Overrides its timestamps.
            analysed: Says that the pictures are only for analysis, in this framing. Frames that it has no use
                for are then left out, and those of an idle scene are replaced by their key frame.
            live: Says that somebody is waiting for the walks. The pictures may then change their size.
            colour: Give pictures in RGB.
            levels: Those of a video of raw counts.
        """
        self.stream = _choose_stream(container, path)
        codec = self.stream.codec_context
        check_size(path, codec.width, codec.height)
        self.time_base = float(self.stream.time_base or 0)
        pixel_aspect = float(self.stream.sample_aspect_ratio or 1)
        self._straighten = Straightener(path, pixel_aspect, live, colour, levels)

        name = format_name(container)
        self.has_stamps = fps is None and name not in _BARE_STREAMS | _PICTURE_STREAMS
        # Where a stream states no rate, FFmpeg's guess is only its own default.
        stated = codec.framerate if name in _BARE_STREAMS else self.stream.guessed_rate
        believable = stated and stated <= _HIGHEST_RATE and name not in _PICTURE_STREAMS
        rate = fps or (stated if believable else None)
        self.rate_known = self.has_stamps or bool(rate)
        self.interval = 1 / float(rate or USUAL_RATE)
        # AVI stores only the times of decoding; the display times that FFmpeg makes up are out of order.
        self._by_decoding = name == "avi"
        self.decoder = Decoder(codec, threads=threads, scouts=1 if live else threads)
        self._skipper: IdleSkipper | None = None
        # Neither may refer to the track, or their frames would be freed only by a full garbage collection.
        if analysed is not None and self.has_stamps and not self._by_decoding:
            width, height = analysed.crop[2:] if analysed.crop else (codec.width, codec.height)
            start = self.stream.start_time or 0
            thinning = Thinning(
                width * height, self.interval, time_base=self.time_base, first_tick=start
            )
            self.decoder.is_spare = thinning.is_spare
            if width * height > LARGE_PICTURE:
                self.decoder.skip_smoothing()
            view = partial(self._straighten.view, analysed)
            self._skipper = IdleSkipper(self.decoder, view, live=live)
        self.held = 0.0
        """The seconds by which the picture last given is older than the packet that it came with."""

    def pictures(self, packet: Packet | None) -> Iterator[Stamped]:
        """Yield the upright pictures that a packet completes. None ends the track.

        Those of an idle scene are held back until its next key frame, and then come all at once. They are
        decoded as they are taken, so take them all before the next packet.
        """
        if self._skipper is None:
            for frame in self.decoder.decode(packet):
                ticks = frame.dts if self._by_decoding else frame.pts
                yield Stamped(self._seconds(ticks), *self._straighten(frame))
            return
        picture_of = once_for_repeats(self._straighten)
        for ticks, frame in self._skipper.frames(packet):
            newest = ticks if packet is None or packet.dts is None else packet.dts
            late = 0 if ticks is None or newest is None else (newest - ticks) * self.time_base
            self.held = late if 0 < late <= LONGEST_HOLD else 0
            yield Stamped(self._seconds(ticks), *picture_of(frame))

    def _seconds(self, ticks: int | None) -> float | None:
        return ticks * self.time_base if self.has_stamps and ticks is not None else None


def _choose_stream(container: InputContainer, path: Path) -> av.VideoStream:
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        raise UnreadableError.of(path, "has no video track. Give the recording with the picture.")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise UnreadableError.of(path, "uses a codec that can't be decoded. Convert it to H.264.")
    return max(streams, key=_precedence)


def _precedence(stream: av.VideoStream) -> tuple[bool, str, int]:
    """Cover art is not always marked as such, and previews lie beside the real recording."""
    may_be_cover = stream.frames == 1 or (
        not stream.frames and stream.codec_context.name in ("mjpeg", "png")
    )
    # Matroska counts no frames, but tags each stream with its length as HH:MM:SS.
    length = stream.metadata.get("DURATION", "") if may_be_cover else ""
    return not may_be_cover, length, stream.codec_context.width * stream.codec_context.height
