"""Accuracy as plain functions of scores. Higher is more alike, and minus infinity is no score at all."""

import numpy as np

from ..stages.arrays import Flags, Floats

_Z = 1.959964
"""Standard deviations that hold 95% of a normal distribution."""
_MOST_DIGITS = 17


def relevant_ranks(scores: Floats, relevant: Flags) -> Floats:
    """Where the `relevant` items come among all the `scores` of one probe, best first.

    A tie with another item counts against them, and one without a score has an infinite rank.
    """
    own, others = np.sort(scores[relevant])[::-1], scores[~relevant]
    rivals = np.sort(others[others >= own.min(initial=np.inf)])
    ahead = len(rivals) - np.searchsorted(rivals, own)
    return np.where(np.isfinite(own), ahead + np.arange(1, len(own) + 1), np.inf)


def average_precision(ranks: Floats) -> float:
    """The mean, over `relevant_ranks`, of the share of the items down to that rank which are relevant."""
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks)) if len(ranks) else 0.0


def cumulative_match(ranks: Floats, people: int) -> Floats:
    """The CMC curve: the share of probes within rank 1, 2 and so on up to `people`."""
    return np.searchsorted(np.sort(ranks), np.arange(1, people + 1), side="right") / len(ranks)


def error_tradeoff(genuine: Floats, impostor: Floats) -> tuple[Floats, Floats]:
    """The DET curve: the false match rate, falling, and the false non-match rate as the threshold rises."""
    thresholds = np.unique(np.concatenate([genuine[np.isfinite(genuine)], impostor, [np.inf]]))
    false_matches = 1 - np.searchsorted(np.sort(impostor), thresholds) / len(impostor)
    return false_matches, np.searchsorted(np.sort(genuine), thresholds) / len(genuine)


def equal_error_rate(false_matches: Floats, misses: Floats) -> float:
    """Where the two rates of `error_tradeoff` cross, interpolating between thresholds."""
    return float(np.interp(0, misses - false_matches, misses))


def highest_refused(strangers: Floats, *, false_match_rate: float) -> float:
    """The score that a threshold must lie above, to pass at most that rate of `strangers`."""
    # The rounding keeps 0.29 of 100 from being 28.999...
    allowed = min(int(round(false_match_rate * len(strangers), 9)), len(strangers) - 1)
    return float(np.sort(strangers)[::-1][allowed])


def miss_rate(genuine: Floats, strangers: Floats, *, false_match_rate: float) -> float:
    """The share of `genuine` under the lowest threshold that passes at most that rate of `strangers`."""
    return float(np.mean(genuine <= highest_refused(strangers, false_match_rate=false_match_rate)))


def round_threshold(refused: float, scores: Floats) -> float:
    """A short number that passes exactly those of the `scores` that are above `refused`.

    It keeps clear of both sides, so that it still parts them when they are computed again.
    """
    beyond = refused + max(abs(refused), 1)
    passed = float(scores[scores > refused].min(initial=beyond))
    middle, leeway = (refused + passed) / 2, (passed - refused) / 4
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, _MOST_DIGITS))
    clear = (each for each in rounded if refused < each and abs(each - middle) <= leeway)
    return next(clear, passed)


def wilson_interval(share: float, trials: float) -> tuple[float, float]:
    """The 95% confidence interval of a share of independent trials."""
    middle = share + _Z**2 / (2 * trials)
    reach = _Z * (share * (1 - share) / trials + _Z**2 / (4 * trials**2)) ** 0.5
    scale = 1 + _Z**2 / trials
    return max(0.0, min(share, (middle - reach) / scale)), min(
        1.0, max(share, (middle + reach) / scale)
    )


def effective_trials(hits: Flags, people: Floats) -> float:
    """How many independent trials the `hits` are worth, given that one person's tend to go the same way.

    It is the count at which a binomial share would vary as much as the share does between `people`.
    """
    share = hits.mean()
    _, person = np.unique(people, return_inverse=True)
    surplus = np.bincount(person, weights=hits - share)
    if len(surplus) < 2 or np.allclose(surplus, 0):
        return len(hits)
    variance = len(surplus) / (len(surplus) - 1) * np.sum(surplus**2) / len(hits) ** 2
    return float(min(len(hits), share * (1 - share) / variance))


def sign_flip_test(differences: Floats) -> float:
    """The exact two-sided p-value of the sum of (people,) paired `differences`, which are whole numbers.

    If two methods are equally good, each person's difference is as likely to have had the opposite sign.
    """
    sizes = np.abs(differences[differences != 0])
    # chances[n] is the probability that the differences which come out positive add up to n.
    chances = np.ones(1)
    for size in sizes:
        chances = (np.append(chances, np.zeros(size)) + np.append(np.zeros(size), chances)) / 2
    sums = 2 * np.arange(len(chances)) - sizes.sum()
    return min(1.0, float(chances[np.abs(sums) >= abs(differences.sum())].sum()))


def holm(p_values: Floats) -> Floats:
    """Adjust `p_values` by Holm's method, which holds the chance of any false finding among them."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
