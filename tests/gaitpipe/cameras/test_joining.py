"""Each walk is found once and whole, however the recorder cuts, repeats or delivers it."""

import os
import time
from datetime import datetime
from unittest.mock import Mock

import pytest

from gaitpipe.cameras.recorders import reading, reporting, scheduler
from tests.gaitpipe.cameras.recorder import WHOLE, before_last, found, watch
from tests.gaitpipe.cameras.rig import (
    CROSSING,
    BlockPipeline,
    crossing,
    empty,
    one_walk,
    put,
    record,
)


def test_a_walk_that_spans_files_is_whole_and_dated_by_the_first(folder, monkeypatch):
    content_digest = Mock(return_value="")
    monkeypatch.setattr(reporting, "content_digest", content_digest)
    pictures = one_walk()
    for second, part in enumerate([pictures[:20], pictures[20:30], pictures[30:]]):
        record(folder / "today" / f"20250314T09000{second}Z.mp4", part)
    record(folder / "today/20250314T091000Z.mp4", one_walk() * 3)
    with watch(folder, pipeline=WHOLE) as log:
        assert before_last(folder, log)[0] == ("20250314T090000Z.mp4", 0.4, CROSSING)
    assert log.walks[0].time == "2025-03-14T09:00:00.400+00:00"
    assert (len(log.walks), content_digest.call_count) == (5, 3)


def test_other_files_may_lie_between_the_halves_of_a_walk(folder):
    record(folder / "1.mp4", one_walk()[:25])
    record(folder / "1b.mp4", empty(10, width=128))
    (folder / "1c.mp4").write_bytes(b"not a video")
    record(folder / "2.mp4", one_walk()[25:])
    with watch(folder, pipeline=WHOLE) as log:
        assert before_last(folder, log) == [("1.mp4", 0.4, CROSSING)]
        assert "1c.mp4" in log.wait_for_notice("unreadable")


def test_a_video_of_the_empty_scene_is_not_taken_for_the_rest_of_a_quick_walk(folder):
    quick = empty(10) + crossing()[::4] + empty(10)
    record(folder / "1.mp4", quick[:14])
    record(folder / "1b.mp4", empty(10))
    record(folder / "2.mp4", quick[14:])
    with watch(folder) as log:
        assert before_last(folder, log) == [("1.mp4", 0.4, 8)]


def test_a_walk_that_was_held_comes_before_those_of_a_later_video(folder, monkeypatch):
    monkeypatch.setattr(scheduler, "NEXT_FILE_WAIT", 600)
    record(folder / "1.mp4", crossing())
    with watch(folder) as log:
        log.wait_for_frame_after(1)
        assert before_last(folder, log) == [("1.mp4", 0, CROSSING)]


def test_files_that_do_not_follow_on_are_not_joined(folder):
    record(folder / "1.mp4", crossing())
    record(folder / "2.mp4", crossing())
    with watch(folder) as log:
        assert before_last(folder, log) == [("1.mp4", 0, CROSSING), ("2.mp4", 0, CROSSING)]


@pytest.mark.parametrize(
    ("first_ends", "second_begins"), [(150, 50), (150, 62), (100, 75), (100, 88), (100, 0)]
)
def test_overlapping_clips_give_each_walk_once_and_whole(folder, first_ends, second_begins):
    pictures = empty(80) + crossing() + empty(60) + crossing() + empty(10)
    record(folder / "2025-03-14_09-00-00.mp4", pictures[:first_ends])
    record(folder / f"2025-03-14_09-00-0{second_begins // 25}b.mp4", pictures[second_begins:])
    with watch(folder, pipeline=WHOLE) as log:
        assert [frames for _, _, frames in before_last(folder, log)] == [CROSSING, CROSSING]


def test_the_end_of_a_walk_that_nears_the_camera_is_no_second_walk(folder):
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


def test_a_walk_is_not_repeated_when_its_video_grows_and_seems_to_have_begun_at_another_time(
    folder,
):
    for pictures, closed, expected in [(one_walk(), 2.4, 1), (one_walk() + empty(40), 8, 0)]:
        zoneminder_event(folder, 1, 7, pictures, closed=closed)
        with watch(folder) as log:
            assert len(before_last(folder, log)) == expected


def test_a_video_is_not_read_again_when_another_camera_s_comes(folder, monkeypatch):
    def note_and_run(self, run=reading.Reading.run):
        read.append(self.video.path.stem)
        run(self)

    read = []
    monkeypatch.setattr(reading.Reading, "run", note_and_run)
    zoneminder_event(folder, 2, 7, one_walk(), closed=0)
    with watch(folder) as log:
        log.wait_for(1)
        zoneminder_event(folder, 1, 8, crossing(), closed=60)
        log.wait_for(2)
        before_last(folder, log)
    assert read.count("7-video") == 1


@pytest.mark.parametrize("least", [6, CROSSING])
def test_halves_that_arrive_the_wrong_way_round_are_one_walk(folder, least):
    put(folder / "2025-03-14_09-00-01.mp4", one_walk()[25:])
    with watch(folder, pipeline=BlockPipeline(least=least)) as log:
        before_last(folder, log)
        put(folder / "2025-03-14_09-00-00.mp4", one_walk()[:25])
        before_last(folder, log)
        assert len(before_last(folder, log)) == 1


@pytest.mark.parametrize("name", ["1.mkv", "1.mp4"])
def test_a_file_that_is_still_being_written_is_waited_for_without_complaint(
    folder, name, monkeypatch
):
    monkeypatch.setattr(scheduler, "REST_OF_FILE_WAIT", 600)
    data = record(folder.parent / name, empty(2) + crossing() + empty(10)).read_bytes()
    (folder / name).write_bytes(data[: len(data) * 6 // 10])
    with watch(folder) as log:
        log.wait_for_notice("connected")
        time.sleep(0.5)
        with (folder / name).open("ab") as file:
            file.write(data[len(data) * 6 // 10 :])
        assert before_last(folder, log) == [(name, 0.08, CROSSING)]
    assert log.codes == ["connected"]


def test_a_long_recording_gives_its_walks_while_it_grows(folder, monkeypatch):
    monkeypatch.setattr(scheduler, "SETTLE", 600)
    monkeypatch.setattr(scheduler, "GROWING", 0.05)
    data = record(folder.parent / "long.ts", (one_walk() + empty(100)) * 4).read_bytes()
    with watch(folder) as log, (folder / "2025-03-14_09-00-00.ts").open("wb", buffering=0) as file:
        file.write(data[: len(data) // 2])
        log.wait_for(1)
        file.write(data[len(data) // 2 :])
        log.wait_for(4)
    assert [start for _, start, _ in found(log)] == [0.4, 6.8, 13.2, 19.6]


def test_a_join_in_the_empty_scene_skips_no_walk(folder):
    speckled = empty(12)
    for picture in speckled:
        picture[:2, :2] = 150
    record(folder / "2025-03-14_09-00-00.mp4", crossing() + empty(2))
    record(folder / "2025-03-14_09-00-01.mp4", speckled + crossing() + empty(10))
    with watch(folder) as log:
        assert len(before_last(folder, log)) == 2
