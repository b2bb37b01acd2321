"""The kernel that the kernel methods share."""

from typing import Literal

from sklearn.metrics.pairwise import pairwise_kernels

from .eigen import check_positive
from .recognizer import Array

KernelName = Literal["rbf", "linear"]


class Kernel:
    """exp(-|x - y|² / 2 sigma²), or the dot product, which turns a kernel method into its linear one.

    Unless given, sigma is the root mean square distance of the (n, features) `samples` from their mean.
    """

    def __init__(self, name: KernelName, sigma: float | None, samples: Array) -> None:
        if name not in ("rbf", "linear"):
            raise ValueError(f"kernel must be rbf or linear, not {name!r}")
        if sigma is not None:
            check_positive(sigma, "sigma")
        self.name = name
        self.gamma = 0.5 / (samples.var(axis=0).sum() if sigma is None else sigma**2)

    def __call__(self, X: Array, Y: Array) -> Array:
        """Return the (len(X), len(Y)) kernel matrix."""
        matrix: Array = pairwise_kernels(X, Y, metric=self.name, filter_params=True, gamma=self.gamma)
        return matrix
