"""Say whose each walk is, or whether it is one person's.

The runner finds the clips and reads their walks. An `Identifier` answers for each walk, or for all
of them together. This module joins the two, and writes the report and the annotated videos.
"""

from collections.abc import Iterable, Iterator, Sequence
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
from ..pipeline import Outcome, Pipeline
from ..progress import Notice
from ..reports.pictures import colour_frames
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.walk import Walk
from .galleries import damage_notice, open_gallery

_NOT_ONE_PERSON = Reason(
    "many_people",
    "the recording seems to show several people, so its walks can't be pooled. "
    "Identify them one by one",
)
_ANYBODY = "anybody"
"""The name of the walker in a scratch gallery."""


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


class Answer(NamedTuple):
    """A result, and the walk that it is about. A clip without any walk gets one answer."""

    walk: Walk | None
    result: Result


class _AnsweredClip(NamedTuple):
    clip: Clip
    outcome: Outcome
    results: list[Result]
    """One for each of its walks, or one for the clip if it has none."""
    new_answers: list[Answer]
    """What the caller is told. A pool's one answer comes with the first of its clips only."""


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
    """Yield an answer for each walk, and for each clip without any.

    Args:
        report: Where to write a page of the answers, after the last.
        scenes: Show each walker in a frame of the video on that page.
        annotate: A folder for a copy of each video, with outlines and names.
    """
    method = resolve_method(question.method)
    check_rule(question.false_match_rate, question.threshold, closed_set=question.closed_set)
    if question.threshold is not None and question.false_match_rate != DEFAULT_FALSE_MATCH_RATE:
        yield Notice("rate_unused", "the threshold decides, so the false match rate has no effect.")
    _prepare_outputs(report, scenes, annotate)
    clips = runner.clips(inputs)

    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack, expected=question.name)
        # The identifier repeats a warning for every walk, and the caller should get it once.
        warnings: set[Notice] = set()
        identifier = Identifier(
            opened,
            method,
            false_match_rate=question.false_match_rate,
            closed_set=question.closed_set,
            threshold=question.threshold,
            warn=warnings.add,
        )
        page = None
        if report:
            from ..reports.identification import IdentificationPage

            page = IdentificationPage(report, opened)

        outcomes = stack.enter_context(closing(runner.read(clips, "Identifying")))
        answer_clips = _answer_together if question.same_person else _answer_separately
        answered = answer_clips(zip(clips, outcomes, strict=True), identifier, question)
        for clip, outcome, results, new_answers in answered:
            yield from damage_notice(outcome.source, outcome.damage)
            yield from new_answers
            if page:
                footage = colour_frames(clip, runner.pipeline.corrected(outcome)) if scenes else ()
                page.add(_with_walks(results, outcome), footage)
            if annotate and outcome.walks:
                yield from _annotate(clip, outcome, results, annotate, runner.pipeline)

        yield from warnings
        if page:
            page.write()


def _prepare_outputs(report: Path | None, scenes: bool, annotate: Path | None) -> None:
    """Find out before any clip is read whether the files can be written."""
    if report:
        check_output_file(report, ".html", ".htm")
    elif scenes:
        raise GaitpipeError(
            "Scenes are shown in the report. Ask for one too.", "scenes_without_report"
        )
    if annotate:
        check_output_folder(annotate)
        remove_abandoned_drafts(annotate, deep=True)


def _answer_separately(
    clips: Iterable[tuple[Clip, Outcome]], identifier: Identifier, question: Question
) -> Iterator[_AnsweredClip]:
    """Answer for each walk by itself, as soon as its clip has been read."""
    for clip, outcome in clips:
        results = [
            identifier.answer([walk], top=question.top, name=question.name)
            for walk in outcome.walks
        ]
        results = of_clip(outcome, results, identifier.method.name)
        yield _AnsweredClip(clip, outcome, results, _with_walks(results, outcome))


def _answer_together(
    clips: Iterable[tuple[Clip, Outcome]], identifier: Identifier, question: Question
) -> Iterator[_AnsweredClip]:
    """Answer for each clip that has no walk to pool, and then once for all the others' walks."""
    clips = list(clips)
    # However sure the caller is, walks that enrolment wouldn't take as one person's aren't pooled.
    with Gallery.in_memory() as empty:
        doubts = outliers(empty, _ANYBODY, _walks_in(clips))

    in_pool = []
    for clip, outcome in clips:
        if _shows_several_people(outcome, doubts):
            outcome = replace(outcome, walks=(), reason=_NOT_ONE_PERSON)
        if outcome.walks:
            in_pool.append((clip, outcome))
        else:
            yield from _answer_separately([(clip, outcome)], identifier, question)
    if not in_pool:
        return

    answer = _pooled_answer(_walks_in(in_pool), doubts, identifier, question)
    for index, (clip, outcome) in enumerate(in_pool):
        results = [answer.result] * len(outcome.walks)
        yield _AnsweredClip(clip, outcome, results, [answer] if index == 0 else [])


def _shows_several_people(outcome: Outcome, doubts: dict[Walk, Reason]) -> bool:
    if any(walk in doubts and doubts[walk].code != "poor_quality" for walk in outcome.walks):
        return True
    return len(outcome.walks) > 1 and has_second_person(outcome.walks)


def _pooled_answer(
    walks: Sequence[Walk], doubts: dict[Walk, Reason], identifier: Identifier, question: Question
) -> Answer:
    """Answer once for one person's walks. Poor ones count only if there are no others."""
    sound = [walk for walk in walks if walk not in doubts]
    counted = _without_copies(sound or walks)
    result = identifier.answer(counted, top=question.top, name=question.name)
    pooled = tuple(Pooled(walk.source, walk.start, walk.end, walk in counted) for walk in walks)
    return Answer(counted[0], replace(result, pooled=pooled))


def _without_copies(walks: Sequence[Walk]) -> list[Walk]:
    """Drop each walk that is given again, as in a copied video or a walk file. It adds nothing."""
    distinct = []
    # A gallery knows which walks are the same one, and takes each only once.
    with Gallery.in_memory() as scratch:
        for walk in walks:
            if scratch.add(_ANYBODY, walk) is not None:
                distinct.append(walk)
    return distinct


def _walks_in(clips: Iterable[tuple[Clip, Outcome]]) -> list[Walk]:
    return [walk for _, outcome in clips for walk in outcome.walks]


def _with_walks(results: list[Result], outcome: Outcome) -> list[Answer]:
    """Pair each of a clip's results with its walk."""
    walks: Sequence[Walk | None] = outcome.walks or [None]
    return [Answer(walk, result) for walk, result in zip(walks, results, strict=True)]


def _annotate(
    clip: Clip, outcome: Outcome, results: list[Result], out: Path, pipeline: Pipeline
) -> Iterator[Notice]:
    """Write a clip's annotated copy. A failure is only a notice, so that the other clips go on."""
    from ..reports.annotate import annotate

    try:
        if annotate(clip, outcome, results, out, pipeline) is None:
            message = f"{outcome.source} holds only silhouettes, so it gets no annotated copy."
            yield Notice("nothing_to_annotate", message)
    except GaitpipeError as error:
        yield Notice("annotation_failed", str(error))
