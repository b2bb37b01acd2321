"""The linear algebra that the subspace methods share."""

import numpy as np
from scipy.linalg import eigh

from .recognizer import Array


def leading_eigenvectors(
    scatter: Array, against: Array | None = None, *, count: int
) -> tuple[Array, Array]:
    """Solve `scatter v = λ against v`. Return the `count` largest λ, falling, and v as columns.

    Each v is scaled so that `vᵀ against v` is 1. Without `against`, that is unit length.
    """
    size = len(scatter)
    largest = (size - min(count, size), size - 1)
    values, vectors = eigh(scatter, against, subset_by_index=largest)
    return values[::-1], vectors[:, ::-1]


def shrunk(scatter: Array, shrinkage: float) -> Array:
    """Blend `scatter` with a sphere of the same trace, which makes it invertible."""
    sphere = np.eye(len(scatter)) * np.trace(scatter) / len(scatter)
    blend: Array = (1 - shrinkage) * scatter + shrinkage * sphere
    return blend


def row_scatter(matrices: Array) -> Array:
    """Return Σ XᵀX, (columns, columns), over (n, rows, columns) `matrices`."""
    rows = matrices.reshape(-1, matrices.shape[-1])
    scatter: Array = rows.T @ rows
    return scatter


def graph_scatter(X: Array, weights: Array) -> Array:
    """Return ½ Σ weights[i, j] (xᵢ - xⱼ)(xᵢ - xⱼ)ᵀ, which is Xᵀ L X for the graph's Laplacian."""
    laplacian = np.diag(weights.sum(axis=1)) - weights
    scatter: Array = X.T @ laplacian @ X
    return scatter
