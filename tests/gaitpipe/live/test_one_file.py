"""Each pass is logged once, whatever happens to the gallery or the recordings meanwhile."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from gaitpipe.gallery import Gallery
from gaitpipe.live import recordings
from gaitpipe.live.inbox import Pass
from gaitpipe.usecases import logbook
from gaitpipe.usecases.watch import Event, Watch, Watching
from tests.gaitpipe.fakes import clock_off_by, full_disk, restore, wait_until
from tests.gaitpipe.live.recorder import before_last, watch
from tests.gaitpipe.live.rig import CROSSING, crossing, empty, one_pass, record, watching


@pytest.fixture(autouse=True)
def frequent_checks(monkeypatch):
    monkeypatch.setattr(logbook, "GALLERY_CHECK", 0.05)
    monkeypatch.setattr(recordings, "_GALLERY_CHECK", 0.05)


def logged_videos(gallery):
    with Gallery.open(gallery) as opened:
        return sorted(Path(event.source).name for event in opened.events())


def test_a_pass_is_told_on_a_full_disk_and_logged_once_there_is_room(hall, gallery):
    with hall.watching(keep_days=7) as log:
        with full_disk():
            assert hall.next_event().kept is None
            log.wait_for_notice("disk_full")
            hall.film()
            assert logged_videos(gallery) == []
        wait_until(lambda: len(logged_videos(gallery)) == 2)
    assert (logged_videos(gallery), len(log.of(Event))) == (["0.mp4", "1.mp4"], 2)


def test_a_pass_that_a_stop_left_unlogged_is_logged_by_the_next_run(hall, gallery):
    with full_disk(), hall.watching(keep_days=7):
        hall.next_event()
    assert logged_videos(gallery) == []
    with hall.watching(keep_days=7) as log:
        log.wait_for(1, Event)
    assert logged_videos(gallery) == ["0.mp4"]


def test_a_streams_pass_waits_in_memory_for_room(hall, gallery):
    run = Watch(Watching(sources=["-"], keep_days=7), gallery, hall.pipeline)
    with full_disk():
        event = run.gallery.enter(Pass(run.cameras[0], replace(hall.pipeline.walk, source="stdin")))
    assert (event.result.subject, logged_videos(gallery)) == ("walker-a", [])
    run.gallery.look_after()
    assert logged_videos(gallery) == ["stdin"]


def test_a_backup_that_is_restored_under_a_running_watch_has_its_gap_filled(hall, gallery):
    with hall.watching(), Gallery.open(gallery) as opened:
        hall.next_event()
        opened.backup(backup := gallery.with_name("backup.db"))
        hall.next_event()
        restore(backup, gallery)
        wait_until(lambda: len(logged_videos(gallery)) == 2)
        hall.film()
        wait_until(lambda: "2.mp4" in logged_videos(gallery))
    assert logged_videos(gallery) == ["0.mp4", "1.mp4", "2.mp4"]


@pytest.fixture
def read_once(folder):
    """A video that is finished, and one that stays unfinished since its walker is at its very end."""
    record(folder / "1.mp4", one_pass() + empty(60))
    record(folder / "2.mp4", empty(10) + crossing())
    with watching(folder, journal=folder.parent / "journal") as log:
        log.wait_for(2)
    return folder


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_recordings_that_are_copied_elsewhere_are_not_read_again(read_once, copy):
    moved = shutil.copytree(read_once, read_once.with_name("elsewhere"), copy_function=copy)
    with watching(moved, journal=moved.parent / "journal") as log:
        assert before_last(moved, log) == []


def test_recordings_that_are_moved_into_a_subfolder_are_not_read_again(read_once):
    (read_once / "archive").mkdir()
    for name in ("1.mp4", "2.mp4"):
        (read_once / name).rename(read_once / "archive" / name)
    with watching(read_once, journal=read_once.parent / "journal") as log:
        assert before_last(read_once, log) == []


def test_a_folder_that_is_given_a_name_is_not_read_again(read_once):
    with watch(read_once) as log:
        assert before_last(read_once, log) == []


def test_nothing_is_read_again_after_a_long_rest(read_once):
    with clock_off_by(40), watching(read_once, journal=read_once.parent / "journal") as log:
        assert before_last(read_once, log) == []


def test_the_same_video_from_two_named_cameras_is_two_passes(folder):
    record(folder / "1.mp4", one_pass())
    with watch(folder) as log:
        before_last(folder, log)
    (other := folder.with_name("yard")).mkdir()
    shutil.copy2(folder / "1.mp4", other)
    with watching(f"yard={other}", journal=folder.parent / "journal") as log:
        assert before_last(other, log) == [("1.mp4", 0.4, CROSSING)]
