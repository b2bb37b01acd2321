import gc
import random
import shutil
from dataclasses import replace
from datetime import date
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pytest

from gaitpipe.enrolment import teaching
from gaitpipe.enrolment.teaching import least_missed, most_telling
from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery
from gaitpipe.stages.walk import Walk
from gaitpipe.usecases.review import Review, Sitting
from gaitpipe.usecases.review import groups as grouping
from gaitpipe.usecases.review import questions as reviewing
from gaitpipe.walkfile import load_walk
from tests.gaitpipe.fakes import restore
from tests.gaitpipe.passes import JPEG, log_passes


@pytest.fixture
def gallery(enrolled, tmp_path):
    with Gallery.open(shutil.copy(enrolled, tmp_path / "people.db")) as opened:
        yield opened


@pytest.fixture
def probe(walks):
    return lambda name: load_walk(next((walks / "probes" / name).glob("*.npz")))


@pytest.fixture
def log(gallery, tmp_path):
    """Logs walks, and gives their events' ids."""

    def enter(*walks, keep=True, **answer):
        return [event.id for event in log_passes(gallery.path, walks, keep=keep, **answer)]

    return enter


def names(gallery):
    return [(event.subject, event.confirmed) for event in gallery.log.events()]


class Contents(NamedTuple):
    names: list
    walks: list
    kept: list


def everything(gallery):
    """All that a change may touch, but for the numbers that walks and people get."""
    walks = sorted((entry.name, entry.digest, entry.learnt) for entry in gallery.entries())
    kept = [(event.id, gallery.log.kept_picture(event.id)) for event in gallery.log.kept()]
    return Contents(names(gallery), walks, kept)


def ids_in(groups):
    return [[event.id for event in group.events] for group in groups]


def test_a_day_s_unknown_walks_are_grouped_and_nothing_is_named(gallery, log, probe):
    unknown = {"subject": None, "decision": "unknown"}
    ids = log(*map(probe, ["stranger-a", "walker-b", "stranger-a", "walker-b"]), **unknown)
    log(probe("walker-c"))
    log(probe("stranger-a"), day=date(2026, 1, 1))
    groups = Review().groups(gallery, date.today())
    assert ids_in(groups) == [ids[::2], ids[1::2]]
    strangers, known = groups
    assert known.suggestions[0] == "walker-b"
    assert known.is_likely
    assert not strangers.is_likely
    assert not any(gallery.log.event(each).person for each in ids)


def test_groups_are_shown_as_one_only_if_they_are_alike_whoever_is_likeliest(
    gallery, log, probe, monkeypatch
):
    monkeypatch.setattr(grouping, "group_summaries", lambda walks: [None] * len(walks))
    for name in gallery.people()[1:]:
        gallery.remove(name)
    stranger = probe("stranger-a")
    ids = log(stranger, probe("walker-b"), probe("walker-c"), stranger, subject=None)
    groups = Review().groups(gallery, date.today())
    assert ids_in(groups) == [[ids[0], ids[3]], [ids[1]], [ids[2]]]


def test_confirming_teaches_names_and_decides_again_and_all_is_undone(gallery, log, probe):
    first, second, _ = log(*[probe("stranger-a")] * 3)
    before = everything(gallery)
    review = Review()
    change = review.confirm(gallery, [first, second], "New")
    assert (change.taught, change.recognised) == (1, 1), "a near-duplicate is not added"
    log(probe("stranger-a"))
    assert names(gallery) == [("New", True)] * 2 + [("New", False)] * 2

    review.undo(gallery, change.id)
    assert names(gallery) == [(None, False)] * 4
    assert everything(gallery).walks == before.walks
    assert len(gallery.log.kept()) == 4


def test_correcting_an_automatic_name_corrects_the_walker_s_other_events(gallery, log, probe):
    first, _ = log(*[probe("stranger-a")] * 2, subject="walker-a")
    log(probe("walker-a"))
    Review().confirm(gallery, [first], "New")
    assert names(gallery) == [("New", True), ("New", False), ("walker-a", False)]


@pytest.mark.parametrize(("evidence", "name"), [(["gait"], "walker-a"), (["gait", "outfit"], None)])
def test_a_confirmation_decides_again_the_day_s_names_that_rest_on_an_outfit(
    gallery, log, probe, evidence, name
):
    (doubtful,) = log(probe("stranger-a"), subject="walker-a", decision="match", evidence=evidence)
    unknown = log(
        replace(probe("walker-b"), masks=probe("walker-b").masks[::-1]),
        subject=None,
        decision="unknown",
    )
    assert Review().confirm(gallery, unknown, "walker-b").taught
    assert gallery.log.event(doubtful).subject == name


def test_correcting_a_name_unlearns_the_walk_and_whatever_it_led_to(gallery, log, probe):
    first, _ = log(*[probe("stranger-a")] * 2)
    review = Review()
    mistake = review.confirm(gallery, [first], "Wrong")
    before = everything(gallery)
    correction = review.confirm(gallery, [first], "Right")
    assert names(gallery) == [("Right", True), ("Right", False)]
    assert "Wrong" not in gallery.people()
    assert review.changes(gallery) == [correction]
    assert correction != mistake

    review.undo(gallery, correction.id)
    assert everything(gallery) == before


@pytest.mark.parametrize("seed", [0, 4])
def test_any_changes_undone_in_turn_leave_all_as_it_was(gallery, log, probe, seed):
    rng = random.Random(seed)
    review = Review()
    ids = log(*map(probe, ["stranger-a", "stranger-a", "stranger-a", "walker-a", "walker-b"]))
    history = []
    for _ in range(5):
        before = everything(gallery)
        name = rng.choice(["walker-a", "walker-c", None])
        chosen = rng.sample(ids, rng.randint(1, 2))
        history.append((before, review.confirm(gallery, chosen, name)))
    for before, change in reversed(history):
        review.undo(gallery, change.id)
        assert everything(gallery) == before


@pytest.mark.parametrize(
    "said", [("walker-a", "walker-c", None), (None, "walker-a", "walker-a"), ["walker-a"] * 3]
)
def test_changes_to_one_event_undone_in_any_order_leave_all_as_it_was(gallery, log, probe, said):
    ids = log(probe("stranger-a"))
    before = everything(gallery)
    review = Review()
    for order in permutations(range(3)):
        changes = [review.confirm(gallery, ids, name) for name in said]
        for number in order:
            review.undo(gallery, changes[number].id)
            latest_is_undone = order.index(2) <= order.index(number)
            if not latest_is_undone:
                assert names(gallery) == [(said[2], True)], "the latest word stands"
        assert everything(gallery) == before


def test_a_dropped_walk_stays_out_once_the_change_that_taught_it_is_undone(
    gallery, log, probe, monkeypatch
):
    monkeypatch.setattr(teaching, "MOST_LEARNT", 1)
    ids = log(*(replace(probe("stranger-a"), mirrored=mirrored) for mirrored in (True, False)))
    before = everything(gallery)
    review = Review()
    changes = [review.confirm(gallery, [each], "walker-a") for each in ids]
    assert changes[1].dropped
    for change in changes:
        review.undo(gallery, change.id)
    assert everything(gallery) == before


def test_an_undo_spares_the_event_that_has_its_id_since_a_restore(gallery, log, probe, tmp_path):
    review = Review()
    gallery.backup(tmp_path / "backup.db")
    ids = log(probe("stranger-a"))
    change = review.confirm(gallery, ids, None)
    restore(tmp_path / "backup.db", gallery.path)
    assert log(probe("walker-a"), time=f"{date.today()}T13:00") == ids
    gallery.log.confirm(ids, None)
    review.undo(gallery, change.id)
    assert names(gallery) == [(None, True)]


def test_within_a_sitting_a_group_never_gains_a_walk_and_comes_back_in_its_place(
    gallery, log, probe
):
    review = Review()
    sitting = Sitting()

    def shown():
        return ids_in(review.groups(gallery, date.today(), sitting))

    first, second, other = log(*map(probe, ["walker-b", "walker-b", "stranger-a"]), subject=None)
    assert shown() == [[first, second], [other]]
    (earlier,) = log(probe("walker-b"), subject=None, time=f"{date.today()}T08:00")
    assert shown() == [[first, second], [other], [earlier]]
    change = review.confirm(gallery, [first], None)
    assert shown() == [[second], [other], [earlier]]
    review.undo(gallery, change.id)
    assert shown() == [[first], [second], [other], [earlier]]


def test_the_review_holds_no_walk_between_calls(gallery, log, probe):
    def walks_in_memory():
        gc.collect()
        return sum(type(each) is Walk for each in gc.get_objects())

    log(*map(probe, ["stranger-a", "walker-a", "walker-b"]), subject=None)
    before = walks_in_memory()
    review = Review()
    review.prepare(gallery)
    assert len(review.groups(gallery, date.today())) == 3
    assert walks_in_memory() <= before


def test_undoing_an_earlier_change_leaves_what_was_said_since(gallery, log, probe):
    first, second = log(*[probe("stranger-a")] * 2)
    review = Review()
    earlier = review.confirm(gallery, [first, second], "walker-a")
    review.confirm(gallery, [second], None)
    review.undo(gallery, earlier.id)
    assert names(gallery) == [(None, False), (None, True)]
    assert len(gallery.entries("walker-a")) == 2


def test_a_visitor_s_walks_go_at_once_and_come_back_with_undo(gallery, log, probe):
    ids = log(probe("stranger-a"), probe("walker-a"))
    before = everything(gallery)
    review = Review()
    change = review.confirm(gallery, ids, None)
    assert everything(gallery) == Contents([(None, True)] * 2, before.walks, kept=[])
    review.undo(gallery, change.id)
    assert everything(gallery) == before
    assert gallery.log.kept_picture(ids[0]) == JPEG


def test_a_change_is_forgotten_with_an_erased_person_or_after_an_hour(
    gallery, log, probe, monkeypatch
):
    review = Review()
    review.confirm(gallery, log(probe("walker-a")), None)
    other = review.confirm(gallery, log(probe("walker-b")), None)
    gallery.remove("walker-a")
    assert review.changes(gallery) == [other]
    monkeypatch.setattr(reviewing, "UNDO_SECONDS", 0)
    assert not review.changes(gallery)


def test_without_a_usable_walk_only_the_log_changes(gallery, log, probe):
    ids = log(probe("stranger-a"), keep=False) + log(replace(probe("stranger-a"), quality=0.01))
    with pytest.raises(GaitpipeError, match="Enrol them from a clip first"):
        Review().confirm(gallery, ids, "New")
    assert not Review().confirm(gallery, ids, "walker-a").taught
    assert names(gallery) == [("walker-a", True)] * 2


def test_a_person_s_learnt_walks_are_bounded_and_undo_brings_back_the_dropped(
    gallery, log, probe, monkeypatch
):
    monkeypatch.setattr(teaching, "MOST_LEARNT", 1)
    review = Review()
    deliberate = gallery.entries("walker-a")
    for mirrored in (True, False):
        ids = log(replace(probe("stranger-a"), mirrored=mirrored))
        before = everything(gallery)
        change = review.confirm(gallery, ids, "walker-a")
    assert gallery.entries("walker-a")[:2] == deliberate
    assert (len(gallery.entries("walker-a")), len(change.dropped)) == (3, 1)
    review.undo(gallery, change.id)
    assert everything(gallery) == before


def likeness(kinds):
    """Return scores by which walks of one kind are near-duplicates, and all others strangers."""
    return np.where(np.array(kinds)[:, None] == np.array(kinds), 9.0, 0.1)


def test_the_walks_that_add_most_are_typical_new_and_of_both_directions():
    kinds = ["odd", "coat", "coat", "coat", "bag", "bag", "old", "back", "old"]
    chosen = most_telling(likeness(kinds)[:-1], ["left"] * 7 + ["right"])
    assert [kinds[index] for index in chosen] == ["coat", "back", "bag", "odd"]


def test_months_of_dropping_keep_every_outfit_and_direction():
    rng = np.random.default_rng(0)
    kept = [("rare", "toward")]
    for _ in range(300):
        outfit = f"outfit {rng.integers(4)}"
        direction = ["left", "right"][rng.integers(2)]
        kept.append((outfit, direction))
        before = set(kept)
        droppable = np.arange(len(kept)) < len(kept) - 1
        scores = likeness([" ".join(kind) for kind in kept])
        directions = [way for _, way in kept]
        for index in least_missed(scores, directions, droppable, len(kept) - 10):
            del kept[index]
        assert set(kept) == before
    assert len(kept) == 10


def test_of_walks_that_are_all_unlike_the_oldest_goes_unless_it_is_the_last_of_its_direction():
    directions = ["away", "left", "left", "left"]
    droppable = np.ones(4, bool)
    assert least_missed(likeness(list("abcd")), directions, droppable, 1) == [1]
