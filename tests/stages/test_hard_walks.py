"""Walks in slow motion, from odd cameras and in cropped masks, held to the simulator's truth."""

from dataclasses import replace
from io import BytesIO

import cv2
import numpy as np
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Scene, Walker
from gaitpipe.simulator.drawing import fill
from gaitpipe.stages.decode import DecodedFrame, Footage
from gaitpipe.stages.gait.diagnostics import Diagnostics
from gaitpipe.stages.silhouette import normalise
from gaitpipe.stages.walk import Walk
from gaitpipe.walkfile import decode_walk, encode_walk
from tests.filming import person, walker

CAMERA = Camera((240, 180))
PATH = [(-1.9, 0.0), (1.9, 0.0)]
TOWARD = [(0.0, -3.0), (0.0, 2.0)]


class Masks(Footage):
    is_masks = True

    def __init__(self, masks, times):
        self.frames = [
            DecodedFrame(time, np.ascontiguousarray(mask))
            for time, mask in zip(times, masks, strict=True)
        ]

    def __iter__(self):
        return iter(self.frames)


def masks_of(actor, times=None, camera=CAMERA):
    times = np.arange(0, actor.end, 1 / 15) if times is None else times
    return [fill(pieces, camera.size) for pieces in camera.project(actor.pieces(times))]


def found_in(masks, fps=15, times=None):
    """The walks, or if there are none, the code of the reason."""
    diagnostics = Diagnostics()
    footage = Masks(masks, np.arange(len(masks)) / fps if times is None else times)
    found = list(Pipeline().stream(footage, diagnostics))
    walks = [each for each in found if isinstance(each, Walk)]
    return walks or diagnostics.why_no_walk(found, masks=True).code


def phase_error(walk, true_phase):
    lag = walk.phase - true_phase
    return np.abs(lag - np.median(lag)).max()


def unlikeness(first, second):
    """The share of two walks' mean silhouettes that differs."""
    first, second = (walk.silhouettes.mean(axis=0) for walk in (first, second))
    return np.abs(first - second).sum() / (first + second).sum()


@pytest.mark.parametrize(
    ("stops", "slowdown"), [(PATH, 1), (PATH, 2), (PATH, 4), (PATH, 8), (TOWARD, 4)]
)
def test_slow_motion_gets_the_true_cycle_but_no_cadence(stops, slowdown):
    actor = walker(3, stops)
    (walk,) = found_in(masks_of(actor, np.arange(0, actor.end, 1 / 30)), fps=30 / slowdown)
    assert walk.period == pytest.approx(slowdown * actor.person.period, rel=0.05)
    # Half speed looks just like someone who walks slowly.
    assert walk.real_time == (slowdown <= 2)


@pytest.mark.parametrize("slowdown", [2, 4, 8])
def test_a_ramp_into_slow_motion_and_out_is_one_walk(slowdown):
    actor = walker(4, PATH)
    lived = np.arange(0, actor.end, 1 / 30)
    slowness = np.interp(lived / actor.end, (0.25, 0.32, 0.68, 0.75), (1, slowdown, slowdown, 1))
    played = np.cumsum(slowness) / 30
    (walk,) = found_in(masks_of(actor, lived), times=played)
    assert phase_error(walk, actor.phase(np.interp(walk.times, played, lived))) < 0.07
    assert walk.cycles > 0.85 * actor.end / actor.person.period
    assert not walk.real_time


def test_someone_who_walks_very_slowly_gets_their_true_cycle():
    actor = Walker(replace(person(5).at_pace(0.6), cadence=48), [(-1.2, 0.0), (1.2, 0.0)])
    (walk,) = found_in(masks_of(actor))
    assert walk.period == pytest.approx(2.5, rel=0.05)


def test_a_pause_is_not_slow_motion():
    walks = found_in(masks_of(walker(1, [(-2.0, 0.0), (0.0, 0.0), 1.5, (2.0, 0.0)])))
    assert [walk.real_time for walk in walks] == [True, True]


def test_six_frames_a_second_are_enough_though_their_times_are_rounded():
    actor = walker(2, PATH)
    times = np.arange(0, actor.end, 1 / 6)
    (walk,) = found_in(masks_of(actor, times), times=times.round(3))
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)


@pytest.mark.parametrize("roll", [-12, 8, 20])
def test_a_rolled_camera_is_undone_and_a_stoop_is_kept(roll):
    straight = Walker(replace(person(1), lean=0, stoop=0), PATH)
    stooped = Walker(replace(person(1), lean=8, stoop=16), PATH)
    rolled_camera = replace(CAMERA, roll=roll, size=(280, 240), coverage=4.8)
    (level,) = found_in(masks_of(stooped))
    (rolled,) = found_in(masks_of(stooped, camera=rolled_camera))
    (other,) = found_in(masks_of(straight))
    assert level.to_upright is None
    assert rolled.heading == "sideways"
    assert unlikeness(rolled, level) < 0.3 * unlikeness(replace(rolled, to_upright=None), level)
    assert unlikeness(rolled, level) < 0.4 * unlikeness(other, level)


def test_the_lean_from_a_high_wide_lens_is_undone():
    camera = Camera((400, 240), distance=3, height=2.6, coverage=3.4)
    (walk,) = found_in(masks_of(walker(1, [(-2.2, 0.0), (2.2, 0.0)]), camera=camera))

    def wander_of_the_head(silhouettes):
        return np.ptp(silhouettes[:, :8].sum(axis=1, dtype=int).argmax(axis=1))

    as_filmed = replace(walk, to_upright=None)
    assert wander_of_the_head(walk.silhouettes) < 0.4 * wander_of_the_head(as_filmed.silhouettes)


def test_a_path_that_slopes_below_a_high_camera_is_not_taken_for_roll():
    camera = Camera((320, 240), distance=12, height=5, coverage=4.5)
    (walk,) = found_in(masks_of(walker(1, [(-2.0, -1.2), (2.0, 1.2)]), camera=camera))
    assert walk.to_upright is None


def test_a_walk_of_format_1_is_stood_upright_like_a_new_one():
    (walk,) = found_in(masks_of(walker(1, PATH), camera=replace(CAMERA, roll=10)))
    old = BytesIO()
    with np.load(BytesIO(encode_walk(replace(walk, to_upright=None)))) as arrays:
        np.savez(old, **dict(arrays) | {"format": np.int64(1)})
    decoded = decode_walk(old, name="old", remedy="")
    assert decoded.to_upright == pytest.approx(walk.to_upright, abs=0.02)


def test_a_walk_in_near_profile_is_sideways_however_fast_it_shrinks():
    camera = Camera((400, 300), distance=3.2, height=2.4, coverage=3.6)
    (walk,) = found_in(masks_of(walker(2, [(-1.6, 0.45), (1.9, -0.55)]), camera=camera))
    assert walk.direction == "right"


def behind_a_desk(mask):
    return np.where(np.arange(len(mask))[:, None] < 97, mask, 0).astype(np.uint8)


def behind_a_low_wall(mask):
    """It hides the feet and half of the shins."""
    return np.where(np.arange(len(mask))[:, None] < 116, mask, 0).astype(np.uint8)


def head_alone(mask):
    rows = np.flatnonzero(mask.any(axis=1))
    head = np.where(np.arange(len(mask))[:, None] < rows[0] + 12, mask, 0).astype(np.uint8)
    return cv2.resize(head, None, fx=4, fy=4)


@pytest.mark.parametrize(
    ("alter", "code"),
    [
        (
            lambda mask: cv2.resize(mask, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA),
            "squeezed",
        ),
        (lambda mask: np.rot90(mask), "on_its_side"),
        (lambda mask: np.rot90(mask, 3), "on_its_side"),
        (lambda mask: np.rot90(mask, 2), "upside_down"),
        (behind_a_desk, "legs_hidden"),
        (behind_a_low_wall, "legs_hidden"),
    ],
)
def test_what_is_not_a_whole_upright_walker_gets_its_true_reason(alter, code):
    assert found_in([alter(mask) for mask in masks_of(walker(1, PATH))]) == code


def test_the_few_whole_frames_of_a_body_that_the_edge_cuts_are_no_low_frame_rate():
    masks = masks_of(walker(1, PATH), np.arange(75) / 25)
    soles = max(np.flatnonzero(mask.any(axis=1))[-1] for mask in masks)
    bobbing = [
        mask[: soles - 8] if index % 7 else mask[12 : soles + 4] for index, mask in enumerate(masks)
    ]
    assert found_in(bobbing, fps=25) == "feet_out_of_frame"


def test_a_body_that_shrinks_faster_than_anyone_walks_away_is_no_walk():
    masks = masks_of(walker(1, TOWARD[::-1]), np.arange(40) / 25)

    def crouched(mask, scale):
        return cv2.warpAffine(mask, cv2.getRotationMatrix2D((120, 90), 0, scale), mask.shape[::-1])

    assert len(found_in(masks, fps=25)) == 1
    scales = np.geomspace(1, 0.5, 40)
    shrinking = [crouched(mask, scale) for mask, scale in zip(masks, scales, strict=True)]
    assert found_in(shrinking, fps=25) == "too_fast"


def test_steady_legs_under_a_trunk_that_is_broken_in_every_frame_are_no_walk():
    masks = masks_of(walker(1, TOWARD))
    rng = np.random.default_rng(0)
    for mask in masks:
        left, top, width, height = cv2.boundingRect(mask)
        chest = mask[top + 2 : top + height // 2, left : left + width]
        chest[rng.random(len(chest)) < 0.6, :] = 0
        chest[:, width // 2] = 255
    assert found_in(masks) == "broken_masks"


@pytest.mark.parametrize("seed", range(4))
def test_the_period_is_not_doubled_where_only_every_other_step_shows(seed):
    actor = Walker(person(seed).at_pace(1.25), [(-1.0, -3.0), (1.0, 2.0)])
    camera = Camera((240, 240), distance=14, height=6, coverage=5)
    (walk,) = found_in(masks_of(actor, np.arange(0, actor.end, 0.1), camera), fps=12)
    assert walk.period * 1.2 == pytest.approx(actor.person.period, rel=0.05)


def test_a_long_shadow_does_not_hide_that_the_picture_lies_on_its_side():
    masks = masks_of(walker(1, PATH))
    for mask in masks:
        row, column = np.argwhere(mask)[-1].tolist()
        cv2.line(mask, (column, row), (column - 130, row + 20), 255, 3)
    assert found_in([np.rot90(mask) for mask in masks]) == "on_its_side"


def test_a_head_is_not_a_walk():
    masks = masks_of(walker(1, PATH), np.arange(60) / 30)
    assert found_in([head_alone(mask) for mask in masks], fps=15) == "not_a_person"


def test_text_that_slides_past_is_not_a_walk():
    wall = np.zeros((180, 240), np.uint8)
    for row, words in enumerate(("EXIT", "LIFT", "B12", "WC")):
        cv2.putText(wall, words, (10, 60 + 18 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 3)
    assert isinstance(found_in([np.roll(wall, 4 * step, axis=1) for step in range(42)]), str)


@pytest.mark.parametrize("fps", [10, 15, 25, 50])
@pytest.mark.parametrize(
    ("stops", "direction"),
    [
        (PATH, "right"),
        ([(1.5, 1.5), (-1.5, -1.5)], "left"),
        (TOWARD, "toward"),
        (TOWARD[::-1], "away"),
    ],
)
def test_cropped_masks_need_no_frame_rate(stops, direction, fps):
    actor = walker(0, stops)
    masks = masks_of(actor, np.arange(0, actor.end, 1 / fps))
    (walk,) = found_in([normalise(mask)[:, 10:-10] for mask in masks], fps=25)
    assert walk.period * 25 / fps == pytest.approx(actor.person.period, rel=0.05)
    assert (walk.direction, walk.real_time) == (direction, fps >= 25)


@pytest.mark.parametrize("stops", [PATH, TOWARD])
def test_25_cropped_masks_are_enough(stops):
    actor = walker(7, stops)
    (walk,) = found_in([normalise(mask) for mask in masks_of(actor, np.arange(25) / 25)], fps=25)
    assert walk.period == pytest.approx(actor.person.period, rel=0.15)


def test_cycles_in_which_frames_are_missing_do_not_count():
    actor = walker(0, TOWARD)
    times = np.arange(1, 2.5, 1 / 15)
    assert len(found_in(masks_of(actor, times), times=times)) == 1
    times = times[((times < 1.3) | (times > 1.6)) & ((times < 1.85) | (times > 2.15))]
    assert found_in(masks_of(actor, times), times=times) == "too_short"


class OnATreadmill(Walker):
    def pieces(self, times):
        travel = np.insert(self.route.position(times), 1, 0, axis=1)
        return super().pieces(times) - travel[:, None, None]


@pytest.mark.parametrize(("stops", "direction"), [(PATH, "right"), (PATH[::-1], "left")])
def test_a_treadmill_gives_a_walk(stops, direction):
    actor = OnATreadmill(person(2), [(1.3 * x, z) for x, z in stops])
    (walk,) = found_in(masks_of(actor))
    assert walk.direction == direction
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)


def test_legs_that_open_and_close_on_firm_ground_are_not_on_a_treadmill():
    step = masks_of(OnATreadmill(person(2), PATH), np.arange(5) / 15)
    assert found_in((step + step[::-1]) * 6) == "standing"


def treadmill_scene(seed):
    return Scene([OnATreadmill(person(seed), [(-3.6, 0.0), (3.6, 0.0)])], CAMERA, seed=seed)


@pytest.mark.parametrize("seed", [2, 3])
def test_a_filmed_treadmill_gives_a_whole_walker_with_the_empty_scene(film, tmp_path, seed):
    scene = treadmill_scene(seed)
    cv2.imwrite(str(tmp_path / "empty.png"), scene.backdrop())
    clip = film(scene, fps=15)
    (walk,) = clip.run(background=tmp_path / "empty.png").walks
    assert clip.fit(walk) > 0.8


def test_a_filmed_treadmill_may_do_without_the_empty_scene(film):
    clip = film(treadmill_scene(2), fps=15)
    (walk,) = clip.run().walks
    assert clip.fit(walk) > 0.7


def test_a_treadmill_walker_whom_the_background_absorbs_gets_a_request_for_the_empty_scene(film):
    outcome = film(treadmill_scene(3), fps=15).run()
    assert not outcome.walks
    assert "For a treadmill, give a picture of the empty scene" in outcome.reason
