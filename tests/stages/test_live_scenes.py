"""What a camera that never stops needs of the stages: prompt walks, little work and flat memory."""

import gc

import numpy as np
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Scene
from gaitpipe.stages.background.rolling import LIVE_LOOK_AHEAD
from gaitpipe.stages.decode import DecodedFrame, Footage
from gaitpipe.stages.frame import Frame
from gaitpipe.stages.segment.refiner import Refiner
from gaitpipe.stages.walk import Walk
from tests.filming import walker

FPS = 12
LIVE = Pipeline(threads=1, look_ahead=LIVE_LOOK_AHEAD)


class Feed(Footage):
    """It knows how far it has been read."""

    def __init__(self, pictures):
        self.pictures, self.time = pictures, 0

    def __iter__(self):
        for number, picture in enumerate(self.pictures):
            self.time = number / FPS
            yield DecodedFrame(self.time, picture)


def pictures_of(scene):
    return (take.picture for take in scene.film(FPS))


def walks_in(feed):
    return (each for each in LIVE.stream(feed) if isinstance(each, Walk))


@pytest.fixture
def looks(monkeypatch):
    """Grows by one with each run of the refiner."""
    calls, original = [], Refiner.start
    monkeypatch.setattr(
        Refiner, "start", lambda *given, **named: calls.append(1) or original(*given, **named)
    )
    return calls


@pytest.mark.parametrize(
    ("stops", "arrival"),
    [
        pytest.param([(-2.9, 0.0), (2.9, 0.0)], 5.8, id="leaves"),
        pytest.param([(-2.9, 0.0), (1.0, 0.0), 9.0], 3.9, id="stops"),
        pytest.param([(0.3, -4.0), (0.3, 1.0), 9.0], 5.0, id="comes-closer-and-stops"),
    ],
)
def test_a_walk_is_given_within_three_seconds(stops, arrival):
    actor = walker(3, stops, start=1)
    feed = Feed(pictures_of(Scene([actor], duration=12)))
    walk = next(walks_in(feed))
    assert feed.time < 1 + arrival / actor.route.speed + 3
    assert walk.period == pytest.approx(actor.person.period, rel=0.06)


def test_a_walk_that_a_cut_ends_is_given_at_once():
    before = list(pictures_of(Scene([walker(3, [(-2.9, 0.0), (2.0, 0.0)])])))
    feed = Feed([*before, *pictures_of(Scene([], seed=5, duration=4))])
    next(walks_in(feed))
    assert feed.time < len(before) / FPS + 0.5


def test_the_picture_may_change_its_size_and_lose_its_bars():
    boxed = [np.pad(picture, ((40, 40), (0, 0))) for picture in pictures_of(Scene([walker()]))]
    smaller = pictures_of(Scene([walker()], Camera((200, 70), coverage=2.2)))
    first, second = walks_in(Feed([*boxed, *smaller]))
    assert first.end < len(boxed) / FPS < second.start


def test_the_refiner_runs_about_once_a_frame_for_a_walker_and_seldom_for_someone_standing(looks):
    actor = walker(3, [(-2.0, 0.0), (2.0, 0.0), 8.0])
    feed, counts = Feed(pictures_of(Scene([actor]))), {}
    for frame in LIVE._frames(feed):
        counts[frame.time] = len(looks)
    stop = actor.end - 8
    walking, settled = (
        max(n for time, n in counts.items() if time < end) for end in (stop, stop + 2)
    )
    assert walking < 1.3 * FPS * stop
    assert len(looks) - settled < 2 * 6


def test_an_idle_scene_is_never_refined_and_few_of_its_frames_are_kept(looks):
    def frames_in_memory():
        return sum(type(each) is Frame for each in gc.get_objects())

    gc.collect()
    before, empty = frames_in_memory(), Scene([], Camera((160, 120))).backdrop()
    frames = LIVE._frames(Feed([empty] * 300 * FPS))
    kept = [frames_in_memory() - before for number, _ in enumerate(frames) if number % 300 == 299]
    assert 1 < len(kept) < 4
    assert max(kept) < 25
    assert not looks


def test_a_black_backdrop_is_not_taken_for_bars():
    scene = Scene([walker(0, [(-1.2, 0.0), (2.9, 0.0)])], lamps=())
    (walk,) = walks_in(Feed([take.masks[0] for take in scene.film(FPS)]))
    assert walk.start < 0.3
    assert walk.end > 1.8


def test_a_crowd_gets_the_same_masks_with_any_threads():
    actors = [walker(seed, [(x, 0.0), (x + 1.2, 0.0)]) for seed, x in enumerate((-2.2, -1.0, 0.2))]
    pictures = list(pictures_of(Scene(actors)))
    one, several = (
        [
            (body.box, body.mask.tobytes())
            for frame in pipeline._frames(Feed(pictures))
            for body in frame.bodies
        ]
        for pipeline in (Pipeline(threads=1), Pipeline(threads=3))
    )
    assert len(one) > 2 * len(pictures)
    assert one == several
