"""Find each clip's walks once, for every split and method to share."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from ..batch import Runner
from ..inputs import Clip, content_digest
from ..pipeline import Outcome
from ..stages.arrays import Floats
from ..stages.decode import UnreadableError
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk
from .copies import flicker, flicker_alike
from .protocol import Content, NamedClip, Span
from .unchecked_walk import unchecked_walk

_CLIPS_KEPT_UNPACKED = 512


class _Fingerprint(NamedTuple):
    """Where a walk is, and what tells a copy of it."""

    clip: Clip
    place: int
    """Its index among the clip's walks."""
    digest: str | None
    flicker: Floats


class Extraction:
    """The walks of each clip. They are kept compressed, as thousands of them would take gigabytes.

    Args:
        short: Whether masks in which no walk is found are taken as one all the same.
    """

    def __init__(self, clips: Sequence[Clip], runner: Runner, *, short: bool = False) -> None:
        self._packed: dict[Clip, list[bytes]] = {}
        self.walks = lru_cache(_CLIPS_KEPT_UNPACKED)(self._unpack)
        """Returns a clip's walks."""
        self.contents: dict[Clip, Content] = {}
        self.qualities: dict[Clip, list[float]] = {}
        self.refined: set[bool | None] = set()
        """The kinds of masks that the walks have."""
        self.failures: dict[Clip, Reason] = {}
        """Why a clip has no walk."""
        self.accompanied: set[Clip] = set()
        """The clips in which two people walk at once."""
        self.damage: dict[str, str] = {}
        self.unchecked = 0
        """How many clips have a walk only because of `short`."""

        for clip, outcome in zip(clips, runner.read(clips, "Finding walks"), strict=True):
            walks = outcome.walks
            if short and not walks and not outcome.unreadable:
                walk = unchecked_walk(clip, runner.pipeline)
                if walk:
                    walks = (walk,)
                    self.unchecked += 1
            self._keep(clip, walks, outcome)

    def longest_walk(self, named: NamedClip) -> Walk | None:
        walks = self.walks(named.clip)[named.part]
        return max(walks, key=lambda walk: walk.end - walk.start, default=None)

    def join_copies(self, named: Iterable[NamedClip]) -> list[Reason]:
        """Make one recording of a person's clips that hold the same walk, and warn if any do."""
        clips_by_person = defaultdict(list)
        for each in named:
            clips_by_person[each.name].append(each.clip)

        originals: dict[Clip, Clip] = {}
        for clips in clips_by_person.values():
            for original, copy in self._copies_among(dict.fromkeys(clips)):
                self._take_as_copy(original, copy)
                originals.setdefault(copy.clip, original.clip)
        return [_copies_warning(originals)] if originals else []

    def _keep(self, clip: Clip, walks: Sequence[Walk], outcome: Outcome) -> None:
        self._packed[clip] = [encode_walk(walk) for walk in walks]
        self.qualities[clip] = [walk.quality for walk in walks]
        self.refined |= {walk.refined for walk in walks}

        # A walk file knows its video's digest, so the two count as one recording.
        recording = walks[0].digest if walks else None
        spans = tuple(Span(walk.start, walk.end) for walk in walks)
        self.contents[clip] = Content(recording or file_content(clip).digest, spans)

        if outcome.reason and not walks:
            self.failures[clip] = outcome.reason
        if has_second_person(walks):
            self.accompanied.add(clip)
        if outcome.damage:
            self.damage[outcome.source] = outcome.damage

    def _copies_among(self, clips: Iterable[Clip]) -> Iterator[tuple[_Fingerprint, _Fingerprint]]:
        """Yield the pairs of walks that are one, although their digests don't say so."""
        fingerprints = []
        for clip in clips:
            for place, walk in enumerate(self.walks(clip)):
                fingerprints.append(_Fingerprint(clip, place, walk.digest, flicker(walk)))
        for first, second in combinations(fingerprints, 2):
            if first.digest and first.digest == second.digest:
                continue
            if flicker_alike(first.flicker, second.flicker):
                yield first, second

    def _take_as_copy(self, original: _Fingerprint, copy: _Fingerprint) -> None:
        """Give the copy its original's recording and span, by which a protocol tells walks."""
        recording = self.contents[original.clip]
        spans = list(self.contents[copy.clip].walks)
        spans[copy.place] = recording.walks[original.place]
        self.contents[copy.clip] = Content(recording.digest, tuple(spans))

    def _unpack(self, clip: Clip) -> list[Walk]:
        return [
            decode_walk(io.BytesIO(packed), name=str(clip.path), remedy="Read its clip again.")
            for packed in self._packed[clip]
        ]


def file_content(clip: Clip) -> Content:
    """Return what is known of a clip before its walks are. An unreadable one is like no other."""
    try:
        return Content(content_digest(clip.path))
    except UnreadableError:
        return Content(os.path.realpath(clip.path))


def _copies_warning(originals: dict[Clip, Clip]) -> Reason:
    copy, original = next(iter(originals.items()))
    message = f"{copy.path} holds the same walk as {original.path}"
    if len(originals) > 1:
        message += f", and {len(originals) - 1:,} more clips are copies too"
    advice = "Copies are never tested against each other, but each counts as a probe."
    return Reason("copied_walk", f"{message}. {advice}")
