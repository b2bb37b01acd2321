"""Accuracy as plain functions of scores. Higher is more alike, and minus infinity is no score."""

from typing import NamedTuple

import numpy as np

from ..stages.arrays import Flags, Floats

_Z = 1.959964
"""Standard deviations that hold 95% of a normal distribution."""
_MOST_DIGITS = 17
"""With this many significant digits, a float isn't rounded at all."""


class ErrorRates(NamedTuple):
    """The DET curve: two error rates at each threshold, as it rises."""

    false_matches: Floats
    """The share of impostors' scores that pass, which falls."""
    misses: Floats
    """The false non-match rate: the share of genuine scores that don't pass, which rises."""


def relevant_ranks(scores: Floats, relevant: Flags) -> Floats:
    """Where the `relevant` items come among all the `scores` of one probe, best first.

    A tie with another item counts against them, and one without a score has an infinite rank.
    """
    own = np.sort(scores[relevant])[::-1]
    others = scores[~relevant]
    rivals = np.sort(others[others >= own.min(initial=np.inf)])
    rivals_ahead = len(rivals) - np.searchsorted(rivals, own)
    ranks_among_own = np.arange(1, len(own) + 1)
    return np.where(np.isfinite(own), rivals_ahead + ranks_among_own, np.inf)


def average_precision(ranks: Floats) -> float:
    """The mean precision at the `relevant_ranks`: the share of relevant items down to each."""
    if not len(ranks):
        return 0.0
    relevant_so_far = np.arange(1, len(ranks) + 1)
    return float(np.mean(relevant_so_far / ranks))


def cumulative_match(ranks: Floats, people: int) -> Floats:
    """The CMC curve: the share of probes within rank 1, 2 and so on up to `people`."""
    within = np.searchsorted(np.sort(ranks), np.arange(1, people + 1), side="right")
    return within / len(ranks)


def error_tradeoff(genuine: Floats, impostor: Floats) -> ErrorRates:
    """The DET curve, with each score in turn as the threshold, and lastly one that none passes."""
    thresholds = np.unique(np.concatenate([genuine[np.isfinite(genuine)], impostor, [np.inf]]))
    impostors_refused = np.searchsorted(np.sort(impostor), thresholds)
    genuine_refused = np.searchsorted(np.sort(genuine), thresholds)
    return ErrorRates(1 - impostors_refused / len(impostor), genuine_refused / len(genuine))


def equal_error_rate(false_matches: Floats, misses: Floats) -> float:
    """Where the two rates of `error_tradeoff` cross, interpolating between thresholds."""
    return float(np.interp(0, misses - false_matches, misses))


def highest_refused(strangers: Floats, *, false_match_rate: float) -> float:
    """The score that a threshold must lie above, to pass at most that rate of `strangers`."""
    # The rounding keeps 0.29 of 100 from being 28.999...
    allowed = int(round(false_match_rate * len(strangers), 9))
    highest_first = np.sort(strangers)[::-1]
    return float(highest_first[min(allowed, len(strangers) - 1)])


def miss_rate(genuine: Floats, strangers: Floats, *, false_match_rate: float) -> float:
    """The share of `genuine` that is refused when at most that rate of `strangers` may pass."""
    refused = highest_refused(strangers, false_match_rate=false_match_rate)
    return float(np.mean(genuine <= refused))


def round_threshold(refused: float, scores: Floats) -> float:
    """A short number that passes exactly those of the `scores` that are above `refused`.

    It keeps clear of both sides, so that it still parts them when they are computed again.
    """
    beyond = refused + max(abs(refused), 1)
    lowest_passed = float(scores[scores > refused].min(initial=beyond))
    middle = (refused + lowest_passed) / 2
    leeway = (lowest_passed - refused) / 4
    for digits in range(1, _MOST_DIGITS):
        rounded = float(f"{middle:.{digits}g}")
        if rounded > refused and abs(rounded - middle) <= leeway:
            return rounded
    return lowest_passed


def wilson_interval(share: float, trials: float) -> tuple[float, float]:
    """The 95% confidence interval of a share of independent trials."""
    middle = share + _Z**2 / (2 * trials)
    reach = _Z * (share * (1 - share) / trials + _Z**2 / (4 * trials**2)) ** 0.5
    scale = 1 + _Z**2 / trials
    # Rounding must not put an end on the wrong side of the share, or beyond 0 or 1.
    low = min(share, (middle - reach) / scale)
    high = max(share, (middle + reach) / scale)
    return max(0.0, low), min(1.0, high)


def effective_trials(hits: Flags, people: Floats) -> float:
    """How many independent trials the `hits` are worth, since one person's tend to go one way.

    It is the count at which a binomial share would vary as much as the share does among `people`.
    """
    share = hits.mean()
    _, person = np.unique(people, return_inverse=True)
    # How many more hits each person has than the overall share would give them.
    surplus = np.bincount(person, weights=hits - share)
    if len(surplus) < 2 or np.allclose(surplus, 0):
        return len(hits)
    variance = len(surplus) / (len(surplus) - 1) * np.sum(surplus**2) / len(hits) ** 2
    return float(min(len(hits), share * (1 - share) / variance))


def sign_flip_test(differences: Floats) -> float:
    """The exact two-sided p-value of the sum of (people,) paired, whole-numbered `differences`.

    If two methods are equally good, each person's difference could as well have had the other sign.
    """
    sizes = np.abs(differences[differences != 0])
    # chances[n] is the probability that the differences which come out positive add up to n.
    chances = np.ones(1)
    for size in sizes:
        if_negative = np.append(chances, np.zeros(size))
        if_positive = np.append(np.zeros(size), chances)
        chances = (if_negative + if_positive) / 2
    sums = 2 * np.arange(len(chances)) - sizes.sum()
    as_extreme = np.abs(sums) >= abs(differences.sum())
    return min(1.0, float(chances[as_extreme].sum()))


def holm(p_values: Floats) -> Floats:
    """Adjust `p_values` by Holm's method, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    tests_left = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * tests_left)
    return np.minimum(adjusted, 1)
