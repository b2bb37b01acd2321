"""What the use cases give every front end: notices, cancellation and outputs that leak nothing."""

import csv
import gc
import re
import shutil
import signal
import weakref
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE
from threading import Event, Thread

import pytest

import gaitpipe
from gaitpipe.batch import Runner
from gaitpipe.progress import CancelledError
from gaitpipe.usecases.identify import identify
from gaitpipe.walkfile import load_walk, save_walk
from tests.gaitpipe.fakes import ROOT, FakePipeline, python, runs, wait_until, write_clips
from tests.gaitpipe.pages import Page
from tests.gaitpipe.platforms import posix_only

PROBE = ROOT / "sample_videos/probes/walker-a.mp4"


def test_cancelling_stops_in_the_middle_of_a_clip():
    cancel = Event()
    seen = []

    def cancel_at_once(time):
        seen.append(time)
        cancel.set()

    pipeline = gaitpipe.Pipeline(on_frame=cancel_at_once)
    runner = Runner(pipeline, cancel=cancel)
    with pytest.raises(CancelledError):
        list(runner.read(runner.clips(PROBE), "Reading"))
    assert seen == [0]


def test_cancelling_does_not_wait_for_a_busy_worker(tmp_path):
    runner = Runner(FakePipeline(), jobs=2, cancel=Event())
    clips = runner.clips(write_clips(tmp_path, ["hang", "hang"]))

    def cancel_once_busy():
        wait_until(lambda: runs(clips[0].path))
        runner.cancel.set()

    Thread(target=cancel_once_busy).start()
    with pytest.raises(CancelledError):
        next(runner.read(clips, "Reading"))


def test_the_api_warns_of_a_look_alike(walks, enrolled, tmp_path):
    with pytest.warns(UserWarning, match="looks like walker-a"):
        gaitpipe.enroll(walks / "probes/walker-a", shutil.copy(enrolled, tmp_path), name="newcomer")


def test_mixing_refined_and_plain_masks_gets_a_warning(walks, enrolled, tmp_path):
    walk = load_walk(walks / "probes/walker-a/walk-1.npz")
    save_walk(replace(walk, refined=False), tmp_path / "plain.npz")
    with pytest.warns(UserWarning, match="some have plain or published ones"):
        gaitpipe.identify(tmp_path / "plain.npz", enrolled)


def test_one_persons_walks_are_pooled_into_one_answer(cli, walks, enrolled):
    shutil.copytree(walks / "probes/walker-a", "copy")
    inputs = (walks / "probes/walker-a", "copy", walks / "people/walker-a/1", "missing.mp4")
    for command, subject in ((("identify",), "walker-a"), (("verify", "--name", "walker-b"), None)):
        run = cli(*command, *inputs, "--gallery", enrolled, "--same-person", "--json")
        missing, pooled = run.records
        assert (missing["code"], pooled["subject"], pooled["walks"]) == ("missing", subject, 2)


def test_a_poor_walk_is_enrolled_only_deliberately(cli, walks):
    walk = load_walk(walks / "probes/walker-a/walk-1.npz")
    save_walk(replace(walk, quality=0.1), Path("poor.npz"))
    enroll = ("enroll", "poor.npz", "--name", "a", "--gallery", "new.db", "--json")
    run = cli(*enroll)
    assert (run.status, run.records[0]["code"]) == (1, "poor_quality")
    assert not Path("new.db").exists()
    assert cli(*enroll, "--walk", 2).status == 2
    assert cli(*enroll, "--walk", 1).records[0]["added"] == 1


def test_a_walk_of_somebody_enrolled_is_left_out_of_another_persons_clips(cli, walks, enrolled):
    shutil.copy(enrolled, "people.db")
    inputs = (walks / "probes/walker-a", walks / "probes/walker-b")
    run = cli("enroll", *inputs, "--name", "walker-a", "--gallery", "people.db", "--json")
    own, other = run.records
    assert (own["added"], own["code"]) == (1, None)
    assert (other["added"], other["code"]) == (0, "someone_else")


def test_a_walk_can_be_moved_and_two_names_merged(cli, enrolled):
    gallery = ("--gallery", shutil.copy(enrolled, "people.db"))
    assert cli("gallery", "move", 1, "new", *gallery).status == 0
    assert cli("gallery", "merge", "walker-b", "new", *gallery).status == 0
    people = cli("gallery", "list", *gallery, "--json").records
    counts = {person["name"]: person["walks"] for person in people}
    assert counts == {"new": 3, "walker-a": 1, "walker-c": 2, "walker-d": 2, "walker-e": 2}
    assert "gaitpipe gallery list" in cli("gallery", "merge", "typo", "new", *gallery).err


def test_a_background_may_be_given_as_text(tmp_path):
    pipeline = gaitpipe.Pipeline(background=str(PROBE), refine=False)
    (done,) = gaitpipe.process(PROBE, tmp_path, pipeline=pipeline)
    assert done.record.status != "unreadable"


def test_annotated_copies_among_the_clips_are_not_enrolled(cli, enrolled):
    shutil.copytree(ROOT / "sample_videos/people/walker-a", "people/walker-a")
    cli("identify", "people", "--gallery", enrolled, "--annotate", "people")
    assert len(list(Path("people/walker-a").glob("*.mp4"))) == 4
    enrolments = gaitpipe.enroll("people", "new.db")
    assert [Path(each.source).name for each in enrolments] == ["1.mp4", "2.mp4"]


@posix_only
def test_sigterm_leaves_no_draft(enrolled, walks, tmp_path):
    script = """
import pathlib, time
from gaitpipe.cli import main
write = pathlib.Path.write_bytes
pathlib.Path.write_bytes = lambda path, data: (write(path, data), time.sleep(300))
main()
"""
    command = ("identify", walks / "probes/walker-a", "--gallery", enrolled)
    with python("-c", script, *command, "--report", tmp_path / "a.html", stdout=PIPE) as child:
        wait_until(lambda: any(draft.stat().st_size for draft in tmp_path.iterdir()))
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_report_does_not_keep_the_walks(enrolled, walks, tmp_path):
    answers = identify(walks / "probes", enrolled, Runner(jobs=1), report=tmp_path / "report.html")
    first = weakref.ref(next(answers).walk)
    next(answers)
    next(answers)
    gc.collect()
    assert first() is None
    assert len(list(answers)) == 3


def test_a_report_shows_the_scene_only_on_request(cli, enrolled):
    for options, count in (((), 0), (("--scenes",), 1)):
        cli("identify", PROBE, "--gallery", enrolled, "--report", "report.html", *options)
        assert len(Page(Path("report.html")).pictures(alt="The walker in the scene")) == count


def test_csv_has_the_records_of_json(cli, enrolled, walks):
    arguments = ("identify", walks / "probes", "missing.mp4", "--gallery", enrolled)
    records = cli(*arguments, "--json").records
    rows = list(csv.DictReader(cli(*arguments, "--csv").out.splitlines()))
    assert [list(row) for row in rows] == [list(record) for record in records]
    assert [row["subject"] for row in rows] == [record["subject"] or "" for record in records]


def test_only_the_command_line_names_flags_and_commands():
    front_ends = {"cli", "web"}
    library = []
    for package in ("gaitpipe", "stages", "models"):
        for file in (ROOT / package).rglob("*.py"):
            if front_ends.isdisjoint(file.relative_to(ROOT).parts) and file.name != "__main__.py":
                library.append(file)
    flag = re.compile(r"`gaitpipe [a-z]| --[a-z]{3}")
    assert [file.name for file in library if flag.search(file.read_text(encoding="utf-8"))] == []


def test_framing_flags_reach_the_pipeline(cli, monkeypatch):
    seen = []

    def run(pipeline, path):
        seen.append(pipeline)
        return gaitpipe.Outcome("")

    monkeypatch.setattr(gaitpipe.Pipeline, "run", run)
    flags = ("--aspect", "16:8", "--rotate", 90, "--crop", "1,2,30,40", "--start", 1, "--end", 2.5)
    cli("process", PROBE, "--out", "out", *flags)
    assert seen == [gaitpipe.Pipeline(aspect=2, rotate=90, crop=(1, 2, 30, 40), start=1, end=2.5)]


@pytest.mark.parametrize(
    "flag", ["--aspect=wide", "--aspect=1:0", "--crop=1,2", "--rotate=45", "--report=a.pdf"]
)
def test_impossible_flags_are_refused_before_anything_is_read(cli, nothing_is_read, enrolled, flag):
    assert cli("identify", PROBE, "--gallery", enrolled, flag).status == 2


def test_a_walk_file_is_answered_for_under_its_video(cli, enrolled, walks):
    file = walks / "probes/walker-a/walk-1.npz"
    (record,) = cli("identify", file, "--gallery", enrolled, "--json").records
    assert (record["source"], record["file"]) == (str(PROBE), str(file))


def test_a_recording_of_many_people_is_not_pooled(walks, enrolled, tmp_path):
    for number, file in enumerate(sorted(walks.glob("people/*/1/*.npz"))):
        walk = load_walk(file)
        in_one_recording = replace(walk, digest="one", times=walk.times + 10 * number)
        save_walk(in_one_recording, tmp_path / f"{number}.npz")
    results = gaitpipe.identify(tmp_path, enrolled, same_person=True, jobs=1)
    assert [(each.subject, each.code) for each in results] == [(None, "many_people")] * 5


def test_a_camera_named_by_its_address_loses_its_password(cli, walks):
    camera = "rtsp://admin:SECRET@door/live"
    gallery = ("--gallery", "people.db")
    runs = [
        cli("enroll", walks / "people", "--camera", camera, *gallery),
        cli("gallery", "list", "--walks", "--json", *gallery),
    ]
    assert runs[-1].records[0]["camera"] == "rtsp://door/live"
    assert not any("SECRET" in run.out + run.err for run in runs)
    assert b"SECRET" not in Path("people.db").read_bytes()
