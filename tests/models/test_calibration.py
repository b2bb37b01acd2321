import numpy as np
import pytest

from gaitpipe.models.calibration import Prior, Strangers, rare_surprise

PRIOR = Prior(mean=0, mean_weight=1, spread=0.3, spread_weight=15)


def share_named(scores, prior, rate):
    best_last = np.sort(scores)
    return np.mean(
        [row[-1] > Strangers.of(row[:-1], prior).threshold(rate, chances=len(row)) for row in best_last]
    )


@pytest.mark.parametrize(("people", "prior"), [(1, PRIOR), (3, PRIOR), (30, PRIOR), (10, Prior())])
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_strangers_are_named_at_about_the_rate_asked_for(people, prior, rate):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.3, (4000, 1)) + rng.normal(0, 0.3, (4000, people))
    assert 0.3 * rate < share_named(scores, prior, rate) < 1.3 * rate


@pytest.mark.parametrize("draw", ["normal", "exponential"])
def test_the_rate_holds_among_a_thousand_even_if_the_tail_is_heavy(draw):
    scores = 0.3 * getattr(np.random.default_rng(0), draw)(size=(2000, 1000))
    assert share_named(scores, PRIOR, 0.02) < 0.028


def test_rare_surprise_is_the_quantile_of_maxima():
    maxima = np.random.default_rng(0).gumbel(2, 0.5, 20_000)
    assert rare_surprise(maxima, 0.01, people=20_000) == pytest.approx(np.quantile(maxima, 0.99), rel=0.03)


def test_rare_surprise_allows_for_a_small_sample():
    samples = np.random.default_rng(0).gumbel(size=(2000, 10))
    levels = np.array([rare_surprise(sample, 0.01, people=10) for sample in samples])
    assert np.mean(1 - np.exp(-np.exp(-levels))) < 0.015
