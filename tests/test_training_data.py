"""The training scripts' data can be rendered without PyTorch, and is fixed by its seed."""

import numpy as np

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.pose import walking
from gaitpipe.simulator.skeleton import orientations
from gaitpipe.stages.segment.refiner import CROP_SIZE
from training.embedding_data import LEVELS, film, record_of
from training.people.motion import Motion
from training.people.population import simulated_person
from training.refiner_data import render_crop
from training.samples import Samples


def test_crops():
    crops = np.stack([render_crop((0, index)) for index in range(40)])
    assert crops.shape[2:] == CROP_SIZE[::-1]
    assert np.array_equal(crops[7], render_crop((0, 7)))
    assert 0.08 < crops[:, 2].mean() / 255 < 0.3
    assert 0 < crops[:, 3].any(axis=(1, 2)).mean() < 0.4


def test_walks():
    def rendered():
        rng = np.random.default_rng(0)
        someone = simulated_person(rng)
        return record_of(someone, film(someone, rng))

    record = rendered()
    assert record.tobytes() == rendered().tobytes()
    assert 0.1 < record["planes"][:, 0].mean() / LEVELS < 0.4
    assert np.all((record["periods"] > 0.7) & (record["periods"] < 1.8))


def test_a_motion_gives_back_the_bones_that_it_was_fitted_to():
    person, phase = Person.random(np.random.default_rng(0)), np.linspace(0.03, 1.4, 9)
    fitted = Motion.simulated(person).axes(phase)
    for name, axes in orientations(person, walking(person, Outfit(), phase)).items():
        np.testing.assert_allclose(fitted[name], axes, atol=0.08, err_msg=name)


def test_kept_samples_are_those_of_the_seed_and_count_asked_for(tmp_path):
    for seed, count in ((0, 3), (1, 3), (0, 502), (0, 2)):
        samples = Samples(np.array, tmp_path, count=count, seed=seed, jobs=1)
        assert samples[range(len(samples))].tolist() == [[seed, index] for index in range(count)]
