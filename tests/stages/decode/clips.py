"""Tiny videos whose every picture is known."""

from fractions import Fraction
from itertools import pairwise

import av
import numpy as np

REPEATABLE = {
    "libx264": {"x264-params": "cpu-independent=1"},
    "libx265": {"x265-params": "log-level=none:pools=none"},
}


def scene(index, *, width=96, height=64):
    """A ramp with a bright block that moves, so that every turn, flip and frame looks different."""
    picture = np.tile(np.linspace(40, 140, width).astype(np.uint8), (height, 1))
    left = 4 + 2 * (index % 32)
    picture[8:24, left : left + 12] = 220
    return picture


def write_video(
    path,
    pictures=None,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    rate=25,
    milliseconds=None,
    options=None,
    container_format=None,
    container_options=None,
    before=None,
    configure=None,
):
    """Write pictures as a video, and return its path.

    Args:
        milliseconds: Each frame's timestamp, instead of a steady `rate`.
        before: Is given the container, to add other streams ahead of ours, as `sound` does. It
            returns a function that gives their packets.
        configure: Is given our stream, to set it up.
    """
    pictures = [scene(index) for index in range(20)] if pictures is None else pictures
    with av.open(
        f"file:{path}", "w", format=container_format, options=container_options
    ) as container:
        other_packets = before(container) if before else list
        stream = container.add_stream(
            codec, rate=rate, options=REPEATABLE.get(codec, {}) | (options or {})
        )
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.thread_count = 1
        if milliseconds is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if configure:
            configure(stream)
        container.start_encoding()
        container.mux(other_packets())
        for index, picture in enumerate(pictures):
            rgb = picture if picture.ndim == 3 else np.dstack([picture] * 3)
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            frame.pts = index if milliseconds is None else milliseconds[index]
            frame.time_base = 1 / Fraction(rate) if milliseconds is None else Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_refreshing(path, pictures):
    """With intra refresh every 20 frames, which takes them all in a picture that is 320 wide."""
    settings = "cpu-independent=1:intra-refresh=1:keyint=20:scenecut=0:repeat-headers=1"
    return write_video(path, pictures, options={"tune": "zerolatency", "x264-params": settings})


def cut_video(path, cuts, suffix):
    """Cut a video before these frames without encoding it again, as a recorder does."""
    parts = []
    with av.open(path) as source:
        packets = [packet for packet in source.demux() if packet.size]
        for start, end in pairwise([0, *cuts, len(packets)]):
            parts.append(path.with_name(f"{path.stem}-{start}{suffix}"))
            with av.open(parts[-1], "w") as target:
                stream = target.add_stream_from_template(source.streams[0])
                first_tick = packets[start].dts
                for packet in packets[start:end]:
                    packet.pts -= first_tick
                    packet.dts -= first_tick
                    packet.stream = stream
                    target.mux(packet)
    return parts


def sound(seconds):
    def add(container):
        stream = container.add_stream("aac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(
            np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono"
        )
        frame.sample_rate = 8000
        frame.pts = 0
        return lambda: [*stream.encode(frame), *stream.encode()]

    return add


def cover(*, marked):
    def add(container):
        stream = container.add_stream("mjpeg", rate=25)
        stream.codec_context.width = stream.codec_context.height = 320
        stream.codec_context.pix_fmt = "yuvj420p"
        if marked:
            stream.disposition = av.stream.Disposition.attached_pic.value
        frame = av.VideoFrame.from_ndarray(np.zeros((320, 320, 3), np.uint8), format="rgb24")
        return lambda: [*stream.encode(frame), *stream.encode()]

    return add


def likeness(picture, expected):
    """Correlation, which is blind to the range of the luma."""
    assert picture.shape == expected.shape
    assert picture.dtype == np.uint8
    return np.corrcoef(picture.ravel(), expected.ravel())[0, 1]
