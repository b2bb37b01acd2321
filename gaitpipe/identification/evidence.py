"""All that the matcher knows of a walk: its embedding, its quality and its clues."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..gallery import Entry, Gallery, Who
from ..models.comparison import trust_of
from ..models.recognizer import Array
from ..stages.templates.embedding import PartEmbedding, weights_in_use
from ..stages.walk import Walk
from .clues import PackedClues, clues_of, no_clues

LEAST_MATCHABILITY = 0.12
"""Masks below this hardly show a person. Small or ragged ones above it are matched well."""


@dataclass(frozen=True, slots=True)
class Evidence:
    embedding: Array
    """What the gait network gives for the walk. It is the default template's one sample."""
    quality: float
    network: str = field(default_factory=lambda: weights_in_use().digest)
    """The digest of the weights that gave the embedding."""
    clues: Array = field(default_factory=no_clues)
    """The outfit, the height and when they count. Without them, only the gait is matched."""

    @property
    def matchability(self) -> float:
        """From 0 to 1: the masks' quality, times how far the network trusts what they show."""
        return self.quality * float(trust_of(self.embedding).mean())

    @property
    def is_poor(self) -> bool:
        """Whether the walk is too poor to be named, enrolled or grouped."""
        return self.matchability < LEAST_MATCHABILITY


class EnrolledWalk(NamedTuple):
    """A walk in a gallery, without its silhouettes."""

    entry: Entry
    evidence: Evidence


_cache: WeakKeyDictionary[Walk, Evidence] = WeakKeyDictionary()
"""Each walk's evidence for as long as it lives, since it may meet many galleries or methods."""


def evidence_of(walk: Walk, template: PartEmbedding | None = None) -> Evidence:
    """Return a walk's evidence, embedding it if that hasn't been done.

    Args:
        template: Says which gait network to use. By default, the one that is in use.
    """
    template = template or PartEmbedding()
    evidence = _cache.get(walk)
    if evidence is None or evidence.network != template.network:
        embedding = template(walk)[0]
        evidence = Evidence(embedding, walk.quality, template.network, clues_of(walk))
        _cache[walk] = evidence
    return evidence


def embeddings_of(walks: Sequence[Evidence]) -> Array:
    """Stack the walks' embeddings into one array."""
    return np.array([walk.embedding for walk in walks])


def remember(walk: Walk, evidence: Evidence) -> None:
    """Give `evidence_of` its answer for a walk that was embedded before and has been read again."""
    _cache[walk] = evidence


def add_with_evidence(
    gallery: Gallery, who: Who, walks: Sequence[Walk], *, camera: str = ""
) -> list[int | None]:
    """Like `Gallery.add_all`, but store the walks' evidence too, which is usually known by now."""
    ids = gallery.add_all(who, walks, camera=camera)
    added = {walk_id: walk for walk_id, walk in zip(ids, walks, strict=True) if walk_id}

    # The gallery keeps a stack of samples for each walk, and an embedding is one sample.
    embeddings = {walk_id: evidence_of(walk).embedding[None] for walk_id, walk in added.items()}
    gallery.store_samples(PartEmbedding(), embeddings)
    pack_clues = PackedClues()
    clues = {walk_id: pack_clues(walk) for walk_id, walk in added.items()}
    gallery.store_samples(pack_clues, clues)
    return ids


def enrolled_evidence(
    gallery: Gallery, template: PartEmbedding | None = None
) -> list[EnrolledWalk]:
    """Return every enrolled walk's evidence, from the gallery's stored samples where it can."""
    template = template or PartEmbedding()
    embedded = gallery.samples(template)
    packed_clues = {entry.id: packed for entry, packed in gallery.samples(PackedClues())}
    enrolled = []
    for entry, samples in embedded:
        # Another process may have removed the walk between the two readings.
        if entry.id in packed_clues:
            clues = PackedClues.unpack(packed_clues[entry.id])
            evidence = Evidence(samples[0], entry.quality, template.network, clues)
            enrolled.append(EnrolledWalk(entry, evidence))
    return enrolled
