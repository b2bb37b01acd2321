from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitpipe import Gallery, Identifier
from gaitpipe.identification.cameras import CameraAverages, learn_camera
from gaitpipe.identification.description import describe
from tests.filming import rendered_walk

PEOPLE = 10


def wide(walk):
    """As a camera with wide pixels sees it."""
    return replace(walk, masks=tuple(cv2.resize(mask, None, fx=1.3, fy=1) for mask in walk.masks))


def standing(walk, height):
    return replace(walk, boxes=np.tile((0, 200 - height, 50, height), (len(walk.times), 1)))


@pytest.fixture(scope="module")
def people():
    """Two walks each. The first `PEOPLE` get enrolled, and the rest only pass by."""
    return [[rendered_walk(who, take) for take in range(2)] for who in range(3 * PEOPLE)]


@pytest.fixture(scope="module")
def shared_gallery(people):
    with Gallery.in_memory() as gallery:
        for who in range(PEOPLE):
            gallery.add(f"walker-{who}", people[who][0])
        yield gallery


@pytest.fixture
def gallery(shared_gallery):
    shared_gallery.forget_camera("door")
    return shared_gallery


@pytest.fixture(scope="module")
def passers_by(people):
    return [wide(walk) for walks in people[PEOPLE:] for walk in walks]


def leads(identifier, probes):
    """How far each probe's own score is above the best of the others."""
    scores = [identifier.scores(walk) for walk in probes]
    return np.array([row[who] - np.delete(row, who).max() for who, row in enumerate(scores)])


def test_a_learnt_camera_sets_people_further_apart(gallery, people, passers_by):
    probes = [wide(walks[1]) for walks in people[:PEOPLE]]
    learn_camera(gallery, "door", passers_by)
    identifier = Identifier(gallery, camera="door")
    assert leads(identifier, probes).mean() > 1.05 * leads(Identifier(gallery), probes).mean()
    assert sum(identifier.identify(walk).subject is not None for walk in passers_by) <= 1


def test_a_camera_that_has_mostly_seen_one_person_is_not_used(gallery, people, passers_by):
    learn_camera(gallery, "door", passers_by[:10] + 60 * passers_by[:1])
    probe = wide(people[0][1])
    assert np.array_equal(Identifier(gallery, camera="door").scores(probe), Identifier(gallery).scores(probe))


def test_a_camera_that_has_moved_does_no_harm(gallery, people, passers_by):
    probes = [walks[1] for walks in people[:PEOPLE]]
    learn_camera(gallery, "door", passers_by)
    with_camera, without = (leads(Identifier(gallery, camera=name), probes) for name in ("door", None))
    assert with_camera.mean() > 0.95 * without.mean()


def test_learning_a_walk_at_a_time_keeps_the_same_averages(gallery, passers_by):
    counts = [learn_camera(gallery, "door", [walk]) for walk in passers_by[:5]]
    assert counts == [1, 2, 3, 4, 5]
    assert learn_camera(gallery, "door", [replace(passers_by[5], quality=0.1)]) == 5
    stored, at_once = (
        CameraAverages.stored(gallery, "door"),
        CameraAverages.of(list(map(describe, passers_by[:5]))),
    )
    assert stored.sample == pytest.approx(at_once.sample)
    assert stored.scatter == pytest.approx(at_once.scatter)


def test_averages_of_another_network_are_learnt_again(gallery, passers_by):
    learn_camera(gallery, "door", passers_by[:3])
    gallery.store_camera("door", gallery.camera("door") | {"template": np.array("an older one")})
    assert learn_camera(gallery, "door", passers_by[:1]) == 1


@pytest.mark.parametrize(("zoom", "used"), [(1, True), (1.3, False)])
def test_height_tells_twins_apart_unless_the_camera_has_moved(people, zoom, used):
    with Gallery.in_memory() as gallery:
        for name, height in (("short", 96), ("tall", 104)):
            gallery.add(name, standing(replace(people[0][0], digest=name), height), camera="door")
        heights = np.linspace(92, 108, 20)
        learn_camera(gallery, "door", [standing(people[10 + n][0], each) for n, each in enumerate(heights)])
        short, tall = Identifier(gallery, camera="door").scores(standing(people[0][1], 104 * zoom))
    assert (tall > short + 0.01) == used
    assert tall > short - 0.01
