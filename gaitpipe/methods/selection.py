"""Choose several methods at once: the named groups, and a sweep over parameters' values."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from numbers import Real

import numpy as np

from ..errors import GaitpipeError
from . import registry
from .method import AUTO, AnyMethod, Method, resolve_method
from .parameters import meanings

_PAPERS = ("gei+k2dlda", "fourier-trace+gpca", "ellipses+bayes", "gei+klfda", "gei+tensor-svm")
"""One method from each."""
_UNAVAILABLE = tuple(f"+{part.name}" for part in registry.RECOGNIZERS if part.missing)


def comparison_methods() -> list[str]:
    """Return `auto`, and every template and recognizer in at least one method."""
    names = [AUTO, "embedding+nn", *(f"gei+{name}" for name in registry.named("recognizer"))]
    names += ["fourier+gpca", "fourier-projection+pca", "fourier-hough+gpca", "fourier-trace+gpca"]
    names += ["fourier-fanbeam+gpca", "ellipses+bayes", "ellipses+nn"]
    return [name for name in names if not name.endswith(_UNAVAILABLE)]


def expanded(method: AnyMethod) -> list[Method]:
    """Return the method, or those that `papers` or `all` stands for."""
    if method == "papers":
        return [resolve_method(name) for name in _PAPERS if not name.endswith(_UNAVAILABLE)]
    return list(map(resolve_method, comparison_methods() if method == "all" else [method]))


def sweep(
    method: Method, parameters: Mapping[str, object], among: Sequence[Method]
) -> Iterator[Method]:
    """Yield `method` with every combination of the values of those `parameters` that it has.

    A parameter's value may be a list of values to try. A key that no method `among` these has is an error.
    """
    values = {
        key: _values_to_try(method, key, value)
        for key, value in parameters.items()
        if meanings(key, method.parts) or not any(meanings(key, each.parts) for each in among)
    }
    for setting in product(*values.values()):
        yield resolve_method(method, dict(zip(values, setting, strict=True)))


def _values_to_try(method: Method, key: str, value: object) -> Sequence[object]:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return [value]
    if not (values := list(value)):
        raise GaitpipeError(f"{key} has no values to try. Give at least one.", "bad_parameter")
    takes_several = any(
        isinstance(default, tuple) for default in meanings(key, method.parts).values()
    )
    return [values] if takes_several and all(isinstance(each, Real) for each in values) else values
