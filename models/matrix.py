"""Subspaces of the image matrix itself, without flattening it."""

from functools import partial

import numpy as np

from .base import parameterised
from .eigen import leading_eigenvectors, row_scatter, shrunk
from .nearest import Steps, SubspaceRecognizer
from .recognizer import Array


@parameterised
class PCA2D(SubspaceRecognizer):
    """Two-dimensional PCA of each matrix's rows, then nearest neighbour."""

    needs_matrices = True

    n_components: int = 16

    def _learn(self, X: Array, labels: Array) -> Steps:
        return [principal_row_axes(X, self.n_components)]


@parameterised
class LDA2D(SubspaceRecognizer):
    """Two-dimensional LDA of each matrix's rows, then nearest neighbour."""

    needs_matrices = needs_two_people = needs_repeats = True

    n_components: int = 16
    shrinkage: float = 0.1

    def _learn(self, X: Array, labels: Array) -> Steps:
        return [discriminant_row_axes(X, labels, self.n_components, self.shrinkage)]


@parameterised
class GPCA(SubspaceRecognizer):
    """Generalised PCA, which projects rows and columns alike, then nearest neighbour.

    A sample becomes a matrix of at most `n_components` by `n_components`.
    """

    needs_matrices = True

    n_components: int = 24
    rounds: int = 7

    def _learn(self, X: Array, labels: Array) -> Steps:
        return two_sided_steps(X, self.n_components, self.rounds)


def principal_row_axes(X: Array, count: int) -> Array:
    """Return the (columns, count) axes along which rows differ most from the mean matrix's."""
    image_covariance = row_scatter(X - X.mean(axis=0))
    _, axes = leading_eigenvectors(image_covariance, count=count)
    return axes


def discriminant_row_axes(X: Array, labels: Array, count: int, shrinkage: float) -> Array:
    """Return the (columns, count) axes along which rows vary most between people, least within."""
    class_means = np.stack([X[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    own_means = class_means[labels]
    between = row_scatter(own_means - X.mean(axis=0)) / len(X)
    within = row_scatter(X - own_means) / len(X)
    _, axes = leading_eigenvectors(between, shrunk(within, shrinkage), count=count)
    return axes


def two_sided_steps(X: Array, count: int, rounds: int) -> Steps:
    """Return the steps of the projection UᵀXV, where U is `left` and V is `right`.

    Each is found in turn, from the samples as the other projects them.
    """
    left = np.eye(X.shape[1])
    for _ in range(rounds):
        right = principal_row_axes(left.T @ X, count)
        left = principal_row_axes((X @ right).mT, count)
    return [partial(np.matmul, left.T), right]
