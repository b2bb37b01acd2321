"""The streaming core, on masks that never need a file."""

import pickle
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest

from gaitpipe.outcome import MOST_REFUSALS
from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Person, Scene, Walker
from gaitpipe.stages.decode import DecodedFrame, Footage
from gaitpipe.stages.gait import reasons
from gaitpipe.stages.gait.refusal import Refusal
from gaitpipe.stages.gait.second_person import Presence
from gaitpipe.stages.reason import ReasonedError
from gaitpipe.stages.walk import Walk
from tests.gaitpipe.fakes import made_up_walk

FPS = 12


class Masks(Footage):
    is_masks = True

    def __init__(self, pictures):
        self.pictures = pictures
        self.time = 0

    def __iter__(self):
        for number, picture in enumerate(self.pictures):
            self.time = number / FPS
            yield DecodedFrame(self.time, picture)


@pytest.fixture(scope="module")
def one_walk():
    scene = Scene([Walker(Person(), [(-2.0, 0.0), (2.0, 0.0)])], Camera(size=(200, 150)), lamps=())
    masks = [take.masks[0] for take in scene.film(FPS)]
    return masks + [np.zeros_like(masks[0])] * FPS


def test_each_walk_comes_out_of_endless_footage_within_a_second_of_its_end(one_walk):
    footage = Masks(mask for _ in count() for mask in one_walk)
    for number, walk in enumerate(islice(Pipeline().stream(footage), 3)):
        assert isinstance(walk, Walk)
        assert walk.start // (len(one_walk) / FPS) == number
        assert 0 < footage.time - walk.end <= 1


@pytest.mark.parametrize("rate_known", [True, False])
def test_a_walk_at_a_guessed_frame_rate_is_not_in_real_time(one_walk, rate_known):
    footage = Masks(one_walk)
    footage.rate_known = rate_known
    (walk,) = Pipeline().stream(footage)
    assert walk.real_time == rate_known


def test_a_second_person_is_noticed_however_much_else_was_refused(one_walk, monkeypatch):
    def with_someone_whose_feet_are_cut(mask):
        return np.vstack([mask, np.zeros_like(mask), mask[:95]])

    standing = np.zeros_like(with_someone_whose_feet_are_cut(one_walk[0]))
    standing[20:170, 60:110] = 255
    loitering = ([standing] * 4 * FPS + [0 * standing] * FPS) * (MOST_REFUSALS + 1)
    pictures = [*loitering, *map(with_someone_whose_feet_are_cut, one_walk)]
    monkeypatch.setattr(Pipeline, "open", lambda self, path: Masks(pictures))
    outcome = Pipeline().run(__file__)
    assert {refusal.code for refusal in outcome.refusals} == {"standing"}
    assert [walk.accompanied for walk in outcome.walks] == [True]


@pytest.mark.parametrize(
    ("reason", "counts"), [(reasons.OUT_OF_FRAME["feet"], True), (reasons.STANDING, False)]
)
def test_only_someone_who_may_be_walking_is_company(reason, counts):
    walk = made_up_walk()
    height = np.median(walk.boxes[:, 3])
    other = Refusal(reason, walk.start, walk.end, moment=walk.start, box=(0, 0, 40, height))
    assert any(each.accompanies(walk) for each in Presence.of([other])) == counts


def test_a_reason_keeps_its_code_between_processes():
    copy = pickle.loads(pickle.dumps(reasons.NOBODY))
    assert (copy, copy.code) == (reasons.NOBODY, "nobody")


def test_an_error_carries_its_reason_between_processes():
    error = pickle.loads(pickle.dumps(ReasonedError(reasons.NOBODY.about("door"))))
    assert error.code == "nobody"
    assert error.reason.message == str(error) == f"door: {reasons.NOBODY}"


@pytest.mark.parametrize(
    ("shape", "to_upright"),
    [
        ((16_384, 8), [[1, 2], [0, 2]]),
        ((8_000, 8), [[1, 2], [0, 2]]),
        ((8, 40_000), [[1, 0], [0, 1]]),
    ],
)
def test_a_walk_refuses_masks_that_would_be_huge_once_upright(shape, to_upright):
    walk = made_up_walk()
    count = len(walk.masks)
    with pytest.raises(ValueError, match="stood upright"):
        replace(
            walk,
            masks=(np.ones(shape, np.uint8),) * count,
            to_upright=np.tile(to_upright, (count, 1, 1)),
        )
