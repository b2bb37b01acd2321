"""From one method's searches to its figures under each condition, and from those to a comparison."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from statistics import fmean

import numpy as np

from ..identification.doubts import BELOW_THRESHOLD, TOO_CLOSE
from ..methods.registry import Part
from ..stages.arrays import Flags, Floats
from ..stages.reason import Reason
from . import metrics
from .protocol import NamedClip, Split

SIGNIFICANCE_LEVEL = 0.05
NO_WALK = Reason("no_walk", "the clip has no usable walk")
_CURVE_POINTS = 400


class Search:
    """One probe against one gallery. Minus infinity is no score at all.

    Args:
        people: Everyone's number, which is their place in the evaluation's `people`.
        row: A score for each person, or for each clip if their `owners` are given. None without a walk.
        kept: Whose scores to keep. A very large evaluation keeps only a sample.
    """

    answer: str | None = None
    """The name that the method gives."""
    reason: Reason | None = None
    """Why it gives none. Both are None until it is asked."""

    def __init__(
        self,
        probe: NamedClip,
        split: Split,
        people: Mapping[str, int],
        row: Floats | None,
        owners: Floats | None = None,
        kept: slice = slice(None),
    ) -> None:
        self.probe, self.split, self.has_walk = probe, split, row is not None
        self.enrolled = probe.name in split.people
        """Whether the protocol puts its person in this gallery, be there a walk in their clips or not."""
        self.person = people[probe.name] if self.enrolled else -1
        self.counts = split.view is None or split.view != probe.view
        """Whether it is in the figures, which leave out a cross-view protocol's searches within one view."""

        scores, ranked = np.full(len(people), -np.inf), np.empty(0) if row is None else row
        whose = np.arange(len(ranked)) if owners is None else owners[: len(ranked)]
        np.maximum.at(scores, whose, ranked)
        self.best = scores.max()
        self.first = int(scores.argmax()) if np.count_nonzero(scores == self.best) == 1 else None
        """The number of the person who scores `best`. None in a tie."""
        ranks = metrics.relevant_ranks(ranked, whose == self.person)
        self.own, self.rank = -np.inf, ranks.min(initial=np.inf)
        self.precision = None if owners is None else metrics.average_precision(ranks)
        if self.enrolled:
            self.own, scores[self.person] = scores[self.person], -np.inf
        self.rival, self.rival_score, self.rivals = (
            int(scores.argmax()),
            scores.max(),
            scores[kept].copy(),
        )
        """The likest of the other people, their score, and the scores of all the others."""

    @property
    def scores(self) -> Floats:
        return np.where(np.arange(len(self.rivals)) == self.person, self.own, self.rivals)

    def answer_by(self, threshold: float, people: Sequence[str]) -> None:
        """Answer by the scores alone, as identification does when it is given this threshold."""
        if not self.has_walk:
            self.reason = NO_WALK
        elif self.best < threshold:
            self.reason = BELOW_THRESHOLD
        elif self.first is None:
            self.reason = TOO_CLOSE
        else:
            self.answer = people[self.first]


@dataclass(frozen=True)
class Rate:
    hits: int
    total: int
    share: float
    interval: tuple[float, float]
    """At 95% confidence."""


@dataclass(frozen=True)
class ViewTable:
    views: list[str]
    rank1: list[list[float | None]]
    """A row for each gallery view, and a column for each probe view."""
    mean: float
    """Of the cells off the diagonal."""


class Figures:
    """The searches of one method under one condition, summed up. docs/evaluation.md defines each figure."""

    KEYS = (
        *("condition", "rank1", "rank5", "rank10", "map", "eer", "miss_rate"),
        *("threshold", "hindsight"),
        *("named", "misnamed", "strangers_named", "unnamed", "strangers", "no_walk", "views"),
    )
    """The figures that a record has."""

    def __init__(
        self, searches: Sequence[Search], names: Sequence[str], false_match_rate: float
    ) -> None:
        people = len(names)
        counted = [search for search in searches if search.counts]
        known = [search for search in counted if search.enrolled]
        outsiders = [search for search in counted if not search.enrolled and search.has_walk]
        truth, genuine, ranks, rivals, rival_scores = np.array(
            [(each.person, each.own, each.rank, each.rival, each.rival_score) for each in known]
        ).T
        self.condition, self._people = searches[0].probe.condition, people
        self.no_walk = sum(not search.has_walk for search in counted)

        self.rank1, self.rank5, self.rank10 = (_rate(ranks <= rank, known) for rank in (1, 5, 10))
        self.cmc = metrics.cumulative_match(ranks, int(_finite(ranks).max(initial=people)))
        """(people,) the share of probes within rank 1, 2 and so on."""
        precisions = [search.precision for search in known if search.precision is not None]
        self.map = float(np.mean(precisions)) if precisions else None
        self.views = _view_table([search for search in searches if search.enrolled])
        first = np.where(ranks == 1, truth, np.where(np.isfinite(rival_scores), rivals, people))
        self._truth, self._first = truth.astype(int), first.astype(int)
        self.hits = np.bincount(self._truth[ranks == 1], minlength=people)
        """(people,) how many of each person's probes rank them first."""

        impostor = _finite(np.concatenate([search.rivals for search in counted]))
        det = metrics.error_tradeoff(genuine, impostor) if impostor.size else None
        self.eer = metrics.equal_error_rate(*det) if det else None
        """None with only one person and no stranger, as are `det`, `miss_rate` and `threshold`."""
        self.det = _thinned(*det) if det else None
        """False match rates, falling, and the false non-match rates that go with them."""

        strangers = _finite(np.array([search.rival_score for search in outsiders]))
        self.strangers = strangers.size
        pools = _stranger_pools(strangers, _finite(rival_scores), false_match_rate)
        self.miss_rate: float | None = None
        self.threshold: float | None = None
        """The score from which no more than the asked share of strangers gets a name."""
        if pools:
            rate = false_match_rate
            strictest = max(pools, key=partial(metrics.highest_refused, false_match_rate=rate))
            refused = metrics.highest_refused(strictest, false_match_rate=rate)
            best_scores = np.array([search.best for search in counted])
            self.threshold = metrics.round_threshold(refused, best_scores)
            when_first = np.where(ranks == 1, genuine, -np.inf)
            self.miss_rate = metrics.miss_rate(when_first, strictest, false_match_rate=rate)

        self.hindsight = not any(search.answer or search.reason for search in counted)
        """Whether `threshold` gives the names, since the method has no rule of its own."""
        if self.hindsight and self.threshold is not None:
            for search in searches:
                search.answer_by(self.threshold, names)
        self._count_answers(known, outsiders)

    def _count_answers(self, known: Sequence[Search], outsiders: Sequence[Search]) -> None:
        asked = any(search.answer or search.reason for search in known)
        right = np.array([search.answer == search.probe.name for search in known])
        answered = np.array([search.answer is not None for search in known])
        fooled = np.array([search.answer is not None for search in outsiders])
        self.named = _rate(right, known) if asked else None
        self.misnamed = _rate(answered & ~right, known) if asked else None
        self.strangers_named = _rate(fooled, outsiders) if asked and outsiders else None
        self.unnamed = dict(
            Counter(search.reason.code for search in known if search.reason).most_common()
        )

    def __repr__(self) -> str:
        return f"Figures({', '.join(f'{key}={getattr(self, key)!r}' for key in self.KEYS)})"

    @property
    def headline(self) -> float:
        """Rank-1 as papers quote it, which across views is the mean over pairs of views."""
        return self.views.mean if self.views else self.rank1.share

    @property
    def confusion(self) -> Floats:
        """(people, people + 1) counts of who came first for each person's probes. The last is nobody."""
        counts = np.zeros((self._people, self._people + 1), int)
        np.add.at(counts, (self._truth, self._first), 1)
        return counts


@dataclass
class MethodResult:
    """One method, with one setting of its parameters."""

    method: str
    label: str
    """The user's, or else the name and the parameters, such as `fourier+gpca k=8`."""
    parameters: Mapping[str, object] = field(default_factory=dict)
    """Those that were set. The others have their defaults."""
    conditions: Sequence[Figures] = ()
    fit_seconds: float | None = None
    """For one gallery whose templates are made, on average."""
    search_seconds: float | None = None
    """To make one probe's template and score it, on average."""
    error: Reason | None = None
    """Why there are no figures."""
    left_out: Mapping[str, Reason] = field(default_factory=dict)
    """The conditions under which it failed, though it has figures under others."""
    trained: bool = False
    """Whether it learnt from the protocol's training people."""
    parts: list[Part] = field(default_factory=list, repr=False)
    """Its template and recognizer, as far as they are built in."""
    searches: Sequence[Search] = field(default=(), repr=False)


@dataclass(frozen=True)
class Row:
    """One method under one condition, and how far it is behind the best. For the best, all that is None."""

    result: MethodResult
    figures: Figures
    best: str | None = None
    lead: float | None = None
    """The difference between their rank-1 shares."""
    p_value: float | None = None
    adjusted_p_value: float | None = None
    """Allows for every pair of methods, since any of them might have come out best."""
    significant: bool | None = None


def summarise(
    searches: Sequence[Search], people: Sequence[str], false_match_rate: float
) -> list[Figures]:
    """Return the figures of each condition under which an enrolled person was probed."""
    by_condition = defaultdict(list)
    for search in searches:
        by_condition[search.probe.condition].append(search)
    measured = [
        own for own in by_condition.values() if any(each.enrolled and each.counts for each in own)
    ]
    return [Figures(own, people, false_match_rate) for own in measured]


def best_row(rows: Sequence[Row]) -> Row:
    """Return the one with the highest rank-1, or of equals, the first with the lowest equal error rate."""
    return max(rows, key=lambda row: (row.figures.rank1.share, -(row.figures.eer or 0)))


def mean_rank1(rows: Sequence[Row | None]) -> float | None:
    """Over conditions, each of which counts the same. None if one of them is missing."""
    return fmean(row.figures.headline for row in rows if row) if all(rows) else None


def with_leads(rows: Sequence[Row]) -> list[Row]:
    """Test whether the best of one condition's rows leads each other by more than luck, person by person."""
    best, pairs = best_row(rows), list(combinations(rows, 2))
    p_values = [
        metrics.sign_flip_test(one.figures.hits - other.figures.hits) for one, other in pairs
    ]
    adjusted = metrics.holm(np.array(p_values)).tolist()
    tested = {row.result.label: row for row in rows}
    for (one, other), p_value, adjusted_p_value in zip(pairs, p_values, adjusted, strict=True):
        if best is one or best is other:
            row = other if best is one else one
            lead = (best.figures.rank1.hits - row.figures.rank1.hits) / best.figures.rank1.total
            test = (lead, p_value, adjusted_p_value, adjusted_p_value < SIGNIFICANCE_LEVEL)
            tested[row.result.label] = Row(row.result, row.figures, best.result.label, *test)
    return list(tested.values())


def _stranger_pools(strangers: Floats, rivals: Floats, false_match_rate: float) -> list[Floats]:
    """The sets of best scores among which the rate must hold."""
    pools = [strangers]
    if strangers.size * false_match_rate < 1:
        # They are too few. To everybody but their own person, a probe is a stranger too.
        pools.append(np.concatenate([strangers, rivals]))
    return [pool for pool in pools if pool.size]


def _finite(scores: Floats) -> Floats:
    finite: Floats = scores[np.isfinite(scores)]
    return finite


def _rate(hits: Flags, searches: Sequence[Search]) -> Rate:
    share = float(hits.mean())
    people = np.array([search.probe.name for search in searches])
    # A clip that is searched for in many galleries is still one clip.
    trials = min(metrics.effective_trials(hits, people), len({search.probe for search in searches}))
    return Rate(int(hits.sum()), len(hits), share, metrics.wilson_interval(share, trials))


def _view_table(searches: Sequence[Search]) -> ViewTable | None:
    cells = defaultdict(list)
    for search in searches:
        if search.split.view and search.probe.view:
            cells[search.split.view, search.probe.view].append(search.rank == 1)
    if not cells:
        return None
    shares = {pair: float(np.mean(hits)) for pair, hits in cells.items()}
    views = sorted({view for pair in shares for view in pair})
    mean = float(np.mean([share for (gallery, probe), share in shares.items() if gallery != probe]))
    return ViewTable(
        views, [[shares.get((gallery, probe)) for probe in views] for gallery in views], mean
    )


def _thinned(false_matches: Floats, misses: Floats) -> tuple[Floats, Floats]:
    """Keep few enough points to draw, closest together at the low false match rates that matter most."""
    from_end = np.unique(np.geomspace(1, len(misses), _CURVE_POINTS).round().astype(int))[::-1]
    return false_matches[-from_end], misses[-from_end]
