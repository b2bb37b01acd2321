"""Score a split's probes against its gallery. Nothing is fitted on a probe."""

import copy
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from threading import Event
from time import perf_counter

import numpy as np

from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import Method
from ..models.recognizer import Array, Recognizer
from ..progress import check_cancelled
from ..stages.templates.template import Template
from .external.results import Results
from .extraction import Extraction
from .protocol import NamedClip, Span

_PROBES_AT_ONCE = 128
_TIMED_SEARCHES = 20
"""Timing one probe's search means scoring it twice, and more would hardly steady the mean."""


class Samples:
    """One template's samples of each clip's walks. They are made once, or taken from `results`."""

    def __init__(
        self,
        template: Template,
        extraction: Extraction | None,
        results: Sequence[Results],
        cancel: Event | None,
    ) -> None:
        self.template = template
        self._extraction, self._results, self._cancel = extraction, results, cancel
        self._made: dict[Clip, Sequence[tuple[Span, Array]]] = {}
        self._seconds: list[float] = []

    def of(self, named: NamedClip) -> Sequence[tuple[Span, Array]]:
        if named.clip not in self._made:
            check_cancelled(self._cancel)
            self._made[named.clip] = self._make(named.clip)
        return self._made[named.clip][named.part]

    def longest(self, named: NamedClip) -> Array | None:
        own = self.of(named)
        return max(own, key=lambda walk: walk[0].end - walk[0].start)[1] if own else None

    @property
    def seconds(self) -> float:
        """To make one walk's. The median leaves out the loading of a network."""
        return median(self._seconds or [0.0])

    def _make(self, clip: Clip) -> Sequence[tuple[Span, Array]]:
        if self._results or not self._extraction:
            holders = (each for each in self._results if clip in each.contents)
            return next(holders, self._results[0]).walks(clip)
        made = []
        for walk in self._extraction.walks(clip):
            # The walk keeps its silhouettes, so only the first template would be charged for them.
            _ = walk.silhouettes
            began = perf_counter()
            made.append((Span(walk.start, walk.end), self.template(walk)))
            self._seconds.append(perf_counter() - began)
        return made


class Recognition:
    """A method's scores, and a stopwatch. `training` holds other people, from whom it learns if it can."""

    def __init__(self, method: Method, samples: Samples, training: Sequence[NamedClip]) -> None:
        self.method, self.samples = method, samples
        self._fit_seconds: list[float] = []
        self._search_seconds: list[float] = []
        self._trained, self._training_seconds = None, 0.0
        if learns_a_space(method) and (known := [each for each in training if samples.of(each)]):
            (X, owners), began = self._stacked(known), perf_counter()
            people = np.unique([each.name for each in known], return_inverse=True)[1]
            self._trained = method.fit(X, people[owners])
            self._training_seconds = perf_counter() - began

    def scores(
        self,
        gallery: Sequence[NamedClip],
        people: Array,
        classes: Array,
        probes: Sequence[NamedClip],
    ) -> Iterator[Array | None]:
        """Yield each probe's score for each class, or None if it has no walk.

        `people` and `classes` number each gallery clip. A class without a walk scores minus infinity.
        """
        recognizer = (
            self._fit(gallery, people, classes) if any(map(self.samples.of, gallery)) else None
        )
        # Other people's code sees one probe at a time, so that it can't learn from the rest.
        step = _PROBES_AT_ONCE if self.method.recognizer.is_built_in else 1
        for first in range(0, len(probes), step):
            batch = [self.samples.longest(probe) for probe in probes[first : first + step]]
            walks = [each for each in batch if each is not None]
            rows = iter(_similarity(recognizer, walks) if recognizer and walks else ())
            for samples in batch:
                scores = None if samples is None else np.full(classes.max(initial=-1) + 1, -np.inf)
                if recognizer and scores is not None and samples is not None:
                    scores[recognizer.classes_] = next(rows)
                    self._time(recognizer, samples)
                yield scores

    def mean_seconds(self) -> list[float | None]:
        """To fit one gallery, and to search for one probe."""
        return [fmean(each) if each else None for each in (self._fit_seconds, self._search_seconds)]

    def _fit(self, gallery: Sequence[NamedClip], people: Array, classes: Array) -> Recognizer:
        X, owners = self._stacked(gallery)
        enrols, began = learns_a_space(self.method), perf_counter()
        recognizer = copy.copy(self._trained) or self.method.fit(
            X, (people if enrols else classes)[owners]
        )
        if enrols and (self._trained or (people != classes)[owners].any()):
            recognizer.enrol(X, classes[owners])  # type: ignore[attr-defined]
        self._fit_seconds.append(perf_counter() - began + self._training_seconds)
        return recognizer

    def _time(self, recognizer: Recognizer, probe: Array) -> None:
        if len(self._search_seconds) < _TIMED_SEARCHES:
            began = perf_counter()
            _similarity(recognizer, [probe])
            self._search_seconds.append(perf_counter() - began + self.samples.seconds)

    def _stacked(self, clips: Sequence[NamedClip]) -> tuple[Array, Array]:
        """All their samples, and the index of each one's clip."""
        walks = [(index, X) for index, each in enumerate(clips) for _, X in self.samples.of(each)]
        return joined([X for _, X in walks]), np.array([index for index, X in walks for _ in X])


def _similarity(recognizer: Recognizer, walks: Sequence[Array]) -> list[Array]:
    """Each walk's mean over its samples."""
    scores = recognizer.similarity(joined(walks))
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    return [own.mean(axis=0) for own in np.split(scores, np.cumsum(list(map(len, walks)))[:-1])]


def learns_a_space(method: object) -> bool:
    """Whether it has a use for training people."""
    try:
        return isinstance(method, Method) and getattr(
            method.new_recognizer(), "learns_a_space", False
        )
    except Exception:  # Fitting will fail too, and say why.
        return False


def joined(walks: Sequence[Array]) -> Array:
    if len(shapes := {each.shape[1:] for each in walks}) > 1:
        raise GaitpipeError(
            f"The samples differ in shape, as {min(shapes)} and {max(shapes)} do. A template must give "
            "(samples, features) or (samples, rows, columns), and vary only in the first.",
            "bad_template",
        )
    return np.concatenate(walks)
