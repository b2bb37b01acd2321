from dataclasses import replace
from pathlib import Path

import pytest

from gaitpipe.pipeline import Pipeline
from tests.gaitpipe.fakes import ROOT

SAMPLES = ROOT / "sample_videos"
PROBE = SAMPLES / "probes/walker-a.mp4"
KEYS = {
    "source",
    "start",
    "end",
    "decision",
    "subject",
    "candidates",
    "threshold",
    "method",
    "reason",
}


def test_the_sample_probes_get_their_names_and_the_stranger_none(cli):
    run = cli("identify", SAMPLES / "probes", "--gallery", SAMPLES / "people", "--json")
    answers = {
        Path(each["source"]).stem: (each["decision"], each["subject"]) for each in run.records
    }
    named = {f"walker-{letter}": ("match", f"walker-{letter}") for letter in "abcde"}
    assert answers == named | {"stranger-a": ("unknown", None)}
    assert (run.status, run.err) == (0, "")
    assert not list(Path().iterdir())


def test_bad_inputs_get_records_and_the_others_are_still_done(cli, enrolled):
    Path("empty.mp4").touch()
    run = cli(
        "identify", "empty.mp4", PROBE, "missing.mp4", "--gallery", enrolled, "--json", "--top", 2
    )
    empty, good, missing = run.records
    assert run.status == 1
    assert all(record.keys() >= KEYS for record in run.records)
    assert good["start"] < good["end"]
    assert len(good["candidates"]) == 2
    assert good["candidates"][0]["score"] > good["candidates"][1]["score"]
    for record, cause in ((empty, "empty"), (missing, "does not exist")):
        assert record["decision"] == "unreadable"
        assert (record["subject"], record["candidates"]) == (None, [])
        assert cause in record["reason"]


def test_the_table_has_a_whole_line_for_each_walk(cli, walks, enrolled):
    table, _ = cli("identify", walks / "probes", "--gallery", enrolled).out.split("\n\n")
    header, *rows = table.splitlines()
    assert len(rows) == 6
    assert rows[-1].startswith(str(ROOT / "sample_videos/probes/walker-e.mp4"))
    assert rows[-1][header.index("Decision") :].split()[:2] == ["match", "walker-e"]


def test_any_number_of_jobs_gives_the_same_records(cli, walks, enrolled):
    alone, together = (
        cli("identify", walks / "probes", "--gallery", enrolled, "--jobs", n) for n in (1, 2)
    )
    assert alone == together


def test_parameters_reach_the_method(cli, walks, enrolled):
    def best(*options):
        run = cli("identify", walks / "probes/walker-a", "--gallery", enrolled, "--json", *options)
        (record,) = run.records
        assert (record["method"], record["candidates"][0]["subject"]) == ("fourier+nn", "walker-a")
        return record["candidates"][0]["score"]

    assert best("--method", "fourier+nn") != best("--method", "fourier+nn", "--param", "k=16")


def test_a_stricter_false_match_rate_raises_the_threshold(cli, walks, enrolled):
    def threshold_at(rate):
        options = ("--gallery", enrolled, "--json", "--false-match-rate", rate)
        (record,) = cli("identify", walks / "probes/walker-a", *options).records
        return record["threshold"]

    assert threshold_at(0.01) > threshold_at(0.2)


def test_verify_answers_in_its_records_and_not_in_its_status(cli, walks, enrolled):
    run = cli("verify", walks / "probes", "--gallery", enrolled, "--name", "walker-d", "--json")
    assert run.status == 0
    assert [each["subject"] for each in run.records] == [None, None, None, None, "walker-d", None]
    for record in run.records:
        assert [candidate["subject"] for candidate in record["candidates"]] == ["walker-d"]


def test_report_and_annotated_copy(cli, enrolled):
    outputs = ("--report", "new/report.html", "--annotate", "copies")
    run = cli("identify", PROBE, "--gallery", enrolled, *outputs)
    assert run.status == 0
    assert "walker-a" in Path("new/report.html").read_text(encoding="utf-8")
    assert len(list(Path("copies").glob("*.mp4"))) == 1


@pytest.mark.parametrize(
    "command",
    [
        ("identify", "--gallery", SAMPLES / "people"),
        ("enroll", "--gallery", "new.db", "--name", "a"),
        ("process", "--out", "out"),
    ],
)
def test_damage_is_reported(cli, monkeypatch, command):
    run = Pipeline.run
    monkeypatch.setattr(
        Pipeline, "run", lambda *given: replace(run(*given), damage="it is cut off")
    )
    done = cli(*command, PROBE, "--json")
    assert (done.status, done.records[0]["damage"]) == (0, "it is cut off")
    assert f"{PROBE}: it is cut off" in done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--gallery", "missing.db"), "missing.db does not exist"),
        (("--gallery", "notes.txt"), "not a gaitpipe gallery"),
        (("--gallery", SAMPLES / "probes"), "a folder of clips for each person"),
        (("--method", "gei+kcpa"), "The closest is kpca"),
        (("--method", "gei+nn", "--param", "k=1"), "has no parameter 'k'"),
        (("--param", "k"), "not KEY=VALUE"),
        (("--false-match-rate", 1), "Write 1% as 0.01"),
        (("--name", "walker-aa"), "The closest name is 'walker-a'"),
        (("--report", "notes.txt"), "gaitpipe didn't write it"),
        (("--report", "notes.txt/report.html"), "notes.txt is not a folder"),
        (("--annotate", "notes.txt"), "notes.txt is not a folder"),
        (("--background", "missing.png"), "missing.png does not exist"),
        (("--fps", 0), "must be a positive number"),
        (("--jobs", 0), "--jobs"),
    ],
)
@pytest.mark.usefixtures("nothing_is_read")
def test_mistakes_are_found_before_any_clip_is_read(cli, options, message):
    Path("notes.txt").write_text("mine")
    run = cli("verify", PROBE, "--gallery", SAMPLES / "people", "--name", "walker-a", *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
