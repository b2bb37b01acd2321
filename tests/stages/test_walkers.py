"""Who and what becomes a walk, held to the simulator's truth."""

from dataclasses import replace

import numpy as np
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Cyclist, Lamp, Outfit, Scene, Walker, write_video
from gaitpipe.stages.gait import reasons
from gaitpipe.stages.tracking import tracker
from tests.filming import ACROSS, Car, person, walker


@pytest.mark.parametrize("fps", [15, 25, 60])
def test_period_and_phase_are_true(film, fps):
    actor = walker(fps)
    (walk,) = film(Scene([actor]), fps=fps).run().walks
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)
    lag = (walk.phase - actor.phase(walk.times) + 0.25) % 0.5 - 0.25
    assert np.abs(lag).max() < 0.08


@pytest.mark.parametrize(
    ("stops", "heading", "mirrored"),
    [
        (ACROSS[::-1], "sideways", True),
        ([(-2.0, -2.5), (1.6, 1.5)], "toward", False),
        ([(1.6, 1.5), (-2.0, -2.5)], "away", True),
        ([(0.0, -4.0), (0.0, 2.0)], "toward", False),
        ([(0.0, 2.0), (0.0, -4.0)], "away", False),
    ],
)
def test_every_direction_gets_cycles(film, stops, heading, mirrored):
    actor = walker(6, stops)
    clip = film(Scene([actor]))
    (walk,) = clip.run().walks
    assert (walk.heading, walk.mirrored) == (heading, mirrored)
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)
    assert clip.fit(walk) > 0.82


@pytest.mark.parametrize(
    ("camera", "fps", "fit"),
    [
        pytest.param(Camera(coverage=10, distance=20), 25, 0.72, id="40-pixels"),
        pytest.param(
            Camera((1920, 1080), coverage=45, distance=60), 12, 0.7, id="40-pixels-in-1080p"
        ),
        pytest.param(Camera((3840, 2160), coverage=1.95), 10, 0.88, id="fills-4k"),
    ],
)
def test_small_and_large_walkers(film, camera, fps, fit):
    actor = Walker(replace(person(7), stature=1.7), [(-1.3, 0.0), (1.3, 0.0)])
    clip = film(Scene([actor], camera), fps=fps)
    (walk,) = clip.run().walks
    assert clip.fit(walk) > fit
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)


def test_frames_cut_by_the_edge_do_not_count(film):
    (walk,) = film(Scene([walker()])).run().walks
    left, _, width, _ = walk.boxes.T
    assert walk.start > 0.4
    # A toe may graze the edge, and a mask has a faint rim.
    assert left.min() > -4
    assert (left + width).max() < 324


def test_the_picture_that_boxes_lie_in_includes_black_bars(tmp_path):
    takes = Scene([walker(0, [(-1.5, 0.0), (1.5, 0.0)])]).film(12)
    with_bars = (np.pad(take.picture, ((16, 16), (48, 48))) for take in takes)
    write_video(with_bars, tmp_path / "a.mp4", fps=12)
    (walk,) = Pipeline().run(tmp_path / "a.mp4").walks
    assert walk.picture_size == (416, 272)
    assert np.mean(walk.boxes[:, 0] + walk.boxes[:, 2] / 2) == pytest.approx(208, abs=12)


def test_turning_round_starts_a_new_walk(film):
    actor = walker(8, [(-1.9, 0.0), (1.8, 0.0), (-1.9, 0.2)])
    there, back = film(Scene([actor])).run().walks
    assert (there.mirrored, back.mirrored) == (False, True)
    assert there.end < actor.end / 2 < back.start


WIDE = Camera((480, 200), distance=10)


@pytest.mark.parametrize(
    "actors",
    [
        pytest.param(
            [walker(1, [(-4.5, 0.5), (4.5, 0.5)]), walker(2, [(4.5, -0.5), (-4.5, -0.5)])],
            id="crossing",
        ),
        pytest.param(
            [walker(1, [(-2.0, 0.0), (4.5, 0.0)]), walker(2, [(-4.5, 0.0), (2.0, 0.0)])],
            id="in-file",
        ),
        pytest.param(
            [
                Walker(person(1).at_pace(0.7), [(-2.0, 0.5), (4.5, 0.5)]),
                Walker(person(2).at_pace(1.3), [(-4.5, -0.3), (4.5, -0.3), (9.0, -0.3)]),
            ],
            id="overtaking",
        ),
        pytest.param(
            [
                walker(1, [(-4.0, 0.3), (0.0, 0.3), (-4.0, 0.3)]),
                walker(2, [(4.0, -0.3), (0.0, -0.3), (4.0, -0.3)]),
            ],
            id="meeting-and-turning-back",
        ),
    ],
)
def test_two_people_never_share_a_walk(film, actors):
    clip = film(Scene(actors, WIDE, seed=4), fps=15)
    owners = set()
    for walk in clip.run().walks:
        overlaps = clip.overlaps(walk)
        (owner,) = set(overlaps.argmax(axis=1))
        assert overlaps[:, owner].min() > 0.65
        owners.add(owner)
    assert owners == {0, 1}


def test_people_who_overlap_throughout_are_refused(film):
    pair = [
        walker(1, [(-2.9, 0.3), (2.9, 0.3)]),
        walker(1, [(-2.7, -0.3), (3.1, -0.3)], first_phase=0.25),
    ]
    assert film(Scene(pair), fps=15).run().reason == reasons.OVERLAP


def test_a_backpack_is_not_a_second_person(film):
    clip = film(Scene([walker(9, outfit=Outfit(bag="backpack", bag_size=1.4))]))
    (walk,) = clip.run().walks
    assert len(walk.times) > 0.9 * 25 * (walk.end - walk.start)


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        pytest.param(Scene([], duration=2), "nobody moved", id="empty"),
        pytest.param(
            Scene([walker(0, [(-2.9, 0.0), (-2.0, 0.0), 5.0])]), "not walking", id="standing"
        ),
        pytest.param(Scene([Cyclist(person(0), ACROSS, speed=1.6)]), "not walking", id="cyclist"),
        pytest.param(
            Scene([Car([(-9.0, 0.0), (9.0, 0.0)])], Camera(coverage=8, distance=15)),
            "not walking",
            id="car",
        ),
        pytest.param(
            Scene(
                [walker(0, [(-7.0, 2.0), (-2.2, 2.0)])], lamps=[Lamp((3, -3), 0.5, 0.01)], wall=-3
            ),
            "not walking",
            id="shadow",
        ),
        pytest.param(Scene([walker()], Camera(coverage=16, distance=30)), "too small", id="far"),
        pytest.param(
            Scene([walker()], Camera(coverage=2.2, aim=1.5)), "feet are out of frame", id="no-feet"
        ),
        pytest.param(
            Scene([walker()], Camera(coverage=2.2, aim=0.4)), "head is out of frame", id="no-head"
        ),
        pytest.param(Scene([walker()], Camera((100, 240))), "too few steps", id="narrow"),
    ],
)
def test_refusals_say_why(film, scene, expected):
    outcome = film(scene, fps=15).run()
    assert not outcome.walks
    assert expected in outcome.reason


def test_broken_frames_are_left_out_and_lower_the_quality(tmp_path):
    scene = Scene([walker()])
    pictures = [take.picture for take in scene.film()]
    write_video(pictures, tmp_path / "whole.mp4")
    broken = range(30, 90, 4)
    for index in broken:
        pictures[index][:125] = scene.backdrop()[:125]
    write_video(pictures, tmp_path / "broken.mp4")
    (whole,) = Pipeline().run(tmp_path / "whole.mp4").walks
    (spoiled,) = Pipeline().run(tmp_path / "broken.mp4").walks
    assert not set(np.round(spoiled.times * 25)) & set(broken)
    assert spoiled.quality < whole.quality


def test_a_long_walk_goes_on_as_a_new_one(film, monkeypatch):
    monkeypatch.setattr(tracker, "LONGEST", 2.2)
    first, second = film(Scene([walker(0, [(-2.5, 0.0), (2.9, 0.0)])], WIDE)).run().walks
    assert second.start - first.end < 0.2


def test_a_time_lapse_is_refused_for_its_frame_rate(film):
    assert "only 2 frames a second" in film(Scene([walker()]), fps=2).run().reason


@pytest.mark.parametrize("tone", [35, 55])
def test_someone_all_in_black_is_not_a_shadow(tmp_path, tone):
    takes = list(Scene([walker(outfit=Outfit(top_slack=0.02, hem=0.3))], lamps=[]).film(15))
    ground = np.random.default_rng(0).normal(130, 2, takes[0].picture.shape)
    pictures = [
        (ground + (tone - ground) * (take.masks[0] / 255)).astype(np.uint8) for take in takes
    ]
    write_video(pictures, tmp_path / "a.mp4", fps=15)
    (walk,) = Pipeline().run(tmp_path / "a.mp4").walks
    true_areas = [takes[round(time * 15)].masks[0].sum() for time in walk.times]
    areas = [
        mask.mean() * box[2] * box[3] for mask, box in zip(walk.masks, walk.boxes, strict=True)
    ]
    assert len(areas) > 0.9 * 15 * (walk.end - walk.start) > 30
    assert areas == pytest.approx(true_areas, rel=0.12)
