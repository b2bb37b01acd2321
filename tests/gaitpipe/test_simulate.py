import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

import gaitpipe
from gaitpipe.simulator.dataset import Simulation, render
from tests.gaitpipe.fakes import ROOT

SMALL = ("--size", "96x72", "--fps", 4, "--clips", 1, "--probes", 0)


def test_the_samples_are_small_and_true_to_their_truth_file(walks):
    samples = ROOT / "sample_videos"
    assert sum(file.stat().st_size for file in samples.rglob("*")) < 3_000_000
    clips = json.loads((samples / "truth.json").read_text())["clips"]
    assert {samples / clip["file"] for clip in clips} == set(samples.rglob("*.mp4"))
    for clip in clips:
        (walk,) = gaitpipe.find_walks(walks / clip["file"].removesuffix(".mp4"))
        assert walk.period == pytest.approx(clip["period"], rel=0.05)
        assert 2.5 < walk.cycles < 4


def test_true_masks_have_the_true_cycles(cli):
    options = (
        "--people",
        1,
        "--strangers",
        0,
        "--probes",
        0,
        "--size",
        "160x120",
        "--fps",
        12,
        "--masks",
    )
    truths = cli("simulate", "--out", "out", *options, "--json").records
    walks = gaitpipe.find_walks("out/masks", pipeline=gaitpipe.Pipeline(fps=12))
    assert [walk.mirrored for walk in walks] == [False, True]
    for walk, truth in zip(walks, truths, strict=True):
        assert walk.period == pytest.approx(truth["period"], rel=0.05)
        for start in truth["cycle_starts"][1:-1]:
            steps = 2 * walk.phase[abs(walk.times - start).argmin()]
            assert abs(steps - round(steps)) < 0.3


def test_a_seed_fixes_each_clip_however_many_are_rendered(cli):
    def first_clip(out, *options):
        assert cli("simulate", "--out", out, *SMALL, *options).status == 0
        return Path(out, "people/walker-a/1.mp4").read_bytes()

    one = first_clip("one", "--people", 1)
    assert first_clip("two", "--people", 2) == one
    assert first_clip("seed", "--people", 1, "--seed", 1) != one
    assert first_clip("clothes", "--people", 1, "--vary-clothes") != one
    assert first_clip("angle", "--people", 1, "--angle", 90) != one


def test_a_second_run_replaces_only_the_first_runs_clips(cli):
    first = cli("simulate", "--out", "out", *SMALL, "--people", 12, "--bags", "--json")
    assert {bool(clip["bag"]) for clip in first.records} == {False, True}
    Path("out/people/walker-b/mine.mp4").write_text("mine")
    assert cli("simulate", "--out", "out", *SMALL, "--people", 1).status == 0
    assert sorted(file.name for file in Path("out").rglob("*.mp4")) == ["1.mp4", "mine.mp4"]


def test_an_interrupted_run_leaves_no_false_truth_and_is_replaced_too(tmp_path):
    small, out = (
        Simulation(people=1, strangers=0, clips=1, probes=0, size=(96, 72), fps=4),
        tmp_path / "out",
    )
    list(render(small, out))
    list(islice(render(replace(small, people=3, seed=1), out), 2))
    assert not (out / "truth.json").exists()
    list(render(small, out))
    assert list(out.rglob("*.mp4")) == [out / "people/walker-a/1.mp4"]


def test_somebody_elses_readme_stops_it_before_any_rendering(cli):
    Path("README.md").write_text("mine")
    run = cli("simulate", "--out", ".")
    assert run.status == 2
    assert "README.md already exists" in run.err
    assert list(Path().iterdir()) == [Path("README.md")]


@pytest.mark.parametrize(
    "option",
    [("--size", "big"), ("--size", "321x240"), ("--people", 0), ("--fps", "nan"), ("--seed", -1)],
)
def test_bad_settings_are_refused(cli, option):
    assert cli("simulate", "--out", "out", *option).status == 2
    assert not Path("out").exists()
