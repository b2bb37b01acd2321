import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.methods import comparison_methods, resolve_method
from gaitpipe.methods.registry import named
from gaitpipe.stages.walk import Walk
from tests.gaitpipe.platforms import needs_pgmpy

MANUAL = Path(__file__).parents[2] / "docs" / "methods.md"


def walk_of(width, seed):
    """Return a walk of a ragged block."""
    rng = np.random.default_rng(seed)
    masks = np.zeros((12, 64, 64), np.uint8)
    masks[:, :, :width] = rng.integers(200, 256, (12, 64, width))
    times = np.arange(12) / 10
    boxes = np.tile([0.0, 0, 64, 64], (12, 1))
    return Walk(
        times=times,
        boxes=boxes,
        masks=tuple(masks),
        phase=times,
        heading="sideways",
        mirrored=False,
        quality=1,
    )


def best_match(method, walk):
    """Return which of a thin (0) and a broad (1) block the walk is more like."""
    samples = [method.template(walk_of(width, seed)) for seed, width in enumerate([12, 13, 24, 25])]
    labels = np.repeat([0, 0, 1, 1], [len(each) for each in samples])
    recognizer = method.fit(np.concatenate(samples), labels)
    scores = recognizer.similarity(method.template(walk))
    return scores.mean(axis=0).argmax()


def listed(cli):
    return {
        each["name"]: each for each in cli("methods", "--json").records if each["kind"] != "method"
    }


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that lays a module and its entry points out as pip would."""

    def install(module, source, entry_points):
        (tmp_path / f"{module}.py").write_text(source, encoding="utf-8")
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        lines = []
        for group, points in entry_points.items():
            lines.append(f"[{group}]")
            lines += [f"{name} = {target}" for name, target in points.items()]
        (info / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.mark.parametrize(
    "name", [name for name in comparison_methods() if name not in ("auto", "embedding+nn")]
)
def test_every_published_method_tells_two_shapes_apart(name):
    assert best_match(resolve_method(name), walk_of(24, seed=9)) == 1


@pytest.mark.skipif(sys.version_info < (3, 15), reason="pgmpy runs on this Python")
def test_without_pgmpy_bayes_says_why_it_is_missing():
    with pytest.raises(GaitpipeError, match=r"needs pgmpy.*Use Python 3\.14"):
        resolve_method("ellipses+bayes")


@needs_pgmpy
def test_the_comparison_covers_every_template_and_recognizer():
    pairs = [name.split("+") for name in comparison_methods() if name != "auto"]
    assert {template for template, _ in pairs} == set(named("template"))
    assert {recognizer for _, recognizer in pairs} == set(named("recognizer"))


def test_every_part_is_described_and_in_the_manual(cli):
    manual, parts = MANUAL.read_text(encoding="utf-8"), listed(cli)
    for name, each in parts.items():
        assert each["summary"].endswith(".")
        assert f"| `{name}` |" in manual
    assert parts["fourier"]["parameters"] == {"k": "5"}


def test_resolving_the_default_imports_no_heavy_library():
    script = "import sys, gaitpipe.methods as m; m.resolve_method(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"sklearn", "scipy", "skimage", "pgmpy"} & set(loaded.split())


def test_parameters_reach_their_part_whether_typed_or_text():
    typed = resolve_method(
        "fourier-projection+kpca", {"template.k": 8, "degrees": [0, 90], "sigma": 0.5}
    )
    text = resolve_method(
        "fourier-projection+kpca", {"recognizer.sigma": ".5", "k": "8", "degrees": "0, 90"}
    )
    assert typed == text
    assert (text.template.k, text.template.degrees) == (8, (0, 90))
    assert text.fit(np.eye(3), np.arange(3)).sigma == 0.5
    assert resolve_method("gei+nn", {"per_cycle": "True"}).template.per_cycle is True
    assert resolve_method("gei+lda", {"n_components": "none"}).recognizer_options == (
        ("n_components", None),
    )


def test_each_fit_makes_a_new_recognizer():
    method = resolve_method("gei+nn")
    first, second = method.fit(np.eye(2), np.arange(2)), method.fit(np.eye(3), np.arange(3))
    assert (len(first.classes_), len(second.classes_)) == (2, 3)


@pytest.mark.parametrize(
    ("name", "parameters", "advice"),
    [
        ("ellipses", {}, "ellipses+nn"),
        ("kpca", {}, "gei+kpca"),
        ("", {}, "gei+nn"),
        ("GEI+nn", {}, "closest is gei"),
        ("unheard-of+nn", {}, "Choose from gei, fourier, "),
        ("gei+tensor", {}, "closest is tensor-svm"),
        ("embedding+2dpca", {}, "embedding+nn"),
        ("gei+pca", {"components": 3}, "recognizer.n_components"),
        ("fourier+nn", {"recognizer.k": 3}, "template.k"),
        ("fourier+nn", {"k": "many"}, "k must be a number"),
        ("gei+tensor-svm", {"equalise": "no"}, "equalise must be true or false"),
    ],
)
def test_a_bad_request_gets_advice(name, parameters, advice):
    with pytest.raises(GaitpipeError, match=re.escape(advice)):
        resolve_method(name, parameters)


@pytest.mark.parametrize(
    ("name", "parameters", "advice"),
    [
        ("ellipses+lda", {}, r"too small.*two different samples.*ellipses\+nn"),
        ("gei+gpca", {}, r"matrices.*gei\+nn"),
        ("gei+pca", {"n_components": "-1"}, "n_components"),
        ("gei+pca", {"n_components": "many"}, "n_components"),
        ("gei+kpca", {"kernel": "cubic"}, "rbf or linear"),
        ("gei+kpca", {"sigma": "1e9"}, "Lower sigma"),
        ("gei+lpp", {"pca_components": "0"}, "pca_components == 0"),
        ("gei+kpca", {"sigma": "1e200"}, "can't be fitted"),
    ],
)
def test_a_failed_fit_gets_advice(name, parameters, advice):
    with pytest.raises(GaitpipeError, match=advice):
        resolve_method(name, parameters).fit(np.eye(3), np.arange(3))


def test_too_large_a_gallery_is_refused_with_the_limit():
    method = resolve_method("gei+k2dpca")
    method.check_size(2000)
    with pytest.raises(GaitpipeError, match=r"at most 2,000 walks.*gei\+nn"):
        method.check_size(2001)
    with pytest.raises(GaitpipeError, match="at most 2,000 samples"):
        method.fit(np.zeros((2001, 1, 1)), np.arange(2001))


PLUGIN = """
from dataclasses import dataclass
import numpy as np
from gaitpipe.models.base import BaseRecognizer

@dataclass(frozen=True)
class Widths:
    bands: int = 16

    def __call__(self, walk):
        widths = walk.silhouettes.mean(axis=(0, 2))
        return [[band.mean() for band in np.array_split(widths, self.bands)]]

class NearestMean(BaseRecognizer):
    "The distance to each person's mean sample."

    def _fit(self, X, labels):
        self.means_ = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])

    def _similarity(self, X):
        return -np.linalg.norm(X[:, np.newaxis] - self.means_, axis=2)
"""


def test_a_plugin_is_listed_and_works(install, cli):
    points = {
        "templates": {"plugged": "widths:Widths"},
        "recognizers": {"mean": "widths:NearestMean"},
    }
    install("widths", PLUGIN, {f"gaitpipe.{group}": each for group, each in points.items()})

    assert listed(cli)["plugged"]["parameters"] == {"bands": "16"}
    assert listed(cli)["mean"]["summary"] == "The distance to each person's mean sample."
    method = resolve_method("plugged+mean", {"bands": "4"})
    assert method.template(walk_of(12, seed=9)).shape == (1, 4)
    assert [best_match(method, walk_of(width, seed=9)) for width in (12, 24)] == [0, 1]


def test_a_broken_plugin_neither_hides_nor_replaces_the_rest(install, cli):
    install(
        "broken",
        "raise RuntimeError('no licence')",
        {"gaitpipe.templates": {"bad": "broken:X", "gei": "broken:X"}},
    )
    summaries = {name: each["summary"] for name, each in listed(cli).items()}
    assert "no licence" in summaries["bad"]
    assert "mean silhouette" in summaries["gei"]
    with pytest.raises(GaitpipeError, match="no licence"):
        resolve_method("bad+nn")


def test_a_parameter_that_both_parts_have_needs_its_prefix(install):
    source = "def make(n_components=1):\n    return lambda walk: [n_components]"
    install("clash", source, {"gaitpipe.templates": {"clash": "clash:make"}})
    assert resolve_method("clash+pca", {"template.n_components": 3}).template(walk_of(9, 0)) == 3
    with pytest.raises(GaitpipeError, match=r"template\.n_components or recognizer\.n_components"):
        resolve_method("clash+pca", {"n_components": 3})
