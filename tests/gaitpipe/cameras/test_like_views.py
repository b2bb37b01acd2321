"""Videos of one time that look alike may be two streams of one camera, or two cameras'."""

from pathlib import Path

import cv2
import pytest

from tests.gaitpipe.cameras.recorder import cameras_of, in_view, walks_in, watch
from tests.gaitpipe.cameras.rig import crossing, empty, record

LAYOUTS = ["{}/20260314_090000.mp4", "{}_20260314_090000.mp4"]


def scene(before, walker, after=70):
    return in_view(0, empty(before) + walker + empty(after))


def smaller(pictures):
    return [cv2.resize(each, (64, 48), interpolation=cv2.INTER_AREA) for each in pictures]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_walk_before_the_smaller_of_two_like_cameras_is_logged_as_that_camera_s(folder, layout):
    record(folder / layout.format("door"), scene(300, empty(30)))
    record(folder / layout.format("yard"), smaller(scene(300, crossing())))
    with watch(folder) as log:
        assert cameras_of(folder, log) == {layout.format("yard"): "hall/yard"}


def test_the_second_stream_gives_what_the_first_has_lost(folder):
    pictures = scene(300, crossing())
    first = record(
        folder / "M_20260314_090000.mp4", pictures, container_options={"movflags": "faststart"}
    )
    first.write_bytes(first.read_bytes()[: first.stat().st_size * 6 // 10])
    record(folder / "S_20260314_090000.mp4", smaller(pictures))
    with watch(folder) as log:
        assert cameras_of(folder, log) == {"S_20260314_090000.mp4": "hall"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_people_who_go_by_like_cameras_in_step_are_two_walks(folder, layout):
    child = crossing()
    for picture in child:
        picture[16:36] = 90
    record(folder / layout.format("door"), scene(300, crossing()))
    record(folder / layout.format("yard"), scene(300, child))
    with watch(folder) as log:
        cameras = cameras_of(folder, log)
    assert len(set(cameras.values())) == 2


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("door/", "yard/", ["hall/door", "hall/yard"]),
        ("door_", "yard_", ["hall/door", "hall/yard"]),
        ("07-", "08-", ["hall", "hall"]),
    ],
)
def test_like_cameras_need_not_begin_their_videos_together(folder, one, other, expected):
    record(folder / f"{one}20260314_090000.mp4", scene(110, crossing(), 100))
    record(folder / f"{other}20260314_090003.mp4", scene(110, crossing(top=30), 100))
    with watch(folder) as log:
        assert sorted(cameras_of(folder, log).values()) == expected


def test_streams_whose_frames_fall_between_each_other_s_are_one_camera(folder):
    thin = empty(80)
    for index, picture in enumerate(thin):
        picture[16:48, index : index + 4] = 240
    pictures = scene(100, thin, 120)
    record(folder / "M_20260314_090000.mp4", pictures[::4])
    record(folder / "S_20260314_090000.mp4", pictures[2::4])
    with watch(folder) as log:
        assert list(cameras_of(folder, log).values()) == ["hall"]


@pytest.mark.parametrize("before", [30, 255])
@pytest.mark.parametrize("name", ["S_20260314_090008.mp4", "S_20260314_090012.mp4"])
def test_streams_whose_names_are_at_odds_give_one_event_from_the_larger(folder, name, before):
    pictures = scene(before, crossing(), 400 - before)
    larger = record(folder / "M_20260314_090010.mp4", pictures)
    record(folder / name, smaller(pictures))
    with watch(folder) as log:
        assert [Path(each.walk.source) for each in walks_in(folder, log)] == [larger]
        assert [camera.name for camera in log.cameras()] == ["hall"]


def test_streams_that_have_shown_one_walk_stay_one_camera_when_one_freezes(folder):
    for minute, walker in enumerate([crossing(), empty(30), crossing()]):
        record(folder / f"M_20260314_090{minute}00.mp4", scene(300, walker))
        record(folder / f"S_20260314_090{minute}00.mp4", smaller(scene(300, crossing())))
    with watch(folder) as log:
        assert list(cameras_of(folder, log).values()) == ["hall"] * 3
