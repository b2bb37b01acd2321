"""Say whose each walk is, or whether it is one person's."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from ..batch import AnyPath, Inputs, Runner
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import DEFAULT_FALSE_MATCH_RATE, Identifier, Result
from ..inputs import Clip
from ..methods import AUTO, Method, resolve_method
from ..output.destinations import check_output_file, check_output_folder
from ..output.files import remove_abandoned_drafts
from ..pipeline import Outcome
from ..progress import Notice
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk
from .galleries import damage_notice, mixed_masks_notice, open_gallery


@dataclass(frozen=True)
class Answer:
    """A result, and the walk that it is about. A clip without any walk gets one answer."""

    clip: Clip
    walk: Walk | None
    result: Result


def identify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    runner: Runner,
    *,
    name: str | None = None,
    method: Method | str = AUTO,
    top: int = 3,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    report: Path | None = None,
    scenes: bool = False,
    annotate: Path | None = None,
) -> Iterator[Answer | Notice]:
    """Yield an answer for each walk. With a `name`, ask only whether it is that person's.

    Args:
        report: Where to write a page of the answers, after the last.
        scenes: Show each walker in a frame of the video on that page.
        annotate: A folder for a copy of each video, with outlines and names.
    """
    method = resolve_method(method) if isinstance(method, str) else method
    _check_destinations(report, annotate, scenes=scenes)
    clips = runner.clips(inputs)
    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack, expected=name)
        identifier = Identifier(opened, method, false_match_rate=false_match_rate)
        outcomes = stack.enter_context(closing(runner.read(clips, "Identifying")))
        page = None
        if report:
            from ..reports.identification import IdentificationPage

            page = IdentificationPage(opened)
        refined = {entry.refined for entry in opened.entries()}
        for clip, outcome in zip(clips, outcomes, strict=True):
            yield from damage_notice(outcome.source, outcome.damage)
            refined |= {walk.refined for walk in outcome.walks}
            results = identifier.results(outcome, top=top, name=name)
            answers = [Answer(clip, *pair) for pair in zip(outcome.walks or [None], results, strict=True)]
            yield from answers
            if page:
                page.add(outcome, results, _footage(clip, runner) if scenes and outcome.walks else ())
            if annotate and outcome.walks:
                yield from _annotate(clip, outcome, results, annotate, runner)
        yield from mixed_masks_notice(refined)
        if page and report:
            page.write(report)


def _check_destinations(report: Path | None, annotate: Path | None, *, scenes: bool) -> None:
    if report:
        check_output_file(report)
    elif scenes:
        raise GaitpipeError("Scenes are shown in the report. Ask for one too.", "scenes_without_report")
    if annotate:
        check_output_folder(annotate)
        remove_abandoned_drafts(annotate, deep=True)


def _footage(clip: Clip, runner: Runner) -> Iterable[DecodedFrame]:
    return () if clip.is_stored_walk else runner.pipeline.open(clip.path, colour=True)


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
