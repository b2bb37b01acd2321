"""`gaitpipe evaluate`, and `features`, whose files it reads."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner
    from ..evaluation import Evaluation

_PROTOCOL_HELP = (
    "How to split FOLDER: cross-validation (the default), casia-a, casia-a-cross-view, "
    "casia-b-side, casia-b-cross-view, casia-c, gait3d, ou-mvlp, or a .toml file of your own."
)

_Folder = Annotated[
    Path | None,
    Argument(
        metavar="FOLDER",
        help="Labelled clips to split, or a .npz or .csv file of their features or scores.",
    ),
]
_Protocol = Annotated[str | None, Option(metavar="NAME", help=_PROTOCOL_HELP)]
_Folds = Annotated[int | None, Option(metavar="K", help="Of cross-validation. By default, 4.")]
_Gallery = Annotated[
    list[str] | None,
    Option(
        metavar="CLIPS",
        help="What to enrol: a folder or a gallery file, or with FOLDER a pattern such as 'd1-*'.",
    ),
]
_Probes = Annotated[
    list[str] | None,
    Option(
        metavar="CLIPS",
        help="What to test: a folder, or with FOLDER a pattern. Repeat it for figures of each. "
        "LABEL=CLIPS names it.",
    ),
]
_Training = Annotated[
    list[str] | None,
    Option(
        metavar="PEOPLE",
        help="Other people to fit methods on: a folder, or with FOLDER a pattern or range of "
        "names.",
    ),
]
_RankClips = Annotated[
    bool, Option("--rank-clips", help="Rank enrolled clips instead of people, and give the mAP.")
]
_Strangers = Annotated[
    int,
    Option(
        metavar="N",
        min=0,
        help="Leave the last N people out of the gallery, to see how often strangers get a name.",
    ),
]
_Methods = Annotated[
    list[str] | None,
    Option(
        "--method",
        metavar="M",
        help="auto (the default), TEMPLATE+RECOGNIZER, papers, all, or a file of features or "
        "scores. May be repeated. LABEL=M names it.",
    ),
]
_Settings = Annotated[
    list[str] | None,
    Option(
        "--param",
        metavar="KEY=VALUE",
        help="Set a parameter of the methods that have it. Repeat a key to try each value.",
    ),
]
_Figures = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write the charts as PDF and SVG, and the table as LaTeX."),
]
_Curves = Annotated[Path | None, Option(metavar="FILE", help="Write the curves' points as CSV.")]
_Scores = Annotated[Path | None, Option(metavar="FILE", help="Write every probe's scores as CSV.")]


def evaluate(
    folder: _Folder = None,
    protocol: _Protocol = None,
    folds: _Folds = None,
    gallery: _Gallery = None,
    probes: _Probes = None,
    training: _Training = None,
    rank_clips: _RankClips = False,
    short: options.Short = False,
    strangers: _Strangers = 0,
    name_from: options.NameFrom = None,
    methods: _Methods = None,
    settings: _Settings = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    report: options.Report = None,
    figures: _Figures = None,
    curves: _Curves = None,
    scores: _Scores = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Measure accuracy under a stated protocol.

    Give one FOLDER to split, or --gallery and --probes. Each holds a folder of clips for each
    person.
    """
    from ..evaluation import Plan
    from ..usecases.evaluate import evaluate

    plan = Plan(
        folder=folder,
        protocol=protocol,
        folds=folds,
        gallery=gallery,
        probes=probes,
        training=training,
        name_from=name_from,
        strangers=strangers,
        rank_clips=rank_clips,
        short=short,
    )
    values_to_try = defaultdict(list)
    for setting in settings or []:
        key, value = options.parse_parameter(setting)
        values_to_try[key].append(value)
    work = evaluate(
        plan,
        runner,
        methods=methods or [options.DEFAULT_METHOD],
        parameters=values_to_try,
        false_match_rate=false_match_rate,
        report=report,
        figures=figures,
        curves=curves,
        scores=scores,
    )
    (evaluation,) = terminal.results(work)

    if style == "table":
        _print_figures(evaluation)
        _print_conclusions(evaluation)
        _print_cross_view_tables(evaluation)
    else:
        records = evaluation.records() if style == "json" else evaluation.table_records()
        with terminal.Listing(style=style) as listing:
            for record in records:
                listing.add(record)
    terminal.finish(failed=bool(evaluation.failures))


def _print_figures(evaluation: "Evaluation") -> None:
    from ..evaluation import wording

    terminal.say(evaluation.description)
    people = terminal.count(len(evaluation.people), "person", "people")
    terminal.say(f"{terminal.count(evaluation.clips, 'clip')}; {people} enrolled.")

    rows = [row for of_condition in evaluation.conditions.values() for row in of_condition]
    for title, columns in wording.tables(evaluation).items():
        lines = []
        for row in rows:
            cells = wording.cells(row)
            figures = [cells[column] for column in columns]
            lines.append([row.result.label, row.figures.condition, *figures])
        _print_table(f"{title}:", ["Method", "Condition", *columns], lines)

    overview = wording.overview(evaluation)
    if overview:
        _print_table("Rank-1 by method and condition:", overview[0], overview[1:])


def _print_conclusions(evaluation: "Evaluation") -> None:
    from ..evaluation import wording

    terminal.say()
    for condition, rows in evaluation.conditions.items():
        verdict = wording.verdict(rows)
        if verdict:
            terminal.say(f"{condition}: {verdict}" if len(evaluation.conditions) > 1 else verdict)
    for note in wording.notes(evaluation):
        terminal.say(note)
    terminal.say("`gaitpipe identify --method M --threshold X` takes Threshold as it is.")
    terminal.say(f"Made by {evaluation.stamp}.")


def _print_cross_view_tables(evaluation: "Evaluation") -> None:
    from ..evaluation import wording

    for label, rows in evaluation.overview.items():
        for row in rows:
            if not row or not row.figures.views:
                continue
            table = row.figures.views
            lines = []
            for view, shares in zip(table.views, table.rank1, strict=True):
                percentages = [wording.percent(share, sign="") for share in shares]
                lines.append([view, *percentages])
            mean = wording.percent(table.mean)
            title = f"{label}, {row.figures.condition}: rank-1 is {mean} without the diagonal."
            _print_table(title, ["Gallery \\ probe", *table.views], lines)


def _print_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    terminal.say()
    terminal.say(title)
    terminal.table(columns, rows)


_Template = Annotated[str, Option(metavar="T", help="A template's name, or FILE.py:NAME.")]
_WalkersName = Annotated[
    str | None, Option("--name", metavar="NAME", help="The walker in all the clips.")
]


def features(
    inputs: options.Inputs,
    out: Annotated[Path, Option(metavar="FILE", help="The .csv or .npz file to write.")],
    template: _Template = "gei",
    parameters: options.Parameters = None,
    name: _WalkersName = None,
    name_from: options.NameFrom = None,
    short: options.Short = False,
    *,
    runner: "Runner",
) -> None:
    """Write a template's samples of each walk as a table, for your own analysis.

    Each row is one sample, with its person, clip, times, heading, cadence and quality.
    """
    from ..usecases.features import features

    settings = options.parse_parameters(parameters)
    work = features(inputs, runner, template, settings, name, name_from, short, out)
    (found,) = terminal.results(work)
    samples = terminal.count(len(found.X), "sample")
    size = terminal.count(len(found.feature_names), "feature")
    terminal.note(f"{samples} of {size} in {out}.")
    terminal.finish(failed=bool(found.failures))
