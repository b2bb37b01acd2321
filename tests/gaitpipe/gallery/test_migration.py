"""Take over an installation of format 3: its gallery, its kept walks and its journal.

It lay in /srv/gaitpipe. José and 张伟 are enrolled. Each has a kept walk, as has a stranger, and a
fourth was discarded. Both of the recorder's videos were read, and the last was left unfinished.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery
from gaitpipe.inputs import content_digest
from gaitpipe.usecases.watch import Event, Watch, Watching
from tests.gaitpipe.cameras.recorder import before_last
from tests.gaitpipe.cameras.rig import BlockPipeline, logged, watching
from tests.gaitpipe.fakes import assert_same_walk, clock_off_by, made_up_walk
from tests.gaitpipe.gallery.model import unpack_format_3


@pytest.fixture
def home(tmp_path):
    """The installation, as if it had always lain here."""
    home = unpack_format_3(tmp_path.resolve() / "home").parent
    with closing(sqlite3.connect(home / "people.db")) as old, old:
        old.execute("UPDATE state SET home = ?", [os.fsencode(home / "people.db")])
        old.execute("UPDATE folders SET path = ?", [os.fsencode(home / "kept")])
    return home


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_taken_over(home):
    with Gallery.open(home / "people.db") as gallery:
        assert [each.subject for each in gallery.log.events()] == ["José", None, "张伟", None]
        assert [each.subject for each in gallery.log.kept()] == ["José", None, "张伟"]
        for seed, event in enumerate(gallery.log.kept(), start=2):
            assert_same_walk(gallery.log.kept_walk(event.id), made_up_walk(seed))
            assert gallery.log.kept_picture(event.id) == b"%d" % seed
    assert sorted(path.name for path in home.iterdir()) == ["people.db", "recorder"]


def test_the_first_look_takes_over_the_kept_walks_and_leaves_nothing_behind(home):
    assert_taken_over(home)


def test_an_installation_that_was_moved_is_taken_over(tmp_path):
    assert_taken_over(unpack_format_3(tmp_path / "moved").parent)


def test_a_gallery_that_was_moved_alone_takes_over_the_walks_that_it_left(home):
    (home / "people.db.watched").unlink()
    moved = (home / "people.db").rename(home.with_name("moved.db"))
    with Gallery.open(moved) as gallery:
        assert len(gallery.log.kept()) == 3
        assert not (home / "kept").exists()


def test_a_copy_and_its_original_each_take_over_their_own(home):
    assert_taken_over(shutil.copytree(home, home.with_name("copy")))
    assert_taken_over(home)


def test_what_the_journal_noted_stays_read(home):
    folder = home / "recorder"
    with watching(f"door={folder}", journal=home / "people.db") as log:
        assert before_last(folder, log) == []


def test_it_stays_read_after_a_month_and_in_a_copy_of_the_folder(home, monkeypatch):
    def assert_nothing_comes(folder):
        with watching(f"door={folder}", journal=home / "people.db") as log:
            assert before_last(folder, log) == []
            # Old notes are forgotten only in a quiet moment.
            assert before_last(folder, log) == []
        for path in folder.glob("zz*"):
            path.unlink()

    monkeypatch.setattr("gaitpipe.cameras.recorders.scheduler.SETTLE", 0.1)
    folder = home / "recorder"
    assert_nothing_comes(folder)
    with clock_off_by(40):
        assert_nothing_comes(folder)
        assert_nothing_comes(folder)
        assert_nothing_comes(shutil.copytree(folder, home / "copy", copy_function=shutil.copy))


def test_an_older_backup_is_not_changed_by_a_look_and_spares_its_originals_walks(home, tmp_path):
    backup = Path(shutil.copy(home / "people.db", home / "backup.db"))
    before = contents(home)
    with Gallery.open(backup) as gallery:
        assert len(gallery.log.events()) == 4
        assert contents(home) == before
        gallery.remove("José")
    backup.unlink()
    assert_taken_over(home)


def test_the_users_own_files_stay(home):
    (walk,) = home.glob("kept/*/unknown/*.npz")
    theirs = {Path(shutil.copy(walk, walk.with_stem("good"))), home / "kept/notes.txt"}
    (home / "kept/notes.txt").touch()
    Gallery.open(home / "people.db").close()
    assert set(contents(home / "kept")) == theirs


@pytest.mark.parametrize("is_mount_point", [False, True])
def test_walks_on_an_unplugged_drive_are_taken_over_or_erased_once_it_is_back(home, is_mount_point):
    away = (home / "kept").rename(home.with_name("away"))
    if is_mount_point:
        (home / "kept").mkdir()
    with Gallery.open(home / "people.db") as gallery:
        gallery.remove("José")
    shutil.copytree(away, home / "kept", dirs_exist_ok=True)
    with Gallery.open(home / "people.db") as gallery:
        assert [each.subject for each in gallery.log.kept()] == [None, "张伟"]
    assert not (home / "kept").exists()


def test_a_file_that_cannot_be_deleted_is_reported_and_tried_again(home, monkeypatch):
    def refuse(path, **_):
        raise PermissionError(13, "Permission denied", str(path))

    with monkeypatch.context() as broken:
        broken.setattr(Path, "unlink", refuse)
        with Gallery.open(home / "people.db") as gallery:
            with pytest.raises(GaitpipeError, match=r"change is made.*can't be read or deleted"):
                gallery.rename("José", "JOSÉ")
            broken.undo()
            gallery.rename("JOSÉ", "José")
    assert_taken_over(home)


def test_an_event_is_tied_to_its_own_enrolled_walk(home):
    with Gallery.open(home / "people.db") as gallery:
        gallery.move(gallery.add("José", gallery.log.kept_walk(2)), "Cleo")
        assert [each.subject for each in gallery.log.events()] == ["José", "Cleo", "张伟", None]


def test_an_older_backup_without_a_journal_gets_only_the_events_that_it_lacks(home):
    folder = home / "recorder"
    backup = shutil.copy(home / "people.db", home / "backup.db")
    with closing(sqlite3.connect(backup)) as old, old:
        old.execute(
            "UPDATE events SET source = '0.mp4', digest = ? WHERE id = 4",
            [content_digest(folder / "0.mp4")],
        )
    watch = Watch(Watching(sources=[f"door={folder}"]), backup, BlockPipeline())
    with logged(watch.run) as log:
        log.wait_for(2, Event)
    with Gallery.open(backup) as gallery:
        assert [Path(each.source).name for each in gallery.log.events()[3:]] == ["0.mp4", "1.mp4"]
