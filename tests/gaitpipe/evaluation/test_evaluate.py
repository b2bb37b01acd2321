import base64
import re
import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event
from xml.etree import ElementTree

import numpy as np
import pytest

import gaitpipe
from gaitpipe.batch import Runner
from gaitpipe.batch.reading import read_clip
from gaitpipe.evaluation import Plan
from gaitpipe.evaluation.accuracy import summarise
from gaitpipe.evaluation.protocol import NamedClip, Split
from gaitpipe.evaluation.search import Search
from gaitpipe.inputs import Clip
from gaitpipe.methods import comparison_methods
from gaitpipe.models.nearest import NearestNeighbour
from gaitpipe.progress import CancelledError
from gaitpipe.usecases.evaluate import evaluate
from gaitpipe.walkfile import load_walk, save_walk
from tests.gaitpipe.fakes import ROOT, made_up_walk
from tests.gaitpipe.platforms import posix_only

SAMPLES = ROOT / "sample_videos"
BOTH = ("evaluate", "--gallery", "people", "--probes", "probes", "--method", "gei+nn")


@pytest.fixture(autouse=True)
def _own_walks(quick, walks):
    shutil.copytree(walks, ".", dirs_exist_ok=True)


def test_gallery_and_probes(cli):
    run = cli(*BOTH, "--json")
    (record,) = run.records
    assert run.status == 0
    assert (record["rank1"]["hits"], record["rank1"]["total"], record["strangers"]) == (5, 5, 1)
    assert record["rank1"]["interval"] == pytest.approx([0.566, 1], abs=0.001)
    assert (record["eer"], record["miss_rate"], record["no_walk"]) == (0, 0, 0)
    assert record["error"] is None
    assert "100.0% (5/5)" in cli(*BOTH).out


def test_failures_on_either_side_are_misses(cli):
    Path("probes/walker-a/walk-1.npz").write_text("broken")
    for number in (1, 2):
        Path(f"people/walker-b/{number}/walk-1.npz").write_text(f"broken {number}")
    run = cli(*BOTH, "--json")
    (record,) = run.records
    assert (run.status, run.err.count("Warning")) == (1, 3)
    assert (record["rank1"]["hits"], record["rank5"]["hits"], record["rank1"]["total"]) == (3, 3, 5)
    assert (record["no_walk"], record["strangers"], record["miss_rate"]) == (1, 1, 0.4)
    assert record["eer"] == pytest.approx(0.4)


@pytest.mark.usefixtures("nothing_is_read")
def test_a_copy_on_both_sides_is_refused_before_any_reading(cli):
    shutil.copy("people/walker-c/2/walk-1.npz", "probes/walker-a/renamed.npz")
    run = cli(*BOTH)
    assert (run.status, run.out) == (2, "")
    assert re.search(r"renamed\.npz is the same clip as people.walker-c.2.walk-1\.npz", run.err)


def test_a_video_is_the_same_clip_as_its_walk_file(cli):
    shutil.copy(SAMPLES / "people/walker-c/2.mp4", "probes/walker-c")
    run = cli(*BOTH)
    assert run.status == 2
    assert "2.mp4 is the same clip" in run.err


def test_cross_validation_never_fits_on_a_probe_or_its_copy(monkeypatch):
    shutil.copy(SAMPLES / "people/walker-c/2.mp4", "people/walker-c")
    shutil.copytree("probes/stranger-a", "people/one-clip")
    batches = set()
    probed = []

    class Watched(NearestNeighbour):
        def fit(self, X, y):
            self.seen_ = {sample.tobytes() for sample in X}
            return super().fit(X, y)

        def similarity(self, X):
            probed.extend(sample.tobytes() in self.seen_ for sample in X)
            batches.add(len(X))
            return super().similarity(X)

    evaluation = gaitpipe.evaluate("people", methods=Watched, rank_clips=True)
    assert (set(probed), batches) == ({False}, {1})
    assert len(evaluation.people) == 6
    assert evaluation.methods[0].conditions[0].rank1.hits == 11


def test_a_gallery_clip_that_enroll_would_refuse_is_refused(monkeypatch):
    def read_with_company(path, pipeline):
        outcome = read_clip(path, pipeline)
        walks = tuple(replace(walk, accompanied=True) for walk in outcome.walks)
        return replace(outcome, walks=walks) if path.match("walker-a/1/*") else outcome

    monkeypatch.setattr("gaitpipe.batch.runner.read_clip", read_with_company)
    evaluation = gaitpipe.evaluate(gallery="people", probes="probes", methods="gei+nn")
    (reason,) = evaluation.failures.values()
    assert "two people" in reason


def test_walks_that_share_nothing_are_at_chance():
    for seed in range(60):
        save_walk(made_up_walk(seed), Path(f"noise/{seed % 15}/{seed}.npz"))
    (figures,) = gaitpipe.evaluate("noise", methods="gei+lda").methods[0].conditions
    assert figures.rank1.interval[0] < 1 / 15 < figures.rank1.interval[1]
    assert figures.eer == pytest.approx(0.5, abs=0.15)


def test_all_reads_each_clip_once_and_outlives_methods_that_cannot_be_fitted(cli, monkeypatch):
    read = []

    def read_and_note(path, pipeline):
        read.append(path)
        return read_clip(path, pipeline)

    monkeypatch.setattr("gaitpipe.batch.runner.read_clip", read_and_note)
    for person in Path("people").iterdir():
        shutil.rmtree(person / "2")
    run = cli(*BOTH[:-1], "all", "--json")
    records = {record["method"]: record for record in run.records}
    assert (run.status, list(records)) == (0, comparison_methods())
    assert len(read) == len(set(read)) == 11
    assert "too small" in records["gei+lda"]["error"]
    assert records["gei+lda"].keys() == records["auto"].keys()
    assert all(each["rank1"]["total"] == 5 for each in records.values() if not each["error"])
    assert not records["auto"]["error"]
    assert cli(*BOTH[:-1], "gei+lda").status == 2


def test_one_person_has_no_error_rates(cli):
    shutil.copytree("people/walker-a", "alone/walker-a")
    run = cli("evaluate", "alone", "--method", "gei+nn", "--json", "--report", "report.html")
    (record,) = run.records
    assert (record["rank1"]["share"], record["eer"], record["miss_rate"]) == (1, None, None)


def test_probes_stand_in_for_strangers_only_while_those_are_too_few():
    def search(name, *scores):
        probe = NamedClip(Clip(Path(name), Path(name)), name)
        split = Split([], [], expected=frozenset("ab"))
        return Search(probe, split, {"a": 0, "b": 1}, np.array(scores))

    searches = [
        search("a", 0.9, 0.8),
        search("b", 0.1, 0.5),
        search("x", 0.2, 0.3),
        search("x", 0.3, 0.1),
    ]
    missed = [
        summarise(searches, ["a", "b"], false_match_rate=rate)[0].miss_rate for rate in (0.5, 0.1)
    ]
    assert missed == [0, 0.5]


@posix_only
def test_the_report_is_one_file_in_which_names_stay_text(cli):
    name = "<b>$x^$步\x1b"
    for side in ("people", "probes"):
        for number, file in enumerate(Path(side, "walker-a").rglob("*.npz")):
            save_walk(load_walk(file), Path(side, name, f"{number}.npz"))
        shutil.rmtree(Path(side, "walker-a"))
    Path("probes", name, "empty.mp4").touch()
    assert cli(*BOTH, "--method", "gei+pca", "--report", "report.html").status == 1
    page = Path("report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "83.3% (5/6)" in page
    sources = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    assert len(sources) == page.count("src=")
    charts = [ElementTree.fromstring(base64.b64decode(source)) for source in sources]
    cmc, det, confusion = ("".join(chart.itertext()) for chart in charts)
    assert "Rank" in cmc
    assert "False match rate" in det
    assert "<b>$x^$步" in confusion


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Give either one folder"),
        (("people", "--probes", "probes"), "Give either one folder"),
        (("missing",), "missing is not a folder"),
        (("people", "--protocol", "casia"), "Choose from cross-validation, casia-a"),
        (("people", "--protocol", "casia-c"), "isn't laid out as CASIA-C"),
        (("people", "--folds", 1), "at least 2 folds"),
        (("people", "--gallery", "1", "--probes", "3"), "No clip in people matches '3'"),
        (("people", "--gallery", "?", "--probes", "2"), "is the same clip"),
        (("people", "--gallery", "walker-a/*", "--probes", "walker-b/*"), "Nobody has a clip both"),
        (("people", "--strangers", 5), "Nobody has a clip both"),
        (("people", "--report", "fig.pdf"), "End the name in .html"),
        (("people", "--scores", "scores.npz"), "End the name in .csv"),
        (("people", "--scores", "a.csv", "--curves", "a.csv"), "Name two files"),
        (("--gallery", "people", "--probes", "people/walker-a"), "is the same clip"),
        (("people", "--name-from", "walker-[ab]"), "finds no name"),
        (("people", "--method", "gei"), "is not a method"),
        (("people", "--method", "own/mine.py+nn"), "Say which template of own/mine.py"),
        (("people", "--report", "people"), "already exists"),
    ],
)
@pytest.mark.usefixtures("nothing_is_read")
def test_mistakes_are_found_before_any_clip_is_read(cli, arguments, message):
    run = cli("evaluate", *arguments)
    assert run.status == 2
    assert message in run.err


def test_the_real_answers_are_those_of_identify():
    for seed in range(2):
        save_walk(made_up_walk(seed), Path(f"probes/walker-e/noise-{seed}.npz"))
    Path("probes/walker-a").rename("probes/walker-b/mislabelled")
    (result,) = gaitpipe.evaluate(gallery="people", probes="probes").methods
    answers = [each.subject for each in gaitpipe.identify("probes", "people")]
    (figures,) = result.conditions
    assert [search.answer for search in result.searches] == answers
    assert (figures.misnamed.hits, figures.named.total, figures.strangers_named.total) == (1, 7, 1)
    # The first probe is the stranger, and one of the names is the mislabelled probe's.
    names = [answer for answer in answers[1:] if answer]
    assert figures.named.hits == len(names) - 1 > 0
    assert figures.named.hits + figures.misnamed.hits + sum(figures.unnamed.values()) == 7


def test_the_report_shows_a_failed_probe_beside_whom_it_was_taken_for():
    Path("probes/walker-a").rename("probes/walker-b/mislabelled")
    evaluation = gaitpipe.evaluate(
        gallery="people", probes="probes", methods="gei+nn", report="report.html"
    )
    (mistake,) = evaluation.mistakes["all"]
    tested, own, other = (outline.astype(int) for outline in mistake.outlines)
    assert np.abs(tested - other).sum() < np.abs(tested - own).sum()
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<strong>walker-b</strong> was taken for <strong>walker-a</strong>" in page
    assert page.count("data:image/webp") == 3


def test_a_stranger_who_gets_a_name_is_counted():
    Path("probes/walker-a").rename("probes/stranger-b")
    (figures,) = gaitpipe.evaluate(gallery="people", probes="probes").methods[0].conditions
    assert (figures.strangers_named.hits, figures.strangers_named.total) == (1, 2)


def test_the_background_clip_may_lie_in_the_folder():
    shutil.copy(SAMPLES / "probes/walker-a.mp4", "people/empty.mp4")
    pipeline = gaitpipe.Pipeline(background="people/empty.mp4")
    assert gaitpipe.evaluate("people", methods="gei+nn", pipeline=pipeline).clips == 10


def test_cancelling_stops_a_method_and_is_not_taken_for_its_failure():
    cancel = Event()

    def progress(items, label, total):
        if label == "gei+nn":
            cancel.set()
        return items

    runner = Runner(progress=progress, cancel=cancel)
    with pytest.raises(CancelledError):
        list(evaluate(Plan(folder=Path("people")), runner, methods=["gei+nn"]))


def test_failures_carry_codes():
    Path("probes/walker-a/walk-1.npz").write_text("broken")
    plan = Plan(gallery=["people"], probes={"all": ["probes"]})
    methods = ["gei+nn", "gei+pca"]
    *notices, evaluation = evaluate(plan, Runner(), methods=methods, parameters={"n_components": 0})
    assert [notice.code for notice in notices] == ["bad_walk_file", "fit_failed"]
    assert [reason.code for reason in evaluation.failures.values()] == ["bad_walk_file"]
    assert [record["code"] for record in evaluation.records()] == [None, "fit_failed"]
