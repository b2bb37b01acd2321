"""`gaitpipe evaluate`, and `features`, whose files it reads."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner
    from ..evaluation import Evaluation

_FOLDER_HELP = "Labelled clips to split, or a .npz or .csv file of their features or scores."
_PROTOCOL_HELP = (
    "How to split FOLDER: cross-validation (the default), casia-a, casia-a-cross-view, casia-b-side, "
    "casia-b-cross-view, casia-c, gait3d, ou-mvlp, or a .toml file of your own."
)
_GALLERY_HELP = (
    "What to enrol: a folder or a gallery file, or with FOLDER a pattern such as 'd1-*'."
)
_PROBES_HELP = "What to test: a folder, or with FOLDER a pattern. Repeat it for figures of each. LABEL=CLIPS names it."
_TRAINING_HELP = (
    "Other people to fit methods on: a folder, or with FOLDER a pattern or range of names."
)
_RANK_CLIPS_HELP = "Rank enrolled clips instead of people, and give the mAP."
_STRANGERS_HELP = (
    "Leave the last N people out of the gallery, to see how often strangers get a name."
)
_METHOD_HELP = (
    "auto (the default), TEMPLATE+RECOGNIZER, papers, all, or a file of features or scores. "
    "May be repeated. LABEL=M names it."
)
_PARAMETER_HELP = "Set a parameter of the methods that have it. Repeat a key to try each value."
_FIGURES_HELP = "Write the charts as PDF and SVG, and the table as LaTeX."


def evaluate(
    folder: Annotated[Path | None, Argument(metavar="FOLDER", help=_FOLDER_HELP)] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help=_PROTOCOL_HELP)] = None,
    folds: Annotated[
        int | None, Option(metavar="K", help="Of cross-validation. By default, 4.")
    ] = None,
    gallery: Annotated[list[str] | None, Option(metavar="CLIPS", help=_GALLERY_HELP)] = None,
    probes: Annotated[list[str] | None, Option(metavar="CLIPS", help=_PROBES_HELP)] = None,
    training: Annotated[list[str] | None, Option(metavar="PEOPLE", help=_TRAINING_HELP)] = None,
    rank_clips: Annotated[bool, Option("--rank-clips", help=_RANK_CLIPS_HELP)] = False,
    short: options.Short = False,
    strangers: Annotated[int, Option(metavar="N", min=0, help=_STRANGERS_HELP)] = 0,
    name_from: options.NameFrom = None,
    methods: Annotated[list[str] | None, Option("--method", metavar="M", help=_METHOD_HELP)] = None,
    settings: Annotated[
        list[str] | None, Option("--param", metavar="KEY=VALUE", help=_PARAMETER_HELP)
    ] = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    report: options.Report = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help=_FIGURES_HELP)] = None,
    curves: Annotated[
        Path | None, Option(metavar="FILE", help="Write the curves' points as CSV.")
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", help="Write every probe's scores as CSV.")
    ] = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Measure accuracy under a stated protocol.

    Give one FOLDER to split, or --gallery and --probes. Each holds a folder of clips for each person.
    """
    from ..evaluation import Plan
    from ..usecases.evaluate import evaluate

    plan = Plan(
        folder, protocol, folds, gallery, probes, training, name_from, strangers, rank_clips, short
    )
    chosen, parameters = methods or [options.DEFAULT_METHOD], defaultdict(list)
    for setting in settings or []:
        ((key, value),) = options.parse_parameters([setting]).items()
        parameters[key].append(value)
    work = evaluate(
        plan, runner, chosen, parameters, false_match_rate, report, figures, curves, scores
    )
    (evaluation,) = terminal.results(work)
    if style == "table":
        _print_tables(evaluation)
    else:
        with terminal.Listing(style=style) as listing:
            for record in evaluation.records() if style == "json" else evaluation.table_records():
                listing.add(record)
    raise typer.Exit(1 if evaluation.failures else 0)


def features(
    inputs: options.Inputs,
    out: Annotated[Path, Option(metavar="FILE", help="The .csv or .npz file to write.")],
    template: Annotated[
        str, Option(metavar="T", help="A template's name, or FILE.py:NAME.")
    ] = "gei",
    parameters: options.Parameters = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The walker in all the clips.")
    ] = None,
    name_from: options.NameFrom = None,
    short: options.Short = False,
    *,
    runner: "Runner",
) -> None:
    """Write a template of each walk as a table, for your own analysis.

    Each row is one sample, with its person, clip, times, heading, cadence and quality.
    """
    from ..usecases.features import features

    settings = options.parse_parameters(parameters)
    (found,) = terminal.results(
        features(inputs, runner, template, settings, name, name_from, short, out)
    )
    size = terminal.count(len(found.feature_names), "feature")
    terminal.note(f"{terminal.count(len(found.X), 'sample')} of {size} in {out}.")
    raise typer.Exit(1 if found.failures else 0)


def _print_tables(evaluation: "Evaluation") -> None:
    from ..evaluation import wording

    terminal.say(evaluation.description)
    people = terminal.count(len(evaluation.people), "person", "people")
    terminal.say(f"{terminal.count(evaluation.clips, 'clip')}; {people} enrolled.")
    rows = [row for rows in evaluation.conditions.values() for row in rows]
    for title, columns in wording.tables(evaluation).items():
        cells = [
            [r.result.label, r.figures.condition, *map(wording.cells(r).get, columns)] for r in rows
        ]
        _print_table(f"{title}:", [["Method", "Condition", *columns], *cells])
    if overview := wording.overview(evaluation):
        _print_table("Rank-1 by method and condition:", overview)
    terminal.say()
    for condition, own in evaluation.conditions.items():
        if verdict := wording.verdict(own):
            terminal.say(f"{condition}: {verdict}" if len(evaluation.conditions) > 1 else verdict)
    for note in wording.notes(evaluation):
        terminal.say(note)
    terminal.say("`gaitpipe identify --method M --threshold X` takes Threshold as it is.")
    terminal.say(f"Made by {evaluation.stamp}.")
    for label, by_condition in evaluation.overview.items():
        for row in filter(None, by_condition):
            if table := row.figures.views:
                title = f"{label}, {row.figures.condition}: rank-1 is {wording.percent(table.mean)}"
                shares = [
                    [wording.percent(share, sign="") for share in line] for line in table.rank1
                ]
                lines = [[view, *line] for view, line in zip(table.views, shares, strict=True)]
                _print_table(
                    f"{title} without the diagonal.", [["Gallery \\ probe", *table.views], *lines]
                )


def _print_table(title: str, lines: list[list[Any]]) -> None:
    terminal.say()
    terminal.say(title)
    terminal.table(lines[0], lines[1:])
