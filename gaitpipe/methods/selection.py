"""Choose several methods at once: the named groups, and a sweep over parameters' values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from numbers import Real

import numpy as np

from gaitpipe.errors import GaitpipeError
from gaitpipe.methods import registry
from gaitpipe.methods.method import AUTO, AnyMethod, Method, resolve_method
from gaitpipe.methods.parameters import find_parameter, parameters_of

PAPER_REDUCERS = {
    "fourier": "gpca",
    "fourier-projection": "pca",
    "fourier-hough": "gpca",
    "fourier-trace": "gpca",
    "fourier-fanbeam": "gpca",
}


def paper_methods() -> list[str]:
    """Return one method from each of the papers."""
    return _available(["gei+k2dlda", "fourier-trace+gpca", "ellipses+bayes", "gei+klfda", "gei+tensor-svm"])


def comparison_methods() -> list[str]:
    """Return `auto`, and every template and recognizer in at least one method."""
    return _available(
        [
            AUTO,
            "embedding+nn",
            *(f"gei+{name}" for name in registry.recognizers()),
            *(f"{template}+{reducer}" for template, reducer in PAPER_REDUCERS.items()),
            "ellipses+bayes",
            "ellipses+nn",
        ]
    )


GROUPS = {"papers": paper_methods, "all": comparison_methods}


def sweep(methods: Sequence[Method], parameters: Mapping[str, object] | None = None) -> list[list[Method]]:
    """Return, for each method, every combination of the values of those `parameters` that it has.

    A parameter's value may be a list of values to try. A key that none of the methods has is an error.
    """
    parameters = parameters or {}
    # A key that no method has is offered to them all, and the first refuses it with the keys that it knows.
    takers = {key: [each for each in methods if _has(each, key)] or methods for key in parameters}
    return [
        list(_settings(method, {key: parameters[key] for key in takers if method in takers[key]}))
        for method in methods
    ]


def _available(names: Iterable[str]) -> list[str]:
    missing = tuple(f"+{part.name}" for part in registry.RECOGNIZERS if part.missing)
    return [name for name in names if not name.endswith(missing)]


def expanded(method: AnyMethod) -> list[Method]:
    """Return the method, or those of one of the `GROUPS`."""
    several = GROUPS[method]() if isinstance(method, str) and method in GROUPS else [method]
    return [resolve_method(each) for each in several]


def _has(method: Method, key: str) -> bool:
    return any(each.answers_to(key) for each in parameters_of(method.parts))


def _settings(method: Method, parameters: Mapping[str, object]) -> Iterator[Method]:
    for values in product(*(_values_to_try(method, key, value) for key, value in parameters.items())):
        setting = dict(zip(parameters, values, strict=True))
        yield resolve_method(method, setting)


def _values_to_try(method: Method, key: str, value: object) -> Sequence[object]:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return [value]
    values = list(value)
    if not values:
        raise GaitpipeError(f"{key} has no values to try. Give at least one.", "bad_parameter")
    takes_several = isinstance(find_parameter(key, method.parts, method.name).default, tuple)
    return [values] if takes_several and all(isinstance(each, Real) for each in values) else values
