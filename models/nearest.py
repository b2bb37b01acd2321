"""Nearest neighbour, on the samples themselves or in a subspace learnt from them."""

from typing import Literal

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from .base import ProjectingRecognizer, flatten, parameterised
from .recognizer import Array


class SubspaceRecognizer(ProjectingRecognizer):
    """Learns a projection, and scores a class by minus the distance to its nearest projected sample."""

    def _enrol(self, X: Array, labels: Array) -> None:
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

    needs_variety = False

    metric: Literal["euclidean", "cosine"] = "euclidean"

    @property
    def learns_a_space(self) -> bool:
        return False

    def _learn(self, X: Array, labels: Array) -> None:
        if self.metric not in ("euclidean", "cosine"):
            raise ValueError(f"metric must be euclidean or cosine, not {self.metric!r}")

    def _project(self, X: Array) -> Array:
        return normalize(X) if self.metric == "cosine" else X
