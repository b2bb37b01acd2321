"""A folder's troubles are told, and stop nothing else."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from gaitpipe.cameras.camera import Setup
from gaitpipe.cameras.recorders.listing import Listing
from tests.gaitpipe.cameras.recorder import before_last, watch
from tests.gaitpipe.cameras.rig import CROSSING, BlockPipeline, empty, one_walk, put, record
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.platforms import moves_open_files


@moves_open_files
def test_a_folder_may_go_away_or_be_replaced_by_another(folder):
    record(folder / "1.mp4", one_walk())
    with watch(folder) as log:
        log.wait_for(1)
        away = folder.rename(folder.with_name("away"))
        log.wait_for_state("disconnected")
        put(folder / "1.mp4", [picture - 10 for picture in empty(5) + one_walk()])
        log.wait_for(2)
        assert log.cameras()[0].state.code == "connected"
        shutil.rmtree(folder)
        away.rename(folder)
        assert before_last(folder, log) == [("1.mp4", 0.4, CROSSING), ("1.mp4", 0.6, CROSSING)]


@moves_open_files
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
def test_only_a_recorder_whose_videos_came_at_even_intervals_is_stalled_when_they_stop(
    folder, minutes, state
):
    for minute in minutes:
        path = record(folder / f"2025-03-14_09-{minute:02}-00.mp4", empty(2))
        os.utime(path, (0, time.time() - 700))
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
        def open(self, path, **options):
            if Path(path).name == "2.mp4" and outages:
                outages.pop()
                away = folder.rename(folder.with_name("away"))
                undo.append(lambda: away.rename(folder))
            return super().open(path, **options)

    def bring_back_and_look(listing, look=Listing.look):
        if undo:
            bring_back = undo.pop()
            bring_back()
        return look(listing)

    outages = []
    undo = []
    record(folder / "1.mp4", one_walk()[:25])
    with (
        watch(folder, pipeline=Unlucky(least=CROSSING)) as log,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(Listing, "look", bring_back_and_look)
        log.wait_for_state("connected")
        outages.append(1)
        put(folder / "2.mp4", one_walk()[25:])
        assert len(log.wait_for(1)[0].times) == CROSSING


def test_no_trouble_of_one_camera_or_file_stops_another(folder, tmp_path, caplog):
    def fail(time):
        if time > 3:
            raise ZeroDivisionError

    record(folder / "1.mp4", empty(100))
    odd = os.fsdecode(b"2\xff.mp4") if sys.platform == "linux" else "2.mp4"
    record(tmp_path / "odd.mp4", one_walk()).rename(folder / odd)
    for name in ("1.jpg", "2.jpg"):
        (tmp_path / "frames").mkdir(exist_ok=True)
        (tmp_path / "frames" / name).touch()
    others = f"gone={tmp_path / 'gone'}", f"frames={tmp_path / 'frames'}"
    with watch(folder, *others, pipeline=BlockPipeline(on_frame=fail)) as log:
        assert before_last(folder, log) == [(odd, 0.4, CROSSING)]
        assert "1.mp4: ZeroDivisionError" in log.wait_for_notice("crashed")
        assert [camera.state.code for camera in log.cameras()] == [
            "connected",
            "disconnected",
            "only_frames",
        ]


def test_refusals_are_counted_once_each(folder):
    pictures = one_walk() * 2
    record(folder / "1.mp4", pictures[:98])
    record(folder / "2.mp4", pictures[98:])
    slow = [picture for picture in one_walk() for _ in range(2)]
    with watch(folder, pipeline=BlockPipeline(least=CROSSING + 1)) as log:
        put(folder / "3.mp4", slow)
        log.wait_for(1)
    assert [(why.code, count) for why, count in log.cameras()[0].unusable()] == [("too_short", 2)]
    assert log.codes.count("unusable_pass") == 1
