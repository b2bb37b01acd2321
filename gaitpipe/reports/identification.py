"""The page that shows each probe beside its best candidates."""

from collections import Counter
from collections.abc import Iterable, Sequence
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


class IdentificationPage:
    """Keeps only small pictures of the walks that it is given, as data URIs."""

    def __init__(self, path: Path, gallery: Gallery) -> None:
        self._path, self._gallery = path, gallery
        self._enrolled_image = lru_cache(maxsize=4096)(lambda walk_id: energy_image(gallery.walk(walk_id)))
        self._probes: list[tuple[Result, dict[str, object] | None]] = []

    def add(
        self, answers: Sequence[tuple[Walk | None, Result]], footage: Iterable[DecodedFrame] = ()
    ) -> None:
        """Add one clip's results, each with its walk if it has one. With `footage`, scenes are shown too."""
        scenes = scene_pictures([walk for walk, _ in answers if walk], footage)
        for walk, result in answers:
            self._probes.append((result, self._shown(walk, result, scenes.get(walk)) if walk else None))

    def write(self) -> None:
        results = [result for result, _ in self._probes]
        scores = [each.score for result in results for each in result.candidates[:MOST_CANDIDATES]]
        scores += [result.threshold for result in results if result.threshold is not None]
        ends = min(scores, default=0), max(scores, default=0)
        write_page(
            self._path,
            "identification.html",
            probes=self._probes,
            # All probes share one axis, in percent. Scores have no natural zero.
            scale=partial(np.interp, xp=ends, fp=(4, 96)),
            decisions=Counter(result.decision for result in results),
            methods=sorted({result.method for result in results}),
            people=len(self._gallery.people()),
        )

    def _shown(self, walk: Walk, result: Result, scene: Gray | None) -> dict[str, object]:
        image, candidates = energy_image(walk), result.candidates[:MOST_CANDIDATES]
        return {
            "heading": walk.heading,
            "period": walk.period,
            "loop": picture_uri(loop_strip(walk), lossy=True),
            "gei": picture_uri(image),
            "scene": None if scene is None else picture_uri(scene, lossy=True),
            "portraits": [self._portrait(each.subject, walk, image) for each in candidates],
        }

    def _portrait(self, name: str, probe: Walk, image: Gray) -> str | None:
        """The person's energy image that is most like the probe's. None if they have left the gallery."""
        entries = self._gallery.entries(name)
        entries.sort(key=lambda entry: (entry.heading != probe.heading, -entry.quality))
        nearest = likest(image, (self._enrolled_image(entry.id) for entry in entries[:_WALKS_COMPARED]))
        return None if nearest is None else picture_uri(nearest)
