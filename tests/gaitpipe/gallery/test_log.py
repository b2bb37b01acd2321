import os
import shutil
import time
from dataclasses import replace
from datetime import date, datetime
from hashlib import sha256
from pathlib import Path

import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery, Retention, shelf
from gaitpipe.live.old_kept import adopt_old_kept
from gaitpipe.output.files import write_text
from gaitpipe.walkfile import load_walk, save_walk
from tests.gaitpipe.fakes import answer, log_pass, made_up_walk

DAY = 24 * 3600
KEEP = Retention(keep=Path("kept"))


@pytest.fixture
def gallery(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Gallery.create_or_open("people.db") as gallery:
        gallery.add("Alma", made_up_walk(0))
        gallery.add("Bert", made_up_walk(1))
        yield gallery


@pytest.fixture
def wait(monkeypatch):
    return lambda days, now=time.time: monkeypatch.setattr(time, "time", lambda: now() + days * DAY)


def kept_folders():
    return sorted(file.parent.name for file in Path("kept").rglob("*.npz"))


def test_an_event_comes_back_as_it_was_logged(gallery):
    walk = made_up_walk(5, recorded="2026-03-14T09:26:53+01:00")
    record = answer(walk, None, ["Alma", "Bert"]) | {"movement": "left", "votes": {"head": "Bert"}}
    gallery.log(record, walk, camera="door")
    with Gallery.open("people.db") as later:
        (event,) = later.events(datetime.fromisoformat(walk.time).astimezone().date())
        assert later.events(date.today()) == later.events(date.min) == []
        assert later.days() == [event.time.date()]
    assert event.record() == record | {"camera": "door", "kept": None, "confirmed": False}
    assert (event.time, event.dated) == (datetime.fromisoformat(walk.time), True)


def test_an_undated_event_is_listed_when_it_was_logged_and_says_so(gallery):
    event = log_pass(gallery, made_up_walk(5), "Alma")
    assert gallery.events(event.time.date()) == [event]
    assert (event.dated, event.record()["time"]) == (False, None)
    assert gallery.last_seen() == {gallery.person("Alma").id: event}


def test_a_pass_is_logged_and_kept_once(gallery):
    logged = [log_pass(gallery, made_up_walk(5), None, key=key, retention=KEEP) for key in "aab"]
    assert [each and each.id for each in logged] == [1, None, 2]
    assert kept_folders() == ["unknown"] * 2


def test_by_default_nothing_of_a_strangers_walk_is_stored(gallery):
    size = Path("people.db").stat().st_size
    log_pass(gallery, made_up_walk(5, frames=500), None)
    assert (Path("people.db").stat().st_size, list(Path().iterdir())) == (size, [Path("people.db")])


def test_names_in_other_peoples_events_follow_the_gallery(gallery):
    event = log_pass(gallery, made_up_walk(5), None).id
    gallery.rename("Alma", "Cleo")
    assert gallery.event(event).record()["candidates"][0]["subject"] == "Cleo"
    gallery.merge("Cleo", "Bert")
    assert gallery.event(event).record()["candidates"] == [{"subject": "Bert", "score": 1, "chance": None}]
    gallery.remove("Bert")
    assert gallery.event(event).record()["candidates"] == []


@pytest.mark.parametrize("retention", [KEEP, Retention(0)])
def test_a_pass_is_not_logged_under_a_name_that_has_changed_hands_since_it_was_identified(gallery, retention):
    revision = gallery.revision
    gallery.remove("Bert")
    gallery.add("Bert", made_up_walk(2))
    with pytest.raises(GaitpipeError, match="has changed"):
        log_pass(gallery, made_up_walk(6), "Bert", revision=revision, retention=retention)
    assert (gallery.events(), kept_folders()) == ([], [])


def test_events_and_kept_walks_expire_whichever_program_opens_the_gallery(gallery, wait):
    log_pass(gallery, made_up_walk(5), "Alma", retention=Retention(7, Path("kept"), 2), picture=b"jpeg")
    wait(3)
    Gallery.open("people.db").close()
    assert ([each.kept for each in gallery.events()], list(Path("kept").iterdir())) == ([None], [])
    wait(8)
    Gallery.open("people.db").close()
    assert b"clip-5" not in Path("people.db").read_bytes()


def test_without_a_log_walks_are_still_kept_and_erased(gallery):
    before = Path("people.db").read_bytes()
    assert log_pass(gallery, made_up_walk(5), "Alma", retention=Retention(0)) is None
    assert Path("people.db").read_bytes() == before
    event = log_pass(gallery, made_up_walk(6), "Alma", retention=Retention(0, Path("kept")))
    gallery.expire()
    assert (gallery.events(), gallery.days(), gallery.kept()) == ([], [], [event])
    gallery.remove("Alma")
    assert kept_folders() == []


def test_a_new_retention_reaches_only_its_own_cameras(gallery, wait):
    for camera in ("door", "door/left", "doorway"):
        log_pass(gallery, made_up_walk(5), None, camera=camera)
    wait(2)
    gallery.retain(Retention(1), ["door"])
    assert [each.camera for each in gallery.events()] == ["doorway"]


@pytest.mark.parametrize("days", [{"log_days": -1}, {"log_days": float("nan")}, {"keep_days": 0}])
def test_impossible_retentions_are_refused(days):
    with pytest.raises(GaitpipeError, match="days"):
        Retention(**days)


def test_a_kept_walk_is_filed_under_the_day_on_which_it_was_filmed(gallery):
    walk = made_up_walk(5, recorded=datetime(2020, 5, 17, 23, 50).astimezone().isoformat())
    kept = log_pass(gallery, walk, "Alma", retention=KEEP).kept
    assert kept.parent == Path("kept/2020-05-17/named/Alma").resolve()
    assert os.name == "nt" or kept.stat().st_mode & 0o777 == 0o600


def test_confirming_deciding_and_discarding_can_be_undone(gallery):
    walk = made_up_walk(5)
    before = log_pass(gallery, walk, None, retention=KEEP, picture=b"jpeg")
    gallery.decide(before.id, answer(walk, "Bert", ["Bert"]))
    assert kept_folders() == ["Bert"]
    gallery.confirm([before.id], "alma")
    gallery.decide(before.id, answer(walk, "Bert", ["Bert"]))
    record = gallery.event(before.id).record()
    assert [record[key] for key in ("subject", "decision", "confirmed")] == ["Alma", "match", True]
    with gallery.changing():
        gallery.confirm([before.id], None)
        gallery.discard([before.id])
    assert (gallery.event(before.id).code, list(Path("kept").iterdir())) == ("visitor", [])
    gallery.restore(before, walk, b"jpeg")
    assert gallery.kept() == [before]
    assert before.picture.read_bytes() == b"jpeg"


def test_a_change_that_fails_moves_no_file(gallery):
    event = log_pass(gallery, made_up_walk(5), None, retention=KEEP)

    def change():
        with gallery.changing():
            gallery.confirm([event.id], "Alma")
            gallery.add("Alma", made_up_walk(1))

    with pytest.raises(GaitpipeError, match="already enrolled"):
        change()
    assert gallery.kept() == [event]


def test_an_unknown_walk_that_was_enrolled_since_is_erased_with_its_person(gallery):
    theirs, _ = (log_pass(gallery, made_up_walk(seed), None, retention=KEEP) for seed in (5, 6))
    gallery.add("Cleo", load_walk(theirs.kept))
    gallery.remove("Cleo")
    assert [load_walk(file).source for file in Path("kept").rglob("*.npz")] == ["clip-6.mp4"]


def test_a_file_that_the_user_has_moved_or_renamed_is_theirs(gallery):
    moved, renamed, other = (
        log_pass(gallery, made_up_walk(5), name, retention=KEEP).kept for name in (None, "Alma", "Alma")
    )
    theirs = {moved.rename(other.with_name(moved.name)), renamed.rename(renamed.with_stem("good"))}
    gallery.remove("Alma")
    assert (set(Path("kept").resolve().rglob("*.npz")), gallery.kept()) == (theirs, [])


def test_a_copy_of_a_gallery_leaves_its_kept_walks_alone_until_it_takes_its_place(gallery):
    log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    gallery.backup("backup.db")
    log_pass(gallery, made_up_walk(6), "Bert", retention=KEEP)
    with Gallery.open(shutil.copy("backup.db", "copy.db")) as copy:
        copy.remove("Alma")
        log_pass(copy, made_up_walk(7), None, retention=KEEP)
        copy.remove("Bert")
    assert kept_folders() == ["Alma", "Bert", "unknown"]

    gallery.close()
    with Gallery.open(Path("backup.db").replace("people.db")) as restored:
        restored.remove("Bert")
    assert kept_folders() == ["Alma", "unknown"]


def test_a_stale_backup_spares_the_later_walks_of_an_original_that_is_away(gallery):
    log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    gallery.backup("backup.db")
    gallery.close()

    def open_the_backup_alone(change):
        away = Path("people.db").rename("away.db")
        with Gallery.open("backup.db") as backup:
            change(backup)
        return away.rename("people.db")

    with Gallery.open(open_the_backup_alone(Gallery.people)) as original:
        log_pass(original, made_up_walk(6), "Bert", retention=KEEP)
    open_the_backup_alone(Gallery.people)
    assert kept_folders() == ["Alma", "Bert"]
    open_the_backup_alone(lambda backup: backup.remove("Alma"))
    assert kept_folders() == ["Bert"]


@pytest.mark.parametrize("retention", [KEEP, Retention()])
def test_a_backup_that_logs_passes_and_its_original_spare_each_others_later_walks(gallery, retention):
    log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    gallery.backup("backup.db")
    later = log_pass(gallery, made_up_walk(6), "Bert", retention=KEEP)
    gallery.close()
    away = Path("people.db").rename("away.db")
    with Gallery.open("backup.db") as backup:
        own = [log_pass(backup, made_up_walk(seed), None, retention=retention) for seed in (7, 8)]
        backup.retain(retention)
        backup.remove("Alma")
    with Gallery.open(away.rename("people.db")) as original:
        assert original.kept() == [later]
        original.remove("Bert")
    assert kept_folders() == ["unknown"] * 2 * bool(retention.keep)
    with Gallery.open("backup.db") as backup:
        backup.discard(each.id for each in own)
    assert kept_folders() == []


def test_a_gallery_that_is_moved_twice_erases_what_it_kept_in_each_place(gallery):
    gallery.close()
    path = Path("people.db")
    for place in ("second.db", "third.db", "fourth.db"):
        with Gallery.open(path) as moved:
            log_pass(moved, made_up_walk(5), "Alma", retention=KEEP)
        path = path.rename(place)
    with Gallery.open(path) as moved:
        assert len(moved.kept()) == 3
        moved.remove("Alma")
    assert kept_folders() == []


def test_a_gallery_and_its_folder_of_kept_walks_can_be_moved(gallery):
    log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    gallery.close()
    with Gallery.open(Path("people.db").rename("moved.db")) as moved:
        moved.retain(Retention(keep=Path("kept").rename("elsewhere")))
        assert moved.kept_walk(1).source == "clip-5.mp4"
        moved.remove("Alma")
    assert list(Path("elsewhere").iterdir()) == []


def test_a_gallery_that_is_moved_with_its_kept_walks_still_erases_them(gallery):
    log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    gallery.close()
    Path("new").mkdir()
    for each in ("people.db", "kept"):
        shutil.move(each, "new")
    with Gallery.open("new/people.db") as moved:
        assert moved.kept_walk(1).source == "clip-5.mp4"
        moved.remove("Alma")
    assert list(Path("new/kept").iterdir()) == []


def test_the_walks_that_an_older_release_kept_are_taken_over(gallery):
    for seed, folder in enumerate(["named/Alma", "unknown", "named/Other", "unknown"]):
        save_walk(
            made_up_walk(seed + 5), file := Path(f"kept/{date.today()}/{folder}/09-26-5{seed}.000000.npz")
        )
        os.utime(file, (time.time() - seed,) * 2)
        if folder != "unknown":
            owner = sha256(f"{seed:064x} 0.0".encode()).hexdigest()
            write_text(file.with_name(".gaitpipe-enrolled"), owner)
    os.utime(file, (0, 0))
    adopt_old_kept(gallery, Path("kept"), 7)
    assert ([each.subject for each in gallery.kept()], gallery.events()) == ([None, "Alma"], [])
    gallery.remove("Alma")
    assert (kept_folders(), list(Path("kept").rglob("Alma"))) == (["Other", "unknown"], [])


def keep_as_released(seed, name, enrolled, *, days_ago=0):
    """`enrolled` are the seeds of the person's walks in the gallery."""
    save_walk(made_up_walk(seed), file := Path(f"kept/2026-03-14/named/{name}/09-26-5{seed}.000000.npz"))
    hashes = (sha256(f"{each:064x} 0.0".encode()).hexdigest() for each in enrolled)
    write_text(file.with_name(".gaitpipe-enrolled"), "\n".join(hashes))
    os.utime(file, (time.time() - days_ago * DAY,) * 2)


@pytest.mark.parametrize("erased", [False, True])
def test_old_kept_walks_do_not_follow_a_walk_that_was_moved(gallery, erased):
    gallery.move(gallery.add("Alma", made_up_walk(2)), "Bert")
    keep_as_released(5, "Alma", [2, 0])
    keep_as_released(6, "Bert", [1])
    gallery.rename("Bert", "Cleo")
    if erased:
        gallery.remove("Alma")
    adopt_old_kept(gallery, Path("kept"), 7)
    assert sorted(each.subject for each in gallery.kept()) == kept_folders() == ["Alma", "Cleo"][erased:]
    assert list(Path("kept").rglob("Bert")) == []
    assert len(list(Path("kept").rglob("Alma"))) == (not erased)


def test_old_kept_walks_keep_their_day_and_get_no_longer_to_live(gallery, wait):
    keep_as_released(5, "Alma", [0], days_ago=5)
    adopt_old_kept(gallery, Path("kept"), 7)
    assert gallery.kept()[0].time.date() == date.fromtimestamp(time.time() - 5 * DAY)
    wait(3)
    gallery.retain(KEEP)
    assert kept_folders() == []


def test_a_kept_walk_that_cannot_be_deleted_is_reported_and_tried_again(gallery, monkeypatch):
    def refuse(path, **_):
        raise PermissionError(13, "Permission denied", str(path))

    log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    with monkeypatch.context() as broken:
        broken.setattr(Path, "unlink", refuse)
        with pytest.raises(GaitpipeError, match=r"change is made.*\.npz can't be moved or deleted"):
            gallery.remove("Alma")
        with Gallery.open("people.db") as meanwhile:
            assert log_pass(meanwhile, made_up_walk(6), "Bert", retention=KEEP)
    Gallery.open("people.db").close()
    assert kept_folders() == ["Bert"]


def test_a_full_disk_does_not_spare_the_kept_walks_of_somebody_who_is_erased(gallery, monkeypatch):
    def refuse(_):
        raise OSError(28, "No space left on device")

    log_pass(gallery, replace(made_up_walk(5), source="Alma/clip.mp4"), None, retention=KEEP)
    log_pass(gallery, made_up_walk(6), "Alma", retention=KEEP)
    with monkeypatch.context() as broken:
        broken.setattr(os, "fsync", refuse)
        with pytest.raises(GaitpipeError, match=r"change is made.*No space"):
            gallery.remove("Alma")
    assert kept_folders() == ["unknown"]
    gallery.expire()
    assert gallery.kept_walk(1).source == "[removed]/clip.mp4"


def test_a_walk_that_cannot_be_kept_is_not_half_logged(gallery):
    Path("kept").write_text("a file")
    with pytest.raises(GaitpipeError) as refusal:
        log_pass(gallery, made_up_walk(5), None, retention=KEEP)
    assert (refusal.value.code, gallery.events()) == ("not_kept", [])


def test_the_file_of_a_first_pass_that_was_never_logged_is_swept_up(gallery, monkeypatch):
    def write_and_stop(path, data, write=shelf.write):
        write(path, data)
        raise KeyboardInterrupt

    monkeypatch.setattr(shelf, "write", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        log_pass(gallery, made_up_walk(5), "Alma", retention=KEEP)
    gallery.remove("Alma")
    assert list(Path("kept").iterdir()) == []
