import csv
import os
import shutil
import time

import pytest

from gaitpipe.gallery import Gallery
from gaitpipe.live.keeping import KeptWalks
from gaitpipe.walkfile import load_walk
from gaitpipe.web.directory import Directory
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.web.serving import SAMPLES, files_beside, walks_of


@pytest.fixture
def watching(start_app, tmp_path):
    """Call it with probes' names and any settings. It returns a client once their events are in the log."""

    def start(*probes, **settings):
        (tmp_path / "door").mkdir()
        app = start_app(watch=[str(tmp_path / "door")], **settings)
        for name in probes:
            shutil.copyfile(SAMPLES / f"probes/{name}.mp4", tmp_path / f"door/{name}.mp4")
        wait_until(lambda: len(events(app)) == len(probes))
        return app

    return start


def events(app):
    return app.get("api/live").json()["events"]


def test_the_log_follows_the_gallery_and_keeps_nothing_of_strangers(watching, gallery):
    app = watching("stranger-a", "walker-a")
    assert {event["subject"]: event["found"] for event in events(app)} == {None: None, "walker-a": None}
    assert not files_beside(gallery)

    app.do("people/rename", name="walker-a", new_name="=1+1")
    rows = csv.DictReader(app.get("api/live/log.csv").content.decode("utf-8-sig").splitlines())
    assert {row["subject"] for row in rows} == {"", "'=1+1"}

    with Gallery.open(gallery) as opened:
        opened.remove("=1+1")
    assert [event["subject"] for event in events(app)] == [None]


@pytest.mark.parametrize("action", ["enrol", "discard", "erase someone"])
def test_a_kept_walk_can_be_sorted_and_then_goes(watching, tmp_path, action):
    app = watching("stranger-a", keep=tmp_path / "kept")
    assert "1 unknown walk" in app.get("sort").text
    (walk,) = walks_of(app.finished(app.do("jobs", kind="sort_kept")["id"]))

    if action == "erase someone":
        app.do("people/erase", names=["walker-a"])
    else:
        app.do(f"found/{action}", walks=[walk["id"]], name="New", agreed=True)
    assert ("New" in app.people()) == (action == "enrol")
    assert not list(tmp_path.glob("kept/**/*.npz"))
    wait_until(lambda: events(app)[0]["found"] is None)


def test_undoing_the_name_of_a_kept_walk_keeps_it_again_but_no_longer(start_app, probe, tmp_path):
    file = KeptWalks(tmp_path / "kept").add(load_walk(probe("stranger-a")), None)
    yesterday = int(time.time()) - 24 * 3600
    os.utime(file, (yesterday, yesterday))
    app = start_app(keep=tmp_path / "kept")
    (walk,) = walks_of(app.finished(app.do("jobs", kind="sort_kept")["id"]))

    app.do("found/enrol", walks=[walk["id"]], name="New", agreed=True)
    assert not file.exists()
    app.do("found/undo", walks=[walk["id"]])
    assert "1 unknown walk" in app.get("sort").text
    assert file.stat().st_mtime == yesterday


def test_an_erased_person_s_kept_walks_go_though_no_camera_is_watched(start_app, probe, tmp_path):
    kept = KeptWalks(tmp_path / "kept")
    theirs, anothers = (kept.add(load_walk(probe(name)), name) for name in ("walker-a", "walker-b"))
    start_app(keep=tmp_path / "kept").do("people/erase", names=["walker-a"])
    assert (theirs.exists(), anothers.exists()) == (False, True)


def test_changes_between_two_looks_give_nobody_another_s_name(gallery, probe):
    with Gallery.open(gallery) as opened:
        earlier = Directory(opened)
        opened.move(opened.entries("walker-a")[0].id, "walker-e")
        opened.remove("walker-a")
        opened.remove("walker-b")
        opened.add("walker-b", load_walk(probe("stranger-a")))
        for old, new in (("walker-c", "spare"), ("walker-d", "walker-c"), ("spare", "walker-d")):
            opened.rename(old, new)
        names = Directory(opened).new_names(earlier)
    assert names == {"walker-a": None, "walker-b": None, "walker-c": "walker-d", "walker-d": "walker-c"}
