"""PCA and LDA on flattened samples."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from .base import parameterised
from .nearest import Steps, SubspaceRecognizer
from .recognizer import Array

LARGEST_EXACT_PCA = 1000
"""Beyond this many samples and features, a randomised solver is far quicker and nearly as exact."""


@parameterised
class PCA(SubspaceRecognizer):
    """Principal component analysis, then nearest neighbour."""

    n_components: int = 100

    def _learn(self, X: Array, labels: Array) -> Steps:
        return [fit_pca(X, self.n_components)]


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

    def _learn(self, X: Array, labels: Array) -> Steps:
        pca = fit_pca(X, self.pca_components)
        lda = fit_lda(pca(X), labels, self.n_components, self.shrinkage)
        return [pca, lda]


def fit_pca(X: Array, n_components: int) -> Any:
    """Return the transform of a PCA of `X`, with as many of `n_components` as `X` can give."""
    solver = "full" if min(X.shape) <= LARGEST_EXACT_PCA else "randomized"
    count = min(n_components, len(X) - 1, X.shape[1])
    pca = decomposition.PCA(count, svd_solver=solver, random_state=0)
    return pca.fit(X).transform


def fit_lda(X: Array, labels: Array, n_components: int | None, shrinkage: float) -> Any:
    """Return the transform of an LDA of `X`, with as many of `n_components` as it can give."""
    features = X.shape[1]
    count = min(n_components or features, discriminant_rank(labels), features)
    lda = LinearDiscriminantAnalysis("eigen", shrinkage, n_components=count)
    with few_samples_a_class():
        lda.fit(X, labels)
    return lda.transform


def discriminant_rank(labels: Array) -> int:
    """One fewer than there are classes: the most axes along which their means can differ."""
    return int(labels.max())


@contextmanager
def few_samples_a_class() -> Iterator[None]:
    """Silence scikit-learn's doubts about classes of one or two samples, as galleries have."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Only one sample available|The number of unique classes")
        yield
