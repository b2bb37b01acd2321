from dataclasses import replace

import gaitpipe
from gaitpipe.stages.reason import Reason
from tests.gaitpipe.fakes import made_up_walk


def test_a_walk_shows_its_poses_and_its_facts():
    html = made_up_walk(source="<i>")._repr_html_()
    assert "<td>&lt;i&gt;</td><td>0.00-1.10</td><td>sideways</td>" in html
    assert html.count("<img") == 2


def test_a_result_shows_its_threshold_among_its_candidates():
    no_walk = gaitpipe.Result(
        source="<i>", decision="no_walk", method="auto", reason=Reason("nobody", "<i>")
    )
    candidates = gaitpipe.Candidate("<i>", 0.5), gaitpipe.Candidate("other", -1.5)
    match = replace(
        no_walk, decision="match", subject="<i>", reason=None, candidates=candidates, threshold=0
    )
    assert "Reason: &lt;i&gt;" in no_walk._repr_html_()
    html = match._repr_html_()
    assert html.index("<td>0.50") < html.index("Needed for a match") < html.index("<td>-1.50")
    assert "<i>" not in html
