import numpy as np
import pytest

from gaitpipe.stages.templates.gei import GaitEnergyImage


def test_is_the_mean_of_all_frames(make_walk):
    walk = make_walk(np.arange(0.2, 1.5, 0.04))
    np.testing.assert_allclose(
        GaitEnergyImage()(walk), [(walk.silhouettes > 127).mean(axis=0)], atol=1e-6
    )


@pytest.mark.parametrize(
    ("frames", "cycles"),
    [
        (np.r_[0:32], [np.s_[:16], np.s_[16:]]),
        (np.r_[0:40], [np.s_[:16], np.s_[16:32]]),
        (np.r_[0:4, 12:32], [np.s_[8:]]),
        (np.r_[0:12], [np.s_[:]]),
    ],
    ids=["two", "two-and-a-half", "gap-in-the-first", "less-than-one"],
)
def test_per_cycle_averages_each_whole_cycle(make_walk, frames, cycles):
    walk = make_walk(0.125 + frames / 16)
    expected = [(walk.silhouettes[cycle] > 127).mean(axis=0) for cycle in cycles]
    np.testing.assert_allclose(GaitEnergyImage(per_cycle=True)(walk), expected, atol=1e-6)
