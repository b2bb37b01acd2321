"""Cadence, speed and step length, against the simulator's truth."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import gaitpipe
from gaitpipe import Pipeline
from gaitpipe.simulator import Camera, Scene, Walker, write_video
from gaitpipe.simulator.drawing import fill
from gaitpipe.stages import normalise
from gaitpipe.walkfile import load_walk, save_walk
from tests.filming import HardScene, person

CAMERA = Camera((240, 180))
ACROSS = [(-1.6, 0.0), (1.6, 0.0)]
FPS = 12
PACES = {
    "usual": lambda who: who,
    "quick": lambda who: who.at_pace(1.3),
    "70 short steps": lambda who: who.at_pace((70 / who.cadence) ** 2),
    "50 short steps": lambda who: who.at_pace((50 / who.cadence) ** 2),
    "50 long steps": lambda who: replace(who, cadence=50),
}


def masks_of(actor):
    pieces = CAMERA.project(actor.pieces(np.arange(0, actor.end, 1 / FPS)))
    return np.array([fill(each, CAMERA.size) for each in pieces])


def measures(walk):
    return [walk.cadence, walk.speed, walk.step_length]


def assert_true_to(actor, walk):
    speed = actor.route.speed / actor.person.stature
    assert walk.cadence == pytest.approx(actor.person.cadence, rel=0.02)
    assert walk.speed == pytest.approx(speed, rel=0.05)
    assert walk.step_length == pytest.approx(speed * actor.person.period / 2, rel=0.05)
    assert walk.unmeasured is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pace", PACES)
def test_measures_from_masks(seed, pace):
    actor = Walker(PACES[pace](person(seed)), ACROSS[::-1] if seed % 2 else ACROSS)
    (walk,) = gaitpipe.find_walks(masks_of(actor), pipeline=Pipeline(fps=FPS))
    assert_true_to(actor, walk)


@pytest.mark.parametrize(
    ("pace", "published"), [("usual", False), ("50 long steps", False), ("usual", True)]
)
def test_measures_from_video(tmp_path, pace, published):
    actor = Walker(PACES[pace](person(3)), ACROSS)
    scene = Scene([actor], CAMERA, lamps=()) if published else Scene([actor], CAMERA)
    write_video((take.picture for take in scene.film(FPS)), tmp_path / "a.mp4", fps=FPS)
    (walk,) = Pipeline(published=published).run(tmp_path / "a.mp4").walks
    assert_true_to(actor, walk)


def test_a_drifting_camera_adds_nothing_to_the_speed(tmp_path):
    actor = Walker(person(3), ACROSS)
    scene = HardScene([actor], CAMERA, shake=lambda time: (10 - 8 * time, 0, 0))
    write_video((take.picture for take in scene.film(FPS)), tmp_path / "a.mp4", fps=FPS)
    (walk,) = Pipeline().run(tmp_path / "a.mp4").walks
    assert_true_to(actor, walk)


@pytest.mark.parametrize(
    ("stops", "cropped", "fps", "known", "code"),
    [
        (ACROSS, False, None, [False, False, True], "no_clock"),
        (ACROSS, False, FPS / 4, [False, False, True], "no_clock"),
        (ACROSS, True, FPS, [True, False, False], "not_across"),
        (ACROSS, True, None, [False, False, False], "no_clock"),
        ([(0.0, -3.0), (0.0, 2.0)], False, FPS, [True, False, False], "not_across"),
        ([(-1.5, -1.8), (1.5, 1.8)], False, FPS, [True, False, False], "not_across"),
    ],
)
def test_a_blank_has_a_reason(stops, cropped, fps, known, code):
    masks = masks_of(Walker(person(0), stops))
    masks = np.array([normalise(mask) for mask in masks]) if cropped else masks
    (walk,) = gaitpipe.find_walks(masks, pipeline=Pipeline(fps=fps))
    assert list(np.isfinite(measures(walk))) == known
    assert walk.unmeasured.code == code


def test_process_gives_them_also_for_clips_that_it_did_earlier(cli):
    np.save("walker.npy", masks_of(Walker(person(0), ACROSS)))
    np.save("0-nobody.npy", np.zeros((9, 20, 20), bool))
    arguments = "process", "0-nobody.npy", "walker.npy", "--out", "out"
    (walk,) = gaitpipe.find_walks("walker.npy", pipeline=Pipeline(fps=FPS))
    names = "cadence", "speed", "step_length"

    _, row = csv.DictReader(cli(*arguments, "--fps", FPS, "--csv").out.splitlines())
    assert [float(row[name]) for name in names] == pytest.approx(measures(walk), abs=0.001)
    _, again = cli(*arguments, "--fps", FPS, "--json").records
    assert again["reused"]
    assert [again[name] for name in names] == pytest.approx(measures(walk), abs=0.001)

    _, guessed = cli(*arguments, "--json").records
    assert guessed["cadence"] is None
    assert guessed["speed"] is None
    assert guessed["unmeasured_code"] == "no_clock"
    assert "--fps" in cli("features", "walker.npy", "--out", "features.csv").err


def test_a_walk_file_of_format_2_gets_its_stride_from_its_masks(tmp_path):
    (walk,) = gaitpipe.find_walks(masks_of(Walker(person(0), ACROSS)), pipeline=Pipeline(fps=FPS))
    save_walk(walk, tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as arrays:
        older = {key: array for key, array in arrays.items() if key != "stride"} | {"format": 2}
    np.savez(tmp_path / "old.npz", **older)
    assert measures(load_walk(tmp_path / "old.npz")) == pytest.approx(measures(walk))
