from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitpipe import Gallery, Identifier
from gaitpipe.identification.cameras import CameraAverages, CameraLearner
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


def learn_camera(gallery, camera, walks):
    learner = CameraLearner(camera)
    learner.add(walks)
    return learner.save(gallery)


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


def test_someone_who_passes_often_counts_only_once(gallery, passers_by):
    means = []
    for walks in (passers_by[::2], passers_by[::2] + 60 * passers_by[:1]):
        gallery.forget_camera("door")
        assert learn_camera(gallery, "door", walks)
        means.append(CameraAverages.stored(gallery, "door").sample)
    regular = Identifier(gallery).method.template(passers_by[0])[0]
    assert np.linalg.norm(means[1] - means[0]) < 0.2 * np.linalg.norm(regular - means[0])


def test_a_camera_that_has_moved_does_no_harm(gallery, people, passers_by):
    probes = [walks[1] for walks in people[:PEOPLE]]
    learn_camera(gallery, "door", passers_by)
    with_camera, without = (leads(Identifier(gallery, camera=name), probes) for name in ("door", None))
    assert with_camera.mean() > 0.95 * without.mean()


def test_nothing_is_stored_of_a_few_people(gallery, passers_by):
    assert not learn_camera(gallery, "door", 10 * passers_by[:6])
    assert not learn_camera(gallery, "door", [replace(walk, quality=0.1) for walk in passers_by])
    assert gallery.cameras() == []


def test_walks_that_come_one_at_a_time_are_stored_in_batches(gallery, passers_by):
    learner, counts = CameraLearner("door"), [0]
    for walk in passers_by:
        learner.add([walk])
        if learner.save(gallery):
            counts.append(CameraAverages.stored(gallery, "door").count)
    assert len(counts) > 2
    assert np.diff(counts).min() >= 12


def test_averages_of_another_network_are_learnt_again(gallery, passers_by):
    learn_camera(gallery, "door", passers_by)
    gallery.store_camera("door", gallery.camera("door") | {"template": np.array("an older one")})
    learn_camera(gallery, "door", passers_by)
    assert CameraAverages.stored(gallery, "door").count == len(passers_by)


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
