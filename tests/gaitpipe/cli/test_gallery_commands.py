import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitpipe.batch import Runner
from gaitpipe.gallery import Gallery, Retention
from gaitpipe.pipeline import Outcome, Pipeline
from gaitpipe.simulator import Camera, Scene
from gaitpipe.usecases.enroll import enroll
from gaitpipe.walkfile import load_walk, save_walk
from tests.filming import Film, walker
from tests.gaitpipe.fakes import assert_same_walk, log_pass, made_up_walk
from tests.gaitpipe.passes import JPEG

GALLERY = ("--gallery", "people.db")


@pytest.fixture
def own_gallery(quick, enrolled):
    shutil.copyfile(enrolled, "people.db")


def walks_of_each(cli):
    people = cli("gallery", "list", *GALLERY, "--json").records
    return {person["name"]: person["walks"] for person in people}


def test_enrolling_again_adds_nothing(cli, walks):
    first, second = (cli("enroll", walks / "people", *GALLERY, "--json") for _ in range(2))
    assert (first.status, second.status) == (0, 0)
    assert [(each["added"], each["already_there"]) for each in first.records] == [(1, 0)] * 10
    assert [(each["added"], each["already_there"]) for each in second.records] == [(0, 1)] * 10
    assert "Warning" not in first.err
    assert walks_of_each(cli) == {f"walker-{letter}": 2 for letter in "abcde"}


def test_a_clip_without_a_name_is_refused_and_the_rest_enrolled(cli, walks):
    run = cli("enroll", walks / "probes", *GALLERY, "--name-from", "walker-([ab])", "--json")
    assert run.status == 1
    assert [each["name"] for each in run.records] == [None, "a", "b", None, None, None]
    assert walks_of_each(cli) == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    ("options", "status"), [(("--name", "a"), 1), ((), 2), (("--name", ""), 2)]
)
def test_no_gallery_is_left_when_nothing_is_enrolled(cli, options, status):
    Path("empty.mp4").touch()
    assert cli("enroll", "empty.mp4", "--gallery", "new/people.db", *options).status == status
    assert not Path("new").exists()


def test_two_walkers_at_once_are_refused_and_leave_no_gallery(cli, walks, monkeypatch):
    both = tuple(load_walk(walks / f"probes/walker-{letter}/walk-1.npz") for letter in "ab")
    both = tuple(replace(walk, digest=both[0].digest) for walk in both)
    monkeypatch.setattr(Pipeline, "run", lambda *_: Outcome("two.mp4", both))
    run = cli("enroll", "two.mp4", *GALLERY, "--name", "a", "--json")
    assert (run.status, run.records[0]["added"]) == (1, 0)
    assert run.records[0]["reason"]
    assert not Path("people.db").exists()


@pytest.fixture
def two_at_once(quick, walks):
    """What `process` stores of a clip in which two people walk at once, one behind the other."""
    walk = load_walk(walks / "probes/walker-a/walk-1.npz")
    save_walk(walk, Path("out/al/hall/walk-1.npz"))
    behind = replace(walk, boxes=walk.boxes + np.array([100, 0, 0, 0]))
    save_walk(behind, Path("out/al/hall/walk-2.npz"))


@pytest.mark.usefixtures("two_at_once")
def test_two_walkers_at_once_are_refused_from_walk_files_too(cli, walks):
    shutil.copytree(walks / "people/walker-a/1", "out/al/street")
    shutil.copytree(walks / "people/walker-a/1", "out/al/street copy")
    run = cli("enroll", "out", *GALLERY, "--json")
    assert run.status == 1
    refused = ["two people" in str(each["reason"]) for each in run.records]
    assert refused == [True, True, False, False]
    assert walks_of_each(cli) == {"al": 1}


@pytest.mark.usefixtures("two_at_once")
def test_two_walkers_at_once_can_each_be_enrolled_by_name(cli):
    assert cli("enroll", "out", *GALLERY, "--name-from", r"walk-\d").status == 0
    assert walks_of_each(cli) == {"walk-1": 1, "walk-2": 1}


def test_a_passer_by_is_not_enrolled_in_place_of_someone_who_gave_no_walk(cli):
    too_near = walker(1, [(1.3, 4.6), (-1.3, 4.6)])
    passing = walker(2, [(-7.0, -3.0), (-2.6, -3.0)])
    Path("clips/al").mkdir(parents=True)
    Film.of(Path("clips/al/hall.mp4"), Scene([too_near, passing], Camera(coverage=6)), fps=15)
    assert len(cli("process", "clips", "--out", "out", "--json").records) == 1
    for source in ("clips", "out"):
        (record,) = cli("enroll", source, *GALLERY, "--json").records
        assert "two people" in record["reason"]
    assert cli("enroll", "out/al/hall/walk-1.npz", *GALLERY, "--name", "bo").status == 0
    assert walks_of_each(cli) == {"bo": 1}


@pytest.mark.parametrize("command", ["process", "export"])
@pytest.mark.parametrize("source", ["people", "people/zoe"])
def test_an_output_folder_among_the_people_is_not_one_of_them(cli, walks, command, source):
    shutil.copytree(walks / "people/walker-a", "people/zoe")
    Path("people/out").mkdir()
    assert cli(command, source, "--out", "people/out").status == 0
    cli("enroll", "people", *GALLERY)
    assert walks_of_each(cli) == {"zoe": 2}


def test_an_output_folder_may_be_named_after_its_person(cli, walks):
    assert cli("process", walks / "people/walker-a", "--out", "people/zoe").status == 0
    assert cli("enroll", "people", *GALLERY).status == 0
    assert walks_of_each(cli) == {"zoe": 2}


def test_several_peoples_clips_of_one_name_are_not_a_person(cli, walks):
    run = cli("enroll", *(walks / "people").glob("walker-*"), *GALLERY)
    assert run.status == 2
    assert "is named after a clip" in " ".join(run.err.split())


@pytest.mark.parametrize("gallery", ["notes.txt", "notes.txt/people.db", "."])
@pytest.mark.usefixtures("nothing_is_read")
def test_a_bad_gallery_is_found_before_any_clip_is_read(cli, walks, gallery):
    Path("notes.txt").write_text("mine")
    assert cli("enroll", walks / "people", "--gallery", gallery).status == 2
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.usefixtures("own_gallery")
def test_a_look_alike_gets_a_warning_that_says_how_to_undo_it(cli, walks):
    run = cli("enroll", walks / "probes/walker-a", *GALLERY, "--name", "newcomer")
    assert run.status == 0
    assert "enrolled as newcomer, looks like walker-a" in run.err
    assert "remove walk 11" in run.err
    assert "gallery remove --walk" in run.err
    assert cli("gallery", "remove", "--walk", 11, *GALLERY).status == 0
    assert "newcomer" not in walks_of_each(cli)


@pytest.mark.usefixtures("own_gallery")
def test_a_walk_enrolled_as_somebody_else_costs_that_clip_only(cli, walks):
    inputs = (walks / "people/walker-a/1", walks / "probes/stranger-a")
    run = cli("enroll", *inputs, *GALLERY, "--name", "new")
    assert run.status == 1
    assert "already enrolled as 'walker-a'" in run.out
    assert walks_of_each(cli)["new"] == 1


@pytest.mark.usefixtures("own_gallery")
def test_rename_and_remove(cli):
    assert cli("gallery", "rename", "walker-a", "z", *GALLERY).status == 0
    assert cli("gallery", "remove", "walker-b", *GALLERY).status == 0
    first, *_ = cli("gallery", "list", "--walks", *GALLERY, "--json").records
    assert cli("gallery", "remove", "walker-c", "--walk", first["id"], *GALLERY).status == 0
    assert walks_of_each(cli) == {"walker-c": 1, "walker-d": 2, "walker-e": 2, "z": 2}


@pytest.mark.usefixtures("own_gallery")
@pytest.mark.parametrize(
    "command", [lambda walk: ("remove", "--walk", walk), lambda walk: ("move", walk, "z")]
)
def test_it_is_said_when_a_person_goes_with_their_last_walk(cli, command):
    notes = [cli("gallery", *command(walk), *GALLERY).err for walk in (1, 2)]
    assert ["their last, so walker-a" in each for each in notes] == [False, True]


@pytest.mark.parametrize(
    "arguments",
    [
        ("remove",),
        ("remove", "nobody"),
        ("remove", "--walk", 99),
        ("remove", "walker-b", "--walk", 1),
        ("rename", "walker-a", "walker-b"),
    ],
)
@pytest.mark.usefixtures("own_gallery")
def test_a_mistaken_change_changes_nothing(cli, arguments):
    before = Path("people.db").read_bytes()
    assert cli("gallery", *arguments, *GALLERY).status == 2
    assert Path("people.db").read_bytes() == before


def test_check_reports_on_everybody(cli, enrolled):
    run = cli("gallery", "check", "--gallery", enrolled, "--json")
    assert [(each["name"], each["recognised"]) for each in run.records] == [
        (f"walker-{x}", 2) for x in "abcde"
    ]
    assert cli("gallery", "check", "--gallery", enrolled).out.count("2 of 2") == 5


def test_names_stay_text(cli, walks):
    name, shown = "[bold]\x1b[2J\n=1+1\u202e步", r"[bold]\x1b[2J\n=1+1\u202e步"
    for run in (
        cli("enroll", walks / "people/walker-a", *GALLERY, "--name", name),
        cli("gallery", "list", *GALLERY),
        cli("identify", walks / "probes/walker-a", *GALLERY),
    ):
        assert shown in run.out
        assert "\x1b" not in run.out + run.err
    assert walks_of_each(cli) == {name: 2}
    assert shown in cli("gallery", "remove", name, *GALLERY).err


def test_the_log_is_printed_by_day_with_todays_names(cli, own_gallery):
    with Gallery.open("people.db") as gallery:
        log_pass(gallery, made_up_walk(1), None)
        dated = log_pass(gallery, made_up_walk(2, recorded="2026-03-14T12:00:00+00:00"), "walker-a")
    cli("gallery", "rename", "walker-a", "=Alma", *GALLERY)
    assert [each["subject"] for each in cli("log", *GALLERY, "--json").records] == ["=Alma", None]
    _, row = cli("log", *GALLERY, "--day", dated.time.date(), "--csv").out.splitlines()
    assert ",'=Alma," in row
    assert "unknown (ambiguous)  undated" in cli("log", *GALLERY, "--day", "today").out
    assert "no events" in cli("log", *GALLERY, "--day", "yesterday").err
    assert cli("log", *GALLERY, "--day", "14/3").status == 2


def test_the_log_writes_kept_walks_as_files_that_commands_take(cli, own_gallery, walks):
    walk = load_walk(walks / "probes/walker-a/walk-1.npz")
    with Gallery.open("people.db") as gallery:
        log_pass(gallery, walk, "walker-a", retention=Retention(keep_days=7), picture=JPEG)
        log_pass(gallery, walk, None)
        for _ in range(12):
            log_pass(gallery, walk, None, retention=Retention(0, 7), picture=JPEG)
    for _ in range(2):
        named, unkept, *unlogged = cli("log", *GALLERY, "--walks", "out", "--json").records
    assert (unkept["file"], len(unlogged)) == (None, 12)
    assert Path(named["file"]).parent.parts[-2:] == ("named", "walker-a")
    assert Path(named["file"]).with_suffix(".jpg").read_bytes() == JPEG
    assert_same_walk(load_walk(named["file"]), walk)
    answers = cli("identify", "out", *GALLERY, "--json").records
    assert [each["subject"] for each in answers] == ["walker-a"] * 13


def test_a_backup_is_a_gallery_and_replaces_nothing_of_the_users(cli, own_gallery):
    assert [cli("gallery", "backup", "copies/1.db", *GALLERY).status for _ in range(2)] == [0, 0]
    of_copy = cli("gallery", "list", "--gallery", "copies/1.db")
    assert of_copy.out == cli("gallery", "list", *GALLERY).out
    assert "already exists" in cli("gallery", "backup", "people.db", *GALLERY).err


def test_a_torn_copy_is_neither_listed_as_whole_nor_backed_up(cli, own_gallery):
    size = Path("people.db").stat().st_size
    with Path("people.db").open("r+b") as file:
        file.seek(size // 2)
        file.write(bytes(3 * 4096))
    for command in (["list"], ["backup", "copy.db"]):
        run = cli("gallery", *command, *GALLERY)
        assert run.status == 2
        assert "people.db is damaged" in run.err
    assert not Path("copy.db").exists()


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (("rename", "walker-a", "Alma"), ["Alma"]),
        (("merge", "walker-a", "walker-b"), ["walker-b"]),
        (("remove", "walker-a"), []),
    ],
)
def test_an_enrolment_follows_what_happens_to_its_person_meanwhile(
    cli, own_gallery, walks, change, names
):
    def meanwhile(outcomes, *_):
        cli("gallery", *change, *GALLERY)
        return outcomes

    work = enroll(
        walks / "probes/walker-a", "people.db", Runner(progress=meanwhile), name="Walker-A"
    )
    done = next(work)
    work.close()
    assert [done.name] * done.added == names
    assert "walker-a" not in cli("gallery", "list", *GALLERY).out.lower()
