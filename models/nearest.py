"""Nearest neighbour, on the samples themselves or in a subspace learnt from them."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from .base import BaseRecognizer, check_parameters, flatten, parameterised
from .recognizer import Array

Steps = Sequence[Callable[[Array], Array] | Array]
"""Each is a function of the samples, or a matrix that multiplies them on the right."""


class SubspaceRecognizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseRecognizer):  # type: ignore[misc]
    """Learns a projection, and scores a class by minus the distance to its nearest sample there.

    It can also be a middle step of a `Pipeline`.
    """

    learns_a_space = True

    def project(self, X: Array) -> Array:
        """Return the samples as they are compared: (n, components), or (n, rows, components)."""
        return self._project(self._checked(X))

    def transform(self, X: Array) -> Array:
        """Return the projected samples as (n, features), which is what other estimators take."""
        return flatten(self.project(X))

    @abstractmethod
    def _learn(self, X: Array, labels: Array) -> Steps: ...

    def _fit(self, X: Array, labels: Array) -> None:
        check_parameters(self)
        self.steps_ = self._learn(X, labels)
        self._enrol(X, labels)
        # scikit-learn names the output columns from this count.
        self._n_features_out = self._project(X[:1]).size

    def _project(self, X: Array) -> Array:
        for step in self.steps_:
            X = step(X) if callable(step) else X @ step
        return X

    def _enrol(self, X: Array, labels: Array) -> None:
        # With each class's samples side by side, one `reduceat` finds the nearest of every class.
        by_class = np.argsort(labels, kind="stable")
        self.gallery_ = flatten(self._project(X))[by_class]
        self.squared_norms_ = np.einsum("ij,ij->i", self.gallery_, self.gallery_)
        self.class_starts_ = np.searchsorted(labels[by_class], np.arange(len(self.classes_)))

    def _similarity(self, X: Array) -> Array:
        probes = flatten(self._project(X))
        distances = euclidean_distances(probes, self.gallery_, Y_norm_squared=self.squared_norms_)
        nearest: Array = np.minimum.reduceat(distances, self.class_starts_, axis=1)
        return -nearest


@parameterised
class NearestNeighbour(SubspaceRecognizer):
    """Nearest neighbour, by straight-line distance. Works from one sample of one person.

    The `cosine` metric first scales each sample to unit length, and so ranks by angle.
    """

    needs_variety = learns_a_space = False

    metric: Literal["euclidean", "cosine"] = "euclidean"

    def _learn(self, X: Array, labels: Array) -> Steps:
        if self.metric not in ("euclidean", "cosine"):
            raise ValueError(f"metric must be euclidean or cosine, not {self.metric!r}")
        return [normalize] if self.metric == "cosine" else []
