from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery, Retention
from tests.gaitpipe.fakes import answer, assert_same_walk, clock_off_by, log_pass, made_up_walk

KEEP = Retention(keep_days=7)


def test_an_event_comes_back_as_it_was_logged(gallery):
    walk = made_up_walk(5, recorded="2026-03-14T09:26:53+01:00")
    record = answer(walk, None, ["Alma", "Bert"]) | {"movement": "left", "votes": {"head": "Bert"}}
    gallery.log.add(record, walk, camera="door")
    with Gallery.open("people.db") as later:
        (event,) = later.log.events(datetime.fromisoformat(walk.time).astimezone().date())
        assert later.log.events(date.today()) == later.log.events(date.min) == []
        assert later.log.days() == [event.time.date()]
    assert event.record() == record | {"camera": "door", "kept": None, "confirmed": False}
    assert (event.time, event.dated) == (datetime.fromisoformat(walk.time), True)


def test_an_undated_event_is_listed_when_it_was_logged_and_says_so(gallery):
    event = log_pass(gallery, made_up_walk(5), "Alma")
    assert gallery.log.events(event.time.date()) == [event]
    assert (event.dated, event.record()["time"]) == (False, None)
    assert gallery.log.last_seen() == {gallery.person("Alma").id: event}


def test_a_walk_is_kept_whole_in_the_gallery_and_nowhere_else(gallery):
    event = log_pass(gallery, made_up_walk(5), None, retention=KEEP, picture=b"jpeg")
    assert_same_walk(gallery.log.kept_walk(event.id), made_up_walk(5))
    assert gallery.log.kept_walk(event.id).source == "clip-5.mp4"
    assert gallery.log.kept_picture(event.id) == b"jpeg"
    kept_for = datetime.fromisoformat(event.record()["kept"]) - event.time
    assert round(kept_for / timedelta(days=1)) == 7
    assert list(Path().iterdir()) == [Path("people.db")]


def test_by_default_nothing_of_a_strangers_walk_is_stored(gallery):
    size = Path("people.db").stat().st_size
    log_pass(gallery, made_up_walk(5, frames=500), None)
    assert Path("people.db").stat().st_size == size
    assert list(Path().iterdir()) == [Path("people.db")]


def test_names_in_other_peoples_events_follow_the_gallery(gallery):
    event = log_pass(gallery, made_up_walk(5), None)

    def candidates():
        return gallery.log.event(event.id).record()["candidates"]

    gallery.rename("Alma", "Cleo")
    assert candidates()[0]["subject"] == "Cleo"
    gallery.merge("Cleo", "Bert")
    assert candidates() == [{"subject": "Bert", "score": 1, "chance": None}]
    gallery.remove("Bert")
    assert candidates() == []


@pytest.mark.parametrize("retention", [KEEP, Retention(0)])
def test_a_walk_is_not_logged_under_a_name_that_has_changed_hands_since_it_was_identified(
    gallery, retention
):
    revision = gallery.revision
    gallery.remove("Bert")
    gallery.add("Bert", made_up_walk(2))
    with pytest.raises(GaitpipeError, match="has changed"):
        log_pass(gallery, made_up_walk(6), "Bert", revision=revision, retention=retention)
    assert (gallery.log.events(), gallery.log.kept()) == ([], [])


def test_without_a_log_walks_are_still_kept_and_erased(gallery):
    before = Path("people.db").read_bytes()
    assert log_pass(gallery, made_up_walk(5), "Alma", retention=Retention(0)) is None
    assert Path("people.db").read_bytes() == before
    event = log_pass(gallery, made_up_walk(6), "Alma", retention=Retention(0, 7))
    gallery.expire()
    assert (gallery.log.events(), gallery.log.days(), gallery.log.kept()) == ([], [], [event])
    gallery.remove("Alma")
    assert gallery.log.kept() == []


def test_a_new_retention_reaches_only_its_own_cameras(gallery):
    for camera in ("door", "door/left", "doorway"):
        log_pass(gallery, made_up_walk(5), None, camera=camera, retention=KEEP)
    gallery.log.retain(Retention(keep_days=0), ["door"])
    assert [event.camera for event in gallery.log.kept()] == ["doorway"]
    assert len(gallery.log.events()) == 3
    with clock_off_by(0.5):
        gallery.log.retain(Retention(0.25), ["door"])
        assert [each.camera for each in gallery.log.events()] == ["doorway"]


def test_erasing_a_namesake_leaves_a_camera_its_name_and_its_retention(gallery):
    gallery.add("Hall", made_up_walk(2))
    for camera in ("hall", "/srv/hall", "/srv/hall/left"):
        log_pass(gallery, made_up_walk(5), None, camera=camera)
    gallery.remove("Hall")
    cameras = [event.camera for event in gallery.log.events()]
    assert cameras == ["hall", "/srv/[removed]", "/srv/[removed]/left"]
    gallery.log.retain(Retention(0), ["hall", "/srv/hall"])
    assert gallery.log.events() == []


@pytest.mark.parametrize("days", [-1, float("nan")])
@pytest.mark.parametrize("kind", ["log_days", "keep_days"])
def test_impossible_retentions_are_refused(kind, days):
    with pytest.raises(GaitpipeError, match="days"):
        Retention(**{kind: days})


def test_confirming_deciding_and_discarding_can_be_undone(gallery):
    walk = made_up_walk(5)
    before = log_pass(gallery, walk, None, retention=KEEP, picture=b"jpeg")
    gallery.log.decide(before.id, answer(walk, "Bert", ["Bert"]))
    assert gallery.log.event(before.id).subject == "Bert"
    gallery.log.confirm([before.id], "alma")
    gallery.log.decide(before.id, answer(walk, "Bert", ["Bert"]))
    record = gallery.log.event(before.id).record()
    assert [record[key] for key in ("subject", "decision", "confirmed")] == ["Alma", "match", True]
    with gallery.transaction():
        gallery.log.confirm([before.id], None)
        gallery.log.discard([before.id])
    assert gallery.log.event(before.id).code == "visitor"
    assert b"jpeg" not in Path("people.db").read_bytes()
    gallery.log.restore(before, walk, b"jpeg")
    assert (gallery.log.kept(), gallery.log.kept_picture(before.id)) == ([before], b"jpeg")


def test_a_change_that_fails_discards_nothing(gallery):
    event = log_pass(gallery, made_up_walk(5), None, retention=KEEP)

    def change():
        with gallery.transaction():
            gallery.log.discard([event.id])
            gallery.add("Alma", made_up_walk(1))

    with pytest.raises(GaitpipeError, match="already enrolled"):
        change()
    assert gallery.log.kept() == [event]


def test_an_unknown_walk_that_was_enrolled_since_is_erased_with_its_person(gallery):
    theirs, other = (log_pass(gallery, made_up_walk(seed), None, retention=KEEP) for seed in (5, 6))
    gallery.add("Cleo", gallery.log.kept_walk(theirs.id))
    gallery.remove("Cleo")
    assert gallery.log.events() == [other]


def test_an_event_of_a_walk_that_was_enrolled_before_is_erased_with_it(gallery):
    log_pass(gallery, made_up_walk(0), None)
    gallery.remove("Alma")
    assert gallery.log.events() == []


def test_two_people_in_view_from_a_clips_first_frame_keep_their_own_events(gallery):
    one, two = (made_up_walk(seed, digest="one clip") for seed in (5, 6))
    moved, other = (log_pass(gallery, walk, None, retention=KEEP) for walk in (one, two))
    gallery.move(gallery.add("Alma", one), "Cleo")
    assert [gallery.log.event(moved.id).subject, gallery.log.event(other.id)] == ["Cleo", other]
    gallery.remove("Cleo")
    assert gallery.log.events() == [other]


def test_an_erased_name_leaves_the_paths_of_other_kept_walks(gallery):
    event = log_pass(gallery, made_up_walk(5, source="Alma/clip.mp4"), None, retention=KEEP)
    gallery.remove("Alma")
    assert gallery.log.kept_walk(event.id).source == "[removed]/clip.mp4"
