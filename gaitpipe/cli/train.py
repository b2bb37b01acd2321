"""`gaitpipe train`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner

_HELD_OUT_HELP = "People kept back to calibrate and test on. By default a fifth, and at least 3."


def train(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Holds a folder of clips for each person.")],
    out: Annotated[Path, Option(metavar="NETWORK", help="The .onnx file to write.")],
    steps: Annotated[int | None, Option(metavar="N", min=1, help="By default, 20 for each person.")] = None,
    held_out: Annotated[int | None, Option(metavar="N", help=_HELD_OUT_HELP)] = None,
    name_from: options.NameFrom = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Go on training the network with your own labelled walks, for use with --network.

    It needs PyTorch. If it is stopped, the same command resumes.
    """
    from ..usecases.train import train

    work = train(folder, out, runner, steps=steps, held_out=held_out, name_from=name_from)
    (done,) = terminal.results(work)
    with terminal.Listing("Network", "Rank-1", "Accepted", "Strangers accepted", style=style) as listing:
        for when, trial in (("before", asdict(done.before)), ("after", asdict(done.after))):
            listing.add({"network": when} | trial, when, *(f"{share:.1%}" for share in trial.values()))
    terminal.note(
        f"{out} learnt from {len(done.trained_on):,} people. "
        f"It was calibrated and tested on {len(done.held_out):,} others."
    )
