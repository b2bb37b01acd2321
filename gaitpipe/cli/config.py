"""`--config`: the options of `watch` and `serve` as TOML, with each camera's own settings."""

import difflib
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import typer
from typer.core import TyperGroup

from ..errors import GaitpipeError
from . import options

if TYPE_CHECKING:
    from ..cameras.camera import Setup

_DIRECTIONS = ("left", "right", "toward", "away")
_PATH_METAVARS = ("FILE", "DIR", "CERTIFICATE")
"""An option with one of these takes a path."""
_NOT_A_PATH = re.compile(
    r"""
    -$                                  # Standard input
    | .*://                             # An address
    | .*:.*@                            # An address with a password, but no scheme
    | device:                           # A camera device
    | (?i:sha256:)?[0-9A-Fa-f:]{64,}$   # A certificate's fingerprint
    """,
    re.VERBOSE,
)
_CAMERA_NAME = r"[\w-]+"

_Parser = Callable[[str], object]


class Cameras(NamedTuple):
    """The cameras in a file."""

    sources: list[str]
    """As on the command line: SOURCE, or NAME=SOURCE."""
    setups: dict[str, "Setup"]
    """Each camera's own settings, by its name."""


def set_defaults(context: typer.Context, file: Path | None) -> Path | None:
    """Make the file's options the command's defaults, so that the command line overrides them."""
    if file is None:
        return None
    known = _options_of_serve(context)
    with _reading(file) as content:
        table = {key.replace("_", "-"): value for key, value in content.items()}
        _checked_table(table, "", [*known, "cameras"])

    context.default_map = {}
    # `cameras_in` reads the other two.
    for key in table.keys() - {"cameras", "watch"}:
        option = known[key]
        texts = _as_typed(table[key])
        if option.metavar in _PATH_METAVARS:
            texts = [_relative_to(file, text) for text in texts]
        context.default_map[str(option.name)] = texts if option.multiple else ",".join(texts)
    return file


def _options_of_serve(context: typer.Context) -> dict[str, Any]:
    """Return the options that a file may set, by their names without the dashes.

    `serve` has them all. `watch` ignores those that it lacks, so that one file serves both.
    """
    root = context.find_root().command
    assert isinstance(root, TyperGroup)
    known = {}
    for parameter in root.commands["serve"].params:
        flag = parameter.opts[0]
        if flag.startswith("--") and flag != "--config":
            known[flag.removeprefix("--")] = parameter
    return known


def cameras_in(file: Path) -> Cameras:
    """Read the file's `watch` list and its `[cameras.NAME]` tables."""
    cameras = Cameras([], {})
    with _reading(file) as content:
        for text in _as_typed(content.get("watch", [])):
            source = re.sub(f"^{_CAMERA_NAME}=", "", text)
            name_and_sign = text.removesuffix(source)
            cameras.sources.append(name_and_sign + _relative_to(file, source))
        for name, table in _checked_table(content.get("cameras", {}), "cameras.").items():
            source_of_camera, cameras.setups[name] = _read_camera(file, name, table)
            if source_of_camera is not None:
                cameras.sources.append(f"{name}={source_of_camera}")
    return cameras


def _read_camera(file: Path, name: str, given: object) -> tuple[str | None, "Setup"]:
    """Return the source in one camera's table, if it has one, and the camera's settings."""
    from ..cameras.camera import Setup
    from ..cameras.pattern import Pattern
    from ..cameras.recorders.dating import parse_zone

    of_pipeline: dict[str, _Parser] = {
        "crop": options.parse_box,
        "aspect": options.parse_ratio,
        "rotate": int,
        "fps": float,
        "background": partial(_relative_to, file),
    }
    parsers: dict[str, _Parser] = of_pipeline | {"zone": parse_zone, "pattern": Pattern}

    where = f"cameras.{name}."
    table = _checked_table(given, where, ["source", "directions", *parsers])
    directions = _checked_table(table.get("directions", {}), f"{where}directions.", _DIRECTIONS)
    source = None
    if "source" in table:
        if not re.fullmatch(_CAMERA_NAME, name):
            raise ValueError(f"{name} has a source, so name it with letters, digits, - and _ only.")
        source = _relative_to(file, str(table["source"]))

    settings = {
        key: _parsed(where + key, parsers[key], value)
        for key, value in table.items()
        if key in parsers
    }
    setup = Setup(
        changes={key: value for key, value in settings.items() if key in of_pipeline},
        directions={direction: str(word) for direction, word in directions.items()},
        zone=settings.get("zone"),
        pattern=settings.get("pattern"),
    )
    return source, setup


@contextmanager
def _reading(file: Path) -> Iterator[dict[str, Any]]:
    """Yield the file's content. A `ValueError` in the block is reported as a mistake in it."""
    try:
        yield tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        message = f"{file}: it can't be read ({error.strerror})."
        raise GaitpipeError(message, "bad_config") from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise GaitpipeError(f"{file}: it is not TOML in UTF-8: {error}", "bad_config") from error
    except ValueError as error:
        raise GaitpipeError(f"{file}: {error}", "bad_config") from error


def _checked_table(value: object, where: str, known: Collection[str] = ()) -> dict[str, Any]:
    """Check that this is a table, and if any keys are `known`, that it has no others.

    Args:
        where: What comes before its keys in messages, such as "cameras.door.".
    """
    if not isinstance(value, dict):
        raise ValueError(f"{where.rstrip('.')} must be a table, as in [cameras.door].")
    for key in value:
        if known and key not in known:
            similar = difflib.get_close_matches(key, known, n=1)
            if similar:
                remedy = f"Did you mean {similar[0]}?"
            else:
                remedy = f"The keys there are {', '.join(known)}."
            raise ValueError(f"{where}{key} is no setting. {remedy}")
    return value


def _parsed(key: str, parse: _Parser, value: object) -> Any:
    text = ",".join(_as_typed(value))
    try:
        return parse(text)
    except (ValueError, typer.BadParameter) as error:
        raise ValueError(f"{key} can't be {text}: {error}") from error


def _as_typed(value: object) -> list[str]:
    """Return a value as on the command line: a text for each time its option would be given."""
    if isinstance(value, dict):
        return [f"{name}={setting}" for name, setting in value.items()]
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)]


def _relative_to(file: Path, text: str) -> str:
    """Make a path start from the file's folder, as a service's working folder is not the user's."""
    if _NOT_A_PATH.match(text):
        return text
    return str(file.absolute().parent / Path(text).expanduser())
