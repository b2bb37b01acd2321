"""Events and kept walks expire on time, whatever the computer's clock does."""

from pathlib import Path

import pytest

from gaitpipe.gallery import Database, Gallery, Retention
from tests.gaitpipe.fakes import clock_off_by, log_pass, made_up_walk

USUAL = Retention(log_days=7, keep_days=1)


def log(days, seed, retention=USUAL):
    with clock_off_by(days), Gallery.open("people.db") as gallery:
        log_pass(
            gallery, made_up_walk(seed), "Alma", retention=retention, picture=b"picture-%d" % seed
        )


def look(days):
    """Return how many events and walks are shown, and whether a leap is told."""
    with clock_off_by(days), Gallery.open("people.db") as gallery:
        return len(gallery.log.events()), len(gallery.log.kept()), bool(gallery.clock_notice)


def holds(trace):
    return trace in Path("people.db").read_bytes()


def test_in_daily_use_everything_goes_on_time_and_without_a_word(gallery):
    log(0, 5)
    assert (look(0.9), holds(b"picture-5")) == ((1, 1, False), True)
    assert (look(1.8), holds(b"picture-5")) == ((1, 0, False), False)
    assert {look(0.9 * day) for day in range(3, 8)} == {(1, 0, False)}
    assert (look(7.1), holds(b"clip-5")) == ((0, 0, False), False)


@pytest.mark.parametrize("days", [8, 400])
def test_looks_with_the_clock_ahead_say_so_and_leave_the_log(gallery, days):
    log(0, 5)
    assert [look(days), look(days + 0.5)] == [(0, 0, True)] * 2
    assert look(0.6) == (1, 0, False)


def test_after_a_long_rest_walks_go_at_once_and_events_a_day_later(gallery):
    log(0, 5)
    assert (look(8), holds(b"picture-5"), holds(b"clip-5")) == ((0, 0, True), False, True)
    assert (look(9.1), holds(b"clip-5")) == ((0, 0, False), False)


def test_what_is_logged_after_a_long_rest_expires_as_usual(gallery):
    log(3, 5, Retention(0.1))
    assert (look(3.2)[0], holds(b"clip-5")) == (0, False)


@pytest.mark.parametrize("first_look", [0.1, 1.1])
def test_passes_logged_a_year_ahead_do_not_outlast_their_time(gallery, first_look):
    log(365, 5)
    assert look(first_look)[:2] == (1, first_look < 1)
    assert (look(1.1)[:2], holds(b"picture-5")) == ((1, 0), False)


def test_passes_keep_their_age_when_a_clock_that_was_long_ahead_is_put_right(gallery):
    for days in (363, 364.5):
        log(days, 4, Retention(0.1))
    log(365, 5)
    assert look(0) == (1, 1, True)
    assert (look(1.1), holds(b"picture-5")) == ((1, 0, False), False)
    assert [look(days)[0] for days in (6.9, 7.1)] == [1, 0]


def test_passes_logged_with_the_clock_behind_do_not_vanish(gallery):
    log(-8, 5)
    assert look(-8) == (1, 1, True)
    assert look(0.1) == (1, 1, False)


def test_a_start_with_the_clock_unset_costs_nothing(gallery):
    log(0, 5, Retention(7, 7))
    assert look(-10_000) == (1, 1, True)
    assert look(3) == (1, 1, False)


@pytest.mark.parametrize("command", [["log"], ["gallery", "list"]])
def test_the_commands_tell_of_a_leap(gallery, cli, command):
    log(0, 5)
    with clock_off_by(8):
        assert "If the clock is wrong" in cli(*command, "--gallery", "people.db").err


def test_many_walks_expire_with_little_room_for_the_journal(gallery, monkeypatch):
    for seed in range(5, 45):
        log_pass(
            gallery, made_up_walk(seed, frames=200), None, retention=USUAL, picture=b"a stranger"
        )
    journal_sizes = []

    def query(database, sql, *parameters, query=Database.query):
        if sql == "COMMIT":
            journal_sizes.extend(file.stat().st_size for file in Path().glob("*-journal"))
        return query(database, sql, *parameters)

    monkeypatch.setattr(Database, "query", query)
    assert (look(2)[1], holds(b"a stranger")) == (0, False)
    assert max(journal_sizes) < Path("people.db").stat().st_size / 5
