"""Projections that keep neighbours together: LPP, LFDA and kernel LFDA (Liu, 2015)."""

from functools import partial

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import kneighbors_graph

from .base import parameterised
from .eigen import graph_scatter, leading_eigenvectors, shrunk
from .kernel import Kernel, KernelName
from .linear import discriminant_rank, fit_pca
from .nearest import Steps, SubspaceRecognizer
from .recognizer import Array


@parameterised
class LPP(SubspaceRecognizer):
    """Locality preserving projections of the principal components, then nearest neighbour."""

    n_components: int = 50
    pca_components: int = 100
    n_neighbors: int = 4
    shrinkage: float = 0.5

    def _learn(self, X: Array, labels: Array) -> Steps:
        pca = fit_pca(X, self.pca_components)
        X = pca(X)
        # Two samples are linked if either is among the other's nearest, by a heat kernel's weight.
        neighbours = kneighbors_graph(X, min(self.n_neighbors, len(X) - 1)).toarray()
        linked = np.maximum(neighbours, neighbours.T)
        heat_kernel = Kernel("rbf", None, X)
        affinity = linked * heat_kernel(X, X)

        degrees = affinity.sum(axis=1)
        spread = (X.T * degrees) @ X  # XᵀDX
        local_scatter = shrunk(graph_scatter(X, affinity), self.shrinkage)  # XᵀLX
        # The axes that make XᵀLX least against XᵀDX are those that make XᵀDX greatest against XᵀLX.
        _, axes = leading_eigenvectors(spread, local_scatter, count=self.n_components)
        return [pca, axes]


@parameterised
class LFDA(SubspaceRecognizer):
    """Local Fisher discriminant analysis of the principal components, then nearest neighbour.

    By default it keeps one component fewer than there are people.
    """

    needs_two_people = needs_repeats = True

    n_components: int | None = None
    pca_components: int = 100
    n_neighbors: int = 4
    shrinkage: float = 0.5

    def _learn(self, X: Array, labels: Array) -> Steps:
        pca = fit_pca(X, self.pca_components)
        X = pca(X)
        distances = euclidean_distances(X)
        between_weights, total_weights = local_fisher_weights(distances, labels, self.n_neighbors)
        between = graph_scatter(X, between_weights)
        within = graph_scatter(X, total_weights - between_weights)
        # Only the within-person part of the total scatter is short of samples, so only it shrinks.
        total = between + shrunk(within, self.shrinkage)

        count = self.n_components or discriminant_rank(labels)
        _, axes = leading_eigenvectors(between, total, count=count)
        return [pca, axes]


@parameterised
class KLFDA(SubspaceRecognizer):
    """Kernel local Fisher discriminant analysis, then nearest neighbour.

    By default it keeps one component fewer than there are people. `epsilon` is the ridge that is
    added to the total scatter, K Lt K.
    """

    needs_two_people = needs_repeats = True

    n_components: int | None = None
    n_neighbors: int = 4
    epsilon: float = 1e-5
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> Steps:
        kernel = Kernel(self.kernel, self.sigma, X)
        gram = kernel(X, X)
        # In kernel space, |x - y|² = k(x, x) + k(y, y) - 2 k(x, y).
        squared_lengths = np.diag(gram)
        squared_distances = squared_lengths[:, np.newaxis] + squared_lengths - 2 * gram
        distances = np.sqrt(np.maximum(squared_distances, 0))

        between_weights, total_weights = local_fisher_weights(distances, labels, self.n_neighbors)
        between = graph_scatter(gram, between_weights)
        total = graph_scatter(gram, total_weights)
        # A linear kernel's scatter can be so large that its rounding errors would outweigh epsilon.
        ridge = max(self.epsilon, 1e-12 * np.trace(total))
        total += ridge * np.eye(len(X))

        count = self.n_components or discriminant_rank(labels)
        _, axes = leading_eigenvectors(between, total, count=count)
        return [partial(kernel, Y=X.copy()), axes]


def local_fisher_weights(distances: Array, labels: Array, n_neighbors: int) -> tuple[Array, Array]:
    """Return Sugiyama's (n, n) pair weights for the local between-class and total scatters.

    Each sample's scale is the distance to its `n_neighbors`-th classmate, or to its furthest.
    """
    count = len(labels)
    # Every pair from two different classes has the weight 1/n in both.
    between = np.full((count, count), 1 / count)
    total = between.copy()
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        pairs = np.ix_(members, members)
        within_class = distances[pairs]
        neighbour = min(n_neighbors, len(members) - 1)
        scales = np.sort(within_class, axis=1)[:, neighbour]
        # Identical samples have no scale, and mustn't be divided by zero.
        pair_scales = np.maximum(np.outer(scales, scales), 1e-100)
        affinity = np.exp(-(within_class**2) / pair_scales)
        between[pairs] = affinity * (1 / count - 1 / len(members))
        total[pairs] = affinity / count
    return between, total
