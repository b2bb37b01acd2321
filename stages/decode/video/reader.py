"""Turn a video's packets into upright pictures. Files and live cameras both do this."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer

from ..bit_depth import Levels
from ..footage import USUAL_RATE, check_size
from ..framing import Framing
from ..sampling import LARGE_PICTURE, once_for_repeats
from .container import format_name, main_video_stream
from .conversion import FrameConverter
from .decoder import Decoder, Packet
from .idle.skipper import LONGEST_HOLD, IdleSkipper
from .spare_frames import SpareFrames
from .timestamps import Stamped

_BARE_STREAMS = {"h264", "hevc", "obu"}
"""Formats that have no timestamps, though the codec may state a rate."""
_PICTURE_STREAMS = {"mjpeg", "mpjpeg", "jpeg_pipe", "png_pipe"}
"""Formats that are pictures end to end, with neither timestamps nor a rate."""
_HIGHEST_RATE = 1000
"""Frames a second. A header that states more is wrong."""


class VideoReader:
    """The one place where the packets of a container's main video stream become pictures.

    The caller reads the packets, so it can go on decoding once the container is closed.

    Attributes:
        stream: The video stream whose packets it takes.
        time_base: The seconds in one tick of a timestamp.
        has_stamps: Whether its pictures come with timestamps.
        rate_known: False if nothing tells their times, so that `USUAL_RATE` is assumed.
        interval: The seconds from frame to frame, as stated or assumed.
        held: The seconds by which the picture last given is older than the packet that it came
            with, because the scene was idle.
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
            path: Names the video in errors.
            fps: Overrides its timestamps.
            threads: How many threads decode it; 0 for one a core.
            analysed: Says that the pictures are only for analysis, in this framing. Frames that
                it has no use for are then left out, and those of an idle scene are replaced by
                their key frame.
            live: Says that somebody is waiting for the walks. The pictures may then change size.
            colour: Give pictures in RGB.
            levels: The black and the white of a video of raw sensor counts.
        """
        self.stream = main_video_stream(container, path)
        codec = self.stream.codec_context
        check_size(path, codec.width, codec.height)
        pixel_aspect = float(self.stream.sample_aspect_ratio or 1)
        self._converter = FrameConverter(path, pixel_aspect, live, colour, levels)

        name = format_name(container)
        rate = fps or _stated_rate(self.stream, name)
        self.time_base = float(self.stream.time_base or 0)
        self.has_stamps = fps is None and name not in _BARE_STREAMS | _PICTURE_STREAMS
        self.rate_known = self.has_stamps or bool(rate)
        self.interval = 1 / float(rate or USUAL_RATE)
        self.held = 0.0
        # AVI stores only the times of decoding. FFmpeg makes up display times, but out of order.
        self._has_only_decoding_times = name == "avi"

        self.decoder = Decoder(codec, threads=threads, single_packet_threads=1 if live else threads)
        self._skipper: IdleSkipper | None = None
        if analysed is not None and self.has_stamps and not self._has_only_decoding_times:
            self._decode_only_for_analysis(analysed, live=live)

    def _decode_only_for_analysis(self, framing: Framing, *, live: bool) -> None:
        # Nothing that is made here may refer back to this reader. The frames that it holds would
        # then be freed only by a full garbage collection.
        codec = self.stream.codec_context
        if framing.crop:
            _, _, width, height = framing.crop
        else:
            width, height = codec.width, codec.height
        pixels = width * height

        first_tick = self.stream.start_time or 0
        spare = SpareFrames(pixels, self.interval, time_base=self.time_base, first_tick=first_tick)
        self.decoder.is_spare = spare.is_spare
        if pixels > LARGE_PICTURE:
            self.decoder.skip_smoothing()
        view = partial(self._converter.framed_picture, framing)
        self._skipper = IdleSkipper(self.decoder, view, live=live)

    def pictures(self, packet: Packet | None) -> Iterator[Stamped]:
        """Yield the upright pictures that a packet completes. None ends the video.

        Those of an idle scene are held back until its next key frame, and then come all at once.
        They are decoded as they are taken, so take them all before giving the next packet.
        """
        if self._skipper is None:
            for frame in self.decoder.decode(packet):
                ticks = frame.dts if self._has_only_decoding_times else frame.pts
                picture, chroma = self._converter.convert(frame)
                yield Stamped(self._seconds(ticks), picture, chroma)
            return

        convert = once_for_repeats(self._converter.convert)
        for ticks, frame in self._skipper.frames(packet):
            self.held = self._seconds_held(ticks, packet)
            picture, chroma = convert(frame)
            yield Stamped(self._seconds(ticks), picture, chroma)

    def _seconds(self, ticks: int | None) -> float | None:
        if ticks is None or not self.has_stamps:
            return None
        return ticks * self.time_base

    def _seconds_held(self, ticks: int | None, newest: Packet | None) -> float:
        """Return how much older than the newest packet a frame is, if holding can explain that."""
        if ticks is None or newest is None or newest.dts is None:
            return 0
        age = (newest.dts - ticks) * self.time_base
        return age if 0 < age <= LONGEST_HOLD else 0


def _stated_rate(stream: av.VideoStream, container_format: str) -> float | None:
    """Return the frames a second that a stream states, if it states any that can be believed."""
    if container_format in _PICTURE_STREAMS:
        return None
    rate = stream.guessed_rate
    if container_format in _BARE_STREAMS:
        # Here FFmpeg's guess is only its own default.
        rate = stream.codec_context.framerate
    if not rate or rate > _HIGHEST_RATE:
        return None
    return float(rate)
