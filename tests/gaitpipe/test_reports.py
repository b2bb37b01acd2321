from dataclasses import replace

import numpy as np
import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery
from gaitpipe.identification.result import Candidate, Result
from gaitpipe.pipeline import Outcome
from gaitpipe.reports.identification import IdentificationPage
from gaitpipe.reports.pictures import LOOP_FRAMES, energy_image, loop_strip
from tests.gaitpipe.fakes import made_up_walk
from tests.gaitpipe.pages import Page

NAMES = ["<b>", "../x", "=1+1", "José 步态"]


@pytest.fixture
def gallery():
    with Gallery.in_memory() as gallery:
        for seed in range(8):
            gallery.add(NAMES[seed % 4], made_up_walk(seed))
        yield gallery


def write_report(path, gallery, probes):
    page = IdentificationPage(path, gallery)
    for outcome, results in probes:
        page.add(list(zip(outcome.walks or [None], results, strict=True)))
    page.write()


def probe(walk, **fields):
    candidates = tuple(map(Candidate, NAMES, (0.9, 0.5, 0.3, 0.1)))
    usual = {"decision": "match", "subject": NAMES[0], "candidates": candidates, "threshold": 0.7}
    result = Result(
        source=walk.source,
        start=walk.start,
        end=walk.end,
        quality=walk.quality,
        method="gei+nn",
        **usual | fields,
    )
    return Outcome(walk.source, (walk,)), [result]


def test_a_probe_is_shown_beside_its_candidates(tmp_path, gallery):
    write_report(tmp_path / "report.html", gallery, [probe(made_up_walk(4), votes={"head": "<b>"})])
    page = Page(tmp_path / "report.html")
    page.assert_self_contained()
    assert "match: <b>" in page.text
    assert "Score needed 0.700" in page.text
    assert "<b> 0.900 ../x 0.500 =1+1 0.300 José 步态 0.100" in page.text
    assert "head <b>" in page.text
    assert not page.all("b")
    best, _, _, worst = page.all("div", **{"class": "score"})
    assert (best["style"], worst["style"]) == ("left: 96.0%", "left: 4.0%")
    assert page.all("div", **{"class": "threshold"})[0]["style"] == "left: 73.0%"
    # Of the best candidate's two walks, the one that is like the probe is shown.
    portrait = page.pictures(alt="An enrolled walk")[0]
    assert np.array_equal(portrait[..., 0], energy_image(made_up_walk(4)))


def test_probes_without_a_name_give_the_reason(tmp_path, gallery):
    unknown = probe(
        made_up_walk(9), decision="unknown", subject=None, threshold=None, reason="too few people"
    )
    refusal = Result(
        source="hall.mp4", decision="no_walk", method="gei+nn", reason="nobody", damage="cut off"
    )
    gallery.remove("../x")
    write_report(tmp_path / "report.html", gallery, [unknown, (Outcome("hall.mp4"), [refusal])])
    page = Page(tmp_path / "report.html")
    assert "Named 0 Unknown 1 No walk 1 Unreadable 0" in page.text
    assert "unknown too few people." in page.text
    assert "hall.mp4 no walk nobody. Damaged: cut off." in page.text
    assert len(page.pictures(alt="An enrolled walk")) == 3
    assert not page.all("li", **{"class": "named"})


def test_a_report_replaces_only_a_report(tmp_path, gallery):
    for _ in range(2):
        write_report(tmp_path / "report.html", gallery, [])
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(GaitpipeError, match="didn't write it"):
        write_report(tmp_path / "report.html", gallery, [])


def test_the_loop_is_one_cycle_in_order():
    walk = replace(made_up_walk(frames=61), phase=np.arange(61) / LOOP_FRAMES)
    assert np.array_equal(loop_strip(walk), np.hstack(walk.silhouettes[20:40]))
