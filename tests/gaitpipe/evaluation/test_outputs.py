import csv
import io
import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import findfont, get_font
from scipy import stats

import gaitpipe
from gaitpipe.evaluation import Evaluation, MethodResult, charts, metrics, wording
from gaitpipe.evaluation.accuracy import summarise
from gaitpipe.evaluation.charts import Chart, choose_charts
from gaitpipe.evaluation.protocol import NamedClip, Split
from gaitpipe.evaluation.search import Search
from gaitpipe.inputs import Clip
from gaitpipe.methods.parameters import with_parameters
from gaitpipe.stages.network import weights_digest

pytestmark = pytest.mark.usefixtures("quick")

PEOPLE = [f"p{number:02d}" for number in range(12)]


def made_up(method, wrong=0, *, each=1, conditions=("all",), **parameters):
    """A method that is right about `each` probe of everyone but the first `wrong` people."""
    split = Split([], [], expected=frozenset(PEOPLE))
    numbers = {name: number for number, name in enumerate(PEOPLE)}
    searches = []
    for condition, name, take in product(conditions, PEOPLE, range(each)):
        probe = NamedClip(Clip(Path(f"{name}/{take}"), Path(name)), name, condition=condition)
        scores = np.zeros(len(PEOPLE))
        scores[numbers[name]] = -1 if numbers[name] < wrong else 1
        searches.append(Search(probe, split, numbers, scores))
    figures = summarise(searches, PEOPLE, false_match_rate=0.01)
    label = with_parameters(method, parameters)
    return MethodResult(
        method=method, label=label, parameters=parameters, conditions=figures, searches=searches
    )


def evaluation_of(*methods):
    return Evaluation(
        protocol="patterns",
        description="Made up.",
        people=PEOPLE,
        clips=24,
        false_match_rate=0.01,
        failures={},
        damage={},
        shares_recordings=False,
        methods=list(methods),
    )


def text_of(svg):
    texts = [text.strip() for text in ElementTree.fromstring(svg).itertext()]
    return [text for text in texts if text]


@pytest.mark.parametrize(
    "differences", [[1, 2, -1, 0, 3, 4, 2], [1, -1], [0, 0], [-2] * 6, [5, -1, -1, -1]]
)
def test_the_paired_test_agrees_with_trying_every_sign(differences):
    expected = stats.permutation_test(
        [differences], np.sum, permutation_type="samples", n_resamples=np.inf
    )
    assert metrics.sign_flip_test(np.array(differences)) == pytest.approx(expected.pvalue)


def test_holm():
    assert metrics.holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_lead_is_significant_by_people_not_by_probes():
    evaluation = evaluation_of(
        made_up("near", 2, each=20), made_up("best", each=20), made_up("far", 10, each=20)
    )
    near, best, far = evaluation.records()
    assert (near["best"], near["p_value"], near["significant"]) == ("best", 0.5, False)
    assert (far["p_value"], far["adjusted_p_value"], far["significant"]) == (2**-9, 3 * 2**-9, True)
    assert (far["lead"], best["p_value"]) == (pytest.approx(10 / 12), None)
    assert wording.verdict(evaluation.conditions["all"]).endswith("significant only over far.")
    latex = evaluation.latex()
    assert r"best & \textbf{100.0} &" in latex
    assert "near & 83.3 &" in latex
    assert r"far & 16.7\rlap{$^\dagger$} &" in latex


def test_several_conditions_make_one_table_with_means():
    def both(name, first, second):
        results = (
            made_up(name, first, conditions=["bag"]),
            made_up(name, second, conditions=["coat"]),
        )
        return replace(results[0], conditions=[each.conditions[0] for each in results])

    evaluation = evaluation_of(both("a", 0, 3), both("b", 12, 0))
    assert evaluation.summary().loc["a"].to_dict() == {"bag": 1, "coat": 0.75, "mean": 0.875}
    latex = evaluation.latex()
    assert r"Method & bag & coat & Mean \\" in latex
    assert r"a & \textbf{100.0} & 75.0 & \textbf{87.5} \\" in latex
    assert r"b & 0.0\rlap{$^\dagger$} & \textbf{100.0} & 50.0 \\" in latex


def test_text_stays_text_in_latex():
    evaluation = evaluation_of(made_up("[a]+b", conditions=["50%_{x}"], n_components=3))
    latex = replace(evaluation, description="\\input ~#\n\n$&^").latex()
    assert r"{[}a]+b n\_components=3 &" in latex
    assert r"\emph{50\%\_\{x\}}" in latex
    assert r"\textbackslash{}input \textasciitilde{}\#  \$\&\textasciicircum{}" in latex


def test_a_pdf_never_draws_a_name_as_empty_boxes():
    figure = charts.confusion_chart("王", np.eye(2, 3, dtype=int), ["王伟", "李娜"])
    Chart("confusion", lambda: figure).rendered("pdf")
    texts = [figure.axes[0].xaxis.label, *figure.axes[0].get_yticklabels()]
    assert len({text.get_text() for text in texts}) == 3
    for text in texts:
        font = get_font(findfont(text.get_fontproperties()))
        assert all(font.get_char_index(ord(character)) for character in text.get_text())


def test_many_methods_are_shared_among_charts_with_the_best_first():
    methods = [made_up(f"m{wrong}", wrong) for wrong in range(8, 0, -1)]
    rows = evaluation_of(*methods).conditions["all"]
    drawn = [
        text_of(each.rendered("svg")) for each in choose_charts(rows, PEOPLE) if each.kind == "cmc"
    ]
    assert [words[-4:] for words in drawn] == [["m4", "m3", "m2", "m1"], ["m8", "m7", "m6", "m5"]]


def test_a_long_sweep_is_one_line_and_one_cmc_curve():
    settings = [made_up("m", abs(k - 5), k=k) for k in range(10, 0, -1)]
    rows = evaluation_of(*settings).conditions["all"]
    figures = {each.kind: each.draw() for each in choose_charts(rows, PEOPLE)}
    (line,) = figures["sweep"].axes[0].lines
    assert line.get_xydata() == pytest.approx(
        np.array([(k, 100 - abs(k - 5) * 100 / 12) for k in range(1, 11)])
    )
    assert [text.get_text() for text in figures["cmc"].legends[0].get_texts()] == ["m k=5"]


def test_conditions_that_look_alike_get_files_of_their_own(monkeypatch):
    monkeypatch.setattr(Chart, "rendered", lambda *_: b"")
    written = evaluation_of(made_up("m", conditions=["../d3-*", "D3-?"])).save_figures("out")
    assert [path for path in written if path.match("cmc*.pdf")] == [
        Path("out/cmc-1-d3.pdf"),
        Path("out/cmc-2-d3.pdf"),
    ]


def test_one_command_writes_everything_for_a_paper(cli, walks):
    sweep = ("--method", "gei+pca", "--param", "n_components=1", "--param", "n_components=9")
    outputs = ("--figures", "out", "--curves", "curves.csv", "--scores", "scores.csv", "--csv")
    run = cli("evaluate", walks / "people", "--method", "gei+nn", *sweep, *outputs)
    table = list(csv.DictReader(io.StringIO(run.out)))
    assert [(row["method"], row["parameters"], row["param_n_components"]) for row in table] == [
        ("gei+nn", "", ""),
        ("gei+pca", "n_components=1", "1"),
        ("gei+pca", "n_components=9", "9"),
    ]

    names = {
        f"{name}.{end}"
        for name in ("cmc", "det", "confusion", "sweep-n_components")
        for end in ("pdf", "svg")
    }
    assert {path.name for path in Path("out").glob("[!.]*")} == {*names, "table.tex"}
    assert "gei+pca n_components=9" in text_of(Path("out/cmc.svg").read_bytes())
    pdf = Path("out/cmc.pdf").read_bytes()
    assert float(re.search(rb"MediaBox \[ 0 0 (\S+)", pdf)[1]) <= 3.5 * 72
    assert b"/Type3" not in pdf
    files = ("out/cmc.pdf", "out/cmc.svg", "out/table.tex", "curves.csv", "scores.csv")
    for content in (run.out.encode(), *(Path(name).read_bytes() for name in files)):
        assert gaitpipe.__version__.encode() in content
        assert weights_digest("embedding").encode() in content

    scores, curves = (
        pd.read_csv(name).query("param_n_components == 1") for name in ("scores.csv", "curves.csv")
    )
    rank1 = float(table[1]["rank1"])
    assert len(scores) == 10 * 5
    assert (scores[scores.genuine]["rank"] == 1).mean() == rank1 < 1
    assert curves.query("curve == 'cmc' and x == 1").y.item() == rank1
    genuine = scores[scores.genuine].score.to_numpy()
    impostor = scores[~scores.genuine].score.to_numpy()
    det = metrics.error_tradeoff(genuine, impostor)
    assert metrics.equal_error_rate(*det) == pytest.approx(float(table[1]["eer"]))


@pytest.mark.usefixtures("nothing_is_read")
def test_a_table_that_the_user_has_edited_is_not_replaced(cli, walks):
    Path("table.tex").write_text("mine")
    run = cli("evaluate", walks / "people", "--figures", ".")
    assert (run.status, Path("table.tex").read_text()) == (2, "mine")


def test_a_notebook_shows_an_evaluation_as_tables_and_a_chart():
    html = evaluation_of(made_up("<i>", 3))._repr_html_()
    assert "<td>&lt;i&gt;</td><td>75.0% (9/12)</td>" in html
    assert (html.count("<img"), html.count("<i>")) == (1, 0)
