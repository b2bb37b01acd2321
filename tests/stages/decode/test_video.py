import os
import re
import socket
import struct
import sys
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, ColorTrc

from gaitpipe.stages.decode import UnreadableError, open_footage
from gaitpipe.stages.decode.video.conversion import luma, rgb
from gaitpipe.stages.decode.video.timestamps import Clock
from tests.stages.decode.clips import cover, likeness, scene, sound, write_video

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names")


def assert_is_the_scene(path, *, rate=25, **options):
    footage = open_footage(path, **options)
    frames = list(footage)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / rate, abs=1e-3)
    assert min(likeness(frame.picture, scene(index)) for index, frame in enumerate(frames)) > 0.98
    assert footage.damage is None
    assert not footage.is_masks


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.MOV", "libx264", "yuvj420p"),
        ("a.mkv", "libx264", "yuv444p"),
        ("a.mts", "libx264", "yuv420p"),
        ("a.m2ts", "libx264", "yuv420p"),
        ("a.flv", "libx264", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("a.mp4", "libx265", "yuv420p10le"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.mjpeg", "mjpeg", "yuvj420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
        ("a.avi", "rawvideo", "bgr24"),
        ("a.avi", "rawvideo", "yuyv422"),
        ("a.mkv", "ffv1", "gray16le"),
        ("a.mov", "prores", "yuv422p10le"),
        ("é 步态 100%d.mp4", "libx264", "yuv420p"),
    ],
)
def test_containers_and_codecs_give_the_same_frames(tmp_path, name, codec, pix_fmt):
    assert_is_the_scene(write_video(tmp_path / name, codec=codec, pix_fmt=pix_fmt))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.mts", "a.h264"])
@pytest.mark.parametrize("rate", [10, Fraction(30000, 1001), 240])
def test_time_follows_the_frame_rate(tmp_path, name, rate):
    assert_is_the_scene(write_video(tmp_path / name, rate=rate), rate=float(rate))


def test_fps_serves_for_a_stream_that_states_no_rate(tmp_path):
    path = write_video(tmp_path / "a.mjpeg", codec="mjpeg", pix_fmt="yuvj420p")
    assert_is_the_scene(path, rate=10, fps=10)


def test_an_absurd_rate_counts_as_unknown(tmp_path):
    path = write_video(tmp_path / "a.h264", rate=1_000_000)
    assert not open_footage(path).rate_known
    assert_is_the_scene(path)


def test_the_hxvs_blocks_of_cheap_cameras_are_read(tmp_path):
    blocks = [b"HXVS" + struct.pack("<III", 96, 64, 0)]
    with av.open(write_video(tmp_path / "a.h264", options={"bf": "0"})) as plain:
        for number, packet in enumerate(plain.demux()):
            for unit in filter(None, re.split(b"\0\0\0?\1", bytes(packet))):
                header = struct.pack("<III", len(unit) + 4, 100 * number, 2 - packet.is_keyframe)
                blocks.append(b"HXVF" + header + b"\0\0\0\1" + unit)
    index = b"HXFI" + struct.pack("<IIIII", 200_000, 1900, 0, 16, 0).ljust(200_012, b"\0")
    (tmp_path / "a.264").write_bytes(b"".join(blocks) + index)
    assert_is_the_scene(tmp_path / "a.264", rate=10)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts"])
def test_variable_rate_and_a_late_start(tmp_path, name):
    stamps = 90_000 + np.cumsum(np.random.default_rng(0).integers(10, 120, 20))
    footage = open_footage(write_video(tmp_path / name, milliseconds=stamps.tolist()))
    assert [frame.time for frame in footage] == pytest.approx((stamps - stamps[0]) / 1000, abs=1e-3)
    assert footage.damage is None


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([None, None, None], [0, 0.1, 0.2]),
        ([None, 5, 5.3], [0, 0.1, 0.4]),
        ([7, 7, 7.2, 7.2, 7.4], [0, 0.1, 0.2, 0.3, 0.4]),
        ([60, 63, 0, 0.2], [0, 3, 3.1, 3.3]),
        ([0] * 40, np.arange(40) / 10),
    ],
)
def test_the_clock_mends_faulty_timestamps(stamps, times):
    clock = Clock(interval=0.1)
    assert [clock.tick(stamp) for stamp in stamps] == pytest.approx(times)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("before", [sound(3), cover(marked=True), cover(marked=False)])
def test_longer_sound_and_cover_art_are_passed_over(tmp_path, name, before):
    footage = open_footage(write_video(tmp_path / name, before=before))
    assert [frame.picture.shape for frame in footage] == [(64, 96)] * 20
    assert footage.damage is None


def test_cover_art_is_told_from_a_video_of_the_same_codec(tmp_path):
    path = write_video(
        tmp_path / "a.mkv", codec="mjpeg", pix_fmt="yuvj420p", before=cover(marked=False)
    )
    assert_is_the_scene(path)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_rotation_and_mirroring_are_applied(tmp_path, quarters, mirrored):
    path = write_video(
        tmp_path / "a.mp4",
        configure=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    turned = np.rot90(scene(19), quarters)
    expected = turned[:, ::-1] if mirrored else turned
    last = list(open_footage(path))[-1]
    assert likeness(last.picture, expected) > 0.98


def test_pixels_are_made_square_before_turning(tmp_path):
    def configure(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    path = write_video(tmp_path / "a.mp4", [scene(0)[:, ::2]] * 3, configure=configure)
    assert likeness(next(iter(open_footage(path))).picture, np.rot90(scene(0))) > 0.97


def test_odd_sizes_lose_their_padding(tmp_path):
    picture = scene(0, width=97, height=63)
    path = write_video(tmp_path / "a.webm", [picture] * 3, codec="libvpx-vp9")
    assert likeness(next(iter(open_footage(path))).picture, picture) > 0.98


def test_interlaced_frames_show_one_instant(tmp_path):
    combed = scene(0)
    combed[1::2] = scene(10)[1::2]
    path = write_video(
        tmp_path / "a.mts", [combed] * 4, options={"flags": "+ildct+ilme", "crf": "5"}
    )
    assert likeness(combed, scene(0)) < 0.8
    assert all(likeness(frame.picture, scene(0)) > 0.98 for frame in open_footage(path))


def test_joined_recordings_keep_one_size_and_a_rising_time(tmp_path):
    first = write_video(tmp_path / "a.ts", [scene(index) for index in range(50)])
    second = write_video(tmp_path / "b.ts", [scene(0, width=192, height=128)] * 10)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    frames = list(open_footage(first))
    assert {frame.picture.shape for frame in frames} == {(64, 96)}
    assert [frame.time for frame in frames] == pytest.approx(np.arange(60) / 25)


def test_eight_bit_luma_is_a_read_only_view():
    frame = av.VideoFrame(98, 64, "yuv420p")
    picture = luma(frame)
    assert np.shares_memory(picture, np.frombuffer(frame.planes[0], np.uint8))
    assert not picture.flags.writeable


def test_pq_gets_the_contrast_of_ordinary_video():
    frame = av.VideoFrame(64, 2, "yuv420p10le")
    frame.color_trc = ColorTrc.SMPTE2084
    # Black, an 18% grey card and paper white, by ITU-R BT.2408.
    np.frombuffer(frame.planes[0], np.uint16)[:3] = 64 + 876 * np.array([0, 0.38, 0.58])
    assert luma(frame)[0, :3] == pytest.approx([0, 103, 191], abs=4)


def noisy_video(path, **options):
    noise = np.random.default_rng(0).integers(0, 30, (75, 64, 96), np.uint8)
    return write_video(path, [scene(index) + noise[index] for index in range(75)], **options)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.mts"])
def test_a_cut_off_video_gives_what_it_holds(tmp_path, name, threads):
    fast_start = {"movflags": "faststart"} if name == "a.mp4" else None
    path = noisy_video(tmp_path / name, container_options=fast_start, options={"crf": "10"})
    # The length is odd, since an MTS that is cut between two of its cells may seem whole.
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 | 1])
    footage = open_footage(path, threads=threads)
    frames = list(footage)
    assert 25 < len(frames) < 45
    assert likeness(frames[20].picture, scene(20)) > 0.9
    assert "cut off" in footage.damage


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("name", "cell"), [("a.ts", 188), ("a.m2ts", 192)])
def test_a_transport_stream_is_known_to_be_cut_off_within_any_cell(tmp_path, name, cell, threads):
    def damage(data):
        path.write_bytes(data)
        footage = open_footage(path, threads=threads)
        assert list(footage)
        return footage.damage

    path = noisy_video(tmp_path / name, before=sound(3))
    whole = path.read_bytes()
    assert damage(whole) is None
    cuts = [length for length in range(len(whole) // 2, len(whole), 397) if length % cell]
    assert len(cuts) > 20
    assert [length for length in cuts if not damage(whole[:length])] == []


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.mts"])
def test_reading_goes_on_after_a_damaged_stretch(tmp_path, name):
    path = noisy_video(tmp_path / name, options={"g": "10", "crf": "10"})
    data = bytearray(path.read_bytes())
    middle, length = len(data) // 2, len(data) // 15
    data[middle : middle + length] = bytes(length)
    path.write_bytes(data)
    footage = open_footage(path)
    frames = list(footage)
    assert likeness(frames[-1].picture, scene(74)) > 0.9
    assert (np.diff([frame.time for frame in frames]) > 0).all()
    assert "damaged" in footage.damage


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), (b"", "is empty"), (b"Notes.\n" * 500, "not a video")],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.txt"])
def test_files_that_are_not_videos_are_refused_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableError, match=f"{name} .*{cause}"):
        list(open_footage(tmp_path / name))


def test_sound_alone_is_refused(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        container.mux(sound(1)(container)())
    with pytest.raises(UnreadableError, match="no video track"):
        list(open_footage(tmp_path / "a.mp4"))


@posix_only
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(UnreadableError, match="not a regular file"):
        open_footage(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{port}/a.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_open_nothing(tmp_path, name, text):
    write_video(tmp_path / "real.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(port=server.getsockname()[1]))
        with pytest.raises(UnreadableError, match="not a video"):
            list(open_footage(tmp_path / name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@posix_only
@pytest.mark.parametrize("name", ["concat:other.mp4", "file:other.mp4", "data:other.mp4"])
def test_a_name_like_an_address_is_only_a_name(tmp_path, monkeypatch, name):
    write_video(tmp_path / "other.mp4", [scene(0)] * 3)
    write_video(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert_is_the_scene(Path(name))


def test_oversized_pictures_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(
        b"YUV4MPEG2 W12000 H12000 F25:1 Ip C420jpeg\nFRAME\n" + bytes(1000)
    )
    with pytest.raises(UnreadableError, match="limit of 36 megapixels"):
        list(open_footage(tmp_path / "a.y4m"))


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert_is_the_scene(path)


def test_fps_overrides_the_rate_that_a_video_states(tmp_path):
    assert_is_the_scene(write_video(tmp_path / "a.mp4"), rate=12.5, fps=12.5)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts"])
def test_skipping_keeps_the_times_of_later_frames(tmp_path, name):
    footage = open_footage(noisy_video(tmp_path / name, options={"g": "10", "crf": "10"}), skip=2)
    frames = list(footage)
    assert len(frames) in ([75] if name == "a.mts" else range(25, 36))
    assert frames[-25].time == pytest.approx(2)
    assert likeness(frames[-25].picture, scene(50)) > 0.9
    assert footage.damage is None


@pytest.mark.parametrize("full_range", [False, True])
def test_ycgco_has_its_true_colours(full_range):
    red, green, blue = colour = 200, 120, 40
    y = red / 4 + green / 2 + blue / 4
    chroma = np.array([green / 2 - red / 4 - blue / 4, red / 2 - blue / 2])
    values = [y, *128 + chroma] if full_range else [16 + y * 219 / 255, *128 + chroma * 224 / 255]
    frame = av.VideoFrame(32, 32, "yuv420p")
    frame.colorspace = 8  # YCgCo
    frame.color_range = ColorRange.JPEG if full_range else ColorRange.MPEG
    for plane, value in zip(frame.planes, values, strict=True):
        np.frombuffer(plane, np.uint8)[:] = round(value)
    assert luma(frame).shape == (32, 32)
    assert rgb(frame)[5, 5].tolist() == pytest.approx(colour, abs=3)


def test_raw_counts_in_a_narrow_range_fill_eight_bits(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", rate=25)
        stream.codec_context.width, stream.codec_context.height = 96, 64
        stream.codec_context.pix_fmt = "gray16le"
        for index in range(20):
            frame = av.VideoFrame.from_ndarray(7800 + scene(index).astype(np.uint16), "gray16le")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert_is_the_scene(tmp_path / "a.mkv")
    assert np.ptp(next(iter(open_footage(tmp_path / "a.mkv", colour=True))).picture) > 200


@pytest.mark.parametrize(
    ("tag", "name", "recorded"),
    [
        ("2025-03-14T09:26:53Z", "a.mp4", "2025-03-14T09:26:53Z"),
        ("2025-03-14T09:26:53Z", "a.mkv", "2025-03-14T09:26:53Z"),
        ("1970-01-01T00:00:09Z", "a.mp4", None),
        (None, "door_2025-03-14_09-26-53.mp4", "2025-03-14T09:26:53"),
        (None, "ch01_20250314092653_20250314093000.ts", "2025-03-14T09:26:53"),
        (None, "PXL_20250314_092653123.mp4", "2025-03-14T09:26:53"),
        (None, "Clip 2025-03-14 at 09.26.53.mov", "2025-03-14T09:26:53"),
        (None, "20250314T092653+0530.mkv", "2025-03-14T09:26:53+05:30"),
        (None, "2025-03-14.mp4", None),
        (None, "20251399_092653.mp4", None),
    ],
)
def test_the_wall_clock_comes_from_the_metadata_or_the_name(tmp_path, tag, name, recorded):
    def tagged(container):
        container.metadata.update({"creation_time": tag} if tag else {})
        return list

    footage = open_footage(write_video(tmp_path / name, before=tagged))
    expected = datetime.fromisoformat(recorded).astimezone() if recorded else None
    assert footage.recorded == expected


def test_a_stream_that_turns_up_late_is_passed_over(tmp_path):
    path = write_video(tmp_path / "a.flv", [scene(index) for index in range(150)], rate=1)
    silence = b"\x3e" + bytes(400)
    tag = b"\x08" + len(silence).to_bytes(3) + (149_000).to_bytes(3) + bytes(4) + silence
    path.write_bytes(path.read_bytes() + tag + len(tag).to_bytes(4))
    assert len(list(open_footage(path))) == 150
