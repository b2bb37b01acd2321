"""What identification really answers for each probe, at the threshold that it sets beforehand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

from ..gallery import Gallery
from ..identification import Identifier
from ..methods import Method
from ..stages.reason import Reason
from .extraction import Extraction
from .protocol import NamedClip, Probe, Split

Answer = tuple[str | None, Reason | None]
"""A name, or the reason for none."""

_NO_WALK = Reason("no_walk", "the clip has no usable walk")
_NOBODY_ENROLLED = Reason("no_gallery", "none of the gallery's clips has a usable walk")


class Answers:
    """Holds each split's gallery, which every method shares."""

    def __init__(
        self, enrolled: Mapping[Split, Sequence[NamedClip]], extraction: Extraction, stack: ExitStack
    ) -> None:
        self._extraction = extraction
        self._galleries = {split: stack.enter_context(Gallery.in_memory()) for split in enrolled}
        self.probes: defaultdict[Probe, list[Split]] = defaultdict(list)
        for split, clips in enrolled.items():
            for each in clips:
                self._galleries[split].add_all(each.name, extraction.walks(each.clip)[each.part])
            for probe in split.probes:
                self.probes[probe].append(split)

    def of(self, method: Method, false_match_rate: float) -> Iterator[dict[tuple[Split, Probe], Answer]]:
        """Yield the answers for each of `probes` in all its galleries, so that its clip is unpacked once."""
        identifiers = {
            split: Identifier(gallery, method, false_match_rate=false_match_rate)
            for split, gallery in self._galleries.items()
            if gallery.people()
        }
        for probe, splits in self.probes.items():
            walk = self._extraction.longest_walk(probe)
            results = {s: identifiers[s].identify(walk) for s in splits if walk and s in identifiers}
            none: Answer = None, _NOBODY_ENROLLED if walk else _NO_WALK
            yield {
                (split, probe): (result.subject, result.reason) if (result := results.get(split)) else none
                for split in splits
            }
