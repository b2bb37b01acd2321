import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import gaitpipe
from gaitpipe.evaluation import experiment

pytestmark = pytest.mark.usefixtures("quick")

RANKING = [
    "rank1_hits",
    "rank1_total",
    "rank1_low",
    "rank5",
    "eer",
    "miss_rate",
    "no_walk",
    "strangers",
]


def embeddings(people=8, each=4, noise=1.0):
    rng = np.random.default_rng(0)
    y = np.repeat([f"{number:03}" for number in range(people)], each)
    X = np.repeat(rng.normal(size=(people, 6)), each, axis=0) + rng.normal(0, noise, (len(y), 6))
    return {"X": X, "y": y, "clip": [f"{name}/{row % each + 1}" for row, name in enumerate(y)]}


def ranking(evaluation):
    return evaluation.table()[RANKING].to_numpy(float)


@pytest.mark.parametrize(
    ("template", "recognizer", "method", "file"),
    [
        ("auto", "auto", "auto", "f.npz"),
        ("gei", "2dpca", "gei+2dpca", "f.npz"),
        ("ellipses", "gpca", "ellipses+gpca", "f.csv"),
        ("ellipses", "ellipses+nn", "ellipses+nn", "f.npz"),
    ],
)
def test_a_features_file_gives_the_figures_of_its_walks(
    cli, walks, template, recognizer, method, file
):
    shutil.copytree(walks / "people", "people")
    if file.endswith(".npz"):
        shutil.copytree(walks / "probes/walker-a", "people/walker-b/3")
        Path("people/walker-c/3.mp4").write_text("broken")
    cli("features", "people", "--template", template, "--out", file)
    for split in ({"strangers": 1}, {"gallery": "1", "probes": "[23]"}):
        from_file = gaitpipe.evaluate(file, methods=recognizer, **split)
        from_walks = gaitpipe.evaluate("people", methods=method, **split)
        assert ranking(from_file) == pytest.approx(ranking(from_walks))
        assert from_file.methods[0].label == method
        assert len(from_file.failures) == len(from_walks.failures)


def test_outside_results_meet_built_in_methods_clip_by_clip(cli, walks):
    found = gaitpipe.features(walks / "people", "gei")
    # Their rows come in the opposite order, so only the paths can match them with ours.
    X = found.X.reshape(10, -1)[::-1]
    clips = [f"data/{name}/{2 - row % 2}.avi" for row, name in enumerate(found.y[::-1])]
    np.savez("theirs.npz", X=X, clip=clips)
    np.savez("matrix.npz", distances=cdist(X, X), probes=clips, gallery=clips)
    np.savez("fewer.npz", X=X[1:], clip=clips[1:])
    methods = ("gei+nn", "Theirs=theirs.npz", "theirs.npz+pca", "matrix.npz", "fewer.npz")
    run = cli("evaluate", walks / "people", *(f"--method={each}" for each in methods), "--json")
    ours, theirs, reduced, matrix, fewer = run.records
    labels = [record["label"] for record in (theirs, reduced, matrix)]
    assert labels == ["Theirs", "theirs.npz+pca", "matrix.npz"]
    assert ours["eer"] == theirs["eer"] == matrix["eer"]
    assert ours["rank1"] == theirs["rank1"] == matrix["rank1"]
    assert (ours["named"]["total"], theirs["named"]["total"]) == (10, 10)
    assert (fewer["no_walk"], fewer["lead"], fewer["p_value"]) == (1, 0.2, 1)
    assert "fewer.npz lacks 1 of the clips" in run.err


def test_a_probe_never_gets_the_features_of_an_enrolled_clip_with_a_like_path(cli):
    X, y, clips = embeddings().values()
    np.savez("theirs.npz", X=X, clip=clips)
    for side, rows in (("enrolled", X), ("probed", -X)):
        np.savez(side, X=rows, y=y, clip=[f"{side}/{clip}" for clip in clips])
    run = cli("evaluate", "--gallery=enrolled.npz", "--probes=probed.npz", "--method=theirs.npz")
    assert run.status == 2
    clip = Path("000/1")
    assert f"its clip {clip} could be {'enrolled.npz' / clip} or {'probed.npz' / clip}" in run.err


def test_a_matrix_is_ranked_as_it_stands(cli):
    scores = np.array([[3, 1, 0], [5, 4, 0], [0, 0, 1], [1, 2, 0]])
    people = ["007", "b", "c", "stranger"]
    pd.DataFrame(scores, people, people[:3]).to_csv("scores.csv")
    for given in ("scores.csv", {"scores": scores, "probes": people, "gallery": people[:3]}):
        evaluation = gaitpipe.evaluate(given, report="report.html")
        (figures,) = evaluation.methods[0].conditions
        assert (evaluation.people, figures.strangers) == (people[:3], 1)
        assert figures.confusion.tolist() == [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0]]
        page = Path("report.html").read_text("utf-8")
        assert "<strong>b</strong> was taken for <strong>007</strong>" in page
    assert "threshold 8  0.0% (0/3)" in cli("evaluate", "scores.csv").out


def test_the_two_sides_may_be_two_tables_of_bare_arrays():
    X, y, _ = embeddings().values()
    sides = {"gallery": {"X": X[::2], "y": y[::2]}, "probes": {"X": X[1::2], "y": y[1::2]}}
    for metric in ("euclidean", "cosine"):
        evaluation = gaitpipe.evaluate(**sides, parameters={"metric": metric}, rank_clips=True)
        (figures,) = evaluation.methods[0].conditions
        scores = -cdist(X[1::2], X[::2], metric)
        same = y[1::2, None] == y[::2]
        assert figures.rank1.hits == same[np.arange(16), scores.argmax(axis=1)].sum() < 16
        precisions = [average_precision_score(same[row], scores[row]) for row in range(16)]
        assert figures.map == pytest.approx(np.mean(precisions))
    with pytest.raises(gaitpipe.GaitpipeError, match="is the same clip"):
        gaitpipe.evaluate(gallery=sides["gallery"], probes=sides["gallery"])


def test_of_very_many_scores_a_sample_gives_the_error_rate(monkeypatch):
    table = embeddings(people=100)
    whole = gaitpipe.evaluate(table)
    monkeypatch.setattr(experiment, "_MOST_SCORES", 10_000)
    sampled = gaitpipe.evaluate(table)
    assert sum(len(search.impostor_scores) for search in sampled.methods[0].searches) == 10_000
    assert ranking(sampled) == pytest.approx(ranking(whole), abs=0.01)
    with pytest.raises(gaitpipe.GaitpipeError, match="only if a file is named"):
        sampled.scores()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(np.arange(32)[:, None] == 6, np.nan, 0)}, "row 7 of X"),
        ({"X": np.zeros(32)}, "X has the shape (32,)"),
        ({"X": np.array([["a"]] * 32)}, "X must hold only numbers"),
        ({"y": np.zeros(31)}, "y has the shape (31,), and must be (32,)"),
        ({"y": np.zeros(32, object)}, "its key y"),
        ({"y": None, "clip": None}, "row 1 has neither"),
        ({"y": [1, np.nan] * 16, "clip": None}, "row 2 has neither"),
        (
            {"X": None, "embeddings": [[0]]},
            "none of the keys X, scores and distances, but only y, clip, emb",
        ),
        ({"start": ["soon"] * 32}, "row 1 has a start"),
        ({"X": None, "scores": np.eye(2), "probes": ["a", "b"]}, "lacks the key gallery"),
        (
            {"X": None, "scores": np.eye(2), "probes": ["a"], "gallery": ["a", "b"]},
            "probes has the shape (1,)",
        ),
        (
            {"X": None, "scores": np.eye(2), "probes": ["a/1"] * 2, "gallery": ["a/2", "b/2"]},
            "a/1 twice",
        ),
    ],
)
def test_bad_results_are_named_by_row_key_or_shape(cli, change, message):
    changed = embeddings() | change
    np.savez("bad.npz", **{key: value for key, value in changed.items() if value is not None})
    run = cli("evaluate", "bad.npz")
    assert run.status == 2
    assert re.search(rf"bad\.npz.*{re.escape(message)}", run.err)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("person,f0,f1\na,1,2\na,1,oops\n", (), "row 2 of X has no number in the column f1"),
        ("person,f0,f1\na,1,2\na,1,2,3\n", (), "line 3"),
        ("person,f0,f1\na,1\n", (), "2 columns"),
        ("", (), "can't be read"),
        ("person;f0\na;1,5\n", (), "with commas between them"),
        ("person,f0\na,1\na,2\n", ("--method", "gei+nn"), "Name only a recognizer"),
        ("person,f0\na,1\na,2\n", ("--method", "other.csv"), "has none of the clips"),
    ],
)
def test_bad_tables_are_explained(cli, text, arguments, message):
    Path("bad.csv").write_text(text)
    Path("other.csv").write_text("clip,f0\nb/1,1\n")
    run = cli("evaluate", "bad.csv", *arguments)
    assert run.status == 2
    assert message in run.err
