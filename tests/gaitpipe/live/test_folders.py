import os
import shutil
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePath

import pytest

from gaitpipe.live import reading, timeline
from gaitpipe.live.camera import Setup
from gaitpipe.live.listing import Listing
from gaitpipe.live.network import Trust
from gaitpipe.live.source import Pass
from gaitpipe.live.sources import Sources
from gaitpipe.live.together import passes
from gaitpipe.live.video import camera_in_path
from gaitpipe.stages.decode.wall_clock import time_in_path
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.live.rig import CROSSING, BlockPipeline, crossing, empty, one_pass, put, record, watching
from tests.gaitpipe.live.servers import free_port, needs_mediamtx, rtsp_camera

WHOLE = BlockPipeline(least=CROSSING - 2)


def watch(folder, *more, **settings):
    return watching(f"hall={folder}", *more, journal=folder.parent / "journal", **settings)


def found(log):
    return [(Path(walk.source).name, round(walk.start, 2), len(walk.times)) for walk in log.walks]


def before_last(folder, log):
    """Videos are read in order, so once one more pass has come, no earlier pass is still to come."""
    last = put(folder / f"zz{time.time_ns()}.mp4", one_pass())
    wait_until(lambda: any(walk.source == str(last) for walk in log.walks))
    return [each for each in found(log) if not each[0].startswith("zz")]


@pytest.mark.parametrize(
    ("path", "camera"),
    [
        ("2026-03-14/09/front_door/59.55.mp4", "front_door"),
        ("07-20260314090000.mkv", ""),
        ("CAM1_07-20260314090000m.mkv", "CAM1"),
        ("2-113-20260314090000.mkv", "2"),
        ("Camera2/2026-03-14/09-00-00.mp4", "Camera2"),
        ("events/12/2026-03-14/345/345-video.mp4", "12"),
        ("3/26/03/14/09/00/00/7-video.mp4", "3"),
        ("recordings/yard/2026-03-14_09-00-00-123456.mp4", "yard"),
        ("2026-03-14/002/dav/09/09.00.00-09.05.00[M][0@0][0].dav", "002"),
        ("2026/03/14/NVR_01_20260314090000.mp4", "NVR_01"),
        ("Mp4Record/2026-03-14/RecS02_20260314_090000_090100_6D28808_1A468F9.mp4", ""),
        ("20260314/record001/P260314_090000_090009.264", ""),
        ("record/2026Y03M14D09H/05M00S60.mp4", ""),
        ("MDalarm_20260314_090000.mkv", ""),
        ("2026-03-14_09-00-00_back-yard.mp4", "back-yard"),
        ("door-1773475337.mp4", "door"),
        ("door/monday.mp4", "door"),
        ("17/clip.mp4", ""),
        ("12/26/03/14/09/00/00/7-video.mp4", "12"),
        ("recordings/2026-03-14/09/video1/59.55.mp4", "video1"),
        ("2026-03-14/09/cam_10_11/59.55.mp4", "cam_10_11"),
        ("2026-03-14/09/02/59.55.mp4", "02"),
        ("192.168.10.21/2026-03-14_09-00-00-123456.mp4", "192.168.10.21"),
        ("607ea4123456/2026031409/05M00S_1773479100.mp4", "607ea4123456"),
        ("2026-03-14/001/dav/09hour/09.00.00-09.05.00[R][0@0][0].mp4", "001"),
        ("20260314/09/20260314_090000_1A2B_ACCC8E123456/20260314_09/20260314_090000_BE12.mkv", ""),
        ("DCIM/101MEDIA/2026_0314_090000_001.MP4", ""),
    ],
)
def test_the_camera_is_what_a_path_says_besides_the_time(path, camera):
    assert camera_in_path(PurePath(path), dated=time_in_path(Path("/", path)) is not None) == camera


def test_a_pass_that_spans_files_is_one_walk_dated_by_the_first(folder, monkeypatch):
    hashed = []
    monkeypatch.setattr(reading, "content_digest", lambda path: hashed.append(path) or "")
    pictures = one_pass()
    for second, part in enumerate([pictures[:20], pictures[20:30], pictures[30:]]):
        record(folder / "today" / f"20250314T09000{second}Z.mp4", part)
    record(folder / "today/20250314T091000Z.mp4", one_pass() * 3)
    with watch(folder, pipeline=WHOLE) as log:
        assert before_last(folder, log)[0] == ("20250314T090000Z.mp4", 0.4, CROSSING)
    assert log.walks[0].time == "2025-03-14T09:00:00.400+00:00"
    assert (len(log.walks), len(hashed)) == (5, 3)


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
    for name, part in zip(names, [one_pass()[:25], one_pass()[25:]] * 2, strict=True):
        record(folder / f"{name}.mp4", part)
    setups = {"hall": Setup(directions={"right": "left home"}), "hall/yard": Setup({"crop": (0, 8, 80, 48)})}
    with watch(folder, pipeline=WHOLE, setups=setups | {"hall/yrad": Setup()}) as log:
        assert "door, yard" in log.wait_for_notice("no_such_camera")
        assert len(before_last(folder, log)) == 2
    sizes = {each.camera.name: each.walk.picture_size for each in log.of(Pass)[:2]}
    assert sizes == {"hall/door": (96, 64), "hall/yard": (80, 48)}
    assert all(camera.preview() and camera.directions == {"right": "left home"} for camera in log.cameras())


def test_links_and_a_recorder_s_own_copies_are_passed_over(folder):
    clip = record(folder / "recordings/2025-03-14/09/door/00.00.mp4", one_pass())
    for name in ("exports/door.mp4", "clips/previews/door/1.mp4", "recordings/incomplete.mp4"):
        record(folder / name, one_pass())
    with suppress(OSError):
        (folder / "recordings/latest.mp4").symlink_to(clip)
        (folder / "recordings/loop").symlink_to(folder.parent)
    with watch(folder) as log:
        assert before_last(folder / "recordings", log) == [("00.00.mp4", 0.4, CROSSING)]


def test_other_files_may_lie_between_the_halves_of_a_pass(folder):
    record(folder / "1.mp4", one_pass()[:25])
    record(folder / "1b.mp4", empty(10, width=128))
    (folder / "1c.mp4").write_bytes(b"not a video")
    record(folder / "2.mp4", one_pass()[25:])
    with watch(folder, pipeline=WHOLE) as log:
        assert before_last(folder, log) == [("1.mp4", 0.4, CROSSING)]
        assert "1c.mp4" in log.wait_for_notice("unreadable")


def test_a_video_of_the_empty_scene_is_not_taken_for_the_rest_of_a_quick_pass(folder):
    quick = empty(10) + crossing()[::4] + empty(10)
    record(folder / "1.mp4", quick[:14])
    record(folder / "1b.mp4", empty(10))
    record(folder / "2.mp4", quick[14:])
    with watch(folder) as log:
        assert before_last(folder, log) == [("1.mp4", 0.4, 8)]


def test_a_pass_that_was_held_comes_before_those_of_a_later_video(folder, monkeypatch):
    monkeypatch.setattr(timeline, "NEXT_FILE_WAIT", 600)
    record(folder / "1.mp4", crossing())
    with watch(folder) as log:
        wait_until(lambda: (frame := log.cameras()[0].latest) and frame.time > 1)
        assert before_last(folder, log) == [("1.mp4", 0, CROSSING)]


def test_files_that_do_not_follow_on_are_not_joined(folder):
    record(folder / "1.mp4", crossing())
    record(folder / "2.mp4", crossing())
    with watch(folder) as log:
        assert before_last(folder, log) == [("1.mp4", 0, CROSSING), ("2.mp4", 0, CROSSING)]


@pytest.mark.parametrize(
    ("first_ends", "second_begins"), [(150, 50), (150, 62), (100, 75), (100, 88), (100, 0)]
)
def test_overlapping_clips_give_each_pass_once_and_whole(folder, first_ends, second_begins):
    pictures = empty(80) + crossing() + empty(60) + crossing() + empty(10)
    record(folder / "2025-03-14_09-00-00.mp4", pictures[:first_ends])
    record(folder / f"2025-03-14_09-00-0{second_begins // 25}b.mp4", pictures[second_begins:])
    with watch(folder, pipeline=WHOLE) as log:
        assert [frames for _, _, frames in before_last(folder, log)] == [CROSSING, CROSSING]


def test_the_end_of_a_walk_that_nears_the_camera_is_no_second_pass(folder):
    nearing = empty(150)
    for index, picture in enumerate(nearing):
        left = round(80 * (index / 150) ** 3)
        picture[16:48, left : left + 16] = 240
    pictures = empty(10) + nearing + empty(80)
    record(folder / "2025-03-14_09-00-00.mp4", pictures)
    record(folder / "2025-03-14_09-00-04.mp4", pictures[100:])
    with watch(folder) as log:
        assert before_last(folder, log) == [("2025-03-14_09-00-00.mp4", 0.4, 150)]


def zoneminder_event(folder, monitor, event, pictures, *, closed):
    """Only its last change dates it. That is `closed` seconds after noon."""
    path = folder / f"{monitor}/2025-03-14/{event}/{event}-video.mp4"
    hidden = record(path.with_name(f".{path.name}"), pictures)
    os.utime(hidden, (0, datetime(2025, 3, 14, 12).timestamp() + closed))
    hidden.replace(path)


def test_a_pass_is_not_repeated_when_its_video_grows_and_seems_to_have_begun_at_another_time(folder):
    for pictures, closed in [(one_pass(), 2.4), (one_pass() + empty(40), 8)]:
        zoneminder_event(folder, 1, 7, pictures, closed=closed)
        with watch(folder) as log:
            passes = before_last(folder, log)
        assert len(passes) == (closed < 8)


def test_one_monitor_s_event_has_no_other_s_read_again(folder, monkeypatch):
    read, run = [], reading.Reading.run
    monkeypatch.setattr(reading.Reading, "run", lambda self: (read.append(self.video.path.stem), run(self)))
    zoneminder_event(folder, 2, 7, one_pass(), closed=0)
    with watch(folder) as log:
        log.wait_for(1)
        zoneminder_event(folder, 1, 8, crossing(), closed=60)
        log.wait_for(2)
        before_last(folder, log)
    assert read.count("7-video") == 1


def test_an_old_undated_video_is_no_news_even_if_its_disk_comes_late(folder):
    with watch(folder) as log:
        log.wait_for_state("connected")
        os.utime(old := record(folder / ".1.mp4", one_pass()), (0, time.time() - 3600))
        old.replace(folder / "1.mp4")
        before_last(folder, log)
    assert [each.is_live for each in log.of(Pass)] == [False, True]


@pytest.mark.parametrize("least", [6, CROSSING])
def test_halves_that_arrive_the_wrong_way_round_are_one_pass(folder, least):
    put(folder / "2025-03-14_09-00-01.mp4", one_pass()[25:])
    with watch(folder, pipeline=BlockPipeline(least=least)) as log:
        before_last(folder, log)
        put(folder / "2025-03-14_09-00-00.mp4", one_pass()[:25])
        before_last(folder, log)
        assert len(before_last(folder, log)) == 1


@pytest.mark.parametrize(("cut", "expected"), [(14, [("1.mp4", 0.4, CROSSING)]), (25, [])])
def test_a_pass_that_spans_a_restart_is_reported_once(folder, cut, expected):
    pictures = one_pass() + one_pass()
    record(folder / "0.mp4", pictures[:60])
    record(folder / "1.mp4", pictures[60 : 60 + cut])
    with watch(folder) as log:
        log.wait_for(2 - len(expected))
    record(folder / "2.mp4", pictures[60 + cut :])
    with watch(folder) as log:
        assert before_last(folder, log) == expected


def test_a_pass_that_was_not_dealt_with_comes_again_with_its_key(folder):
    record(folder / "1.mp4", one_pass() * 3)
    maker = Sources(pipeline=BlockPipeline(), setups={}, journal=folder.parent / "journal", trust=Trust())
    with closing(passes(maker.parse(str(folder)), threading.Event())) as work:
        next(filter(None, work)).dealt_with.set()
        lost = next(filter(None, work))
    with watch(folder) as log:
        log.wait_for(1)
        assert before_last(folder, log) == [("1.mp4", 2.8, CROSSING), ("1.mp4", 5.2, CROSSING)]
    assert log.of(Pass)[0].key == lost.key
    assert [each.backlog for each in log.of(Pass)] == [True, True, False]


def test_a_renamed_video_is_not_read_again_but_a_replaced_one_is(folder):
    record(folder / "1.mp4", one_pass())
    record(folder / "2.mp4", one_pass())
    with watch(folder) as log:
        before_last(folder, log)
    (folder / "1.mp4").rename(folder / "0.mp4")
    record(folder / "2.mp4", [picture - 10 for picture in one_pass()])
    with watch(folder) as log:
        assert before_last(folder, log) == [("2.mp4", 0.4, CROSSING)]


def test_what_the_first_layout_of_the_journal_noted_stays_read(folder):
    status = record(folder / "1.mp4", one_pass()).stat()
    with closing(sqlite3.connect(folder.parent / "journal")) as old, old:
        old.execute("CREATE TABLE videos (path BLOB PRIMARY KEY, opening, size, modified, seconds, moving)")
        rows = [
            (bytes(folder.resolve() / "1.mp4"), status.st_size, status.st_mtime_ns),
            (b"begun", None, None),
        ]
        old.executemany("INSERT INTO videos (path, size, modified) VALUES (?, ?, ?)", rows)
    with watch(folder) as log:
        assert before_last(folder, log) == []
    assert b"1.mp4" not in (folder.parent / "journal").read_bytes()


@pytest.mark.parametrize("name", ["1.mkv", "1.mp4"])
def test_a_file_that_is_still_being_written_is_waited_for_without_complaint(folder, name, monkeypatch):
    monkeypatch.setattr(timeline, "REST_OF_FILE_WAIT", 600)
    data = record(folder.parent / name, empty(2) + crossing() + empty(10)).read_bytes()
    (folder / name).write_bytes(data[: len(data) * 6 // 10])
    with watch(folder) as log:
        log.wait_for_notice("connected")
        time.sleep(0.5)
        with (folder / name).open("ab") as file:
            file.write(data[len(data) * 6 // 10 :])
        assert before_last(folder, log) == [(name, 0.08, CROSSING)]
    assert log.codes == ["connected"]


def test_a_long_recording_gives_its_passes_while_it_grows(folder, monkeypatch):
    monkeypatch.setattr(timeline, "SETTLE", 600)
    monkeypatch.setattr(timeline, "GROWING", 0.05)
    data = record(folder.parent / "long.ts", (one_pass() + empty(100)) * 4).read_bytes()
    with watch(folder) as log, (folder / "2025-03-14_09-00-00.ts").open("wb", buffering=0) as file:
        file.write(data[: len(data) // 2])
        log.wait_for(1)
        file.write(data[len(data) // 2 :])
        log.wait_for(4)
    assert [start for _, start, _ in found(log)] == [0.4, 6.8, 13.2, 19.6]


def test_a_folder_may_go_away_or_be_stood_in_for(folder):
    record(folder / "1.mp4", one_pass())
    with watch(folder) as log:
        log.wait_for(1)
        away = folder.rename(folder.with_name("away"))
        log.wait_for_state("disconnected")
        put(folder / "1.mp4", [picture - 10 for picture in empty(5) + one_pass()])
        log.wait_for(2)
        assert log.cameras()[0].state.code == "connected"
        shutil.rmtree(folder)
        away.rename(folder)
        assert before_last(folder, log) == [("1.mp4", 0.4, CROSSING), ("1.mp4", 0.6, CROSSING)]


def test_a_folder_is_missed_even_in_the_middle_of_a_video(folder):
    record(folder / "1.mp4", empty(2000))

    def take_away(_):
        if folder.exists():
            folder.rename(folder.with_name("away"))
        if not states or states[-1] != "disconnected":
            time.sleep(0.01)
            states.extend(log.codes[-1:])

    states = []
    with watch(folder, pipeline=BlockPipeline(on_frame=take_away)) as log:
        wait_until(lambda: "disconnected" in states)


@pytest.mark.parametrize(
    ("minutes", "state"), [(range(0, 30, 5), "stalled"), ((0, 5, 7, 20, 25, 30), "connected")]
)
def test_a_recorder_that_kept_a_beat_is_missed_when_it_stops(folder, minutes, state):
    for minute in minutes:
        os.utime(record(folder / f"2025-03-14_09-{minute:02}-00.mp4", empty(2)), (0, time.time() - 700))
    with watch(folder) as log:
        log.wait_for_state(state)
        put(folder / "2025-03-14_10-00-00.mp4", empty(2))
        log.wait_for_state("connected")


def test_a_camera_whose_videos_all_fail_is_not_said_to_be_watched(folder):
    for number in range(3):
        os.utime(record(folder / f"{number}.mp4", empty(2)), (0, 0))
    with watch(folder, setups={"hall": Setup({"crop": (500, 0, 50, 50)})}) as log:
        log.wait_for_state("bad_crop")


def test_a_video_that_is_away_for_a_moment_between_two_looks_is_not_lost(folder):
    class Unlucky(BlockPipeline):
        def open(self, path):
            if Path(path).name == "2.mp4" and outages:
                outages.pop()
                away = folder.rename(folder.with_name("away"))
                undo.append(lambda: away.rename(folder))
            return super().open(path)

    outages, undo = [], []
    record(folder / "1.mp4", one_pass()[:25])
    with watch(folder, pipeline=Unlucky(least=CROSSING)) as log, pytest.MonkeyPatch.context() as patch:
        look = Listing.look
        patch.setattr(Listing, "look", lambda self: (undo and undo.pop()(), look(self))[1])
        log.wait_for_state("connected")
        outages.append(1)
        put(folder / "2.mp4", one_pass()[25:])
        assert len(log.wait_for(1)[0].times) == CROSSING


def test_a_seam_in_the_empty_scene_skips_no_pass(folder):
    speckled = empty(12)
    for picture in speckled:
        picture[:2, :2] = 150
    record(folder / "2025-03-14_09-00-00.mp4", crossing() + empty(2))
    record(folder / "2025-03-14_09-00-01.mp4", speckled + crossing() + empty(10))
    with watch(folder) as log:
        assert len(before_last(folder, log)) == 2


def test_no_trouble_of_one_camera_or_file_stops_another(folder, tmp_path, caplog):
    def fail(time):
        if time > 3:
            raise ZeroDivisionError

    record(folder / "1.mp4", empty(100))
    odd = os.fsdecode(b"2\xff.mp4") if sys.platform == "linux" else "2.mp4"
    record(tmp_path / "odd.mp4", one_pass()).rename(folder / odd)
    for name in ("1.jpg", "2.jpg"):
        (tmp_path / "frames").mkdir(exist_ok=True)
        (tmp_path / "frames" / name).touch()
    others = f"gone={tmp_path / 'gone'}", f"frames={tmp_path / 'frames'}"
    with watch(folder, *others, pipeline=BlockPipeline(on_frame=fail)) as log:
        assert before_last(folder, log) == [(odd, 0.4, CROSSING)]
        assert "1.mp4: ZeroDivisionError" in log.wait_for_notice("crashed")
        assert [camera.state.code for camera in log.cameras()] == ["connected", "disconnected", "only_frames"]


def test_a_second_run_on_a_folder_waits_for_its_turn(folder):
    record(folder / "1.mp4", one_pass())
    first = watch(folder)
    first.__enter__().wait_for(1)
    with watch(folder) as second:
        try:
            second.wait_for_state("taken")
        finally:
            first.__exit__(None, None, None)
        assert before_last(folder, second) == []
        assert second.cameras()[0].preview()


def test_an_old_archive_is_skipped_up_to_a_time(folder):
    since = datetime(2025, 3, 14, 9, 0, 2, tzinfo=UTC)
    (folder / "20250101T090000Z.mp4").write_bytes(b"never opened")
    record(folder / "20250314T085000Z.mp4", one_pass())
    record(folder / "20250314T090000Z.mp4", one_pass() * 2)
    os.utime(record(folder / "undated.mp4", one_pass()), (0, (since - timedelta(hours=1)).timestamp()))
    with watch(folder, since=since) as log:
        assert before_last(folder, log) == [("20250314T090000Z.mp4", 2.8, CROSSING)]
    assert log.codes == ["connected"]


def test_passes_without_a_walk_are_counted_once_each(folder):
    pictures = one_pass() * 2
    record(folder / "1.mp4", pictures[:98])
    record(folder / "2.mp4", pictures[98:])
    slow = [picture for picture in one_pass() for _ in range(2)]
    with watch(folder, pipeline=BlockPipeline(least=CROSSING + 1)) as log:
        put(folder / "3.mp4", slow)
        log.wait_for(1)
    assert [(why.code, count) for why, count in log.cameras()[0].unusable()] == [("too_short", 2)]
    assert log.codes.count("unusable_pass") == 1


@needs_mediamtx
def test_what_mediamtx_records_gives_each_pass_once_at_its_time(folder, tmp_path):
    clip, began = record(tmp_path / "pass.mp4", one_pass()), datetime.now(UTC)
    recording = (
        f"{{record: yes, recordSegmentDuration: 1s, recordPath: '{folder}/%path/%Y-%m-%d_%H-%M-%S-%f'}}"
    )
    with watch(folder, pipeline=WHOLE) as log, rtsp_camera(tmp_path, free_port(), clip, door=recording):
        walks = log.wait_for(2)[:2]
    first, second = (datetime.fromisoformat(walk.time) for walk in walks)
    assert began < first < second < datetime.now(UTC)
    assert [len(walk.times) for walk in walks] == [CROSSING, CROSSING]
    assert {each.camera.name for each in log.of(Pass)} == {"hall"}
