"""A method is a template and a recognizer: `auto`, `TEMPLATE+RECOGNIZER` or the user's objects."""

import difflib
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias

from ..errors import GaitpipeError
from ..models.recognizer import Array, NotMatricesError, Recognizer, TooLittleDataError
from ..stages.templates.template import Template
from .own_template import OwnTemplate
from .parameters import Parts, assign, with_parameters
from .registry import AUTO_PARTS, Part, named

AUTO = "auto"

_ADDRESS = r".+?\.py:\w+|[\w.]+:[\w.]+"
"""Where to find a class or function: `file.py:Name` or `module:Name`."""
_HALVES = re.compile(r"(?P<template>.+?\.py:\w+|[\w.:-]*|.+?\.py)\+(?![+/\\])(?P<recognizer>.*)")
"""`TEMPLATE+RECOGNIZER`, where a file's path may hold a plus sign of its own, as in `c++/`."""


class Estimator(Protocol):
    def fit(self, X: Any, y: Any, /) -> Any: ...


Half: TypeAlias = str | Estimator | Callable[..., Any]
"""A template or a recognizer: by name or address, or as a class, function or object."""


@dataclass(frozen=True)
class Method:
    """A template, and the recipe for a recognizer of its samples. Made by `resolve_method`."""

    name: str
    template: Template
    recognizer: Part
    recognizer_options: tuple[tuple[str, object], ...] = ()
    parameters: Mapping[str, object] = field(default_factory=dict, compare=False)
    """Those that were set, by the keys that they were given with."""
    parts: Parts = field(default_factory=dict, compare=False, repr=False)

    @property
    def label(self) -> str:
        """The name with the parameters that were set, such as `fourier+gpca k=8`."""
        return with_parameters(self.name, self.parameters)

    def new_recognizer(self) -> Recognizer:
        """Return one that is yet to be fitted."""
        recognizer: Recognizer = self.recognizer.make(dict(self.recognizer_options))
        if hasattr(recognizer, "similarity"):
            return recognizer
        from ..models.classifier import Classifier

        return Classifier(recognizer)

    def check_size(self, count: int, unit: str = "walks") -> None:
        """Refuse a gallery of this size if the recognizer would take too much time or memory."""
        limit = self.recognizer.max_walks
        if limit and count > limit:
            message = f"{self.name} serves at most {limit:,} {unit}, and the gallery has {count:,}."
            raise GaitpipeError(f"{message} Use {AUTO} or {self._fallback}.", "gallery_too_large")

    def fit(self, samples: Array, labels: Array) -> Recognizer:
        """Return a new recognizer fitted on the template's `samples` and their (n,) `labels`."""
        self.check_size(len(samples), "samples")
        try:
            recognizer = self.new_recognizer()
            recognizer.fit(samples, labels)
        except TooLittleDataError as error:
            message = (
                f"The gallery is too small for {self.name}: {error}. "
                f"Enrol more, or use {self._fallback}."
            )
            raise GaitpipeError(message, "gallery_too_small") from error
        except NotMatricesError as error:
            message = f"{self.name} doesn't fit: {error}. Use {self._fallback}."
            raise GaitpipeError(message, "needs_matrices") from error
        except (ArithmeticError, TypeError, ValueError) as error:
            raise GaitpipeError(f"{self.name} can't be fitted: {error}", "fit_failed") from error
        return recognizer

    @property
    def _fallback(self) -> str:
        """A method that works on any gallery."""
        if self.name == AUTO:
            return "gei+nn"
        template, _, _ = self.name.partition("+")
        return f"{template}+nn"


AnyMethod: TypeAlias = Method | Half | tuple[Half | Part, Half]


def resolve_method(
    name: AnyMethod = AUTO, parameters: Mapping[str, object] | None = None
) -> Method:
    """Return a method, given as its name or as a pair of a template and a recognizer.

    A recognizer of your own, given alone, gets the template `gei`. A template given alone gets the
    recognizer `nn`. `parameters` are keyed like `template.k` or `recognizer.n_components`, or by
    the bare name if only one of the two has it. A value may be text: `5`, `true`, `none` or `0,90`.
    """
    parameters = parameters or {}
    if isinstance(name, Method):
        if not parameters:
            return name
        return _method(name.name, name.parts, {**name.parameters, **parameters})
    if name == AUTO:
        return _method(AUTO, AUTO_PARTS, parameters)

    given_template, given_recognizer = _halves(name)
    template = _part(given_template, "template")
    recognizer = _part(given_recognizer, "recognizer")
    recognizer.check_available()
    title = f"{template.name}+{recognizer.name}"
    if template.gives_vectors and recognizer.needs_matrices:
        raise GaitpipeError(
            f"{title} doesn't fit: {recognizer.name} needs matrices and {template.name} gives "
            f"vectors. Use {template.name}+nn or gei+{recognizer.name}.",
            "needs_matrices",
        )
    return _method(title, {"template": template, "recognizer": recognizer}, parameters)


def resolve_template(
    name: Half, parameters: Mapping[str, object] | None = None
) -> tuple[Template, str]:
    """Return a template, and a label with its parameters. `auto` is the default method's."""
    part = _part(name, "template")
    values, arguments = assign(parameters or {}, {"template": part}, part.name)
    template = _configured(part, arguments["template"])
    return template, with_parameters(part.name, values)


def _part(given: Half | Part, role: str) -> Part:
    """Return the `template` or `recognizer` that is meant."""
    if isinstance(given, Part):
        return given
    if not isinstance(given, str):
        part = Part(getattr(given, "__name__", type(given).__name__), given)
    elif re.fullmatch(_ADDRESS, given):
        _, _, attribute = given.rpartition(":")
        part = Part(attribute, given)
        # Once it is loaded, a later edit can't change one half of a running comparison.
        part = replace(part, target=part.load())
    else:
        return _named(given, role)
    _check_role(part, role)
    return part


def _check_role(part: Part, role: str) -> None:
    """Refuse a user's own object that can't serve as a `template` or `recognizer`."""
    found = part.load()
    if role == "template":
        can_serve = callable(found) and not hasattr(found, "fit")
        needs = "is a function of a walk"
    else:
        # A function may make the recognizer.
        can_serve = hasattr(found, "fit") or inspect.isroutine(found)
        needs = "has fit and predict"
    if not can_serve:
        raise GaitpipeError(f"{part.name} is not a {role}, which {needs}.", "no_such_method")


def _named(name: str, role: str) -> Part:
    parts = named(role) | {AUTO: AUTO_PARTS[role]}
    if name.endswith(".py"):
        message = f"Say which {role} of {name} is meant, as in {name}:Name."
        raise GaitpipeError(message, "no_such_method")
    if name not in parts:
        close = difflib.get_close_matches(name.lower(), parts, n=1)
        hint = f"The closest is {close[0]}." if close else f"Choose from {', '.join(parts)}."
        message = f"There is no {role} {name!r}. {hint}"
        raise GaitpipeError(message, "no_such_method")
    return parts[name]


def _halves(method: Half | tuple[Half | Part, Half]) -> tuple[Half | Part, Half]:
    """Return the template and the recognizer as they were given, with a default for one missing."""
    if isinstance(method, tuple | list) and len(method) == 2:
        return method
    if isinstance(method, str):
        found = _HALVES.fullmatch(method)
        if found:
            return found["template"], found["recognizer"]
        if not re.fullmatch(_ADDRESS, method):
            raise _not_a_method(method)

    half: Any = method
    is_recognizer = hasattr(Part(str(half), half).load(), "fit")
    return ("gei", half) if is_recognizer else (half, "nn")


def _not_a_method(name: str) -> GaitpipeError:
    """If `name` is half of a method, the example completes it."""
    template = name if name in named("template") else "gei"
    recognizer = name if name in named("recognizer") else "nn"
    return GaitpipeError(
        f"{name!r} is not a method. Use {AUTO} or TEMPLATE+RECOGNIZER, such as "
        f"{template}+{recognizer} or mine.py:Name+nn.",
        "no_such_method",
    )


def _method(name: str, parts: Parts, parameters: Mapping[str, object]) -> Method:
    values, arguments = assign(parameters, parts, name)
    return Method(
        name=name,
        template=_configured(parts["template"], arguments["template"]),
        recognizer=parts["recognizer"],
        recognizer_options=tuple(sorted(arguments["recognizer"].items())),
        parameters=values,
        parts=parts,
    )


def _configured(part: Part, arguments: Mapping[str, object]) -> Template:
    try:
        template: Template = part.make(arguments)
    except Exception as error:  # Another package's template can raise anything.
        message = f"The template {part.name} can't be made: {error}"
        raise GaitpipeError(message, "bad_parameter") from error
    return template if part.is_built_in else OwnTemplate(part.name, template)
