"""An erased person leaves every page, result and download, and takes nobody else's along."""

import gc
import io
import os
import time
import weakref
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from gaitpipe.identification import Identifier
from gaitpipe.inputs import Clip
from gaitpipe.pipeline import Outcome
from gaitpipe.usecases.watch import Watching
from gaitpipe.walkfile import decode_walk, encode_walk, load_walk
from gaitpipe.web import jobs
from gaitpipe.web.job_results import ClipResult
from gaitpipe.web.snapshot import Erasure
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.web.serving import SAMPLES, files_beside, walks_of


def everything_about(app, job):
    paths = ["identify", "sort", "enrol", "api/jobs", f"jobs/{job}", f"api/jobs/{job}/results.csv"]
    return "".join(app.get(path).text for path in paths).casefold()


@pytest.mark.parametrize("moment", ["before it starts", "when it is done"])
def test_a_name_leaves_the_paths_and_takes_the_clips_that_show_nobody_else(
    app, gallery, probe, moment
):
    app.do("people/rename", name="walker-a", new_name="Zoë Lee")
    files = {
        "zoë_lee/in a coat.mp4": SAMPLES / "probes/stranger-a.mp4",
        "zoë_lee/broken.mp4": b"no video",
        "with Zoë Lee.npz": encode_walk(
            replace(load_walk(probe("walker-b")), source="Zoë Lee too.mp4")
        ),
        "stranger.npz": probe("stranger-a"),
    }
    job = app.prepare("identify", files)
    if moment == "when it is done":
        app.do(f"jobs/{job}/start")
        assert len(app.finished(job)["clips"]) == 4
        assert len(files_beside(gallery)) == 1
    app.do("people/rename", name="Zoë Lee", new_name="Z")
    app.do("people/erase", names=["Z"])
    if moment == "before it starts":
        app.do(f"jobs/{job}/start")

    left = app.finished(job)
    assert [clip["source"] for clip in left["clips"]] == ["stranger.npz", "with [removed].npz"]
    assert "zoë" not in everything_about(app, job)
    assert not files_beside(gallery)
    download = app.get(f"api/found/{walks_of(left)[1]['id']}/silhouettes.zip")
    assert "Zo" not in download.headers["content-disposition"]
    with zipfile.ZipFile(io.BytesIO(download.content)) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".npz"))
        assert decode_walk(archive.open(name), name="", remedy="").source == "[removed] too.mp4"


@pytest.fixture
def refused_group(app, probe):
    """A Sort whose one group holds two people from one clip, and was refused the name `Zed`."""
    app.do("people/rename", name="walker-e", new_name="Zed")
    walks = [
        replace(load_walk(probe(name)), digest="one", mirrored=False)
        for name in ("walker-a", "walker-b")
    ]
    walks[1] = replace(walks[1], times=walks[1].times + 60)
    job = app.run("sort", {f"{number}.npz": encode_walk(walk) for number, walk in enumerate(walks)})
    ids = [walk["id"] for walk in walks_of(job)]
    app.do("found/group", walks=ids)
    answers = app.do("found/enrol", walks=ids, name="Zed")
    assert [each["left_out"]["code"] for each in answers] == ["many_people"] * 2
    return job["id"]


def test_a_refused_group_is_told_what_to_do_and_keeps_its_name_box(app, refused_group):
    page = app.get(f"jobs/{refused_group}").text
    assert page.count("This group seems to hold several people") == 1
    assert "in this clip" not in page
    assert 'placeholder="Who is this?"' in page


def test_a_group_stays_when_a_name_that_was_only_tried_on_it_is_erased(app, refused_group):
    app.do("people/erase", names=["Zed"])
    assert len(walks_of(app.finished(refused_group))) == 2
    assert "zed" not in everything_about(app, refused_group)


def test_a_camera_s_warning_goes_with_the_person_whom_it_names(start_app, tmp_path):
    (tmp_path / "door").mkdir()
    (tmp_path / "door/walker-a.mp4").write_bytes(b"no video")
    an_hour_ago = time.time() - 3600
    os.utime(tmp_path / "door/walker-a.mp4", (an_hour_ago, an_hour_ago))
    app = start_app(watching=Watching(sources=[str(tmp_path / "door")]))
    wait_until(lambda: "walker-a.mp4" in app.get("live").text)
    app.do("people/erase", names=["walker-a"])
    assert "walker-a" not in app.get("live").text + app.get("api/live").text


def test_embeddings_go_with_their_person(app, unknown, monkeypatch):
    fitted = weakref.WeakSet()
    answer = Identifier.answer

    def noted(identifier, *given, **options):
        fitted.add(identifier)
        return answer(identifier, *given, **options)

    monkeypatch.setattr(Identifier, "answer", noted)
    unknown("stranger-a")
    app.get("review")
    assert fitted
    app.do("people/erase", names=["walker-a"])
    gc.collect()
    assert not fitted


def test_results_expire_even_after_a_bug_in_the_tidying(app, probe, monkeypatch, caplog):
    app.run("sort", {"1.npz": probe("walker-a")})
    with monkeypatch.context() as broken:
        broken.setattr(jobs.Job, "has_expired", property(lambda _: 1 / 0))
        wait_until(lambda: "ZeroDivisionError" in caplog.text)
    monkeypatch.setattr(jobs, "LIFETIME", 0)
    wait_until(lambda: not app.get("api/jobs").json())


def test_a_clip_gets_no_line_if_its_person_is_erased_while_it_is_being_added(tmp_path):
    job = jobs.Job("enrol", tmp_path, name=None, agreed=True)
    job.uploads.note_absent("Ann/1.mp4")
    job.person_ids = {"Ann": 1}

    def erase_ann_meanwhile(text):
        if not job.erased_folders:
            job.forget_people(Erasure({1}, []))
        return text

    # Somebody else was erased earlier, so each new clip is searched for their name.
    job.forget_people(Erasure({2}, [erase_ann_meanwhile]))
    clip = Clip(job.uploads.folder / "Ann/1.mp4", Path("Ann/1.mp4"), first_folder="Ann")
    job.add_result(clip, ClipResult(Outcome("Ann/1.mp4")))
    assert job.erased_folders == {"Ann"}
    assert not job.results.clips
