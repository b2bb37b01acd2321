"""`gaitpipe features`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner


def features(
    inputs: options.Inputs,
    out: Annotated[Path, Option(metavar="FILE", help="The .csv or .npz file to write.")],
    template: Annotated[str, Option(metavar="T", help="A template's name, or FILE.py:NAME.")] = "gei",
    parameters: options.Parameters = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The walker in all the clips.")] = None,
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
    (found,) = terminal.results(features(inputs, runner, template, settings, name, name_from, short, out))
    size = terminal.count(len(found.feature_names), "feature")
    terminal.note(f"{terminal.count(len(found.X), 'sample')} of {size} in {out}.")
    raise typer.Exit(1 if found.failures else 0)
