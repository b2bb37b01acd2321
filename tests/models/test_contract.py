"""What holds for every recognizer."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from gaitpipe.methods.registry import RECOGNIZERS
from gaitpipe.models.recognizer import NotMatricesError, TooLittleDataError


@pytest.fixture(params=RECOGNIZERS, ids=lambda part: part.name)
def part(request):
    if request.param.missing:
        pytest.skip(request.param.missing)
    return request.param


@pytest.fixture
def recognizer(part):
    return part.load()()


@pytest.mark.parametrize("count", [2, 5])
def test_names_new_samples_of_known_people(recognizer, people, count):
    names = np.array(["zoe", "al", "mo", "bo", "cy"])
    (X, y), (probes, truth) = people(count), people(count)
    assert recognizer.fit(X, names[y]) is recognizer
    scores = recognizer.similarity(probes)
    assert list(recognizer.classes_) == sorted(names[:count])
    assert scores.shape == (len(probes), count)
    assert np.isfinite(scores).all()
    assert list(recognizer.classes_[scores.argmax(axis=1)]) == list(recognizer.predict(probes))
    assert list(recognizer.predict(probes)) == list(names[truth])


def test_a_score_does_not_depend_on_other_probes(recognizer, people):
    recognizer.fit(*people())
    probes, _ = people(6, each=1)
    alone = np.concatenate([recognizer.similarity(probe[np.newaxis]) for probe in probes])
    np.testing.assert_allclose(recognizer.similarity(probes), alone, rtol=1e-6)


def test_refitting_forgets_and_is_repeatable(recognizer, people):
    (X, y), (probes, _) = people(3), people(3)
    expected = clone(recognizer).fit(X, y).similarity(probes)
    np.testing.assert_allclose(recognizer.fit(*people(5)).fit(X, y).similarity(probes), expected)


def test_neither_changes_nor_keeps_the_callers_array(recognizer, people):
    (X, y), (probes, _) = people(), people()
    original = X.copy()
    before = recognizer.fit(X, y).similarity(probes)
    np.testing.assert_array_equal(X, original)
    X[:] = 0
    np.testing.assert_array_equal(recognizer.similarity(probes), before)


def test_works_in_a_pipeline_and_a_grid_search(recognizer, people):
    grid = {
        f"last__{name}": [3, 4] for name in {"n_components", "bins"} & set(recognizer.get_params())
    }
    pipeline = Pipeline([("first", FunctionTransformer(np.tanh)), ("last", recognizer)])
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*people(3, each=8))
    assert search.score(*people(3)) > 0.9


def test_a_projection_works_in_the_middle_of_a_pipeline(part, recognizer, people):
    if part.name == "bayes":
        assert not hasattr(recognizer, "transform")
        return
    (X, y), (probes, truth) = people(3, each=8), people(3)
    pipeline = make_pipeline(recognizer, SVC()).fit(X, y)
    assert pipeline.score(probes, truth) > 0.9
    np.testing.assert_array_equal(
        recognizer.transform(X), recognizer.project(X).reshape(len(X), -1)
    )
    assert len(recognizer.get_feature_names_out()) == recognizer.transform(X).shape[1]


def test_vectors_are_flat_matrices_or_are_refused(part, recognizer, people):
    X, y = people()
    vectors = X.reshape(len(X), -1)
    if part.needs_matrices:
        with pytest.raises(NotMatricesError):
            recognizer.fit(vectors, y)
    else:
        expected = clone(recognizer).fit(X, y).similarity(X + 1)
        np.testing.assert_allclose(recognizer.fit(vectors, y).similarity(vectors + 1), expected)


@pytest.mark.parametrize("labels", [[0], [0, 0], [0, 1], [0, 0, 1], [*range(24), 0]], ids=str)
def test_a_tiny_gallery_works_or_says_what_is_lacking(part, recognizer, people, labels):
    X = people(5, noise=1)[0][: len(labels)]
    count = len(set(labels))
    if (
        (len(labels) == 1 and part.name != "nn")
        or (count == 1 and recognizer.needs_two_people)
        or (count == len(labels) and recognizer.needs_repeats)
    ):
        with pytest.raises(TooLittleDataError, match="needs"):
            recognizer.fit(X, labels)
    else:
        scores = recognizer.fit(X, labels).similarity(X)
        assert scores.shape == (len(labels), count)
        assert list(scores.argmax(axis=1)) == labels


def test_duplicates_and_constant_features_do_no_harm(recognizer, people):
    X, y = people(3, each=3)
    X[:, :2] = 0
    X[y == 0] = X[y == 0][0]
    assert list(recognizer.fit(X, y).predict(X)) == list(y)


def test_refuses_bad_probes(recognizer, people):
    X, y = people(2)
    with pytest.raises(NotFittedError):
        recognizer.predict(X)
    recognizer.fit(X, y)
    with pytest.raises(ValueError, match="shape"):
        recognizer.similarity(X[:, :, :3])
    with pytest.raises(ValueError, match="NaN"):
        recognizer.similarity(X * np.nan)


# The checks feed vectors, and fit so often that the Bayesian networks would take many seconds.
@pytest.mark.parametrize(
    "part",
    [part for part in RECOGNIZERS if not part.needs_matrices and part.name != "bayes"],
    ids=lambda part: part.name,
)
def test_passes_the_checks_of_scikit_learn(recognizer):
    results = check_estimator(recognizer, on_skip=None, on_fail=None)
    failed = [each for each in results if each["status"] == "failed"]
    assert [(each["check_name"], each["exception"]) for each in failed] == []
