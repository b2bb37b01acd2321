"""Wavelet, tensor PCA and SVM (Li, Cao and Zhang, 2011)."""

from numbers import Integral

import numpy as np
import pywt
from scipy.stats import rankdata
from sklearn.svm import SVC
from sklearn.utils import check_scalar

from .base import ProjectingRecognizer, flatten, parameterised
from .kernel_function import Kernel, KernelName
from .matrix import two_sided_axes
from .recognizer import Array


@parameterised
class TensorSVM(ProjectingRecognizer):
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

    def _learn(self, X: Array, labels: Array) -> None:
        check_scalar(self.level, "level", Integral, min_val=0, max_val=16)
        self.left_, self.right_ = two_sided_axes(self._low_band(X), self.n_components, self.rounds)

    def _enrol(self, X: Array, labels: Array) -> None:
        self.samples_ = flatten(self._project(X))
        self.kernel_ = Kernel(self.kernel, self.sigma, self.samples_)
        gram = self.kernel_(self.samples_, self.samples_)

        # One machine a person gives each a margin of their own, where SVC's pairwise votes give only a
        # ranking. Gathering the machines into one matrix scores everybody in one product.
        self.dual_coef_ = np.zeros((len(X), len(self.classes_)))
        self.intercept_ = np.zeros(len(self.classes_))
        for label in range(len(self.classes_)):
            machine = SVC(C=self.C, kernel="precomputed").fit(gram, labels == label)
            self.dual_coef_[machine.support_, label] = machine.dual_coef_[0]
            self.intercept_[label] = machine.intercept_[0]

    def _similarity(self, X: Array) -> Array:
        return self.kernel_(flatten(self._project(X)), self.samples_) @ self.dual_coef_ + self.intercept_

    def _project(self, X: Array) -> Array:
        projected: Array = self.left_.T @ self._low_band(X) @ self.right_
        return projected

    def _low_band(self, X: Array) -> Array:
        if self.equalise:
            # Equalising a histogram gives each pixel the share of the pixels that are no brighter.
            X = rankdata(flatten(X), method="max", axis=1).reshape(X.shape) / X[0].size
        for _ in range(self.level):
            X, _ = pywt.dwt2(X, self.wavelet)
        return X
