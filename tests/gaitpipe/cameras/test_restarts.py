"""What is remembered of a folder from one run to the next."""

import sqlite3
import threading
from contextlib import closing

import pytest

from gaitpipe.cameras.inbox import CameraWalk
from gaitpipe.cameras.recorders.listing import Version
from gaitpipe.cameras.sources import Sources, Watching
from gaitpipe.cameras.trajectory import Trajectory
from gaitpipe.gallery import Gallery
from tests.gaitpipe.cameras.recorder import before_last, watch
from tests.gaitpipe.cameras.rig import (
    CROSSING,
    BlockPipeline,
    deal_with,
    one_walk,
    record,
    watching,
)


@pytest.mark.parametrize(("cut", "expected"), [(14, [("1.mp4", 0.4, CROSSING)]), (25, [])])
def test_a_walk_that_spans_a_restart_is_reported_once(folder, cut, expected):
    pictures = one_walk() + one_walk()
    record(folder / "0.mp4", pictures[:60])
    record(folder / "1.mp4", pictures[60 : 60 + cut])
    with watch(folder) as log:
        log.wait_for(2 - len(expected))
    record(folder / "2.mp4", pictures[60 + cut :])
    with watch(folder) as log:
        assert before_last(folder, log) == expected


def test_a_walk_that_was_not_dealt_with_comes_again_with_its_key(folder):
    record(folder / "1.mp4", one_walk() * 3)
    journal = folder.parent / "journal"
    Gallery.create_or_open(journal).close()
    sources = Sources(Watching(sources=[f"hall={folder}"]), journal, BlockPipeline())
    with closing(sources.walks(threading.Event())) as work:
        deal_with(next(filter(None, work)), journal)
        lost = next(filter(None, work))
    with watch(folder) as log:
        log.wait_for(1)
        assert before_last(folder, log) == [("1.mp4", 2.8, CROSSING), ("1.mp4", 5.2, CROSSING)]
    assert log.of(CameraWalk)[0].mark.key == lost.mark.key
    assert [each.backlog for each in log.of(CameraWalk)] == [True, True, False]


def test_what_is_stored_does_not_depend_on_the_names_of_classes(folder, monkeypatch):
    def stored_in(gallery):
        with watching(f"hall={folder}", journal=gallery) as log:
            log.wait_for(1)
        with Gallery.open(gallery) as opened, opened.reading_journal() as journal:
            rows = journal.query("SELECT key, timeline FROM traces")
        return {row["key"] for row in rows}, {row["timeline"] for row in rows}

    record(folder / "1.mp4", one_walk())
    keys, timelines = stored_in(folder.parent / "first")
    for record_type in (Trajectory, Version):
        monkeypatch.setattr(record_type, "__repr__", lambda _: "Renamed(...)")
    assert len(keys) == 1
    assert stored_in(folder.parent / "second") == (keys, timelines)


def test_a_renamed_video_is_not_read_again_but_a_replaced_one_is(folder):
    record(folder / "1.mp4", one_walk())
    record(folder / "2.mp4", one_walk())
    with watch(folder) as log:
        before_last(folder, log)
    (folder / "1.mp4").rename(folder / "0.mp4")
    record(folder / "2.mp4", [picture - 10 for picture in one_walk()])
    with watch(folder) as log:
        assert before_last(folder, log) == [("2.mp4", 0.4, CROSSING)]


def test_what_the_first_layout_of_the_journal_noted_stays_read(folder):
    status = record(folder / "1.mp4", one_walk()).stat()
    with closing(sqlite3.connect(folder.parent / "journal.watched")) as old, old:
        old.execute(
            "CREATE TABLE videos (path BLOB PRIMARY KEY, opening, size, modified, seconds, moving)"
        )
        rows = [
            (bytes(folder.resolve() / "1.mp4"), status.st_size, status.st_mtime_ns),
            (b"begun", None, None),
        ]
        old.executemany("INSERT INTO videos (path, size, modified) VALUES (?, ?, ?)", rows)
    with watch(folder) as log:
        assert before_last(folder, log) == []
    assert not (folder.parent / "journal.watched").exists()
    assert b"1.mp4" not in (folder.parent / "journal").read_bytes()


def test_a_second_run_on_a_folder_waits_for_its_turn(folder):
    record(folder / "1.mp4", one_walk())
    first = watch(folder)
    first.__enter__().wait_for(1)
    with watch(folder) as second:
        try:
            second.wait_for_state("taken")
        finally:
            first.__exit__(None, None, None)
        assert before_last(folder, second) == []
        assert second.cameras()[0].preview()
