"""The training scripts' data can be rendered without PyTorch, and is fixed by its seed."""

import numpy as np

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.pose import walking
from gaitpipe.simulator.skeleton import orientations
from gaitpipe.stages.segment.refiner import CROP_SIZE
from gaitpipe.stages.templates.embedding import cropped
from tests.filming import rendered_walk
from training.embedding_data import FRAMES, RECORD, WALKS, examples, film
from training.people.motion import Motion
from training.people.population import simulated_person
from training.people.sites import Site
from training.refiner_data import PICTURE, TRUTH, render_crop
from training.samples import Samples


def test_crops():
    crops = np.stack([render_crop((0, index)) for index in range(40)])
    assert crops.shape[2:] == CROP_SIZE[::-1]
    assert np.array_equal(crops[7], render_crop((0, 7)))
    bodies, touching, companions = crops[:, TRUTH].swapaxes(0, 1)
    assert 0.08 < bodies.mean() / 255 < 0.3
    assert 0 < touching.any(axis=(1, 2)).mean() < 0.4
    assert 0 < companions.any(axis=(1, 2)).mean() < 0.4
    in_grey = (crops[:, PICTURE][:, 1:] == 128).all(axis=(1, 2, 3))
    assert 0.2 < in_grey.mean() < 0.75


def test_walks():
    def rendered(seed):
        rng = np.random.default_rng(seed)
        someone = simulated_person(rng)
        site = Site.random(rng, walks=WALKS)
        return [take.walk for take in film(someone, site, rng)]

    walks = [walk for seed in range(8) for walk in rendered(seed)]
    assert np.array_equal(walks[0].silhouettes, rendered(0)[0].silhouettes)
    for walk in walks:
        assert 0.1 < walk.silhouettes.mean() / 255 < 0.4
        assert 0.7 < walk.period < 1.9
    assert {walk.heading for walk in walks} == {"sideways", "toward", "away"}


def test_everyone_who_passes_an_odd_camera_is_changed_alike():
    records = np.zeros(2, RECORD)
    records["frames"] = cropped(rendered_walk(0).silhouettes[:FRAMES])
    records["periods"] = 1
    records["cameras"] = (0, 1, 0, 3)
    for seed in range(20):
        found = examples(records, np.random.default_rng(seed), odd_share=2)
        walks = [(each.silhouettes.tobytes(), each.period) for each in found]
        first_person = walks[:WALKS]
        second_person = walks[WALKS:]
        assert first_person[0] == first_person[2] == second_person[0]
        assert second_person[0] != first_person[1]


def test_a_motion_gives_back_the_bones_that_it_was_fitted_to():
    person = Person.random(np.random.default_rng(0))
    phase = np.linspace(0.03, 1.4, 9)
    fitted = Motion.simulated(person).axes(phase)
    for name, axes in orientations(person, walking(person, Outfit(), phase)).items():
        np.testing.assert_allclose(fitted[name], axes, atol=0.08, err_msg=name)


def test_kept_samples_are_those_of_the_seed_and_count_asked_for(tmp_path):
    for seed, count in ((0, 3), (1, 3), (0, 502), (0, 2)):
        samples = Samples(np.array, tmp_path, count=count, seed=seed, jobs=1)
        found = [samples[index].tolist() for index in range(len(samples))]
        assert found == [[seed, index] for index in range(count)]
