"""Measure how well methods recognise the people in labelled clips."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..evaluation import Evaluation, Plan
from ..evaluation.compared_methods import entrants
from ..evaluation.evaluation import write_csv
from ..evaluation.experiment import Bench
from ..evaluation.sources import Sources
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

    The options are those of `gaitpipe.evaluate`. Mistakes in them are found before any clip is read.
    """
    if not 0 < false_match_rate < 1:
        message = f"The false match rate must be between 0 and 1, not {false_match_rate}."
        raise GaitpipeError(message, "bad_false_match_rate")
    for path, suffixes in ((report, (".html", ".htm")), (curves, (".csv",)), (scores, (".csv",))):
        if path:
            check_output_file(path, *suffixes)
    if curves and curves == scores:
        raise GaitpipeError(
            f"{curves} can't hold both curves and scores. Name two files.", "same_output"
        )
    if figures or report:
        from ..evaluation import documents  # It imports Matplotlib.
    if figures:
        documents.check_figures_folder(figures)

    with Sources(runner, plan.name_from) as sources:
        protocol = plan.applied(sources)
        chosen = entrants(methods, parameters or {}, sources.results)
        yield from sources.warnings
        bench = Bench(protocol, sources, chosen, plan.short)
        evaluation = bench.compare(false_match_rate, every_score=bool(scores))
    warnings = [*evaluation.warnings, *mixed_masks_notice(bench.refined)]
    evaluation = replace(evaluation, warnings=warnings)

    yield from (each for each in evaluation.warnings if each not in sources.warnings)
    for source, damage in evaluation.damage.items():
        yield from damage_notice(source, damage)
    yield from (reason.about(source) for source, reason in evaluation.failures.items())
    for what, error in evaluation.left_out():
        yield Notice(error.code, f"{what} is left out. {error}")

    for path, records in (
        (curves, evaluation.curve_records()),
        (scores, evaluation.score_records()),
    ):
        if path:
            first = next(records)
            write_csv(path, first, (record.values() for record in chain([first], records)))
    if figures:
        evaluation.save_figures(figures)
    if report:
        write_text(report, documents.page("evaluation.html", evaluation))
    yield evaluation
