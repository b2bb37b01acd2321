"""Write out silhouettes, and a page that shows how they were found."""

from collections.abc import Iterator
from pathlib import Path

from ..batch import Inputs, Runner
from ..export import Exported, Layout, export_clips
from ..progress import Notice
from .galleries import damage_notice


def export(
    inputs: Inputs,
    out: Path,
    runner: Runner,
    *,
    stages: bool = False,
    layout: Layout = "walks",
    size: int | str = 64,
) -> Iterator[Exported | Notice]:
    """Yield each clip's export. The options are those of `export_clips`."""
    clips = runner.clips(inputs, out=out)
    work = export_clips(
        clips,
        out,
        runner.pipeline,
        stages=stages,
        layout=layout,
        size=size,
        jobs=runner.jobs,
        cancel=runner.cancel,
    )
    for done in runner.progress(work, "Exporting", len(clips)):
        yield from damage_notice(done.outcome.source, done.outcome.damage)
        yield done
