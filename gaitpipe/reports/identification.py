"""The page that shows each probe beside its best candidates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..gallery import Entry, Gallery
from ..identification.result import Result
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk
from .page import picture_uri, write_page
from .pictures import LOOP_FRAMES, energy_image, loop_strip, scene_pictures

MOST_CANDIDATES = 10
_WALKS_COMPARED = 6
"""Of each candidate, to find one that looks like the probe."""


@dataclass(frozen=True)
class _Probe:
    """Pictures are data URIs, which take a small part of the memory that the walk's masks do."""

    result: Result
    heading: str = ""
    period: float = 0
    loop: str = ""
    gei: str = ""
    scene: str | None = None
    portraits: Sequence[str | None] = ()
    """One for each candidate shown. None for a person who has left the gallery meanwhile."""


class IdentificationPage:
    """Keeps only small pictures of the walks that it is given."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._portraits = gallery, _Portraits(gallery)
        self._probes: list[_Probe] = []

    def add(
        self, answers: Sequence[tuple[Walk | None, Result]], footage: Iterable[DecodedFrame] = ()
    ) -> None:
        """Add one clip's results, each with its walk if it has one. With `footage`, scenes are shown too."""
        scenes = scene_pictures([walk for walk, _ in answers if walk], footage)
        for walk, result in answers:
            if walk is None:
                self._probes.append(_Probe(result))
                continue
            image, shown = energy_image(walk), result.candidates[:MOST_CANDIDATES]
            probe = _Probe(
                result,
                walk.heading,
                walk.period,
                loop=picture_uri(loop_strip(walk), lossy=True),
                gei=picture_uri(image),
                scene=picture_uri(scenes[walk], lossy=True) if walk in scenes else None,
                portraits=[self._portraits.nearest(each.subject, walk, image) for each in shown],
            )
            self._probes.append(probe)

    def write(self, path: Path) -> None:
        results = [probe.result for probe in self._probes]
        write_page(
            path,
            "identification.html",
            probes=self._probes,
            scale=_Scale(results),
            decisions=Counter(result.decision for result in results),
            methods=sorted({result.method for result in results}),
            people=len(self._gallery.people()),
            loop_frames=LOOP_FRAMES,
        )


class _Portraits:
    """Enrolled people's GEIs."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._image = lru_cache(maxsize=4096)(lambda walk_id: energy_image(gallery.walk(walk_id)))

    def nearest(self, name: str, probe: Walk, probe_image: Gray) -> str | None:
        def promise(entry: Entry) -> tuple[bool, float]:
            return entry.heading == probe.heading, entry.quality

        entries = sorted(self._gallery.entries(name), key=promise, reverse=True)[:_WALKS_COMPARED]
        images = [self._image(entry.id) for entry in entries]
        if not images:
            return None
        return picture_uri(min(images, key=lambda image: np.square(image - probe_image.astype(int)).sum()))


class _Scale:
    """Places a score on the one axis that all probes share, in percent. Scores have no natural zero."""

    def __init__(self, results: Sequence[Result]) -> None:
        values = [each.score for result in results for each in result.candidates[:MOST_CANDIDATES]]
        values += [result.threshold for result in results if result.threshold is not None]
        finite = [value for value in values if np.isfinite(value)]
        self._ends = min(finite, default=0), max(finite, default=0)

    def __call__(self, score: float) -> float:
        return round(float(np.interp(score, self._ends, (4, 96))), 1)
