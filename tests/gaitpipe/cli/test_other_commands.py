import shutil
from pathlib import Path

import pytest

from gaitpipe.walkfile import load_walk
from tests.gaitpipe.fakes import ROOT

PROBE = ROOT / "sample_videos/probes/walker-a.mp4"


def test_process_records_each_walk_and_resumes(cli):
    Path("clips").mkdir()
    Path("clips/empty.mp4").touch()
    shutil.copy(PROBE, "clips")
    first, second = (cli("process", "clips", "--out", "clips/out", "--json") for _ in range(2))
    empty, good = first.records
    assert first.status == second.status == 1
    assert (empty["start"], empty["end"], empty["status"]) == (None, None, "unreadable")
    assert (good["reason"], good["start"]) == (None, load_walk(Path(good["file"])).start)
    assert second.records == [empty, good | {"reused": True}]
    assert Path("clips/out/manifest.json").is_file()


def test_plain_subtraction_is_another_setting(cli):
    cli("process", PROBE, "--out", "out")
    assert not cli("process", PROBE, "--out", "out", "--no-refine", "--json").records[0]["reused"]


@pytest.mark.parametrize("layout", ["walks", "opengait"])
def test_what_export_writes_is_identified_as_the_same_walker(cli, walks, enrolled, layout):
    inputs = (walks / "people/walker-b", "missing.mp4")
    run = cli("export", *inputs, "--out", "out", "--layout", layout, "--json")
    good, _, missing = run.records
    assert (run.status, missing["folder"]) == (1, None)
    assert Path("out/index.html").is_file()
    (record,) = cli("identify", good["folder"], "--gallery", enrolled, "--json").records
    assert record["candidates"][0]["subject"] == "walker-b"


@pytest.mark.parametrize("command", ["process", "export"])
def test_an_output_folder_that_is_a_file_is_refused(cli, command):
    Path("out").write_text("mine")
    run = cli(command, PROBE, "--out", "out")
    assert run.status == 2
    assert "out is not a folder" in run.err


@pytest.mark.parametrize("command", ["process", "export"])
def test_an_output_folder_among_the_people_is_not_taken_for_one(cli, walks, command):
    shutil.copytree(walks / "people/walker-a", "people/zoe")
    cli(command, "people", "--out", "people/out")
    for folder in ("people", "people/out"):
        run = cli("enroll", folder, "--gallery", "people.db", "--json")
        assert [each["name"] for each in run.records] == ["zoe", "zoe"]


def test_output_folders_elsewhere_are_searched(cli, walks):
    for name in ("walker-a", "walker-b"):
        cli("process", walks / "people" / name, "--out", f"out/{name}")
    assert "Added 4 walks" in cli("enroll", "out", "--gallery", "people.db").err


def test_methods_shows_parameters_as_they_are_typed(cli):
    parts = {each["name"]: each for each in cli("methods", "--json").records}
    kinds = [parts[name]["kind"] for name in ("auto", "gei", "kpca")]
    assert kinds == ["method", "template", "recognizer"]
    assert parts["gei"]["parameters"] == {"per_cycle": "false"}
    assert "degrees=0,45,90,135" in cli("methods").out
