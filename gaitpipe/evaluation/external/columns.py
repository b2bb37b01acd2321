"""Take arrays out of a file of results, and say what is wrong with them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import GaitpipeError
from ...models.recognizer import Array


def bad_results(name: str, problem: str) -> GaitpipeError:
    return GaitpipeError(f"{name} can't be evaluated: {problem}.", "bad_results")


class Columns:
    """The arrays of the results called `name`, by their keys."""

    def __init__(self, name: str, arrays: Mapping[str, Any]) -> None:
        self.name = name
        self.arrays = arrays

    def numbers(self, key: str, dimensions: Sequence[int], shape: str) -> Array:
        """Return finite floats with one of these numbers of `dimensions`. `shape` is for errors."""
        try:
            values = np.asarray(self.arrays[key])
            if values.dtype.kind != "f":
                values = values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise bad_results(self.name, f"{key} must hold only numbers, as {shape}") from error
        if values.ndim not in dimensions or not values.size:
            raise bad_results(self.name, f"{key} has the shape {values.shape}, and must be {shape}")

        is_finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
        if not is_finite.all():
            row = is_finite.argmin() + 1
            problem = f"row {row} of {key}, counting from 1, is not all finite numbers"
            raise bad_results(self.name, problem)
        return values

    def texts(self, count: int, *keys: str) -> list[str]:
        """Return `count` texts from the first of `keys` that is there, or else empty ones."""
        key = next((key for key in keys if key in self.arrays), None)
        if key is None:
            return [""] * count
        values = np.asarray(self.arrays[key])
        if values.shape != (count,):
            problem = f"{key} has the shape {values.shape}, and must be ({count},)"
            raise bad_results(self.name, problem)
        return [_text(value) for value in values.tolist()]


def _text(value: object) -> str:
    # None and NaN are how a data frame leaves a cell empty.
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return str(value).strip()
