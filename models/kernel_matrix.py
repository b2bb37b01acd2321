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
        return [RowKernelPCA(X, self.kernel, self.sigma, self.n_components)]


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
        kpca = RowKernelPCA(X, self.kernel, self.sigma, self.pca_components)
        axes = discriminant_row_axes(kpca(X), labels, self.n_components, self.shrinkage)
        return [kpca, axes]


class RowKernelPCA:
    """The principal axes of all rows in kernel space, sought in the span of the mean rows.

    Each matrix has one mean row, so the eigenproblem is only as large as the number of matrices.
    """

    def __init__(
        self, X: Array, kernel: KernelName, sigma: float | None, n_components: int
    ) -> None:
        self.mean_rows = X.mean(axis=1)
        if np.allclose(self.mean_rows, self.mean_rows[0], rtol=1e-9, atol=0):
            raise TooLittleDataError("it needs two samples whose mean rows differ")
        rows = X.reshape(-1, X.shape[-1])
        self.kernel = Kernel(kernel, sigma, rows)

        # K is the centred kernel matrix among the mean rows.
        (among_means,) = self._kernels(self.mean_rows, at_once=len(X))
        among_means -= among_means.mean(axis=0)

        # Km has the kernel of every row with every mean row. It is too large to hold, so KmᵀKm is
        # summed block by block, and centred over all rows afterwards.
        column_sums = np.zeros(len(X))
        products = np.zeros((len(X), len(X)))
        for block in self._kernels(rows):
            column_sums += block.sum(axis=0)
            products += block.T @ block
        self.centre = column_sums / len(rows)
        scatter = products - np.outer(column_sums, self.centre)

        # The axes solve KmᵀKm v = λ K v.
        count = min(n_components, len(X) - 1)
        variances, axes = leading_eigenvectors(scatter, shrunk(among_means, RIDGE), count=count)
        self.axes = axes[:, variances > NEGLIGIBLE * variances[0]]

    def __call__(self, X: Array) -> Array:
        """Turn (n, rows, columns) matrices into (n, rows, components)."""
        count, rows, columns = X.shape
        blocks = self._kernels(X.reshape(-1, columns))
        projected = [(block - self.centre) @ self.axes for block in blocks]
        return np.concatenate(projected).reshape(count, rows, -1)

    def _kernels(self, rows: Array, *, at_once: int = ROWS_AT_ONCE) -> Iterator[Array]:
        """Yield the kernels of `rows` with the centred mean rows, in blocks to bound the memory."""
        for start in range(0, len(rows), at_once):
            block = self.kernel(rows[start : start + at_once], self.mean_rows)
            yield block - block.mean(axis=1, keepdims=True)
