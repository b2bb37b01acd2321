"""What identification really answers for each probe, at the threshold that it sets beforehand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import Identifier
from ..methods import Method
from ..stages.reason import Reason
from ..stages.walk import Walk
from .extraction import Extraction
from .protocol import NamedClip, Probe, Split

Answer = tuple[str | None, Reason | None]
"""A name, or the reason for none."""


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
            split: _fitted(each, method, false_match_rate) for split, each in self._galleries.items()
        }
        for probe, splits in self.probes.items():
            walk = self._extraction.longest_walk(probe)
            yield {(split, probe): _answer(identifiers[split], walk) for split in splits}


def _fitted(gallery: Gallery, method: Method, false_match_rate: float) -> Identifier | Reason:
    """A method that can't give names in this gallery still has its ranks."""
    try:
        return Identifier(gallery, method, false_match_rate=false_match_rate)
    except GaitpipeError as error:
        return error.reason


def _answer(identifier: Identifier | Reason, walk: Walk | None) -> Answer:
    if walk is None:
        return None, Reason("no_walk", "the clip has no usable walk")
    if isinstance(identifier, Reason):
        return None, identifier
    result = identifier.identify(walk)
    return result.subject, result.reason
