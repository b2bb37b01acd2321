import csv
import io
import re
import shutil
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import av
import pytest

import gaitpipe
from gaitpipe.gallery import Gallery
from gaitpipe.identification import Candidate
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.pipeline import Outcome, Pipeline
from gaitpipe.stages.reason import Reason
from gaitpipe.walkfile import decode_walk, encode_walk, load_walk
from gaitpipe.web import service, stored_names
from gaitpipe.web.outfits import WalkSummary, count_outfits, latest_outfit_lacks
from gaitpipe.web.wording import why_unknown
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.web.serving import SAMPLES, files_beside, walks_of


def test_a_new_person_must_have_agreed_however_they_come(app, probe):
    assert app.refusal("jobs", kind="enrol", name="New") == "consent_needed"
    by_folder = app.prepare("enrol", {"New/1.npz": probe("stranger-a")})
    assert app.refusal(f"jobs/{by_folder}/start") == "consent_needed"
    (walk,) = walks_of(app.run("identify", {"1.npz": probe("stranger-a")}))
    assert app.refusal("found/enrol", walks=[walk["id"]], name="New") == "consent_needed"
    assert app.refusal("walks/1/move", name="New") == "consent_needed"
    assert "New" not in app.people()

    app.run("enrol", {"1.npz": probe("walker-a")}, name="walker-a")
    assert len(app.people()["walker-a"]) == 3


def test_someone_erased_while_a_change_waits_is_not_enrolled_again(
    app, gallery, probe, monkeypatch
):
    (walk,) = walks_of(app.run("sort", {"1.npz": probe("stranger-a")}))
    changing = service.Service.changing

    @contextmanager
    def late(*arguments, **options):
        with Gallery.open(gallery) as opened:
            opened.remove("walker-a")
        with changing(*arguments, **options) as opened:
            yield opened

    monkeypatch.setattr(service.Service, "changing", late)
    assert app.refusal("found/enrol", walks=[walk["id"]], name="walker-a") == "consent_needed"
    assert "walker-a" not in app.people()


def test_a_stale_page_is_refused_before_consent_is_asked_for(app):
    response = app.post("api/walks/1/move", json={"name": "New"}, headers={"If-Match": "old"})
    assert response.json()["code"] == "gallery_changed"


def test_a_check_that_crashes_is_not_taken_for_a_clean_one(app, monkeypatch, caplog):
    monkeypatch.setattr(service, "check_gallery", lambda _: 1 / 0)
    wait_until(lambda: "could not be checked" in app.get("").text)
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("holder", ["walks", "events", "found"])
def test_there_are_no_pictures_of_a_walk_that_is_not_there(app, holder):
    for walk_id in ("0", "x", "9" * 20, "9" * 5000):
        assert app.get(f"api/{holder}/{walk_id}/silhouettes.jpg").status_code == 404


def test_enrolling_folders_says_what_became_of_each_clip(app, gallery, walks, probe):
    files = {
        "Jr./1.npz": probe("stranger-a"),
        "Jr./broken.npz": b"not a walk",
        "loose.npz": probe("walker-b"),
        "walker-a/again.npz": next((walks / "people/walker-a").rglob("*.npz")),
        "walker-c/poor.npz": encode_walk(replace(load_walk(probe("walker-c")), quality=0.1)),
    }
    job = app.run("enrol", files, agreed=True)
    clips = {clip["source"]: clip for clip in job["clips"]}
    (new,) = clips["Jr./1.npz"]["walks"]
    (again,) = clips["walker-a/again.npz"]["walks"]
    (poor,) = clips["walker-c/poor.npz"]["walks"]

    assert (new["enrolled_as"], new["can_undo"]) == ("Jr.", True)
    assert (again["enrolled_as"], again["can_undo"]) == ("walker-a", False)
    assert (poor["enrolled_as"], poor["left_out"]["code"]) == (None, "poor_quality")
    assert clips["loose.npz"]["refusal"]["code"] == "no_name"
    assert str(gallery.parent) not in clips["Jr./broken.npz"]["refusal"]["message"]
    assert b"-app-" not in gallery.read_bytes(), (
        "walks are credited to the names that the user gave"
    )
    assert "Enrol anyway" in app.get(f"jobs/{job['id']}").text

    app.do("found/enrol", walks=[poor["id"]], name="walker-c")
    app.do("found/undo", walks=[new["id"], again["id"]])
    counts = {name: len(ids) for name, ids in app.people().items()}
    assert "Jr." not in counts
    assert (counts["walker-a"], counts["walker-c"]) == (2, 3)
    assert app.get(f"api/jobs/{job['id']}").is_success, "an undo is no erasure, so the results stay"


@pytest.mark.parametrize("name", ["Jr.", 'Bo "B" Lee', "Con"])
def test_a_folder_that_windows_would_rename_or_refuse_names_its_person(
    app, gallery, probe, monkeypatch, name
):
    monkeypatch.setattr(stored_names, "ON_WINDOWS", True)
    source = f"{name}/at 12:30?.npz"
    job = app.prepare("enrol", {source: probe("stranger-a")}, agreed=True)
    (stored,) = gallery.parent.glob("*-app-*/**/*.npz")
    for part in (stored.parent.name, stored.name):
        assert not re.search(r'[:"?]|\.$|^Con$', part)

    app.do(f"jobs/{job}/start")
    (walk,) = walks_of(app.finished(job))
    assert (walk["file"], walk["enrolled_as"]) == (source, name)

    app.prepare("enrol", {f"{name}/more.npz": probe("stranger-a")})
    app.do("people/erase", names=[name])
    assert not files_beside(gallery)


def test_names_that_hold_windows_stand_ins_stay_as_given_and_apart(app, gallery, monkeypatch):
    """A Mac or Cygwin puts these same private-use characters into the names on a Windows disk."""
    monkeypatch.setattr(stored_names, "ON_WINDOWS", True)
    names = ["Jr.", "Jr\uf02e", "Jr\uf000\uf02e", "Jr\uf000.", "\uf02e\uf02e", "a\uf02fb"]
    sources = [f"{name}/1.mp4" for name in names]
    job = app.prepare("identify", dict.fromkeys(sources, b"no video"))
    assert len(files_beside(gallery)) == len(sources)

    app.do(f"jobs/{job}/cancel")
    assert sorted(clip["source"] for clip in app.finished(job)["clips"]) == sorted(sources)


@pytest.mark.parametrize("name", ["nul.mp4", "COM\u00b9", "CONIN$", "conout$.mp4"])
def test_no_upload_is_stored_under_the_name_of_a_windows_device(monkeypatch, name):
    monkeypatch.setattr(stored_names, "ON_WINDOWS", True)
    stored = stored_names.stored_name(name)
    assert stored != name
    assert stored_names.given_name(stored) == name


def test_a_walk_that_is_enrolled_as_another_doesn_t_hold_up_its_group(app, walks, probe):
    files = {"1.npz": next((walks / "people/walker-a").rglob("*.npz")), "2.npz": probe("walker-a")}
    ids = [walk["id"] for walk in walks_of(app.run("sort", files))]
    taken, free = app.do("found/enrol", walks=ids, name="New", agreed=True)
    assert (taken["enrolled_as"], free["enrolled_as"]) == ("walker-a", "New")
    assert app.refusal("found/enrol", walks=ids[:1], name="New") == "enrolled_as_another"


def test_identifying_gives_the_library_s_answer_and_a_video(app, gallery):
    clip = SAMPLES / "probes/walker-b.mp4"
    job = app.run("identify", {"b.mp4": clip, "notes.txt": b"hello"})
    (walk,) = walks_of(job)
    (expected,) = gaitpipe.identify(clip, gallery)
    assert walk["answer"]["subject"] == expected.subject == "walker-b"
    assert walk["answer"]["candidates"] == expected.record()["candidates"]
    assert job["clips"][1]["refusal"]["code"] == "unreadable"
    with av.open(io.BytesIO(app.get(f"api/found/{walk['id']}/video.mp4").content)) as video:
        assert video.duration / av.time_base == pytest.approx(walk["end"] - walk["start"], abs=0.8)

    with Gallery.open(gallery) as opened:
        opened.rename("walker-b", "B")
    assert walks_of(app.finished(job["id"]))[0]["answer"]["subject"] == "B"


def test_an_exported_zip_gives_the_same_name(app, gallery, tmp_path):
    walk_id = app.people()["walker-c"][0]
    download = app.get(f"api/walks/{walk_id}/silhouettes.zip")
    zipfile.ZipFile(io.BytesIO(download.content)).extractall("out")
    with Gallery.open(gallery) as opened:
        assert len(list(tmp_path.glob("out/**/[0-9]*.png"))) == len(opened.walk(walk_id).masks)
    assert [result.subject for result in gaitpipe.identify("out", gallery)] == ["walker-c"]
    assert not files_beside(gallery)


def test_work_shows_progress_and_stops_in_the_middle_of_a_clip(app, gallery, monkeypatch):
    def endless(pipeline, path):
        while True:
            pipeline.on_frame(75.0)
            threading.Event().wait(0.01)

    monkeypatch.setattr(Pipeline, "run", endless)
    job = app.prepare("sort", {"long.mp4": b"footage"})
    app.do(f"jobs/{job}/start")
    wait_until(lambda: "1:15 of the clip" in app.get(f"jobs/{job}").text)
    assert app.refusal(f"jobs/{job}/start") == "started"
    app.do(f"jobs/{job}/cancel")
    assert app.finished(job)["state"] == "cancelled"
    assert not files_beside(gallery)


def test_failures_are_explained(app, gallery, probe):
    empty = app.prepare("identify", {})
    assert app.refusal(f"jobs/{empty}/start") == "no_files"
    nameless = app.prepare("enrol", {"1.npz": probe("walker-a")})
    assert app.refusal(f"jobs/{nameless}/start") == "no_name"
    assert app.refusal("jobs", kind="dance") == "bad_request"
    assert app.refusal("people/rename", name="walker-a", new_name="walker-b") == "name_taken"
    assert app.refusal("people/erase", names=["walker-a", "nobody"]) == "no_such_person"
    assert "walker-a" in app.people()

    app.do("people/erase", names=list(app.people()))
    job = app.run("identify", {"1.npz": probe("walker-a")})
    assert job["state"] == "failed"
    assert job["error"]["message"] in app.get(f"jobs/{job['id']}").text

    gallery.unlink()
    assert "does not exist" in app.get("", headers={"Accept": "text/html"}).text


def summary_of(file):
    walk = load_walk(file)
    return WalkSummary(walk.direction, evidence_of(walk))


def test_outfits_are_counted_within_one_direction(probe):
    first, second = (summary_of(probe(name)) for name in ("walker-a", "walker-b"))
    assert count_outfits([first, first]) == 1
    assert count_outfits([first, second._replace(direction=first.direction)]) == 2
    assert count_outfits([first, second._replace(direction="away")]) == 1


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@dataclass
class Hold:
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)


@pytest.fixture
def hold(monkeypatch):
    """Files called held.mp4 give the walk that they hold, but only once `released` is set."""
    hold = Hold()
    run = Pipeline.run

    def held(pipeline, path):
        if path.name != "held.mp4":
            return run(pipeline, path)
        walk = decode_walk(io.BytesIO(path.read_bytes()), name="held", remedy="")
        hold.reached.set()
        hold.released.wait(120)
        return Outcome(str(path), (walk,))

    monkeypatch.setattr(Pipeline, "run", held)
    yield hold
    hold.released.set()


def test_results_follow_the_gallery(app, probe):
    stranger = load_walk(probe("stranger-a"))
    files = {
        "1.npz": probe("stranger-a"),
        "2.npz": encode_walk(replace(stranger, digest="another clip")),
    }
    first, later = (app.run("identify", {name: file}) for name, file in files.items())

    def subject(job):
        (walk,) = walks_of(app.finished(job["id"]))
        return walk["answer"]["subject"]

    def page(job):
        return app.get(f"jobs/{job['id']}").text

    chosen = [walks_of(first)[0]["id"]]
    app.do("found/enrol", walks=chosen, name="New", agreed=True)
    assert subject(later) == "New"
    assert "1 of 1 walk named" in page(first)
    app.do("found/undo", walks=chosen)
    for job in (first, later):
        assert subject(job) is None
        assert "New" not in page(job)


def test_an_unknown_walk_is_told_of_clothes_and_of_the_direction_that_an_outfit_lacks(probe):
    message = why_unknown(
        Reason("stranger", ""), [Candidate("Ann", 1), Candidate("Bo", 0)], other_way=True
    )
    assert "other clothes" in message
    assert "Ann's latest outfit seems enrolled only going another way" in message

    old, new = (summary_of(probe(name)) for name in ("walker-a", "walker-b"))
    walks = [
        old._replace(direction="left"),
        old._replace(direction="right"),
        new._replace(direction="left"),
    ]
    assert latest_outfit_lacks("right", walks)
    assert not latest_outfit_lacks("left", walks)
    assert not latest_outfit_lacks("left", walks[:2])


def test_discarding_takes_back_an_enrolment_from_here_but_no_other(app, walks, probe):
    files = {"1.npz": next((walks / "people/walker-a").rglob("*.npz")), "2.npz": probe("walker-a")}
    job = app.run("sort", files)
    old, new = (walk["id"] for walk in walks_of(job))
    app.do("found/group", walks=[old, new])
    assert "1 of these 2 walks enrolled" in app.get(f"jobs/{job['id']}").text
    app.do("found/enrol", walks=[new], name="WALKER-A")
    assert len(app.people()["walker-a"]) == 3
    app.do("found/discard", walks=[old, new])
    assert len(app.people()["walker-a"]) == 2
    assert not app.finished(job["id"])["clips"]


def test_every_file_has_a_line(app, probe):
    files = {
        "a/walk.lrv": SAMPLES / "probes/walker-a.mp4",
        "a/photo.jpg": b"picture",
        "a/1.npz": probe("walker-b"),
        "b/notes": b"text",
        "c/": b"",
    }
    job = app.run("enrol", files, agreed=True)
    codes = {clip["source"]: clip["refusal"] and clip["refusal"]["code"] for clip in job["clips"]}
    assert codes == {
        "a/walk.lrv": None,
        "a/1.npz": None,
        "a/photo.jpg": "lone_picture",
        "b/notes": "unreadable",
        "c": "empty_folder",
    }
    page = app.get(f"jobs/{job['id']}").text
    assert [f"Nothing was enrolled for {name}." in page for name in "abc"] == [False, True, True]


def test_a_cancelled_job_says_what_was_saved_and_what_was_not_reached(app, probe, hold):
    files = {
        "a/1.npz": probe("walker-a"),
        "b/1.npz": probe("walker-b"),
        "b/held.mp4": probe("walker-c"),
    }
    job = app.prepare("enrol", files | {"c/1.npz": probe("walker-d")}, agreed=True)
    app.do(f"jobs/{job}/start")
    assert hold.reached.wait(120)
    app.do(f"jobs/{job}/cancel")
    hold.released.set()
    assert app.finished(job)["state"] == "cancelled"
    codes = {
        row["source"]: row["code"] for row in rows(app.get(f"api/jobs/{job}/results.csv").text)
    }
    assert codes.pop("b/held.mp4") == "not_reached"
    assert codes == {"a/1.npz": "", "b/1.npz": "not_enrolled", "c/1.npz": "not_reached"}
    assert "1 new walk enrolled" in app.get(f"jobs/{job}").text


@pytest.mark.parametrize("kind", ["identify", "sort", "enrol"])
def test_results_download_as_the_command_line_s_csv(app, cli, gallery, probe, tmp_path, kind):
    files = {"1.npz": probe("walker-a"), "2.npz": probe("stranger-a")}
    for name, file in files.items():
        shutil.copy(file, name)
    copy = shutil.copy(gallery, tmp_path / "copy.db")
    command = {
        "identify": ["identify", "--gallery", copy],
        "sort": ["group", "--out", "groups"],
        "enrol": ["enroll", "--gallery", copy, "--name", "walker-a"],
    }[kind]
    job = app.run(kind, files, name="walker-a" if kind == "enrol" else None)
    expected = rows(cli(*command, *files, "--csv").out)
    if kind == "sort":
        expected = [row | {"file": "", "name": ""} for row in expected]
    assert len(expected) == 2
    assert rows(app.get(f"api/jobs/{job['id']}/results.csv").text) == expected


def test_several_folders_are_one_person_s_only_if_the_user_says_so(app, probe):
    files = {"in/a/1.npz": probe("walker-a"), "in/b/1.npz": probe("walker-b")}
    job = app.prepare("enrol", files, name="walker-a")
    assert app.refusal(f"jobs/{job}/start") == "several_folders"
    app.do(f"jobs/{job}/start", one_person=True)
    assert app.finished(job)["state"] == "done"


@pytest.mark.parametrize("moment", ["while sending", "while reading"])
@pytest.mark.parametrize("options", [{"name": "walker-a"}, {}])
def test_a_person_renamed_during_their_enrolment_stays_one_person(
    app, probe, hold, moment, options
):
    job = app.prepare("enrol", {"walker-a/held.mp4": probe("walker-a")}, **options)
    if moment == "while reading":
        app.do(f"jobs/{job}/start")
        assert hold.reached.wait(120)
    app.do("people/rename", name="walker-a", new_name="A")
    if moment == "while sending":
        app.do(f"jobs/{job}/start")
    hold.released.set()
    (walk,) = walks_of(app.finished(job))
    assert (walk["enrolled_as"], walk["meant_for"], walk["can_undo"]) == ("A", "A", True)
    assert "walker-a" not in app.people()


def test_erasing_a_person_spares_other_people_s_jobs_and_results(app, gallery, probe, hold):
    shown = app.run("identify", {f"{name}.npz": probe(name) for name in ("walker-a", "walker-b")})
    files = {"c/held.mp4": probe("stranger-a"), "walker-a/theirs.npz": probe("walker-a")}
    job = app.prepare("enrol", files, agreed=True)
    app.do(f"jobs/{job}/start")
    assert hold.reached.wait(120)

    app.do("people/erase", names=["walker-a"])
    assert files_beside(gallery) == ["held.mp4"]
    hold.released.set()
    assert [walk["enrolled_as"] for walk in walks_of(app.finished(job))] == ["c"]
    still_shown = walks_of(app.finished(shown["id"]))
    assert [walk["answer"]["subject"] for walk in still_shown] == ["walker-b"]
    assert "walker-a" not in app.get("api/jobs").text + app.get("api/people").text


def test_clips_that_arrive_after_an_erasure_don_t_bring_the_person_back(app, probe):
    job = app.prepare(
        "enrol", {"walker-a/1.npz": probe("walker-a"), "walker-b/1.npz": probe("walker-b")}
    )
    app.do("people/erase", names=["walker-a"])
    app.send_file(job, "walker-a/2.npz", probe("walker-a").read_bytes())
    app.do(f"jobs/{job}/start")
    assert [clip["source"] for clip in app.finished(job)["clips"]] == ["walker-b/1.npz"]
    assert "walker-a" not in app.people()


def test_a_replaced_gallery_is_noticed_and_a_stale_page_changes_nothing(
    app, gallery, probe, tmp_path
):
    job = app.run("identify", {"1.npz": probe("walker-a")})
    seen = app.get("api/revision").json()
    with Gallery.create_or_open(tmp_path / "other.db") as other:
        other.add("Other", load_walk(probe("stranger-a")))
    (tmp_path / "other.db").replace(gallery)

    for token in (seen["identity"], seen["revision"]):
        response = app.delete("api/walks/1", headers={"If-Match": token})
        assert response.json()["code"] == "gallery_changed"
    assert app.people() == {"Other": [1]}
    assert "walker-a" not in str(walks_of(app.finished(job["id"]))[0]["answer"])


def test_uploads_too_deep_or_long_are_refused(app, gallery):
    job = app.prepare("identify", {})
    for path in ("a/" * 1100 + "1.mp4", "a" * 300):
        assert app.send_file(job, path, b"x").json()["code"] == "bad_path"
    assert not list(gallery.parent.glob("*-app-*/*/"))


def test_a_zip_is_named_after_its_clip(app, probe):
    file = encode_walk(replace(load_walk(probe("walker-a")), source="王.mp4"))
    (walk,) = walks_of(app.run("sort", {"1.npz": file}))
    disposition = app.get(f"api/found/{walk['id']}/silhouettes.zip").headers["content-disposition"]
    assert unquote(disposition).endswith(f"王-{walk['start']:.0f}s.zip")
