"""Which part of a method a parameter's key means, and what value its text stands for."""

import json
from collections.abc import Mapping

import numpy as np

from ..errors import GaitpipeError
from .registry import Part

Parts = Mapping[str, Part]
"""By role: `template` or `recognizer`."""


def meanings(key: str | None, parts: Parts) -> dict[str, object]:
    """Return the defaults of the parameters that `key` may mean, or of all, by keys such as `template.k`."""
    return {
        f"{role}.{name}": default
        for role, part in parts.items()
        for name, default in part.defaults().items()
        if key in (None, name, f"{role}.{name}")
    }


def assign(
    parameters: Mapping[str, object], parts: Parts, owner: str
) -> tuple[dict[str, object], dict[str, dict[str, object]]]:
    """Read `owner`'s parameters. Return their values by the keys given, and as the arguments of each role."""
    values: dict[str, object] = {}
    arguments: dict[str, dict[str, object]] = {role: {} for role in parts}
    for key, value in parameters.items():
        if not (meant := meanings(key, parts)):
            keys = ", ".join(meanings(None, parts)) or "none"
            raise GaitpipeError(
                f"{owner} has no parameter {key!r}. It has {keys}.", "bad_parameter"
            )
        if len(meant) > 1:
            keys = " or ".join(meant)
            raise GaitpipeError(f"{key!r} is ambiguous in {owner}. Use {keys}.", "bad_parameter")
        full_key, default = meant.popitem()
        role, _, name = full_key.partition(".")
        if name in arguments[role]:
            message = f"{name} and {full_key} are the same parameter. Use one of them."
            raise GaitpipeError(message, "bad_parameter")
        values[key] = arguments[role][name] = _typed(value, default)
        if isinstance(default, bool) and values[key] not in (False, True):
            raise GaitpipeError(f"{name} must be true or false, not {value!r}.", "bad_parameter")
    return values, arguments


def as_text(value: object) -> str:
    """Return a parameter's value as it would be typed: `8`, `true`, `none` or `0,90`."""
    if isinstance(value, tuple):
        return ",".join(map(as_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def with_parameters(name: str, parameters: Mapping[str, object]) -> str:
    """Return a label such as `fourier+gpca k=8`."""
    return " ".join(
        [name, *(f"{key}={as_text(value)}" for key, value in parameters.items())]
    ).strip()


def _typed(value: object, default: object) -> object:
    """Read text as the kind of value that `default` is, and keep sequences hashable."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str) and not isinstance(default, str):
        text = value.strip("[]()")
        value = (
            [_literal(item) for item in text.split(",")]
            if isinstance(default, tuple)
            else _literal(text)
        )
    if isinstance(value, list):
        return tuple(value)
    return (value,) if isinstance(default, tuple) and not isinstance(value, tuple) else value


def _literal(text: str) -> object:
    for read in (int, float, json.loads):
        try:
            return read(text.lower().replace("none", "null"))
        except ValueError:
            continue
    return text
