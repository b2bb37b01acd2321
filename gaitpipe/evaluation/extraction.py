"""Find each clip's walks once, for every split and method to share."""

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ..inputs import Clip, content_digest
from ..pipeline import Outcome
from ..stages.decode import UnreadableError
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk

_CLIPS_KEPT_UNPACKED = 512


class Extraction:
    """The outcome of each clip. Walks are kept compressed, as thousands of them would take gigabytes."""

    def __init__(self, outcomes: Iterable[tuple[Clip, Outcome]]) -> None:
        self._packed: dict[Clip, tuple[Outcome, list[bytes]]] = {}
        self.digests: dict[Clip, str] = {}
        """Of the footage behind each clip that has a walk: for a walk file, not the file's own."""
        self.failures: dict[str, str] = {}
        """Why each clip without a walk has none."""
        self.damage: dict[str, str] = {}
        for clip, outcome in outcomes:
            self._packed[clip] = replace(outcome, walks=()), list(map(encode_walk, outcome.walks))
            if not outcome.walks:
                self.failures[outcome.source] = outcome.reason or ""
            elif outcome.walks[0].digest:
                self.digests[clip] = outcome.walks[0].digest
            if outcome.damage:
                self.damage[outcome.source] = outcome.damage
        self.outcome = lru_cache(_CLIPS_KEPT_UNPACKED)(self._unpack)

    def longest_walk(self, clip: Clip) -> Walk | None:
        return max(self.outcome(clip).walks, key=lambda walk: walk.end - walk.start, default=None)

    def _unpack(self, clip: Clip) -> Outcome:
        outcome, files = self._packed[clip]
        walks = (
            decode_walk(io.BytesIO(data), name=outcome.source, remedy="Read its clip again.")
            for data in files
        )
        return replace(outcome, walks=tuple(walks))


def file_digest(clip: Clip) -> str:
    """Return the digest of a clip's content. One that can't be read is the same only as itself."""
    try:
        return content_digest(clip.path)
    except UnreadableError:
        return os.path.realpath(clip.path)
