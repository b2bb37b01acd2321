"""`gaitpipe identify` and `gaitpipe verify`."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import GaitpipeError
from . import options, terminal

if TYPE_CHECKING:
    from ..gallery import Gallery
    from ..identification import Result
    from ..inputs import Clip
    from ..methods import Method
    from ..pipeline import Outcome, Pipeline

Top = Annotated[int, typer.Option("--top", metavar="K", min=1, help="How many candidates to give.")]
Annotate = Annotated[
    Path | None,
    typer.Option("--annotate", metavar="DIR", help="Write a copy of each video with outlines and names."),
]

_COLUMNS = ("Clip", "Seconds", "Decision", "Name", "Threshold", "Candidates", "Reason")


def identify(
    inputs: options.Inputs,
    gallery: options.GalleryFileOrFolder,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    top: Top = 3,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    report: options.Report = None,
    annotate: Annotate = None,
    fps: options.Fps = options.DEFAULT_FPS,
    background: options.Background = None,
    no_refine: options.NoRefine = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Name each walker, or say that they are unknown."""
    from ..methods import resolve_method

    _Inquiry(
        gallery=gallery,
        method=resolve_method(method, options.parse_parameters(parameters)),
        top=top,
        false_match_rate=false_match_rate,
        report=report,
        annotate=annotate,
        pipeline=options.make_pipeline(fps=fps, background=background, no_refine=no_refine),
        jobs=jobs,
        scheduler=scheduler,
    ).run(inputs, as_json=as_json)


def verify(
    inputs: options.Inputs,
    gallery: options.GalleryFileOrFolder,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Who the walker is said to be.")],
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    report: options.Report = None,
    annotate: Annotate = None,
    fps: options.Fps = options.DEFAULT_FPS,
    background: options.Background = None,
    no_refine: options.NoRefine = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether each walker is one enrolled person.

    The answer is each walk's decision. The exit status tells only whether every input gave a walk.
    """
    from ..methods import resolve_method

    _Inquiry(
        gallery=gallery,
        name=name,
        method=resolve_method(method, options.parse_parameters(parameters)),
        false_match_rate=false_match_rate,
        report=report,
        annotate=annotate,
        pipeline=options.make_pipeline(fps=fps, background=background, no_refine=no_refine),
        jobs=jobs,
        scheduler=scheduler,
    ).run(inputs, as_json=as_json)


@dataclass(frozen=True, kw_only=True)
class _Inquiry:
    """What the two commands share. With a `name`, it verifies."""

    gallery: Path
    name: str | None = None
    method: "Method"
    top: int = 1
    false_match_rate: float
    report: Path | None
    annotate: Path | None
    pipeline: "Pipeline"
    jobs: int | None
    scheduler: str | None

    def run(self, inputs: list[Path], *, as_json: bool) -> None:
        from ..batch import read_clips
        from ..identification import Identifier
        from ..inputs import find_clips

        self._check_destinations()
        clips = find_clips(inputs, exclude=filter(None, [self.annotate, self.pipeline.background]))
        reported, failed = [], False
        with self._open_gallery() as gallery:
            identifier = Identifier(gallery, self.method, false_match_rate=self.false_match_rate)
            outcomes = read_clips(clips, self.pipeline, jobs=self.jobs, scheduler=self.scheduler)
            probes = zip(clips, outcomes, strict=True)
            with terminal.Listing(*_COLUMNS, as_json=as_json) as listing:
                for clip, outcome in terminal.progress(probes, "Identifying", len(clips)):
                    results = identifier.results(outcome, top=self.top, name=self.name)
                    terminal.warn_of_damage(outcome.source, outcome.damage)
                    for result in results:
                        listing.add(result.record(), *_cells(result))
                    failed |= not outcome.walks
                    if self.report:
                        reported.append((outcome, results))
                    if self.annotate and outcome.walks:
                        failed |= not self._annotate(clip, outcome, results, self.annotate)
            if self.report:
                from ..reports.identification import write_report

                write_report(self.report, gallery, reported)
        raise typer.Exit(1 if failed else 0)

    def _annotate(self, clip: "Clip", outcome: "Outcome", results: list["Result"], out: Path) -> bool:
        """Return whether all went well. A copy that can't be made doesn't stop the other clips."""
        from ..reports.annotate import annotate

        try:
            if annotate(clip, outcome, results, out, self.pipeline) is None:
                terminal.note(f"{outcome.source} holds only silhouettes, so it gets no annotated copy.")
        except GaitpipeError as error:
            terminal.warn(str(error))
            return False
        return True

    def _check_destinations(self) -> None:
        from ..output.destinations import check_output_file, check_output_folder

        if self.report:
            check_output_file(self.report)
        if self.annotate:
            check_output_folder(self.annotate)

    def _open_gallery(self) -> AbstractContextManager["Gallery"]:
        from ..enrolment.bulk import open_gallery

        return open_gallery(
            self.gallery,
            self.pipeline,
            expected=self.name,
            jobs=self.jobs,
            scheduler=self.scheduler,
            progress=terminal.progress,
            warn=terminal.warn,
        )


def _cells(result: "Result") -> tuple[object, ...]:
    return (
        result.source,
        terminal.span(result.start, result.end),
        result.decision,
        result.subject,
        None if result.threshold is None else f"{result.threshold:.2f}",
        ", ".join(f"{each.subject} {each.score:.2f}" for each in result.candidates),
        result.reason,
    )
