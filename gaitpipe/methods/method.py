"""A method is a template and a recognizer, named `TEMPLATE+RECOGNIZER` or `auto`."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gaitpipe.errors import GaitpipeError
from gaitpipe.methods import registry
from gaitpipe.methods.registry import Description, Part
from gaitpipe.models.recognizer import Array, NotMatricesError, Recognizer, TooLittleDataError

if TYPE_CHECKING:
    from gaitpipe.stages.templates.template import Template

AUTO = "auto"

PAPER_REDUCERS = {
    "fourier": "gpca",
    "fourier-projection": "pca",
    "fourier-hough": "gpca",
    "fourier-trace": "gpca",
    "fourier-fanbeam": "gpca",
}


@dataclass(frozen=True)
class Method:
    """A template, and the recipe for a recognizer of its samples. Made by `resolve_method`."""

    name: str
    template: Template
    recognizer: Part
    recognizer_options: tuple[tuple[str, object], ...] = ()

    @property
    def key(self) -> str:
        """Text that differs whenever the method or one of its parameters does."""
        return f"{self.name} {self.template!r} {dict(self.recognizer_options)!r}"

    def check_size(self, walks: int) -> None:
        """Refuse a gallery of so many `walks` if the recognizer would take too much time or memory."""
        self._check_count(walks, "walks")

    def fit(self, samples: Array, labels: Array) -> Recognizer:
        """Return a new recognizer fitted on the template's `samples` and their (n,) `labels`."""
        self._check_count(len(samples), "samples")
        try:
            recognizer: Recognizer = self.recognizer.load()(**dict(self.recognizer_options))
            recognizer.fit(samples, labels)
        except TooLittleDataError as error:
            raise GaitpipeError(
                f"The gallery is too small for {self.name}: {error}. Enrol more, or use {self._fallback}."
            ) from error
        except NotMatricesError as error:
            raise GaitpipeError(f"{self.name} doesn't fit: {error}. Use {self._fallback}.") from error
        except (ArithmeticError, TypeError, ValueError) as error:
            raise GaitpipeError(f"{self.name} can't be fitted: {error}") from error
        return recognizer

    @property
    def _fallback(self) -> str:
        """A method that works on any gallery."""
        return "gei+nn" if self.name == AUTO else f"{self.name.partition('+')[0]}+nn"

    def _check_count(self, count: int, unit: str) -> None:
        limit = self.recognizer.max_walks
        if limit is not None and count > limit:
            raise GaitpipeError(
                f"{self.name} serves at most {limit:,} {unit}, and the gallery has {count:,}. "
                f"Use {AUTO} or {self._fallback}."
            )


def resolve_method(name: str = AUTO, parameters: Mapping[str, object] | None = None) -> Method:
    """Return the method called `name`.

    `parameters` are keyed like `template.k` or `recognizer.n_components`, or by the bare name if only
    one of the two has it. A value may be text from a command line: `5`, `true`, `none` or `0,90`.
    """
    template, recognizer = _parts(name)
    options = _assign(parameters or {}, name, {"template": template, "recognizer": recognizer})
    try:
        configured = template.load()(**options["template"])
    except (TypeError, ValueError) as error:
        raise GaitpipeError(f"Bad parameter for the template {template.name}: {error}") from error
    return Method(name, configured, recognizer, tuple(sorted(options["recognizer"].items())))


def parameter_keys(name: str) -> set[str]:
    """Return every key that `resolve_method` knows for the method called `name`."""
    parts = zip(("template", "recognizer"), _parts(name), strict=True)
    return {prefix + key for role, part in parts for key in part.defaults() for prefix in ("", f"{role}.")}


def list_templates() -> list[Description]:
    return [registry.describe(part) for part in registry.templates().values()]


def list_recognizers() -> list[Description]:
    return [registry.describe(part) for part in registry.recognizers().values()]


def comparison_methods() -> list[str]:
    """Return the methods that `evaluate --method all` compares, less any that this Python lacks."""
    names = [
        AUTO,
        "embedding+nn",
        *(f"gei+{name}" for name in registry.recognizers()),
        *(f"{template}+{reducer}" for template, reducer in PAPER_REDUCERS.items()),
        "ellipses+bayes",
        "ellipses+nn",
    ]
    missing = tuple(f"+{part.name}" for part in registry.RECOGNIZERS if part.missing)
    return [name for name in names if not name.endswith(missing)]


def _parts(name: str) -> tuple[Part, Part]:
    if name == AUTO:
        return registry.AUTO_TEMPLATE, registry.AUTO_RECOGNIZER
    templates, recognizers = registry.templates(), registry.recognizers()
    template_name, plus, recognizer_name = name.partition("+")
    if not plus:
        example = f"{name}+nn" if name in templates else f"gei+{name if name in recognizers else 'nn'}"
        raise GaitpipeError(
            f"{name!r} is not a method. Use {AUTO} or TEMPLATE+RECOGNIZER, such as {example}."
        )
    template = _look_up(template_name, templates, "template")
    recognizer = _look_up(recognizer_name, recognizers, "recognizer")
    recognizer.check_available()
    if template.gives_vectors and recognizer.needs_matrices:
        raise GaitpipeError(
            f"{name} doesn't fit: {recognizer.name} needs matrices and {template.name} gives vectors. "
            f"Use {template.name}+nn or gei+{recognizer.name}."
        )
    return template, recognizer


def _look_up(name: str, parts: Mapping[str, Part], role: str) -> Part:
    if name not in parts:
        (closest,) = difflib.get_close_matches(name.lower(), parts, n=1, cutoff=0)
        raise GaitpipeError(
            f"There is no {role} {name!r}. The closest is {closest}; `gaitpipe methods` lists them all."
        )
    return parts[name]


def _assign(
    parameters: Mapping[str, object], method: str, parts: Mapping[str, Part]
) -> dict[str, dict[str, object]]:
    """Share `parameters` out among the `parts`, which are keyed by role."""
    options: dict[str, dict[str, object]] = {role: {} for role in parts}
    if not parameters:
        return options  # Spares importing the recognizer.
    defaults = {
        (role, name): value for role, part in parts.items() for name, value in part.defaults().items()
    }
    for key, value in parameters.items():
        matches = [(role, name) for role, name in defaults if key in (name, f"{role}.{name}")]
        if not matches:
            known = ", ".join(map(".".join, defaults)) or "none"
            raise GaitpipeError(f"{method} has no parameter {key!r}. It has {known}.")
        if len(matches) > 1:
            raise GaitpipeError(
                f"{key!r} is ambiguous in {method}. Use {' or '.join(map('.'.join, matches))}."
            )
        ((role, name),) = matches
        options[role][name] = _typed(value, defaults[role, name])
        if isinstance(defaults[role, name], bool) and options[role][name] not in (False, True):
            raise GaitpipeError(f"{key} must be true or false, not {value!r}.")
    return options


def _typed(value: object, default: object) -> object:
    """Read command-line text as the kind of value that `default` is, and keep sequences hashable."""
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
