"""The false match rate and the chances, however many walks the gallery has."""

from dataclasses import replace

import numpy as np
import pytest

from gaitpipe import Gallery, Identifier
from gaitpipe.batch import Runner
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.identification.matcher import OpenSetMatcher
from gaitpipe.models import fusion
from gaitpipe.models.calibration import shipped, threshold
from gaitpipe.models.chance import shipped_odds
from gaitpipe.progress import Notice
from gaitpipe.usecases.galleries import check
from tests.filming import rendered_walk
from training.people.sites import Viewpoint
from training.trials.cases import Trial
from training.trials.large_galleries import walks_of


@pytest.fixture(scope="module")
def site():
    """Ten people with 41 walks each, in 20 outfits and from two sides, and 200 strangers."""
    rng = np.random.default_rng(0)
    cameras = [Viewpoint.random(rng, view=view, stretch=0) for view in ("side", "oblique")]
    people = [walks_of(f"walker-{who}", 41, cameras, rng) for who in range(10)]
    return people, [walks_of(f"stranger-{who}", 1, cameras, rng)[0] for who in range(200)]


@pytest.mark.parametrize("count", [1, 3, 10])
def test_few_strangers_are_named_with_forty_walks_each(site, count):
    people, strangers = site
    enrolled = [take for takes in people[:count] for take in takes[:-1]]
    probes = [takes[-1] for takes in people[:count]]
    counts = Trial("synthetic", "", "", enrolled, probes + strangers).count()
    assert counts["accepted"] <= 3
    assert (counts["first"], counts["misnamed"]) == (count, 0)
    assert counts["named"] >= count // 2


def test_a_gallery_whose_people_pass_for_each_other_asks_for_more_and_says_so(monkeypatch):
    strangers = [rendered_walk(who) for who in range(100, 160)]

    def named_and_notices():
        identifier = Identifier(gallery)
        notices = [each.code for each in check(gallery, Runner()) if isinstance(each, Notice)]
        results = [identifier.identify(walk) for walk in strangers]
        over_the_usual = sum(
            result.candidates[0].score > threshold(0.01, chances=20) for result in results
        )
        return over_the_usual, sum(result.subject is not None for result in results), notices

    with Gallery.in_memory() as gallery:
        for who in range(20):
            gallery.add_all(f"walker-{who}", [rendered_walk(who, take) for take in range(2)])
        assert named_and_notices() == (0, 0, [])
        # At this site everyone's scores spread twice as widely as the calibration expects.
        monkeypatch.setattr(
            fusion, "shipped", lambda: replace(shipped(), spread=0.5 * shipped().spread)
        )
        over_the_usual, named, notices = named_and_notices()
    assert named < 0.7 * over_the_usual
    assert notices == ["raised_threshold"]


def test_one_person_under_two_names_does_not_raise_everyone_s_threshold():
    walks = [
        (f"walker-{who}", evidence_of(rendered_walk(who, take)))
        for who in range(8)
        for take in range(2)
    ]
    again = [("again", evidence_of(rendered_walk(0, take))) for take in (2, 3)]
    assert OpenSetMatcher(walks + again).caution == 1


def test_nobody_is_ruled_out_for_being_enrolled_from_another_side():
    scores = np.array([1.0, -4.0])
    assert shipped_odds().chances(scores, np.array([0, 0]))[0] > 0.99
    assert shipped_odds().chances(scores, np.array([0, 0.9]))[0] < 0.6


def test_from_the_side_to_the_front_no_chance_is_claimed():
    matcher = OpenSetMatcher((f"walker-{who}", evidence_of(rendered_walk(who))) for who in range(5))
    assert matcher.decide([evidence_of(rendered_walk(0, 1))]).chances[0] > 0.99
    assert matcher.decide([evidence_of(rendered_walk(0, 1, facing=90))]).chances is None
