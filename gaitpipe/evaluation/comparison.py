"""Run methods under a protocol. Each is fitted on a split's gallery alone, and sees one probe at a time."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from ..batch import read_clips
from ..enrolment.single import enroll
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..identification.enrolled import Enrolled
from ..inputs import Clip
from ..methods import Method
from ..pipeline import Pipeline
from ..progress import Progress, silent
from ..stages.arrays import Floats
from ..stages.walk import Walk
from .extraction import Extraction, file_digest
from .figures import Figures, Search, summarise
from .protocol import Probe, Protocol, Split


@dataclass(frozen=True)
class MethodResult:
    method: str
    conditions: Sequence[Figures] = ()
    fit_seconds: float | None = None
    """For one gallery whose templates are made, on average."""
    search_seconds: float | None = None
    """To make one probe's template and score it, on average."""
    error: str | None = None
    """Why there are no figures."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    protocol: str
    description: str
    people: list[str]
    """Everyone in a gallery, in the order of a confusion matrix."""
    clips: int
    false_match_rate: float
    methods: list[MethodResult]
    failures: dict[str, str]
    """The clips that gave no walk or couldn't be enrolled, and why."""
    damage: dict[str, str]

    def records(self) -> list[dict[str, object]]:
        """Plain values for JSON: one record for each method and condition, or for a method that failed."""
        return [
            {"protocol": self.protocol, "method": result.method}
            | figures
            | {
                "people": len(self.people),
                "false_match_rate": self.false_match_rate,
                "fit_seconds": result.fit_seconds,
                "search_seconds": result.search_seconds,
                "error": result.error,
            }
            for result in self.methods
            for figures in [each.record() for each in result.conditions] or [Figures.blank_record()]
        ]


def compare(
    protocol: Protocol,
    methods: Sequence[Method],
    pipeline: Pipeline,
    *,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Find the walks once, and measure each method on them. One that fails doesn't stop the others.

    Raises:
        GaitpipeError: A split has the same clip on both sides, or no method gives any figures.
    """
    if not 0 < false_match_rate < 1:
        raise GaitpipeError(f"The false match rate must be between 0 and 1, not {false_match_rate}.")
    if not methods:
        raise GaitpipeError("Name at least one method to evaluate.")
    clips = protocol.clips
    digests = {clip: file_digest(clip) for clip in progress(clips, "Checking", len(clips))}
    protocol.splits(digests)  # Refuses a copied clip before the long work.
    outcomes = zip(clips, read_clips(clips, pipeline, jobs=jobs, scheduler=scheduler), strict=True)
    extraction = Extraction(progress(outcomes, "Finding walks", len(clips)))
    splits = protocol.splits(digests | extraction.digests)

    with ExitStack() as stack:
        bench = _Bench(splits, [stack.enter_context(Gallery.in_memory()) for _ in splits], extraction)
        refused = bench.enroll(progress)
        results = [bench.measure(method, false_match_rate, progress) for method in methods]
    if all(result.error for result in results):
        raise GaitpipeError(results[0].error)
    return Evaluation(
        protocol=protocol.name,
        description=protocol.description,
        people=bench.people,
        clips=len(clips),
        false_match_rate=false_match_rate,
        methods=results,
        failures=extraction.failures | refused,
        damage=extraction.damage,
    )


class _Bench:
    """The splits, each with a gallery that every method shares."""

    def __init__(self, splits: Sequence[Split], galleries: Sequence[Gallery], extraction: Extraction) -> None:
        self._splits, self._galleries, self._extraction = splits, galleries, extraction
        self.people = sorted({each.name for split in splits for each in split.gallery})

    def enroll(self, progress: Progress) -> dict[str, str]:
        """Fill the galleries, and return the reason for each clip that is refused."""
        work = [
            (gallery, each)
            for split, gallery in zip(self._splits, self._galleries, strict=True)
            for each in split.gallery
        ]
        enrolments = [
            enroll(gallery, each.name, self._extraction.outcome(each.clip))
            for gallery, each in progress(work, "Enrolling", len(work))
        ]
        if not any(done.added for done in enrolments):
            first = enrolments[0]
            raise GaitpipeError(f"No gallery clip has a walk to enrol. {first.source}: {first.reason}")
        return {done.source: done.reason for done in enrolments if done.reason}

    def measure(self, method: Method, false_match_rate: float, progress: Progress) -> MethodResult:
        try:
            fits = [_Fit(gallery, method, self.people) for gallery in self._galleries]
            searches = self._search(fits, method.name, progress)
        except GaitpipeError as error:
            return MethodResult(method.name, error=str(error))
        except Exception as error:  # Another package's method can raise anything.
            return MethodResult(method.name, error=f"{method.name} failed ({type(error).__name__}: {error}).")
        conditions = summarise(searches, self.people, false_match_rate=false_match_rate)
        if not conditions:
            return MethodResult(method.name, error="Every probe is in its gallery's view. Add other views.")
        search_times = [seconds for fit in fits for seconds in fit.search_seconds]
        return MethodResult(
            method.name,
            conditions,
            fit_seconds=float(np.mean([fit.seconds for fit in fits])),
            search_seconds=float(np.mean(search_times)) if search_times else None,
        )

    def _search(self, fits: Sequence["_Fit"], label: str, progress: Progress) -> list[Search]:
        # Each clip is unpacked once, however many galleries it is searched for in.
        work: dict[Clip, list[tuple[Probe, Split, _Fit, bool]]] = {}
        for split, fit in zip(self._splits, fits, strict=True):
            enrolled = {each.name for each in split.gallery}
            for probe in split.probes:
                work.setdefault(probe.clip, []).append((probe, split, fit, probe.name in enrolled))
        searches = []
        for clip, uses in progress(work.items(), label, len(work)):
            walk = self._extraction.longest_walk(clip)
            for probe, split, fit, is_enrolled in uses:
                searches.append(Search(probe, split.view, is_enrolled, walk is not None, fit.scores(walk)))
        return searches


class _Fit:
    """A method fitted on one gallery, and a stopwatch."""

    def __init__(self, gallery: Gallery, method: Method, people: Sequence[str]) -> None:
        # Imports and templates are shared between methods, so the first to need them mustn't pay for them.
        method.recognizer.load()
        self._template, enrolled = method.template, Enrolled.of(gallery, method)
        began = perf_counter()
        # An `Identifier` would fit several more times, for a threshold that no figure uses.
        self._fitted = enrolled.fit() if enrolled.walks else None
        self.seconds = perf_counter() - began
        self.search_seconds: list[float] = []
        column = {name: index for index, name in enumerate(people)}
        self._columns = [column[name] for name in enrolled.subjects()]
        self._people = len(people)

    def scores(self, walk: Walk | None) -> Floats:
        scores = np.full(self._people, -np.inf)
        if walk is not None and self._fitted is not None:
            _ = walk.silhouettes  # Made once for all methods, so not timed.
            began = perf_counter()
            scores[self._columns] = self._fitted.scores(self._template(walk))
            self.search_seconds.append(perf_counter() - began)
        return np.where(np.isfinite(scores), scores, -np.inf)
