"""Clips that are unlike the enrolled person under whose name they come."""

from dataclasses import replace

import pytest

import gaitpipe
from gaitpipe import Gallery
from tests.filming import rendered_walk

MORNING = "2026-03-14T09:00:00Z"
MINUTES_LATER = "2026-03-14T09:10:00Z"
NEXT_DAY = "2026-03-15T09:00:00Z"


def filmed(when, who, take, **options):
    return replace(rendered_walk(who, take, **options), recorded=when)


@pytest.fixture
def gallery():
    with Gallery.in_memory() as gallery:
        for who in range(4):
            gallery.add_all(f"walker-{who}", [filmed(MORNING, who, take) for take in range(2)])
        yield gallery


def test_a_stranger_under_an_enrolled_name_is_told_of_with_the_way_out(cli, walks, enrolled):
    with Gallery.open(enrolled) as original:
        original.backup("people.db")
    options = ("--gallery", "people.db", "--name", "walker-a", "--json")
    run = cli("enroll", walks / "probes/stranger-a", walks / "probes/walker-a", *options)
    stranger, own = run.records
    assert (run.status, stranger["unlike"], own["unlike"]) == (0, stranger["walk_ids"], [])
    assert f"remove walk {stranger['unlike'][0]}" in run.err
    assert "gaitpipe gallery remove --walk" in run.err


def test_one_strangers_clip_does_not_vouch_for_the_next(gallery, monkeypatch):
    monkeypatch.setattr("gaitpipe.enrolment.clips._JUDGED_TOGETHER", 1)
    strangers_walks = [filmed(NEXT_DAY, 9, take) for take in range(2)]
    with pytest.warns(UserWarning, match="unlike all that they had"):
        done = gaitpipe.enroll(strangers_walks, gallery, name="walker-0")
    assert [len(each.unlike) for each in done] == [1, 1]


def test_somebody_else_within_the_hour_is_held_back_until_confirmed(gallery):
    stranger, own = filmed(MINUTES_LATER, 9, 0), filmed(MINUTES_LATER, 0, 2)
    done = gaitpipe.enroll([stranger, own], gallery, name="walker-0")
    assert [(each.added, each.code) for each in done] == [(0, "unlike_their_walks"), (1, None)]
    with pytest.warns(UserWarning, match="unlike all that they had"):
        (confirmed,) = gaitpipe.enroll([stranger], gallery, name="walker-0", walk=1)
    assert confirmed.added == 1


def test_another_view_within_the_hour_is_enrolled(gallery):
    from_the_front = filmed(MINUTES_LATER, 0, 3, facing=90)
    with pytest.warns(UserWarning, match="new angle"):
        (done,) = gaitpipe.enroll([from_the_front], gallery, name="walker-0")
    assert done.added == 1


def test_a_new_persons_mixed_views_are_enrolled_without_a_word(gallery, monkeypatch, recwarn):
    monkeypatch.setattr("gaitpipe.enrolment.clips._JUDGED_TOGETHER", 1)
    mixed = [
        filmed(MORNING, 9, 0),
        filmed(MORNING, 9, 1, facing=90),
        filmed(MORNING, 9, 2, bag="backpack"),
    ]
    assert [each.added for each in gaitpipe.enroll(mixed, gallery, name="new")] == [1, 1, 1]
    assert not recwarn.list
