"""What the matcher needs to know of a walk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from ..gallery import Entry, Gallery, Who
from ..models.comparison import trust_of
from ..models.recognizer import Array
from ..stages.templates.embedding import Signature, weights_in_use
from ..stages.walk import Walk
from .clues import PackedClues, clues_of, no_clues

LEAST_MATCHABILITY = 0.12
"""Below this lie masks that hardly show a person. Small or ragged ones above it are matched well."""


@dataclass(frozen=True, slots=True)
class Description:
    sample: Array
    """The default template's one sample."""
    quality: float
    network: str = field(default_factory=lambda: weights_in_use().digest)
    """The digest of the weights that gave the sample."""
    clues: Array = field(default_factory=no_clues)
    """The outfit, the height and when they count. Without them a walk is matched by its gait alone."""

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
        known = Description(template(walk)[0], walk.quality, template.network, clues_of(walk))
        _described[walk] = known
    return known


def remember(walk: Walk, description: Description) -> None:
    """Spare `describe` its work on a walk that was described before, and has been read again."""
    _described[walk] = description


def add_described(gallery: Gallery, who: Who, walks: Sequence[Walk], *, camera: str = "") -> list[int | None]:
    """Add walks with their descriptions, which have mostly been made already, and return their ids."""
    ids = gallery.add_all(who, walks, camera=camera)
    added = {walk_id: walk for walk_id, walk in zip(ids, walks, strict=True) if walk_id}
    gallery.store_samples(Signature(), {key: describe(walk).sample[None] for key, walk in added.items()})
    gallery.store_samples(PackedClues(), {key: PackedClues()(walk) for key, walk in added.items()})
    return ids


def describe_enrolled(gallery: Gallery, template: Signature | None = None) -> list[tuple[Entry, Description]]:
    """Describe every enrolled walk, from the gallery's stored templates where it has them."""
    template = template or Signature()
    samples = gallery.samples(template)
    clues = {entry.id: PackedClues.unpack(packed) for entry, packed in gallery.samples(PackedClues())}
    # Another process may have removed a walk between the two readings.
    return [
        (entry, Description(sample[0], entry.quality, template.network, clues[entry.id]))
        for entry, sample in samples
        if entry.id in clues
    ]
