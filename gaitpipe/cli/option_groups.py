"""Let one parameter of a command stand for a whole group of options.

Typer makes an option of each parameter, so every command that reads clips would have to repeat a
dozen of them. Instead such a command has a parameter called `runner`. A *group* of that name is a
function, which takes the options and returns the `Runner`. `expanded` shows typer the group's
parameters in place of `runner`, and calls the group before the command. Groups may use other groups
in the same way.
"""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import BadParameter, Option

from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner
    from ..pipeline import Pipeline

Command = Callable[..., object]
_Group = TypeVar("_Group", bound=Command)

_GROUPS: dict[str, Command] = {}


def option_group(name: str) -> Callable[[_Group], _Group]:
    """Make the decorated function the group for which any parameter called `name` stands."""

    def register(group: _Group) -> _Group:
        _GROUPS[name] = group
        return group

    return register


def expanded(command: Command) -> Command:
    """Return `command` as typer should see it, with each group's options in place of its name."""
    groups: dict[str, Command] = {}
    parameters: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if name in _GROUPS:
            groups[name] = expanded(_GROUPS[name])
            parameters += signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def call(**values: object) -> object:
        for name, group in groups.items():
            of_group = {key: values.pop(key) for key in signature(group).parameters}
            values[name] = group(**of_group)
        return command(**values)

    return _disguised(call, command, parameters)


_Network = Annotated[
    Path | None,
    Option(metavar="FILE", help="Match walks with this ONNX network, not the shipped one."),
]


def with_network(command: Command) -> Command:
    """Give a command that matches walks the option `--network`, which holds while it runs."""

    def call(network: Path | None, **values: object) -> object:
        from ..methods.own_network import use_network

        with use_network(network):
            return command(**values)

    option = Parameter("network", Parameter.KEYWORD_ONLY, default=None, annotation=_Network)
    return _disguised(call, command, [*signature(command).parameters.values(), option])


def _disguised(call: Command, command: Command, parameters: list[Parameter]) -> Command:
    """Make `call` look to typer like `command` with these `parameters`."""
    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    call.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    call.__name__ = command.__name__
    call.__doc__ = command.__doc__
    return call


_Fps = Annotated[
    float | None,
    Option(metavar="RATE", help="The frame rate, if a clip states none or a wrong one."),
]
_Background = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="A picture or clip of the empty scene. By default it is learnt from each clip.",
    ),
]
_Published = Annotated[
    bool,
    Option(
        "--published",
        help="Run the papers' stages alone: plain subtraction, morphology and the width's period.",
    ),
]
_NoRefine = Annotated[
    bool,
    Option(
        "--no-refine",
        help="Leave out only the network that cleans the masks. They then take in shadows.",
    ),
]
_MaskThreshold = Annotated[
    float | None,
    Option(
        metavar="GREYS",
        help="How far a pixel must differ from the background. With --published, 15.",
    ),
]
_Opening = Annotated[
    int | None,
    Option(
        metavar="PIXELS", help="Remove specks thinner than this. It is odd: with --published, 3."
    ),
]
_Closing = Annotated[
    int | None,
    Option(
        metavar="PIXELS", help="Fill cracks narrower than this. It is odd: with --published, 11."
    ),
]
_Aspect = Annotated[
    float | None,
    Option(
        metavar="W:H",
        parser=options.parse_ratio,
        help="The picture's true shape, if it was stored squeezed.",
    ),
]
_Rotate = Annotated[int, Option(metavar="DEGREES", help="Turn pictures clockwise: 90, 180 or 270.")]
_Crop = Annotated[
    Any,  # Typer would take a tuple for four separate values.
    Option(
        metavar="L,T,W,H",
        parser=options.parse_box,
        help="Use only this part: left, top, width and height in pixels.",
    ),
]
_Start = Annotated[float, Option(metavar="S", help="Skip the first S seconds of each clip.")]
_End = Annotated[float | None, Option(metavar="S", help="Stop S seconds into each clip.")]


@option_group("pipeline")
def _pipeline(
    fps: _Fps = None,
    background: _Background = None,
    published: _Published = False,
    no_refine: _NoRefine = False,
    mask_threshold: _MaskThreshold = None,
    opening: _Opening = None,
    closing: _Closing = None,
    aspect: _Aspect = None,
    rotate: _Rotate = 0,
    crop: _Crop = None,
    start: _Start = 0,
    end: _End = None,
) -> "Pipeline":
    from ..pipeline import Pipeline

    return Pipeline(
        fps=fps,
        background=background,
        published=published,
        refine=not no_refine,
        mask_threshold=mask_threshold,
        opening=opening,
        closing=closing,
        aspect=aspect,
        rotate=rotate,
        crop=crop,
        start=start,
        end=end,
    )


_Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", min=1, help="Clips to work on at once. By default, one a core."),
]
_Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Read the clips on a Dask cluster.")
]


@option_group("runner")
def _runner(*, pipeline: "Pipeline", jobs: _Jobs = None, scheduler: _Scheduler = None) -> "Runner":
    from ..batch import Runner

    return Runner(pipeline, jobs, scheduler, progress=terminal.progress, warn=terminal.show)


@option_group("local_runner")
def _local_runner(*, pipeline: "Pipeline", jobs: _Jobs = None) -> "Runner":
    """A runner for the commands that can't use a cluster."""
    return _runner(pipeline=pipeline, jobs=jobs)


@option_group("style")
def _style(as_json: options.AsJson = False, as_csv: options.AsCsv = False) -> terminal.Style:
    if as_json and as_csv:
        raise BadParameter("Give either --json or --csv, not both.")
    if as_json:
        return "json"
    if as_csv:
        return "csv"
    return "table"
