"""Run methods under a protocol. Each is fitted on a split's gallery alone, and sees one probe at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import TypeVar

import numpy as np

from ..batch import Runner
from ..enrolment.single import enroll
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import Identifier
from ..identification.enrolled import Enrolled
from ..methods import Method
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason
from ..stages.walk import Walk
from .evaluation import Evaluation
from .extraction import Extraction, file_content
from .figures import Search, summarise
from .measurements import MethodResult
from .protocol import Probe, Protocol, Split

Item = TypeVar("Item")

_TIMED_SEARCHES = 20
"""In each gallery. Timing a search means doing it twice, and more would hardly steady the mean."""
_NO_WALK = Reason("no_walk", "the clip has no usable walk")
_NOBODY_ENROLLED = Reason("no_gallery", "none of the gallery's clips has a usable walk")


def compare(
    protocol: Protocol, methods: Sequence[Method], runner: Runner, false_match_rate: float
) -> Evaluation:
    """Find the walks once, and measure each method on them. One that fails doesn't stop the others.

    Raises:
        GaitpipeError: A split has the same walk on both sides, or no method gives any figures.
    """
    clips = protocol.clips
    contents = {clip: file_content(clip) for clip in _steps(runner, clips, "Checking")}
    protocol.check(contents)
    extraction = Extraction(zip(clips, runner.read(clips, "Finding walks"), strict=True))
    contents |= extraction.contents
    splits = protocol.splits(contents)

    with ExitStack() as stack:
        galleries = [(split, stack.enter_context(Gallery.in_memory())) for split in splits]
        bench = _Bench(galleries, extraction, runner, false_match_rate)
        if protocol.source:
            bench.copy(protocol.source)
        refused = bench.enroll()
        results = [bench.measure(method) for method in methods]
    if all(result.error for result in results) and (error := results[0].error):
        raise GaitpipeError(error, error.code)
    return Evaluation(
        protocol=protocol.name,
        description=protocol.description,
        people=bench.people,
        clips=len(clips),
        false_match_rate=false_match_rate,
        methods=results,
        failures=extraction.failures | refused,
        damage=extraction.damage,
        shares_recordings=any(any(split.shared_recordings(contents)) for split in splits),
    )


class _Bench:
    """The splits, each with a gallery that every method shares."""

    def __init__(
        self,
        galleries: Sequence[tuple[Split, Gallery]],
        extraction: Extraction,
        runner: Runner,
        false_match_rate: float,
    ) -> None:
        self._galleries, self._extraction, self._runner = galleries, extraction, runner
        self._false_match_rate = false_match_rate
        self.people = sorted({name for split, _ in galleries for name in split.people})

    def copy(self, source: Gallery) -> None:
        """Work on copies of an existing gallery's walks, lest a sweep fill its file with templates."""
        work = [(gallery, entry) for split, gallery in self._galleries for entry in split.stored]
        for gallery, entry in _steps(self._runner, work, "Reading the gallery"):
            gallery.add(entry.name, source.walk(entry.id), camera=entry.camera)

    def enroll(self) -> dict[str, Reason]:
        """Add the splits' clips to their galleries, and return the reason for each clip that is refused."""
        work = [(gallery, each) for split, gallery in self._galleries for each in split.gallery]
        enrolments = [
            enroll(gallery, each.name, self._extraction.outcome(each))
            for gallery, each in _steps(self._runner, work, "Enrolling")
        ]
        if not any(gallery.people() for _, gallery in self._galleries):
            first = enrolments[0]
            raise GaitpipeError(
                f"No gallery clip has a walk to enrol. {first.source}: {first.reason}", "nothing_to_measure"
            )
        return {done.source: done.reason for done in enrolments if done.reason}

    def measure(self, method: Method) -> MethodResult:
        try:
            return self._measure(method)
        except CancelledError:
            raise
        except GaitpipeError as error:
            reason = Reason(error.code, str(error))
        except Exception as error:  # Another package's method can raise anything.
            reason = Reason("fit_failed", f"{method.name} failed ({type(error).__name__}: {error}).")
        return MethodResult(method=method.name, parameters=method.parameters, error=reason)

    def _measure(self, method: Method) -> MethodResult:
        fits = [
            _Fit(gallery, split, method, self.people, self._false_match_rate)
            for split, gallery in _steps(self._runner, self._galleries, f"Fitting {method.label}")
        ]
        # Each clip is unpacked once, however many galleries it is searched for in.
        work: defaultdict[Probe, list[_Fit]] = defaultdict(list)
        for fit in fits:
            for probe in fit.split.probes:
                work[probe].append(fit)
        searches: list[Search] = []
        for probe in _steps(self._runner, work, method.label):
            walk = self._extraction.longest_walk(probe)
            searches += (fit.search(probe, walk) for fit in work[probe])

        conditions = summarise(searches, self.people, false_match_rate=self._false_match_rate)
        if not conditions:
            raise GaitpipeError(
                "Every probe is in its gallery's view. Add other views.", "nothing_to_measure"
            )
        search_times = [seconds for fit in fits for seconds in fit.search_seconds]
        return MethodResult(
            method=method.name,
            parameters=method.parameters,
            conditions=conditions,
            fit_seconds=float(np.mean([fit.seconds for fit in fits])),
            search_seconds=float(np.mean(search_times)) if search_times else None,
            searches=searches,
        )


class _Fit:
    """A method made ready on one gallery, as identification does it, and a stopwatch.

    Papers compare the times of the bare method, so it is fitted once more, without imports, the gallery's
    templates or the threshold.
    """

    def __init__(
        self, gallery: Gallery, split: Split, method: Method, people: Sequence[str], false_match_rate: float
    ) -> None:
        self.split, self._enrolled, self._template = split, split.people, method.template
        self._columns = {name: index for index, name in enumerate(people)}
        self.seconds = 0.0
        self.search_seconds: list[float] = []
        self._identifier = None
        if gallery.people():
            self._identifier = Identifier(gallery, method, false_match_rate=false_match_rate)
            enrolled, began = Enrolled.of(gallery, method), perf_counter()
            self._bare = enrolled.fit()
            self.seconds = perf_counter() - began

    def search(self, probe: Probe, walk: Walk | None) -> Search:
        scores, answer = np.full(len(self._columns), -np.inf), None
        reason: Reason | None = _NO_WALK if walk is None else _NOBODY_ENROLLED
        if walk is not None and self._identifier is not None:
            result = self._identifier.identify(walk, top=len(scores))
            answer, reason = result.subject, result.reason
            for candidate in result.candidates:
                scores[self._columns[candidate.subject]] = candidate.score
            self._time(walk)
        return Search(
            probe, self.split.view, probe.name in self._enrolled, walk is not None, scores, answer, reason
        )

    def _time(self, walk: Walk) -> None:
        if len(self.search_seconds) < _TIMED_SEARCHES:
            began = perf_counter()
            self._bare.scores(self._template(walk))
            self.search_seconds.append(perf_counter() - began)


def _steps(runner: Runner, items: Collection[Item], label: str) -> Iterator[Item]:
    """Pass on `items` with progress, unless the work is cancelled."""
    for item in runner.progress(items, label, len(items)):
        check_cancelled(runner.cancel)
        yield item
