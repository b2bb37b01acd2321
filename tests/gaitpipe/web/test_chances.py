"""How sure the app says that it is."""

from gaitpipe.identification import Identifier
from gaitpipe.usecases.watch import Watching
from tests.gaitpipe.passes import log_passes
from tests.gaitpipe.web.serving import walks_of

GUESS = "Probably walker-a (99 in 100, if enrolled)."


def test_identify_shows_a_chance_but_no_name_and_forgets_the_erased(start_app, probe):
    app = start_app(watching=Watching(false_match_rate=1e-200))
    job = app.run("identify", {"1.npz": probe("walker-a")})
    (answer,) = (walk["answer"] for walk in walks_of(job))
    assert (answer["subject"], answer["evidence"]) == (None, ["gait"])
    assert answer["candidates"][0]["chance"] > 0.9
    assert GUESS in app.get(f"jobs/{job['id']}").text
    app.do("people/erase", names=["walker-a"])
    assert "Probably walker-a" not in app.get(f"jobs/{job['id']}").text


def test_the_log_and_the_review_show_a_chance_and_forget_the_erased(app, gallery, probe, tmp_path):
    unknown = {"decision": "unknown", "subject": None, "reason": "a near miss", "code": "near_miss"}
    log_passes(gallery, [probe("walker-a")], **unknown)
    (event,) = app.get("api/live").json()["events"]
    assert event["chance"] > 0.9
    assert "walker-a" not in str(event)
    assert all(GUESS in app.get(page).text for page in ("live", "review"))
    app.do("people/erase", names=["walker-a"])
    assert not any("walker-a" in app.get(page).text for page in ("live", "review", "api/live"))


def test_a_job_identifies_each_walk_once(app, probe, monkeypatch):
    asked = []
    answer = Identifier.answer

    def counted(*given, **options):
        asked.append(1)
        return answer(*given, **options)

    monkeypatch.setattr(Identifier, "answer", counted)
    app.run("identify", {"1.npz": probe("walker-a"), "2.npz": probe("walker-b")})
    assert len(asked) == 2


def test_a_stranger_under_an_enrolled_name_is_pointed_out(app, probe):
    files = {"1.npz": probe("stranger-a"), "2.npz": probe("walker-a")}
    job = app.run("enrol", files, name="walker-a")
    assert [walk["is_unlike"] for walk in walks_of(job)] == [True, False]
    assert app.get(f"jobs/{job['id']}").text.count("unlike all that they had") == 1


def test_so_is_one_who_is_given_that_name_by_hand(app, probe):
    job = app.run("sort", {"1.npz": probe("stranger-a")})
    app.do("found/enrol", walks=[walk["id"] for walk in walks_of(job)], name="walker-a")
    assert "unlike all that they had" in app.get(f"jobs/{job['id']}").text


def test_a_walk_that_only_fell_short_of_a_name_is_not_called_unlike(start_app, probe):
    app = start_app(watching=Watching(false_match_rate=1e-200))
    job = app.run("identify", {"1.npz": probe("walker-a")})
    (found,) = app.do("found/enrol", walks=[walk["id"] for walk in walks_of(job)], name="walker-a")
    assert (found["enrolled_as"], found["is_unlike"]) == ("walker-a", False)
