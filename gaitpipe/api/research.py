"""The calls that compare methods, export their features and train the network."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

from ..batch import AnyPath, Inputs, Runner
from ..evaluation import Evaluation, Plan
from ..evaluation.features import Features
from ..evaluation.sources import Source
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO
from ..methods.method import Half
from ..progress import Notice
from ..usecases.evaluate import evaluate as run_evaluate
from ..usecases.features import features as run_features
from ..usecases.train import Training
from ..usecases.train import train as run_train
from . import Reading, results


def evaluate(
    folder: Source = None,
    *,
    protocol: AnyPath | None = None,
    folds: int | None = None,
    gallery: Source = None,
    probes: Source = None,
    training: Source = None,
    name_from: str | None = None,
    strangers: int = 0,
    rank_clips: bool = False,
    short: bool = False,
    methods: object = AUTO,
    parameters: Mapping[str, object] | None = None,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    report: AnyPath | None = None,
    figures: AnyPath | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Measure accuracy on one `folder` that is split, or on a separate `gallery` and `probes`.

    In place of any folder you may give features, scores, or a mapping from people to arrays of
    masks.

    Args:
        protocol: A TOML file, or one of `gaitpipe.evaluation.PROTOCOLS`. By default,
            cross-validation.
        gallery: With a `folder`, patterns of the clips to enrol. Otherwise folders, or a gallery
            file.
        probes: Patterns or folders likewise. Each is a condition, and a mapping gives them labels.
        training: Other people to fit methods on. With a `folder`, patterns of their names.
            Otherwise folders.
        strangers: How many people, the last by name, to leave out of every gallery.
        rank_clips: Rank each enrolled clip by itself, and give the mean average precision.
        short: Score every sequence of masks, even if no walk is found in it.
        methods: What `resolve_method` takes, `papers`, `all`, or features or scores. Give one, a
            list, or a mapping from labels.
        parameters: For each method that has them. A list of values is tried in turn.
        report: Where to write the results as an HTML page.
        figures: A folder for the charts as PDF and SVG, and the table as LaTeX.
    """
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
    runner = Runner(**reading)
    work = run_evaluate(
        plan, runner, methods, parameters, false_match_rate, _path(report), _path(figures)
    )
    # The notices only repeat the evaluation's `warnings`, `failures`, `damage` and methods' errors.
    (evaluation,) = (item for item in work if not isinstance(item, Notice))
    for warning in evaluation.warnings:
        warnings.warn(warning.message, stacklevel=2)
    return evaluation


def features(
    inputs: Inputs,
    template: Half = "gei",
    *,
    parameters: Mapping[str, object] | None = None,
    name: str | None = None,
    name_from: str | None = None,
    short: bool = False,
    **reading: Unpack[Reading],
) -> Features:
    """Return a template's samples of every walk, and warn of clips that are damaged or have none.

    Args:
        parameters: The template's parameters.
        name: The walker in all the clips. By default, each first-level folder is a person.
        name_from: A regular expression whose first group finds the name in a clip's path under its
            input.
        short: Take every sequence of masks, even if no walk is found in it.
    """
    work = run_features(inputs, Runner(**reading), template, parameters, name, name_from, short)
    (found,) = results(work, quiet=())
    return found


def train(
    inputs: Inputs,
    out: AnyPath,
    *,
    steps: int | None = None,
    held_out: int | None = None,
    name_from: str | None = None,
    **reading: Unpack[Reading],
) -> Training:
    """Go on training the gait network that is in use, and write the new one to `out`.

    Args:
        inputs: Holds a folder of clips for each person.
        steps: How many batches to learn from. By default, 20 for each person.
        held_out: How many people to keep back, to calibrate and test on. By default a fifth,
            and at least 3.
    """
    work = run_train(
        inputs, Path(out), Runner(**reading), steps=steps, held_out=held_out, name_from=name_from
    )
    (training,) = results(work, quiet=())
    return training


def _path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)
