"""What the matcher needs to know of a walk."""

from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

from ..gallery import Entry, Gallery
from ..methods import Method, resolve_method
from ..models.comparison import trust_of
from ..models.recognizer import Array
from ..stages.walk import Walk

LEAST_MATCHABILITY = 0.12
"""Below this lie masks that hardly show a person. Small or ragged ones above it are matched well."""


@dataclass(frozen=True, slots=True)
class Description:
    sample: Array
    """The default template's one sample."""
    quality: float

    @property
    def matchability(self) -> float:
        """From 0 to 1: the quality of the masks, times how far the network trusts what they show."""
        return self.quality * float(trust_of(self.sample).mean())

    @property
    def is_poor(self) -> bool:
        return self.matchability < LEAST_MATCHABILITY


_described: WeakKeyDictionary[Walk, Description] = WeakKeyDictionary()
"""For as long as each walk lives, since it may be put to many galleries or methods."""


@cache
def default_method() -> Method:
    return resolve_method()


def describe(walk: Walk) -> Description:
    if walk not in _described:
        _described[walk] = Description(default_method().template(walk)[0], walk.quality)
    return _described[walk]


def describe_enrolled(gallery: Gallery) -> list[tuple[Entry, Description]]:
    """Describe every enrolled walk, from the gallery's stored templates where it has them."""
    stored = gallery.samples(default_method().template)
    return [(entry, Description(samples[0], entry.quality)) for entry, samples in stored]
