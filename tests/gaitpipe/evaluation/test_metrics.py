import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.metrics import average_precision_score, roc_curve

from gaitpipe.evaluation import metrics

NONE = -np.inf
SCORES = np.array([[0.9, 0.1, 0.2], [0.5, 0.4, 0.6], [0.7, 0.1, 0.7], [NONE, NONE, NONE]])
TRUTH = np.array([0, 1, 0, 2])


def test_ties_and_failures_count_against_a_probe():
    ranks = [
        metrics.relevant_ranks(row, np.arange(3) == own)[0]
        for row, own in zip(SCORES, TRUTH, strict=True)
    ]
    assert ranks == [1, 3, 2, np.inf]
    assert metrics.cumulative_match(np.array(ranks), 3).tolist() == [0.25, 0.5, 0.75]


def test_average_precision_is_scikit_learns():
    rng = np.random.default_rng(0)
    scores, relevant = rng.random(40), rng.random(40) < 0.2
    found = metrics.average_precision(metrics.relevant_ranks(scores, relevant))
    assert found == pytest.approx(average_precision_score(relevant, scores))


def test_the_tradeoff_is_scikit_learns_roc_curve():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(1, 1, 50).round(1), rng.normal(0, 1, 80).round(1)
    false_matches, misses = metrics.error_tradeoff(genuine, impostor)
    false, true, _ = roc_curve([1] * 50 + [0] * 80, [*genuine, *impostor], drop_intermediate=False)
    assert false_matches == pytest.approx(false[::-1])
    assert misses == pytest.approx(1 - true[::-1])


def test_error_rates_of_normal_scores_are_the_theorys():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(2, 1, 50_000), rng.normal(0, 1, 50_000)
    eer = metrics.equal_error_rate(*metrics.error_tradeoff(genuine, impostor))
    assert eer == pytest.approx(norm.cdf(-1), abs=0.005)
    missed = metrics.miss_rate(genuine, impostor, false_match_rate=0.01)
    assert missed == pytest.approx(norm.cdf(norm.isf(0.01) - 2), abs=0.02)


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([1, 1], [1, 1], 0.5),
        ([2, 2, 2, NONE], [0], 0.25),
        ([NONE], [0], 1),
    ],
)
def test_equal_error_rate_at_the_extremes(genuine, impostor, eer):
    rates = metrics.error_tradeoff(np.array(genuine), np.array(impostor))
    assert metrics.equal_error_rate(*rates) == eer


@pytest.mark.parametrize(("rate", "missed"), [(0.001, 1), (0.01, 0.99), (0.29, 0.71)])
def test_the_threshold_passes_no_more_strangers_than_allowed(rate, missed):
    scores = np.arange(100.0)
    assert metrics.miss_rate(scores, scores, false_match_rate=rate) == missed


@pytest.mark.parametrize(("hits", "total"), [(0, 5), (37, 40), (56, 56)])
def test_wilsons_interval_is_scipys(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert metrics.wilson_interval(hits / total, total) == pytest.approx(expected, abs=1e-6)


def test_intervals_cover_the_truth_when_people_differ():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(30), 10)
    covered = naively_covered = 0
    for _ in range(400):
        hits = rng.random(300) < rng.beta(0.7, 0.3, 30)[people]
        low, high = metrics.wilson_interval(hits.mean(), metrics.effective_trials(hits, people))
        covered += low <= 0.7 <= high
        low, high = metrics.wilson_interval(hits.mean(), len(hits))
        naively_covered += low <= 0.7 <= high
    assert naively_covered / 400 < 0.75
    assert 0.92 < covered / 400 < 0.98
