"""What the matcher needs to know of a walk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from ..gallery import Entry, Gallery, Who
from ..models.comparison import trust_of
from ..models.recognizer import Array
from ..stages.templates.embedding import PartEmbedding, weights_in_use
from ..stages.walk import Walk
from .clues import PackedClues, clues_of, no_clues

LEAST_MATCHABILITY = 0.12
"""Below this lie masks that hardly show a person. Small or ragged ones above it are matched well."""


@dataclass(frozen=True, slots=True)
class Evidence:
    embedding: Array
    """The default template's one sample."""
    quality: float
    network: str = field(default_factory=lambda: weights_in_use().digest)
    """The digest of the weights that gave the sample."""
    clues: Array = field(default_factory=no_clues)
    """The outfit, the height and when they count. Without them a walk is matched by its gait alone."""

    @property
    def matchability(self) -> float:
        """From 0 to 1: the quality of the masks, times how far the network trusts what they show."""
        return self.quality * float(trust_of(self.embedding).mean())

    @property
    def is_poor(self) -> bool:
        return self.matchability < LEAST_MATCHABILITY


_described: WeakKeyDictionary[Walk, Evidence] = WeakKeyDictionary()
"""For as long as each walk lives, since it may be put to many galleries or methods."""


def evidence_of(walk: Walk, template: PartEmbedding | None = None) -> Evidence:
    """Without a `template`, by the network that is in use."""
    template, known = template or PartEmbedding(), _described.get(walk)
    if known is None or known.network != template.network:
        known = Evidence(template(walk)[0], walk.quality, template.network, clues_of(walk))
        _described[walk] = known
    return known


def remember(walk: Walk, evidence: Evidence) -> None:
    """Spare `evidence_of` its work on a walk that was described before, and has been read again."""
    _described[walk] = evidence


def add_with_evidence(
    gallery: Gallery, who: Who, walks: Sequence[Walk], *, camera: str = ""
) -> list[int | None]:
    """Add walks with their all_evidence, which have mostly been made already, and return their ids."""
    ids = gallery.add_all(who, walks, camera=camera)
    added = {walk_id: walk for walk_id, walk in zip(ids, walks, strict=True) if walk_id}
    gallery.store_samples(
        PartEmbedding(), {key: evidence_of(walk).embedding[None] for key, walk in added.items()}
    )
    gallery.store_samples(PackedClues(), {key: PackedClues()(walk) for key, walk in added.items()})
    return ids


def enrolled_evidence(
    gallery: Gallery, template: PartEmbedding | None = None
) -> list[tuple[Entry, Evidence]]:
    """Describe every enrolled walk, from the gallery's stored templates where it has them."""
    template = template or PartEmbedding()
    samples = gallery.samples(template)
    clues = {
        entry.id: PackedClues.unpack(packed) for entry, packed in gallery.samples(PackedClues())
    }
    # Another process may have removed a walk between the two readings.
    return [
        (entry, Evidence(sample[0], entry.quality, template.network, clues[entry.id]))
        for entry, sample in samples
        if entry.id in clues
    ]
