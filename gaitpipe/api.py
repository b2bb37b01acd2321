"""One call for each job. `inputs` is a path or several, of any kind that the command line takes.

Throughout, `pipeline` sets how walks are found, `jobs` is the number of processes (by default, one a
core), and `scheduler` is the address of a Dask cluster to use instead.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .batch import AnyPath, Inputs, Runner
from .enrolment.single import Enrolment
from .errors import GaitpipeError
from .gallery import Gallery
from .identification import DEFAULT_FALSE_MATCH_RATE, Result
from .methods import AUTO, Method
from .output.destinations import check_output_file
from .pipeline import Outcome, Pipeline
from .processing import Processed
from .progress import Notice, Progress, silent
from .stages.walk import Walk
from .usecases.enroll import enroll as enrolling
from .usecases.identify import identify as identifying
from .usecases.process import process as processing

if TYPE_CHECKING:
    from .evaluation import Evaluation
    from .export import Exported, Layout

Item = TypeVar("Item")

_USUAL = Pipeline()


def examine(
    inputs: Inputs, *, pipeline: Pipeline = _USUAL, jobs: int | None = None, scheduler: str | None = None
) -> list[Outcome]:
    """Return each clip's outcome: its walks, or the reason that it has none."""
    runner = Runner(pipeline, jobs, scheduler)
    return list(runner.read(runner.clips(inputs), "Reading"))


def find_walks(
    inputs: Inputs, *, pipeline: Pipeline = _USUAL, jobs: int | None = None, scheduler: str | None = None
) -> list[Walk]:
    """Return every walk, with a warning for each clip that is damaged or has none.

    Raises:
        GaitpipeError: Nothing could be read.
    """
    outcomes = examine(inputs, pipeline=pipeline, jobs=jobs, scheduler=scheduler)
    if outcomes and all(outcome.unreadable for outcome in outcomes):
        raise GaitpipeError(outcomes[0].reason)
    for outcome in outcomes:
        for note in filter(None, (outcome.reason, outcome.damage)):
            warnings.warn(f"{outcome.source}: {note}", stacklevel=2)
    return [walk for outcome in outcomes for walk in outcome.walks]


def enroll(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    *,
    name: str | None = None,
    name_from: str | None = None,
    walk: int | None = None,
    camera: str | None = None,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Enrolment]:
    """Add each clip's walks to a gallery, whose file is created if need be. A refused clip has a `reason`.

    Args:
        name: The walker in all the clips. By default, each first-level folder is a person.
        name_from: A regular expression whose first group finds the name in a clip's path under its input.
        walk: The number, from 1, of the only walk to enrol from the only clip. It is not checked.
        camera: The name of the fixed camera that filmed the clips.
    """
    runner = Runner(pipeline, jobs, scheduler)
    return list(
        _results(enrolling(inputs, gallery, runner, name=name, name_from=name_from, walk=walk, camera=camera))
    )


def identify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    *,
    method: Method | str = AUTO,
    top: int = 3,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """Return a result for each walk, and for each clip without any.

    Args:
        gallery: An open gallery, its file, or a folder of people to enrol for this call only.
        top: How many candidates to give.
        false_match_rate: The share of strangers' walks that may get a name.
    """
    runner = Runner(pipeline, jobs, scheduler)
    work = identifying(inputs, gallery, runner, method=method, top=top, false_match_rate=false_match_rate)
    return [answer.result for answer in _results(work)]


def verify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    name: str,
    *,
    method: Method | str = AUTO,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """Like `identify`, but ask only whether each walk is `name`'s."""
    runner = Runner(pipeline, jobs, scheduler)
    work = identifying(inputs, gallery, runner, name=name, method=method, false_match_rate=false_match_rate)
    return [answer.result for answer in _results(work)]


def process(
    inputs: Inputs,
    out: AnyPath,
    *,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Processed]:
    """Save each clip's walks as walk files under `out`, doing only what an earlier call hasn't done."""
    return list(_results(processing(inputs, Path(out), Runner(pipeline, jobs, scheduler))))


def export_walks(
    inputs: Inputs,
    out: AnyPath,
    *,
    stages: bool = False,
    layout: Layout = "walks",
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
) -> list[Exported]:
    """Write each walk's silhouettes under `out`, and `index.html`, which shows how they were found."""
    from .usecases.export import export

    return list(_results(export(inputs, Path(out), Runner(pipeline, jobs), stages=stages, layout=layout)))


def evaluate(
    folder: AnyPath | None = None,
    *,
    protocol: str | None = None,
    folds: int | None = None,
    gallery: AnyPath | None = None,
    probes: AnyPath | None = None,
    name_from: str | None = None,
    methods: str | Iterable[str] = AUTO,
    parameters: Mapping[str, object] | None = None,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    report: AnyPath | None = None,
    pipeline: Pipeline = _USUAL,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Measure accuracy on one `folder` that a `protocol` splits, or on a `gallery` folder and `probes`.

    Args:
        protocol: One of `gaitpipe.evaluation.PROTOCOLS`; by default, cross-validation in `folds` folds.
        methods: A name or several. `all` stands for every published method and `auto`.
        parameters: For every one of the methods.
        report: Where to write the results as an HTML page.
    """
    from .evaluation import PROTOCOLS, compare, named_protocol, resolve_methods, two_folders

    chosen = resolve_methods([methods] if isinstance(methods, str) else methods, parameters)
    if report is not None:
        check_output_file(Path(report))
    if folder is not None and gallery is None and probes is None:
        plan = named_protocol(Path(folder), protocol or PROTOCOLS[0], folds=folds, name_from=name_from)
    elif gallery is not None and probes is not None and (folder, protocol, folds) == (None, None, None):
        plan = two_folders(Path(gallery), Path(probes), name_from=name_from)
    else:
        raise GaitpipeError("Give either one folder and its --protocol, or both --gallery and --probes.")

    evaluation = compare(
        plan,
        chosen,
        pipeline,
        false_match_rate=false_match_rate,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    )
    if report is not None:
        from .evaluation.report import write_report

        write_report(report, evaluation)
    return evaluation


def _results(work: Iterable[Item | Notice]) -> Iterator[Item]:
    """Pass on a use case's results, and raise its notices as Python warnings."""
    for item in work:
        if not isinstance(item, Notice):
            yield item
        elif item.code != "damaged":  # Each result has its `damage` already.
            warnings.warn(item.message, stacklevel=3)
