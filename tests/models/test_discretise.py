import numpy as np
import pytest

from gaitpipe.models.discretise import maximum_variance_cuts


def between_group_variance(ordered, edges):
    return sum(
        len(group) * (group.mean() - ordered.mean()) ** 2 for group in np.split(ordered, edges)
    )


@pytest.mark.parametrize("bins", [2, 3, 5, 8])
@pytest.mark.parametrize("seed", range(5))
def test_no_cut_moved_to_a_neighbouring_place_does_better(seed, bins):
    values = np.random.default_rng(seed).lognormal(size=40)
    ordered = np.sort(values)
    edges = np.searchsorted(ordered, maximum_variance_cuts(values, bins))
    best = between_group_variance(ordered, edges)
    assert len(edges) == bins - 1
    assert best >= between_group_variance(
        ordered, np.ceil(np.arange(1, bins) * 40 / bins).astype(int)
    )
    for move in np.concatenate([np.eye(bins - 1, dtype=int), -np.eye(bins - 1, dtype=int)]):
        if (np.diff([0, *edges + move, 40]) > 0).all():
            assert between_group_variance(ordered, edges + move) <= best


def test_cuts_fall_in_the_gaps_between_unequal_clusters():
    values = np.concatenate([np.linspace(0, 1, 12), np.linspace(9, 10, 9), np.linspace(20, 21, 5)])
    assert list(maximum_variance_cuts(values, 3)) == [5, 15]


@pytest.mark.parametrize(
    ("values", "cuts"), [([3, 3, 3], []), ([0] * 20 + [2, 4], [1, 3]), ([0, 2] + [4] * 20, [1, 3])]
)
def test_equal_values_stay_together(values, cuts):
    assert list(maximum_variance_cuts(np.array(values, float), 5)) == cuts
