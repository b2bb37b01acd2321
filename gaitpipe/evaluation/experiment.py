"""Run methods under a protocol, on walks that are found once."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from ..enrolment.clips import SECOND_PERSON
from ..errors import GaitpipeError
from ..identification.doubts import reason_for
from ..identification.evidence import Evidence
from ..identification.matcher import OpenSetMatcher
from ..methods import AUTO, Method
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason
from ..stages.walk import Walk
from .accuracy import NO_WALK, MethodResult, Search, best_row, summarise
from .compared_methods import Entrant
from .evaluation import Evaluation
from .external.results import Results, ScoreMatrix
from .extraction import Extraction, file_content
from .mistakes import worst_mistakes
from .protocol import NamedClip, Protocol, Split, shared_recordings
from .scoring import Recognition, Samples, learns_a_space
from .sources import Sources

Item = TypeVar("Item")

_MOST_SCORES = 5_000_000
"""Kept for one method. Of more, an even sample serves for the DET curve and the equal error rate."""


class Bench:
    """The splits and the walks, which every entrant shares. It refuses a split with a walk on both sides."""

    def __init__(
        self, protocol: Protocol, sources: Sources, entrants: Sequence[Entrant], short: bool
    ) -> None:
        self._protocol, self._sources, self._entrants = protocol, sources, entrants
        # Identification ranks people, and learns from nobody but those who are enrolled.
        self._asks_identification = not (protocol.rank_clips or protocol.training)
        if not any(learns_a_space(each.method) for each in entrants):
            protocol.training = ()
        self._warnings = [
            *sources.warnings,
            *(gap for each in entrants for gap in each.gaps([*protocol.named])),
        ]
        clips, self._extraction = (
            [*protocol.named, *(each.clip for each in protocol.training)],
            None,
        )
        if not sources.results:
            protocol.check(
                {clip: file_content(clip) for clip in self._steps(clips, "Checking", len(clips))}
            )
            self._extraction = Extraction(clips, sources.runner, short=short)
            self._warnings += self._extraction.join_copies(
                [*protocol.named.values(), *protocol.training]
            )
        known: Sequence[Extraction | Results] = (
            [self._extraction] if self._extraction else sources.results
        )
        self._contents = {
            clip: content for each in known for clip, content in each.contents.items()
        }
        self._failures = {
            c: each.failures[c] for each in known for c in clips if c in each.failures
        }
        self._accompanied = {clip for each in known for clip in each.accompanied}

        self._enrolled = {
            split: self._usable(split.gallery) for split in protocol.splits(self._contents)
        }
        self._training = self._usable(protocol.training)
        self._people = sorted({name for split in self._enrolled for name in split.people})
        self._searches = sum(len(split.probes) for split in self._enrolled)
        # Methods that share a template mostly come together, so only the latest one's samples are kept.
        self._samples: Samples | None = None

    @property
    def refined(self) -> set[bool | None]:
        return self._extraction.refined if self._extraction else set()

    def compare(self, false_match_rate: float, *, every_score: bool) -> Evaluation:
        """Measure each entrant. One that fails doesn't stop the others, unless all do."""
        stride = 1 if every_score else math.ceil(self._searches * len(self._people) / _MOST_SCORES)
        results = [self._measure(entrant, false_match_rate, stride) for entrant in self._entrants]
        if all(result.error for result in results):
            raise GaitpipeError(results[0].error)
        protocol, extraction = self._protocol, self._extraction
        shared = (
            shared_recordings(each.probes, each.gallery, self._contents) for each in self._enrolled
        )
        evaluation = Evaluation(
            protocol=protocol.name,
            description=protocol.description,
            people=self._people,
            clips=len(protocol.named),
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
            own = [
                each for each in best_row(rows).result.searches if each.probe.condition == condition
            ]
            evaluation.mistakes[condition] = worst_mistakes(own, self._people, extraction)
        return evaluation

    def _measure(self, entrant: Entrant, false_match_rate: float, stride: int) -> MethodResult:
        method = entrant.method
        result = MethodResult(method.name, entrant.label, method.parameters)
        try:
            scorer = (
                self._recognition(method, entrant.results) if isinstance(method, Method) else method
            )
            failed: dict[str, Reason] = {}
            searching = self._search(scorer, stride, failed)
            found = list(self._steps(searching, entrant.label, self._searches))
            # Figures of only some of a condition's galleries would compare with no other method's.
            searches = [search for search in found if search.probe.condition not in failed]
            if failed and not any(search.enrolled and search.counts for search in searches):
                raise GaitpipeError(next(iter(failed.values())))
            if isinstance(scorer, Recognition) and self._has_own_rule(entrant):
                self._answer(searches, scorer.samples, false_match_rate)
            self._check_measured(searches)
            result.conditions = summarise(searches, self._people, false_match_rate)
        except CancelledError:
            raise
        except Exception as error:  # Another package's method can raise anything.
            result.error = _failure(method.name, error)
        else:
            result.searches, result.left_out = searches, failed
            result.trained = bool(self._training) and learns_a_space(method)
            if isinstance(scorer, Recognition):
                result.parts = [part for part in scorer.method.parts.values() if part.is_built_in]
                result.fit_seconds, result.search_seconds = scorer.mean_seconds()
        return result

    def _has_own_rule(self, entrant: Entrant) -> bool:
        """Only the default method knows beforehand what a stranger would score."""
        return self._asks_identification and entrant.method.name == AUTO and not entrant.results

    def _recognition(self, method: Method, results: Sequence[Results]) -> Recognition:
        if not (self._samples and self._samples.template == method.template):
            cancel = self._sources.runner.cancel
            self._samples = Samples(method.template, self._extraction, results, cancel)
        return Recognition(method, self._samples, self._training)

    def _search(
        self, scorer: Recognition | ScoreMatrix, stride: int, failed: dict[str, Reason]
    ) -> Iterator[Search]:
        """Where the method fails on a gallery, its probes' conditions go into `failed`."""
        for split in self._enrolled:
            conditions = dict.fromkeys(probe.condition for probe in split.probes)
            if conditions.keys() <= failed.keys():
                continue
            try:
                yield from self._search_split(scorer, split, stride)
            except CancelledError:
                raise
            except Exception as error:
                name = scorer.method.name if isinstance(scorer, Recognition) else scorer.name
                for condition in conditions:
                    failed.setdefault(condition, _failure(name, error))

    def _search_split(
        self,
        scorer: Recognition | ScoreMatrix,
        split: Split,
        stride: int,
    ) -> Iterator[Search]:
        numbers = {name: index for index, name in enumerate(self._people)}
        gallery, by_clip = self._enrolled[split], self._protocol.rank_clips
        people = np.array([numbers[each.name] for each in gallery], int)
        classes = np.arange(len(gallery)) if by_clip else people
        rows = scorer.scores(gallery, people, classes, split.probes)
        for number, (probe, row) in enumerate(zip(split.probes, rows, strict=True)):
            kept = slice(number % stride, None, stride)
            yield Search(probe, split, numbers, row, people if by_clip else None, kept)

    def _answer(
        self, searches: Sequence[Search], samples: Samples, false_match_rate: float
    ) -> None:
        """Note what the default method answers by gait alone, by the rule that it sets beforehand."""
        assert self._extraction
        matchers: dict[Split, OpenSetMatcher] = {}
        for split, gallery in self._enrolled.items():
            walks = [
                (each.name, walk) for each in gallery for walk in self._described(each, samples)
            ]
            if walks:
                matchers[split] = OpenSetMatcher(walks, false_match_rate)
        # Each probe goes to all its galleries at once, so that its clip is unpacked only once.
        by_probe = defaultdict(list)
        for search in searches:
            by_probe[search.probe].append(search)
        for probe in self._steps(by_probe, "Naming", len(by_probe)):
            walk, longest = self._extraction.longest_walk(probe), samples.longest(probe)
            for search in by_probe[probe]:
                if walk is None or longest is None:
                    search.reason = NO_WALK
                elif search.split not in matchers:
                    search.reason = Reason("empty_gallery", "no enrolled clip has a usable walk")
                else:
                    description = Evidence(longest[0], walk.quality)
                    _decide(search, matchers[search.split], walk, description)

    def _described(self, named: NamedClip, samples: Samples) -> list[Evidence]:
        assert self._extraction
        qualities = self._extraction.qualities[named.clip][named.part]
        walks = zip(samples.of(named), qualities, strict=True)
        return [Evidence(own[0], quality) for (_, own), quality in walks]

    def _check_measured(self, searches: Sequence[Search]) -> None:
        if not any(each.enrolled and each.counts for each in searches):
            raise GaitpipeError(
                "Every probe is in its gallery's view. Add more.", "nothing_to_measure"
            )
        if self._failures and not any(
            np.isfinite(each.rival_score) or each.rank == 1 for each in searches
        ):
            clip, reason = next(iter(self._failures.items()))
            raise GaitpipeError(
                f"One side has no walk at all. {clip.path}: {reason}", "nothing_to_measure"
            )

    def _usable(self, clips: Sequence[NamedClip]) -> list[NamedClip]:
        """Leave out what `enroll` would: two people at once, and a walk that is there already."""
        kept: dict[object, NamedClip] = {}
        for each in clips:
            if each.clip in self._accompanied:
                self._failures[each.clip] = SECOND_PERSON
            elif (first := kept.setdefault(each.content(self._contents), each)).name != each.name:
                message = (
                    f"it is the same clip as {first.clip.path}, which is enrolled as {first.name!r}"
                )
                self._failures.setdefault(each.clip, Reason("enrolled_as_another", message))
        return list(kept.values())

    def _steps(self, items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
        """Pass on `items` with progress, unless the work is cancelled."""
        for item in self._sources.runner.progress(items, label, total):
            check_cancelled(self._sources.runner.cancel)
            yield item


def _decide(search: Search, matcher: OpenSetMatcher, walk: Walk, description: Evidence) -> None:
    verdict = matcher.decide([description])
    if verdict.doubt:
        search.reason = reason_for(verdict.doubt, walk, description, claimed=False)
    else:
        search.answer = matcher.subjects[verdict.subject]


def _failure(method: str, error: Exception) -> Reason:
    if isinstance(error, GaitpipeError):
        return error.reason
    return Reason("fit_failed", f"{method} failed ({type(error).__name__}: {error}).")
