"""The calls that find walks, enrol people and identify them."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ..batch import AnyPath, Inputs, Runner
from ..enrolment.clips import Enrolment
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification import DEFAULT_FALSE_MATCH_RATE, Result
from ..methods import AUTO, AnyMethod
from ..pipeline import Outcome
from ..stages.walk import Walk
from ..usecases.enroll import enroll as run_enroll
from ..usecases.identify import Question
from ..usecases.identify import identify as run_identify
from ..usecases.process import Processed
from ..usecases.process import process as run_process
from . import Reading, results

if TYPE_CHECKING:
    from ..export import Exported
    from ..export.places import Layout


def examine(inputs: Inputs, **reading: Unpack[Reading]) -> list[Outcome]:
    """Return each clip's outcome: its walks, or the reason that it has none."""
    runner = Runner(**reading)
    return list(runner.read(runner.clips(inputs), "Reading"))


def find_walks(inputs: Inputs, **reading: Unpack[Reading]) -> list[Walk]:
    """Return every walk, with a warning for each clip that is damaged or has none.

    Raises:
        GaitpipeError: Nothing could be read.
    """
    outcomes = examine(inputs, **reading)
    if outcomes and all(outcome.unreadable for outcome in outcomes):
        raise GaitpipeError(outcomes[0].reason)
    for outcome in outcomes:
        for problem in (outcome.reason, outcome.damage):
            if problem:
                warnings.warn(f"{outcome.source}: {problem}", stacklevel=2)
    return [walk for outcome in outcomes for walk in outcome.walks]


def enroll(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    *,
    name: str | None = None,
    name_from: str | None = None,
    walk: int | None = None,
    camera: str | None = None,
    **reading: Unpack[Reading],
) -> list[Enrolment]:
    """Add each clip's walks to a gallery, whose file is created if need be.

    There is one enrolment for each clip. That of a refused clip has a `reason`.

    Args:
        name: The walker in all the clips. By default, each first-level folder is a person.
        name_from: A regular expression whose first group finds the name in a clip's path under its
            input.
        walk: The number, from 1, of the only walk to enrol from the only clip. It is not checked.
        camera: The name of the camera that filmed the clips, to note beside each walk.
    """
    runner = Runner(**reading)
    work = run_enroll(
        inputs, gallery, runner, name=name, name_from=name_from, walk=walk, camera=camera
    )
    return list(results(work))


def identify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    *,
    method: AnyMethod = AUTO,
    top: int = 3,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    same_person: bool = False,
    closed_set: bool = False,
    threshold: float | None = None,
    **reading: Unpack[Reading],
) -> list[Result]:
    """Return a result for each walk, and for each clip without any.

    Args:
        gallery: An open gallery, its file, or a folder of people to enrol for this call only.
        top: How many candidates to give.
        false_match_rate: The share of strangers' walks that may get a name.
        same_person: All the walks are one person's, and get one result together.
        closed_set: Every walker is enrolled, as in published experiments, so whoever scores best
            is always named.
        threshold: Name whoever's score reaches this, with no check by the gait network.
    """
    question = Question(
        method=method,
        false_match_rate=false_match_rate,
        same_person=same_person,
        top=top,
        closed_set=closed_set,
        threshold=threshold,
    )
    work = run_identify(inputs, gallery, Runner(**reading), question)
    answers = list(results(work))
    return [answer.result for answer in answers]


def verify(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    name: str,
    *,
    method: AnyMethod = AUTO,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    same_person: bool = False,
    threshold: float | None = None,
    **reading: Unpack[Reading],
) -> list[Result]:
    """Like `identify`, but ask only whether each walk is `name`'s."""
    question = Question(
        method=method,
        false_match_rate=false_match_rate,
        same_person=same_person,
        name=name,
        threshold=threshold,
    )
    work = run_identify(inputs, gallery, Runner(**reading), question)
    answers = list(results(work))
    return [answer.result for answer in answers]


def process(inputs: Inputs, out: AnyPath, **reading: Unpack[Reading]) -> list[Processed]:
    """Save each clip's walks as walk files under `out`, but for those saved by an earlier call."""
    work = run_process(inputs, Path(out), Runner(**reading))
    return list(results(work))


def export_walks(
    inputs: Inputs,
    out: AnyPath,
    *,
    stages: bool = False,
    layout: "Layout" = "walks",
    size: int | str = 64,
    **reading: Unpack[Reading],
) -> list["Exported"]:
    """Write each walk's silhouettes under `out`, and `index.html` to show how they were found."""
    from ..usecases.export import export as run_export

    work = run_export(inputs, Path(out), Runner(**reading), stages=stages, layout=layout, size=size)
    return list(results(work))
