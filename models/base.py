"""Input checks and prediction, shared by the recognizers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from .recognizer import Array, NotMatricesError, TooLittleDataError

Estimator = TypeVar("Estimator")

_COUNT = {"target_type": Integral, "min_val": 1}
_POSITIVE = {"target_type": Real, "min_val": 0, "include_boundaries": "neither"}
_LIMITS: dict[str, dict[str, Any]] = {
    "n_components": _COUNT,
    "pca_components": _COUNT,
    "n_neighbors": _COUNT,
    "rounds": _COUNT,
    "bins": _COUNT | {"min_val": 2},
    "level": _COUNT | {"min_val": 0, "max_val": 16},
    "sigma": _POSITIVE,
    "epsilon": _POSITIVE,
    "smoothing": _POSITIVE,
    "shrinkage": _POSITIVE | {"max_val": 1, "include_boundaries": "right"},
}
"""What `check_scalar` allows of each parameter. A name means the same in all our recognizers."""


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameterised(estimator: type[Estimator]) -> type[Estimator]:
    """Make the class's fields the arguments of its constructor, where scikit-learn finds them."""
    return dataclass(kw_only=True, eq=False, repr=False)(estimator)


class BaseRecognizer(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Checks the input, so that a subclass sees float64 samples and labels numbered from 0."""

    needs_matrices: ClassVar[bool] = False
    """Whether samples stay (n, rows, columns). Otherwise they are flattened."""
    needs_variety: ClassVar[bool] = True
    """Whether it learns from how samples differ."""
    needs_two_people: ClassVar[bool] = False
    needs_repeats: ClassVar[bool] = False
    """Whether it learns from how one person's samples differ."""
    learns_a_space = False
    """Whether what it learns from some people serves for others, whom `enrol` then gives it."""

    def fit(self, X: Array, y: Array) -> Self:
        """Learn from samples `X`, (n, features) or (n, rows, columns), and their (n,) labels."""
        X, y = validate_data(self, X, y, allow_nd=True, dtype=np.float64)
        if type_of_target(y, raise_unknown=True) == "continuous":
            raise ValueError("Unknown label type: labels name people, so they can't be continuous")
        if self.needs_matrices and X.ndim != 3:
            problem = f"it needs samples that are matrices, not of shape {X.shape[1:]}"
            raise NotMatricesError(problem)
        self.sample_shape_ = X.shape[1:]
        self.classes_, first_rows, labels = np.unique(y, return_index=True, return_inverse=True)

        if self.needs_two_people and len(self.classes_) < 2:
            raise TooLittleDataError("it needs more than one class, that is, at least two people")
        if self.needs_variety and (X[0] == X).all():
            raise TooLittleDataError("it needs more than one sample, not all the same")
        first_of_own_class = first_rows[labels]
        if self.needs_repeats and (X[first_of_own_class] == X).all():
            problem = "it needs two different samples of someone, to see how a person varies"
            raise TooLittleDataError(problem)

        self._fit(self._shaped(X), labels)
        return self

    def enrol(self, X: Array, y: Array) -> Self:
        """Replace the classes with those of `y`, but keep the space that `fit` learnt."""
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._enrol(self._checked(X), labels)
        return self

    def similarity(self, X: Array) -> Array:
        """Return (n, classes) scores in the order of `classes_`. Higher is more alike."""
        return self._similarity(self._checked(X))

    def decision_function(self, X: Array) -> Array:
        """Return `similarity` in scikit-learn's form. Of two classes, that is the second's lead."""
        scores = self.similarity(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Array) -> Array:
        """Return (n,) labels: each sample's most similar class."""
        best = self.similarity(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = not self.needs_matrices
        tags.input_tags.three_d_array = True
        return tags

    @abstractmethod
    def _fit(self, X: Array, labels: Array) -> None: ...

    @abstractmethod
    def _similarity(self, X: Array) -> Array: ...

    def _enrol(self, X: Array, labels: Array) -> None:
        self._fit(X, labels)

    def _checked(self, X: Array) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, allow_nd=True, dtype=np.float64, reset=False)
        if X.shape[1:] != self.sample_shape_:
            raise ValueError(
                f"fitted on samples of shape {self.sample_shape_}, but given {X.shape[1:]}"
            )
        return self._shaped(X)

    def _shaped(self, X: Array) -> Array:
        return X if self.needs_matrices else flatten(X)


def check_parameters(estimator: Any) -> None:
    """Refuse a parameter that is out of range. None is allowed where it is the default."""
    for name, value in estimator.get_params().items():
        default = getattr(type(estimator), name, None)
        is_unset = value is None and default is None
        if name in _LIMITS and not is_unset:
            check_scalar(value, name, **_LIMITS[name])


def flatten(X: Array) -> Array:
    """Return (n, ...) samples as (n, features)."""
    return X.reshape(len(X), -1)
