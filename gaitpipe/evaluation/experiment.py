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
from ..inputs import Clip
from ..methods import AUTO, Method
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason
from ..stages.walk import Walk
from .accuracy import summarise
from .compared_methods import ComparedMethod
from .evaluation import Evaluation
from .external import Results, ScoreMatrix
from .extraction import Extraction, file_content
from .method_results import MethodResult, best_row
from .mistakes import worst_mistakes
from .protocol import Content, NamedClip, Protocol, Split, shared_recordings
from .scoring import MethodScorer, Samples, learns_a_space
from .search import NO_WALK, Search
from .sources import Sources

Item = TypeVar("Item")
Scorer = MethodScorer | ScoreMatrix

_MOST_SCORES = 5_000_000
"""The most scores that are kept of one method. Beyond it, the DET curve and the equal error rate
are measured on an evenly spread share of them."""
_EMPTY_GALLERY = Reason("empty_gallery", "no enrolled clip has a usable walk")


class Experiment:
    """Holds the splits and the walks that all the methods share, and measures each on them.

    Making one reads the clips, and refuses a split that has a walk on both sides.

    Args:
        short: Whether masks in which no walk is found are taken as one all the same.
    """

    def __init__(
        self, protocol: Protocol, sources: Sources, methods: Sequence[ComparedMethod], short: bool
    ) -> None:
        self._protocol = protocol
        self._runner = sources.runner
        self._methods = methods
        # Identification ranks people, and learns from nobody but those who are enrolled.
        self._is_like_identification = not (protocol.rank_clips or protocol.training)
        if not any(learns_a_space(each.method) for each in methods):
            protocol.training = ()

        self._warnings = list(sources.warnings)
        for method in methods:
            self._warnings += method.check_results(list(protocol.named))

        self._contents: dict[Clip, Content] = {}
        self._failures: dict[Clip, Reason] = {}
        self._accompanied: set[Clip] = set()
        self._extraction: Extraction | None = None
        clips = [*protocol.named, *(each.clip for each in protocol.training)]
        if sources.results:
            for results in sources.results:
                self._learn_about(clips, results)
        else:
            self._extraction = self._find_walks(clips, short)
            self._learn_about(clips, self._extraction)

        splits = protocol.splits(self._contents)
        self._galleries = {split: self._enrollable(split.gallery) for split in splits}
        self._training = self._enrollable(protocol.training)
        self._people = sorted({name for split in splits for name in split.people})
        self._search_count = sum(len(split.probes) for split in splits)
        # Methods that share a template mostly come together, so only the latest samples are kept.
        self._samples: Samples | None = None

    @property
    def refined(self) -> set[bool | None]:
        """The kinds of masks that the walks have."""
        return self._extraction.refined if self._extraction else set()

    def run(self, false_match_rate: float, *, every_score: bool) -> Evaluation:
        """Measure each method. One that fails doesn't stop the others, unless all do."""
        score_count = self._search_count * len(self._people)
        stride = 1 if every_score else math.ceil(score_count / _MOST_SCORES)
        results = [self._measure(method, false_match_rate, stride) for method in self._methods]
        if all(result.error for result in results):
            raise GaitpipeError(results[0].error)

        extraction = self._extraction
        evaluation = Evaluation(
            protocol=self._protocol.name,
            description=self._protocol.description,
            people=self._people,
            clips=len(self._protocol.named),
            false_match_rate=false_match_rate,
            methods=results,
            failures={str(clip.path): reason for clip, reason in self._failures.items()},
            damage=extraction.damage if extraction else {},
            warnings=self._warnings,
            shares_recordings=any(self._shares_a_recording(split) for split in self._galleries),
            training_people=len({each.name for each in self._protocol.training}),
            unchecked=extraction.unchecked if extraction else 0,
        )
        for condition, rows in evaluation.conditions.items():
            best = best_row(rows).result
            searches = [each for each in best.searches if each.probe.condition == condition]
            evaluation.mistakes[condition] = worst_mistakes(searches, self._people, extraction)
        return evaluation

    def _find_walks(self, clips: Sequence[Clip], short: bool) -> Extraction:
        # Hashing the files is quick, and shows a clip on both sides before any is read.
        checking = self._with_progress(clips, "Checking", len(clips))
        self._protocol.check({clip: file_content(clip) for clip in checking})

        extraction = Extraction(clips, self._runner, short=short)
        named = [*self._protocol.named.values(), *self._protocol.training]
        self._warnings += extraction.join_copies(named)
        return extraction

    def _learn_about(self, clips: Sequence[Clip], source: Extraction | Results) -> None:
        """Note what each clip holds, and which can't be used."""
        self._contents |= source.contents
        self._accompanied |= source.accompanied
        for clip in clips:
            if clip in source.failures:
                self._failures[clip] = source.failures[clip]

    def _enrollable(self, clips: Sequence[NamedClip]) -> list[NamedClip]:
        """Leave out what `enroll` would: two people at once, and a walk that is there already."""
        kept: dict[Content, NamedClip] = {}
        for named in clips:
            if named.clip in self._accompanied:
                self._failures[named.clip] = SECOND_PERSON
                continue
            first = kept.setdefault(named.content(self._contents), named)
            if first.name != named.name:
                message = (
                    f"it is the same clip as {first.clip.path}, which is enrolled as {first.name!r}"
                )
                self._failures.setdefault(named.clip, Reason("enrolled_as_another", message))
        return list(kept.values())

    def _shares_a_recording(self, split: Split) -> bool:
        return any(shared_recordings(split.probes, split.gallery, self._contents))

    def _measure(
        self, compared: ComparedMethod, false_match_rate: float, stride: int
    ) -> MethodResult:
        """Run one method. Of each search's scores, one in every `stride` is kept."""
        method = compared.method
        result = MethodResult(method.name, compared.label, method.parameters)
        try:
            scorer = self._scorer(compared)
            searches, left_out = self._search(scorer, compared.label, stride)
            if isinstance(scorer, MethodScorer) and self._has_own_rule(compared):
                self._answer_by_own_rule(searches, scorer.samples, false_match_rate)
            self._check_measured(searches)
            result.conditions = summarise(searches, self._people, false_match_rate)
        except CancelledError:
            raise
        except Exception as error:  # Another package's method can raise anything.
            result.error = _failure(method.name, error)
            return result

        result.searches = searches
        result.left_out = left_out
        result.trained = bool(self._training) and learns_a_space(method)
        if isinstance(scorer, MethodScorer):
            result.parts = [part for part in scorer.method.parts.values() if part.is_built_in]
            result.fit_seconds = scorer.fit_seconds
            result.search_seconds = scorer.search_seconds
        return result

    def _scorer(self, compared: ComparedMethod) -> Scorer:
        method = compared.method
        if not isinstance(method, Method):
            return method
        if self._samples is None or self._samples.template != method.template:
            self._samples = Samples(
                method.template, self._extraction, compared.results, self._runner.cancel
            )
        return MethodScorer(method, self._samples, self._training)

    def _search(
        self, scorer: Scorer, label: str, stride: int
    ) -> tuple[list[Search], dict[str, Reason]]:
        """Return the searches, and the conditions that are left out because the method failed."""
        failed: dict[str, Reason] = {}
        searching = self._search_splits(scorer, stride, failed)
        found = list(self._with_progress(searching, label, self._search_count))
        # Figures of only some of a condition's galleries would compare with no other method's.
        searches = [search for search in found if search.probe.condition not in failed]
        if failed and not any(search.is_mated for search in searches):
            first_reason = next(iter(failed.values()))
            raise GaitpipeError(first_reason)
        return searches, failed

    def _search_splits(
        self, scorer: Scorer, stride: int, failed: dict[str, Reason]
    ) -> Iterator[Search]:
        """Yield every search. If the method fails on a split, its conditions go into `failed`."""
        for split in self._galleries:
            conditions = dict.fromkeys(probe.condition for probe in split.probes)
            if all(condition in failed for condition in conditions):
                continue
            try:
                yield from self._search_split(scorer, split, stride)
            except CancelledError:
                raise
            except Exception as error:  # Another package's method can raise anything.
                for condition in conditions:
                    failed.setdefault(condition, _failure(scorer.name, error))

    def _search_split(self, scorer: Scorer, split: Split, stride: int) -> Iterator[Search]:
        numbers = {name: number for number, name in enumerate(self._people)}
        gallery = self._galleries[split]
        people = np.array([numbers[each.name] for each in gallery], int)
        # The classes are what is ranked: the gallery's clips, or its people.
        ranks_clips = self._protocol.rank_clips
        classes = np.arange(len(gallery)) if ranks_clips else people
        owners = people if ranks_clips else None

        all_scores = scorer.scores(gallery, people, classes, split.probes)
        for index, (probe, scores) in enumerate(zip(split.probes, all_scores, strict=True)):
            kept = slice(index % stride, None, stride)
            yield Search(probe, split, numbers, scores, owners, kept)

    def _has_own_rule(self, compared: ComparedMethod) -> bool:
        """Only the default method knows beforehand what a stranger would score."""
        is_default = compared.method.name == AUTO and not compared.results
        return is_default and self._is_like_identification

    def _answer_by_own_rule(
        self, searches: Sequence[Search], samples: Samples, false_match_rate: float
    ) -> None:
        """Note the name that the default method gives each probe, by gait alone."""
        assert self._extraction
        matchers: dict[Split, OpenSetMatcher] = {}
        for split, gallery in self._galleries.items():
            enrolled = list(_enrolled_evidence(gallery, samples, self._extraction))
            if enrolled:
                matchers[split] = OpenSetMatcher(enrolled, false_match_rate)

        # Each probe goes to all its galleries at once, so that its clip is unpacked only once.
        by_probe = defaultdict(list)
        for search in searches:
            by_probe[search.probe].append(search)
        for probe in self._with_progress(by_probe, "Naming", len(by_probe)):
            walk = self._extraction.longest_walk(probe)
            embeddings = samples.of_longest_walk(probe)
            for search in by_probe[probe]:
                if walk is None or embeddings is None:
                    search.reason = NO_WALK
                elif search.split not in matchers:
                    search.reason = _EMPTY_GALLERY
                else:
                    evidence = Evidence(embeddings[0], walk.quality)
                    _decide(search, matchers[search.split], walk, evidence)

    def _check_measured(self, searches: Sequence[Search]) -> None:
        if not any(search.is_mated for search in searches):
            message = "Every probe is in its gallery's view. Add more."
            raise GaitpipeError(message, "nothing_to_measure")
        has_scores = any(np.isfinite(each.rival_score) or each.rank == 1 for each in searches)
        if self._failures and not has_scores:
            clip, reason = next(iter(self._failures.items()))
            message = f"One side has no walk at all. {clip.path}: {reason}"
            raise GaitpipeError(message, "nothing_to_measure")

    def _with_progress(self, items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
        """Yield `items` and report progress, until the work is cancelled."""
        for item in self._runner.progress(items, label, total):
            check_cancelled(self._runner.cancel)
            yield item


def _enrolled_evidence(
    gallery: Sequence[NamedClip], samples: Samples, extraction: Extraction
) -> Iterator[tuple[str, Evidence]]:
    """Yield each walk's person and evidence. The default template has one sample, the embedding."""
    for named in gallery:
        qualities = extraction.qualities[named.clip][named.part]
        for walk, quality in zip(samples.of(named), qualities, strict=True):
            yield named.name, Evidence(walk.samples[0], quality)


def _decide(search: Search, matcher: OpenSetMatcher, walk: Walk, evidence: Evidence) -> None:
    verdict = matcher.decide([evidence])
    if verdict.doubt:
        search.reason = reason_for(verdict.doubt, walk, evidence, claimed=False)
    else:
        search.answer = matcher.subjects[verdict.subject]


def _failure(method: str, error: Exception) -> Reason:
    if isinstance(error, GaitpipeError):
        return error.reason
    return Reason("fit_failed", f"{method} failed ({type(error).__name__}: {error}).")
