import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gaitpipe
from gaitpipe.evaluation.compared_methods import compared_methods
from gaitpipe.methods import comparison_methods, resolve_method


@pytest.mark.parametrize(
    ("methods", "parameters", "labels"),
    [
        (["auto", "fourier+nn"], {"k": "8"}, ["auto", "fourier+nn k=8"]),
        (
            ["fourier+nn", "fourier+nn"],
            {"k": ["1", "9", "1"]},
            ["fourier+nn k=1", "fourier+nn k=9"],
        ),
        (
            ["fourier+nn"],
            {"template.k": np.arange(1, 3)},
            ["fourier+nn template.k=1", "fourier+nn template.k=2"],
        ),
        (
            ["fourier+pca", "gei+pca"],
            {"k": range(1, 3), "n_components": [4]},
            [
                "fourier+pca k=1 n_components=4",
                "fourier+pca k=2 n_components=4",
                "gei+pca n_components=4",
            ],
        ),
        (["fourier-projection+nn"], {"degrees": [0, 90]}, ["fourier-projection+nn degrees=0,90"]),
        (
            ["fourier-projection+nn"],
            {"degrees": ["0", "0,90"]},
            ["fourier-projection+nn degrees=0", "fourier-projection+nn degrees=0,90"],
        ),
        (
            [resolve_method("fourier+pca", {"k": 2})],
            {"n_components": 3},
            ["fourier+pca k=2 n_components=3"],
        ),
        (["Base=gei+nn", "Ours = fourier+nn"], {"k": 8}, ["Base", "Ours"]),
        ({"Ours": "fourier+nn"}, {"k": [1, 2]}, ["Ours k=1", "Ours k=2"]),
        ([SVC(), SVC(C=9), ("ellipses", SVC)], {}, ["gei+SVC", "gei+SVC (2)", "ellipses+SVC"]),
        (("ellipses", SVC()), {"C": [1, 2]}, ["ellipses+SVC C=1", "ellipses+SVC C=2"]),
        (make_pipeline(SVC()), {}, ["gei+Pipeline"]),
        (("auto", "gei+nn"), {}, ["auto", "gei+nn"]),
    ],
)
def test_each_method_gets_every_combination_of_its_own_parameters(methods, parameters, labels):
    assert [method.label for method in compared_methods(methods, parameters, [])] == labels


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kk": "8"}, "no parameter 'kk'"),
        ({"k": []}, "no values"),
        ({"k": 1, "template.k": 2}, "the same parameter"),
    ],
)
def test_mistaken_parameters_are_refused(parameters, message):
    with pytest.raises(gaitpipe.GaitpipeError, match=message) as refusal:
        compared_methods(["auto", "fourier+nn"], parameters, [])
    assert refusal.value.code == "bad_parameter"


def test_the_papers_methods_are_among_all():
    assert (
        set()
        < {each.label for each in compared_methods("papers", {}, [])}
        < set(comparison_methods())
    )


def test_a_repeated_key_tries_each_value(cli, walks):
    sweep = ("--param", "n_components=1", "--param", "n_components=9")
    run = cli("evaluate", walks / "people", "--method", "gei+pca", *sweep, "--json")
    few, many = run.records
    assert [few["parameters"], many["parameters"]] == [{"n_components": 1}, {"n_components": 9}]
    assert few["rank1"]["hits"] < many["rank1"]["hits"]


@pytest.mark.usefixtures("quick")
def test_a_resolved_method_is_evaluated(walks):
    method = resolve_method("fourier+nn", {"k": 8})
    (result,) = gaitpipe.evaluate(walks / "people", methods=[method]).methods
    assert (result.method, result.parameters) == ("fourier+nn", {"k": 8})
    assert result.conditions[0].rank1.total == 10
