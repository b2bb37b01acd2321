import numpy as np
import pytest

from gaitpipe.simulator import Camera, Outfit, Person, Scene, Walker
from tests.filming import ACROSS, walker


def test_a_seed_fixes_every_pixel():
    first, again, other = (next(Scene([walker()], seed=seed).film()).picture for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_true_mask_is_where_the_picture_changes():
    scene = Scene([walker(0, [(0.0, 0.0), (1.0, 0.0)])], lamps=[], noise=0)
    take = next(scene.film())
    changed = take.picture != scene.backdrop()
    assert changed[take.masks[0] == 255].mean() > 0.95
    assert not changed[take.masks[0] == 0].any()


def test_the_figure_has_its_stature_and_keeps_to_the_ground():
    actor = Walker(Person(), ACROSS)
    heights = actor.pieces(np.linspace(0, 2, 50))[..., 1]
    assert np.abs(heights.min(axis=(1, 2))).max() < 0.04
    assert heights.max() == pytest.approx(Person().stature, abs=0.05)


def test_the_pose_repeats_with_the_true_period_a_stride_further_on():
    actor = walker(3)
    first, later = actor.pieces(np.array([1, 1 + actor.person.period]))
    np.testing.assert_allclose(
        later - first - (actor.route.speed * actor.person.period, 0, 0), 0, atol=1e-6
    )


def test_people_walk_at_human_speeds():
    assert 1.0 < np.median([walker(seed).route.speed for seed in range(30)]) < 1.5


@pytest.mark.parametrize("outfit", [Outfit(hem=0.3), Outfit(bag="backpack"), Outfit(bag="hand")])
def test_coats_and_bags_add_to_the_outline(outfit):
    def area(outfit):
        actor = Walker(Person(), [(0.0, 0.0), (1.0, 0.0)], outfit=outfit)
        return next(Scene([actor], Camera()).film()).masks[0].sum()

    assert area(outfit) > 1.03 * area(Outfit())
