"""Each walk is logged once, whatever happens to the gallery or the recordings meanwhile."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from gaitpipe.cameras.inbox import CameraWalk
from gaitpipe.cameras.recorders import journal, recordings
from gaitpipe.gallery import Gallery
from gaitpipe.usecases import logbook
from gaitpipe.usecases.watch import Event, Watch, Watching
from tests.gaitpipe.cameras.recorder import before_last, watch
from tests.gaitpipe.cameras.rig import CROSSING, crossing, empty, one_walk, record, watching
from tests.gaitpipe.fakes import clock_off_by, full_disk, restore, wait_until
from tests.gaitpipe.platforms import posix_only


@pytest.fixture(autouse=True)
def frequent_checks(monkeypatch):
    monkeypatch.setattr(logbook, "GALLERY_CHECK", 0.05)
    monkeypatch.setattr(recordings, "_GALLERY_CHECK", 0.05)


def logged_videos(gallery):
    with Gallery.open(gallery) as opened:
        return sorted(Path(event.source).name for event in opened.log.events())


def test_a_walk_is_told_on_a_full_disk_and_logged_once_there_is_room(hall, gallery):
    with hall.watching(keep_days=7) as log:
        with full_disk():
            assert hall.next_event().kept is None
            log.wait_for_notice("disk_full")
            hall.film()
            assert logged_videos(gallery) == []
        wait_until(lambda: len(logged_videos(gallery)) == 2)
    assert (logged_videos(gallery), len(log.of(Event))) == (["0.mp4", "1.mp4"], 2)


def test_a_walk_that_a_stop_left_unlogged_is_logged_by_the_next_run(hall, gallery):
    with full_disk(), hall.watching(keep_days=7):
        hall.next_event()
    assert logged_videos(gallery) == []
    with hall.watching(keep_days=7) as log:
        log.wait_for(1, Event)
    assert logged_videos(gallery) == ["0.mp4"]


def test_a_streams_walk_waits_in_memory_for_room(hall, gallery):
    run = Watch(Watching(sources=["-"], keep_days=7), gallery, hall.pipeline)
    with full_disk():
        event = run.logbook.enter(
            CameraWalk(run.cameras[0], replace(hall.pipeline.walk, source="stdin"))
        )
    assert (event.result.subject, logged_videos(gallery)) == ("walker-a", [])
    run.logbook.look_after()
    assert logged_videos(gallery) == ["stdin"]


def test_a_backup_that_is_restored_under_a_running_watch_has_its_gap_filled(hall, gallery):
    with hall.watching(), Gallery.open(gallery) as opened:
        hall.next_event()
        backup = gallery.with_name("backup.db")
        opened.backup(backup)
        hall.next_event()
        restore(backup, gallery)
        wait_until(lambda: len(logged_videos(gallery)) == 2)
        hall.film()
        wait_until(lambda: "2.mp4" in logged_videos(gallery))
    assert logged_videos(gallery) == ["0.mp4", "1.mp4", "2.mp4"]


@pytest.fixture
def read_once(folder):
    """A folder that has been read. Its second video stays unfinished, as it ends in mid-walk."""
    record(folder / "1.mp4", one_walk() + empty(60))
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


def test_the_same_video_from_two_named_cameras_is_two_walks(folder):
    record(folder / "1.mp4", one_walk())
    with watch(folder) as log:
        before_last(folder, log)
    other = folder.with_name("yard")
    other.mkdir()
    shutil.copy2(folder / "1.mp4", other)
    with watching(f"yard={other}", journal=folder.parent / "journal") as log:
        assert before_last(other, log) == [("1.mp4", 0.4, CROSSING)]


def test_a_folder_that_is_moved_and_given_a_name_is_not_read_again(read_once):
    moved = read_once.rename(read_once.with_name("elsewhere"))
    with watch(moved) as log:
        assert before_last(moved, log) == []


def test_nothing_is_read_again_after_a_long_rest_and_a_move_into_a_subfolder(read_once):
    (read_once / "archive").mkdir()
    for name in ("1.mp4", "2.mp4"):
        (read_once / name).rename(read_once / "archive" / name)
    with clock_off_by(40), watching(read_once, journal=read_once.parent / "journal") as log:
        assert before_last(read_once, log) == []


@pytest.mark.parametrize("was_moved", [True, False])
def test_the_walks_of_a_folder_that_is_no_longer_watched_are_forgotten(read_once, was_moved):
    def walks_noted():
        with (
            Gallery.open(read_once.parent / "journal") as gallery,
            gallery.reading_journal() as notes,
        ):
            return len(notes.query("SELECT * FROM passes"))

    other = read_once.with_name("elsewhere")
    if was_moved:
        read_once.rename(other).joinpath("2.mp4").unlink()
    else:
        record(other / "3.mp4", empty(2))
    with clock_off_by(40), watching(other, journal=other.parent / "journal"):
        # The unfinished video's walk is needed if its folder is ever watched again.
        wait_until(lambda: walks_noted() == (0 if was_moved else 1))


@posix_only
def test_two_runs_take_turns_even_if_one_reaches_the_gallery_by_a_link(folder):
    with watch(folder) as first:
        first.wait_for_state("connected")
        link = folder.with_name("link")
        link.symlink_to(folder.parent / "journal")
        with watching(f"hall={folder}", journal=link) as second:
            second.wait_for_state("taken")


def test_a_lock_that_cannot_be_made_is_waited_for(folder, monkeypatch):
    def refuse(self, timeout):
        raise OSError(30, "Read-only file system")

    record(folder / "1.mp4", one_walk())
    with monkeypatch.context() as broken:
        broken.setattr(journal.FileLock, "acquire", refuse)
        with watch(folder) as log:
            assert "Read-only file system" in log.wait_for_notice("unwritable")
            broken.undo()
            log.wait_for(1)
