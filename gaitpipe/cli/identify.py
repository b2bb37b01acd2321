"""`gaitpipe identify` and `gaitpipe verify`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..progress import Notice
from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner
    from ..identification import Result
    from ..usecases.identify import Answer

Top = Annotated[int, typer.Option("--top", metavar="K", min=1, help="How many candidates to give.")]
Annotate = Annotated[
    Path | None,
    typer.Option("--annotate", metavar="DIR", help="Write a copy of each video with outlines and names."),
]
SamePerson = Annotated[
    bool, typer.Option("--same-person", help="All the walks are one person's: give one answer for them all.")
]
ClosedSet = Annotated[
    bool, typer.Option("--closed-set", help="Every walker is enrolled: always give the likeliest name.")
]
Scenes = Annotated[
    bool, typer.Option("--scenes", help="Show each walker in a frame of the video in the report.")
]

_COLUMNS = ("Clip", "Seconds", "Decision", "Name", "Threshold", "Candidates", "Reason")


def identify(
    inputs: options.Inputs,
    gallery: options.GalleryFileOrFolder,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    top: Top = 3,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    same_person: SamePerson = False,
    closed_set: ClosedSet = False,
    report: options.Report = None,
    scenes: Scenes = False,
    annotate: Annotate = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Name each walker, or say that they are unknown."""
    from ..methods import resolve_method
    from ..usecases.identify import Question, identify

    question = Question(
        method=resolve_method(method, options.parse_parameters(parameters)),
        false_match_rate=false_match_rate,
        same_person=same_person,
        top=top,
        closed_set=closed_set,
    )
    _print(
        identify(inputs, gallery, runner, question, report=report, scenes=scenes, annotate=annotate), style
    )


def verify(
    inputs: options.Inputs,
    gallery: options.GalleryFileOrFolder,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Who the walker is said to be.")],
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    same_person: SamePerson = False,
    report: options.Report = None,
    scenes: Scenes = False,
    annotate: Annotate = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Say whether each walker is one enrolled person.

    The answer is each walk's decision. The exit status tells only whether every input gave a walk.
    """
    from ..methods import resolve_method
    from ..usecases.identify import Question, identify

    question = Question(
        method=resolve_method(method, options.parse_parameters(parameters)),
        false_match_rate=false_match_rate,
        same_person=same_person,
        name=name,
    )
    _print(
        identify(inputs, gallery, runner, question, report=report, scenes=scenes, annotate=annotate), style
    )


def _print(work: Iterable["Answer | Notice"], style: terminal.Style) -> None:
    failed = False
    with terminal.Listing(*_COLUMNS, style=style) as listing:
        for item in work:
            if isinstance(item, Notice):
                terminal.show(item)
                failed |= item.code == "annotation_failed"
            else:
                listing.add(item.result.record(), *_cells(item.result))
                failed |= item.walk is None
    raise typer.Exit(1 if failed else 0)


def _cells(result: "Result") -> tuple[object, ...]:
    return (
        result.source,
        terminal.span(result.start, result.end),
        result.decision,
        result.subject,
        None if result.threshold is None else f"{result.threshold:.2f}",
        ", ".join(f"{each.subject} {each.score:.2f}" for each in result.candidates),
        with_hint(result.reason, result.code),
    )
