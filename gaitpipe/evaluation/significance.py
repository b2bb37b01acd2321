"""Whether the best method's lead at rank 1 is more than luck, by a paired test over people."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from . import metrics
from .figures import Figures

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Lead:
    """The best method's lead over one other, under one condition."""

    best: str
    other: str
    lead: float
    """The difference between their rank-1 shares."""
    p_value: float
    adjusted_p_value: float
    """Allows for every pair of methods, since any of them might have come out best."""

    @property
    def significant(self) -> bool:
        return self.adjusted_p_value < SIGNIFICANCE_LEVEL


def best_of(methods: Mapping[str, Figures]) -> str:
    """Return the label with the highest rank-1, or of equals, the first with the lowest equal error rate."""
    return max(methods, key=lambda label: (methods[label].rank1.share, -(methods[label].eer or 0)))


def leads(methods: Mapping[str, Figures]) -> dict[str, Lead]:
    """Return the best's lead over each of the other `methods`, by label. They all had the same probes."""
    hits = {label: figures.hits for label, figures in methods.items()}
    pairs = list(combinations(methods, 2))
    p_values = np.array([metrics.sign_flip_test(hits[one] - hits[other]) for one, other in pairs])
    best, found = best_of(methods), {}
    for pair, p_value, adjusted in zip(pairs, p_values, metrics.holm(p_values), strict=True):
        if best in pair:
            (other,) = set(pair) - {best}
            lead = (methods[best].rank1.hits - methods[other].rank1.hits) / methods[best].rank1.total
            found[other] = Lead(best, other, lead, float(p_value), float(adjusted))
    return found
