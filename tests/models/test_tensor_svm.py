import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from gaitpipe.models.tensor_svm import TensorSVM


def test_at_full_rank_it_is_an_svm_on_the_haar_low_band(people):
    def low_band(X):
        return X.reshape(-1, 4, 2, 3, 2).sum(axis=(2, 4)).reshape(len(X), -1) / 2

    (X, y), (probes, _) = people(), people()
    expected = OneVsRestClassifier(SVC(C=100, gamma=1 / 18)).fit(low_band(X), y)
    scores = TensorSVM(sigma=3).fit(X, y).similarity(probes)
    np.testing.assert_allclose(scores, expected.decision_function(low_band(probes)), atol=0.01)


def test_equalising_ignores_brightness_and_contrast(people):
    X, y = people()
    recognizer = TensorSVM(equalise=True).fit(X, y)
    np.testing.assert_allclose(
        recognizer.similarity(4 * X + 7), recognizer.similarity(X), atol=1e-6
    )
