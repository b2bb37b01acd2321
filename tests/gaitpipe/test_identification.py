from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from gaitpipe import GaitpipeError, Gallery, Identifier
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.identification.gallery_check import check_gallery, look_alikes
from gaitpipe.identification.outliers import outliers
from gaitpipe.identification.pairs import pair_scores
from gaitpipe.models.fusion import FusedMatcher
from gaitpipe.stages.reason import code_of
from tests.filming import rendered_walk
from tests.gaitpipe.platforms import needs_pgmpy


@pytest.fixture(scope="module")
def people():
    """Three walks each of thirty people."""
    return [[rendered_walk(who, take) for take in range(3)] for who in range(30)]


@pytest.fixture
def gallery_of(people):
    with Gallery.in_memory() as gallery:

        def fill(count, walks=2):
            for who in range(count):
                for walk in people[who][:walks]:
                    gallery.add(f"walker-{who}", walk)
            return gallery

        yield fill


def redrawn(walk, change):
    padded = [np.pad(silhouette, ((16, 4), (16, 16))) for silhouette in walk.silhouettes]
    return replace(walk, masks=tuple(change(mask) for mask in padded))


def narrowed(mask):
    return cv2.resize(mask, None, fx=0.5, fy=1)


def with_umbrella(mask):
    return cv2.ellipse(mask, (50, 17), (18, 10), 0, 180, 360, 255, -1)


def with_suitcase(mask):
    return cv2.rectangle(mask, (22, 54), (42, 79), 255, -1)


ODD_CONDITIONS = {
    "narrow": lambda walk: redrawn(walk, narrowed),
    "hidden": lambda walk: redrawn(walk, with_umbrella),
    "misshapen": lambda walk: redrawn(walk, with_suitcase),
    "slow": lambda walk: replace(walk, times=2.5 * walk.times),
}
"""By a word of the reason that each should get."""


@pytest.mark.parametrize(("count", "walks"), [(1, 1), (3, 2), (12, 2)])
def test_the_enrolled_are_named_and_strangers_are_not(gallery_of, people, count, walks):
    identifier = Identifier(gallery_of(count, walks))
    names = [identifier.identify(walks[2]).subject for walks in people]
    assert names[:count] == [f"walker-{who}" for who in range(count)]
    assert sum(name is not None for name in names[count:]) <= 1


@pytest.mark.parametrize(
    "method", ["gei+nn", "gei+kpca", "gei+lda", pytest.param("ellipses+bayes", marks=needs_pgmpy)]
)
def test_other_methods_decide_by_their_own_scores(gallery_of, people, method):
    identifier = Identifier(gallery_of(16), method)
    results = [identifier.identify(walks[2]) for walks in people]
    assert all(result.subject in (None, f"walker-{who}") for who, result in enumerate(results[:16]))
    assert any(result.subject for result in results[:16])
    assert sum(result.subject is not None for result in results[16:]) <= 1
    assert (results[0].votes is not None) == (method == "ellipses+bayes")


@pytest.mark.parametrize("method", ["auto", "gei+kpca"])
def test_strangers_do_not_pass_for_the_only_person_enrolled_from_their_view(gallery_of, method):
    gallery = gallery_of(9)
    for take in range(2):
        gallery.add("frontal", rendered_walk(9, take, facing=90))
    identifier = Identifier(gallery, method)
    own, *strangers = (rendered_walk(who, 2, facing=90) for who in range(9, 30))
    assert identifier.identify(own).subject == "frontal"
    assert sum(identifier.verify(walk, "frontal").decision == "match" for walk in strangers) <= 1


@pytest.mark.parametrize("count", [1, 3])
def test_another_method_names_in_a_tiny_gallery(gallery_of, people, count):
    identifier = Identifier(gallery_of(count), "gei+nn")
    assert [identifier.identify(people[who][2]).subject for who in (0, 20)] == ["walker-0", None]


def test_in_a_closed_set_the_best_score_is_always_named(gallery_of, people):
    for method in ("auto", "gei+nn"):
        result = Identifier(gallery_of(3), method, closed_set=True).identify(people[20][0])
        assert (result.decision, result.subject) == ("match", result.candidates[0].subject)


@pytest.mark.parametrize("count", [12, 30])
def test_strangers_are_seldom_named(gallery_of, count):
    identifier = Identifier(gallery_of(count))
    named = [identifier.identify(rendered_walk(who)).subject for who in range(100, 250)]
    assert sum(name is not None for name in named) <= 3


def test_further_walks_in_other_conditions_cost_little(gallery_of, people):
    gallery = gallery_of(6)
    probes = [rendered_walk(who, 5, bag="backpack") for who in range(6)]
    identifier = Identifier(gallery)
    before = [identifier.identify(walk) for walk in probes]
    for who in range(1, 6):
        gallery.add_all(f"walker-{who}", [rendered_walk(who, take, facing=90) for take in range(3)])
    for earlier, walk in zip(before, probes, strict=True):
        later = identifier.identify(walk)
        assert later.subject == earlier.subject
        assert later.candidates[0].score > 0.85 * earlier.candidates[0].score


@pytest.mark.parametrize("count", [1, 10])
def test_two_people_too_close_to_call(gallery_of, people, count):
    gallery = gallery_of(count, walks=1)
    gallery.add("twin", replace(people[0][0], digest="another"))
    result = Identifier(gallery).identify(people[0][2])
    assert result.decision == "unknown"
    assert "too close to call" in result.reason


def test_a_poor_walk_is_unknown(gallery_of, people):
    result = Identifier(gallery_of(3)).identify(replace(people[0][2], quality=0.1))
    assert (result.decision, result.candidates[0].subject) == ("unknown", "walker-0")
    assert "quality" in result.reason


def test_a_ragged_walk_that_can_be_matched_is_named(gallery_of, people):
    ragged = replace(people[0][2], quality=0.3)
    assert Identifier(gallery_of(3)).identify(ragged).subject == "walker-0"


def test_verify_accepts_only_the_true_claim(gallery_of, people):
    identifier = Identifier(gallery_of(5))
    accepted = [
        name for name in identifier.subjects if identifier.verify(people[3][2], name).subject
    ]
    assert accepted == ["walker-3"]
    with pytest.raises(GaitpipeError, match="Nobody called"):
        identifier.verify(people[3][2], "nobody")


def test_an_empty_gallery_is_an_error(gallery_of):
    with pytest.raises(GaitpipeError, match="Nobody is enrolled"):
        Identifier(gallery_of(0))


def test_a_walk_under_the_wrong_name_is_noticed(gallery_of, people):
    gallery = gallery_of(6)
    wrong = gallery.add("walker-1", people[0][2])
    right = gallery.add("walker-2", people[2][2])
    (trial,) = look_alikes(gallery, [wrong, right])
    assert (trial.walk.id, trial.resembles) == (wrong, "walker-0")
    advice = {report.name: report.advice for report in check_gallery(gallery)}
    assert "looks like walker-0" in advice["walker-1"]
    assert advice["walker-3"] is None
    assert [report.recognised for report in check_gallery(gallery)][1:3] == [2, 3]


@pytest.mark.parametrize("count", range(4, 7))
def test_check_notices_one_person_under_two_names(gallery_of, people, count):
    gallery = gallery_of(count, walks=1)
    gallery.add("yet another", people[0][1])
    assert "looks like walker-0" in check_gallery(gallery)[-1].advice


def test_a_new_person_who_is_an_enrolled_one_is_a_look_alike(gallery_of, people):
    gallery = gallery_of(25)
    wrong = gallery.add("new", people[7][2])
    stranger = gallery.add("newer", people[28][0])
    assert [each.resembles for each in look_alikes(gallery, [wrong, stranger])] == ["walker-7"]


def test_check_asks_for_a_second_clip(gallery_of):
    (report,) = check_gallery(gallery_of(1, walks=1))
    assert (report.recognised, report.nearest) == (None, None)
    assert "only one clip" in report.advice


def test_check_names_the_odd_walk_and_uses_each_walk_of_a_recording(gallery_of, people):
    gallery = gallery_of(3)
    ids = [gallery.add("recorded", walk) for walk in recording(*people[5], people[6][0])]
    report = check_gallery(gallery)[0]
    assert (report.clips, report.odd_walks, report.code) == (1, (ids[-1],), "odd_walk")
    assert report.recognised >= 3


def test_check_notices_two_people_under_one_name(gallery_of, people):
    gallery = gallery_of(3, walks=3)
    ids = tuple(gallery.add("walker-0", walk) for walk in people[8][:2])
    merged, *others = check_gallery(gallery)
    assert (merged.code, merged.odd_walks) == ("two_groups", ids)
    assert [report.code for report in others] == [None, None]


def recording(*walks):
    """The same walks, as if they were filmed one after another in one clip."""
    return [
        replace(walk, digest="one clip", times=walk.times + 5 * n) for n, walk in enumerate(walks)
    ]


def left_out(gallery, walks):
    doubts = outliers(gallery, "walker-0", walks)
    return [code_of(doubts.get(walk)) for walk in walks]


def test_a_passer_by_is_left_out(gallery_of, people):
    walks = recording(*people[0][:2], people[7][0])
    assert left_out(gallery_of(0), walks) == [None, None, "someone_else"]
    # Here only the enrolled walks can tell which of the two is the person.
    assert left_out(gallery_of(1), recording(people[7][0], people[0][2])) == ["someone_else", None]


@pytest.mark.parametrize(("count", "walks_each"), [(2, 1), (10, 1), (4, 2)])
def test_a_clip_of_many_people_is_refused(gallery_of, people, count, walks_each):
    walks = recording(*(walk for walks in people[:count] for walk in walks[:walks_each]))
    assert set(left_out(gallery_of(0), walks)) == {"many_people"}


def test_an_enrolled_person_s_clip_is_left_out_under_another_name(gallery_of, people):
    assert left_out(gallery_of(4), [people[0][2], people[3][2]]) == [None, "someone_else"]


def test_another_view_or_outfit_is_enrolled_but_a_poor_walk_is_not(gallery_of, people):
    turned = replace(rendered_walk(0, 3, facing=90), heading="away")
    walks = [*recording(people[0][2], turned), rendered_walk(0, 4, bag="backpack")]
    poor = replace(people[0][2], quality=0.1)
    assert left_out(gallery_of(4), [*walks, poor]) == [None, None, None, "poor_quality"]


def test_scores_that_are_not_numbers_name_nobody(gallery_of, people, monkeypatch):
    identifier = Identifier(gallery_of(3))
    monkeypatch.setattr(FusedMatcher, "by_walk", lambda self, pairs: pairs.likeness * np.nan)
    with pytest.raises(GaitpipeError, match="not numbers"):
        identifier.identify(people[0][2])


def test_check_refuses_scores_that_are_not_numbers(gallery_of, monkeypatch):
    gallery = gallery_of(3)
    monkeypatch.setattr(FusedMatcher, "by_walk", lambda self, pairs: pairs.likeness * np.nan)
    with pytest.raises(GaitpipeError, match="not numbers"):
        check_gallery(gallery)


@pytest.mark.parametrize("word", ODD_CONDITIONS)
def test_strangers_do_not_pass_for_someone_enrolled_in_their_odd_condition(
    gallery_of, people, word
):
    alter = ODD_CONDITIONS[word]
    strangers = [alter(walks[0]) for walks in people[10:]]
    for others in (0, 9):
        gallery = gallery_of(others)
        for walk in people[9][:2]:
            gallery.add("odd", alter(walk))
        identifier = Identifier(gallery)
        results = [identifier.verify(walk, "odd") for walk in strangers]
        assert not any(result.subject for result in results)
        reasons = [result.reason for result in results if result.code == "unusual_walk"]
        assert sum(word in reason for reason in reasons) > 10


def test_another_method_s_wrong_choice_is_not_named(gallery_of, people):
    always_walker_1 = "gei", DummyClassifier(strategy="constant", constant=1)
    result = Identifier(gallery_of(3), always_walker_1).identify(people[0][2])
    assert result.candidates[0].subject == "walker-1"
    assert (result.subject, result.code) == (None, "unconfirmed")


def test_a_claim_needs_less_than_a_search_but_must_fit_best(gallery_of, people):
    identifier = Identifier(gallery_of(12))
    walk = people[0][2]
    assert identifier.verify(walk, "walker-0").threshold < identifier.identify(walk).threshold
    assert identifier.verify(walk, "walker-1").code == "someone_else"


def test_unknown_says_why(gallery_of, people):
    gallery = gallery_of(8)
    identifier = Identifier(gallery)
    plain = [identifier.identify(walks[0]) for walks in people[8:]]
    assert sum(result.code == "other_look" for result in plain) > 15
    assert identifier.identify(rendered_walk(20, facing=60)).record()["code"] == "other_view"
    near = Identifier(gallery, false_match_rate=1e-200).identify(people[3][2])
    assert (near.code, near.subject, near.candidates[0].subject) == ("near_miss", None, "walker-3")
    assert "walker-3" not in near.reason


def test_pooled_walks_give_one_answer(gallery_of, people):
    identifier = Identifier(gallery_of(8, walks=1))
    results = [identifier.answer(walks[1:]) for walks in people]
    assert [result.subject for result in results[:8]] == identifier.subjects
    assert sum(result.subject is not None for result in results[8:]) <= 1
    assert identifier.answer(people[2][1:], name="walker-2").subject == "walker-2"
    assert identifier.answer([replace(people[0][1], quality=0.1), *people[0][1:]]).walks == 2
    with pytest.raises(GaitpipeError, match="no walks"):
        identifier.answer([])


def test_repeating_a_walk_adds_no_evidence(gallery_of, people):
    identifier = Identifier(gallery_of(3))
    walk = people[20][0]
    once = identifier.identify(walk)
    often = identifier.answer([walk] * 9)
    assert often.threshold == pytest.approx(once.threshold, abs=1e-4)
    assert often.candidates[0].score == pytest.approx(once.candidates[0].score, abs=1e-4)


def test_pair_scores_tell_one_person_from_two_without_a_gallery(people):
    scores = pair_scores([evidence_of(walk) for walks in people for walk in walks[:2]])
    who = np.arange(len(scores)) // 2
    same = who[:, None] == who
    assert np.allclose(scores, scores.T)
    assert np.mean(scores[same] > 2) > 0.95
    assert np.mean(scores[~same] > 2) <= 0.01


@pytest.mark.parametrize("in_a_file", [True, False])
def test_a_kept_identifier_never_names_an_erased_person(people, tmp_path, in_a_file):
    gallery = Gallery.create_or_open(tmp_path / "people.db") if in_a_file else Gallery.in_memory()
    with gallery:
        for who in range(2):
            gallery.add(f"walker-{who}", people[who][0])
        identifier = Identifier(gallery)
        assert (identifier.identify(people[0][1]).subject, identifier.stale) == ("walker-0", False)
        gallery.add("walker-2", people[2][0])
        assert identifier.stale
        assert len(identifier.subjects) == 3
        assert not identifier.stale
        gallery.remove("walker-0")
        assert "walker-0" not in str(identifier.identify(people[0][1]))
    assert identifier.identify(people[1][1]).subject == "walker-1"


@pytest.mark.parametrize("closed", [False, True])
def test_an_identifier_on_a_gallery_in_memory_notices_an_erasure_on_any_thread(people, closed):
    gallery = Gallery.in_memory()
    for who in range(2):
        gallery.add(f"walker-{who}", people[who][0])
    identifier = Identifier(gallery)
    gallery.remove("walker-0")
    if closed:
        gallery.close()
    with ThreadPoolExecutor(1) as another_thread:
        result = another_thread.submit(identifier.identify, people[0][1]).result()
    assert "walker-0" not in str(result)


def test_an_identifier_notices_an_erasure_by_another_connection(people, tmp_path):
    with Gallery.create_or_open(tmp_path / "people.db") as gallery:
        gallery.add("walker", people[0][0])
        identifier = Identifier(gallery)
    with Gallery.open(tmp_path / "people.db") as gallery:
        gallery.remove("walker")
    assert identifier.stale
    with pytest.raises(GaitpipeError, match="Nobody is enrolled"):
        identifier.identify(people[0][1])
