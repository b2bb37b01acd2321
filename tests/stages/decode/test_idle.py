"""An idle scene costs only its key frames, and whatever happens in it is decoded exactly."""

import gc
from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Scene
from gaitpipe.stages.decode import open_footage
from gaitpipe.stages.decode.framing import Framing
from gaitpipe.stages.decode.video.container import open_container
from gaitpipe.stages.decode.video.conversion import luma
from gaitpipe.stages.decode.video.idle.glimpse import shows_movement
from gaitpipe.stages.decode.video.idle.stillness import Stillness
from gaitpipe.stages.decode.video.reader import VideoReader
from gaitpipe.stages.decode.video.single_packets import SinglePacketDecoder
from tests.filming import walker
from tests.stages.decode.clips import write_video

FPS = 10
BACKDROP = Scene([], Camera((192, 144))).backdrop()
STEADY_BYTES = "nal-hrd=cbr:bitrate=400:vbv-maxrate=400:vbv-bufsize=40"
HEVC = {
    "codec": "libx265",
    "options": {
        "preset": "ultrafast",
        "crf": "9",
        "x265-params": "keyint=20:scenecut=0:open-gop=0:bframes=0",
    },
}


def hallway(seconds, *visits, clock=False, height=70):
    """Noisy pictures, which a block crosses between the two times of each visit."""
    rng = np.random.default_rng(0)
    pictures = []
    for time in np.arange(seconds * FPS) / FPS:
        picture = cv2.add(BACKDROP, rng.integers(3, size=BACKDROP.shape, dtype=np.uint8))
        for start, end in visits:
            if start <= time < end:
                left = int(160 * (time - start) / (end - start))
                picture[50 : 50 + height, left : left + 30] = rng.integers(60, size=(height, 30))
        if clock:
            cv2.putText(picture, f"12:00:{int(time):02}", (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.6, 0)
        pictures.append(picture)
    return pictures


def h264(more="", *, key_seconds=1):
    return {
        "options": {
            "x264-params": f"keyint={key_seconds * FPS}:scenecut=0:crf=15:{more}",
            "preset": "veryfast",
        }
    }


def really_decoded(path, *, threads=1, framing=Framing()):  # noqa: B008
    """Return the numbers of the frames that analysis gets truly. Check that it misses no time."""
    every = {round(time * FPS): picture.copy() for time, picture, _ in open_footage(path)}
    footage = open_footage(path, threads=threads, analysed=framing)
    given = {round(time * FPS): picture for time, picture, _ in footage}
    assert footage.damage is None
    assert (min(given), max(given)) == (min(every), max(every))
    assert {picture.shape for picture in given.values()} == {every[0].shape}
    assert np.diff(list(given)).max() <= 4
    return {number for number, picture in given.items() if np.array_equal(picture, every[number])}


def numbers(start, end):
    return set(range(round(start * FPS), round(end * FPS)))


@pytest.mark.parametrize(
    ("name", "encoding", "threads"),
    [
        ("plain.ts", h264("bframes=0"), 1),
        ("turned.mp4", h264() | {"configure": lambda stream: stream.set_display_rotation(90)}, 16),
        ("reordered.mp4", h264(), 3),
        ("glimpsed.mp4", h264(key_seconds=2), 3),
        ("glimpsed-steady.ts", h264(f"bframes=0:{STEADY_BYTES}", key_seconds=2), 1),
        ("counter-wraps.mp4", h264("bframes=0:keyint=24"), 1),
        ("glimpsed-hevc.mp4", HEVC, 2),
        (
            "hevc.mp4",
            {"codec": "libx265", "options": {"g": "10", "preset": "ultrafast", "crf": "9"}},
            2,
        ),
        (
            "vp9.webm",
            {"codec": "libvpx-vp9", "options": {"g": "10", "deadline": "realtime", "crf": "20"}},
            1,
        ),
        ("mpeg2.ts", {"codec": "mpeg2video", "options": {"g": "9", "bf": "2", "qmax": "2"}}, 1),
        ("mjpeg.mkv", {"codec": "mjpeg", "pix_fmt": "yuvj420p", "options": {"qmax": "2"}}, 1),
    ],
)
def test_a_visit_is_decoded_exactly_and_the_empty_scene_is_not(tmp_path, name, encoding, threads):
    path = write_video(tmp_path / name, hallway(26, (10.5, 13.5)), rate=FPS, **encoding)
    decoded = really_decoded(path, threads=threads)
    assert numbers(10.4, 13.6) <= decoded
    assert len(decoded & (numbers(4, 8) | numbers(18, 24))) < 40


@pytest.mark.parametrize(
    ("visit", "encoding"),
    [
        pytest.param((6.4, 7.6), h264(key_seconds=2), id="between-two-key-frames"),
        pytest.param((6.4, 7.6), h264("bframes=0", key_seconds=2), id="without-b-frames"),
        pytest.param((6.4, 7.6), HEVC, id="h265"),
        pytest.param(
            (6.4, 7.6),
            {"codec": "libvpx-vp9", "options": {"g": "20", "deadline": "realtime"}},
            id="vp9",
        ),
        pytest.param((6.4, 7.6), h264(STEADY_BYTES, key_seconds=2), id="at-a-constant-bit-rate"),
        pytest.param((17.2, 18), h264(), id="after-the-last-key-frame"),
        pytest.param((13, 16), h264(key_seconds=6), id="in-a-long-last-interval"),
        pytest.param((10.5, 13.5), h264(key_seconds=100), id="without-further-key-frames"),
        pytest.param((10.5, 13.5), h264("open-gop=1:b-adapt=0"), id="open-groups"),
        pytest.param((10.5, 13.5), h264("intra-refresh=1"), id="intra-refresh"),
    ],
)
def test_no_visit_is_lost(tmp_path, visit, encoding):
    path = write_video(tmp_path / "a.mkv", hallway(18, visit), rate=FPS, **encoding)
    assert numbers(*visit) <= really_decoded(path)


def hevc(key_seconds):
    settings = (
        f"keyint={key_seconds * FPS}:scenecut=0:open-gop=0:bframes=0:log-level=none:pools=none"
    )
    return {
        "codec": "libx265",
        "options": {"preset": "ultrafast", "crf": "18", "x265-params": settings},
    }


@pytest.mark.parametrize(
    "encoding", [h264(f"bframes=0:{STEADY_BYTES}", key_seconds=12), hevc(12)], ids=["h264", "h265"]
)
@pytest.mark.parametrize(
    ("coverage", "contrast", "seconds"),
    [
        pytest.param(3, 1, 1.8, id="short"),
        pytest.param(5, 1, 3, id="small"),
        pytest.param(3, 0.3, 3, id="dim"),
    ],
)
def test_a_walk_between_key_frames_far_apart_is_found(
    tmp_path, encoding, coverage, contrast, seconds
):
    scene = Scene(
        [walker(3, [(-2.0, 0.0), (2.0, 0.0)])], Camera((256, 144), coverage=coverage), noise=0
    )
    empty = scene.backdrop()
    rng = np.random.default_rng(0)
    takes = list(scene.film(FPS))[: round(seconds * FPS)]
    visit = [cv2.addWeighted(take.picture, contrast, empty, 1 - contrast, 0) for take in takes]
    pictures = ([empty] * 17 * FPS + visit + [empty] * 8 * FPS)[: 24 * FPS + 1]
    noisy = [cv2.add(each, rng.integers(3, size=each.shape, dtype=np.uint8)) for each in pictures]
    path = write_video(tmp_path / "a.mp4", noisy, rate=FPS, **encoding)

    (walk,) = Pipeline().run(path).walks
    (full,) = Pipeline().stream(open_footage(path))
    assert np.array_equal(walk.times, full.times)
    # The empty scene before it and after it was still skipped.
    assert len(really_decoded(path) & (numbers(5, 11) | numbers(23.4, 24))) < 10


@pytest.mark.parametrize(
    "encoding", [h264("bframes=0", key_seconds=10), hevc(10)], ids=["h264", "h265"]
)
def test_a_clock_is_known_though_key_frames_share_its_last_digit(tmp_path, encoding):
    path = write_video(tmp_path / "a.mp4", hallway(51, clock=True), rate=FPS, **encoding)
    assert len(really_decoded(path) & numbers(10, 50)) < 40


def test_a_glimpse_is_not_blind_where_h264_starts_its_count_again(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", hallway(4, (0, 4)), rate=FPS, **h264("bframes=0", key_seconds=4)
    )
    with open_container(str(path), {}) as container:
        decoder = VideoReader(container, path, fps=None, threads=1).decoder.single_packets
        packets = [packet for packet in container.demux() if packet.size]
        assert all(shows_movement([packet], decoder.decode, luma, []) for packet in packets[1:])


def test_a_live_camera_is_decoded_again_before_its_next_key_frame(tmp_path):
    encoding = h264("bframes=0", key_seconds=12)
    path = write_video(tmp_path / "a.ts", hallway(24, (15, 18)), rate=FPS, **encoding)
    with open_container(str(path), {}) as container:
        reader = VideoReader(container, Path(), fps=None, threads=1, analysed=Framing(), live=True)
        packets = [packet for packet in container.demux() if packet.size]
        given = np.cumsum([len(list(reader.pictures(packet))) for packet in packets])
    assert given[14 * FPS] <= 12 * FPS
    assert given[18 * FPS] >= 18 * FPS


@pytest.mark.parametrize("key_seconds", [1, 2])
def test_a_clock_leaves_a_scene_idle_but_a_visitor_as_low_does_not(tmp_path, key_seconds):
    pictures = hallway(22, (14.5, 19.5), clock=True, height=7)
    path = write_video(tmp_path / "a.mp4", pictures, rate=FPS, **h264(key_seconds=key_seconds))
    decoded = really_decoded(path)
    assert numbers(14.5, 19.5) <= decoded
    assert len(decoded & numbers(4, 14)) < 40


def test_what_moves_outside_the_crop_is_passed_over(tmp_path):
    path = write_video(tmp_path / "a.mp4", hallway(12, (0, 12)), rate=FPS, **h264())
    assert len(really_decoded(path, framing=Framing(crop=(0, 0, 192, 32))) & numbers(4, 10)) < 20


def test_a_live_camera_is_held_back_only_once_its_last_walk_is_over(tmp_path):
    path = write_video(tmp_path / "a.ts", hallway(20, (4.5, 7.9)), rate=FPS, **h264("bframes=0"))
    with open_container(str(path), {}) as container:
        reader = VideoReader(container, Path(), fps=None, threads=1, analysed=Framing(), live=True)
        packets = [packet for packet in container.demux() if packet.size]
        delays = []
        for number, packet in enumerate(packets):
            for _ in reader.pictures(packet):
                delays.append((number / FPS, reader.held))
    assert all(held == 0 for time, held in delays if 6 < time < 7.9 + 3)
    assert max(held for time, held in delays if time > 12) == pytest.approx(1)


def test_the_walk_after_an_idle_scene_is_that_of_a_full_decoding(tmp_path):
    scene = Scene([walker(3, start=8.5)], Camera((256, 144)))
    path = write_video(
        tmp_path / "a.mp4", [take.picture for take in scene.film(FPS)], rate=FPS, **h264()
    )
    (walk,) = Pipeline().run(path).walks
    (full,) = Pipeline().stream(open_footage(path))
    assert np.array_equal(walk.times, full.times)
    assert np.abs(walk.silhouettes.mean(axis=0) - full.silhouettes.mean(axis=0)).mean() < 1.5


def test_a_reader_is_freed_without_a_garbage_collection(tmp_path):
    path = write_video(tmp_path / "a.mp4", hallway(6), rate=FPS, **h264())
    gc.collect()
    gc.disable()
    try:
        assert list(open_footage(path, analysed=Framing()))
        assert not any(type(each) is VideoReader for each in gc.get_objects())
    finally:
        gc.enable()


def test_the_pictures_do_not_depend_on_the_threads(tmp_path):
    path = write_video(tmp_path / "a.mp4", hallway(30, (5, 12)), rate=FPS, **h264())
    decoded = really_decoded(path, threads=16)
    assert decoded == really_decoded(path, threads=1)
    assert numbers(5, 12) <= decoded
    assert len(decoded & numbers(24, 29)) < 25


def test_nor_do_they_if_the_first_key_frames_come_before_the_threads_have_given_a_picture(tmp_path):
    path = write_video(tmp_path / "a.mp4", hallway(8), rate=FPS, **h264())
    framing = Framing(crop=(0, 0, 160, 144))
    decoded = really_decoded(path, threads=16, framing=framing)
    assert decoded == really_decoded(path, threads=1, framing=framing)


@pytest.mark.parametrize(
    ("visits", "skipped"), [([], True), ([(19.3, 22)], False)], ids=["empty", "last-moment"]
)
def test_a_long_last_interval_is_skipped_unless_something_moves_in_it(tmp_path, visits, skipped):
    path = write_video(
        tmp_path / "a.mp4", hallway(20, *visits), rate=FPS, **h264("bframes=0", key_seconds=12)
    )
    assert (numbers(13, 20) <= really_decoded(path)) != skipped


def test_footage_that_never_can_be_skipped_is_seldom_probed(tmp_path, monkeypatch):
    path = write_video(
        tmp_path / "a.mp4", hallway(60), rate=FPS, **h264("intra-refresh=1:bframes=0")
    )
    probed = []
    decode = SinglePacketDecoder.decode

    def counting(decoder, packet):
        probed.append(packet)
        return decode(decoder, packet)

    monkeypatch.setattr(SinglePacketDecoder, "decode", counting)
    assert really_decoded(path) == numbers(0, 60)
    assert 0 < len(probed) < 12


def test_a_small_figure_who_fidgets_and_then_walks_off_is_no_clock():
    def figure(left, grey):
        picture = np.full((270, 480), 200, np.uint8)
        picture[100:116, left : left + 5] = grey
        return picture

    stillness = Stillness()
    for grey in (0, 50, 0, 50, 0, 50):
        stillness.remains_still(figure(300, grey))
    assert not stillness.remains_still(figure(290, 0))
