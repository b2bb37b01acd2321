import cv2
import numpy as np
import pytest

from gaitpipe.models.height import height_ratios, same_view
from gaitpipe.simulator import Camera, Scene
from gaitpipe.stages.appearance.backdrop import backdrop_of

CAMERA = Camera(distance=6, height=2.4)


def stance(stature, depth, rng=None, noise=0.006):
    feet, head = CAMERA.project(np.array([[0, 0, depth], [0, stature, depth]]))
    x, y = feet[:2]
    error = rng.normal(1, noise) if rng else 1
    return np.array([x, y, (y - head[1]) * error])


def gallery(statures, rng, noise=0.006, reach=1.0):
    people = np.repeat(np.arange(len(statures)), 3)
    stances = [stance(statures[each], rng.uniform(-reach, reach), rng, noise) for each in people]
    return np.array(stances), people


def test_the_floor_is_learnt_so_that_a_near_short_person_is_not_a_far_tall_one():
    enrolled = gallery(np.linspace(1.55, 1.9, 6), np.random.default_rng(0))
    short = height_ratios(stance(1.55, 0.7), *enrolled)
    tall = height_ratios(stance(1.9, -0.7), *enrolled)
    assert (short.argmax(), tall.argmax()) == (0, 5)
    assert min(short[0], tall[5]) > 3 > 0.2 > max(short[5], tall[0])


@pytest.mark.parametrize(("count", "spread"), [(1, 0.07), (3, 0.07), (20, 0.07), (20, 0.03)])
def test_a_stranger_s_height_helps_them_little_on_average(count, spread):
    rng = np.random.default_rng(count)
    ratios = [
        height_ratios(
            stance(rng.normal(1.7, spread), rng.uniform(-1, 1), rng),
            *gallery(rng.normal(1.7, spread, count), rng),
        )
        for _ in range(150)
    ]
    assert np.mean(ratios) < 1.3


def test_height_says_little_where_it_is_rough_or_nobody_was_seen_to_walk():
    rng = np.random.default_rng(0)
    statures = np.linspace(1.55, 1.9, 12)
    rough = height_ratios(stance(1.7, 0), *gallery(statures, rng, noise=0.08))
    elsewhere = height_ratios(stance(1.7, -6), *gallery(statures, rng, reach=0.02))
    assert 0.5 < rough.min() < rough.max() < 1.8
    assert 0.5 < elsewhere.min() < elsewhere.max() < 1.8


def moved(picture, *, zoom=1, roll=0, down=0, right=0):
    motion = cv2.getRotationMatrix2D((160, 120), roll, zoom)
    motion[:, 2] += (right, down)
    return cv2.warpAffine(picture, motion, (320, 240), borderMode=cv2.BORDER_REFLECT)


def is_same(first, second):
    return same_view(backdrop_of([first]), backdrop_of([second])[None])[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_view_is_the_same_in_another_light_and_size_but_not_once_the_camera_moves(seed):
    scene = Scene([], seed=seed).backdrop()
    parked = cv2.rectangle(scene.copy(), (20, 120), (70, 170), 20, -1)
    for same in (cv2.convertScaleAbs(scene, alpha=0.6), cv2.resize(scene, (640, 480)), parked):
        assert is_same(scene, same)
    for change in (
        {"zoom": 1.02},
        {"zoom": 1.3},
        {"down": 2},
        {"down": 15},
        {"right": 3},
        {"roll": 1},
    ):
        assert not is_same(scene, moved(scene, **change)), change
    assert not is_same(scene, Scene([], seed=seed + 10).backdrop())


def test_a_blank_wall_shows_no_view():
    wall = np.full((240, 320), 120, np.uint8)
    assert not is_same(wall, wall)
