"""The scene and the camera change, and the masks stay true."""

from collections import deque
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Lamp, Scene, write_video
from gaitpipe.stages.gait import reasons
from gaitpipe.stages.tracking.tracker import Tracker
from tests.filming import HardScene, walker


def only_walk(clip, **options):
    outcome = clip.run(**options)
    assert len(outcome.walks) == 1, outcome
    return outcome.walks[0]


def last_frame(clip):
    return deque(Pipeline().frames(clip.path), maxlen=1).pop()


def hand_held(time):
    right = 4 * np.sin(5 * time) + 3 * time
    down = 3 * np.sin(7 * time + 1) - time
    roll = 0.8 * np.sin(3 * time)
    return right, down, roll


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({}, id="still"),
        pytest.param({"noise": 8}, id="noisy"),
        pytest.param({"shake": hand_held}, id="hand-held"),
        pytest.param({"exposure": lambda time: 1 + 0.25 * np.sin(1.5 * time)}, id="auto-exposure"),
        pytest.param({"exposure": lambda time: 1 if time < 2.4 else 0.5}, id="lights-switch"),
    ],
)
def test_masks_match_the_truth(film, change):
    actor = walker()
    clip = film(HardScene([actor], **change))
    walk = only_walk(clip)
    assert clip.fit(walk) > 0.88
    # The view is 4.8 m wide, and a body in full stride takes up one of them.
    assert (walk.end - walk.start) * actor.route.speed > 3.6


@pytest.mark.parametrize(
    "scene",
    [
        pytest.param({"lamps": [Lamp((1.5, 0.3), strength=0.5, softness=0.01)]}, id="ground"),
        pytest.param({"lamps": [Lamp((0.7, -2), strength=0.4)], "wall": -0.8}, id="wall"),
    ],
)
def test_the_refiner_leaves_out_shadows_that_subtraction_takes_in(film, scene):
    clip = film(HardScene([walker()], **scene))
    assert clip.fit(only_walk(clip)) > 0.86
    assert all(clip.fit(walk) < 0.75 for walk in clip.run(refine=False).walks)


@pytest.mark.parametrize(
    ("seed", "gloss", "coverage"), [(0, 0.4, 4.4), (1, 0.3, 5.6), (2, 0.25, 3.6)]
)
def test_a_reflection_in_the_floor_is_no_part_of_the_body(film, seed, gloss, coverage):
    scene = HardScene([walker(seed)], Camera(coverage=coverage), gloss=gloss, seed=seed)
    clip = film(scene, fps=12)
    assert clip.fit(only_walk(clip)) > 0.86


def test_plain_subtraction_is_true_without_shadows(film):
    clip = film(Scene([walker()], lamps=[]))
    assert clip.fit(only_walk(clip, refine=False)) > 0.8


def test_a_cut_ends_the_walk_even_if_someone_else_walks_on_from_the_same_spot(film):
    first = Scene([walker(1, [(-2.9, 0.0), (0.0, 0.0)])], seed=1)
    second = Scene([walker(2, [(0.0, 0.0), (2.9, 0.0)])], Camera(height=2), seed=2, wall=-2)
    clip = film(first, second)
    before, after = clip.run().walks
    assert before.end < first.actors[0].end <= after.start + 0.04
    assert min(clip.fit(before), clip.fit(after)) > 0.86


@pytest.mark.parametrize(
    "stops", [[(-1.8, 0.0), 9.0, (2.9, 0.0)], [(-2.9, 0.0), (-1.8, 0.0), 9.0, (2.9, 0.0)]]
)
def test_someone_who_stands_and_then_walks_leaves_no_ghost(film, stops):
    scene = Scene([walker(3, stops)])
    clip = film(scene, fps=15)
    walk = only_walk(clip)
    assert walk.start > 8.8
    assert clip.overlaps(walk).min() > 0.8
    last = last_frame(clip)
    assert np.count_nonzero(cv2.absdiff(last.background.small, scene.backdrop()) > 40) < 20


@pytest.mark.parametrize("factor", [2, 8])
def test_slow_motion_keeps_one_track_of_true_masks(film, factor):
    scene = HardScene([walker(3, [(-1.5, 0.0), (1.5, 0.0)])], shake=hand_held)
    clip = film(scene, fps=10 * factor, slowed=factor)
    tracks = Tracker().follow(Pipeline().frames(clip.path))
    (track,) = (each for each in tracks if each.established)
    assert len(track.detections) > 0.95 * len(clip.masks)
    like_a_walk = SimpleNamespace(
        times=[each.time for each in track.detections],
        boxes=np.array([each.box for each in track.detections]),
        masks=[each.mask for each in track.detections],
    )
    assert clip.fit(like_a_walk) > 0.88


def test_someone_who_stops_is_not_absorbed(film):
    clip = film(Scene([walker(3, [(-2.9, 0.0), (0.5, 0.0), 14.0])]), fps=10)
    last = last_frame(clip)
    assert last.time > 16
    assert len(last.bodies) == 1
    assert only_walk(clip).end < 3.2


@pytest.mark.parametrize("kind", ["picture", "clip"])
def test_the_empty_scene_can_be_given(film, tmp_path, kind):
    scene = HardScene([walker(4, [(0.0, -3.0), (0.0, 1.5)])], shake=hand_held)
    if kind == "picture":
        empty = tmp_path / "empty.png"
        cv2.imwrite(str(empty), scene.backdrop())
    else:
        empty = tmp_path / "empty.mp4"
        write_video([scene.backdrop()] * 10, empty)
    clip = film(scene)
    assert clip.overlaps(only_walk(clip, background=empty)).min() > 0.84


def test_the_background_of_another_scene_is_refused(film, tmp_path):
    cv2.imwrite(str(tmp_path / "other.png"), Scene([], seed=5, wall=-1).backdrop()[::-1])
    outcome = film(Scene([walker()], duration=1)).run(background=tmp_path / "other.png")
    assert "doesn't show this clip's scene" in outcome.reason


def test_a_missing_background_is_an_error(tmp_path):
    with pytest.raises(GaitpipeError, match=r"nowhere\.png"):
        Pipeline(background=tmp_path / "nowhere.png")


def test_a_camera_may_follow_the_walker(tmp_path):
    actor = walker(5, [(-3.0, 0.0), (3.0, 0.0)])
    pixels_a_metre = 240 / 3.6
    pictures = []
    for take in Scene([actor], Camera((760, 240)), seed=3).film():
        x, _ = actor.route.position(np.array([take.time]))[0]
        left = round(220 + x * pixels_a_metre)
        pictures.append(take.picture[:, left : left + 320].copy())
    write_video(pictures, tmp_path / "pan.mp4")
    (walk,) = Pipeline().run(tmp_path / "pan.mp4").walks
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)
    assert not walk.mirrored


def test_a_pan_over_nobody_is_refused_as_a_pan(tmp_path):
    wide = Scene([], Camera((760, 240))).backdrop()
    pictures = (wide[:, left : left + 320].copy() for left in range(0, 300, 4))
    write_video(pictures, tmp_path / "pan.mp4")
    assert Pipeline().run(tmp_path / "pan.mp4").reason == reasons.PANNED


def test_a_damaged_video_gives_the_same_walks_with_any_threads(film):
    clip = film(Scene([walker()]))
    data = bytearray(clip.path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    clip.path.write_bytes(data)
    one = clip.run(threads=1)
    four = clip.run(threads=4)
    assert one.damage
    assert one.walks
    assert [walk.silhouettes.tobytes() for walk in one.walks] == [
        walk.silhouettes.tobytes() for walk in four.walks
    ]
