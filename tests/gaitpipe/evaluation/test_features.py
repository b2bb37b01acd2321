import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gaitpipe
from gaitpipe.stages.templates.ellipses import key_poses, seven_ellipses
from gaitpipe.walkfile import save_walk

pytestmark = pytest.mark.usefixtures("quick")


def test_the_ellipses_columns_hold_what_their_names_say(cli, walks):
    run = cli("features", walks / "people", "--template", "ellipses", "--out", "out.csv")
    assert run.status == 0
    table = pd.read_csv("out.csv")
    (walk,) = gaitpipe.find_walks(walks / "people/walker-b/2")
    own = table[table["clip"] == walk.source]
    poses = key_poses(walk.silhouettes, walk.phase)
    assert list(own["sample"]) == list(range(1, len(poses) + 1))
    first = own.iloc[0]
    assert (first.person, first.heading, first.recording) == ("walker-b", "sideways", 4)
    assert [first.start, first.end, first.cadence, first.quality] == pytest.approx(
        [walk.start, walk.end, walk.cadence, walk.quality]
    )
    double_support, single_support = poses[0]
    calf = seven_ellipses(double_support)["front calf"]
    torso = seven_ellipses(single_support)["back torso"]
    assert first.double_front_calf_angle == pytest.approx(calf.angle / np.pi)
    assert first.single_back_torso_axis_ratio == pytest.approx(torso.minor / torso.major)


def test_python_and_the_archive_agree(cli, walks):
    shutil.copytree(walks / "people", "people")
    options = ("--template", "fourier", "--param", "k=8", "--out", "people/out.npz")
    # The second run finds the first one's file among its inputs.
    for _ in range(2):
        assert cli("features", "people", *options).status == 0
    with np.load("people/out.npz") as file:
        saved = dict(file)
    Path("people/out.npz").unlink()
    found = gaitpipe.features("people", "fourier", parameters={"k": 8})
    template = gaitpipe.resolve_method("fourier+nn", {"k": 8}).template
    np.testing.assert_array_equal(
        found.X, np.concatenate([template(each) for each in gaitpipe.find_walks("people")])
    )
    np.testing.assert_array_equal(saved["X"], found.X)
    assert list(saved["y"]) == list(found.y) == [f"walker-{letter}" for letter in "aabbccddee"]
    assert set(saved["template"]) == {"fourier k=8"}
    assert list(found.groups) == list(range(1, 11))
    np.testing.assert_array_equal(found.table()["f30_31"], found.X[:, 30, 31])


def test_names_are_optional_and_stay_text(cli, walks):
    clip = walks / "probes/walker-a/walk-1.npz"
    assert list(gaitpipe.features(clip, "auto").y) == [""]
    run = cli("features", clip, "missing.mp4", "--name", "=1+1", "--out", "out.csv")
    assert (run.status, run.err.count("Warning: missing.mp4")) == (1, 1)
    assert list(pd.read_csv("out.csv").person) == ["'=1+1"]


def test_without_a_walk_nothing_is_written(cli):
    assert cli("features", "missing.mp4", "--out", "out.csv").status == 2
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--out", "out.xlsx"), "must end in .csv or .npz"),
        (("--out", "mine.csv"), "already exists"),
        (("--out", "out.csv", "--template", "elipses"), "The closest is ellipses"),
        (("--out", "out.csv", "--param", "k=1"), "gei has no parameter 'k'"),
        (("--out", "out.csv", "--name-from", "nobody"), "finds no name"),
    ],
)
@pytest.mark.usefixtures("nothing_is_read")
def test_mistakes_are_found_before_any_clip_is_read(cli, walks, arguments, message):
    Path("mine.csv").write_text("mine")
    run = cli("features", walks / "people", *arguments)
    assert run.status == 2
    assert message in run.err


def test_slow_motion_has_no_cadence(walks):
    (walk,) = gaitpipe.find_walks(walks / "people/walker-b/2")
    save_walk(walk, Path("ordinary.npz"))
    save_walk(replace(walk, times=4 * walk.times, real_time=False), Path("slow.npz"))
    with pytest.warns(UserWarning, match="1 of the walks got no cadence"):
        gaitpipe.features(["ordinary.npz", "slow.npz"], "gei").save("out.csv")
    assert list(pd.read_csv("out.csv")["cadence"]) == pytest.approx(
        [walk.cadence, np.nan], nan_ok=True
    )
