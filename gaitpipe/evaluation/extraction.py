"""Find each clip's walks once, for every split and method to share."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from ..batch import Runner
from ..inputs import Clip, content_digest
from ..stages.arrays import Floats
from ..stages.decode import UnreadableError
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk
from .protocol import Content, NamedClip, Span
from .unchecked_walk import unchecked_walk

_CLIPS_KEPT_UNPACKED = 512
_CELLS = 16
"""Each side of a silhouette is cut into this many, which hides a shift by a pixel."""
_ORDER = 4
"""Differences of this order between frames leave little of the smooth movement."""
_RUN = 12
"""Frames in a row that must flicker alike."""
_SAME = 0.92
"""Their mean correlation. One person's walks reach 0.76, or 0.84 if synthetic, and aligned copies 0.96."""


class Extraction:
    """The walks of each clip. They are kept compressed, as thousands of them would take gigabytes.

    Args:
        short: Whether masks in which no walk is found are taken as one all the same.
    """

    def __init__(self, clips: Sequence[Clip], runner: Runner, *, short: bool = False) -> None:
        self._packed: dict[Clip, list[bytes]] = {}
        self.walks = lru_cache(_CLIPS_KEPT_UNPACKED)(self._unpack)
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
        for clip, outcome in zip(clips, runner.read(clips, "Finding walks"), strict=True):
            walks, is_empty = outcome.walks, not (outcome.walks or outcome.unreadable)
            if short and is_empty and (walk := unchecked_walk(clip, runner.pipeline)):
                walks, self.unchecked = (walk,), self.unchecked + 1
            self._packed[clip] = list(map(encode_walk, walks))
            self.qualities[clip] = [walk.quality for walk in walks]
            self.refined |= {walk.refined for walk in walks}
            digest = (walks and walks[0].digest) or file_content(clip).digest
            self.contents[clip] = Content(
                digest, tuple(Span(walk.start, walk.end) for walk in walks)
            )
            if outcome.reason and not walks:
                self.failures[clip] = outcome.reason
            if has_second_person(walks):
                self.accompanied.add(clip)
            if outcome.damage:
                self.damage[outcome.source] = outcome.damage

    def longest_walk(self, named: NamedClip) -> Walk | None:
        return max(
            self.walks(named.clip)[named.part], key=lambda walk: walk.end - walk.start, default=None
        )

    def join_copies(self, named: Iterable[NamedClip]) -> list[Reason]:
        """Make one recording of a person's clips that hold the same walk, and return a warning if any do."""
        people: defaultdict[str, dict[Clip, None]] = defaultdict(dict)
        for each in named:
            people[each.name][each.clip] = None
        originals: dict[Clip, Clip] = {}
        for clips in people.values():
            walks = [
                (clip, index, walk) for clip in clips for index, walk in enumerate(self.walks(clip))
            ]
            flickers = {walk: _flicker(walk) for *_, walk in walks}
            for (original, its, first), (copy, index, second) in combinations(walks, 2):
                is_known = first.digest and first.digest == second.digest
                if not is_known and _flicker_alike(flickers[first], flickers[second]):
                    spans = list(self.contents[copy].walks)
                    spans[index] = self.contents[original].walks[its]
                    self.contents[copy] = Content(self.contents[original].digest, tuple(spans))
                    originals.setdefault(copy, original)
        if not originals:
            return []
        (copy, original), *more = originals.items()
        message = f"{copy.path} holds the same walk as {original.path}"
        message += f", and {len(more):,} more clips are copies too" if more else ""
        advice = "Copies are never tested against each other, but each counts as a probe."
        return [Reason("copied_walk", f"{message}. {advice}")]

    def _unpack(self, clip: Clip) -> list[Walk]:
        files = map(io.BytesIO, self._packed[clip])
        return [
            decode_walk(file, name=str(clip.path), remedy="Read its clip again.") for file in files
        ]


def file_content(clip: Clip) -> Content:
    """Return what is known of a clip before its walks are. An unreadable one is like no other."""
    try:
        return Content(content_digest(clip.path))
    except UnreadableError:
        return Content(os.path.realpath(clip.path))


def _flicker_alike(first: Floats, second: Floats) -> bool:
    """Whether two walks are one, even if a copy was cropped, scaled, mirrored, trimmed or re-encoded.

    Two real walks of one person have nearly the same poses, but never the same flicker of their outlines.
    """
    if min(len(first), len(second)) < _RUN:
        return False
    runs = np.lib.stride_tricks.sliding_window_view(first @ second.T, (_RUN, _RUN))
    return bool(np.einsum("abii->ab", runs).max() > _SAME * _RUN)


def _flicker(walk: Walk) -> Floats:
    """(frames, cells), each row of unit length. The body's two halves are added, so mirroring is lost."""
    count, size, _ = walk.silhouettes.shape
    cells = walk.silhouettes.reshape(count, _CELLS, size // _CELLS, _CELLS, -1).sum(
        (2, 4), np.float32
    )
    change = np.diff((cells + cells[:, :, ::-1]).reshape(count, -1), _ORDER, axis=0)
    flicker: Floats = change / np.maximum(np.linalg.norm(change, axis=1, keepdims=True), 1)
    return flicker
