"""The calls that compare methods and export their features."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..batch import AnyPath, Inputs, Runner
from ..evaluation import Evaluation, Plan
from ..evaluation.features import Features
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO, Method
from ..pipeline import Pipeline
from ..progress import Notice, Progress, silent
from ..usecases.evaluate import Outputs
from ..usecases.evaluate import evaluate as evaluating
from ..usecases.features import features as extracting

_USUAL = Pipeline()


def evaluate(
    folder: AnyPath | None = None,
    *,
    protocol: str | None = None,
    folds: int | None = None,
    gallery: AnyPath | Iterable[AnyPath] | None = None,
    probes: AnyPath | Iterable[AnyPath] | None = None,
    name_from: str | None = None,
    strangers: int = 0,
    methods: Method | str | Iterable[Method | str] = AUTO,
    parameters: Mapping[str, object] | None = None,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    report: AnyPath | None = None,
    figures: AnyPath | None = None,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Measure accuracy on one `folder` that is split, or on a `gallery` and `probes` that lie apart.

    Args:
        protocol: One of `gaitpipe.evaluation.PROTOCOLS`; by default, cross-validation in `folds` folds.
        gallery: With a `folder`, patterns of the clips to enrol. Otherwise folders, or a gallery file.
        probes: Patterns or folders likewise. Each is a condition, with figures of its own.
        strangers: How many people, the last by name, to leave out of every gallery.
        methods: One or several. The names `papers` and `all` stand for several.
        parameters: For each method that has them. A list of values is tried in turn.
        report: Where to write the results as an HTML page.
        figures: A folder for the charts as PDF and SVG, and the table as LaTeX.
    """
    plan = Plan(
        folder=_path(folder),
        protocol=protocol,
        folds=folds,
        gallery=_texts(gallery),
        probes=_texts(probes),
        name_from=name_from,
        strangers=strangers,
    )
    work = evaluating(
        plan,
        Runner(pipeline, jobs, scheduler, progress),
        methods=[methods] if isinstance(methods, Method | str) else methods,
        parameters=parameters,
        false_match_rate=false_match_rate,
        outputs=Outputs(report=_path(report), figures=_path(figures)),
    )
    # The notices repeat what the evaluation has in `failures`, `damage` and each method's `error`.
    (evaluation,) = (item for item in work if not isinstance(item, Notice))
    return evaluation


def features(
    inputs: Inputs,
    template: str = "gei",
    *,
    parameters: Mapping[str, object] | None = None,
    name: str | None = None,
    name_from: str | None = None,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Features:
    """Return a template's samples of every walk, with a warning for each clip that is damaged or has none.

    Args:
        parameters: The template's.
        name: The walker in all the clips. By default, each first-level folder is a person.
        name_from: A regular expression whose first group finds the name in a clip's path under its input.
    """
    runner = Runner(pipeline, jobs, scheduler)
    for item in extracting(
        inputs, runner, template=template, parameters=parameters, name=name, name_from=name_from
    ):
        if isinstance(item, Notice):
            warnings.warn(item.message, stacklevel=2)
        else:
            found = item
    return found


def _path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def _texts(given: AnyPath | Iterable[AnyPath] | None) -> list[str]:
    return [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given or [])]
