"""The false match rate and the chances, however many walks the gallery has."""

import numpy as np
import pytest

from benchmarks.large_gallery import walks_of
from benchmarks.trials import Trial
from gaitpipe import Gallery, Identifier
from gaitpipe.batch import Runner
from gaitpipe.identification.description import describe
from gaitpipe.identification.matcher import OpenSetMatcher
from gaitpipe.models.chance import shipped_odds
from gaitpipe.progress import Notice
from gaitpipe.usecases.galleries import check
from tests.filming import rendered_walk
from training.people.sites import Viewpoint


@pytest.fixture(scope="module")
def site():
    """Ten people with 40 walks and one more, in 20 outfits and from two sides, and 200 strangers."""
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


def test_a_gallery_whose_people_pass_for_each_other_asks_for_more_and_says_so():
    def threshold_and_notices(walks):
        with Gallery.in_memory() as gallery:
            for number, own in enumerate(walks):
                gallery.add_all(f"walker-{number}", own)
            notices = [each.code for each in check(gallery, Runner()) if isinstance(each, Notice)]
            return Identifier(gallery).identify(rendered_walk(50)).threshold, notices

    usual, silence = threshold_and_notices(
        [[rendered_walk(who, take) for take in range(2)] for who in range(8)]
    )
    in_pairs = [[rendered_walk(who // 2, 2 * who + take) for take in range(2)] for who in range(8)]
    raised, notices = threshold_and_notices(in_pairs)
    assert (silence, notices) == ([], ["raised_threshold"])
    assert raised > usual + 0.3


def test_nobody_is_ruled_out_for_being_enrolled_from_another_side():
    scores = np.array([1.0, -4.0])
    assert shipped_odds().chances(scores, np.array([0, 0]))[0] > 0.99
    assert shipped_odds().chances(scores, np.array([0, 0.9]))[0] < 0.6


def test_from_the_side_to_the_front_no_chance_is_claimed():
    matcher = OpenSetMatcher((f"walker-{who}", describe(rendered_walk(who))) for who in range(5))
    assert matcher.decide([describe(rendered_walk(0, 1))]).chances[0] > 0.99
    assert matcher.decide([describe(rendered_walk(0, 1, facing=90))]).chances is None
