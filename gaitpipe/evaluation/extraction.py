"""Find each clip's walks once, for every split and method to share."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from ..batch import Runner
from ..inputs import Clip, content_digest
from ..models.recognizer import Array
from ..stages.decode import UnreadableError
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.templates.template import Template
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk
from .copies import copies
from .protocol import Content, NamedClip, Span
from .short import unchecked_walk

_CLIPS_KEPT_UNPACKED = 512


class Extraction:
    """The walks of each clip. They are kept compressed, as thousands of them would take gigabytes.

    Args:
        short: Whether masks in which no walk is found are taken as one all the same.
    """

    def __init__(self, clips: Sequence[Clip], runner: Runner, *, short: bool = False) -> None:
        self._packed: dict[Clip, list[bytes]] = {}
        self.walks = lru_cache(_CLIPS_KEPT_UNPACKED)(self._unpack)
        self.contents: dict[Clip, Content] = {}
        self.failures: dict[Clip, Reason] = {}
        """Why a clip has no walk."""
        self.accompanied: set[Clip] = set()
        """The clips in which two people walk at once."""
        self.damage: dict[str, str] = {}
        self.unchecked = 0
        for clip, outcome in zip(clips, runner.read(clips, "Finding walks"), strict=True):
            walks = outcome.walks
            if (
                short
                and not (walks or outcome.unreadable)
                and (walk := unchecked_walk(clip, runner.pipeline))
            ):
                walks, self.unchecked = (walk,), self.unchecked + 1
            self._packed[clip] = list(map(encode_walk, walks))
            digest = (walks and walks[0].digest) or file_content(clip).digest
            self.contents[clip] = Content(digest, tuple(Span(walk.start, walk.end) for walk in walks))
            if outcome.reason and not walks:
                self.failures[clip] = outcome.reason
            if has_second_person(walks):
                self.accompanied.add(clip)
            if outcome.damage:
                self.damage[outcome.source] = outcome.damage

    def longest_walk(self, named: NamedClip) -> Walk | None:
        return max(self.walks(named.clip)[named.part], key=lambda walk: walk.end - walk.start, default=None)

    def samples(self, clip: Clip, template: Template) -> list[tuple[Span, Array]]:
        return [(Span(walk.start, walk.end), template(walk)) for walk in self.walks(clip)]

    def join_copies(self, named: Iterable[NamedClip]) -> list[Reason]:
        """Make one recording of a person's clips that hold the same walk, and return a warning if any do."""
        people: defaultdict[str, dict[Clip, None]] = defaultdict(dict)
        for each in named:
            people[each.name][each.clip] = None
        originals: dict[Clip, Clip] = {}
        for clips in people.values():
            places = [(clip, index) for clip in clips for index in range(len(self._packed[clip]))]
            for pair in copies([self.walks(clip)[index] for clip, index in places]):
                (original, its), (copy, index) = (places[each] for each in pair)
                spans = list(self.contents[copy].walks)
                spans[index] = self.contents[original].walks[its]
                self.contents[copy] = replace(self.contents[original], walks=tuple(spans))
                originals.setdefault(copy, original)
        return [
            Reason(
                "copied_walk",
                f"{copy.path} holds the same walk as {original.path}"
                + (f", and {len(originals) - 1:,} more clips are copies too" if len(originals) > 1 else "")
                + ". Copies are never tested against each other, but each counts as a probe.",
            )
            for copy, original in list(originals.items())[:1]
        ]

    def _unpack(self, clip: Clip) -> list[Walk]:
        files = map(io.BytesIO, self._packed[clip])
        return [decode_walk(file, name=str(clip.path), remedy="Read its clip again.") for file in files]


def file_content(clip: Clip) -> Content:
    """Return what is known of a clip before its walks are. An unreadable one is like no other."""
    try:
        return Content(content_digest(clip.path))
    except UnreadableError:
        return Content(os.path.realpath(clip.path))
