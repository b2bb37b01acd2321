"""Outfit and height, from video to a name."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from gaitpipe import Gallery, Identifier
from gaitpipe.grouping import group_walks
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.identification.pairs import pair_scores, pair_scores_with_outfits
from gaitpipe.models.outfit import likeness
from gaitpipe.simulator import Scene
from gaitpipe.simulator.drawing import Look
from gaitpipe.stages.appearance.outfit import OUTFIT_SHAPE
from tests.filming import ACROSS, Film, HardScene, rendered_walk, walker

MONDAY, TUESDAY = (datetime(2026, 3, day, 8).astimezone().isoformat() for day in (9, 10))
RED, BLUE = (1.9, 0.6, 0.6), (0.7, 0.95, 2.0)


def in_utc(local):
    return local.astimezone(UTC).isoformat()


def clothes(number):
    return np.random.default_rng(number).normal(0, 0.4, OUTFIT_SHAPE).astype(np.float32)


def dressed(who, take, outfit, recorded=MONDAY):
    return replace(rendered_walk(who, take), outfit=clothes(outfit), recorded=recorded)


def identifier_of(walks):
    """Each walk's digest begins with its walker's number."""
    gallery = Gallery.in_memory()
    for walk in walks:
        gallery.add(f"walker-{walk.digest.split('-')[0]}", walk)
    with gallery:
        return Identifier(gallery)


def gain(identifier, walk):
    """What the outfit adds to each person's score."""
    return identifier.scores(walk) - identifier.scores(replace(walk, outfit=None))


@pytest.fixture(scope="module")
def all_different():
    return identifier_of(dressed(who, 0, outfit=who) for who in range(6))


def test_an_outfit_counts_for_its_wearer_and_a_little_against_the_others(all_different):
    walk = dressed(0, 1, outfit=0, recorded=in_utc(datetime(2026, 3, 9, 23, 30)))
    own, *others = gain(all_different, walk)
    assert own > 0.9
    assert -0.6 < min(others) <= max(others) < 0
    assert all_different.identify(walk).evidence == ("gait", "outfit")


@pytest.mark.parametrize("recorded", [TUESDAY, ""])
def test_an_outfit_never_counts_on_another_day_or_without_a_date(all_different, recorded):
    walk = dressed(0, 1, outfit=0, recorded=recorded)
    assert not gain(all_different, walk).any()
    assert all_different.identify(walk).evidence == ("gait",)


def test_the_day_is_the_computer_s_whatever_zone_a_clip_is_dated_in(all_different):
    def evidence(local, hours):
        recorded = local.astimezone(timezone(timedelta(hours=hours))).isoformat()
        return all_different.identify(dressed(0, 1, outfit=0, recorded=recorded)).evidence

    for hours in (-12, 0, 14):
        assert evidence(datetime(2026, 3, 9, 23, 30), hours) == ("gait", "outfit")
        assert evidence(datetime(2026, 3, 10, 0, 30), hours) == ("gait",)


def test_the_only_known_outfit_may_be_a_uniform():
    identifier = identifier_of([dressed(0, 0, outfit=0), rendered_walk(1)])
    assert gain(identifier, dressed(9, 0, outfit=0)).max() <= 0


@pytest.mark.parametrize("factor", [1e-9, 1e6])
def test_boxes_that_no_camera_gave_have_no_height(factor):
    backdrop = np.random.default_rng(0).integers(-50, 50, (48, 64), np.int8)
    walk = replace(rendered_walk(0), backdrop=backdrop, picture_size=(170, 140))
    odd = replace(walk, boxes=walk.boxes * factor)
    assert identifier_of([walk]).identify(walk).evidence == ("gait", "height")
    assert identifier_of([odd]).identify(walk).evidence == ("gait",)


def test_undated_walks_are_not_of_one_day():
    identifier = identifier_of(dressed(who, 0, outfit=who, recorded="") for who in range(2))
    assert not gain(identifier, dressed(0, 1, outfit=0, recorded="")).any()


def test_borrowed_clothes_name_nobody(all_different):
    strangers = [all_different.identify(dressed(who, 0, outfit=0)) for who in range(10, 30)]
    assert sum(result.subject is not None for result in strangers) <= 1
    assert all_different.identify(dressed(1, 1, outfit=0)).subject == "walker-1"


@pytest.mark.parametrize("others_seen", [MONDAY, TUESDAY])
def test_a_uniform_says_nothing(others_seen):
    others = [dressed(who, 0, outfit=0, recorded=others_seen) for who in range(1, 4)]
    identifier = identifier_of([dressed(0, 0, outfit=0), *others])
    assert np.abs(gain(identifier, dressed(9, 0, outfit=0))).max() < 0.01


def test_outfits_join_the_walks_of_one_day_unless_they_are_a_uniform():
    def gains(walks):
        evidence = [evidence_of(walk) for walk in walks]
        return pair_scores_with_outfits(evidence)[0, 1:] - pair_scores(evidence)[0, 1:]

    walks = [dressed(who, take, outfit=who) for who in range(4) for take in range(2)]
    own, *others = gains(walks)
    assert own > 1 > 0 > max(others)
    assert gains([walks[0], replace(walks[1], recorded=TUESDAY), *walks[2:]])[0] == 0
    uniformed = [replace(walk, outfit=clothes(0)) for walk in walks]
    assert np.abs(gains(uniformed)).max() < 0.01
    assert len(set(group_walks(uniformed))) == 4


def test_erasing_a_person_erases_their_outfit(tmp_path):
    walk = dressed(0, 0, outfit=0)
    file = tmp_path / "people.db"
    with Gallery.create_or_open(file) as gallery:
        gallery.add("walker-0", walk)
        Identifier(gallery)
        assert walk.outfit[0].tobytes() in file.read_bytes()
        gallery.remove("walker-0")
    assert walk.outfit[0].tobytes() not in file.read_bytes()


def filmed(folder, scene):
    (walk,) = Film.of(folder / "clip.mp4", scene, fps=12).run().walks
    return walk


def test_an_outfit_is_the_same_both_ways_and_in_dimmer_light_but_not_in_another_colour(tmp_path):
    def outfit(tint, stops=ACROSS, gain=1):
        look = Look.random(np.random.default_rng(0))
        look = replace(look, tones=look.tones + 30, tints=np.tile(tint, (len(look.tones), 1)))
        scene = HardScene([walker(0, stops)], colour=True, looks=[look], exposure=lambda time: gain)
        return filmed(tmp_path, scene).outfit

    red_back_and_dimmer = outfit(RED, ACROSS[::-1], gain=0.75)
    same, other = likeness(outfit(RED), np.array([red_back_and_dimmer, outfit(BLUE)]))
    assert same > 10 > 0.1 > other


def test_height_counts_only_before_the_unmoved_camera(tmp_path):
    identifier = identifier_of(
        replace(filmed(tmp_path, Scene([walker(who)])), digest=f"{who}-0") for who in range(3)
    )
    nearer = [walker(1, [(2.7, 0.2), (-2.7, 0.2)])]
    same = identifier.identify(filmed(tmp_path, Scene(nearer)))
    assert (same.candidates[0].subject, same.evidence) == ("walker-1", ("gait", "height"))
    elsewhere = Scene(nearer, seed=1)
    shaken = HardScene(nearer, shake=lambda time: (3 * np.sin(5 * time), 3 * np.cos(4 * time), 0))
    knocked = HardScene(nearer, shake=lambda time: (0, 3, 0))
    for scene in (elsewhere, shaken, knocked):
        assert identifier.identify(filmed(tmp_path, scene)).evidence == ("gait",)
