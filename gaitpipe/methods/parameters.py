"""Which part of a method a parameter's key means, and what value its text stands for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gaitpipe.errors import GaitpipeError
from gaitpipe.methods.registry import Part

Parts = Mapping[str, Part]
"""By role: `template` or `recognizer`."""


@dataclass(frozen=True)
class Parameter:
    role: str
    name: str
    default: object

    @property
    def full_key(self) -> str:
        return f"{self.role}.{self.name}"

    def answers_to(self, key: str) -> bool:
        return key in (self.name, self.full_key)

    def read(self, value: object) -> object:
        """Return `value`, which may be text, as the kind of value that the default is."""
        typed = _typed(value, self.default)
        if isinstance(self.default, bool) and typed not in (False, True):
            raise GaitpipeError(f"{self.name} must be true or false, not {value!r}.", "bad_parameter")
        return typed


def parameters_of(parts: Parts) -> list[Parameter]:
    return [Parameter(role, *each) for role, part in parts.items() for each in part.defaults().items()]


def find_parameter(key: str, parts: Parts, owner: str) -> Parameter:
    """Return the one parameter that `key` means in the method or template called `owner`."""
    known = parameters_of(parts)
    match [each for each in known if each.answers_to(key)]:
        case [parameter]:
            return parameter
        case []:
            keys = ", ".join(each.full_key for each in known) or "none"
            raise GaitpipeError(f"{owner} has no parameter {key!r}. It has {keys}.", "bad_parameter")
        case several:
            keys = " or ".join(each.full_key for each in several)
            raise GaitpipeError(f"{key!r} is ambiguous in {owner}. Use {keys}.", "bad_parameter")


def assign(
    parameters: Mapping[str, object], parts: Parts, owner: str
) -> tuple[dict[str, object], dict[str, dict[str, object]]]:
    """Read `parameters`. Return their values by the keys given, and as the arguments of each role."""
    values: dict[str, object] = {}
    arguments: dict[str, dict[str, object]] = {role: {} for role in parts}
    for key, value in parameters.items():
        parameter = find_parameter(key, parts, owner)
        if parameter.name in arguments[parameter.role]:
            raise GaitpipeError(
                f"{parameter.name} and {parameter.full_key} are the same parameter. Use one of them.",
                "bad_parameter",
            )
        values[key] = arguments[parameter.role][parameter.name] = parameter.read(value)
    return values, arguments


def as_text(value: object) -> str:
    """Return a parameter's value as it would be typed: `8`, `true`, `none` or `0,90`."""
    if isinstance(value, tuple):
        return ",".join(map(as_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def with_parameters(name: str, parameters: Mapping[str, object]) -> str:
    """Return a label such as `fourier+gpca k=8`."""
    return " ".join([name, *(f"{key}={as_text(value)}" for key, value in parameters.items())]).strip()


def _typed(value: object, default: object) -> object:
    """Read text as the kind of value that `default` is, and keep sequences hashable."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str) and not isinstance(default, str):
        text = value.strip("[]()")
        value = [_literal(item) for item in text.split(",")] if isinstance(default, tuple) else _literal(text)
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
