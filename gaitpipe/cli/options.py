"""The arguments and options that several commands share, as types for their parameters."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

# These repeat the library's defaults, which `--help` must not import.
DEFAULT_METHOD = "auto"
DEFAULT_FALSE_MATCH_RATE = 0.01


def parse_ratio(text: str) -> float:
    """Read a shape such as 16:9, 16/9 or 1.78."""
    sides = re.split("[:/]", text)
    try:
        if len(sides) == 1:
            return float(text)
        width, height = sides
        return float(width) / float(height)
    except (ValueError, ZeroDivisionError) as error:
        raise BadParameter(f"{text!r} is not WIDTH:HEIGHT, such as 16:9.") from error


def parse_box(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, width, height = map(int, text.split(","))
    except ValueError as error:
        message = f"{text!r} is not LEFT,TOP,WIDTH,HEIGHT, such as 0,40,640,320."
        raise BadParameter(message) from error
    return left, top, width, height


def parse_parameter(setting: str) -> tuple[str, str]:
    """Return the key and the value of one `--param`."""
    if "=" not in setting:
        raise BadParameter(f"{setting!r} is not KEY=VALUE, such as k=8.", param_hint="--param")
    key, value = setting.split("=", maxsplit=1)
    return key.strip(), value.strip()


def parse_parameters(settings: list[str] | None) -> dict[str, str]:
    parameters = {}
    for setting in settings or []:
        key, value = parse_parameter(setting)
        if key in parameters:
            message = f"{key} is given twice. Only evaluate tries several values."
            raise BadParameter(message, param_hint="--param")
        parameters[key] = value
    return parameters


def _check_share(value: float) -> float:
    if not 0 < value < 1:
        raise BadParameter(f"{value:g} is not between 0 and 1. Write 1% as 0.01.")
    return value


# What to read

Inputs = Annotated[
    list[Path],
    Argument(
        metavar="INPUT...",
        # An input that can't be read gets a record like any other, so typer mustn't refuse it.
        readable=False,
        help="Videos, folders of frames or masks, walk files, or folders that hold any of these.",
    ),
]
GalleryFile = Annotated[
    Path, Option("--gallery", metavar="FILE", help="The gallery of enrolled people.")
]
GalleryFileOrFolder = Annotated[
    Path,
    Option(
        "--gallery",
        metavar="FILE_OR_FOLDER",
        help="A gallery, or a folder with a folder of clips for each person, enrolled for this run "
        "only.",
    ),
]
NameFrom = Annotated[
    str | None,
    Option(
        "--name-from",
        metavar="REGEX",
        help="Take each name from the clip's path under its input: what the first group matches.",
    ),
]
Short = Annotated[
    bool, Option("--short", help="Take every sequence of masks, even one without a usable walk.")
]

# How to match walks

MethodName = Annotated[
    str,
    Option(
        "--method", metavar="M", help="auto, or TEMPLATE+RECOGNIZER. Either may be FILE.py:NAME."
    ),
]
Parameters = Annotated[
    list[str] | None,
    Option("--param", metavar="KEY=VALUE", help="Set a parameter of the method. May be repeated."),
]
FalseMatchRate = Annotated[
    float,
    Option(
        "--false-match-rate",
        metavar="P",
        callback=_check_share,
        help="The share of strangers' walks that may get a name. Lower leaves more walks unknown.",
    ),
]
Top = Annotated[int, Option("--top", metavar="K", min=1, help="How many candidates to give.")]

# What to write

Out = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON Lines instead of a table.")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV instead of a table.")]
Report = Annotated[
    Path | None, Option("--report", metavar="FILE", help="Also write the results as one HTML page.")
]
Scenes = Annotated[
    bool, Option("--scenes", help="Show each walker in a frame of the video in the report.")
]
