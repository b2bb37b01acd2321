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
from .external import Results, WalkSamples, no_scores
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
        self._extraction = extraction
        self._results = results
        self._cancel = cancel
        self._by_clip: dict[Clip, list[WalkSamples]] = {}
        self._seconds: list[float] = []

    def of(self, named: NamedClip) -> list[WalkSamples]:
        """Return the samples of each walk that `named` stands for."""
        clip = named.clip
        if clip not in self._by_clip:
            check_cancelled(self._cancel)
            if self._extraction and not self._results:
                self._by_clip[clip] = self._make(clip, self._extraction)
            else:
                self._by_clip[clip] = self._look_up(clip)
        return self._by_clip[clip][named.part]

    def of_longest_walk(self, named: NamedClip) -> Array | None:
        """Return the samples that a probe is scored by, or None if it has no walk."""
        walks = self.of(named)
        if not walks:
            return None
        return max(walks, key=lambda walk: walk.span.end - walk.span.start).samples

    @property
    def seconds(self) -> float:
        """The time to make one walk's samples. A median leaves out the loading of a network."""
        return median(self._seconds) if self._seconds else 0.0

    def _make(self, clip: Clip, extraction: Extraction) -> list[WalkSamples]:
        made = []
        for walk in extraction.walks(clip):
            # The walk keeps its silhouettes, so only the first template would be charged for them.
            _ = walk.silhouettes
            began = perf_counter()
            made.append(WalkSamples(Span(walk.start, walk.end), self.template(walk)))
            self._seconds.append(perf_counter() - began)
        return made

    def _look_up(self, clip: Clip) -> list[WalkSamples]:
        for results in self._results:
            if clip in results.contents:
                return results.walks(clip)
        # The clip is from another source, so it has to be found by its path.
        return self._results[0].walks(clip)


class MethodScorer:
    """Fits a method on each gallery, scores the probes, and times both.

    Args:
        training: Clips of other people, from whom the method learns its space if it has one.
    """

    def __init__(self, method: Method, samples: Samples, training: Sequence[NamedClip]) -> None:
        self.method = method
        self.name = method.name
        self.samples = samples
        self._fit_seconds: list[float] = []
        self._search_seconds: list[float] = []
        self._trained: Recognizer | None = None
        self._training_seconds = 0.0
        if learns_a_space(method):
            self._train([each for each in training if samples.of(each)])

    @property
    def fit_seconds(self) -> float | None:
        """The mean time to fit one gallery."""
        return fmean(self._fit_seconds) if self._fit_seconds else None

    @property
    def search_seconds(self) -> float | None:
        """The mean time to search for one probe."""
        return fmean(self._search_seconds) if self._search_seconds else None

    def scores(
        self,
        gallery: Sequence[NamedClip],
        people: Array,
        classes: Array,
        probes: Sequence[NamedClip],
    ) -> Iterator[Array | None]:
        """Yield each probe's score for each class, or None if it has no walk.

        Args:
            people: The number of each gallery clip's person.
            classes: The number of each gallery clip's class, which is what is ranked. A class
                without a walk scores minus infinity.
        """
        if not any(self.samples.of(each) for each in gallery):
            for probe in probes:
                yield no_scores(classes) if self.samples.of(probe) else None
            return

        recognizer = self._fit(gallery, people, classes)
        # Other people's code sees one probe at a time, so that it can't learn from the rest.
        at_once = _PROBES_AT_ONCE if self.method.recognizer.is_built_in else 1
        for start in range(0, len(probes), at_once):
            yield from self._score_batch(recognizer, classes, probes[start : start + at_once])

    def _score_batch(
        self, recognizer: Recognizer, classes: Array, probes: Sequence[NamedClip]
    ) -> Iterator[Array | None]:
        batch = [self.samples.of_longest_walk(probe) for probe in probes]
        walks = [samples for samples in batch if samples is not None]
        similarities = iter(_similarity(recognizer, walks) if walks else [])
        for samples in batch:
            if samples is None:
                yield None
                continue
            scores = no_scores(classes)
            scores[recognizer.classes_] = next(similarities)
            self._time_search(recognizer, samples)
            yield scores

    def _train(self, clips: Sequence[NamedClip]) -> None:
        if not clips:
            return
        X, clip_of_sample = self._stacked(clips)
        began = perf_counter()
        _, people = np.unique([each.name for each in clips], return_inverse=True)
        self._trained = self.method.fit(X, people[clip_of_sample])
        self._training_seconds = perf_counter() - began

    def _fit(self, gallery: Sequence[NamedClip], people: Array, classes: Array) -> Recognizer:
        X, clip_of_sample = self._stacked(gallery)
        sample_people = people[clip_of_sample]
        sample_classes = classes[clip_of_sample]
        has_a_space = learns_a_space(self.method)

        began = perf_counter()
        if self._trained:
            recognizer = copy.copy(self._trained)
            recognizer.enrol(X, sample_classes)  # type: ignore[attr-defined]
        elif has_a_space:
            # The space must tell people apart, even where it is clips that are ranked.
            recognizer = self.method.fit(X, sample_people)
            if (sample_people != sample_classes).any():
                recognizer.enrol(X, sample_classes)  # type: ignore[attr-defined]
        else:
            recognizer = self.method.fit(X, sample_classes)
        self._fit_seconds.append(perf_counter() - began + self._training_seconds)
        return recognizer

    def _time_search(self, recognizer: Recognizer, samples: Array) -> None:
        if len(self._search_seconds) < _TIMED_SEARCHES:
            began = perf_counter()
            _similarity(recognizer, [samples])
            self._search_seconds.append(perf_counter() - began + self.samples.seconds)

    def _stacked(self, clips: Sequence[NamedClip]) -> tuple[Array, Array]:
        """Return all the clips' samples, and the index of each sample's clip."""
        by_walk = []
        clip_of_sample = []
        for index, clip in enumerate(clips):
            for walk in self.samples.of(clip):
                by_walk.append(walk.samples)
                clip_of_sample += [index] * len(walk.samples)
        return joined_samples(by_walk), np.array(clip_of_sample)


def _similarity(recognizer: Recognizer, walks: Sequence[Array]) -> list[Array]:
    """Return each walk's scores, which are the mean of its samples' scores."""
    scores = recognizer.similarity(joined_samples(walks))
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    ends = np.cumsum([len(samples) for samples in walks])
    return [of_walk.mean(axis=0) for of_walk in np.split(scores, ends[:-1])]


def learns_a_space(method: object) -> bool:
    """Whether the method has a use for training people."""
    if not isinstance(method, Method):
        return False
    try:
        return getattr(method.new_recognizer(), "learns_a_space", False)
    except Exception:  # Fitting will fail too, and say why.
        return False


def joined_samples(walks: Sequence[Array]) -> Array:
    """Put several walks' samples into one array, or refuse them if their shapes differ."""
    shapes = {samples.shape[1:] for samples in walks}
    if len(shapes) > 1:
        raise GaitpipeError(
            f"The samples differ in shape, as {min(shapes)} and {max(shapes)} do. A template must "
            "give (samples, features) or (samples, rows, columns), and vary only in the first.",
            "bad_template",
        )
    return np.concatenate(walks)
