"""Events and kept walks expire on time, whatever the computer's clock does."""

from pathlib import Path
from typing import NamedTuple

import pytest

from gaitpipe.gallery import Database, Gallery, Retention
from tests.gaitpipe.fakes import clock_off_by, log_pass, made_up_walk

USUAL = Retention(log_days=7, keep_days=1)


class Shown(NamedTuple):
    events: int
    kept: int
    warns: bool = False
    """Whether the user is told that the clock has leapt."""


def log(days, seed, retention=USUAL):
    """Log a walk, with the clock so many days ahead."""
    with clock_off_by(days), Gallery.open("people.db") as gallery:
        log_pass(
            gallery, made_up_walk(seed), "Alma", retention=retention, picture=b"picture-%d" % seed
        )


def look(days):
    """Open the gallery with the clock so many days ahead, and return what it shows."""
    with clock_off_by(days), Gallery.open("people.db") as gallery:
        return Shown(len(gallery.log.events()), len(gallery.log.kept()), bool(gallery.clock_notice))


def holds(trace):
    return trace in Path("people.db").read_bytes()


def test_in_daily_use_everything_goes_on_time_and_without_a_word(gallery):
    log(0, 5)
    assert look(0.9) == Shown(events=1, kept=1)
    assert holds(b"picture-5")
    assert look(1.8) == Shown(events=1, kept=0)
    assert not holds(b"picture-5")
    assert {look(0.9 * day) for day in range(3, 8)} == {Shown(events=1, kept=0)}
    assert look(7.1) == Shown(events=0, kept=0)
    assert not holds(b"clip-5")


@pytest.mark.parametrize("days", [8, 400])
def test_looks_with_the_clock_ahead_say_so_and_leave_the_log(gallery, days):
    log(0, 5)
    assert [look(days), look(days + 0.5)] == [Shown(events=0, kept=0, warns=True)] * 2
    assert look(0.6) == Shown(events=1, kept=0)


def test_after_a_long_rest_walks_go_at_once_and_events_a_day_later(gallery):
    log(0, 5)
    assert look(8) == Shown(events=0, kept=0, warns=True)
    assert not holds(b"picture-5")
    assert holds(b"clip-5")
    assert look(9.1) == Shown(events=0, kept=0)
    assert not holds(b"clip-5")


def test_what_is_logged_after_a_long_rest_expires_as_usual(gallery):
    log(3, 5, Retention(0.1))
    assert look(3.2).events == 0
    assert not holds(b"clip-5")


@pytest.mark.parametrize(("first_look", "kept"), [(0.1, 1), (1.1, 0)])
def test_events_logged_a_year_ahead_do_not_outlast_their_time(gallery, first_look, kept):
    log(365, 5)
    first = look(first_look)
    assert (first.events, first.kept) == (1, kept)
    second = look(1.1)
    assert (second.events, second.kept) == (1, 0)
    assert not holds(b"picture-5")


def test_events_keep_their_age_when_a_clock_that_was_long_ahead_is_put_right(gallery):
    for days in (363, 364.5):
        log(days, 4, Retention(0.1))
    log(365, 5)
    assert look(0) == Shown(events=1, kept=1, warns=True)
    assert look(1.1) == Shown(events=1, kept=0)
    assert not holds(b"picture-5")
    assert [look(days).events for days in (6.9, 7.1)] == [1, 0]


def test_events_logged_with_the_clock_behind_do_not_vanish(gallery):
    log(-8, 5)
    assert look(-8) == Shown(events=1, kept=1, warns=True)
    assert look(0.1) == Shown(events=1, kept=1)


def test_a_start_with_the_clock_unset_costs_nothing(gallery):
    log(0, 5, Retention(7, 7))
    assert look(-10_000) == Shown(events=1, kept=1, warns=True)
    assert look(3) == Shown(events=1, kept=1)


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
    assert look(2).kept == 0
    assert not holds(b"a stranger")
    assert max(journal_sizes) < Path("people.db").stat().st_size / 5
