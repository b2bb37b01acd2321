"""PCA and LDA on flattened samples."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from .base import parameterised
from .eigen import capped, check_count, check_shrinkage
from .nearest import SubspaceRecognizer
from .recognizer import Array

LARGEST_EXACT_PCA = 1000
"""Beyond this many samples and features, a randomised solver is much quicker and nearly as exact."""


@parameterised
class PCA(SubspaceRecognizer):
    """Principal component analysis, then nearest neighbour."""

    n_components: int = 100

    def _learn(self, X: Array, labels: Array) -> None:
        self.pca_ = fit_pca(X, self.n_components)

    def _project(self, X: Array) -> Array:
        projected: Array = self.pca_.transform(X)
        return projected


@parameterised
class LDA(SubspaceRecognizer):
    """Linear discriminant analysis of the principal components, then nearest neighbour.

    By default it keeps one component fewer than there are people. More `shrinkage` trusts the
    within-person scatter less, which suits few samples a person.
    """

    needs_two_people = needs_repeats = True

    n_components: int | None = None
    pca_components: int = 100
    shrinkage: float = 0.5

    def _learn(self, X: Array, labels: Array) -> None:
        check_count(self.pca_components, "pca_components")
        self.pca_ = fit_pca(X, self.pca_components)
        self.lda_ = fit_lda(self.pca_.transform(X), labels, self.n_components, self.shrinkage)

    def _project(self, X: Array) -> Array:
        projected: Array = self.lda_.transform(self.pca_.transform(X))
        return projected


def fit_pca(X: Array, n_components: int) -> Any:
    """Return scikit-learn's PCA fitted on `X`, with as many of `n_components` as `X` can give."""
    solver = "full" if min(X.shape) <= LARGEST_EXACT_PCA else "randomized"
    count = capped(n_components, min(len(X) - 1, X.shape[1]))
    return decomposition.PCA(count, svd_solver=solver, random_state=0).fit(X)


def fit_lda(X: Array, labels: Array, n_components: int | None, shrinkage: float) -> Any:
    """Return scikit-learn's LDA fitted on `X`, with as many of `n_components` as the labels can give."""
    check_shrinkage(shrinkage)
    available = min(int(labels.max()), X.shape[1])
    count = available if n_components is None else capped(n_components, available)
    with few_samples_a_class():
        return LinearDiscriminantAnalysis("eigen", shrinkage, n_components=count).fit(X, labels)


@contextmanager
def few_samples_a_class() -> Iterator[None]:
    """Silence scikit-learn's doubts about classes of one or two samples, which are usual in a gallery."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Only one sample available|The number of unique classes")
        yield
