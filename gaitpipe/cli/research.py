"""The commands for trying things out: `methods`, `simulate` and `train`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ..errors import GaitpipeError
from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner

_AUTO = "The default: a learnt embedding, fused with what the gallery teaches."
_HELD_OUT_HELP = "People kept back to calibrate and test on. By default a fifth, and at least 3."


def methods(as_json: options.AsJson = False) -> None:
    """List what can be passed to --method and --param."""
    for kind in ("method", "template", "recognizer"):
        rows = []
        for name, summary, parameters in (
            [("auto", _AUTO, {})] if kind == "method" else _described(kind)
        ):
            if as_json:
                terminal.say_json(
                    {"kind": kind, "name": name, "summary": summary, "parameters": parameters}
                )
            rows.append((name, summary))
            if parameters:
                rows.append(
                    ("", "  " + " ".join(f"{key}={value}" for key, value in parameters.items()))
                )
        if not as_json:
            terminal.table([kind.capitalize(), "Summary, and parameters with their defaults"], rows)
            terminal.say()
    if not as_json:
        terminal.say(
            "A method is auto or TEMPLATE+RECOGNIZER, as in --method fourier+gpca --param k=8."
        )


def _described(role: str) -> list[tuple[str, str, dict[str, str]]]:
    from ..methods.parameters import as_text
    from ..methods.registry import named

    found = []
    for name, part in named(role).items():
        try:
            found.append(
                (name, part.summary, {key: as_text(each) for key, each in part.defaults().items()})
            )
        except GaitpipeError as error:  # One broken plugin must not hide the rest.
            found.append((name, str(error), {}))
    return found


def simulate(
    out: options.Out,
    people: Annotated[int, Option(metavar="N", help="People to enrol.")] = 5,
    clips: Annotated[int, Option(metavar="N", help="Clips to enrol of each.")] = 2,
    probes: Annotated[
        int, Option(metavar="N", help="Probes of each person and each stranger.")
    ] = 1,
    strangers: Annotated[int, Option(metavar="N", help="People who appear only in probes.")] = 1,
    angle: Annotated[float, Option(metavar="DEGREES", help="0 is sideways; 90 is frontal.")] = 0,
    size: Annotated[str, Option(metavar="WxH", help="The picture's size in pixels.")] = "320x240",
    fps: Annotated[float, Option(metavar="RATE", help="Frames a second.")] = 25,
    vary_clothes: Annotated[
        bool, Option("--vary-clothes", help="Other clothes in each clip.")
    ] = False,
    bags: Annotated[bool, Option("--bags", help="A bag in about half of the clips.")] = False,
    masks: Annotated[bool, Option("--masks", help="Also write each clip's true masks.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other people.")] = 0,
    *,
    style: terminal.Style,
) -> None:
    """Render labelled clips of synthetic walkers."""
    from ..simulator.dataset import Simulation, render

    sides = re.fullmatch(r"([0-9]{1,9})[xX]([0-9]{1,9})", size)
    if not sides:
        raise BadParameter(f"{size!r} is not WIDTHxHEIGHT, such as 320x240.", param_hint="--size")
    shape = int(sides[1]), int(sides[2])
    wanted = Simulation(
        people, clips, probes, strangers, angle, shape, fps, vary_clothes, bags, masks, seed
    )
    with terminal.Listing("Clip", "Name", "Period", "Bag", style=style) as listing:
        for truth in terminal.progress(render(wanted, out), "Rendering", wanted.clip_count):
            listing.add(
                asdict(truth), out / truth.file, truth.name, f"{truth.period:.2f} s", truth.bag
            )


def train(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="Holds a folder of clips for each person.")
    ],
    out: Annotated[Path, Option(metavar="NETWORK", help="The .onnx file to write.")],
    steps: Annotated[
        int | None, Option(metavar="N", min=1, help="By default, 20 for each person.")
    ] = None,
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
    with terminal.Listing(
        "Network", "Rank-1", "Accepted", "Strangers accepted", style=style
    ) as listing:
        for when, trial in (("before", asdict(done.before)), ("after", asdict(done.after))):
            listing.add(
                {"network": when} | trial, when, *(f"{share:.1%}" for share in trial.values())
            )
    terminal.note(
        f"{out} learnt from {len(done.trained_on):,} people. "
        f"It was calibrated and tested on {len(done.held_out):,} others."
    )
