from dataclasses import replace

import numpy as np
import pytest

from gaitpipe import GaitpipeError, Gallery, Identifier
from gaitpipe.identification.review import check_gallery, look_alikes
from gaitpipe.models.fusion import FusedMatcher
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


def test_a_method_that_cannot_tell_strangers_yet_only_ranks(gallery_of, people):
    result = Identifier(gallery_of(3), "gei+nn").identify(people[1][2])
    assert (result.decision, result.threshold, result.candidates[0].subject) == ("unknown", None, "walker-1")
    assert "too small" in result.reason


@pytest.mark.parametrize("count", [1, 10])
def test_two_people_too_close_to_call(gallery_of, people, count):
    gallery = gallery_of(count, walks=1)
    gallery.add("twin", replace(people[0][0], digest="another"))
    result = Identifier(gallery).identify(people[0][2])
    assert result.decision == "unknown"
    assert "too close to call" in result.reason


def test_a_poor_walk_is_unknown(gallery_of, people):
    result = Identifier(gallery_of(3)).identify(replace(people[0][2], quality=0.2))
    assert (result.decision, result.candidates[0].subject) == ("unknown", "walker-0")
    assert "quality" in result.reason


def test_verify_accepts_only_the_true_claim(gallery_of, people):
    identifier = Identifier(gallery_of(5))
    accepted = [name for name in identifier.subjects if identifier.verify(people[3][2], name).subject]
    assert accepted == ["walker-3"]
    with pytest.raises(GaitpipeError, match="Nobody called"):
        identifier.verify(people[3][2], "nobody")


def test_an_empty_gallery_is_an_error(gallery_of):
    with pytest.raises(GaitpipeError, match="Nobody is enrolled"):
        Identifier(gallery_of(0))


def test_a_walk_under_the_wrong_name_is_noticed(gallery_of, people):
    gallery = gallery_of(6)
    wrong, right = gallery.add("walker-1", people[0][2]), gallery.add("walker-2", people[2][2])
    assert [(each.walk.id, each.resembles) for each in look_alikes(gallery, [wrong, right])] == [
        (wrong, "walker-0")
    ]
    advice = {report.name: report.advice for report in check_gallery(gallery)}
    assert "looks like walker-0" in advice["walker-1"]
    assert advice["walker-3"] is None
    assert [report.recognised for report in check_gallery(gallery)][1:3] == [2, 3]


@pytest.mark.parametrize("count", range(4, 7))
def test_check_notices_one_person_under_two_names(gallery_of, people, count):
    gallery = gallery_of(count, walks=1)
    gallery.add("yet another", people[0][1])
    assert "looks like walker-0" in check_gallery(gallery)[-1].advice


def test_a_large_gallery_is_searched_for_look_alikes_among_the_nearest(gallery_of, people, monkeypatch):
    monkeypatch.setattr("gaitpipe.identification.rivals._NEIGHBOURS", 12)
    gallery = gallery_of(25)
    wrong, stranger = gallery.add("new", people[7][2]), gallery.add("newer", people[28][0])
    assert [each.resembles for each in look_alikes(gallery, [wrong, stranger])] == ["walker-7"]


def test_check_asks_for_a_second_clip(gallery_of):
    (report,) = check_gallery(gallery_of(1, walks=1))
    assert (report.recognised, report.nearest) == (None, None)
    assert "only one clip" in report.advice


def test_scores_that_are_not_numbers_name_nobody(gallery_of, people, monkeypatch):
    identifier = Identifier(gallery_of(3))
    monkeypatch.setattr(FusedMatcher, "similarity", lambda self, X: np.full((len(X), 3), np.nan))
    with pytest.raises(GaitpipeError, match="not numbers"):
        identifier.identify(people[0][2])
