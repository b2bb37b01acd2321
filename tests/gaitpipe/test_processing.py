import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from gaitpipe.batch import Runner
from gaitpipe.errors import GaitpipeError
from gaitpipe.inputs import find_clips
from gaitpipe.usecases.process import process
from gaitpipe.walkfile import load_walk
from tests.gaitpipe.fakes import FakePipeline, python, runs, wait_until, write_clips

SCRIPT = """
import sys
from pathlib import Path
from gaitpipe.batch import Runner
from gaitpipe.usecases.process import process
from tests.gaitpipe.fakes import FakePipeline

list(process(sys.argv[1], Path(sys.argv[2]), Runner(FakePipeline(), jobs=1)))
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def run(out, *inputs, fingerprint="usual", jobs=1):
    """Return whether each clip's result was reused."""
    results = process(inputs, out, Runner(FakePipeline(fingerprint), jobs=jobs))
    return [result.reused for result in results]


def manifest(out):
    return json.loads((out / "manifest.json").read_bytes())["inputs"]


def walk_files(out):
    return sorted(path.relative_to(out).as_posix() for path in out.rglob("*.npz"))


def test_the_manifest_has_every_input_and_walks_keep_their_person(tmp_path, out):
    write_clips(tmp_path, {"al/a.mp4": 2, "José/a.mp4": 0, "José/b.mp4": "raise"})
    run(out, tmp_path, tmp_path / "missing.mp4", jobs=2)
    records = manifest(out)
    statuses = [record["status"] for record in records]
    assert statuses == ["walks", "no_walk", "unreadable", "unreadable"]
    assert records[1]["reason"] == "nobody moved"
    assert "does not exist" in records[3]["reason"]
    assert walk_files(out) == ["al/a/walk-1.npz", "al/a/walk-2.npz"]
    clip = records[0]
    second = load_walk(out / clip["folder"] / clip["walks"][1]["file"])
    assert (second.start, second.digest, second.source) == (5, clip["digest"], clip["source"])
    assert [each.first_folder for each in find_clips([out])] == ["al", "al"]


def test_a_second_run_does_only_what_is_new_or_changed(tmp_path, out):
    write_clips(tmp_path, [3, 0, 1, 1])
    assert run(out, tmp_path) == [False] * 4
    first = manifest(out)
    assert run(out, tmp_path) == [True] * 4
    assert manifest(out) == first

    write_clips(tmp_path, {"0.mp4": 1, "4.mp4": 1})
    (tmp_path / "2.mp4").touch()
    (out / "3/walk-1.npz").unlink()
    assert run(out, tmp_path) == [False, True, True, False, False]
    assert len(runs(tmp_path / "2.mp4")) == 1
    assert walk_files(out) == [f"{number}/walk-1.npz" for number in (0, 2, 3, 4)]
    assert run(out, tmp_path, fingerprint="other") == [False] * 5


def test_equal_names_never_share_a_folder_in_any_order(tmp_path, out):
    write_clips(tmp_path, {"x/a.mp4": 1, "y/a.mp4": 2, "y/A.mov": 1})
    run(out, tmp_path / "x")
    assert run(out, tmp_path / "y", tmp_path / "x") == [False, False, True]
    assert len({record["folder"].lower() for record in manifest(out)}) == 3
    assert run(out, tmp_path / "x", tmp_path / "y") == [True] * 3
    assert len(walk_files(out)) == 4


def test_moved_inputs_are_recognised(tmp_path, out):
    run(out, write_clips(tmp_path / "old", [1]))
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert run(out, tmp_path / "new") == [True]
    assert manifest(out)[0]["source"] == str(tmp_path / "new/0.mp4")


def test_a_clip_moved_to_another_person_leaves_no_walks_under_the_first(tmp_path, out):
    people = write_clips(
        tmp_path / "people", {"al/a.mp4": 1, "al/b.mp4": 2, "al/c.mp4": 1, "bo/a.mp4": 1}
    )
    run(out, people)
    (people / "al/b.mp4").rename(people / "bo/b.mp4")
    (people / "al/c.mp4").unlink()
    shutil.copy(people / "al/a.mp4", people / "bo/c.mp4")
    run(out, people)
    assert {name[:4] for name in walk_files(out)} == {"al/a", "al/c", "bo/a", "bo/b", "bo/c"}
    assert not (out / "al/b").exists()


def test_an_input_that_has_gone_keeps_its_walks(tmp_path, out):
    clip = write_clips(tmp_path, [1]) / "0.mp4"
    run(out, clip)
    clip.unlink()
    run(out, clip)
    assert manifest(out)[0]["status"] == "unreadable"
    assert walk_files(out) == ["0/walk-1.npz"]


def test_results_are_not_inputs_when_the_two_share_a_folder(tmp_path):
    run(tmp_path, write_clips(tmp_path, [1]))
    assert run(tmp_path, tmp_path) == [True]


@pytest.mark.parametrize("name", ["manifest.json", "0/walk-1.npz", "0/outcome.json"])
def test_someone_elses_file_is_left_alone(tmp_path, out, name):
    (out / "0").mkdir(parents=True)
    (out / name).write_text("mine")
    with pytest.raises(GaitpipeError, match="didn't write it"):
        run(out, write_clips(tmp_path, [1]))
    assert (out / name).read_text() == "mine"


def test_a_killed_run_is_resumed(tmp_path, out):
    clips = write_clips(tmp_path / "in", [1, 2, "hang", 1])
    with python("-c", SCRIPT, clips, out) as script:
        wait_until(lambda: runs(clips / "2.mp4"))
        script.kill()
    assert not (out / "manifest.json").exists()
    assert run(out, clips) == [True, True, False, False]
    assert len([load_walk(out / name) for name in walk_files(out)]) == 5


@pytest.mark.parametrize(("copy", "given"), [("desk/copy.mp4", "desk"), ("copy.mp4", "copy.mp4")])
def test_a_clip_on_an_unplugged_drive_keeps_its_results_beside_a_copys(tmp_path, out, copy, given):
    drive = write_clips(tmp_path / "drive", {"al/a.mp4": 1})
    run(out, drive)
    (tmp_path / "desk").mkdir()
    shutil.copy(drive / "al/a.mp4", tmp_path / copy)
    shutil.rmtree(drive / "al")
    run(out, tmp_path / given)
    assert walk_files(out) == ["al/a/walk-1.npz", "copy/walk-1.npz"]


def test_two_runs_into_one_folder_take_turns(tmp_path, out):
    first = write_clips(tmp_path / "x", [1] * 20)
    second = write_clips(tmp_path / "y", [2] * 20)
    with ThreadPoolExecutor(2) as threads:
        reused = list(threads.map(lambda clips: run(out, clips), (first, second)))
    assert reused == [[False] * 20] * 2
    assert len(walk_files(out)) == 60


def test_a_reason_has_its_code_in_the_manifest(tmp_path, out):
    run(out, write_clips(tmp_path / "in", [0, "raise", 1]), tmp_path / "missing.mp4")
    assert [record["code"] for record in manifest(out)] == ["nobody", "crashed", None, "missing"]
