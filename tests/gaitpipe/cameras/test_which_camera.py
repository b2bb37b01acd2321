"""A folder is split into cameras only on evidence, and the same footage gives one event."""

import shutil
import time

import cv2
import pytest

from gaitpipe.cameras.camera import Setup
from gaitpipe.cameras.pattern import Pattern
from gaitpipe.cameras.recorders import layout
from gaitpipe.cameras.recorders.listing import Version
from gaitpipe.cameras.recorders.path_clues import find_label
from gaitpipe.cameras.recorders.video import Video
from tests.gaitpipe.cameras.recorder import cameras_of, in_view, walks_in, watch
from tests.gaitpipe.cameras.rig import crossing, empty, one_walk, put, record
from tests.gaitpipe.fakes import wait_until

ONE_CAMERA = {
    "Frigate": ["2026-03-14/09/door/59.50.mp4", "2026-03-14/10/door/00.00.mp4"],
    "Motion 4": ["0-07-20260314090000.mkv", "0-08-20260314091000.mkv", "0-09-20260314092000.mkv"],
    "Motion 5": ["01-1-20260314090000.mkv", "02-1-20260314091000.mkv"],
    "motionEye": ["Camera1/2026-03-14/09-00-00.mp4", "Camera1/2026-03-15/09-00-00.mp4"],
    "ZoneMinder": [
        "1/2026-03-14/7/7-video.mp4",
        "1/2026-03-14/8/8-video.mp4",
        "1/2026-03-15/9/9-video.mp4",
    ],
    "ZoneMinder, shallow": ["7/7-video.mp4", "8/8-video.mp4"],
    "ZoneMinder, deep": ["3/26/03/14/09/00/00/7-video.mp4", "3/26/04/01/10/00/00/8-video.mp4"],
    "Reolink": [
        "Mp4Record/2026-03-14/RecM0A_20260314_090000_090009_0_5514C080000000_108CE9.mp4",
        "Mp4Record/2026-03-30/RecM0A_DST20260330_090000_090009_0_5514C000000000_F08CE9.mp4",
    ],
    "Hikvision": [
        "192.168.1.64_01_20260314090000123_MOTION_DETECTION.mp4",
        "192.168.1.64_01_20260314091000456_LINE_CROSSING_DETECTION.mp4",
    ],
    "Dahua": [
        "5H02A1/2026-03-14/001/dav/09/09.00.00-09.00.09[M][0@0][0].mp4",
        "5H02A1/2026-03-14/001/dav/10hour/10.00.00-10.00.09[R][0@0][0].mp4",
    ],
    "Tapo": ["20260314_090000_tp00001.mp4", "20260314_091000_tp00002.mp4"],
    "Wyze": ["record/20260314/09/00.mp4", "record/20260314/10/00.mp4", "record/20260315/09/00.mp4"],
    "Synology": [
        "Door/20260314AM/Door-20260314-090000-1773478800123-1.mp4",
        "Door/20260314PM/Door-20260314-150000-1773500400123-7.mp4",
    ],
    "Axis": [
        "20260314/09/20260314_090000_1A2B_ACCC8E123456/20260314_09/20260314_090000_BE12.mkv",
        "20260314/10/20260314_100000_77F0_ACCC8E123456/20260314_10/20260314_100000_C0DE.mkv",
    ],
    "dashcam": ["DCIM/100MEDIA/FILE0999.MP4", "DCIM/101MEDIA/FILE0001.MP4"],
    "months": ["2026/March/31/09-00-00_20260331.mp4", "2026/April/01/09-00-00_20260401.mp4"],
    "events": ["event_0041/20260314_090000.mp4", "c9e1f7aa-52d4/20260314_091000.mp4"],
    "short counters": ["event1/20260314_090000.mp4", "event2/20260314_091000.mp4"],
    "hours": ["09/20260314_090000.mp4", "10/20260314_100000.mp4", "09/20260315_090000.mp4"],
    "half days": [
        "260314/AM/20260314_09/20260314_090000.mp4",
        "260315/PM/20260315_15/20260315_150000.mp4",
    ],
    "words": ["door_20260314_090000.mp4", "person_20260314_091000.mp4"],
}
LASTING_FOLDERS = {
    "Frigate": {"2026-03-14/09/door/00.00.mp4": "door", "2026-03-14/09/yard/10.00.mp4": "yard"},
    "motionEye": {
        "Camera1/2026-03-14/09-00-00.mp4": "Camera1",
        "Camera2/2026-03-14/09-10-00.mp4": "Camera2",
    },
    "ZoneMinder": {
        "events/1/2026-03-14/7/7-video.mp4": "1",
        "events/12/2026-03-14/8/8-video.mp4": "12",
    },
    "MediaMTX": {
        "live/door/2026-03-14_09-00-00-123456.mp4": "door",
        "live/yard/2026-03-14_09-10-00-123456.mp4": "yard",
    },
    "FTP": {
        "10.0.0.21/2026/03/14/Cam_01_20260314090000.mp4": "10.0.0.21",
        "10.0.0.22/2026/03/14/Cam_01_20260314091000.mp4": "10.0.0.22",
    },
    "Shinobi": {
        "x7K2p9/8aQ41z/2026-03-14T09-00-00.mp4": "8aQ41z",
        "x7K2p9/m3Z07c/2026-03-14T09-10-00.mp4": "m3Z07c",
        "x7K2p9/8aQ41z/2026-03-14T09-20-00.mp4": "8aQ41z",
    },
    "Dahua": {
        "2026-03-14/001/dav/09/09.00.00-09.00.09[M][0@0][0].mp4": "001",
        "2026-03-14/002/dav/09/09.10.00-09.10.09[M][0@0][0].mp4": "002",
        "2026-03-14/001/dav/10/10.00.00-10.00.09[M][0@0][0].mp4": "001",
        "2026-03-15/002/dav/09/09.00.00-09.00.09[M][0@0][0].mp4": "002",
    },
}
NAMES = {
    "Motion 4": ("{camera}-{event:02}-20260314{time}.mkv", "1", "2"),
    "Motion 5": ("{event:02}-{camera}-20260314{time}.mkv", "1", "2"),
    "Hikvision": (
        "{camera}_01_20260314{time}123_MOTION_DETECTION.mp4",
        "192.168.1.64",
        "192.168.1.65",
    ),
    "Blue Iris": ("New/{camera}.20260314_{time}Z.mp4", "front_door", "back_door"),
    "dashcam": ("2026_0314_{time}_{event:03}{camera}.MP4", "F", "R"),
}


def names(log):
    return [camera.name for camera in log.cameras()]


@pytest.mark.parametrize("paths", ONE_CAMERA.values(), ids=ONE_CAMERA)
def test_a_name_never_invents_a_camera(folder, paths):
    for view, path in enumerate(paths):
        record(folder / path, in_view(view, one_walk()))
    with watch(folder) as log:
        assert cameras_of(folder, log) == dict.fromkeys(paths, "hall")
        assert names(log) == ["hall"]


@pytest.mark.parametrize("labels", LASTING_FOLDERS.values(), ids=LASTING_FOLDERS)
def test_folders_that_last_are_cameras(folder, labels):
    for path in labels:
        record(folder / path, one_walk())
    with watch(folder) as log:
        assert cameras_of(folder, log) == {path: f"hall/{label}" for path, label in labels.items()}


@pytest.mark.parametrize(("pattern", "one", "other"), NAMES.values(), ids=NAMES)
def test_videos_of_one_time_and_two_views_show_which_word_is_the_camera(
    folder, pattern, one, other
):
    expected = {}
    takes = [(one, "090000", 0), (other, "090000", 1), (other, "091000", 2), (one, "092000", 3)]
    for event, (camera, clock, view) in enumerate(takes, 7):
        path = pattern.format(camera=camera, event=event, time=clock)
        record(folder / path, in_view(view, one_walk()))
        expected[path] = f"hall/{camera}"
    with watch(folder) as log:
        assert cameras_of(folder, log) == expected


def test_two_cameras_that_share_only_a_counter_are_told_apart_by_their_views(folder):
    for number, (clock, view) in enumerate([("0000", 0), ("0000", 1), ("1000", 1), ("2000", 0)]):
        record(folder / f"20260314_09{clock}_{number:05}.mp4", in_view(view, one_walk()))
    with watch(folder) as log:
        cameras = [camera for _, camera in sorted(cameras_of(folder, log).items())]
    assert len(set(cameras)) == 2
    assert (cameras[0], cameras[1]) == (cameras[3], cameras[2])


def test_two_walkers_at_once_before_like_walls_are_two_cameras(folder):
    record(folder / "A_20260314090000.mp4", empty(30) + crossing() + empty(40))
    record(folder / "B_20260314090000.mp4", empty(30) + crossing(top=30) + empty(40))
    with watch(folder) as log:
        assert sorted(cameras_of(folder, log).values()) == ["hall/A", "hall/B"]


@pytest.mark.parametrize("arrival", ["together", "original first", "copy first"])
@pytest.mark.parametrize(
    ("original", "copy", "late"),
    [
        ("RecM0A_20260314_090000_108CE9.mp4", "RecS0A_20260314_090000_2A41F.mp4", 0),
        ("main/20260314_090000.mp4", "sub/20260314_090003.mp4", 0),
        ("record/20260314/09/00.mp4", "alarm/20260314_090002.mp4", 50),
    ],
)
def test_a_second_stream_gives_no_second_event(folder, original, copy, late, arrival):
    pictures = in_view(0, empty(80) + crossing() + empty(80))
    small = [cv2.resize(each, (64, 48), interpolation=cv2.INTER_AREA) for each in pictures[late:]]
    files = [(folder / original, pictures), (folder / copy, small)]
    first, second = files[::-1] if arrival == "copy first" else files
    record(*first)
    if arrival == "together":
        record(*second)
    with watch(folder) as log:
        log.wait_for(1)
        if arrival != "together":
            put(*second)
        (only,) = walks_in(folder, log)
        assert names(log) == ["hall"]
    assert only.walk.source == str(first[0])


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        ("2026-03-14_09-00-00.mp4", "saved/2026-03-14_09-00-00.mp4"),
        ("2026-03-14_09-00-00.mp4", "2026-03-14_09-00-00 (1).mp4"),
        ("door/2026-03-14/09-00-00.mp4", "saved/09-00-00.mp4"),
        ("7.mp4", "saved/7.mp4"),
        ("2026-03-14_09-00-00.mp4", "saved/postman.mp4"),
    ],
)
@pytest.mark.parametrize(
    "pictures", [one_walk(), empty(10) + crossing()], ids=["whole", "cut short"]
)
def test_a_copy_gives_no_second_event_and_no_camera(folder, original, copy, pictures):
    record(folder / original, pictures)
    (folder / copy).parent.mkdir(exist_ok=True)
    shutil.copy(folder / original, folder / copy)
    with watch(folder) as log:
        log.wait_for(1)
        assert len(walks_in(folder, log)) == 1
        assert names(log) == ["hall"]
    assert log.codes == ["connected"]


def test_one_folder_may_get_copies_from_several_cameras(folder):
    (folder / "saved").mkdir()
    for minute in range(3):
        for view, camera in enumerate(["door", "yard"]):
            record(folder / camera / f"20260314_090{minute}00.mp4", in_view(view, one_walk()))
    with watch(folder) as log:
        log.wait_for(6)
        for minute, camera in enumerate(["door", "yard", "door"]):
            shutil.copy(folder / camera / f"20260314_090{minute}00.mp4", folder / "saved")
        assert len(walks_in(folder, log)) == 6


def test_videos_that_are_moved_to_an_archive_make_no_camera(folder):
    path = record(folder / "New/20260314_090000.mp4", one_walk() + empty(80))
    with watch(folder) as log:
        walks_in(folder, log)
    path.parent.rename(folder / "Stored")
    with watch(folder) as log:
        assert walks_in(folder, log) == []
        assert names(log) == ["hall"]


def test_one_clip_under_two_times_or_for_two_named_cameras_is_two_walks(folder):
    for path in (
        "door/20260314_090000.mp4",
        "door/20260314_090010.mp4",
        "yard/20260314_090000.mp4",
    ):
        record(folder / path, one_walk())
    with watch(folder, setups={"hall/door": Setup(), "hall/yard": Setup()}) as log:
        assert sorted(cameras_of(folder, log).values()) == ["hall/door", "hall/door", "hall/yard"]


def test_somebody_near_the_lens_as_two_clips_overlap_is_no_second_view(folder):
    lingering = empty(75)
    for index, picture in enumerate(lingering):
        picture[8:56, 20 + index // 8 : 50 + index // 8] = 240
    pictures = in_view(0, empty(200) + lingering + empty(175))
    record(folder / "07-20260314090000.mkv", pictures[:275])
    record(folder / "08-20260314090008.mkv", pictures[200:])
    with watch(folder) as log:
        assert [each.camera.name for each in walks_in(folder, log)] == ["hall"]
        assert names(log) == ["hall"]


def test_two_cameras_in_the_dark_are_not_taken_for_one(folder):
    for name in ("door", "yard"):
        record(folder / name / "20260314_090000.mp4", empty(100))
    with watch(folder) as log:
        log.wait_for_state("connected")
        assert names(log) == ["hall/door", "hall/yard"]


def test_a_walk_before_only_one_of_two_like_walls_shows_two_cameras(folder):
    for name, first in [("door", empty(30) + crossing() + empty(40)), ("yard", empty(100))]:
        record(folder / name / "20260314_090000.mp4", in_view(0, first))
        record(folder / name / "20260314_090004.mp4", in_view(0, empty(100)))
    with watch(folder) as log:
        log.wait_for_state("connected")
        assert sorted(names(log)) == ["hall/door", "hall/yard"]


def test_folders_that_seemed_one_camera_part_when_they_show_different_things(folder):
    for name in ("door", "yard"):
        record(folder / name / "20260314_090000.mp4", in_view(0, empty(100)))
    with watch(folder) as log:
        log.wait_for_state("connected")
        assert names(log) == ["hall"]
        put(folder / "door/20260314_091000.mp4", in_view(0, one_walk()))
        put(folder / "yard/20260314_091000.mp4", in_view(1, one_walk()))
        log.wait_for(2)
        assert names(log) == ["hall", "hall/yard"]


@pytest.mark.parametrize("pattern", ["{}/20260314_09{}.mp4", "{}_20260314_09{}.mp4"])
def test_a_camera_keeps_its_name_as_others_come_and_go_and_while_its_disk_is_away(folder, pattern):
    def film(camera, clock):
        return put(folder / pattern.format(camera, clock), in_view(len(camera), one_walk()))

    first = film("door", "0000")
    with watch(folder) as log:
        log.wait_for(1)
        film("barnyard", "0000")
        log.wait_for(2)
        assert names(log) == ["hall", "hall/barnyard"]
    first.unlink()
    away = folder.rename(folder.with_name("away"))
    with watch(folder) as log:
        log.wait_for_state("disconnected")
        assert names(log) == ["hall", "hall/barnyard"]
        away.rename(folder)
        film("barnyard", "1000")
        film("door", "2000")
        assert list(cameras_of(folder, log).values()) == ["hall/barnyard", "hall"]


def test_a_camera_that_has_long_had_no_videos_is_forgotten(folder, monkeypatch):
    record(folder / "door/20260314_090000.mp4", empty(2))
    gone = record(folder / "yard/20260314_091000.mp4", empty(2))
    for remembered, expected in [(60, 2), (-60, 1)]:
        monkeypatch.setattr(layout, "REMEMBERED", remembered)
        with watch(folder) as log:
            log.wait_for_state("connected")
            wait_until(
                lambda expected=expected: names(log) == ["hall/door", "hall/yard"][:expected]
            )
        gone.unlink(missing_ok=True)


def test_settings_that_are_added_later_rename_a_lone_camera(folder):
    record(folder / "2026-03-14/09/yard/00.00.mp4", empty(2))
    for setups, expected in [({}, "hall"), ({"hall/yard": Setup()}, "hall/yard"), ({}, "hall")]:
        with watch(folder, setups=setups) as log:
            log.wait_for_state("connected")
            assert names(log) == [expected]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*-{camera}-*", ["hall/1", "hall/2", "hall"]),
        ("*", ["hall"] * 3),
        ("{camera}/**", ["hall/a"] * 2 + ["hall/b"]),
    ],
)
def test_a_pattern_says_where_the_camera_is(folder, pattern, expected):
    for path in ("a/01-1-20260314090000.mkv", "a/01-2-20260314091000.mkv", "b/20260314092000.mkv"):
        record(folder / path, one_walk())
    with watch(folder, setups={"hall": Setup(pattern=Pattern(pattern))}) as log:
        assert list(cameras_of(folder, log).values()) == expected


@pytest.mark.parametrize(
    ("label", "path", "is_meant"),
    [
        ("yard", "2026-03-14/09/yard/59.55.mp4", True),
        ("yard", "2026-03-14/09/back_yard/59.55.mp4", False),
        ("02", "2026-03-14/09/02/59.55.mp4", True),
        ("09", "2026-03-14/09/02/59.55.mp4", False),
        ("CAM1", "CAM1_07-20260314090000m.mkv", True),
        ("CAM1", "CAM12_07-20260314090000.mkv", False),
        ("2", "2-113-20260314090000.mkv", True),
        ("12", "events/12/2026-03-14/345/345-video.mp4", True),
        ("12", "events/3/2026-03-14/12/12-video.mp4", False),
        ("12", "events/3/2026-03-14/12/incomplete.mp4", False),
        ("NVR_01", "2026/03/14/NVR_01_20260314090000.mp4", True),
        ("back-yard", "2026-03-14_09-00-00_back-yard.mp4", True),
        ("yard", "2026-03-14_09-00-00_back-yard.mp4", False),
        ("market/may-street", "market/may-street/clip.mp4", True),
    ],
)
def test_the_settings_of_earlier_releases_find_their_cameras(folder, label, path, is_meant):
    video = Video.of(folder / path, Version(1, time.time_ns()), folder)
    assert (find_label(label, video.relative_without_time) is not None) == is_meant
