"""`gaitpipe simulate`."""

import re
from dataclasses import asdict
from typing import Annotated

from typer import BadParameter, Option

from . import options, terminal


def simulate(
    out: options.Out,
    people: Annotated[int, Option(metavar="N", help="People to enrol.")] = 5,
    clips: Annotated[int, Option(metavar="N", help="Clips to enrol of each.")] = 2,
    probes: Annotated[int, Option(metavar="N", help="Probes of each person and each stranger.")] = 1,
    strangers: Annotated[int, Option(metavar="N", help="People who appear only in probes.")] = 1,
    angle: Annotated[float, Option(metavar="DEGREES", help="0 is sideways; 90 is frontal.")] = 0,
    size: Annotated[str, Option(metavar="WxH", help="The picture's size in pixels.")] = "320x240",
    fps: Annotated[float, Option(metavar="RATE", help="Frames a second.")] = 25,
    vary_clothes: Annotated[bool, Option("--vary-clothes", help="Other clothes in each clip.")] = False,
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
    wanted = Simulation(people, clips, probes, strangers, angle, shape, fps, vary_clothes, bags, masks, seed)
    with terminal.Listing("Clip", "Name", "Period", "Bag", style=style) as listing:
        for truth in terminal.progress(render(wanted, out), "Rendering", wanted.clip_count):
            listing.add(asdict(truth), out / truth.file, truth.name, f"{truth.period:.2f} s", truth.bag)
