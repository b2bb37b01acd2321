"""Score a split's probes against its gallery. Nothing is fitted on a probe."""

import copy
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from time import perf_counter

import numpy as np

from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import Method
from ..models.recognizer import Array, Recognizer
from .protocol import NamedClip, Span

Walks = Callable[[Clip], Sequence[tuple[Span, Array]]]
"""Gives the samples of each of a clip's walks."""

_PROBES_AT_ONCE = 128
_TIMED_SEARCHES = 20
"""Timing a search means doing it twice, and more would hardly steady the mean."""


class Recognition:
    """A method's scores, and a stopwatch. `training` holds other people, from whom it learns if it can."""

    def __init__(self, method: Method, walks: Walks, uncached: Walks, training: Sequence[NamedClip]) -> None:
        self.method, self._walks, self._uncached = method, walks, uncached
        self._fit_seconds: list[float] = []
        self._search_seconds: list[float] = []
        self._trained, self._training_seconds = None, 0.0
        if learns_a_space(method) and (known := [each for each in training if self._samples(each)]):
            (X, owners), began = self._stacked(known), perf_counter()
            people = np.unique([each.name for each in known], return_inverse=True)[1]
            self._trained = method.fit(X, people[owners])
            self._training_seconds = perf_counter() - began

    def scores(
        self, gallery: Sequence[NamedClip], people: Array, classes: Array, probes: Sequence[NamedClip]
    ) -> Iterator[Array | None]:
        """Yield each probe's score for each class, or None if it has no walk.

        `people` and `classes` number each gallery clip. A class without a walk scores minus infinity.
        """
        recognizer = self._fit(gallery, people, classes) if any(map(self._samples, gallery)) else None
        # Other people's code sees one probe at a time, so that it can't learn from the rest.
        step = _PROBES_AT_ONCE if self.method.recognizer.is_built_in else 1
        for first in range(0, len(probes), step):
            batch = [self._longest(probe) for probe in probes[first : first + step]]
            walks = [each for each in batch if each is not None]
            rows = iter(_similarity(recognizer, walks) if recognizer and walks else ())
            for probe, samples in zip(probes[first : first + step], batch, strict=True):
                scores = None if samples is None else np.full(classes.max(initial=-1) + 1, -np.inf)
                if recognizer and scores is not None:
                    scores[recognizer.classes_] = next(rows)
                    self._time(recognizer, probe)
                yield scores

    def mean_seconds(self) -> list[float | None]:
        """To fit one gallery, and to search for one probe."""
        return [fmean(each) if each else None for each in (self._fit_seconds, self._search_seconds)]

    def _fit(self, gallery: Sequence[NamedClip], people: Array, classes: Array) -> Recognizer:
        X, owners = self._stacked(gallery)
        enrols, began = learns_a_space(self.method), perf_counter()
        recognizer = copy.copy(self._trained) or self.method.fit(X, (people if enrols else classes)[owners])
        if enrols and (self._trained or (people != classes)[owners].any()):
            recognizer.enrol(X, classes[owners])  # type: ignore[attr-defined]
        self._fit_seconds.append(perf_counter() - began + self._training_seconds)
        return recognizer

    def _time(self, recognizer: Recognizer, probe: NamedClip) -> None:
        if len(self._search_seconds) < _TIMED_SEARCHES:
            began = perf_counter()
            walks = _similarity(recognizer, [samples for _, samples in self._uncached(probe.clip)])
            self._search_seconds.append((perf_counter() - began) / len(walks))

    def _samples(self, named: NamedClip) -> Sequence[tuple[Span, Array]]:
        return self._walks(named.clip)[named.part]

    def _stacked(self, clips: Sequence[NamedClip]) -> tuple[Array, Array]:
        """All their samples, and the index of each one's clip."""
        walks = [(index, X) for index, each in enumerate(clips) for _, X in self._samples(each)]
        return joined([X for _, X in walks]), np.array([index for index, X in walks for _ in X])

    def _longest(self, probe: NamedClip) -> Array | None:
        own = self._samples(probe)
        return max(own, key=lambda walk: walk[0].end - walk[0].start)[1] if own else None


def _similarity(recognizer: Recognizer, walks: Sequence[Array]) -> list[Array]:
    """Each walk's mean over its samples."""
    scores = recognizer.similarity(joined(walks))
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    return [own.mean(axis=0) for own in np.split(scores, np.cumsum(list(map(len, walks)))[:-1])]


def learns_a_space(method: object) -> bool:
    """Whether it has a use for training people."""
    try:
        return isinstance(method, Method) and getattr(method.new_recognizer(), "learns_a_space", False)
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
