"""Measure how well methods recognise the people in labelled clips."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..evaluation import Evaluation, Plan, documents, records
from ..evaluation.compared_methods import compared_methods
from ..evaluation.experiment import Experiment
from ..evaluation.sources import Sources
from ..evaluation.tables import write_csv
from ..gallery import mixed_masks_notice
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO
from ..output.destinations import check_output_file
from ..output.files import write_text
from ..progress import Notice
from .galleries import damage_notice


def evaluate(
    plan: Plan,
    runner: Runner,
    methods: object = AUTO,
    parameters: Mapping[str, object] | None = None,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    report: Path | None = None,
    figures: Path | None = None,
    curves: Path | None = None,
    scores: Path | None = None,
) -> Iterator[Evaluation | Notice]:
    """Yield a warning for each clip and method that failed, then the evaluation.

    The options are those of `gaitpipe.evaluate`. They are checked before any clip is read.
    """
    if not 0 < false_match_rate < 1:
        message = f"The false match rate must be between 0 and 1, not {false_match_rate}."
        raise GaitpipeError(message, "bad_false_match_rate")
    _check_outputs(report, figures, curves, scores)

    with Sources(runner, plan.name_from) as sources:
        protocol = plan.applied(sources)
        compared = compared_methods(methods, parameters or {}, sources.results)
        yield from sources.warnings
        experiment = Experiment(protocol, sources, compared, plan.short)
        evaluation = experiment.run(false_match_rate, every_score=bool(scores))
    warnings = [*evaluation.warnings, *mixed_masks_notice(experiment.refined)]
    evaluation = replace(evaluation, warnings=warnings)

    yield from (warning for warning in warnings if warning not in sources.warnings)
    yield from _failure_notices(evaluation)

    if curves:
        _write_records(curves, records.curve_records(evaluation))
    if scores:
        _write_records(scores, records.score_records(evaluation))
    if figures:
        evaluation.save_figures(figures)
    if report:
        write_text(report, documents.page("evaluation.html", evaluation))
    yield evaluation


def _check_outputs(
    report: Path | None, figures: Path | None, curves: Path | None, scores: Path | None
) -> None:
    if report:
        check_output_file(report, ".html", ".htm")
    if curves:
        check_output_file(curves, ".csv")
    if scores:
        check_output_file(scores, ".csv")
    if curves and curves == scores:
        message = f"{curves} can't hold both curves and scores. Name two files."
        raise GaitpipeError(message, "same_output")
    if figures:
        documents.check_figures_folder(figures)


def _failure_notices(evaluation: Evaluation) -> Iterator[Notice]:
    for source, damage in evaluation.damage.items():
        yield from damage_notice(source, damage)
    for source, reason in evaluation.failures.items():
        yield reason.about(source)
    for what, error in evaluation.left_out():
        yield Notice(error.code, f"{what} is left out. {error}")


def _write_records(path: Path, rows: Iterator[records.Record]) -> None:
    """Write them as they come, since there may be millions. The first gives the header."""
    first = next(rows)
    write_csv(path, first.keys(), (row.values() for row in chain([first], rows)))
