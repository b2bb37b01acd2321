"""`--config`: the options of `watch` and `serve` as TOML, with each camera's own."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperGroup

from ..errors import GaitpipeError
from . import options

if TYPE_CHECKING:
    from ..live.camera import Setup

_CAMERAS = "cameras"
_DIRECTIONS = ("left", "right", "toward", "away")
_CAMERA_KEYS = ("source", "directions", "crop", "rotate", "aspect", "fps", "background")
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
        each.opts[0][2:]: each for each in root.commands["serve"].params if each.opts[0].startswith("--")
    }
    del known["config"]
    table = {key.replace("_", "-"): value for key, value in _read(file).items()}
    _check_keys(file, table, [*known, _CAMERAS])
    context.default_map = {}
    for key in table.keys() - {_CAMERAS, "watch"}:
        option, texts = known[key], _texts(table[key])
        if option.metavar in ("FILE", "DIR", "CERTIFICATE"):
            texts = [_beside(file, each) for each in texts]
        context.default_map[str(option.name)] = texts if option.multiple else ",".join(texts)
    return file


def cameras_in(file: Path) -> tuple[list[str], dict[str, "Setup"]]:
    """Return the file's sources as NAME=SOURCE, and each camera's own settings."""
    from ..live.camera import Setup

    whole, sources, setups = _read(file), [], {}
    for text in _texts(whole.get("watch", [])):
        source = re.sub(r"^[\w-]+=", "", text)
        sources.append(text.removesuffix(source) + _beside(file, source))
    for name, table in _table(file, _CAMERAS, whole.get(_CAMERAS, {})).items():
        where = f"{_CAMERAS}.{name}"
        _check_keys(file, _table(file, where, table), _CAMERA_KEYS, f"{where}.")
        directions = _table(file, f"{where}.directions", table.get("directions", {}))
        _check_keys(file, directions, _DIRECTIONS, f"{where}.directions.")
        if "source" in table:
            if not re.fullmatch(r"[\w-]+", name):
                raise _mistake(
                    file, f"{where} has a source, so its name may have only letters, digits, - and _."
                )
            sources.append(f"{name}={_beside(file, str(table['source']))}")
        changes = {key: _setting(file, where, key, table[key]) for key in _CAMERA_KEYS[2:] if key in table}
        setups[name] = Setup(changes, {direction: str(word) for direction, word in directions.items()})
    return sources, setups


def _setting(file: Path, where: str, key: str, value: object) -> object:
    text = ",".join(_texts(value))
    parsers: dict[str, Any] = {"crop": options.parse_box, "aspect": options.parse_ratio, "rotate": int}
    try:
        return _beside(file, text) if key == "background" else parsers.get(key, float)(text)
    except (ValueError, typer.BadParameter) as error:
        raise _mistake(file, f"{where}.{key} can't be {text}: {error}") from error


def _texts(value: object) -> list[str]:
    """A value as it would be typed on the command line, once for each time that its option would be."""
    if isinstance(value, dict):
        return [f"{name}={setting}" for name, setting in value.items()]
    return [str(each) for each in (value if isinstance(value, list) else [value])]


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise _mistake(file, f"it can't be read ({error.strerror}).") from error
    except ValueError as error:
        raise _mistake(file, f"it is not TOML in UTF-8: {error}") from error


def _table(file: Path, where: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _mistake(file, f"{where} must be a table, as in [cameras.door].")
    return value


def _check_keys(file: Path, table: Mapping[str, object], known: Iterable[str], where: str = "") -> None:
    known = list(known)
    for key in table:
        if key not in known:
            like = difflib.get_close_matches(key, known, 1)
            remedy = f"Did you mean {like[0]}?" if like else f"The keys there are {', '.join(known)}."
            raise _mistake(file, f"{where}{key} is no setting. {remedy}")


def _beside(file: Path, text: str) -> str:
    """A service's working folder is not the user's, so paths start from the file's own."""
    return text if _NO_PATH.match(text) else str(file.absolute().parent / Path(text).expanduser())


def _mistake(file: Path, problem: str) -> GaitpipeError:
    return GaitpipeError(f"{file}: {problem}", "bad_config")
