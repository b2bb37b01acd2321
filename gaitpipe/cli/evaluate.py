"""`gaitpipe evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import options, terminal

if TYPE_CHECKING:
    from ..evaluation import Evaluation, MethodResult

_PROTOCOL_HELP = (
    "How to split FOLDER: cross-validation (the default), casia-a, casia-b-side, casia-b-cross-view "
    "or casia-c."
)
_METHOD_HELP = "auto (the default), TEMPLATE+RECOGNIZER, or all. May be repeated."


def evaluate(
    folder: Annotated[
        Path | None, Argument(metavar="FOLDER", help="Labelled clips, for a protocol to split.")
    ] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help=_PROTOCOL_HELP)] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Of cross-validation. By default, 4.")] = None,
    gallery: Annotated[Path | None, Option(metavar="FOLDER", help="Labelled clips to enrol.")] = None,
    probes: Annotated[Path | None, Option(metavar="FOLDER", help="Labelled clips to search for.")] = None,
    name_from: options.NameFrom = None,
    methods: Annotated[list[str] | None, Option("--method", metavar="M", help=_METHOD_HELP)] = None,
    parameters: options.Parameters = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    report: options.Report = None,
    fps: options.Fps = options.DEFAULT_FPS,
    background: options.Background = None,
    no_refine: options.NoRefine = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure accuracy under a stated protocol.

    Give one FOLDER to split, or --gallery and --probes. Each holds a folder of clips for each person.
    """
    from .. import api

    evaluation = api.evaluate(
        folder,
        protocol=protocol,
        folds=folds,
        gallery=gallery,
        probes=probes,
        name_from=name_from,
        methods=methods or options.DEFAULT_METHOD,
        parameters=options.parse_parameters(parameters),
        false_match_rate=false_match_rate,
        report=report,
        pipeline=options.make_pipeline(fps=fps, background=background, no_refine=no_refine),
        jobs=jobs,
        scheduler=scheduler,
        progress=terminal.progress,
    )
    for source, text in (*evaluation.damage.items(), *evaluation.failures.items()):
        terminal.warn(f"{source}: {text}")
    for result in evaluation.methods:
        if result.error:
            terminal.warn(f"{result.method} is left out. {result.error}")
    if as_json:
        for record in evaluation.records():
            terminal.say_json(record)
    else:
        _print_tables(evaluation)
    raise typer.Exit(1 if evaluation.failures else 0)


def _print_tables(evaluation: "Evaluation") -> None:
    from ..evaluation import wording

    terminal.say(evaluation.description)
    people = terminal.count(len(evaluation.people), "person", "people")
    terminal.say(f"{terminal.count(evaluation.clips, 'clip')}; {people} enrolled.")
    terminal.say()
    terminal.table(wording.COLUMNS, wording.rows(evaluation))
    terminal.say()
    for note in wording.notes(evaluation):
        terminal.say(note)
    for result in evaluation.methods:
        _print_views(result)


def _print_views(result: "MethodResult") -> None:
    from ..evaluation.wording import percent

    for figures in result.conditions:
        if table := figures.views:
            terminal.say()
            terminal.say(
                f"{result.method}, {figures.condition}: rank-1 is {percent(table.mean)} without the diagonal."
            )
            rows = [
                [view, *(percent(share, sign="") for share in shares)]
                for view, shares in zip(table.views, table.rank1, strict=True)
            ]
            terminal.table(["Gallery \\ probe", *table.views], rows)
