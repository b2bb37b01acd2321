"""Say whose each walk is, or whether it is one person's."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..batch import AnyPath, Inputs, Runner
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import DEFAULT_FALSE_MATCH_RATE, Identifier, Result
from ..identification.outliers import outliers
from ..inputs import Clip
from ..methods import AUTO, AnyMethod, resolve_method
from ..output.destinations import check_output_file, check_output_folder, check_suffix
from ..output.files import remove_abandoned_drafts
from ..pipeline import Outcome, Pipeline
from ..progress import Notice
from ..stages.decode import DecodedFrame
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.walk import Walk
from .galleries import damage_notice, mixed_masks_notice, open_gallery

if TYPE_CHECKING:
    from ..reports.identification import IdentificationPage

_NOT_ONE_PERSON = Reason(
    "many_people",
    "the recording seems to show several people, so its walks can't be pooled. Identify them one by one",
)


@dataclass(frozen=True)
class Answer:
    """A result, and the walk that it is about. A clip without any walk gets one answer."""

    clip: Clip
    walk: Walk | None
    result: Result


@dataclass(frozen=True, kw_only=True)
class Question:
    """What to ask of each walk."""

    name: str | None = None
    """Ask only whether it is this person's."""
    method: AnyMethod = AUTO
    top: int = 3
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    same_person: bool = False
    """Pool all the walks into one answer."""
    closed_set: bool = False
    """Take every walker to be enrolled."""


_WHO_IS_IT = Question()


def identify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    runner: Runner,
    question: Question = _WHO_IS_IT,
    *,
    report: Path | None = None,
    scenes: bool = False,
    annotate: Path | None = None,
) -> Iterator[Answer | Notice]:
    """Yield an answer for each walk.

    Args:
        report: Where to write a page of the answers, after the last.
        scenes: Show each walker in a frame of the video on that page.
        annotate: A folder for a copy of each video, with outlines and names.
    """
    method = resolve_method(question.method)
    _check_destinations(report, annotate, scenes=scenes)
    clips = runner.clips(inputs)
    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack, expected=question.name)
        identifier = Identifier(
            opened, method, false_match_rate=question.false_match_rate, closed_set=question.closed_set
        )
        page = _page(opened) if report else None
        refined = {entry.refined for entry in opened.entries()}
        read = zip(clips, stack.enter_context(closing(runner.read(clips, "Identifying"))), strict=True)
        for each in (_pooled if question.same_person else _separate)(read, identifier, question):
            yield from damage_notice(each.outcome.source, each.outcome.damage)
            refined |= {walk.refined for walk in each.outcome.walks}
            yield from each.answers
            if page:
                footage = (
                    _footage(each.clip, runner.pipeline.corrected(each.outcome))
                    if scenes and each.outcome.walks
                    else ()
                )
                page.add([(answer.walk, answer.result) for answer in each.answers], footage)
            if annotate and each.outcome.walks:
                yield from _annotate(each.clip, each.outcome, each.results, annotate, runner)
        yield from mixed_masks_notice(refined)
        if page and report:
            page.write(report)


class _Answered(NamedTuple):
    clip: Clip
    outcome: Outcome
    results: list[Result]
    """One for each of the outcome's walks, or one that says why it has none."""
    answers: list[Answer]
    """Those of the results that are new."""


def _separate(
    read: Iterable[tuple[Clip, Outcome]], identifier: Identifier, question: Question
) -> Iterator[_Answered]:
    for clip, outcome in read:
        results = identifier.results(outcome, top=question.top, name=question.name)
        answers = [Answer(clip, *pair) for pair in zip(outcome.walks or [None], results, strict=True)]
        yield _Answered(clip, outcome, results, answers)


def _pooled(
    read: Iterable[tuple[Clip, Outcome]], identifier: Identifier, question: Question
) -> Iterator[_Answered]:
    """Answer for each clip without a walk, and then once for all the walks of the others."""
    read = list(read)
    mixed = _of_several_people([outcome for _, outcome in read])
    usable = []
    for clip, outcome in read:
        if not mixed.isdisjoint(outcome.walks):
            outcome = replace(outcome, walks=(), reason=_NOT_ONE_PERSON)
        if outcome.walks:
            usable.append((clip, outcome))
        else:
            yield from _separate([(clip, outcome)], identifier, question)
    if not (walks := _distinct(walk for _, outcome in usable for walk in outcome.walks)):
        return
    result = (
        identifier.identify_pooled(walks, top=question.top)
        if question.name is None
        else identifier.verify_pooled(walks, question.name)
    )
    for number, (clip, outcome) in enumerate(usable):
        answers = [] if number else [Answer(clip, outcome.walks[0], result)]
        yield _Answered(clip, outcome, [result] * len(outcome.walks), answers)


def _of_several_people(outcomes: list[Outcome]) -> set[Walk]:
    """The walks that enrolment would not take for one person's, however sure the caller is."""
    walks = [walk for outcome in outcomes for walk in outcome.walks]
    with Gallery.in_memory() as nobody:
        doubts = zip(walks, outliers(nobody, "anybody", walks), strict=True)
    at_once = [each.walks for each in outcomes if len(each.walks) > 1 and has_second_person(each.walks)]
    return {walk for walk, doubt in doubts if doubt and doubt.code != "poor_quality"}.union(*at_once)


def _distinct(walks: Iterable[Walk]) -> list[Walk]:
    """A walk that is given twice, as a copy or as its walk file, is no more evidence."""
    with Gallery.in_memory() as seen:
        return [walk for walk in walks if seen.add("anybody", walk) is not None]


def _page(gallery: Gallery) -> "IdentificationPage":
    from ..reports.identification import IdentificationPage

    return IdentificationPage(gallery)


def _check_destinations(report: Path | None, annotate: Path | None, *, scenes: bool) -> None:
    if report:
        check_output_file(report)
        check_suffix(report, (".html", ".htm"))
    elif scenes:
        raise GaitpipeError("Scenes are shown in the report. Ask for one too.", "scenes_without_report")
    if annotate:
        check_output_folder(annotate)
        remove_abandoned_drafts(annotate, deep=True)


def _footage(clip: Clip, pipeline: Pipeline) -> Iterable[DecodedFrame]:
    return () if clip.is_stored_walk else pipeline.open(clip.path, colour=True)


def _annotate(
    clip: Clip, outcome: Outcome, results: list[Result], out: Path, runner: Runner
) -> Iterator[Notice]:
    """A copy that can't be made doesn't stop the other clips."""
    from ..reports.annotate import annotate

    try:
        if annotate(clip, outcome, results, out, runner.pipeline) is None:
            yield Notice(
                "nothing_to_annotate",
                f"{outcome.source} holds only silhouettes, so it gets no annotated copy.",
            )
    except GaitpipeError as error:
        yield Notice("annotation_failed", str(error))
