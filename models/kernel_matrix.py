"""Two-dimensional PCA and LDA in kernel space (Ben, Wang and Liu, 2011)."""

from collections.abc import Iterator

import numpy as np

from .base import parameterised
from .eigen import leading_eigenvectors, shrunk
from .kernel import Kernel, KernelName
from .matrix import discriminant_row_axes
from .nearest import Steps, SubspaceRecognizer
from .recognizer import Array, TooLittleDataError

RIDGE = 1e-6
"""Centring makes K singular. This much shrinkage makes it invertible and moves no leading axis."""

NEGLIGIBLE = 1e-7
"""An axis with less than this share of the first one's variance is rounding error."""

ROWS_AT_ONCE = 4096


@parameterised
class KPCA2D(SubspaceRecognizer):
    """Kernel two-dimensional PCA, in which every row is a kernel sample, then nearest neighbour."""

    needs_matrices = True

    n_components: int = 32
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> Steps:
        return [RowEmbedding(X, self.kernel, self.sigma, self.n_components)]


@parameterised
class KLDA2D(SubspaceRecognizer):
    """Kernel two-dimensional PCA, then two-dimensional LDA, then nearest neighbour."""

    needs_matrices = needs_two_people = needs_repeats = True

    n_components: int = 16
    pca_components: int = 32
    shrinkage: float = 0.1
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> Steps:
        rows = RowEmbedding(X, self.kernel, self.sigma, self.pca_components)
        return [rows, discriminant_row_axes(rows(X), labels, self.n_components, self.shrinkage)]


class RowEmbedding:
    """The principal axes of all rows in kernel space, sought within the span of each matrix's mean row.

    That span makes the eigenproblem as large as the number of matrices, not the number of rows.
    """

    def __init__(
        self, X: Array, kernel: KernelName, sigma: float | None, n_components: int
    ) -> None:
        self.mean_rows = X.mean(axis=1)
        if np.allclose(self.mean_rows, self.mean_rows[0], rtol=1e-9, atol=0):
            raise TooLittleDataError("it needs two samples whose mean rows differ")
        rows = X.reshape(-1, X.shape[-1])
        self.kernel = Kernel(kernel, sigma, rows)

        (among_means,) = self._kernels(self.mean_rows, at_once=len(X))
        among_means -= among_means.mean(axis=0)
        total, products = np.zeros(len(X)), np.zeros((len(X), len(X)))
        for block in self._kernels(rows):
            total += block.sum(axis=0)
            products += block.T @ block
        self.centre = total / len(rows)
        scatter = products - np.outer(total, self.centre)  # KmᵀKm, for Km centred over all rows
        count = min(n_components, len(X) - 1)
        variances, axes = leading_eigenvectors(scatter, shrunk(among_means, RIDGE), count=count)
        self.axes = axes[:, variances > NEGLIGIBLE * variances[0]]

    def __call__(self, X: Array) -> Array:
        """Turn (n, rows, columns) matrices into (n, rows, components)."""
        blocks = [
            (block - self.centre) @ self.axes for block in self._kernels(X.reshape(-1, X.shape[-1]))
        ]
        return np.concatenate(blocks).reshape(*X.shape[:2], -1)

    def _kernels(self, rows: Array, *, at_once: int = ROWS_AT_ONCE) -> Iterator[Array]:
        """Yield the kernels of `rows` against the centred mean rows, in blocks that bound the memory."""
        for start in range(0, len(rows), at_once):
            block = self.kernel(rows[start : start + at_once], self.mean_rows)
            yield block - block.mean(axis=1, keepdims=True)
