"""Save the walks in clips as walk files."""

from collections.abc import Iterator
from pathlib import Path

from .. import processing
from ..batch import Inputs, Runner
from ..progress import Notice
from .galleries import damage_notice


def process(inputs: Inputs, out: Path, runner: Runner) -> Iterator[processing.Processed | Notice]:
    """Yield each clip's record, doing only what an earlier run into `out` hasn't done."""
    clips = runner.clips(inputs, out=out)
    work = processing.process(
        clips, out, runner.pipeline, jobs=runner.jobs, scheduler=runner.scheduler, cancel=runner.cancel
    )
    for done in runner.progress(work, "Processing", len(clips)):
        yield from damage_notice(done.record.source, done.record.damage)
        yield done
