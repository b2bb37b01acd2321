import csv
import io
import shutil
from datetime import date

from gaitpipe.gallery import Gallery
from gaitpipe.usecases.review import Review
from gaitpipe.usecases.watch import Watching
from tests.gaitpipe.fakes import clock_off_by, wait_until
from tests.gaitpipe.passes import JPEG, log_passes
from tests.gaitpipe.web.serving import SAMPLES, files_beside


def events(app):
    return app.get("api/live").json()["events"]


def test_the_log_follows_the_gallery_and_keeps_nothing_of_strangers(start_app, gallery, tmp_path):
    (tmp_path / "door").mkdir()
    app = start_app(watching=Watching(sources=[str(tmp_path / "door")]))
    for name in ("stranger-a", "walker-a"):
        shutil.copyfile(SAMPLES / f"probes/{name}.mp4", tmp_path / f"door/{name}.mp4")
    wait_until(lambda: len(events(app)) == 2)
    assert {event["subject"]: event["has_walk"] for event in events(app)} == {
        None: False,
        "walker-a": False,
    }
    assert not files_beside(gallery)

    app.do("people/rename", name="walker-a", new_name="=1+1")
    rows = csv.DictReader(app.get("api/live/log.csv").content.decode("utf-8-sig").splitlines())
    assert {row["subject"] for row in rows} == {"", "'=1+1"}

    with Gallery.open(gallery) as opened:
        opened.remove("=1+1")
    assert [event["subject"] for event in events(app)] == [None]


def test_the_review_says_how_many_walks_it_has_yet_to_compare(app, unknown, monkeypatch):
    def has_shown(text):
        return wait_until(lambda: text in app.get("review").text)

    with monkeypatch.context() as patch:
        patch.setattr(Review, "prepare", lambda review, gallery: 70)
        unknown("stranger-a")
        assert has_shown("Comparing the kept walks: 70 to go.")
    assert has_shown("1 unknown walk")


def test_a_suggestion_is_a_name_only_once_it_is_confirmed(app, gallery, probe, tmp_path):
    (event,) = log_passes(gallery, [probe("stranger-a")])
    (group,) = app.get("api/review").json()["groups"]
    name = group["suggestions"][0]
    assert f"Is this {name}?" in app.get("review").text
    assert name not in app.get("api/live").text
    assert events(app)[0]["why"] in app.get("live").text
    assert app.get(f"api/events/{event.id}/scene.jpg").content == JPEG

    assert app.refusal("events/confirm", events=[event.id], name="New") == "consent_needed"
    change = app.do("events/confirm", events=[event.id], name=name.upper())
    assert (change["subject"], change["taught"]) == (name, 1)
    (row,) = csv.DictReader(io.StringIO(app.get("api/live/log.csv").content.decode("utf-8-sig")))
    assert (row["subject"], row["confirmed"], row["code"]) == (name, "True", "")
    assert not app.get("api/review").json()["groups"]

    app.do("events/undo", change=change["id"])
    assert [(each["subject"], each["confirmed"]) for each in events(app)] == [(None, False)]
    assert app.refusal("events/undo", change=change["id"]) == "no_such_change"


def test_a_visitor_s_walk_and_picture_can_no_longer_be_fetched(app, gallery, probe, tmp_path):
    (event,) = log_passes(gallery, [probe("stranger-a")])
    paths = [
        f"api/events/{event.id}/{name}"
        for name in ("scene.jpg", "silhouettes.jpg", "silhouettes.zip")
    ]
    assert {app.get(path).status_code for path in paths} == {200}
    app.do("events/visitor", events=[event.id])
    assert {app.get(path).status_code for path in paths} == {404}
    assert "Visitor" in app.get("live").text


def test_the_review_opens_on_the_latest_day_that_needs_it(app, gallery, probe, tmp_path):
    log_passes(gallery, [probe("stranger-a")], day=date(2026, 3, 4))
    assert app.get("api/review").json()["day"] == "2026-03-04"
    assert "Wed 4 Mar 2026" in app.get("live").text


def test_a_leap_of_the_clock_is_told_wherever_the_log_is_shown(app, unknown):
    unknown("stranger-a")
    assert app.get("api/live").json()["clock"] is None
    with clock_off_by(30):
        assert "clock" in app.get("api/live").json()["clock"]["message"]
        assert all('id="clock"' in app.get(page).text for page in ("live", "review"))
