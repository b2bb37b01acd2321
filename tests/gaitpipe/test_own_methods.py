import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import gaitpipe
from gaitpipe.models.linear import PCA
from gaitpipe.models.matrix import PCA2D
from tests.gaitpipe.fakes import made_up_walk

pytestmark = pytest.mark.usefixtures("quick")


def widths(walk, step=1):
    return walk.silhouettes.mean(axis=(0, 2))[::step] / 255


@dataclass(frozen=True)
class Widths:
    step: int = 1

    def __call__(self, walk):
        return widths(walk, self.step)[None]


class OnlyPredicts:
    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        return self.y[np.linalg.norm(X[:, None] - self.X, axis=2).argmin(axis=1)]


@pytest.mark.parametrize(
    "classifier",
    [
        SVC(),
        SVC(decision_function_shape="ovo"),
        LogisticRegression,
        KNeighborsClassifier(2),
        make_pipeline(StandardScaler(), PCA()),
        GridSearchCV(make_pipeline(PCA2D(), SVC()), {"svc__C": [1]}, cv=2),
        OnlyPredicts(),
    ],
)
@pytest.mark.parametrize("people", [2, 4])
def test_any_classifier_ranks_its_own_choice_first(classifier, people):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(people), 4)
    centres = rng.normal(0, 3, (people, 4, 5))
    X, probes = (centres[y] + rng.normal(size=(len(y), 4, 5)) for _ in range(2))
    scores = gaitpipe.resolve_method(classifier).fit(X, y).similarity(probes)
    assert scores.shape == (len(y), people)
    assert list(scores.argmax(axis=1)) == list(y)
    assert not hasattr(classifier, "classes_")


@pytest.mark.parametrize("template", [widths, Widths, Widths(step=2)])
def test_a_template_may_be_a_function_a_class_or_an_object(template):
    method = gaitpipe.resolve_method((template, SVC(C=2)), {"step": "4", "gamma": 0.5})
    assert method.label.lower() == "widths+svc step=4 gamma=0.5"
    assert method.template(made_up_walk()).shape == (1, 16)
    fitted = method.fit(np.eye(2), np.arange(2)).fitted_
    assert (fitted.C, fitted.gamma) == (2, 0.5)


MINE = """
import numpy as np
from beside import STEP
from sklearn.svm import SVC

TABLE = np.load("table.npy")

def rows(walk):
    return walk.silhouettes.mean(axis=(0, 2))[::STEP] @ TABLE

machine = SVC(kernel="linear")
"""


@pytest.fixture
def mine(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("c++").mkdir()
    Path("c++/mine.py").write_text(MINE)
    Path("c++/beside.py").write_text("STEP = 1")
    np.save("table.npy", np.eye(64))
    return "c++/mine.py"


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("{0}:rows+nn", "rows+nn"),
        ("{0}:rows", "rows+nn"),
        ("gei+{0}:machine", "gei+machine"),
        ("{0}:rows+{0}:machine", "rows+machine"),
        ("gei+sklearn.svm:SVC", "gei+SVC"),
    ],
)
def test_either_half_may_come_from_a_file_or_a_module(mine, name, label):
    assert gaitpipe.resolve_method(name.format(mine)).label == label


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("{0}:row+nn", "from c++/mine.py: it has no row"),
        ("missing.py:rows+nn", "No such file"),
        ("mine.py+nn", "as in mine.py:Name"),
        ("{0}:machine+nn", "machine is not a template"),
        ("gei+{0}:TABLE", "TABLE is not a recognizer"),
    ],
)
def test_a_wrong_address_is_explained(mine, name, message):
    with pytest.raises(gaitpipe.GaitpipeError, match=re.escape(message)):
        gaitpipe.resolve_method(name.format(mine))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (lambda walk: np.ones((1, 2, 2, 2)), "the shape (1, 2, 2, 2)"),
        (lambda walk: [np.nan], "not numbers"),
        (lambda walk: walk.pictures, "raised AttributeError"),
    ],
)
def test_a_bad_template_is_explained(template, message):
    with pytest.raises(gaitpipe.GaitpipeError, match=rf"clip-0\.mp4.*{re.escape(message)}"):
        gaitpipe.resolve_method(template).template(made_up_walk())


def test_a_gallery_notices_an_edited_template_and_a_replaced_network(mine, walks, enrolled):
    def scores(gallery, method):
        (result,) = gaitpipe.identify(walks / "probes/walker-c", gallery, method=method)
        return [each.score for each in result.candidates]

    shutil.copy(enrolled, "people.db")
    name = f"{mine}:rows+nn"
    seen = []
    table = gaitpipe.resolve_method(name).template.function.func.__globals__["TABLE"]
    for change in (
        lambda: None,
        lambda: np.copyto(table, np.eye(64)[::-1] * 2),
        lambda: Path(mine).write_text(MINE.replace("(0, 2)", "(0, 1)")),
    ):
        change()
        seen.append(repr(gaitpipe.resolve_method(name).template))
        assert seen[-1] == repr(gaitpipe.resolve_method(name).template)
        assert scores("people.db", name) == pytest.approx(scores(walks / "people", name))
    assert len(set(seen)) == 3
