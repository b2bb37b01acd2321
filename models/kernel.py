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
    """exp(-|x - y|² / 2 sigma²), or the dot product, which turns a kernel method into its linear one.

    Unless given, sigma is the root mean square distance of the (n, features) `samples` from their mean.
    """

    def __init__(self, name: KernelName, sigma: float | None, samples: Array) -> None:
        if name not in ("rbf", "linear"):
            raise ValueError(f"kernel must be rbf or linear, not {name!r}")
        self.name = name
        self.gamma = 0.5 / (samples.var(axis=0).sum() if sigma is None else sigma**2)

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
        return [_fit_kpca(X, Kernel(self.kernel, self.sigma, X), self.n_components)]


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
        pca = _fit_kpca(X, Kernel(self.kernel, self.sigma, X), self.pca_components)
        return [pca, fit_lda(pca(X), labels, self.n_components, self.shrinkage)]


def _fit_kpca(X: Array, kernel: Kernel, n_components: int) -> Any:
    count = min(n_components, len(X) - 1)
    kpca = KernelPCA(
        count, kernel=kernel.name, gamma=kernel.gamma, remove_zero_eig=True, random_state=0
    )
    if not kpca.fit(X).eigenvalues_.size:
        raise ValueError("the kernel finds all samples alike. Lower sigma, or leave it out")
    return kpca.transform
