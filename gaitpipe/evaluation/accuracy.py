"""Sum up one method's searches as its figures under each condition."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..stages.arrays import Flags, Floats
from . import metrics
from .metrics import ErrorRates
from .search import Search

_CURVE_POINTS = 400
"""The most points that are kept of a DET curve."""


@dataclass(frozen=True)
class Rate:
    """How many searches went a certain way, out of how many."""

    hits: int
    total: int
    share: float
    interval: tuple[float, float]
    """The share's 95% confidence interval."""


@dataclass(frozen=True)
class ViewTable:
    """Rank-1 for each pair of views, under a cross-view protocol."""

    views: list[str]
    rank1: list[list[float | None]]
    """A row for each gallery view, and a column for each probe view."""
    mean: float
    """The mean of the cells off the diagonal."""


class Figures:
    """The searches of one method under one condition, summed up.

    docs/evaluation.md defines each figure. With only one person and no stranger there is no
    impostor, so `eer`, `det`, `miss_rate` and `threshold` are None.
    """

    KEYS = (
        "condition",
        "rank1",
        "rank5",
        "rank10",
        "map",
        "eer",
        "miss_rate",
        "threshold",
        "hindsight",
        "named",
        "misnamed",
        "strangers_named",
        "unnamed",
        "strangers",
        "no_walk",
        "views",
    )
    """The figures that a record has."""

    eer: float | None = None
    det: ErrorRates | None = None
    miss_rate: float | None = None
    threshold: float | None = None
    """The score from which no more than the asked share of strangers gets a name."""
    named: Rate | None = None
    misnamed: Rate | None = None
    strangers_named: Rate | None = None

    def __init__(
        self, searches: Sequence[Search], people: Sequence[str], false_match_rate: float
    ) -> None:
        counted = [search for search in searches if search.is_counted]
        mated = [search for search in counted if search.enrolled]
        strangers = [search for search in counted if not search.enrolled and search.has_walk]

        self.condition = searches[0].probe.condition
        self.no_walk = sum(not search.has_walk for search in counted)
        self.views = _view_table([search for search in searches if search.enrolled])
        self._measure_ranks(mated, len(people))
        self._measure_error_rates(mated, counted)
        self._choose_threshold(mated, strangers, counted, false_match_rate)

        self.hindsight = not any(search.was_asked for search in counted)
        """Whether `threshold` gives the names, since the method has no rule of its own."""
        if self.hindsight and self.threshold is not None:
            for search in searches:
                search.answer_by(self.threshold, people)
        self._count_answers(mated, strangers)

    def __repr__(self) -> str:
        figures = ", ".join(f"{key}={getattr(self, key)!r}" for key in self.KEYS)
        return f"Figures({figures})"

    @property
    def headline(self) -> float:
        """Rank-1 as papers quote it, which across views is the mean over pairs of views."""
        return self.views.mean if self.views else self.rank1.share

    @property
    def confusion(self) -> Floats:
        """(people, people + 1) counts of who came first for each person's probes.

        The last column counts the probes for which nobody did.
        """
        counts = np.zeros((self._people, self._people + 1), int)
        np.add.at(counts, (self._walkers, self._ranked_first), 1)
        return counts

    def _measure_ranks(self, mated: Sequence[Search], people: int) -> None:
        """Identification: how near the top the right person comes."""
        ranks = np.array([search.rank for search in mated], float)
        self.rank1 = _rate(ranks <= 1, mated)
        self.rank5 = _rate(ranks <= 5, mated)
        self.rank10 = _rate(ranks <= 10, mated)

        # Where clips are ranked, there can be more ranks than people.
        last_rank = int(_finite(ranks).max(initial=people))
        self.cmc = metrics.cumulative_match(ranks, last_rank)
        """The share of probes within rank 1, 2 and so on."""

        precisions = [search.precision for search in mated if search.precision is not None]
        self.map = float(np.mean(precisions)) if precisions else None

        self._people = people
        self._walkers = np.array([search.person for search in mated], int)
        self._ranked_first = np.array([_ranked_first(each, nobody=people) for each in mated], int)
        self.hits = np.bincount(self._walkers[ranks == 1], minlength=people)
        """(people,) how many of each person's probes rank them first."""

    def _measure_error_rates(self, mated: Sequence[Search], counted: Sequence[Search]) -> None:
        """Verification: how well genuine scores stand apart from impostors' scores."""
        genuine = np.array([search.own_score for search in mated], float)
        impostor = _finite(np.concatenate([search.impostor_scores for search in counted]))
        if impostor.size:
            rates = metrics.error_tradeoff(genuine, impostor)
            self.eer = metrics.equal_error_rate(*rates)
            self.det = _thinned(rates)

    def _choose_threshold(
        self,
        mated: Sequence[Search],
        strangers: Sequence[Search],
        counted: Sequence[Search],
        false_match_rate: float,
    ) -> None:
        """Open set: the threshold that keeps strangers out, and how many probes it misses."""
        stranger_scores = _rival_scores(strangers)
        self.strangers = stranger_scores.size

        # The false match rate must hold within each of these sets of scores.
        pools = [stranger_scores]
        if stranger_scores.size * false_match_rate < 1:
            # They are too few. To everybody but their own person, a probe is a stranger too.
            pools.append(np.concatenate([stranger_scores, _rival_scores(mated)]))
        pools = [pool for pool in pools if pool.size]
        if not pools:
            return

        highest_refused = partial(metrics.highest_refused, false_match_rate=false_match_rate)
        strictest = max(pools, key=highest_refused)
        best_scores = np.array([search.best_score for search in counted])
        self.threshold = metrics.round_threshold(highest_refused(strictest), best_scores)

        # A probe whose person isn't first is missed at any threshold.
        when_first = np.array([each.own_score if each.rank == 1 else -np.inf for each in mated])
        self.miss_rate = metrics.miss_rate(when_first, strictest, false_match_rate=false_match_rate)

    def _count_answers(self, mated: Sequence[Search], strangers: Sequence[Search]) -> None:
        codes = Counter(search.reason.code for search in mated if search.reason)
        self.unnamed = dict(codes.most_common())
        if not any(search.was_asked for search in mated):
            return

        right = np.array([search.answer == search.probe.name for search in mated])
        self.named = _rate(right, mated)
        self.misnamed = _rate(_got_a_name(mated) & ~right, mated)
        if strangers:
            self.strangers_named = _rate(_got_a_name(strangers), strangers)


def summarise(
    searches: Sequence[Search], people: Sequence[str], false_match_rate: float
) -> list[Figures]:
    """Return the figures of each condition under which an enrolled person was probed."""
    by_condition = defaultdict(list)
    for search in searches:
        by_condition[search.probe.condition].append(search)
    return [
        Figures(group, people, false_match_rate)
        for group in by_condition.values()
        if any(search.is_mated for search in group)
    ]


def _ranked_first(search: Search, *, nobody: int) -> int:
    """The number of the person who came first. A tie goes against the probe's own person."""
    if search.rank == 1:
        return search.person
    return search.rival if np.isfinite(search.rival_score) else nobody


def _rival_scores(searches: Sequence[Search]) -> Floats:
    return _finite(np.array([search.rival_score for search in searches]))


def _got_a_name(searches: Sequence[Search]) -> Flags:
    return np.array([search.answer is not None for search in searches])


def _finite(scores: Floats) -> Floats:
    finite: Floats = scores[np.isfinite(scores)]
    return finite


def _rate(hits: Flags, searches: Sequence[Search]) -> Rate:
    share = float(hits.mean())
    people = np.array([search.probe.name for search in searches])
    # A clip that is searched for in many galleries is still one clip.
    clips = len({search.probe for search in searches})
    trials = min(metrics.effective_trials(hits, people), clips)
    return Rate(int(hits.sum()), len(hits), share, metrics.wilson_interval(share, trials))


def _view_table(searches: Sequence[Search]) -> ViewTable | None:
    """Return rank-1 by the gallery's view and the probe's, or None if the clips have no views."""
    hits = defaultdict(list)
    for search in searches:
        if search.split.view and search.probe.view:
            hits[search.split.view, search.probe.view].append(search.rank == 1)
    if not hits:
        return None

    shares = {pair: float(np.mean(cell)) for pair, cell in hits.items()}
    views = sorted({view for pair in shares for view in pair})
    rank1 = [[shares.get((gallery, probe)) for probe in views] for gallery in views]
    off_diagonal = [share for (gallery, probe), share in shares.items() if gallery != probe]
    return ViewTable(views, rank1, float(np.mean(off_diagonal)))


def _thinned(rates: ErrorRates) -> ErrorRates:
    """Keep few enough points to draw. They lie closest at the low false match rates that matter."""
    spaced = np.geomspace(1, len(rates.misses), _CURVE_POINTS)
    from_end = np.unique(spaced.round().astype(int))[::-1]
    return ErrorRates(rates.false_matches[-from_end], rates.misses[-from_end])
