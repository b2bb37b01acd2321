import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Entry, Gallery, Retention
from gaitpipe.gallery.schema import FORMAT_VERSION
from tests.gaitpipe.fakes import assert_same_walk, log_pass, made_up_walk

FORMATS = Path(__file__).parents[1] / "formats"


@dataclass(frozen=True)
class Boxes:
    scale: float = 1
    calls: list = field(default_factory=list, repr=False)

    def __call__(self, walk):
        self.calls.append(walk.source)
        return (walk.boxes * self.scale).astype(np.float32)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "my people #1 %41.db"
    with Gallery.create_or_open(path) as gallery:
        for seed, name in enumerate(["bo", "al", "bo"]):
            gallery.add(name, made_up_walk(seed))
    return path


@pytest.fixture
def gallery(path):
    with Gallery.open(path) as gallery:
        yield gallery


def tamper(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    return version


def test_enrolments_are_kept(gallery):
    assert gallery.people() == ["al", "bo"]
    expected = Entry(
        id=2,
        name="al",
        source="clip-1.mp4",
        digest=f"{1:064x}",
        start=0,
        end=1.1,
        quality=0.75,
        heading="sideways",
        extractor=1,
        person=gallery.person("al").id,
    )
    assert gallery.entries("al") == [expected]
    assert_same_walk(gallery.walk(2), made_up_walk(1))


def test_a_walk_is_known_by_its_content_and_span(gallery):
    assert gallery.add("al", made_up_walk(1, source="renamed.mp4", start=0.1)) is None
    assert gallery.add("al", made_up_walk(1, start=1.0)) == 4
    with pytest.raises(GaitpipeError, match="already enrolled as 'al'"):
        gallery.add("cy", made_up_walk(1))
    assert len(gallery.entries()) == 4


def test_walks_without_a_source_are_told_apart_by_their_masks():
    with Gallery.in_memory() as gallery:
        ids = [gallery.add("al", made_up_walk(seed, digest="")) for seed in (0, 1, 0)]
    assert ids == [1, 2, None]


def test_names_are_any_text_in_one_spelling():
    names = ["Jos\u00e9", "Jose\u0301", "../x", "'; DROP TABLE walks;", "007", "张伟"]
    with Gallery.in_memory() as gallery:
        for seed, name in enumerate(names):
            gallery.add(name, made_up_walk(seed, source="\udcff.mp4"))
        assert gallery.remove("Jose\u0301") == 2
        assert gallery.people() == sorted(names[2:])
        for bad in (" ", "\udcff", "\u200b", "\u3164\u00ad", "x" * 201):
            with pytest.raises(GaitpipeError, match="name"):
                gallery.add(bad, made_up_walk(9))


def test_renaming_never_merges(gallery):
    gallery.rename("bo", "cy")
    with pytest.raises(GaitpipeError, match="already has 'al'"):
        gallery.rename("cy", "al")
    assert [entry.name for entry in gallery.entries()] == ["cy", "al", "cy"]


def test_one_walk_can_be_removed_and_its_id_is_not_reused(gallery):
    assert gallery.remove_walk(3).name == "bo"
    assert gallery.add("bo", made_up_walk(2)) == 4


@pytest.mark.parametrize(
    ("method", "arguments"),
    [("remove", ["cy"]), ("rename", ["cy", "di"]), ("remove_walk", [10**30]), ("walk", [9])],
)
def test_what_is_not_there_is_explained(gallery, method, arguments):
    with pytest.raises(GaitpipeError, match=r"has no.*Check the"):
        getattr(gallery, method)(*arguments)


def test_removal_leaves_no_trace(tmp_path):
    path = tmp_path / "people.db"
    secrets = [b"Zebedee", b"secret-clip"]
    with Gallery.create_or_open(path) as gallery:
        for seed in range(45):
            if seed % 3:
                gallery.add(f"other {seed}", made_up_walk(seed))
            else:
                gallery.add("Zebedee", made_up_walk(seed, source="secret-clip.mp4"))
        theirs = [array for entry, array in gallery.samples(Boxes()) if entry.name == "Zebedee"]
        with closing(sqlite3.connect(path)) as connection:
            files = connection.execute("SELECT data FROM walk_files WHERE walk % 3 = 1").fetchall()
        secrets += [data[2400:2416] for (data,) in files]
        secrets += [array.tobytes()[:16] for array in theirs]
        secrets.append("Zebedee".encode("utf-32-le"))
        assert sum(secret in path.read_bytes() for secret in secrets) > 30

        gallery.remove("Zebedee")
        assert [secret for secret in secrets if secret in path.read_bytes()] == []
        assert list(tmp_path.iterdir()) == [path]
        assert len(gallery.samples(Boxes())) == 30


@pytest.mark.parametrize(
    ("table", "column"), [("people", "name"), ("walks", "source"), ("events", "source")]
)
def test_removal_clears_the_stale_copies_in_pages_that_stay_in_use(path, gallery, table, column):
    for seed in (5, 6):
        log_pass(gallery, made_up_walk(seed), "bo")
    # SQLite leaves such copies only now and then, as it moves rows between pages.
    tamper(
        path,
        f"PRAGMA secure_delete = OFF;"
        f"UPDATE {table} SET {column} = 'Zebedee, stale, ' || {column} || {column};"
        f"UPDATE {table} SET {column} = substr({column}, 17, (length({column}) - 16) / 2)",
    )
    assert b"Zebedee" in path.read_bytes()
    gallery.remove("al")
    assert b"Zebedee" not in path.read_bytes()


def test_samples_are_computed_once_for_each_walk_template_and_version(path, gallery, monkeypatch):
    gallery.samples(Boxes())
    gallery.add("cy", made_up_walk(3))
    template = Boxes()
    with Gallery.open(path) as later:
        samples = later.samples(template)
    assert template.calls == ["clip-3.mp4"]
    assert [entry for entry, _ in samples] == gallery.entries()
    assert np.array_equal(
        [array for _, array in samples], [Boxes()(made_up_walk(n)) for n in range(4)]
    )

    other = Boxes(scale=2)
    gallery.samples(other)
    monkeypatch.setattr("gaitpipe.gallery.samples._VERSION", "next")
    upgraded = Boxes()
    gallery.samples(upgraded)
    assert len(other.calls) == len(upgraded.calls) == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda gallery: gallery.add("cy", made_up_walk(3)),
        lambda gallery: gallery.remove("al"),
        lambda gallery: gallery.remove_walk(1),
        lambda gallery: gallery.rename("al", "cy"),
        lambda gallery: gallery.move(1, "cy"),
        lambda gallery: gallery.merge("al", "bo"),
    ],
)
def test_another_connection_sees_every_change_in_the_revision(path, gallery, change):
    with Gallery.open(path) as other:
        before = other.revision
        change(gallery)
        assert other.revision != before


def test_a_clip_is_enrolled_whole_or_not_at_all(gallery):
    before = gallery.entries(), gallery.revision
    with pytest.raises(GaitpipeError, match="already enrolled as 'al'"):
        gallery.add_all("cy", [made_up_walk(1, start=5.0), made_up_walk(1)])
    assert (gallery.entries(), gallery.revision) == before


def test_walks_can_be_moved_and_people_merged(gallery):
    assert gallery.move(1, "cy").name == "bo"
    assert [entry.id for entry in gallery.merge("al", "cy")] == [2]
    assert [entry.name for entry in gallery.entries()] == ["cy", "cy", "bo"]
    for names in (("bo", "bo"), ("bo", "typo")):
        with pytest.raises(GaitpipeError):
            gallery.merge(*names)
    assert gallery.people() == ["bo", "cy"]


def test_spellings_that_differ_in_case_or_form_are_one_person(gallery):
    for seed, name in enumerate(["Strauß", "STRAUSS", "\uff53trauss", "Strau\u200bss"], start=5):
        gallery.add(name, made_up_walk(seed))
    assert (gallery.people(), len(gallery.entries("strauss"))) == (["Strauß", "al", "bo"], 4)
    gallery.rename("AL", "Al")
    with pytest.raises(GaitpipeError, match="already has 'Al'"):
        gallery.rename("bo", "aL")


def test_a_person_is_followed_through_changes_and_never_comes_back(gallery):
    al, bo = gallery.roster()
    assert al.enrolled == date.today()
    gallery.rename(al, "cy")
    gallery.merge(al, bo)
    walk_id = gallery.add(al, made_up_walk(5, source="al/5.mp4"))
    assert gallery.walk(walk_id).source == "bo/5.mp4"
    assert (gallery.person(al.id), gallery.departed()) == (bo, {al.id: "merged"})
    gallery.remove(bo)
    gallery.add("bo", made_up_walk(6))
    with pytest.raises(GaitpipeError, match="removed"):
        gallery.add(bo, made_up_walk(7))
    assert gallery.departed() == {al.id: "erased", bo.id: "erased"}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("walker-b", "in/walker-b/d1-3.mp4", "in/*/d1-3.mp4"),
        ("Ann Lee", "ANN_LEE2/withAnnLee.mp4", "*2/with*.mp4"),
        ("Ann", "Annex/joann/ann.mp4", "Annex/joann/*.mp4"),
        ("José", "Jose\u0301/1.mp4", "*/1.mp4"),
        ("张伟", "走路的张伟.mp4", "走路的*.mp4"),
        ("person1", "person12/person1_2.mp4", "person12/*_2.mp4"),
        ("1", "1/cam-1/1.mp4", "*/cam-1/1.mp4"),
        ("walker", "walker-a/walker.mp4", "walker-a/*.mp4"),
    ],
)
def test_an_erased_name_leaves_other_peoples_paths(gallery, name, before, after):
    gallery.add(name, made_up_walk(5))
    moved = gallery.add(name, made_up_walk(6, source=before))
    gallery.move(moved, "walker-a")
    gallery.remove(name)
    assert gallery.entries("walker-a")[0].source == gallery.walk(moved).source
    assert gallery.walk(moved).source == after.replace("*", "[removed]")


def test_a_cameras_name_loses_a_persons_only_when_they_are_erased(gallery):
    log_pass(gallery, made_up_walk(5, source="/home/al/door/5.mp4"), "bo", camera="/home/al/door")
    gallery.rename("al", "Al")
    assert [(each.camera, each.source) for each in gallery.log.events()] == [
        ("/home/al/door", "/home/al/door/5.mp4")
    ]
    gallery.remove("Al")
    assert b"/home/al" not in gallery.path.read_bytes()


@pytest.mark.parametrize("change", ["time = 'noon'", "time = 1e300", "details = '{'"])
def test_a_damaged_event_is_explained(path, gallery, change):
    log_pass(gallery, made_up_walk(5), "bo")
    tamper(path, f"UPDATE events SET {change}")
    with pytest.raises(GaitpipeError, match="is damaged"):
        gallery.log.events()


def test_a_gallery_without_its_state_is_refused(path):
    tamper(path, "DELETE FROM state")
    with pytest.raises(GaitpipeError, match="is damaged"):
        Gallery.open(path)


def test_a_gallery_that_is_replaced_by_a_like_one_has_another_revision(path, gallery):
    seen = gallery.revision
    gallery.close()
    path.unlink()
    with Gallery.create_or_open(path) as other:
        for seed, name in enumerate(["cy", "di", "ed"]):
            other.add(name, made_up_walk(seed))
        assert other.revision != seen


def test_erasing_one_walk_leaves_most_of_the_file_untouched(path, gallery):
    gallery.add_all("cy", [made_up_walk(seed, frames=300) for seed in range(5, 45)])
    before = np.frombuffer(path.read_bytes(), np.uint8)
    gallery.remove_walk(5)
    after = np.frombuffer(path.read_bytes(), np.uint8)
    share_changed = (after[: len(before)] != before).mean()
    assert share_changed < 0.05


def test_only_the_latest_edition_of_a_users_template_is_kept(path, gallery):
    @dataclass(frozen=True, repr=False)
    class Plugin(Boxes):
        edition: str = ""

        def __repr__(self):
            return self.edition

    for edition in ("Mine() #1", "Other() #1", "Mine() #2"):
        gallery.samples(Plugin(edition=edition))
    assert b"Mine() #1" not in path.read_bytes()
    assert b"Other() #1" in path.read_bytes()


def test_storing_samples_drops_those_of_other_releases(path, gallery):
    gallery.samples(Boxes(scale=2))
    tamper(path, "UPDATE samples SET template = 'a key of an older release', version = '0.1'")
    gallery.samples(Boxes(scale=3))
    assert b"a key of an older release" not in path.read_bytes()

    gallery.samples(Boxes())
    of_this_release = Boxes(scale=3)
    gallery.samples(of_this_release)
    assert of_this_release.calls == []


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_still_opens(tmp_path, version):
    fixture = FORMATS / f"gallery-{version}.db"
    with (
        Gallery.open(shutil.copy(fixture, tmp_path)) as gallery,
        Gallery.open(gallery.path) as other,
    ):
        assert gallery.people() == ["José", "张伟"]
        logged = ["José"] if version >= 3 else []  # The log came with format 3.
        assert [event.subject for event in gallery.log.events()] == logged
        assert len(gallery.log.days()) == len(gallery.log.last_seen()) == len(logged)
        assert gallery.log.kept() == []
        assert [array.shape for _, array in gallery.samples(Boxes())] == [(12, 4)] * 2
        before = gallery.entries()
        identity = gallery.identity
        gallery.backup(tmp_path / "backup.db")
        assert format_of(gallery.path) == version
        assert gallery.add("José", made_up_walk(2, refined=False), camera="door") == 3
        first, second, new = other.entries()
        assert [first, second] == before
        assert other.identity == identity
        assert (new.camera, new.refined) == ("door", False)
    with Gallery.open(tmp_path / fixture.name) as gallery:
        gallery.check_integrity()
        for entry in before:
            assert_same_walk(gallery.walk(entry.id), made_up_walk(entry.id - 1))


def test_a_new_gallery_has_the_very_schema_of_the_released_format(path):
    def schema(file):
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
            return set(connection.execute("SELECT sql FROM sqlite_master"))

    assert schema(path) == schema(FORMATS / f"gallery-{FORMAT_VERSION}.db")


def test_a_released_gallery_keeps_its_odd_names_cameras_and_numbers(tmp_path):
    path = shutil.copy(FORMATS / "gallery-2.db", tmp_path)
    tamper(
        path,
        "UPDATE walks SET name = iif(id = 1, 'Walker', 'walker');"
        "REPLACE INTO origins VALUES (2, 'door', 1);"
        "UPDATE sqlite_sequence SET seq = 40",
    )
    with Gallery.open(path) as gallery:
        assert gallery.add("walker", made_up_walk(2)) == 41
        entries = [(each.name, each.camera, each.refined) for each in gallery.entries()]
        assert entries[1:] == [("walker", "door", True), ("walker", "", None)]
        with pytest.raises(GaitpipeError, match="has both 'Walker' and 'walker'"):
            gallery.remove("WALKER")
        for name in gallery.people():
            log_pass(gallery, made_up_walk(5), name, retention=Retention(keep_days=7))
        gallery.remove("Walker")
        assert [event.subject for event in gallery.log.kept()] == gallery.people() == ["walker"]
