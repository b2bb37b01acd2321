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
"""How many of a candidate's walks are looked through for one that is like the probe."""
_AXIS_ENDS = (4, 96)
"""Where the lowest and the highest score lie, in percent of an axis's width."""


@dataclass(frozen=True)
class _Card:
    """One result, with pictures of each of its walks and of its candidates."""

    result: Result
    walks: list[dict[str, object]]
    portraits: list[str | None]


class IdentificationPage:
    """Keeps only small pictures of the walks that it is given, as data URIs."""

    def __init__(self, path: Path, gallery: Gallery) -> None:
        self._path = path
        self._gallery = gallery
        self._enrolled_image = lru_cache(maxsize=4096)(self._load_energy_image)
        self._cards: list[_Card] = []

    def add(
        self, answers: Sequence[tuple[Walk | None, Result]], footage: Iterable[DecodedFrame] = ()
    ) -> None:
        """Add one clip's results, each with its walk if it has one. `footage` adds the scenes."""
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
        scores = [result.threshold for result in results if result.threshold is not None]
        for result in results:
            scores += [candidate.score for candidate in result.candidates[:MOST_CANDIDATES]]
        # Scores have no natural zero, so all probes share one axis from the lowest to the highest.
        score_range = min(scores, default=0), max(scores, default=0)
        write_page(
            self._path,
            "identification.html",
            cards=self._cards,
            scale=partial(np.interp, xp=score_range, fp=_AXIS_ENDS),
            decisions=Counter(result.decision for result in results),
            methods=sorted({result.method for result in results}),
            people=len(self._gallery.people()),
        )

    def _portraits(self, walk: Walk, result: Result) -> list[str | None]:
        image = energy_image(walk)
        shown = result.candidates[:MOST_CANDIDATES]
        return [self._portrait(each.subject, walk, image) for each in shown]

    def _portrait(self, name: str, probe: Walk, image: Gray) -> str | None:
        """The person's energy image that is most like the probe's, unless they have been erased."""
        entries = self._gallery.entries(name)
        entries.sort(key=lambda entry: (entry.heading != probe.heading, -entry.quality))
        images = [self._enrolled_image(entry.id) for entry in entries[:_WALKS_COMPARED]]
        nearest = likest(image, images)
        return None if nearest is None else picture_uri(nearest)

    def _load_energy_image(self, walk_id: int) -> Gray:
        return energy_image(self._gallery.walk(walk_id))


def _pictures(walk: Walk, scene: Gray | None) -> dict[str, object]:
    return {
        "heading": walk.heading,
        "period": walk.period,
        "loop": picture_uri(loop_strip(walk), lossy=True),
        "gei": picture_uri(energy_image(walk)),
        "scene": None if scene is None else picture_uri(scene, lossy=True),
    }
