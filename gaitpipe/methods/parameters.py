"""Which part of a method a parameter's key means, and what value its text stands for."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..errors import GaitpipeError
from .registry import Part

Parts = Mapping[str, Part]
"""By role: `template` or `recognizer`."""


class Assignment(NamedTuple):
    """A method's parameters, once their text is read."""

    values: dict[str, object]
    """By the keys that they were given with."""
    arguments: dict[str, dict[str, object]]
    """By role, and then by the name that the template or recognizer knows."""


def meanings(key: str | None, parts: Parts) -> dict[str, object]:
    """Return the default of each parameter that `key` may mean, by its full key, as `template.k`.

    None means them all.
    """
    defaults = {}
    for role, part in parts.items():
        for name, default in part.defaults().items():
            full_key = f"{role}.{name}"
            if key in (None, name, full_key):
                defaults[full_key] = default
    return defaults


def assign(parameters: Mapping[str, object], parts: Parts, owner: str) -> Assignment:
    """Read each parameter's value, and give it to its part. Errors call the method `owner`."""
    values: dict[str, object] = {}
    arguments: dict[str, dict[str, object]] = {role: {} for role in parts}
    for key, given in parameters.items():
        full_key, default = _only_meaning(key, parts, owner)
        role, _, name = full_key.partition(".")
        if name in arguments[role]:
            message = f"{name} and {full_key} are the same parameter. Use one of them."
            raise GaitpipeError(message, "bad_parameter")
        value = _typed(given, default)
        if isinstance(default, bool) and value not in (False, True):
            raise GaitpipeError(f"{name} must be true or false, not {given!r}.", "bad_parameter")
        values[key] = value
        arguments[role][name] = value
    return Assignment(values, arguments)


def as_text(value: object) -> str:
    """Return a parameter's value as it would be typed: `8`, `true`, `none` or `0,90`."""
    if isinstance(value, tuple):
        return ",".join(as_text(item) for item in value)
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value)


def with_parameters(name: str, parameters: Mapping[str, object]) -> str:
    """Return a label such as `fourier+gpca k=8`."""
    settings = [f"{key}={as_text(value)}" for key, value in parameters.items()]
    return " ".join([name, *settings]).strip()


def _only_meaning(key: str, parts: Parts, owner: str) -> tuple[str, object]:
    """Return the full key and the default of the one parameter that `key` means."""
    meant = meanings(key, parts)
    if not meant:
        keys = ", ".join(meanings(None, parts)) or "none"
        raise GaitpipeError(f"{owner} has no parameter {key!r}. It has {keys}.", "bad_parameter")
    if len(meant) > 1:
        keys = " or ".join(meant)
        raise GaitpipeError(f"{key!r} is ambiguous in {owner}. Use {keys}.", "bad_parameter")
    return meant.popitem()


def _typed(value: object, default: object) -> object:
    """Read text as the kind of value that `default` is, and keep sequences hashable."""
    takes_several = isinstance(default, tuple)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str) and not isinstance(default, str):
        text = value.strip("[]()")
        if takes_several:
            value = [_literal(item) for item in text.split(",")]
        else:
            value = _literal(text)

    if isinstance(value, list):
        return tuple(value)
    if takes_several and not isinstance(value, tuple):
        return (value,)
    return value


def _literal(text: str) -> object:
    """Read a number, `true`, `false` or `none`. Any other text stays as it is."""
    for read in (int, float, json.loads):
        try:
            return read(text.lower().replace("none", "null"))
        except ValueError:
            continue
    return text
