"""The kernel, and PCA and LDA in its space (Ben, Wang and Liu, 2011)."""

from typing import Any, Literal

from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import pairwise_kernels

from .base import parameterised
from .linear import fit_lda
from .nearest import Steps, SubspaceRecognizer
from .recognizer import Array

KernelName = Literal["rbf", "linear"]


class Kernel:
    """exp(-|x - y|² / 2 sigma²), or the dot product, which makes a kernel method its linear one.

    By default, sigma is the root mean square distance of (n, features) `samples` from their mean.
    """

    def __init__(self, name: KernelName, sigma: float | None, samples: Array) -> None:
        if name not in ("rbf", "linear"):
            raise ValueError(f"kernel must be rbf or linear, not {name!r}")
        self.name = name
        sigma_squared = samples.var(axis=0).sum() if sigma is None else sigma**2
        self.gamma = 0.5 / sigma_squared

    def __call__(self, X: Array, Y: Array) -> Array:
        """Return the (len(X), len(Y)) kernel matrix."""
        matrix: Array = pairwise_kernels(
            X, Y, metric=self.name, filter_params=True, gamma=self.gamma
        )
        return matrix


@parameterised
class KPCA(SubspaceRecognizer):
    """Kernel PCA, then nearest neighbour."""

    n_components: int = 100
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> Steps:
        kernel = Kernel(self.kernel, self.sigma, X)
        return [_fit_kpca(X, kernel, self.n_components)]


@parameterised
class KLDA(SubspaceRecognizer):
    """Kernel PCA, then LDA, then nearest neighbour."""

    needs_two_people = needs_repeats = True

    n_components: int | None = None
    pca_components: int = 100
    shrinkage: float = 0.5
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> Steps:
        kernel = Kernel(self.kernel, self.sigma, X)
        kpca = _fit_kpca(X, kernel, self.pca_components)
        lda = fit_lda(kpca(X), labels, self.n_components, self.shrinkage)
        return [kpca, lda]


def _fit_kpca(X: Array, kernel: Kernel, n_components: int) -> Any:
    """Return the transform of a kernel PCA of `X`, with as many components as `X` can give."""
    count = min(n_components, len(X) - 1)
    kpca = KernelPCA(
        count, kernel=kernel.name, gamma=kernel.gamma, remove_zero_eig=True, random_state=0
    )
    kpca.fit(X)
    if not kpca.eigenvalues_.size:
        raise ValueError("the kernel finds all samples alike. Lower sigma, or leave it out")
    return kpca.transform
