"""Nearest neighbour, on the samples themselves or in a subspace learnt from them."""

from abc import abstractmethod

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from .base import ProjectingRecognizer, flatten
from .recognizer import Array


class SubspaceRecognizer(ProjectingRecognizer):
    """Learns a projection, and scores a class by minus the distance to its nearest projected sample."""

    @abstractmethod
    def _learn(self, X: Array, labels: Array) -> None: ...

    def _fit(self, X: Array, labels: Array) -> None:
        self._learn(X, labels)
        by_class = np.argsort(labels, kind="stable")
        self.gallery_ = flatten(self._project(X))[by_class]
        self.squared_norms_ = np.einsum("ij,ij->i", self.gallery_, self.gallery_)
        self.class_starts_ = np.searchsorted(labels[by_class], np.arange(len(self.classes_)))

    def _similarity(self, X: Array) -> Array:
        probes = flatten(self._project(X))
        distances = euclidean_distances(probes, self.gallery_, Y_norm_squared=self.squared_norms_)
        nearest: Array = np.minimum.reduceat(distances, self.class_starts_, axis=1)
        return -nearest


class NearestNeighbour(SubspaceRecognizer):
    """Nearest neighbour, by straight-line distance. Works from one sample of one person."""

    needs_variety = False

    def _learn(self, X: Array, labels: Array) -> None:
        """There is nothing to learn: samples are compared as they are."""

    def _project(self, X: Array) -> Array:
        return X
