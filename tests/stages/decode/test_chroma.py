"""Chroma reaches the stages from every kind of footage, and stays in line with the grey picture."""

import numpy as np
import pytest
from PIL import Image

from gaitpipe.stages.decode import open_footage
from gaitpipe.stages.decode.framing import Framing
from gaitpipe.stages.geometry import Box
from gaitpipe.stages.preprocess.grayscale import grayscale
from gaitpipe.stages.preprocess.letterbox import trim_letterbox

from .clips import scene, write_video


def red_block(index):
    picture = np.dstack([scene(index)] * 3)
    picture[scene(index) == 220] = 255, 160, 160
    return picture


PICTURES = [red_block(index) for index in range(8)]


def first_picture(footage):
    return next(trim_letterbox(grayscale(footage))).picture


def around(mask):
    rows, columns = np.nonzero(mask)
    return Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)


def assert_the_block_is_red(picture):
    assert picture.chroma.red.shape == tuple(side // 2 for side in picture.full.shape)
    red = around(picture.chroma.red > 150).mapped(picture.chroma_shrink)
    assert red.iou(around(picture.full > 160)) > 0.7
    assert np.median(picture.chroma.blue[picture.chroma.red > 150]) < 120


@pytest.mark.parametrize(
    ("codec", "layout"),
    [
        ("libx264", "yuv420p"),
        ("libx264", "yuv444p"),
        ("ffv1", "yuv422p10le"),
        ("ffv1", "bgr0"),
        ("rawvideo", "nv12"),
        ("mjpeg", "yuvj420p"),
    ],
)
def test_videos(tmp_path, codec, layout):
    path = write_video(tmp_path / "a.nut", PICTURES, codec=codec, pix_fmt=layout)
    assert_the_block_is_red(first_picture(open_footage(path)))


def test_folders_and_arrays(tmp_path):
    np.save(tmp_path / "a.npy", PICTURES)
    (tmp_path / "a").mkdir()
    for index, picture in enumerate(PICTURES):
        Image.fromarray(picture).save(tmp_path / "a" / f"{index}.png")
    for name in ("a", "a.npy", "a/0.png"):
        assert_the_block_is_red(first_picture(open_footage(tmp_path / name)))


@pytest.mark.parametrize(
    "framing",
    [Framing(rotate=90), Framing(aspect=3), Framing(aspect=2, rotate=180, crop=(90, 20, 100, 40))],
)
def test_a_framing_moves_the_chroma_too(tmp_path, framing):
    path = write_video(tmp_path / "a.mp4", PICTURES)
    assert_the_block_is_red(first_picture(framing.of(open_footage(path))))


def test_a_turned_video(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", PICTURES, configure=lambda own: own.set_display_rotation(90)
    )
    picture = first_picture(open_footage(path))
    assert picture.full.shape == (96, 64)
    assert_the_block_is_red(picture)


def test_black_bars_are_cut_off_the_chroma_too(tmp_path):
    boxed = [np.pad(picture, ((15, 15), (0, 0), (0, 0))) for picture in PICTURES]
    picture = first_picture(open_footage(write_video(tmp_path / "a.mkv", boxed, codec="ffv1")))
    assert picture.full.shape == (64, 96)
    assert_the_block_is_red(picture)


def test_grey_footage_in_a_colour_format_has_no_chroma(tmp_path):
    assert all(frame.chroma is None for frame in open_footage(write_video(tmp_path / "a.mp4")))


def test_ordinary_video_gives_views_of_the_decoders_memory(tmp_path):
    chroma = next(iter(open_footage(write_video(tmp_path / "a.mp4", PICTURES)))).chroma
    assert not any(plane.flags.owndata or plane.flags.writeable for plane in chroma)
