"""Measure how well methods recognise the people in labelled clips."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..evaluation import Evaluation, Plan, tables
from ..evaluation.comparison import Bench
from ..evaluation.entrants import entrants
from ..evaluation.sources import Sources
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO
from ..output.destinations import check_output_file, check_suffix
from ..progress import Notice
from .galleries import damage_notice


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """The files to write. Those with charts import Matplotlib only if they are asked for."""

    report: Path | None = None
    figures: Path | None = None
    curves: Path | None = None
    scores: Path | None = None

    def check(self) -> None:
        for path, suffixes in (
            (self.report, (".html", ".htm")),
            (self.curves, (".csv",)),
            (self.scores, (".csv",)),
        ):
            if path is not None:
                check_suffix(path, suffixes)
                check_output_file(path)
        if self.curves and self.curves == self.scores:
            raise GaitpipeError(
                f"{self.curves} can't hold both curves and scores. Name two files.", "same_output"
            )
        if self.figures:
            from ..evaluation.paper import check_figures_folder

            check_figures_folder(self.figures)

    def write(self, evaluation: Evaluation) -> None:
        if self.curves:
            tables.write_records(self.curves, tables.curve_records(evaluation))
        if self.scores:
            tables.write_records(self.scores, tables.score_records(evaluation))
        if self.figures:
            evaluation.save_figures(self.figures)
        if self.report:
            from ..evaluation.report import write_report

            write_report(self.report, evaluation)


def evaluate(
    plan: Plan,
    runner: Runner,
    *,
    methods: object = AUTO,
    parameters: Mapping[str, object] | None = None,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    outputs: Outputs | None = None,
) -> Iterator[Evaluation | Notice]:
    """Yield a warning for each clip and method that failed, then the evaluation.

    The options are those of `gaitpipe.evaluate`. Mistakes in them are found before any clip is read.
    """
    if not 0 < false_match_rate < 1:
        raise GaitpipeError(
            f"The false match rate must be between 0 and 1, not {false_match_rate}.", "bad_false_match_rate"
        )
    outputs = outputs or Outputs()
    outputs.check()
    with ExitStack() as stack:
        sources = Sources(runner, stack, plan.name_from)
        protocol = plan.applied(sources)
        chosen = entrants(methods, parameters, sources.results)
        yield from sources.warnings
        bench = Bench(protocol, sources, chosen, runner, stack, short=plan.short)
        evaluation = bench.compare(false_match_rate, every_score=bool(outputs.scores))

    yield from (each for each in evaluation.warnings if each not in sources.warnings)
    for source, damage in evaluation.damage.items():
        yield from damage_notice(source, damage)
    for source, reason in evaluation.failures.items():
        yield reason.about(source)
    for result in evaluation.methods:
        if result.error:
            yield Notice(result.error.code, f"{result.label} is left out. {result.error}")
    outputs.write(evaluation)
    yield evaluation
