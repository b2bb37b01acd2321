"""Sum up the searches of one method under one condition."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Self

import numpy as np

from ..stages.arrays import Flags, Floats
from ..stages.reason import Reason
from . import metrics
from .protocol import Probe, Split

_CURVE_POINTS = 400


@dataclass(frozen=True, slots=True)
class Search:
    """One probe against one gallery. People are numbered as in the evaluation's `people`."""

    probe: Probe
    split: Split
    person: int | None
    """The probe's own, if the protocol puts them in this gallery, be there a walk in their clips or not."""
    has_walk: bool
    own: float
    """Its score for that person. Here and below, minus infinity is no score at all."""
    rank: float
    precision: float | None
    """The average precision, where clips are ranked."""
    rival: int
    """The likest of the other people."""
    rival_score: float
    rivals: Floats
    """Its scores for everyone else, by their numbers, or for a sample of them in a very large evaluation."""
    answer: str | None = None
    """The name that identification really gives."""
    reason: Reason | None = None
    """Why it gives none. Both are None if it wasn't asked."""

    @classmethod
    def of(
        cls,
        probe: Probe,
        split: Split,
        person: int | None,
        row: Floats | None,
        people: int,
        owners: Floats | None = None,
        kept: slice = slice(None),
    ) -> Self:
        """`row` has a score for each person, or for each clip if their `owners` are given."""
        scores, ranked = np.full(people, -np.inf), np.empty(0) if row is None else row
        whose = np.arange(len(ranked)) if owners is None else owners[: len(ranked)]
        np.maximum.at(scores, whose, ranked)
        ranks = metrics.relevant_ranks(ranked, whose == person)
        own, precision = -np.inf, None if owners is None else metrics.average_precision(ranks)
        if person is not None:
            own, scores[person] = scores[person], -np.inf
        rival, rank = int(scores.argmax()), ranks.min(initial=np.inf)
        return cls(
            probe,
            split,
            person,
            row is not None,
            own,
            rank,
            precision,
            rival,
            scores[rival],
            scores[kept].copy(),
        )

    def answered(self, answer: str | None, reason: Reason | None) -> Self:
        return replace(self, answer=answer, reason=reason)

    @property
    def enrolled(self) -> bool:
        return self.person is not None

    @property
    def counts(self) -> bool:
        """Whether it is in the figures, which leave out a cross-view protocol's searches within one view."""
        return self.split.view is None or self.split.view != self.probe.view

    @property
    def scores(self) -> Floats:
        return np.where(np.arange(len(self.rivals)) == self.person, self.own, self.rivals)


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


@dataclass(frozen=True, kw_only=True)
class Figures:
    condition: str
    rank1: Rate
    rank5: Rate
    rank10: Rate
    map: float | None
    """The mean average precision. None unless clips are ranked."""
    eer: float | None
    """None with only one person and no stranger, as is `miss_rate`."""
    miss_rate: float | None
    """The share of enrolled people's probes not rightly named, at the evaluation's false match rate."""
    named: Rate | None
    """Enrolled people's probes that identification names rightly. None if it wasn't asked."""
    misnamed: Rate | None
    strangers_named: Rate | None
    """Of strangers' probes that have a walk. None if there are none."""
    unnamed: dict[str, int]
    """How many of enrolled people's probes got no name, by the code of the reason."""
    strangers: int
    """Searches with a walk by people outside the gallery."""
    no_walk: int
    """Searches whose probe has no walk. An enrolled person's is a miss in every figure."""
    views: ViewTable | None
    cmc: Floats = field(repr=False)
    """(people,) the share of probes within rank 1, 2 and so on."""
    det: tuple[Floats, Floats] | None = field(repr=False)
    """False match rates, falling, and the false non-match rates that go with them."""
    firsts: Floats = field(repr=False)
    """(probes, 2) each probe's own person, and who came first. One past the last person is nobody."""
    people: int = field(repr=False)

    @property
    def headline(self) -> float:
        """Rank-1 as papers quote it, which across views is the mean over pairs of views."""
        return self.views.mean if self.views else self.rank1.share

    @property
    def hits(self) -> Floats:
        """(people,) how many of each person's probes rank them first."""
        truth, first = self.firsts.T
        return np.bincount(truth[truth == first], minlength=self.people)

    @property
    def confusion(self) -> Floats:
        """(people, people + 1) counts of who came first for each person's probes. The last is nobody."""
        counts = np.zeros((self.people, self.people + 1), int)
        np.add.at(counts, tuple(self.firsts.T), 1)
        return counts

    def record(self) -> dict[str, object]:
        """Plain values for JSON, without the curves."""
        values = {name: getattr(self, name) for name in self.blank_record()}
        return values | {
            name: asdict(each) for name, each in values.items() if isinstance(each, Rate | ViewTable)
        }

    @classmethod
    def blank_record(cls) -> dict[str, object]:
        return {each.name: None for each in fields(cls) if each.repr}


def summarise(searches: Sequence[Search], people: Sequence[str], *, false_match_rate: float) -> list[Figures]:
    """Return the figures of each condition under which an enrolled person was probed."""
    by_condition = defaultdict(list)
    for search in searches:
        by_condition[search.probe.condition].append(search)
    return [
        _figures(own, people, false_match_rate)
        for own in by_condition.values()
        if any(search.enrolled and search.counts for search in own)
    ]


def _figures(searches: Sequence[Search], people: Sequence[str], false_match_rate: float) -> Figures:
    counted = [search for search in searches if search.counts]
    known = [search for search in counted if search.enrolled]
    outsiders = [search for search in counted if not search.enrolled and search.has_walk]
    truth, genuine, ranks, rivals, rival_scores = np.array(
        [(each.person, each.own, each.rank, each.rival, each.rival_score) for each in known]
    ).T

    impostor = _finite(np.concatenate([search.rivals for search in counted]))
    det = metrics.error_tradeoff(genuine, impostor) if impostor.size else None
    best_of_strangers = real_strangers = _finite(np.array([search.rival_score for search in outsiders]))
    if real_strangers.size * false_match_rate < 1:
        # Too few to set such a threshold. To everybody but their own person, a probe is a stranger too.
        best_of_strangers = np.concatenate([real_strangers, _finite(rival_scores)])
    miss_rate = None
    if best_of_strangers.size:
        when_first = np.where(ranks == 1, genuine, -np.inf)
        miss_rate = metrics.miss_rate(when_first, best_of_strangers, false_match_rate=false_match_rate)

    asked = any(search.answer or search.reason for search in counted)
    right = np.array([search.answer == search.probe.name for search in known])
    answered = np.array([search.answer is not None for search in known])
    fooled = np.array([search.answer is not None for search in outsiders])
    precisions = [search.precision for search in known if search.precision is not None]
    first = np.where(ranks == 1, truth, np.where(np.isfinite(rival_scores), rivals, len(people)))
    return Figures(
        condition=searches[0].probe.condition,
        rank1=_rate(ranks <= 1, known),
        rank5=_rate(ranks <= 5, known),
        rank10=_rate(ranks <= 10, known),
        map=float(np.mean(precisions)) if precisions else None,
        eer=metrics.equal_error_rate(*det) if det else None,
        miss_rate=miss_rate,
        named=_rate(right, known) if asked else None,
        misnamed=_rate(answered & ~right, known) if asked else None,
        strangers_named=_rate(fooled, outsiders) if asked and outsiders else None,
        unnamed=dict(Counter(search.reason.code for search in known if search.reason).most_common()),
        strangers=real_strangers.size,
        no_walk=sum(not search.has_walk for search in counted),
        views=_view_table([search for search in searches if search.enrolled]),
        cmc=metrics.cumulative_match(ranks, int(_finite(ranks).max(initial=len(people)))),
        det=_thinned(*det) if det else None,
        firsts=np.column_stack([truth, first]).astype(int),
        people=len(people),
    )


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
    return ViewTable(views, [[shares.get((gallery, probe)) for probe in views] for gallery in views], mean)


def _thinned(false_matches: Floats, misses: Floats) -> tuple[Floats, Floats]:
    """Keep few enough points to draw, closest together at the low false match rates that matter most."""
    from_end = np.unique(np.geomspace(1, len(misses), _CURVE_POINTS).round().astype(int))[::-1]
    return false_matches[-from_end], misses[-from_end]
