"""The mathematics of the projections. Scores are compared, since an axis's sign is arbitrary."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from gaitpipe.models import kernel_matrix
from gaitpipe.models.eigen import graph_scatter
from gaitpipe.models.kernel import KLDA, KPCA, Kernel
from gaitpipe.models.kernel_matrix import KLDA2D, KPCA2D
from gaitpipe.models.linear import LDA, PCA
from gaitpipe.models.local import KLFDA, LFDA, LPP, local_fisher_weights
from gaitpipe.models.matrix import GPCA, LDA2D, PCA2D
from gaitpipe.models.nearest import NearestNeighbour


def assert_same_scores(first, second, X, y, probes):
    expected = second.fit(X, y).similarity(probes)
    np.testing.assert_allclose(first.fit(X, y).similarity(probes), expected, rtol=1e-3)


def test_similarity_is_minus_the_distance_to_the_nearest_sample():
    recognizer = NearestNeighbour().fit([[0, 0], [9, 9], [6, 8]], ["b", "a", "b"])
    np.testing.assert_allclose(
        recognizer.similarity([[9, 12], [0, 1]]), [[-3, -5], [-np.hypot(9, 8), -1]]
    )


@pytest.mark.parametrize(
    ("kernel_method", "linear_method"),
    [
        (KPCA(n_components=5, kernel="linear"), PCA(n_components=5)),
        (KLDA(pca_components=10, kernel="linear"), LDA(pca_components=10)),
        (KLFDA(kernel="linear"), LFDA(shrinkage=1e-9)),
        (KLDA2D(n_components=3, kernel="linear"), LDA2D(n_components=3)),
    ],
    ids=["kpca", "klda", "klfda", "k2dlda"],
)
def test_a_linear_kernel_reproduces_the_linear_method(kernel_method, linear_method, people):
    assert_same_scores(kernel_method, linear_method, *people(each=20, noise=1), people()[0])


def test_a_linear_kernel_reproduces_2dpca_where_the_two_centre_alike(people):
    X, y = people()
    X += np.arange(6) - X.mean(axis=0)  # Every row of the mean matrix is now the mean row.
    assert_same_scores(
        KPCA2D(n_components=3, kernel="linear"), PCA2D(n_components=3), X, y, people()[0]
    )


def test_k2dpca_of_single_rows_is_kpca(people, monkeypatch):
    monkeypatch.setattr(kernel_matrix, "ROWS_AT_ONCE", 7)
    X, y = people()
    assert_same_scores(
        KPCA2D(n_components=4), KPCA(n_components=4), X[:, :1], y, people()[0][:, :1]
    )


@pytest.mark.parametrize("recognizer", [PCA(), PCA2D(), GPCA()], ids=repr)
def test_keeping_every_component_keeps_every_distance(recognizer, people):
    assert_same_scores(recognizer, NearestNeighbour(), *people(each=20), people()[0])


def test_the_default_sigma_is_the_rms_distance_from_the_mean():
    samples = np.array([[4.0, 5], [-2, -3]])  # 5 from their mean, and 10 apart
    kernel = Kernel("rbf", None, samples)
    assert kernel(samples, samples)[0, 1] == pytest.approx(np.exp(-100 / (2 * 25)))
    assert Kernel("rbf", 10, samples)(samples, samples)[0, 1] == pytest.approx(np.exp(-0.5))


def test_gpca_loses_nothing_of_matrices_of_low_two_sided_rank():
    rng = np.random.default_rng(1)
    left = rng.normal(size=(9, 2))
    cores = rng.normal(size=(20, 2, 2))
    right = rng.normal(size=(2, 7))
    X = left @ cores @ right + rng.normal(size=(9, 7))
    projected = GPCA(n_components=2).fit(X, np.arange(20) % 2).project(X)
    assert projected.shape == (20, 2, 2)
    np.testing.assert_allclose(pdist(projected.reshape(20, -1)), pdist(X.reshape(20, -1)))


@pytest.mark.parametrize(
    "recognizer",
    [
        LDA(shrinkage=0.001),
        LDA2D(n_components=1, shrinkage=0.001),
        LFDA(shrinkage=0.001),
        LPP(n_components=1, shrinkage=0.001),
        KLFDA(),
    ],
    ids=repr,
)
def test_finds_the_narrow_gap_between_two_long_clusters_that_pca_misses(recognizer):
    rng = np.random.default_rng(2)
    y = np.arange(400) % 2
    X = np.stack([rng.uniform(-5, 5, 400), y + rng.normal(0, 0.02, 400)], axis=1)[:, np.newaxis]
    assert PCA(n_components=1).fit(X[:200], y[:200]).score(X[200:], y[200:]) < 0.7
    assert recognizer.fit(X[:200], y[:200]).score(X[200:], y[200:]) == 1


def test_local_scatters_with_full_affinity_are_fishers(people):
    X, y = people()
    X = X[:, 0] - X[:, 0].mean(axis=0)
    means = np.stack([X[y == label].mean(axis=0) for label in y])
    between, total = local_fisher_weights(np.zeros((len(y), len(y))), y, 4)
    np.testing.assert_allclose(graph_scatter(X, between), means.T @ means)
    np.testing.assert_allclose(graph_scatter(X, total), X.T @ X)


def test_affinity_is_scaled_by_each_samples_neighbour_in_its_class():
    points = np.array([[0.0], [1], [4], [4.1]])
    _, total = local_fisher_weights(cdist(points, points), np.array([0, 0, 0, 1]), 1)
    np.testing.assert_allclose(4 * total[2], [np.exp(-16 / 3), np.exp(-9 / 3), 1, 1])
