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
"""One method from each of the papers that gaitpipe implements."""
_UNAVAILABLE = tuple(f"+{part.name}" for part in registry.RECOGNIZERS if part.missing)


def comparison_methods() -> list[str]:
    """Return `auto`, and every template and recognizer in at least one method."""
    names = [
        AUTO,
        "embedding+nn",
        *(f"gei+{recognizer}" for recognizer in registry.named("recognizer")),
        "fourier+gpca",
        "fourier-projection+pca",
        "fourier-hough+gpca",
        "fourier-trace+gpca",
        "fourier-fanbeam+gpca",
        "ellipses+bayes",
        "ellipses+nn",
    ]
    return [name for name in names if not name.endswith(_UNAVAILABLE)]


def expanded(method: AnyMethod) -> list[Method]:
    """Return the method, or those that `papers` or `all` stands for."""
    if method == "papers":
        return [resolve_method(name) for name in _PAPERS if not name.endswith(_UNAVAILABLE)]
    if method == "all":
        return [resolve_method(name) for name in comparison_methods()]
    return [resolve_method(method)]


def sweep(
    method: Method, parameters: Mapping[str, object], among: Sequence[Method]
) -> Iterator[Method]:
    """Yield `method` with every combination of the values of those `parameters` that it has.

    A parameter's value may be a list of values to try. A key that none of the methods `among`
    these has is an error.
    """
    values = {}
    for key, value in parameters.items():
        has_it = meanings(key, method.parts)
        # A key that no method has is kept, so that `resolve_method` refuses it.
        if has_it or not any(meanings(key, other.parts) for other in among):
            values[key] = _values_to_try(method, key, value)
    for setting in product(*values.values()):
        yield resolve_method(method, dict(zip(values, setting, strict=True)))


def _values_to_try(method: Method, key: str, value: object) -> Sequence[object]:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return [value]
    values = list(value)
    if not values:
        raise GaitpipeError(f"{key} has no values to try. Give at least one.", "bad_parameter")

    # To a parameter that takes several numbers, such as `degrees`, a list of them is one value.
    defaults = meanings(key, method.parts).values()
    takes_several = any(isinstance(default, tuple) for default in defaults)
    if takes_several and all(isinstance(each, Real) for each in values):
        return [values]
    return values
