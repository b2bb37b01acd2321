"""Any scikit-learn classifier as a recognizer."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from .base import BaseRecognizer, flatten
from .linear import few_samples_a_class
from .recognizer import Array

_TIE_BREAK = 1e-9


class Classifier(BaseRecognizer):
    """Scores by the classifier's `decision_function`, or else `predict_proba` or `predict`."""

    needs_variety = False

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.learns_a_space = isinstance(estimator, Pipeline) and len(estimator) > 1

    def _fit(self, X: Array, labels: Array) -> None:
        with few_samples_a_class():
            self.fitted_ = clone(self.estimator, safe=False)
            self.fitted_.fit(X, labels)

    def _enrol(self, X: Array, labels: Array) -> None:
        """Keep all of a pipeline's steps as they were fitted, but fit its last one again."""
        steps = make_pipeline(FrozenEstimator(self.fitted_[:-1]), clone(self.fitted_[-1]))
        with few_samples_a_class():
            self.fitted_ = steps.fit(X, labels)

    def _similarity(self, X: Array) -> Array:
        predicted = np.reshape(self.fitted_.predict(X), (-1, 1))
        chosen = predicted == np.arange(len(self.classes_))
        for name in ("decision_function", "predict_proba"):
            if not hasattr(self.fitted_, name):
                continue
            scores: Array = np.asarray(getattr(self.fitted_, name)(X), np.float64)
            if scores.ndim == 1:
                # Of two classes, scikit-learn scores only the second.
                scores = np.column_stack([-scores, scores])
            if scores.shape == chosen.shape:
                # Votes are often tied, and then the classifier's own choice comes first.
                return scores + np.where(chosen, _TIE_BREAK, 0)
        return np.where(chosen, 1.0, 0.0)

    def _shaped(self, X: Array) -> Array:
        return X if _takes_matrices(self.estimator) else flatten(X)


def _takes_matrices(estimator: Any) -> bool:
    """Whether the samples go first to one of our matrix methods, even in a pipeline or a search."""
    if isinstance(estimator, Pipeline):
        return _takes_matrices(estimator[0])
    wrapped = getattr(estimator, "estimator", None)
    if wrapped is not None:
        return _takes_matrices(wrapped)
    return getattr(estimator, "needs_matrices", False)
