"""Find each clip's walks once, for every split and method to share."""

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ..inputs import Clip, content_digest
from ..pipeline import Outcome
from ..stages.decode import UnreadableError
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk
from .protocol import Content, NamedClip, Span

_CLIPS_KEPT_UNPACKED = 512


class Extraction:
    """The outcome of each clip. Walks are kept compressed, as thousands of them would take gigabytes."""

    def __init__(self, outcomes: Iterable[tuple[Clip, Outcome]]) -> None:
        self._packed: dict[Clip, tuple[Outcome, list[bytes]]] = {}
        self.contents: dict[Clip, Content] = {}
        """Of each clip that has a walk from a known recording."""
        self.failures: dict[str, Reason] = {}
        """Why each clip without a walk has none."""
        self.damage: dict[str, str] = {}
        for clip, outcome in outcomes:
            self._packed[clip] = replace(outcome, walks=()), list(map(encode_walk, outcome.walks))
            if outcome.reason:
                self.failures[outcome.source] = outcome.reason
            elif digest := outcome.walks[0].digest:
                self.contents[clip] = Content(digest, [Span(walk.start, walk.end) for walk in outcome.walks])
            if outcome.damage:
                self.damage[outcome.source] = outcome.damage
        self._unpacked = lru_cache(_CLIPS_KEPT_UNPACKED)(self._unpack)

    def outcome(self, named: NamedClip) -> Outcome:
        whole = self._unpacked(named.clip)
        return whole if named.walk is None else replace(whole, walks=(whole.walks[named.walk],))

    def longest_walk(self, named: NamedClip) -> Walk | None:
        return max(self.outcome(named).walks, key=lambda walk: walk.end - walk.start, default=None)

    def _unpack(self, clip: Clip) -> Outcome:
        outcome, files = self._packed[clip]
        walks = (
            decode_walk(io.BytesIO(data), name=outcome.source, remedy="Read its clip again.")
            for data in files
        )
        return replace(outcome, walks=tuple(walks))


def file_content(clip: Clip) -> Content:
    """Return what is known of a clip before its walks are. An unreadable one is like no other."""
    try:
        return Content(content_digest(clip.path))
    except UnreadableError:
        return Content(os.path.realpath(clip.path))
