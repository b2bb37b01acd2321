"""Run methods under a protocol, on walks that are found once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property
from statistics import fmean
from typing import TypeVar

import numpy as np

from ..batch import Runner
from ..enrolment.clips import SECOND_PERSON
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
from .outside import Results, ScoreMatrix
from .protocol import NamedClip, Protocol, Span, shared_recordings
from .scoring import ReadyScores, Recognition, Walks, learns_a_space
from .sources import Sources

Item = TypeVar("Item")

_MOST_SCORES = 5_000_000
"""Kept for one method. Of more, an even sample serves for the DET curve and the equal error rate."""


class Bench:
    """The splits and the walks, which every entrant shares. `stack` closes the galleries that it makes.

    Raises:
        GaitpipeError: A split has the same walk on both sides.
    """

    def __init__(
        self,
        protocol: Protocol,
        sources: Sources,
        entrants: Sequence[Entrant],
        runner: Runner,
        stack: ExitStack,
        *,
        short: bool,
    ) -> None:
        self._entrants, self._runner, self._stack = entrants, runner, stack
        # Identification ranks people, and learns from nobody but those who are enrolled.
        self._asks_identification = not (protocol.rank_clips or protocol.training)
        if not any(learns_a_space(each.method) for each in entrants):
            protocol = replace(protocol, training=())
        self._protocol, self._extraction = protocol, None
        self._warnings = [*sources.warnings, *(gap for each in entrants for gap in each.gaps(protocol.clips))]
        clips = [*protocol.clips, *(each.clip for each in protocol.training)]
        if not sources.results:
            protocol.check({clip: file_content(clip) for clip in self._steps(clips, "Checking", len(clips))})
            self._extraction = Extraction(clips, runner, short=short)
            self._warnings += self._extraction.join_copies([*protocol.named, *protocol.training])
        known: Sequence[Extraction | Results] = [self._extraction] if self._extraction else sources.results
        self._contents = {clip: content for each in known for clip, content in each.contents.items()}
        self._failures = {c: each.failures[c] for each in known for c in clips if c in each.failures}
        self._accompanied = {clip for each in known for clip in each.accompanied}

        self._enrolled = {split: self._usable(split.gallery) for split in protocol.splits(self._contents)}
        self._training = self._usable(protocol.training)
        self._people = sorted({name for split in self._enrolled for name in split.people})
        self._searches = sum(len(split.probes) for split in self._enrolled)
        # Methods that share a template mostly come together, so only the latest one's samples are kept.
        self._samples: tuple[Template, Walks] | None = None

    def compare(self, false_match_rate: float, *, every_score: bool) -> Evaluation:
        """Measure each entrant. One that fails doesn't stop the others, unless all do."""
        stride = 1 if every_score else math.ceil(self._searches * len(self._people) / _MOST_SCORES)
        results = [self._measure(entrant, false_match_rate, stride) for entrant in self._entrants]
        if all(result.error for result in results):
            raise GaitpipeError(results[0].error)
        protocol, extraction = self._protocol, self._extraction
        shared = (shared_recordings(each.probes, each.gallery, self._contents) for each in self._enrolled)
        evaluation = Evaluation(
            protocol=protocol.name,
            description=protocol.description,
            people=self._people,
            clips=len(protocol.clips),
            false_match_rate=false_match_rate,
            methods=results,
            failures={str(clip.path): reason for clip, reason in self._failures.items()},
            damage=extraction.damage if extraction else {},
            warnings=self._warnings,
            shares_recordings=any(map(any, shared)),
            training_people=len({each.name for each in protocol.training}),
            unchecked=extraction.unchecked if extraction else 0,
        )
        for condition, rows in evaluation.conditions.items():
            own = [each for each in best_row(rows).result.searches if each.probe.condition == condition]
            evaluation.mistakes[condition] = list(worst_mistakes(own, self._people, extraction))
        return evaluation

    def _measure(self, entrant: Entrant, false_match_rate: float, stride: int) -> MethodResult:
        method = entrant.method
        result = MethodResult(method=method.name, label=entrant.label, parameters=entrant.parameters)
        try:
            scorer = self._scorer(entrant)
            searches = list(self._steps(self._search(scorer, stride), entrant.label, self._searches))
            if self._asks_identification and isinstance(method, Method) and not entrant.results:
                answers, total = self._answers.of(method, false_match_rate), len(self._answers.probes)
                given = {k: v for each in self._steps(answers, "Naming", total) for k, v in each.items()}
                searches = [each.answered(*given[each.split, each.probe]) for each in searches]
            conditions = summarise(searches, self._people, false_match_rate=false_match_rate)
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
            trained=bool(self._training) and learns_a_space(method),
            parts=method.parts if isinstance(method, Method) else {},
            searches=searches,
        )

    def _scorer(self, entrant: Entrant) -> Recognition | ReadyScores:
        if isinstance(entrant.method, ScoreMatrix):
            return ReadyScores(entrant.method)
        template = entrant.method.template

        def walks(clip: Clip) -> list[tuple[Span, Array]]:
            check_cancelled(self._runner.cancel)
            if self._extraction and not entrant.results:
                return self._extraction.samples(clip, template)
            return entrant.samples(clip)

        if not (self._samples and self._samples[0] == template):
            self._samples = template, cache(walks)
        return Recognition(entrant.method, self._samples[1], walks, self._training)

    def _search(self, scorer: Recognition | ReadyScores, stride: int) -> Iterator[Search]:
        columns, by_clip = {name: index for index, name in enumerate(self._people)}, self._protocol.rank_clips
        for split, gallery in self._enrolled.items():
            owners = np.array([columns[each.name] for each in gallery], int)
            rows = scorer.scores(gallery, owners, split.probes, by_clip=by_clip)
            for number, (probe, row) in enumerate(zip(split.probes, rows, strict=True)):
                column = columns[probe.name] if probe.name in split.people else None
                kept = slice(number % stride, None, stride)
                yield Search.of(probe, split, column, row, len(columns), owners if by_clip else None, kept)

    def _check_measured(self, searches: Sequence[Search]) -> None:
        if not any(each.enrolled and each.counts for each in searches):
            raise GaitpipeError("Every probe is in its gallery's view. Add more.", "nothing_to_measure")
        if self._failures and not any(np.isfinite(each.rival_score) or each.rank == 1 for each in searches):
            clip, reason = next(iter(self._failures.items()))
            raise GaitpipeError(f"One side has no walk at all. {clip.path}: {reason}", "nothing_to_measure")

    @cached_property
    def _answers(self) -> Answers:
        assert self._extraction
        return Answers(self._enrolled, self._extraction, self._stack)

    def _usable(self, clips: Sequence[NamedClip]) -> list[NamedClip]:
        """Leave out what `enroll` would: two people at once, and a walk that is there already."""
        kept: dict[object, NamedClip] = {}
        for each in clips:
            if each.clip in self._accompanied:
                self._failures[each.clip] = SECOND_PERSON
            elif (first := kept.setdefault(each.content(self._contents), each)).name != each.name:
                message = f"it is the same clip as {first.clip.path}, which is enrolled as {first.name!r}"
                self._failures.setdefault(each.clip, Reason("enrolled_as_another", message))
        return list(kept.values())

    def _steps(self, items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
        """Pass on `items` with progress, unless the work is cancelled."""
        for item in self._runner.progress(items, label, total):
            check_cancelled(self._runner.cancel)
            yield item
