"""Which videos and cameras are found in a recorder's folder."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from gaitpipe.cameras.camera import Setup
from gaitpipe.cameras.inbox import CameraWalk
from tests.gaitpipe.cameras.recorder import WHOLE, before_last, watch
from tests.gaitpipe.cameras.rig import CROSSING, one_walk, record
from tests.gaitpipe.cameras.servers import free_port, needs_mediamtx, rtsp_camera


@pytest.mark.parametrize(
    "names",
    [
        [
            "2025-03-14/09/door/59.59",
            "2025-03-14/10/door/00.00",
            "2025-03-14/09/yard/59.59",
            "2025-03-14/10/yard/00.00",
        ],
        [
            "door_07-20250314095959",
            "door_08-20250314100000",
            "yard_09-20250314095959",
            "yard_10-20250314100000",
        ],
    ],
)
def test_cameras_under_one_tree_each_have_their_timeline_and_settings(folder, names):
    for name, part in zip(names, [one_walk()[:25], one_walk()[25:]] * 2, strict=True):
        record(folder / f"{name}.mp4", part)
    setups = {
        "hall": Setup(directions={"right": "left home"}),
        "hall/yard": Setup({"crop": (0, 8, 80, 48)}),
    }
    with watch(folder, pipeline=WHOLE, setups=setups | {"hall/yrad": Setup()}) as log:
        assert "door, yard" in log.wait_for_notice("no_such_camera")
        assert len(before_last(folder, log)) == 2
    sizes = {each.camera.name: each.walk.picture_size for each in log.of(CameraWalk)[:2]}
    assert sizes == {"hall/door": (96, 64), "hall/yard": (80, 48)}
    assert all(
        camera.preview() and camera.directions == {"right": "left home"} for camera in log.cameras()
    )


def test_links_and_a_recorder_s_own_copies_are_skipped(folder):
    clip = record(folder / "recordings/2025-03-14/09/door/00.00.mp4", one_walk())
    for name in ("exports/door.mp4", "clips/previews/door/1.mp4"):
        record(folder / name, one_walk())
    with suppress(OSError):
        (folder / "recordings/latest.mp4").symlink_to(clip)
        (folder / "recordings/loop").symlink_to(folder.parent)
    with watch(folder) as log:
        assert before_last(folder / "recordings", log) == [("00.00.mp4", 0.4, CROSSING)]


def test_an_old_undated_video_is_no_news_even_if_its_disk_comes_late(folder):
    with watch(folder) as log:
        log.wait_for_state("connected")
        old = record(folder / ".1.mp4", one_walk())
        os.utime(old, (0, time.time() - 3600))
        old.replace(folder / "1.mp4")
        before_last(folder, log)
    assert [each.is_live for each in log.of(CameraWalk)] == [False, True]


def test_an_old_archive_is_skipped_up_to_a_time(folder):
    since = datetime(2025, 3, 14, 9, 0, 2, tzinfo=UTC)
    (folder / "20250101T090000Z.mp4").write_bytes(b"never opened")
    record(folder / "20250314T085000Z.mp4", one_walk())
    record(folder / "20250314T090000Z.mp4", one_walk() * 2)
    undated = record(folder / "undated.mp4", one_walk())
    os.utime(undated, (0, (since - timedelta(hours=1)).timestamp()))
    with watch(folder, since=since) as log:
        assert before_last(folder, log) == [("20250314T090000Z.mp4", 2.8, CROSSING)]
    assert log.codes == ["connected"]


@needs_mediamtx
def test_what_mediamtx_records_gives_each_walk_once_at_its_time(folder, tmp_path):
    clip = record(tmp_path / "walk.mp4", one_walk())
    began = datetime.now(UTC)
    path = f"{folder}/%path/%Y-%m-%d_%H-%M-%S-%f"
    recording = f"{{record: yes, recordSegmentDuration: 1s, recordPath: '{path}'}}"
    with (
        watch(folder, pipeline=WHOLE) as log,
        rtsp_camera(tmp_path, free_port(), clip, door=recording),
    ):
        walks = log.wait_for(2)[:2]
    first, second = (datetime.fromisoformat(walk.time) for walk in walks)
    assert began < first < second < datetime.now(UTC)
    assert [len(walk.times) for walk in walks] == [CROSSING, CROSSING]
    assert {each.camera.name for each in log.of(CameraWalk)} == {"hall"}
