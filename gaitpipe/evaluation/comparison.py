"""Run methods under a protocol, on walks that are found once."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property
from statistics import fmean
from typing import TypeVar

import numpy as np

from ..batch import Runner
from ..enrolment.single import SECOND_PERSON
from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import Method
from ..models.recognizer import Array
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason
from ..stages.templates.template import Template
from .answers import Answers
from .entrants import Entrant
from .evaluation import Evaluation
from .extraction import Extraction, file_content
from .figures import Search, summarise
from .measurements import MethodResult, best_row
from .mistakes import worst_mistakes
from .outside import FeatureTable, Results, ScoreMatrix
from .plan import Layout
from .protocol import NamedClip, Span, shared_recordings
from .scoring import ReadyScores, Recognition, Walks, learns_a_space

Item = TypeVar("Item")

_MOST_SCORES = 5_000_000
"""Kept for one method. Of more, an even sample serves for the DET curve and the equal error rate."""


def compare(
    layout: Layout, entrants: Sequence[Entrant], runner: Runner, false_match_rate: float, *, every_score: bool
) -> Evaluation:
    """Measure each entrant. One that fails doesn't stop the others.

    Raises:
        GaitpipeError: A split has the same walk on both sides, or no method gives any figures.
    """
    with ExitStack() as stack:
        bench = _Bench(layout, entrants, runner, stack)
        stride = 1 if every_score else -(-bench.searches * len(bench.people) // _MOST_SCORES)
        results = [bench.measure(entrant, false_match_rate, stride) for entrant in entrants]
    if all(result.error for result in results):
        raise GaitpipeError(results[0].error)
    protocol, extraction = bench.protocol, bench.extraction
    evaluation = Evaluation(
        protocol=protocol.name,
        description=protocol.description,
        people=bench.people,
        clips=len(protocol.clips),
        false_match_rate=false_match_rate,
        methods=results,
        failures={str(clip.path): reason for clip, reason in bench.failures.items()},
        damage=extraction.damage if extraction else {},
        warnings=bench.warnings,
        shares_recordings=any(
            any(shared_recordings(split.probes, split.gallery, bench.contents)) for split in bench.enrolled
        ),
        training_people=len({each.name for each in protocol.training}),
        unchecked=extraction.unchecked if extraction else 0,
    )
    for condition, rows in evaluation.conditions.items():
        own = [each for each in best_row(rows).result.searches if each.probe.condition == condition]
        evaluation.mistakes[condition] = list(worst_mistakes(own, bench.people, extraction))
    return evaluation


class _Bench:
    """The splits and the walks, which every method shares."""

    def __init__(self, layout: Layout, entrants: Sequence[Entrant], runner: Runner, stack: ExitStack) -> None:
        self._runner, self._stack, protocol = runner, stack, layout.protocol
        learners = any(learns_a_space(each.method) for each in entrants)
        self.protocol = protocol = protocol if learners else replace(protocol, training=())
        self.warnings, self.extraction = list(layout.warnings), None
        clips = [*protocol.clips, *(each.clip for each in protocol.training)]
        for entrant in entrants:
            self.warnings += _gaps(entrant, protocol.clips)
        if not layout.results:
            contents = {clip: file_content(clip) for clip in self._steps(clips, "Checking")}
            protocol.check(contents)
            self.extraction = Extraction(clips, runner, short=layout.plan.short)
            named = [*protocol.named, *protocol.training]
            self.warnings += self.extraction.join_copies(named)
        sources: Sequence[Extraction | Results] = [self.extraction] if self.extraction else layout.results
        self.contents = dict(ChainMap(*(each.contents for each in sources)))
        failures = ChainMap(*(each.failures for each in sources))
        self.failures = {clip: failures[clip] for clip in clips if clip in failures}
        self._accompanied = {clip for each in sources for clip in each.accompanied}

        self.enrolled = {split: self._fit_to_enrol(split.gallery) for split in protocol.splits(self.contents)}
        self._training = self._fit_to_enrol(protocol.training)
        self.people = sorted({name for split in self.enrolled for name in split.people})
        # Methods that share a template mostly come together, so only the latest one's samples are kept.
        self._samples: tuple[Template, Walks] | None = None
        self.searches = sum(len(split.probes) for split in self.enrolled)

    def measure(self, entrant: Entrant, false_match_rate: float, stride: int) -> MethodResult:
        result = MethodResult(method=entrant.method.name, label=entrant.label, parameters=entrant.parameters)
        try:
            scorer = self._scorer(entrant)
            searches = list(self._steps(self._search(scorer, stride), entrant.label, self.searches))
            if self._can_identify(entrant) and isinstance(entrant.method, Method):
                answers, total = self._answers.of(entrant.method, false_match_rate), len(self._answers.probes)
                given = {k: v for each in self._steps(answers, "Naming", total) for k, v in each.items()}
                searches = [each.answered(*given[each.split, each.probe]) for each in searches]
            conditions = summarise(searches, self.people, false_match_rate=false_match_rate)
            self._check_measured(searches)
        except CancelledError:
            raise
        except GaitpipeError as error:
            return replace(result, error=error.reason)
        except Exception as error:  # Another package's method can raise anything.
            message = f"{result.method} failed ({type(error).__name__}: {error})."
            return replace(result, error=Reason("fit_failed", message))
        return replace(
            result,
            conditions=conditions,
            fit_seconds=fmean(scorer.fit_seconds) if scorer.fit_seconds else None,
            search_seconds=fmean(scorer.search_seconds) if scorer.search_seconds else None,
            trained=bool(self._training) and learns_a_space(entrant.method),
            parts=entrant.method.parts if isinstance(entrant.method, Method) else {},
            searches=searches,
        )

    def _scorer(self, entrant: Entrant) -> Recognition | ReadyScores:
        if isinstance(entrant.method, ScoreMatrix):
            return ReadyScores(entrant.method)
        template = entrant.method.template

        def walks(clip: Clip) -> list[tuple[Span, Array]]:
            check_cancelled(self._runner.cancel)
            if self.extraction and not entrant.results:
                return self.extraction.samples(clip, template)
            return _made_samples(clip, entrant.results)

        if not (self._samples and self._samples[0] == template):
            self._samples = template, cache(walks)
        return Recognition(entrant.method, self._samples[1], walks, self._training)

    def _search(self, scorer: Recognition | ReadyScores, stride: int) -> Iterator[Search]:
        columns, by_clip = {name: index for index, name in enumerate(self.people)}, self.protocol.rank_clips
        for split, gallery in self.enrolled.items():
            owners = np.array([columns[each.name] for each in gallery], int)
            rows = scorer.scores(gallery, owners, split.probes, by_clip=by_clip)
            for number, (probe, row) in enumerate(zip(split.probes, rows, strict=True)):
                column = columns[probe.name] if probe.name in split.people else None
                kept = slice(number % stride, None, stride)
                yield Search.of(probe, split, column, row, len(columns), owners if by_clip else None, kept)

    def _check_measured(self, searches: Sequence[Search]) -> None:
        if not any(each.enrolled and each.counts for each in searches):
            raise GaitpipeError("Every probe is in its gallery's view. Add more.", "nothing_to_measure")
        if self.failures and not any(np.isfinite(each.rival_score) or each.rank == 1 for each in searches):
            clip, reason = next(iter(self.failures.items()))
            raise GaitpipeError(f"One side has no walk at all. {clip.path}: {reason}", "nothing_to_measure")

    def _can_identify(self, entrant: Entrant) -> bool:
        """Identification needs walks, ranks people, and learns from nobody but those who are enrolled."""
        return not (entrant.results or self.protocol.rank_clips or self._training)

    @cached_property
    def _answers(self) -> Answers:
        assert self.extraction
        return Answers(self.enrolled, self.extraction, self._stack)

    def _fit_to_enrol(self, clips: Sequence[NamedClip]) -> list[NamedClip]:
        """Leave out what `enroll` would: two people at once, and a walk that is there already."""
        kept: dict[object, NamedClip] = {}
        for each in clips:
            if each.clip in self._accompanied:
                self.failures[each.clip] = SECOND_PERSON
            elif (first := kept.setdefault(each.content(self.contents), each)).name != each.name:
                message = f"it is the same clip as {first.clip.path}, which is enrolled as {first.name!r}"
                self.failures.setdefault(each.clip, Reason("enrolled_as_another", message))
        return list(kept.values())

    def _steps(self, items: Iterable[Item], label: str, total: int = 0) -> Iterator[Item]:
        """Pass on `items` with progress, unless the work is cancelled."""
        for item in self._runner.progress(
            items, label, len(items) if isinstance(items, Collection) else total
        ):
            check_cancelled(self._runner.cancel)
            yield item


def _made_samples(clip: Clip, results: Sequence[Results]) -> list[tuple[Span, Array]]:
    tables = [each for each in results if clip in each.contents] or results
    return next((own for each in tables if isinstance(each, FeatureTable) and (own := each.walks(clip))), [])


def _gaps(entrant: Entrant, clips: Sequence[Clip]) -> Iterator[Reason]:
    """Warn of the clips that outside results say nothing of."""
    results = entrant.results
    missing = [clip for clip in clips if results and not any(each.find(clip) for each in results)]
    if len(missing) == len(clips):
        theirs, ours = next(iter(results[0].contents)).relative, clips[0].relative
        raise GaitpipeError(
            f"{results[0].name} has none of the clips. It names them like {theirs}, not like {ours}.",
            "bad_results",
        )
    if missing:
        message = f"{results[0].name} lacks {len(missing):,} of the clips, such as {missing[0].path}"
        yield Reason("missing_clips", f"{message}. They count as clips without a walk.")
