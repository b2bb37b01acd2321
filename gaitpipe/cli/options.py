"""The arguments and options that several commands share."""

import re
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from . import terminal

if TYPE_CHECKING:
    from ..batch import Runner
    from ..pipeline import Pipeline

Command = Callable[..., object]

DEFAULT_METHOD = "auto"
DEFAULT_FALSE_MATCH_RATE = 0.01

_FPS = "The frame rate, if a clip states none or a wrong one."
_BACKGROUND = "A picture or clip of the empty scene. By default it is learnt from each clip."
_PUBLISHED = "Run the papers' stages alone: plain subtraction, morphology and the width's period."
_NO_REFINE = "Leave out only the network that cleans the masks. They then take in shadows."
_MASK_THRESHOLD = "How far a pixel must differ from the background. With --published, 15."
_OPENING = "Remove specks thinner than this. It is odd: with --published, 3."
_CLOSING = "Fill cracks narrower than this. It is odd: with --published, 11."
_ASPECT = "The picture's true shape, if it was stored squeezed."
_CROP = "Use only this part: left, top, width and height in pixels."
_PEOPLE = (
    "A gallery, or a folder with a folder of clips for each person, enrolled for this run only."
)
_INPUTS = "Videos, folders of frames or masks, walk files, or folders that hold any of these."
_NAME_FROM = "Take each name from the clip's path under its input: what the first group matches."
_RATE = "The share of strangers' walks that may get a name. Lower leaves more walks unknown."


def _share(value: float) -> float:
    if not 0 < value < 1:
        raise BadParameter(f"{value:g} is not between 0 and 1. Write 1% as 0.01.")
    return value


# An input that can't be read gets a record like any other, so typer mustn't refuse it first.
Inputs = Annotated[list[Path], Argument(metavar="INPUT...", readable=False, help=_INPUTS)]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
GalleryFile = Annotated[
    Path, Option("--gallery", metavar="FILE", help="The gallery of enrolled people.")
]
GalleryFileOrFolder = Annotated[Path, Option("--gallery", metavar="FILE_OR_FOLDER", help=_PEOPLE)]
NameFrom = Annotated[str | None, Option("--name-from", metavar="REGEX", help=_NAME_FROM)]
Short = Annotated[
    bool, Option("--short", help="Take every sequence of masks, even one without a usable walk.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON Lines instead of a table.")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV instead of a table.")]
Camera = Annotated[
    str | None,
    Option("--camera", metavar="NAME", help="The camera that filmed the clips, to note."),
]
Report = Annotated[
    Path | None, Option("--report", metavar="FILE", help="Also write the results as one HTML page.")
]
Top = Annotated[int, Option("--top", metavar="K", min=1, help="How many candidates to give.")]
Scenes = Annotated[
    bool, Option("--scenes", help="Show each walker in a frame of the video in the report.")
]

MethodName = Annotated[
    str,
    Option(
        "--method", metavar="M", help="auto, or TEMPLATE+RECOGNIZER. Either may be FILE.py:NAME."
    ),
]
Network = Annotated[
    Path | None,
    Option(metavar="FILE", help="Match walks with this ONNX network, not the shipped one."),
]
Parameters = Annotated[
    list[str] | None,
    Option("--param", metavar="KEY=VALUE", help="Set a parameter of the method. May be repeated."),
]
FalseMatchRate = Annotated[
    float, Option("--false-match-rate", metavar="P", callback=_share, help=_RATE)
]
Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", min=1, help="Clips to work on at once. By default, one a core."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Read the clips on a Dask cluster.")
]


def parse_ratio(text: str) -> float:
    try:
        width, height = re.split("[:/]", text) if re.search("[:/]", text) else (text, "1")
        return float(width) / float(height)
    except (ValueError, ZeroDivisionError) as error:
        raise BadParameter(f"{text!r} is not WIDTH:HEIGHT, such as 16:9.") from error


def parse_box(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, width, height = map(int, text.split(","))
    except ValueError as error:
        raise BadParameter(
            f"{text!r} is not LEFT,TOP,WIDTH,HEIGHT, such as 0,40,640,320."
        ) from error
    return left, top, width, height


def _pipeline(
    fps: Annotated[float | None, Option(metavar="RATE", help=_FPS)] = None,
    background: Annotated[Path | None, Option(metavar="FILE", help=_BACKGROUND)] = None,
    published: Annotated[bool, Option("--published", help=_PUBLISHED)] = False,
    no_refine: Annotated[bool, Option("--no-refine", help=_NO_REFINE)] = False,
    mask_threshold: Annotated[float | None, Option(metavar="GREYS", help=_MASK_THRESHOLD)] = None,
    opening: Annotated[int | None, Option(metavar="PIXELS", help=_OPENING)] = None,
    closing: Annotated[int | None, Option(metavar="PIXELS", help=_CLOSING)] = None,
    aspect: Annotated[float | None, Option(metavar="W:H", parser=parse_ratio, help=_ASPECT)] = None,
    rotate: Annotated[
        int, Option(metavar="DEGREES", help="Turn pictures clockwise: 90, 180 or 270.")
    ] = 0,
    crop: Annotated[Any, Option(metavar="L,T,W,H", parser=parse_box, help=_CROP)] = None,
    start: Annotated[float, Option(metavar="S", help="Skip the first S seconds of each clip.")] = 0,
    end: Annotated[float | None, Option(metavar="S", help="Stop S seconds into each clip.")] = None,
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


def _local_runner(*, pipeline: "Pipeline", jobs: Jobs = None) -> "Runner":
    return _runner(pipeline=pipeline, jobs=jobs)


def _runner(*, pipeline: "Pipeline", jobs: Jobs = None, scheduler: Scheduler = None) -> "Runner":
    from ..batch import Runner

    return Runner(pipeline, jobs, scheduler, terminal.progress, warn=terminal.show)


def _style(as_json: AsJson = False, as_csv: AsCsv = False) -> terminal.Style:
    if as_json and as_csv:
        raise BadParameter("Give either --json or --csv, not both.")
    return "json" if as_json else "csv" if as_csv else "table"


GROUPS: dict[str, Command] = {
    "pipeline": _pipeline,
    "runner": _runner,
    "local_runner": _local_runner,
    "style": _style,
}
"""A command's parameter of one of these names stands for the options that its value is made from."""


def expanded(command: Command) -> Command:
    """Return `command` as typer should see it, with each group's options in place of its one parameter."""
    own = signature(command).parameters
    groups = {name: expanded(GROUPS[name]) for name in own if name in GROUPS}
    members = {name: signature(group).parameters for name, group in groups.items()}

    def call(**options: object) -> object:
        for name, group in groups.items():
            options[name] = group(**{key: options.pop(key) for key in members[name]})
        return command(**options)

    parameters = [each for name in own for each in members.get(name, {name: own[name]}).values()]
    return _presented(call, command, parameters)


def with_network(command: Command) -> Command:
    """Give a command that matches walks the option `--network`, which holds for all that it does."""

    def call(network: Path | None, **options: object) -> object:
        from ..methods.own_network import use_network

        with use_network(network):
            return command(**options)

    option = Parameter("network", Parameter.KEYWORD_ONLY, default=None, annotation=Network)
    return _presented(call, command, [*signature(command).parameters.values(), option])


def _presented(call: Command, command: Command, parameters: list[Parameter]) -> Command:
    """Make `call` look to typer like `command` with these `parameters`."""
    named = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    call.__signature__ = Signature(named)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in named}
    call.__name__, call.__doc__ = command.__name__, command.__doc__
    return call


def parse_parameters(settings: list[str] | None) -> dict[str, str]:
    parameters = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise BadParameter(f"{setting!r} is not KEY=VALUE, such as k=8.", param_hint="--param")
        if key.strip() in parameters:
            raise BadParameter(
                f"{key.strip()} is given twice. Only evaluate tries several values.",
                param_hint="--param",
            )
        parameters[key.strip()] = value.strip()
    return parameters
