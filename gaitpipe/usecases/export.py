"""Write out the silhouettes of some inputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..batch import Inputs, Runner
from ..export import Exported, export_clips
from ..progress import Notice
from .galleries import damage_notice


def export(
    inputs: Inputs, out: Path, runner: Runner, **options: Any
) -> Iterator[Exported | Notice]:
    """The options are those of `export_clips`."""
    for exported in export_clips(runner.clips(inputs, out=out), out, runner, **options):
        yield from damage_notice(exported.outcome.source, exported.outcome.damage)
        yield exported
