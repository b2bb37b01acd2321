"""What the network says of a walk, and whether two walks are one person's, with no gallery to consult."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from ..gallery import Entry, Gallery, Who
from ..models.calibration import shipped
from ..models.comparison import compare, trust_of, view_gaps
from ..models.recognizer import Array
from ..stages.templates.embedding import Signature, weights_in_use
from ..stages.walk import Walk

LEAST_MATCHABILITY = 0.12
"""Below this lie masks that hardly show a person. Small or ragged ones above it are matched well."""
_SIMILAR_VIEW = 10 / 90
"""The largest view gap across which one person's walks still score high."""
_CERTAIN = 1000.0
"""Beyond any real pair score."""


@dataclass(frozen=True, slots=True)
class Description:
    sample: Array
    """The default template's one sample."""
    quality: float
    network: str = field(default_factory=lambda: weights_in_use().digest)
    """The digest of the weights that gave the sample."""

    @property
    def matchability(self) -> float:
        """From 0 to 1: the quality of the masks, times how far the network trusts what they show."""
        return self.quality * float(trust_of(self.sample).mean())

    @property
    def is_poor(self) -> bool:
        return self.matchability < LEAST_MATCHABILITY


_described: WeakKeyDictionary[Walk, Description] = WeakKeyDictionary()
"""For as long as each walk lives, since it may be put to many galleries or methods."""


def describe(walk: Walk, template: Signature | None = None) -> Description:
    """Without a `template`, by the network that is in use."""
    template, known = template or Signature(), _described.get(walk)
    if known is None or known.network != template.network:
        known = _described[walk] = Description(template(walk)[0], walk.quality, template.network)
    return known


def add_described(gallery: Gallery, who: Who, walks: Sequence[Walk], *, camera: str = "") -> list[int | None]:
    """Add walks with their descriptions, which have mostly been made already, and return their ids."""
    ids = gallery.add_all(who, walks, camera=camera)
    samples = {each: describe(walk).sample[None] for each, walk in zip(ids, walks, strict=True) if each}
    gallery.store_samples(Signature(), samples)
    return ids


def describe_enrolled(gallery: Gallery, template: Signature | None = None) -> list[tuple[Entry, Description]]:
    """Describe every enrolled walk, from the gallery's stored templates where it has them."""
    template = template or Signature()
    stored = gallery.samples(template)
    return [(entry, Description(samples[0], entry.quality, template.network)) for entry, samples in stored]


def pair_scores(walks: Sequence[Description]) -> Array:
    """(n, n), symmetric: how rarely different people in each pair's conditions are so alike.

    2 means at most one pair in 100, and 3 one in 1,000. The diagonal is infinite.
    """
    from scipy.special import log_ndtr  # SciPy is slow to import, and identifying never needs it.

    if not walks:
        return np.empty((0, 0))
    samples = np.array([walk.sample for walk in walks])
    z_scores = shipped().z_scores(compare(samples, samples))
    scores: Array = -log_ndtr(-np.float64(z_scores + z_scores.T) / 2) / np.log(10)
    np.fill_diagonal(scores, np.inf)
    return scores


def similar_views(walks: Sequence[Description]) -> Array:
    """(n, n): which pairs are seen from about the same angle."""
    samples = np.array([walk.sample for walk in walks])
    return view_gaps(samples, samples) < _SIMILAR_VIEW


def linked_groups(scores: Array, link: float) -> Array:
    """A group number for each of two or more walks, by average linkage down to a pair score of `link`."""
    from scipy.cluster.hierarchy import fcluster, linkage

    pairs = np.minimum(scores[np.triu_indices(len(scores), 1)], _CERTAIN)
    groups: Array = fcluster(linkage(_CERTAIN - pairs, "average"), _CERTAIN - link, "distance")
    return groups
