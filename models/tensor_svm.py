"""Wavelet, tensor PCA and SVM (Li, Cao and Zhang, 2011)."""

from functools import partial

import numpy as np
import pywt
from scipy.stats import rankdata
from sklearn.svm import SVC

from .base import flatten, parameterised
from .kernel import Kernel, KernelName
from .matrix import two_sided_steps
from .nearest import Steps, SubspaceRecognizer
from .recognizer import Array


@parameterised
class TensorSVM(SubspaceRecognizer):
    """Tensor PCA of a wavelet's low band, then a support vector machine for each person.

    `equalise` flattens each sample's histogram first: good for photographs, bad for silhouettes.
    """

    needs_matrices = needs_two_people = True

    n_components: int = 16
    wavelet: str = "haar"
    level: int = 1
    equalise: bool = False
    rounds: int = 7
    C: float = 100.0
    kernel: KernelName = "rbf"
    sigma: float | None = None

    def _learn(self, X: Array, labels: Array) -> Steps:
        low_band = partial(
            _low_band, wavelet=self.wavelet, level=self.level, equalise=self.equalise
        )
        return [low_band, *two_sided_steps(low_band(X), self.n_components, self.rounds)]

    def _enrol(self, X: Array, labels: Array) -> None:
        self.samples_ = flatten(self._project(X))
        self.kernel_ = Kernel(self.kernel, self.sigma, self.samples_)
        gram = self.kernel_(self.samples_, self.samples_)

        # One machine for each person gives each a margin, where SVC's pairwise votes give only a
        # ranking. Gathering the machines into one matrix scores everybody in one product.
        self.dual_coef_ = np.zeros((len(X), len(self.classes_)))
        self.intercept_ = np.zeros(len(self.classes_))
        for label in range(len(self.classes_)):
            machine = SVC(C=self.C, kernel="precomputed").fit(gram, labels == label)
            self.dual_coef_[machine.support_, label] = machine.dual_coef_[0]
            self.intercept_[label] = machine.intercept_[0]

    def _similarity(self, X: Array) -> Array:
        probes = flatten(self._project(X))
        margins: Array = self.kernel_(probes, self.samples_) @ self.dual_coef_ + self.intercept_
        return margins


def _low_band(X: Array, wavelet: str, level: int, equalise: bool) -> Array:
    if equalise:
        # Equalising a histogram gives each pixel the share of the pixels that are no brighter.
        no_brighter = rankdata(flatten(X), method="max", axis=1)
        X = no_brighter.reshape(X.shape) / X[0].size
    for _ in range(level):
        X, _ = pywt.dwt2(X, wavelet)
    return X
