"""Say whose each walk is, or whether it is one person's."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..batch import AnyPath, Inputs, Runner
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import DEFAULT_FALSE_MATCH_RATE, Identifier, Result
from ..identification.identifier import check_rule
from ..identification.outliers import outliers
from ..identification.result import Pooled, of_clip
from ..inputs import Clip
from ..methods import AUTO, AnyMethod, resolve_method
from ..output.destinations import check_output_file, check_output_folder
from ..output.files import remove_abandoned_drafts
from ..pipeline import Outcome
from ..progress import Notice
from ..reports.pictures import colour_frames
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.walk import Walk
from .galleries import damage_notice, open_gallery

_NOT_ONE_PERSON = Reason(
    "many_people",
    "the recording seems to show several people, so its walks can't be pooled. Identify them one by one",
)


class Answer(NamedTuple):
    """A result, and the walk that it is about. A clip without any walk gets one answer."""

    walk: Walk | None
    result: Result


@dataclass(frozen=True)
class Question:
    """What to ask of each walk. `gaitpipe.identify` describes the fields."""

    method: AnyMethod = AUTO
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    same_person: bool = False
    top: int = 3
    closed_set: bool = False
    name: str | None = None
    """Ask only whether it is this person's."""
    threshold: float | None = None


def identify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    runner: Runner,
    question: Question = Question(),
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
    check_rule(question.false_match_rate, question.threshold, closed_set=question.closed_set)
    if question.threshold is not None and question.false_match_rate != DEFAULT_FALSE_MATCH_RATE:
        yield Notice("rate_unused", "the threshold decides, so the false match rate has no effect.")
    if report:
        check_output_file(report, ".html", ".htm")
    elif scenes:
        raise GaitpipeError(
            "Scenes are shown in the report. Ask for one too.", "scenes_without_report"
        )
    if annotate:
        check_output_folder(annotate)
        remove_abandoned_drafts(annotate, deep=True)

    clips = runner.clips(inputs)
    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack, expected=question.name)
        notices: set[Notice] = set()
        identifier = Identifier(
            opened,
            method,
            false_match_rate=question.false_match_rate,
            closed_set=question.closed_set,
            threshold=question.threshold,
            warn=notices.add,
        )
        page = None
        if report:
            from ..reports.identification import IdentificationPage

            page = IdentificationPage(report, opened)
        read = zip(
            clips, stack.enter_context(closing(runner.read(clips, "Identifying"))), strict=True
        )
        answering = _pooled if question.same_person else _separate
        for clip, outcome, results, answers in answering(read, identifier, question):
            yield from damage_notice(outcome.source, outcome.damage)
            yield from answers
            if page:
                footage = colour_frames(clip, runner.pipeline.corrected(outcome)) if scenes else ()
                page.add(_paired(outcome, results), footage)
            if annotate and outcome.walks:
                yield from _annotate(clip, outcome, results, annotate, runner)
        yield from notices
        if page:
            page.write()


_Read = Iterable[tuple[Clip, Outcome]]
_Answered = Iterator[tuple[Clip, Outcome, list[Result], list[Answer]]]
"""Each clip with a result for each of its walks, and an answer for each of those results that is new."""


def _separate(read: _Read, identifier: Identifier, question: Question) -> _Answered:
    for clip, outcome in read:
        each = [
            identifier.answer([walk], top=question.top, name=question.name)
            for walk in outcome.walks
        ]
        results = of_clip(outcome, each, identifier.method.name)
        yield clip, outcome, results, _paired(outcome, results)


def _paired(outcome: Outcome, results: list[Result]) -> list[Answer]:
    return list(map(Answer, outcome.walks or [None], results))


def _pooled(read: _Read, identifier: Identifier, question: Question) -> _Answered:
    """Answer for each clip without a walk, and then once for all the walks of the others."""
    read = list(read)
    with Gallery.in_memory() as scratch:
        # Walks that enrolment would not take for one person's aren't pooled, however sure the caller is.
        doubts = outliers(
            scratch, "anybody", [walk for _, outcome in read for walk in outcome.walks]
        )
        mixed = {walk for walk, doubt in doubts.items() if doubt.code != "poor_quality"}
        usable = []
        for clip, outcome in read:
            if mixed & set(outcome.walks) or (
                len(outcome.walks) > 1 and has_second_person(outcome.walks)
            ):
                outcome = replace(outcome, walks=(), reason=_NOT_ONE_PERSON)
            if outcome.walks:
                usable.append((clip, outcome))
            else:
                yield from _separate([(clip, outcome)], identifier, question)
        given = [walk for _, outcome in usable for walk in outcome.walks]
        sound = [walk for walk in given if walk not in doubts] or given
        # A walk that is given twice, as a copy or as its walk file, is no more evidence.
        walks = [walk for walk in sound if scratch.add("anybody", walk)]
    if not walks:
        return
    result = identifier.answer(walks, top=question.top, name=question.name)
    pooled = tuple(Pooled(walk.source, walk.start, walk.end, walk in walks) for walk in given)
    result = replace(result, pooled=pooled)
    for number, (clip, outcome) in enumerate(usable):
        yield (
            clip,
            outcome,
            [result] * len(outcome.walks),
            [] if number else [Answer(walks[0], result)],
        )


def _annotate(
    clip: Clip, outcome: Outcome, results: list[Result], out: Path, runner: Runner
) -> Iterator[Notice]:
    """A copy that can't be made doesn't stop the other clips."""
    from ..reports.annotate import annotate

    try:
        if annotate(clip, outcome, results, out, runner.pipeline) is None:
            message = f"{outcome.source} holds only silhouettes, so it gets no annotated copy."
            yield Notice("nothing_to_annotate", message)
    except GaitpipeError as error:
        yield Notice("annotation_failed", str(error))
