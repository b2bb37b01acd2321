"""The stages as a student calls them: on arrays of whatever type is at hand."""

import math

import numpy as np
import pytest

from gaitpipe import stages
from tests.filming import rendered_walk


def test_every_stage_is_listed_and_documented():
    for name in stages.__all__:
        assert f"\n    {name} " in stages.__doc__
        assert getattr(stages, name).__doc__


def test_gray_weighs_green_most():
    colours = np.uint8([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]])
    assert stages.to_gray(colours).tolist() == [[76, 150, 29]]
    assert stages.to_gray(colours / 255).tolist() == [[76, 150, 29]]


def test_the_median_leaves_out_a_passer_by_and_keeps_its_input():
    frames = np.full((40, 8, 40), 100, np.uint8)
    for number, frame in enumerate(frames):
        frame[:, number : number + 6] = 10
    before = frames.copy()
    assert (stages.median_background(frames) == 100).all()
    assert np.array_equal(frames, before)


def test_subtraction_counts_darker_and_brighter_alike():
    picture = np.uint8([[70, 95, 105, 130]])
    scene = np.full((1, 4), 100, np.uint8)
    assert stages.subtract_background(picture, scene, threshold=10).tolist() == [[255, 0, 0, 255]]


@pytest.mark.parametrize("kind", [bool, np.uint8, int, float])
def test_specks_cracks_and_smaller_blobs_go(kind):
    mask = np.zeros((80, 80), kind)
    mask[10:70, 20:40] = 1  # The body.
    mask[20:30, 60:70] = 1  # A smaller blob.
    mask[5, 50] = 1  # A speck.
    mask[40:42] = 0  # A crack.
    cleaned = stages.clean_mask(mask)
    assert (cleaned[5, 50], cleaned[40, 30], cleaned[25, 65]) == (0, 255, 255)
    body = stages.largest_blob(cleaned)
    assert (body[15, 30], body[65, 30], body[25, 65]) == (255, 255, 0)
    assert stages.width_signal([body, body * 0]).tolist() == [20 / 60, 0]
    assert stages.normalise(mask).max() == 255
    assert not stages.largest_blob(mask * 0).any()


def test_only_whole_walkers_are_kept_and_both_ways_give_the_same_silhouettes():
    body = rendered_walk(0).masks[0]
    columns = np.flatnonzero(body.any(axis=0))
    body = np.pad(body[:, columns[0] : columns[-1] + 1], ((0, 0), (200, 200)))
    masks = [body[:, left : left + 200] for left in (0, 215, 180, 120, 80, 20)]
    assert [stages.is_whole(mask) for mask in masks] == [False, False, True, True, True, False]
    rightward = stages.centred_silhouettes(masks[2:5])
    leftward = stages.centred_silhouettes([mask[:, ::-1] for mask in masks[2:5]])
    assert np.array_equal(rightward, leftward)
    assert np.array_equal(rightward[0], stages.normalise(masks[2]))
    with pytest.raises(ValueError, match="is_whole"):
        stages.centred_silhouettes(masks)


def test_the_period_is_two_peaks_of_the_width_in_frames_or_seconds():
    cycle = rendered_walk(0).silhouettes[:12]
    silhouettes = np.concatenate([cycle] * 3)
    assert stages.width_period(silhouettes) == pytest.approx(12, rel=0.01)
    seen = np.delete(np.arange(36), range(10, 15))
    assert stages.width_period(silhouettes[seen], seen / 10) == pytest.approx(1.2, rel=0.02)
    assert math.isnan(stages.width_period(cycle[:4]))
    assert math.isnan(stages.width_period(cycle[[0] * 36]))


@pytest.mark.parametrize(
    ("slip", "problem"),
    [
        (lambda masks: stages.subtract_background(np.dstack(masks[:3]), masks[0]), "two grey"),
        (lambda masks: stages.subtract_background(masks[0], masks[0][:32]), "of one size"),
        (lambda masks: stages.clean_mask(masks[0], opening=4), "opening must be odd"),
        (lambda masks: stages.clean_mask(masks[0], closing=0), "closing must be odd"),
        (lambda masks: stages.width_period(masks, np.arange(len(masks) + 9)), "one time for each"),
        (lambda masks: stages.gait_phase(masks, math.nan), "positive number"),
    ],
)
def test_a_common_slip_gets_a_plain_error(slip, problem):
    with pytest.raises(ValueError, match=problem):
        slip(rendered_walk(0).silhouettes)


def test_the_phase_is_whole_where_the_feet_are_apart():
    walk = rendered_walk(0)
    phase = stages.gait_phase(walk.silhouettes, 12)
    assert np.abs((phase - walk.phase + 0.25) % 0.5 - 0.25).max() < 0.06
