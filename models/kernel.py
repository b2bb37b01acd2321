"""PCA and LDA in kernel space (Ben, Wang and Liu, 2011)."""

from typing import Any

from sklearn.decomposition import KernelPCA

from .base import parameterised
from .eigen import capped, check_count
from .kernel_function import Kernel, KernelName
from .linear import fit_lda
from .nearest import SubspaceRecognizer
from .recognizer import Array


@parameterised
class KPCA(SubspaceRecognizer):
    """Kernel PCA, then nearest neighbour."""

    n_components: int = 100
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> None:
        self.kpca_ = _fit_kpca(X, Kernel(self.kernel, self.sigma, X), self.n_components)

    def _project(self, X: Array) -> Array:
        projected: Array = self.kpca_.transform(X)
        return projected


@parameterised
class KLDA(SubspaceRecognizer):
    """Kernel PCA, then LDA, then nearest neighbour."""

    needs_two_people = needs_repeats = True

    n_components: int | None = None
    pca_components: int = 100
    shrinkage: float = 0.5
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> None:
        check_count(self.pca_components, "pca_components")
        self.kpca_ = _fit_kpca(X, Kernel(self.kernel, self.sigma, X), self.pca_components)
        self.lda_ = fit_lda(self.kpca_.transform(X), labels, self.n_components, self.shrinkage)

    def _project(self, X: Array) -> Array:
        projected: Array = self.lda_.transform(self.kpca_.transform(X))
        return projected


def _fit_kpca(X: Array, kernel: Kernel, n_components: int) -> Any:
    count = capped(n_components, len(X) - 1)
    kpca = KernelPCA(count, kernel=kernel.name, gamma=kernel.gamma, remove_zero_eig=True, random_state=0)
    if not kpca.fit(X).eigenvalues_.size:
        raise ValueError("the kernel finds all samples alike. Lower sigma, or leave it out")
    return kpca
