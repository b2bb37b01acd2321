"""How sure an answer says that it is, who decided it, and how each front end words that."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from sklearn.dummy import DummyClassifier

import gaitpipe
from gaitpipe import Candidate, GaitpipeError, Gallery, Identifier
from gaitpipe.cameras.home_automation.home_assistant import Topics
from gaitpipe.walkfile import load_walk
from tests.gaitpipe.fakes import log_pass
from tests.gaitpipe.pages import Page
from tests.gaitpipe.passes import log_passes
from tests.gaitpipe.platforms import needs_pgmpy


@pytest.fixture
def probe(walks):
    return lambda name: load_walk(next((walks / "probes" / name).glob("*.npz")))


@pytest.fixture
def gallery(enrolled, tmp_path):
    with Gallery.open(shutil.copy(enrolled, tmp_path / "people.db")) as opened:
        yield opened


@pytest.mark.parametrize(
    ("chance", "words"),
    [
        (1.0, "probably Ann (99 in 100, if enrolled)"),
        (0.98, "probably Ann (9 in 10, if enrolled)"),
        (0.42, "perhaps Ann (4 in 10, if enrolled)"),
        (0.06, "unlikely to be Ann (under 1 in 10, if enrolled)"),
        (None, None),
    ],
)
def test_a_chance_is_worded_as_people_speak(chance, words):
    assert Candidate("Ann", 1, chance).guess == words


def test_chances_follow_the_scores_and_are_never_certain(gallery, probe):
    result = Identifier(gallery).identify(probe("walker-a"), top=5)
    chances = [each.chance for each in result.candidates]
    assert chances == sorted(chances, reverse=True)
    assert 0.9 < chances[0] < 1
    assert sum(chances) <= 1
    assert result.record()["evidence"] == ["gait"]


def test_a_claim_has_its_chance_among_everyone(gallery, probe):
    identifier = Identifier(gallery)
    walk = probe("walker-a")
    assert identifier.verify(walk, "walker-a").candidates[0].chance > 0.9
    assert identifier.verify(walk, "walker-b").likeliest.startswith("unlikely to be walker-b")


def test_no_chance_is_claimed_where_it_cannot_be_told(gallery, probe):
    walk = probe("walker-a")
    results = [Identifier(gallery, "gei+nn").identify(walk)]
    results.append(Identifier(gallery).identify(replace(walk, quality=0.01)))
    for name in gallery.people()[1:]:
        gallery.remove(name)
    results.append(Identifier(gallery).identify(probe("stranger-a")))
    assert {each.chance for result in results for each in result.candidates} == {None}


def test_a_likely_walk_stays_unknown_and_nameless_in_the_log(gallery, probe):
    walk = probe("walker-a")
    result = Identifier(gallery, false_match_rate=1e-200).identify(walk)
    assert (result.decision, result.subject) == ("unknown", None)
    assert result.likeliest.startswith("probably walker-a")
    event = gallery.log.add(result.record(), walk, camera="door")
    assert event.subject is None
    assert event.record()["candidates"][0]["chance"] == result.candidates[0].chance
    assert "walker-a" not in event.details
    gallery.remove("walker-a")
    assert "walker-a" not in str(gallery.log.event(event.id).record()["candidates"])


def test_a_likely_walk_is_not_published_as_a_name(gallery, probe):
    result = Identifier(gallery, false_match_rate=1e-200).identify(probe("walker-a"))
    topics = Topics("gaitpipe", gallery.path, SimpleNamespace(cameras=[], names=[]))
    topics.follow_gallery()
    messages = topics.of_event(
        result.record() | {"camera": "door", "movement": None}, None, live=True
    )
    assert json.loads(messages["gaitpipe/events"])["subject"] is None
    assert "walker-a" not in messages["gaitpipe/cameras/door/pass"]
    assert not any(topic.endswith("/seen") for topic in topics.corrections({}))


def test_events_logged_without_chances_have_the_same_keys(gallery, probe):
    record = log_pass(gallery, probe("walker-b"), "walker-b").record()
    older = {key: value for key, value in record.items() if key not in ("evidence", "pooled")}
    older["candidates"] = [{"subject": "walker-b", "score": 4}]
    old = gallery.log.add(older, probe("walker-c"), camera="door").record()
    (new,) = (each.record() for each in log_passes(gallery.path, [probe("walker-a")], keep=False))
    assert old.keys() == new.keys()
    assert old["candidates"][0].keys() == new["candidates"][0].keys()


def test_the_network_says_when_it_refused_and_a_threshold_goes_without_it(gallery, probe):
    always_b = "gei", DummyClassifier(strategy="constant", constant=1)
    refused = Identifier(gallery, always_b).identify(probe("walker-a"))
    assert refused.code == "unconfirmed"
    assert "network refused" in refused.reason
    assert refused.network_score < refused.network_threshold
    alone = Identifier(gallery, always_b, threshold=1).identify(probe("walker-a"))
    assert (alone.subject, alone.threshold, alone.network_score) == ("walker-b", 1, None)
    too_strict = Identifier(gallery, always_b, threshold=2).identify(probe("walker-a"))
    assert too_strict.code == "below_threshold"


def test_with_a_threshold_a_claim_needs_only_its_own_score_and_a_tie_names_nobody(gallery, probe):
    level = Identifier(gallery, lambda walk: [1.0], threshold=-1)
    assert level.identify(probe("walker-a")).code == "too_close"
    assert level.verify(probe("walker-a"), "walker-c").subject == "walker-c"


@pytest.mark.parametrize(
    "options", [{"threshold": float("nan")}, {"threshold": 1, "closed_set": True}]
)
@pytest.mark.usefixtures("nothing_is_read")
def test_a_threshold_that_cannot_decide_is_refused_at_once(walks, options):
    with pytest.raises(GaitpipeError, match="threshold"):
        gaitpipe.identify(walks / "probes", walks / "people", **options)


def test_the_table_gives_chances_and_each_reason_once(cli, walks, enrolled):
    run = cli("identify", walks / "probes", "--gallery", enrolled, "--false-match-rate", 1e-200)
    table, notes = run.out.split("\n\n")
    assert re.search(r"unknown +probably walker-c \(99 in 100, if enrolled\) +near_miss", table)
    assert table.count("near_miss") == 5
    assert notes.count("a near miss") == 1
    assert len(notes.splitlines()) == 2
    for note in notes.splitlines():
        assert "enroll CLIP --name NAME" in note
        assert "already have" in note


def test_the_table_shows_the_networks_check_and_the_way_round_it(cli, walks, enrolled):
    run = cli("identify", walks / "probes", "--gallery", enrolled, "--method", "gei+nn")
    assert re.search(r"unconfirmed .* refused: -?\d\.\d\d, needs \d\.\d\d", run.out)
    assert "--threshold" in run.out.splitlines()[-1]


def test_a_closed_set_tells_a_guess_from_a_likeness_and_draws_no_line(cli, walks, enrolled):
    run = cli(
        "identify", walks / "probes", "--gallery", enrolled, "--closed-set", "--report", "page.html"
    )
    _, stranger, known, *_ = run.out.splitlines()
    assert "99 in 100" in known
    assert re.search(r"match +p\w+ walker-. \(\d in 10, if enrolled\)", stranger)
    page = Page(Path("page.html"))
    assert "upright line" not in page.text
    assert "always named" in page.text
    assert "99 in 100, if enrolled" in page.text
    assert "Evidence gait" in page.text


def test_every_pooled_clip_is_shown(cli, walks, enrolled):
    clips = walks / "people/walker-a", walks / "probes/walker-a"
    shutil.copytree(clips[1], "copy")
    arguments = ("identify", *clips, "copy", "--gallery", enrolled, "--same-person")
    _, *rows = cli(*arguments, "--report", "page.html").out.splitlines()
    assert [row.split()[2] for row in rows] == ["match", "pooled", "pooled", "left"]
    assert len(Page(Path("page.html")).pictures(alt="Gait energy image")) == 4
    (record,) = cli(*arguments, "--json").records
    stems = [Path(each["source"]).stem for each in record["pooled"]]
    assert stems == ["1", "2", "walker-a", "walker-a"]


@pytest.mark.parametrize("command", [("identify",), ("verify", "--name", "walker-a")])
def test_the_walks_of_several_people_are_not_pooled_under_one_name(cli, walks, enrolled, command):
    run = cli(*command, walks / "probes", "--gallery", enrolled, "--same-person", "--json")
    (record,) = run.records
    assert (record["subject"], record["code"]) == (None, "many_people")
    assert record["candidates"][0]["chance"] is None


@needs_pgmpy
def test_the_report_explains_the_fraction_in_a_vote(cli, walks, enrolled):
    options = ("--gallery", enrolled, "--method", "ellipses+bayes", "--report", "page.html")
    cli("identify", walks / "probes/walker-a", *options)
    assert "seven votes score between 7 and 8" in Page(Path("page.html")).text
