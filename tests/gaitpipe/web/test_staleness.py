"""Every action is refused if what it touches is no longer as it was seen."""

import re

import pytest

from gaitpipe.web import jobs
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.web.serving import files_beside, walks_of

PAGE = {"Accept": "text/html"}


def marks_on(app, page):
    return " ".join(re.findall(r'data-marks="([^"]*)"', app.get(page).text)).split()


def page_of(app, name):
    ids = {person["name"]: person["id"] for person in app.get("api/people").json()}
    return f"person/{ids[name]}"


@pytest.fixture
def sorted_job(app, probe):
    """A finished Sort of two people's walks, each in a group, and those walks' ids."""
    job = app.run("sort", {"1.npz": probe("stranger-a"), "2.npz": probe("walker-b")})
    ids = [walk["id"] for walk in walks_of(job)]
    for each in ids:
        app.do("found/group", walks=[each])
    return f"jobs/{job['id']}", ids


@pytest.mark.parametrize(
    ("path", "more"), [("events/visitor", {}), ("events/confirm", {"name": "walker-a"})]
)
def test_an_event_that_was_answered_elsewhere_holds_up_only_actions_on_it(app, unknown, path, more):
    named, other = unknown("walker-b", "stranger-a")
    seen = marks_on(app, "review")
    app.do("events/confirm", events=[named], name="walker-b")
    assert app.refusal(path, events=[other, named], seen=seen, **more) == "gallery_changed"
    events = app.get("api/live").json()["events"]
    assert [event["subject"] for event in events] == ["walker-b", None]
    app.do(path, events=[other], seen=seen, **more)
    assert app.refusal(path, events=[other], seen=seen, **more) == "gallery_changed"


def test_a_name_that_has_passed_to_somebody_else_is_refused(app, unknown):
    events = unknown("walker-b")
    seen = marks_on(app, "review")
    app.do("people/rename", name="walker-b", new_name="B")
    app.do("people/rename", name="walker-c", new_name="walker-b")
    code = app.refusal("events/confirm", events=events, name="walker-b", seen=seen)
    assert code == "gallery_changed"
    assert app.refusal("jobs", kind="enrol", name="walker-b", seen=seen) == "gallery_changed"


def test_a_person_who_has_gained_a_walk_is_not_erased_merged_or_moved_unseen(app):
    walk = app.people()["walker-a"][0]
    seen = marks_on(app, page_of(app, "walker-a"))
    app.do(f"walks/{app.people()['walker-b'][0]}/move", name="walker-a")
    assert app.refusal("people/erase", names=["walker-a"], seen=seen) == "gallery_changed"
    code = app.refusal("people/merge", name="walker-a", into="walker-c", seen=seen)
    assert code == "gallery_changed"
    assert app.refusal(f"walks/{walk}/move", name="walker-c", seen=seen) == "gallery_changed"
    assert app.request("DELETE", f"api/walks/{walk}", json={"seen": seen}).status_code == 412

    (person,) = (each for each in app.get("api/people").json() if each["name"] == "walker-a")
    seen = [each["mark"] for each in [person, *person["walks"]]]
    app.do("people/erase", names=["walker-a"], seen=seen)


def test_a_found_walk_that_has_changed_its_group_or_its_name_is_refused(app, sorted_job):
    page, (first, second) = sorted_job
    seen = marks_on(app, page)
    app.do("found/group", walks=[first])
    assert app.refusal("found/group", walks=[second], group=3, seen=seen) == "gallery_changed"
    app.do("found/enrol", walks=[second], name="walker-b", seen=seen)
    assert app.refusal("found/discard", walks=[second], seen=seen) == "gallery_changed"


def test_undoing_an_enrolment_spares_a_walk_that_was_moved_but_follows_a_merge(app, probe):
    job = app.run(
        "enrol", {"1.npz": probe("walker-a"), "2.npz": probe("walker-b")}, name="N", agreed=True
    )
    moved, merged = walks_of(job)
    app.do(f"walks/{moved['walk_id']}/move", name="walker-a")
    app.do("people/merge", name="N", into="walker-b")
    app.do("found/undo", walks=[moved["id"], merged["id"]])
    assert moved["walk_id"] in app.people()["walker-a"]
    assert len(app.people()["walker-b"]) == 2


def test_groups_that_are_two_people_are_not_joined_and_the_csv_names_them(app, sorted_job):
    page, (first, second) = sorted_job
    app.do("found/enrol", walks=[first], name="New", agreed=True)
    app.do("found/enrol", walks=[second], name="walker-b")
    assert app.refusal("found/group", walks=[second], group=1) == "enrolled_as_another"
    lines = app.get(f"api/{page}/results.csv").text.splitlines()
    assert [line.rpartition(",")[2] for line in lines] == ["name", "New", "walker-b"]
    app.do("people/merge", name="New", into="walker-b")
    app.do("found/group", walks=[second], group=1)


def test_an_upload_that_is_never_started_is_deleted(app, gallery, monkeypatch):
    app.prepare("identify", {"left.mp4": b"footage"})
    assert files_beside(gallery)
    monkeypatch.setattr(jobs, "UPLOAD_LIFETIME", 0)
    wait_until(lambda: not files_beside(gallery))


def test_refusals_show_no_path_and_no_validator_s_words(app, gallery):
    refusal = app.post(
        "api/people/rename", json={"name": "walker-a", "new_name": "walker-b"}
    ).json()
    assert refusal["message"].startswith("The gallery already has")
    for address, headers in [("review?day=nonsense", PAGE), ("api/review?day=nonsense", {})]:
        answer = app.get(address, headers=headers)
        assert answer.status_code == 422
        assert "2026-03-14" in answer.text
        assert "Input" not in answer.text
