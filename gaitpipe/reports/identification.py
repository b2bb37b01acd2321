"""The page that shows each probe beside its best candidates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..gallery import Gallery
from ..identification.result import Result
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk
from .page import picture_uri, write_page
from .pictures import energy_image, likest, loop_strip, scene_pictures

MOST_CANDIDATES = 10
_WALKS_COMPARED = 6
"""Of each candidate, to find one that looks like the probe."""


@dataclass(frozen=True)
class _Card:
    """One result, with pictures of each of its walks and of its candidates."""

    result: Result
    walks: list[dict[str, object]]
    portraits: list[str | None]


class IdentificationPage:
    """Keeps only small pictures of the walks that it is given, as data URIs."""

    def __init__(self, path: Path, gallery: Gallery) -> None:
        self._path, self._gallery = path, gallery
        self._enrolled_image = lru_cache(maxsize=4096)(
            lambda walk_id: energy_image(gallery.walk(walk_id))
        )
        self._cards: list[_Card] = []

    def add(
        self, answers: Sequence[tuple[Walk | None, Result]], footage: Iterable[DecodedFrame] = ()
    ) -> None:
        """Add one clip's results, each with its walk if it has one. With `footage`, scenes are shown too."""
        scenes = scene_pictures([walk for walk, _ in answers if walk], footage)
        for walk, result in answers:
            # Walks that were pooled share one result.
            if not (self._cards and self._cards[-1].result is result):
                portraits = self._portraits(walk, result) if walk else []
                self._cards.append(_Card(result, [], portraits))
            if walk:
                self._cards[-1].walks.append(_pictures(walk, scenes.get(walk)))

    def write(self) -> None:
        results = [card.result for card in self._cards]
        scores = [each.score for result in results for each in result.candidates[:MOST_CANDIDATES]]
        scores += [result.threshold for result in results if result.threshold is not None]
        ends = min(scores, default=0), max(scores, default=0)
        write_page(
            self._path,
            "identification.html",
            cards=self._cards,
            # All probes share one axis, in percent. Scores have no natural zero.
            scale=partial(np.interp, xp=ends, fp=(4, 96)),
            decisions=Counter(result.decision for result in results),
            methods=sorted({result.method for result in results}),
            people=len(self._gallery.people()),
        )

    def _portraits(self, walk: Walk, result: Result) -> list[str | None]:
        image = energy_image(walk)
        shown = result.candidates[:MOST_CANDIDATES]
        return [self._portrait(each.subject, walk, image) for each in shown]

    def _portrait(self, name: str, probe: Walk, image: Gray) -> str | None:
        """The person's energy image that is most like the probe's. None if they have left the gallery."""
        entries = self._gallery.entries(name)
        entries.sort(key=lambda entry: (entry.heading != probe.heading, -entry.quality))
        nearest = likest(
            image, (self._enrolled_image(entry.id) for entry in entries[:_WALKS_COMPARED])
        )
        return None if nearest is None else picture_uri(nearest)


def _pictures(walk: Walk, scene: Gray | None) -> dict[str, object]:
    return {
        "heading": walk.heading,
        "period": walk.period,
        "loop": picture_uri(loop_strip(walk), lossy=True),
        "gei": picture_uri(energy_image(walk)),
        "scene": None if scene is None else picture_uri(scene, lossy=True),
    }
