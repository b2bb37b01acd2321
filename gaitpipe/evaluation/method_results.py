"""Each method's result, and whether the best method's lead over it is more than luck."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import fmean

import numpy as np

from ..methods.registry import Part
from ..stages.reason import Reason
from . import metrics
from .accuracy import Figures
from .search import Search

SIGNIFICANCE_LEVEL = 0.05


@dataclass
class MethodResult:
    """One method, with one setting of its parameters."""

    method: str
    label: str
    """The user's label, or else the name and the parameters, such as `fourier+gpca k=8`."""
    parameters: Mapping[str, object] = field(default_factory=dict)
    """Those that were set. The others have their defaults."""
    conditions: Sequence[Figures] = ()
    fit_seconds: float | None = None
    """The mean time to fit one gallery, once its samples are made."""
    search_seconds: float | None = None
    """The mean time to make one probe's samples and score them."""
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
    """One method under one condition, and how far it is behind the best.

    In the best method's own row, the fields from `best` on are None.
    """

    result: MethodResult
    figures: Figures
    best: str | None = None
    """The best method's label."""
    lead: float | None = None
    """The difference between their rank-1 shares."""
    p_value: float | None = None
    adjusted_p_value: float | None = None
    """It allows for every pair of methods, since any of them might have come out best."""
    significant: bool | None = None


def best_row(rows: Sequence[Row]) -> Row:
    """Return the row with the highest rank-1. Ties go to the lower EER, and then to the first."""
    return max(rows, key=lambda row: (row.figures.rank1.share, -(row.figures.eer or 0)))


def mean_rank1(rows: Sequence[Row | None]) -> float | None:
    """Return the plain mean over a method's conditions, or None if it failed under one."""
    if not all(rows):
        return None
    return fmean(row.figures.headline for row in rows if row)


def with_leads(rows: Sequence[Row]) -> list[Row]:
    """Fill in how far each of one condition's rows is behind the best, tested person by person."""
    best = best_row(rows)
    pairs = list(combinations(rows, 2))
    differences = [one.figures.hits - other.figures.hits for one, other in pairs]
    p_values = [metrics.sign_flip_test(each) for each in differences]
    adjusted = metrics.holm(np.array(p_values)).tolist()

    by_label = {row.result.label: row for row in rows}
    for (one, other), p_value, adjusted_p_value in zip(pairs, p_values, adjusted, strict=True):
        if best is not one and best is not other:
            continue
        behind = other if best is one else one
        more_hits = best.figures.rank1.hits - behind.figures.rank1.hits
        by_label[behind.result.label] = replace(
            behind,
            best=best.result.label,
            lead=more_hits / best.figures.rank1.total,
            p_value=p_value,
            adjusted_p_value=adjusted_p_value,
            significant=adjusted_p_value < SIGNIFICANCE_LEVEL,
        )
    return list(by_label.values())
