import shutil
from pathlib import Path
from subprocess import PIPE

from gaitpipe.gallery import Gallery, Retention
from tests.gaitpipe.fakes import ROOT, clock_off_by, log_pass, made_up_walk, python


class Boxes:
    def __call__(self, walk):
        return walk.boxes


def test_a_backup_has_everything_but_the_kept_walks(gallery):
    week = Retention(log_days=7, keep_days=7)
    event = log_pass(gallery, made_up_walk(5), None, retention=week, picture=b"a stranger")
    log_pass(gallery, made_up_walk(6), None, retention=Retention(log_days=0, keep_days=7))
    gallery.backup("backup.db")
    content = Path("backup.db").read_bytes()
    assert [trace for trace in (b"a stranger", b"clip-6") if trace in content] == []
    with Gallery.open("backup.db") as backup:
        assert (backup.entries(), backup.log.kept()) == (gallery.entries(), [])
        assert [each.record() for each in backup.log.events()] == [event.record() | {"kept": None}]
        assert log_pass(backup, made_up_walk(7), None).id == 3


def test_looking_at_a_backup_leaves_it_as_it_was(gallery):
    log_pass(gallery, made_up_walk(5), "Alma")
    gallery.backup("backup.db")
    before = Path("backup.db").read_bytes()
    for days, events_shown in [(0.5, 1), (8, 0), (10, 0)]:
        with clock_off_by(days), Gallery.open("backup.db") as backup:
            assert len(backup.samples(Boxes())) == 2
            assert len(backup.log.events()) == events_shown
            backup.backup("third.db")
    assert Path("backup.db").read_bytes() == before
    gallery.backup("backup.db")


def test_a_backup_that_is_changed_is_a_gallery_in_use(gallery):
    log_pass(gallery, made_up_walk(5), "Alma", retention=Retention(0.5))
    gallery.backup("backup.db")
    with Gallery.open("backup.db") as restored:
        restored.rename("Bert", "Cleo")
    with clock_off_by(0.6):
        Gallery.open("backup.db").close()
    assert b"clip-5" not in Path("backup.db").read_bytes()


def test_erasing_reaches_the_draft_of_a_killed_backup(gallery):
    script = """
import os
from gaitpipe.gallery import Gallery
Gallery.check_integrity = lambda _: os._exit(9)
Gallery.open("people.db").backup("backups/people.db")
"""
    with python("-c", script, stdout=PIPE) as child:
        assert child.wait() == 9
    (draft,) = Path("backups").iterdir()
    assert b"Alma" in draft.read_bytes()
    gallery.remove("Alma")
    assert list(Path("backups").iterdir()) == []


def test_looking_at_a_backup_of_an_older_format_leaves_it_as_it_was(tmp_path):
    with Gallery.open(shutil.copy(ROOT / "tests/gaitpipe/formats/gallery-3.db", tmp_path)) as older:
        older.backup(tmp_path / "backup.db")
        with Gallery.open(tmp_path / "backup.db") as backup:
            assert len(backup.samples(Boxes())) == 2
        older.backup(tmp_path / "backup.db")
