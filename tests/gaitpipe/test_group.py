import re
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from gaitpipe.gallery import Gallery
from gaitpipe.grouping import group_walks
from gaitpipe.walkfile import load_walk, save_walk
from tests.filming import rendered_walk
from tests.gaitpipe.fakes import ROOT
from tests.gaitpipe.pages import Page


def whose(source):
    return re.findall(r"(?:walker|stranger)-[a-e]", source)[-1]


def test_renaming_the_groups_and_enrolling_them_is_the_whole_enrolment(cli, walks):
    videos = [ROOT / f"sample_videos/probes/{name}.mp4" for name in ("walker-a", "stranger-a")]
    run = cli("group", *videos, walks / "people", "--out", "sorted", "--scenes", "--json")
    people = defaultdict(set)
    for record in run.records:
        people[record["group"]].add(whose(record["source"]))
    assert run.status == 0
    assert "stranger-a" in people.pop(None)
    assert sorted(people.values(), key=min) == [{f"walker-{letter}"} for letter in "abcde"]

    page = Page(Path("sorted/index.html"))
    assert all(Path("sorted", picture["src"]).is_file() for picture in page.all("img"))
    assert len(page.all("img", alt="One gait cycle")) == len(run.records) < len(page.all("img"))
    for folder, (name,) in people.items():
        assert folder in page.text
        Path("sorted", folder).rename(Path("sorted", name))
    assert cli("enroll", "sorted", "--gallery", "people.db").status == 0
    with Gallery.open("people.db") as gallery:
        assert gallery.people() == [f"walker-{letter}" for letter in "abcde"]


def test_another_run_neither_loses_walks_nor_mixes_people(cli, walks):
    def folders():
        files = Path("sorted").glob("group-*/*.npz")
        return sorted((file.parent.name, whose(load_walk(file).source)) for file in files)

    for person in "aab":
        assert cli("group", walks / f"people/walker-{person}", "--out", "sorted").status == 0
    assert folders() == [("group-01", "walker-a")] * 2 + [("group-02", "walker-b")] * 2


def test_a_copy_of_a_walk_makes_no_group_and_a_clip_without_walks_is_reported(cli, walks):
    for name in ("one.npz", "copy.npz"):
        shutil.copy(walks / "probes/walker-a/walk-1.npz", name)
    run = cli("group", "one.npz", "copy.npz", "missing.mp4", "--out", "sorted", "--json")
    assert (run.status, [record["group"] for record in run.records]) == (1, [None])
    assert "repeats" in run.err
    assert "does not exist" in run.err


def test_stored_walks_are_sorted_whole_whatever_the_end(cli, walks):
    run = cli(
        "group", walks / "people/walker-a", "--out", "sorted", "--end", 0.01, "--scenes", "--json"
    )
    assert [record["group"] for record in run.records] == ["group-01"] * 2


def test_a_sorted_walk_no_longer_counts_as_accompanied(cli, walks):
    for number, file in enumerate((walks / "people/walker-a").rglob("*.npz")):
        save_walk(replace(load_walk(file), accompanied=True), Path(f"in/{number}.npz"))
    run = cli("group", "in", "--out", "sorted", "--json")
    assert [load_walk(Path(record["file"])).accompanied for record in run.records] == [False, False]


def test_walks_at_one_time_in_one_clip_are_never_one_person(walks):
    one, other = map(load_walk, (walks / "people/walker-a").rglob("*.npz"))
    assert group_walks([one, other]) == [1, 1]
    assert group_walks([one, replace(other, digest=one.digest)]) == [None, None]
    assert (group_walks([]), group_walks([one])) == ([], [None])


def test_people_who_each_passed_once_are_never_put_together():
    assert group_walks([rendered_walk(who) for who in range(30)]) == [None] * 30


def test_another_run_leaves_renamed_groups_alone_and_keeps_the_page(cli, walks):
    people = [walks / f"people/walker-{letter}" for letter in "ab"]
    cli("group", *people, "--out", "sorted")
    Path("sorted/group-01").rename("sorted/first")
    run = cli("group", *people, "--out", "sorted", "--json")
    assert [record["group"] for record in run.records] == ["first"] * 2 + ["group-01"] * 2
    folders = sorted(file.parent.name for file in Path("sorted").rglob("*.npz"))
    assert folders == ["first"] * 2 + ["group-01"] * 2

    page = Path("sorted/index.html").read_bytes()
    assert cli("group", "typo", "--out", "sorted").status == 1
    assert Path("sorted/index.html").read_bytes() == page


def test_a_deleted_folder_takes_its_pictures_along_and_stays_deleted(cli, walks):
    people = [walks / f"people/walker-{letter}" for letter in "ab"]
    cli("group", *people, "--out", "sorted")
    shutil.rmtree("sorted/group-01")
    page = Page(Path("sorted/index.html"))
    shown = [Path("sorted", picture["src"]) for picture in page.all("img")]
    assert [picture.exists() for picture in shown] == [False, False, True, True]

    (remaining,) = {whose(load_walk(file).source) for file in Path("sorted").rglob("*.npz")}
    run = cli("group", *people, "--out", "sorted", "--json")
    assert [whose(record["source"]) for record in run.records] == [remaining] * 2
    assert "you deleted" in run.err
    assert len(list(Path("sorted").rglob("*.webp"))) == 2
    assert len(list(Path("sorted").rglob("*.npz"))) == 2


def test_groups_without_a_name_and_a_renamed_ungrouped_are_refused(cli, walks):
    cli("group", walks / "people/walker-a", walks / "probes/stranger-a", "--out", "sorted")
    Path("sorted/ungrouped").rename("sorted/Alma")
    run = cli("enroll", "sorted", "--gallery", "people.db", "--json")
    codes = [record["code"] for record in run.records]
    assert codes == ["no_name", "unnamed_group", "unnamed_group"]
    assert "several people" in run.records[0]["reason"]
    assert (run.status, Path("people.db").exists()) == (1, False)
