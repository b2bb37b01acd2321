"""The commands for trying things out: `methods`, `simulate` and `train`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, BadParameter, Option

from ..errors import GaitpipeError
from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner

_KINDS = ("method", "template", "recognizer")


class _Choice(NamedTuple):
    """A method, a template or a recognizer that can be given by its name."""

    name: str
    summary: str
    parameters: dict[str, str]
    """With their defaults, as they would be typed."""


_AUTO = _Choice("auto", "The default: a learnt embedding, fused with what the gallery teaches.", {})


def methods(as_json: options.AsJson = False) -> None:
    """List what can be passed to --method and --param."""
    if as_json:
        for kind in _KINDS:
            for choice in _choices(kind):
                terminal.say_json({"kind": kind, **choice._asdict()})
        return

    for kind in _KINDS:
        rows = []
        for name, summary, parameters in _choices(kind):
            rows.append((name, summary))
            if parameters:
                defaults = " ".join(f"{key}={value}" for key, value in parameters.items())
                rows.append(("", f"  {defaults}"))
        terminal.table([kind.capitalize(), "Summary, and parameters with their defaults"], rows)
        terminal.say()
    terminal.say(
        "A method is auto or TEMPLATE+RECOGNIZER, as in --method fourier+gpca --param k=8."
    )


def _choices(kind: str) -> list[_Choice]:
    if kind == "method":
        return [_AUTO]

    from ..methods.parameters import as_text
    from ..methods.registry import named

    choices = []
    for name, part in named(kind).items():
        try:
            summary = part.summary
            defaults = {key: as_text(value) for key, value in part.defaults().items()}
        except GaitpipeError as error:
            # One broken plugin must not hide the rest.
            summary = str(error)
            defaults = {}
        choices.append(_Choice(name, summary, defaults))
    return choices


_Probes = Annotated[int, Option(metavar="N", help="Probes of each person and each stranger.")]
_VaryClothes = Annotated[bool, Option("--vary-clothes", help="Other clothes in each clip.")]


def simulate(
    out: options.Out,
    people: Annotated[int, Option(metavar="N", help="People to enrol.")] = 5,
    clips: Annotated[int, Option(metavar="N", help="Clips to enrol of each.")] = 2,
    probes: _Probes = 1,
    strangers: Annotated[int, Option(metavar="N", help="People who appear only in probes.")] = 1,
    angle: Annotated[float, Option(metavar="DEGREES", help="0 is sideways; 90 is frontal.")] = 0,
    size: Annotated[str, Option(metavar="WxH", help="The picture's size in pixels.")] = "320x240",
    fps: Annotated[float, Option(metavar="RATE", help="Frames a second.")] = 25,
    vary_clothes: _VaryClothes = False,
    bags: Annotated[bool, Option("--bags", help="A bag in about half of the clips.")] = False,
    masks: Annotated[bool, Option("--masks", help="Also write each clip's true masks.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other people.")] = 0,
    *,
    style: terminal.Style,
) -> None:
    """Render labelled clips of synthetic walkers."""
    from ..simulator.dataset import Simulation, render

    simulation = Simulation(
        people=people,
        clips=clips,
        probes=probes,
        strangers=strangers,
        angle=angle,
        size=_parse_size(size),
        fps=fps,
        vary_clothes=vary_clothes,
        bags=bags,
        masks=masks,
        seed=seed,
    )
    with terminal.Listing("Clip", "Name", "Period", "Bag", style=style) as listing:
        for truth in terminal.progress(render(simulation, out), "Rendering", simulation.clip_count):
            period = f"{truth.period:.2f} s"
            listing.add(asdict(truth), out / truth.file, truth.name, period, truth.bag)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(?P<width>[0-9]{1,9})[xX](?P<height>[0-9]{1,9})", text)
    if not match:
        raise BadParameter(f"{text!r} is not WIDTHxHEIGHT, such as 320x240.", param_hint="--size")
    return int(match["width"]), int(match["height"])


_People = Annotated[
    Path, Argument(metavar="FOLDER", help="Holds a folder of clips for each person.")
]
_Steps = Annotated[int | None, Option(metavar="N", min=1, help="By default, 20 for each person.")]
_HeldOut = Annotated[
    int | None,
    Option(
        metavar="N",
        help="People kept back to calibrate and test on. By default a fifth, and at least 3.",
    ),
]


def train(
    folder: _People,
    out: Annotated[Path, Option(metavar="NETWORK", help="The .onnx file to write.")],
    steps: _Steps = None,
    held_out: _HeldOut = None,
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
    (training,) = terminal.results(work)
    columns = ("Network", "Rank-1", "Accepted", "Strangers accepted")
    with terminal.Listing(*columns, style=style) as listing:
        for when, trial in (("before", training.before), ("after", training.after)):
            shares = asdict(trial)
            percentages = [f"{share:.1%}" for share in shares.values()]
            listing.add({"network": when} | shares, when, *percentages)
    terminal.note(
        f"{out} learnt from {len(training.trained_on):,} people. "
        f"It was calibrated and tested on {len(training.held_out):,} others."
    )
