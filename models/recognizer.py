"""What every recognizer provides, and how it refuses data."""

from typing import Any, Protocol, Self

from numpy.typing import NDArray

Array = NDArray[Any]


class Recognizer(Protocol):
    """A scikit-learn classifier that also says how alike each sample is to each class.

    Samples `X` are (n, features) or (n, rows, columns).
    """

    classes_: Array
    """(classes,) the labels seen by `fit`, sorted."""

    def fit(self, X: Array, y: Array) -> Self: ...

    def predict(self, X: Array) -> Array:
        """Return (n,) labels: each sample's most similar class."""
        ...

    def similarity(self, X: Array) -> Array:
        """Return (n, classes) scores. Higher is more alike, and no row depends on another."""
        ...


class TooLittleDataError(ValueError):
    """The training set lacks something that the recognizer needs, such as a second person."""


class NotMatricesError(ValueError):
    """A recognizer of matrices was given vectors."""
