"""Sum up the searches of one method under one condition."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields

import numpy as np

from ..stages.arrays import Flags, Floats
from ..stages.reason import Reason
from . import metrics
from .protocol import Probe

_CURVE_POINTS = 400


@dataclass(frozen=True, slots=True)
class Search:
    """One probe against one gallery."""

    probe: Probe
    gallery_view: str | None
    enrolled: bool
    """Whether the protocol puts the probe's person in this gallery, be there a walk in their clips or not."""
    has_walk: bool
    scores: Floats
    """For everyone in any of the protocol's galleries; minus infinity where there is no score."""
    answer: str | None = None
    """The name that identification really gives."""
    reason: Reason | None = None
    """Why it gives none."""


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
    eer: float | None
    """None with only one person and no stranger, as is `miss_rate`."""
    miss_rate: float | None
    """The share of enrolled people's probes not rightly named, at the evaluation's false match rate."""
    named: Rate
    """Enrolled people's probes that identification names rightly, at the threshold set beforehand."""
    misnamed: Rate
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
    confusion: Floats = field(repr=False)
    """(people, people + 1) counts of who came first for each person's probes. The last column is nobody."""

    def record(self) -> dict[str, object]:
        """Plain values for JSON, without the curves."""
        values = asdict(self)
        return {name: values[name] for name in self.blank_record()}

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
        if any(search.enrolled and _counts(search) for search in own)
    ]


def _counts(search: Search) -> bool:
    return search.gallery_view is None or search.gallery_view != search.probe.view


def _figures(searches: Sequence[Search], people: Sequence[str], false_match_rate: float) -> Figures:
    counted = list(filter(_counts, searches))
    known = [search for search in counted if search.enrolled]
    scores, truth = _matrix(known, people)
    ranks = metrics.ranks(scores, truth)
    is_own = np.arange(len(people)) == truth[:, None]
    genuine, rivals = scores[is_own], np.where(is_own, -np.inf, scores)
    strangers = np.reshape([search.scores for search in counted if not search.enrolled], (-1, len(people)))

    impostor = _finite(np.concatenate([rivals, strangers]))
    det = metrics.error_tradeoff(genuine, impostor) if impostor.size else None
    real_strangers = _finite(strangers.max(axis=1))
    best_of_strangers = real_strangers
    if real_strangers.size * false_match_rate < 1:
        # Too few to set such a threshold. To everybody but their own person, a probe is a stranger too.
        best_of_strangers = np.concatenate([real_strangers, _finite(rivals.max(axis=1))])
    miss_rate = None
    if best_of_strangers.size:
        when_first = np.where(ranks == 1, genuine, -np.inf)
        miss_rate = metrics.miss_rate(when_first, best_of_strangers, false_match_rate=false_match_rate)

    right = np.array([search.answer == search.probe.name for search in known])
    answered = np.array([search.answer is not None for search in known])
    outsiders = [search for search in counted if not search.enrolled and search.has_walk]
    fooled = np.array([search.answer is not None for search in outsiders])
    return Figures(
        condition=searches[0].probe.condition,
        rank1=_rate(ranks <= 1, known),
        rank5=_rate(ranks <= 5, known),
        eer=metrics.equal_error_rate(*det) if det else None,
        miss_rate=miss_rate,
        named=_rate(right, known),
        misnamed=_rate(answered & ~right, known),
        strangers_named=_rate(fooled, outsiders) if outsiders else None,
        unnamed=dict(Counter(search.reason.code for search in known if search.reason).most_common()),
        strangers=real_strangers.size,
        no_walk=sum(not search.has_walk for search in counted),
        views=_view_table([search for search in searches if search.enrolled], people),
        cmc=metrics.cumulative_match(ranks, len(people)),
        det=_thinned(*det) if det else None,
        confusion=metrics.confusion(scores, truth),
    )


def _matrix(searches: Sequence[Search], people: Sequence[str]) -> tuple[Floats, Floats]:
    """Return the (searches, people) scores, and the column of each search's own person."""
    column = {name: index for index, name in enumerate(people)}
    return np.stack([each.scores for each in searches]), np.array(
        [column[each.probe.name] for each in searches]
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


def _view_table(searches: Sequence[Search], people: Sequence[str]) -> ViewTable | None:
    cells = defaultdict(list)
    for search, rank in zip(searches, metrics.ranks(*_matrix(searches, people)), strict=True):
        if search.gallery_view and search.probe.view:
            cells[search.gallery_view, search.probe.view].append(rank == 1)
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
