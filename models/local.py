"""Projections that keep neighbours together: LPP, LFDA and kernel LFDA (Liu, 2015)."""

from functools import partial

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import kneighbors_graph

from .base import parameterised
from .eigen import graph_scatter, leading_eigenvectors, shrunk
from .kernel import Kernel, KernelName
from .linear import fit_pca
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
        linked = kneighbors_graph(X, min(self.n_neighbors, len(X) - 1)).toarray()
        affinity = np.maximum(linked, linked.T) * Kernel("rbf", None, X)(X, X)
        # The axes that make XᵀLX least against XᵀDX are those that make XᵀDX greatest against XᵀLX.
        spread = X.T * affinity.sum(axis=1) @ X
        local = shrunk(graph_scatter(X, affinity), self.shrinkage)
        return [pca, leading_eigenvectors(spread, local, count=self.n_components)[1]]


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
        between, total = local_fisher_weights(euclidean_distances(X), labels, self.n_neighbors)
        scatter = graph_scatter(X, between)
        # Only the within-person part of the total scatter is short of samples, so only that is shrunk.
        against = scatter + shrunk(graph_scatter(X, total - between), self.shrinkage)
        return [
            pca,
            leading_eigenvectors(scatter, against, count=self.n_components or labels.max())[1],
        ]


@parameterised
class KLFDA(SubspaceRecognizer):
    """Kernel local Fisher discriminant analysis, then nearest neighbour.

    By default it keeps one component fewer than there are people. `epsilon` is the ridge on K Lt K.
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
        lengths = np.diag(gram)
        distances = np.sqrt(np.maximum(lengths[:, np.newaxis] + lengths - 2 * gram, 0))
        between, total = local_fisher_weights(distances, labels, self.n_neighbors)
        scatter, against = graph_scatter(gram, between), graph_scatter(gram, total)
        # A linear kernel's scatter can be so large that its rounding errors would outweigh epsilon.
        against += max(self.epsilon, 1e-12 * np.trace(against)) * np.eye(len(X))
        _, axes = leading_eigenvectors(scatter, against, count=self.n_components or labels.max())
        return [partial(kernel, Y=X.copy()), axes]


def local_fisher_weights(distances: Array, labels: Array, n_neighbors: int) -> tuple[Array, Array]:
    """Return Sugiyama's (n, n) pair weights for the local between-class and total scatters.

    Each sample's scale is the distance to its `n_neighbors`-th classmate, or to its furthest.
    """
    count = len(labels)
    between, total = np.full((2, count, count), 1 / count)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        pairs = np.ix_(members, members)
        scales = np.sort(distances[pairs], axis=1)[:, min(n_neighbors, len(members) - 1)]
        # Identical samples have no scale.
        affinity = np.exp(-(distances[pairs] ** 2) / np.maximum(np.outer(scales, scales), 1e-100))
        between[pairs] = affinity * (1 / count - 1 / len(members))
        total[pairs] = affinity / count
    return between, total
