"""Score a split's probes against its gallery. Nothing is fitted on a probe."""

import copy
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter

import numpy as np

from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import Method
from ..models.recognizer import Array, Recognizer
from .outside import ScoreMatrix
from .protocol import NamedClip, Probe, Span

Walks = Callable[[Clip], Sequence[tuple[Span, Array]]]
"""Gives the samples of each of a clip's walks."""

_PROBES_AT_ONCE = 128
_TIMED_SEARCHES = 20
"""Timing a search means doing it twice, and more would hardly steady the mean."""


class Recognition:
    """A method's scores, and a stopwatch. `training` holds other people, from whom it learns if it can."""

    def __init__(self, method: Method, walks: Walks, uncached: Walks, training: Sequence[NamedClip]) -> None:
        self._method, self._walks, self._uncached = method, walks, uncached
        self.fit_seconds: list[float] = []
        self.search_seconds: list[float] = []
        self._trained = None
        self._training_seconds = 0.0
        if learns_a_space(method) and (known := [each for each in training if self._samples(each)]):
            X, y = self._stacked(known, np.unique([each.name for each in known], return_inverse=True)[1])
            began = perf_counter()
            self._trained = method.fit(X, y)
            self._training_seconds = perf_counter() - began

    def scores(
        self, gallery: Sequence[NamedClip], people: Array, probes: Sequence[Probe], *, by_clip: bool
    ) -> Iterator[Array | None]:
        """Yield each probe's scores, or None if it has no walk.

        `people` numbers the person of each gallery clip. There is a score for each number up to the
        highest, or if `by_clip`, for each clip. It is minus infinity for those without a walk.
        """
        classes = np.arange(len(gallery)) if by_clip else people
        known = [index for index, each in enumerate(gallery) if self._samples(each)]
        clips = [gallery[index] for index in known]
        recognizer = self._fit(clips, people[known], classes[known]) if known else None
        # Other people's code sees one probe at a time, so that it can't learn from the rest.
        step = _PROBES_AT_ONCE if self._method.recognizer.is_built_in else 1
        for first in range(0, len(probes), step):
            batch = [self._longest(probe) for probe in probes[first : first + step]]
            rows = iter(self._similarity(recognizer, [each for each in batch if each is not None]))
            for probe, samples in zip(probes[first : first + step], batch, strict=True):
                scores = None if samples is None else np.full(classes.max(initial=-1) + 1, -np.inf)
                if recognizer and scores is not None:
                    scores[recognizer.classes_] = next(rows)
                    self._time(recognizer, probe)
                yield scores

    def _fit(self, gallery: Sequence[NamedClip], people: Array, classes: Array) -> Recognizer:
        (X, y), (_, labels) = self._stacked(gallery, people), self._stacked(gallery, classes)
        enrols, began = learns_a_space(self._method), perf_counter()
        recognizer = copy.copy(self._trained) or self._method.fit(X, y if enrols else labels)
        if enrols and (self._trained or (y != labels).any()):
            recognizer.enrol(X, labels)  # type: ignore[attr-defined]
        self.fit_seconds.append(perf_counter() - began + self._training_seconds)
        return recognizer

    def _similarity(self, recognizer: Recognizer | None, walks: Sequence[Array]) -> list[Array]:
        """Each walk's mean over its samples."""
        if not (recognizer and walks):
            return []
        scores = recognizer.similarity(joined(walks))
        if not np.isfinite(scores).all():
            raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
        return [own.mean(axis=0) for own in np.split(scores, np.cumsum(list(map(len, walks)))[:-1])]

    def _time(self, recognizer: Recognizer, probe: Probe) -> None:
        if len(self.search_seconds) < _TIMED_SEARCHES:
            began = perf_counter()
            self._similarity(recognizer, [samples for _, samples in self._uncached(probe.clip)])
            self.search_seconds.append((perf_counter() - began) / len(self._walks(probe.clip)))

    def _samples(self, named: NamedClip) -> list[Array]:
        return [samples for _, samples in self._walks(named.clip)[named.part]]

    def _stacked(self, clips: Sequence[NamedClip], labels: Array) -> tuple[Array, Array]:
        walks = [self._samples(each) for each in clips]
        counts = [sum(map(len, own)) for own in walks]
        return joined([samples for own in walks for samples in own]), np.repeat(labels, counts)

    def _longest(self, probe: Probe) -> Array | None:
        own = self._walks(probe.clip)[probe.part]
        return max(own, key=lambda walk: walk[0].end - walk[0].start)[1] if own else None


class ReadyScores:
    """The same from a matrix. A person's score is the best of their clips'."""

    fit_seconds = search_seconds = ()

    def __init__(self, matrix: ScoreMatrix) -> None:
        self._matrix = matrix

    def scores(
        self, gallery: Sequence[NamedClip], people: Array, probes: Sequence[Probe], *, by_clip: bool
    ) -> Iterator[Array | None]:
        matrix, classes = self._matrix, np.arange(len(gallery)) if by_clip else people
        columns = [matrix.index(each.clip, matrix.gallery) for each in gallery]
        known = np.array([column is not None for column in columns], bool)
        present = np.array([column for column in columns if column is not None], int)
        for probe in probes:
            # A matrix knows whole clips, so one pass of a clip would only meet itself.
            if probe.walk is not None or (row := matrix.index(probe.clip, matrix.probes)) is None:
                yield None
                continue
            scores = np.full(classes.max(initial=-1) + 1, -np.inf)
            np.maximum.at(scores, classes[known], matrix.row(row, present).astype(np.float64))
            yield scores


def learns_a_space(method: Method | ScoreMatrix) -> bool:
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
