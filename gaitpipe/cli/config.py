"""`--config`: the options of `watch` and `serve` as TOML, with each camera's own."""

import difflib
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperGroup

from ..errors import GaitpipeError
from . import options

if TYPE_CHECKING:
    from ..cameras.camera import Setup

_DIRECTIONS = ("left", "right", "toward", "away")
_NO_PATH = re.compile(r"-$|.*://|.*:.*@|device:|(?i:sha256:)?[0-9A-Fa-f:]{64,}$")
"""A source or a trusted certificate that is neither a folder nor a file."""


def set_defaults(context: typer.Context, file: Path | None) -> Path | None:
    """Make the file's options the defaults of the command, so that the command line overrides them."""
    if file is None:
        return None
    root = context.find_root().command
    assert isinstance(root, TyperGroup)
    # `serve` has every option. `watch` passes over those that it lacks, so that one file serves both.
    known = {
        each.opts[0][2:]: each for each in root.commands["serve"].params if each.opts[0][:2] == "--"
    }
    del known["config"]
    with _reading(file) as whole:
        table = {key.replace("_", "-"): value for key, value in whole.items()}
        _table(table, "", [*known, "cameras"])
    context.default_map = {}
    for key in table.keys() - {"cameras", "watch"}:
        option, texts = known[key], _texts(table[key])
        if option.metavar in ("FILE", "DIR", "CERTIFICATE"):
            texts = [_beside(file, each) for each in texts]
        context.default_map[str(option.name)] = texts if option.multiple else ",".join(texts)
    return file


def cameras_in(file: Path) -> tuple[list[str], dict[str, "Setup"]]:
    """Return the file's sources as NAME=SOURCE, and each camera's own settings."""
    from ..cameras.camera import Setup
    from ..cameras.pattern import Pattern
    from ..cameras.recorders.dating import parse_zone

    parsers: dict[str, Callable[[str], object]] = {
        "crop": options.parse_box,
        "aspect": options.parse_ratio,
    }
    parsers |= {"rotate": int, "fps": float, "background": lambda text: _beside(file, text)}
    of_folders: dict[str, Callable[[str], object]] = {"zone": parse_zone, "pattern": Pattern}
    parsers |= of_folders
    sources, setups = [], {}
    with _reading(file) as whole:
        for text in _texts(whole.get("watch", [])):
            source = re.sub(r"^[\w-]+=", "", text)
            sources.append(text.removesuffix(source) + _beside(file, source))
        for name, given in _table(whole.get("cameras", {}), "cameras.").items():
            table = _table(given, where := f"cameras.{name}.", ["source", "directions", *parsers])
            directions = _table(table.pop("directions", {}), f"{where}directions.", _DIRECTIONS)
            if "source" in table:
                if not re.fullmatch(r"[\w-]+", name):
                    raise ValueError(
                        f"{name} has a source, so name it with letters, digits, - and _ only."
                    )
                sources.append(f"{name}={_beside(file, str(table.pop('source')))}")
            changes = {
                key: _setting(where + key, parsers[key], value) for key, value in table.items()
            }
            words = {direction: str(word) for direction, word in directions.items()}
            own = {key: changes.pop(key) for key in of_folders if key in changes}
            setups[name] = Setup(changes, words, **own)
    return sources, setups


@contextmanager
def _reading(file: Path) -> Iterator[dict[str, Any]]:
    """Yield the file's content. A `ValueError` in the block is a mistake in it."""
    try:
        yield tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise GaitpipeError(
            f"{file}: it can't be read ({error.strerror}).", "bad_config"
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise GaitpipeError(f"{file}: it is not TOML in UTF-8: {error}", "bad_config") from error
    except ValueError as error:
        raise GaitpipeError(f"{file}: {error}", "bad_config") from error


def _table(value: object, where: str, known: Collection[str] = ()) -> dict[str, Any]:
    """Check that this is a table, and if any keys are `known`, that it has no others."""
    if not isinstance(value, dict):
        raise ValueError(f"{where.rstrip('.')} must be a table, as in [cameras.door].")
    for key in value:
        if known and key not in known:
            like = difflib.get_close_matches(key, known, 1)
            remedy = (
                f"Did you mean {like[0]}?" if like else f"The keys there are {', '.join(known)}."
            )
            raise ValueError(f"{where}{key} is no setting. {remedy}")
    return value


def _setting(key: str, parse: Callable[[str], object], value: object) -> Any:
    try:
        return parse(text := ",".join(_texts(value)))
    except (ValueError, typer.BadParameter) as error:
        raise ValueError(f"{key} can't be {text}: {error}") from error


def _texts(value: object) -> list[str]:
    """A value as it would be typed on the command line, once for each time that its option would be."""
    if isinstance(value, dict):
        return [f"{name}={setting}" for name, setting in value.items()]
    return [str(each) for each in (value if isinstance(value, list) else [value])]


def _beside(file: Path, text: str) -> str:
    """A service's working folder is not the user's, so paths start from the file's own."""
    return text if _NO_PATH.match(text) else str(file.absolute().parent / Path(text).expanduser())
