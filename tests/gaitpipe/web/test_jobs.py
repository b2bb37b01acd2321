import io
import threading
import zipfile
from dataclasses import replace

import av
import pytest

import gaitpipe
from gaitpipe.gallery import Gallery
from gaitpipe.pipeline import Pipeline
from gaitpipe.walkfile import encode_walk, load_walk
from gaitpipe.web.coverage import Glance, count_outfits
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
    new, again, poor = (clips[name]["walks"][0] for name in files if clips[name]["walks"])

    assert (new["enrolled_as"], new["can_undo"]) == ("Jr.", True)
    assert (again["enrolled_as"], again["can_undo"]) == ("walker-a", False)
    assert (poor["enrolled_as"], poor["left_out"]["code"]) == (None, "poor_quality")
    assert clips["loose.npz"]["refusal"]["code"] == "no_name"
    assert str(gallery.parent) not in clips["Jr./broken.npz"]["refusal"]["message"]
    assert b"-app-" not in gallery.read_bytes(), "walks are credited to the names that the user gave"
    assert "Enrol anyway" in app.get(f"jobs/{job['id']}").text

    app.do("found/enrol", walks=[poor["id"]], name="walker-c")
    app.do("found/undo", walks=[new["id"], again["id"]])
    counts = {name: len(ids) for name, ids in app.people().items()}
    assert ("Jr." in counts, counts["walker-a"], counts["walker-c"]) == (False, 2, 3)
    assert app.get(f"api/jobs/{job['id']}").is_success, "an undo is no erasure, so the results stay"


def test_a_walk_that_is_enrolled_as_another_doesn_t_hold_up_its_group(app, walks, probe):
    files = {"1.npz": next((walks / "people/walker-a").rglob("*.npz")), "2.npz": probe("walker-a")}
    ids = [walk["id"] for walk in walks_of(app.run("sort", files))]
    taken, free = app.do("found/enrol", walks=ids, name="New", agreed=True)
    assert (taken["left_out"]["code"], free["enrolled_as"]) == ("enrolled_as_another", "New")
    assert app.refusal("found/enrol", walks=ids[:1], name="New") == "enrolled_as_another"


def test_identifying_gives_the_library_s_answer_and_a_video(app, gallery):
    clip = SAMPLES / "probes/walker-b.mp4"
    job = app.run("identify", {"b.mp4": clip, "notes.txt": b"hello"})
    (walk,), (expected,) = walks_of(job), gaitpipe.identify(clip, gallery)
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
    zipfile.ZipFile(io.BytesIO(app.get(f"api/walks/{walk_id}/silhouettes.zip").content)).extractall("out")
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
    assert app.refusal(f"jobs/{app.prepare('identify', {})}/start") == "no_files"
    assert app.refusal(f"jobs/{app.prepare('enrol', {'1.npz': probe('walker-a')})}/start") == "no_name"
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


def test_outfits_are_counted_within_one_direction(probe):
    first, second = (Glance.of(load_walk(probe(name))) for name in ("walker-a", "walker-b"))
    assert count_outfits([first, first]) == 1
    assert count_outfits([first, replace(second, direction=first.direction)]) == 2
    assert count_outfits([first, replace(second, direction="away")]) == 1
