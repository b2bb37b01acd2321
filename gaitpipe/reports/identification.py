"""The page that shows each probe beside its best candidates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..gallery import Entry, Gallery
from ..identification.result import Result
from ..pipeline import Outcome
from ..stages.arrays import Gray
from ..stages.walk import Walk
from .page import picture_uri, write_page
from .pictures import LOOP_FRAMES, energy_image, loop_strip

MOST_CANDIDATES = 10
_WALKS_COMPARED = 6
"""Of each candidate, to find one that looks like the probe."""


@dataclass(frozen=True)
class _Row:
    subject: str
    score: float
    bar: float
    """Percent of the scale."""
    gei: str | None
    """None if the person has left the gallery meanwhile."""


@dataclass(frozen=True)
class _Probe:
    result: Result
    walk: Walk | None = None
    loop: str = ""
    gei: str = ""
    rows: Sequence[_Row] = ()
    threshold_bar: float | None = None


def write_report(path: Path, gallery: Gallery, probes: Sequence[tuple[Outcome, Sequence[Result]]]) -> None:
    """Write one page. Each probe is a clip's outcome, with a result for each walk or for their lack."""
    results = [result for _, each in probes for result in each]
    write_page(
        path,
        "identification.html",
        probes=_probes(probes, _Portraits(gallery), _Scale(results)),
        decisions=Counter(result.decision for result in results),
        methods=sorted({result.method for result in results}),
        people=len(gallery.people()),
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
    """One scale for all bars, so that probes can be compared. Scores have no natural zero."""

    def __init__(self, results: Sequence[Result]) -> None:
        values = [each.score for result in results for each in result.candidates[:MOST_CANDIDATES]]
        values += [result.threshold for result in results if result.threshold is not None]
        finite = [value for value in values if np.isfinite(value)]
        self._ends = min(finite, default=0), max(finite, default=0)

    def __call__(self, score: float) -> float:
        return round(float(np.interp(score, self._ends, (4, 96))), 1)


def _probes(
    probes: Sequence[tuple[Outcome, Sequence[Result]]], portraits: _Portraits, scale: _Scale
) -> Iterator[_Probe]:
    for outcome, results in probes:
        if not outcome.walks:
            yield from map(_Probe, results)
            continue
        for walk, result in zip(outcome.walks, results, strict=True):
            image = energy_image(walk)
            rows = [
                _Row(
                    each.subject, each.score, scale(each.score), portraits.nearest(each.subject, walk, image)
                )
                for each in result.candidates[:MOST_CANDIDATES]
            ]
            threshold = None if result.threshold is None else scale(result.threshold)
            loop = picture_uri(loop_strip(walk), lossy=True)
            yield _Probe(result, walk, loop, picture_uri(image), rows, threshold)
