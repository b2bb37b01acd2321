"""What a camera that never stops needs of the stages: prompt walks, little work, flat memory."""

import gc
from unittest import mock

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
    """Footage that knows how far it has been read."""

    def __init__(self, pictures):
        self.pictures = pictures
        self.time = 0

    def __iter__(self):
        for number, picture in enumerate(self.pictures):
            self.time = number / FPS
            yield DecodedFrame(self.time, picture)


def pictures_of(scene):
    return (take.picture for take in scene.film(FPS))


def walks_in(feed):
    return (each for each in LIVE.stream(feed) if isinstance(each, Walk))


def frames_in(feed, pipeline=LIVE):
    with mock.patch.object(Pipeline, "open", return_value=feed):
        return pipeline.frames("the feed")


@pytest.fixture
def looks(monkeypatch):
    """A list that grows by one with each run of the refiner."""
    calls = []
    start = Refiner.start

    def counted_start(*given, **named):
        calls.append(1)
        return start(*given, **named)

    monkeypatch.setattr(Refiner, "start", counted_start)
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
    feed = Feed(pictures_of(Scene([actor])))
    looks_so_far = {frame.time: len(looks) for frame in frames_in(feed)}

    def looks_before(end):
        return max(count for time, count in looks_so_far.items() if time < end)

    stop = actor.end - 8
    assert looks_before(stop) < 1.3 * FPS * stop
    assert len(looks) - looks_before(stop + 2) < 2 * 6


def test_an_idle_scene_is_never_refined_and_few_of_its_frames_are_kept(looks):
    def frames_in_memory():
        return sum(type(each) is Frame for each in gc.get_objects())

    gc.collect()
    before = frames_in_memory()
    empty = Scene([], Camera((160, 120))).backdrop()
    frames = frames_in(Feed([empty] * 300 * FPS))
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

    def bodies_with(threads):
        bodies = []
        for frame in frames_in(Feed(pictures), Pipeline(threads=threads)):
            bodies += [(body.box, body.mask.tobytes()) for body in frame.bodies]
        return bodies

    with_one = bodies_with(threads=1)
    assert len(with_one) > 2 * len(pictures)
    assert with_one == bodies_with(threads=3)
