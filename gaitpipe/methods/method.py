"""A method is a template and a recognizer, named `TEMPLATE+RECOGNIZER` or `auto`."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gaitpipe.errors import GaitpipeError
from gaitpipe.methods import registry
from gaitpipe.methods.parameters import Parts, assign, with_parameters
from gaitpipe.methods.registry import Description, Part
from gaitpipe.models.recognizer import Array, NotMatricesError, Recognizer, TooLittleDataError

if TYPE_CHECKING:
    from gaitpipe.stages.templates.template import Template

AUTO = "auto"


@dataclass(frozen=True)
class Method:
    """A template, and the recipe for a recognizer of its samples. Made by `resolve_method`."""

    name: str
    template: Template
    recognizer: Part
    recognizer_options: tuple[tuple[str, object], ...] = ()
    parameters: Mapping[str, object] = field(default_factory=dict, compare=False)
    """Those that were set, by the keys that they were given with."""

    @property
    def label(self) -> str:
        """The name with the parameters that were set, such as `fourier+gpca k=8`."""
        return with_parameters(self.name, self.parameters)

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
                f"The gallery is too small for {self.name}: {error}. Enrol more, or use {self._fallback}.",
                "gallery_too_small",
            ) from error
        except NotMatricesError as error:
            raise GaitpipeError(
                f"{self.name} doesn't fit: {error}. Use {self._fallback}.", "needs_matrices"
            ) from error
        except (ArithmeticError, TypeError, ValueError) as error:
            raise GaitpipeError(f"{self.name} can't be fitted: {error}", "fit_failed") from error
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
                f"Use {AUTO} or {self._fallback}.",
                "gallery_too_large",
            )


def resolve_method(name: str = AUTO, parameters: Mapping[str, object] | None = None) -> Method:
    """Return the method called `name`.

    `parameters` are keyed like `template.k` or `recognizer.n_components`, or by the bare name if only
    one of the two has it. A value may be text: `5`, `true`, `none` or `0,90`.
    """
    parts = parts_of(name)
    values, arguments = assign(parameters or {}, parts, name)
    template = _configured(parts["template"], arguments["template"])
    return Method(name, template, parts["recognizer"], tuple(sorted(arguments["recognizer"].items())), values)


def resolve_template(name: str, parameters: Mapping[str, object] | None = None) -> tuple[Template, str]:
    """Return the template called `name`, and a label with its parameters. `auto` is the default method's."""
    part = _look_up(name, registry.templates() | {AUTO: registry.AUTO_TEMPLATE}, "template")
    values, arguments = assign(parameters or {}, {"template": part}, name)
    return _configured(part, arguments["template"]), with_parameters(name, values)


def list_templates() -> list[Description]:
    return [registry.describe(part) for part in registry.templates().values()]


def list_recognizers() -> list[Description]:
    return [registry.describe(part) for part in registry.recognizers().values()]


def parts_of(name: str) -> Parts:
    if name == AUTO:
        return {"template": registry.AUTO_TEMPLATE, "recognizer": registry.AUTO_RECOGNIZER}
    templates, recognizers = registry.templates(), registry.recognizers()
    template_name, plus, recognizer_name = name.partition("+")
    if not plus:
        example = f"{name}+nn" if name in templates else f"gei+{name if name in recognizers else 'nn'}"
        raise GaitpipeError(
            f"{name!r} is not a method. Use {AUTO} or TEMPLATE+RECOGNIZER, such as {example}.",
            "no_such_method",
        )
    template = _look_up(template_name, templates, "template")
    recognizer = _look_up(recognizer_name, recognizers, "recognizer")
    recognizer.check_available()
    if template.gives_vectors and recognizer.needs_matrices:
        raise GaitpipeError(
            f"{name} doesn't fit: {recognizer.name} needs matrices and {template.name} gives vectors. "
            f"Use {template.name}+nn or gei+{recognizer.name}.",
            "needs_matrices",
        )
    return {"template": template, "recognizer": recognizer}


def _look_up(name: str, parts: Mapping[str, Part], role: str) -> Part:
    if name not in parts:
        (closest,) = difflib.get_close_matches(name.lower(), parts, n=1, cutoff=0)
        raise GaitpipeError(f"There is no {role} {name!r}. The closest is {closest}.", "no_such_method")
    return parts[name]


def _configured(template: Part, arguments: Mapping[str, object]) -> Template:
    try:
        configured: Template = template.load()(**arguments)
    except (TypeError, ValueError) as error:
        raise GaitpipeError(
            f"Bad parameter for the template {template.name}: {error}", "bad_parameter"
        ) from error
    return configured
