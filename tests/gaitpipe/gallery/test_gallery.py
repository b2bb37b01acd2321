import os
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Entry, Gallery, cache, database
from tests.gaitpipe.fakes import assert_same_walk, made_up_walk, python
from tests.gaitpipe.platforms import posix_only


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


def test_enrolments_are_kept(gallery):
    assert gallery.people() == ["al", "bo"]
    assert gallery.entries("al") == [Entry(2, "al", "clip-1.mp4", f"{1:064x}", 0, 1.1, 0.75, "sideways", 1)]
    assert_same_walk(gallery.walk(2), made_up_walk(1))


def test_a_walk_is_known_by_its_content_and_span(gallery):
    assert gallery.add("al", made_up_walk(1, source="renamed.mp4", start=0.1)) is None
    assert gallery.add("al", made_up_walk(1, start=1.0)) == 4
    with pytest.raises(GaitpipeError, match="already enrolled as 'al'"):
        gallery.add("cy", made_up_walk(1))
    assert len(gallery.entries()) == 4


def test_walks_without_a_source_are_told_apart_by_their_masks():
    with Gallery.in_memory() as gallery:
        assert [gallery.add("al", made_up_walk(seed, digest="")) for seed in (0, 1, 0)] == [1, 2, None]


def test_names_are_any_text_in_one_spelling():
    names = ["Jos\u00e9", "Jose\u0301", "../x", "'; DROP TABLE walks;", "007", "张伟"]
    with Gallery.in_memory() as gallery:
        for seed, name in enumerate(names):
            gallery.add(name, made_up_walk(seed, source="\udcff.mp4"))
        assert gallery.remove("Jose\u0301") == 2
        assert gallery.people() == sorted(names[2:])
        for bad in (" ", "\udcff"):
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
        gallery.store_camera("door", {"samples": np.array(theirs), "names": np.array(["Zebedee"])})
        with closing(sqlite3.connect(path)) as connection:
            files = connection.execute("SELECT data FROM walk_files WHERE walk % 3 = 1").fetchall()
        secrets += [data[2400:2416] for (data,) in files] + [array.tobytes()[:16] for array in theirs]
        secrets.append("Zebedee".encode("utf-32-le"))
        assert sum(secret in path.read_bytes() for secret in secrets) > 30

        gallery.remove("Zebedee")
        assert [secret for secret in secrets if secret in path.read_bytes()] == []
        assert list(tmp_path.iterdir()) == [path]
        assert len(gallery.samples(Boxes())) == 30


def test_samples_are_computed_once_for_each_walk_template_and_version(path, gallery, monkeypatch):
    gallery.samples(Boxes())
    gallery.add("cy", made_up_walk(3))
    with Gallery.open(path) as later:
        samples = later.samples(template := Boxes())
    assert template.calls == ["clip-3.mp4"]
    assert [entry for entry, _ in samples] == gallery.entries()
    assert np.array_equal([array for _, array in samples], [Boxes()(made_up_walk(n)) for n in range(4)])

    gallery.samples(other := Boxes(scale=2))
    monkeypatch.setattr(cache, "_version", lambda: "next")
    gallery.samples(upgraded := Boxes())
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
        assert other.revision > before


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


def test_a_camera_is_kept_until_it_is_forgotten_or_somebody_is_erased(gallery):
    for name in ("door", "hall"):
        gallery.store_camera(name, {"mean": np.arange(3.0)})
    gallery.forget_camera("hall")
    gallery.remove_walk(1)
    assert (gallery.cameras(), gallery.camera("door")["mean"].tolist()) == (["door"], [0, 1, 2])
    gallery.remove_walk(3)
    assert gallery.camera("door") is None


def test_objects_are_never_stored(gallery):
    with pytest.raises(TypeError, match="numbers or text"):
        gallery.store_camera("door", {"value": np.array({})})


def test_a_damaged_cache_is_rebuilt(path, gallery):
    expected = gallery.samples(Boxes())
    gallery.store_camera("door", {"mean": np.zeros(1)})
    tamper(path, "UPDATE samples SET data = x'00'; UPDATE cameras SET layout = '|O 1'")
    assert np.array_equal(gallery.samples(Boxes())[0][1], expected[0][1])
    assert gallery.camera("door") is None


@pytest.mark.skipif(
    sys.platform != "linux", reason="needs SQLITE_TMPDIR, and folders that note their changes"
)
def test_erasing_puts_nothing_in_the_temporary_folder(path, tmp_path):
    with Gallery.open(path) as gallery:
        for seed in range(10, 16):
            gallery.add("cy", made_up_walk(seed, frames=6000))
    (temporary := tmp_path / "temporary").mkdir()
    os.utime(temporary, ns=(0, 0))
    script = (
        "import os, sys; os.environ['SQLITE_TMPDIR'] = sys.argv[2]; "
        "import gaitpipe; gaitpipe.Gallery.open(sys.argv[1]).remove('al')"
    )
    assert python("-c", script, path, temporary).wait() == 0
    assert temporary.stat().st_mtime_ns == 0


@pytest.mark.parametrize(
    ("given", "uri"),
    [(r"\\server\share\a b.db", "file:////server/share/a%20b.db"), (r"C:\a.db", "file:///C:/a.db")],
)
def test_windows_paths_give_addresses_without_a_host(given, uri):
    assert database.sqlite_uri(PureWindowsPath(given)) == uri


def test_a_read_only_gallery_identifies_but_does_not_change(path):
    # Permissions don't bind root, but SQLite treats a file with this write version as read-only.
    data = bytearray(path.read_bytes())
    data[18] = 3
    path.write_bytes(data)
    path.chmod(0o400)
    with Gallery.open(path) as gallery:
        assert len(gallery.samples(Boxes())) == 3
        with pytest.raises(GaitpipeError, match="read-only"):
            gallery.remove("al")
    assert path.read_bytes() == data


def test_a_busy_gallery_identifies_and_explains_why_it_cannot_change(path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    with Gallery.open(path) as gallery, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert len(gallery.samples(Boxes())) == 3
        with pytest.raises(GaitpipeError, match="in use"):
            gallery.add("cy", made_up_walk(3))


def test_adding_takes_no_more_steps_in_a_large_gallery():
    def steps(gallery, seed):
        counted = []
        gallery._database._connection.set_progress_handler(lambda: counted.append(1), 1)
        gallery.add("al", made_up_walk(seed))
        return len(counted)

    with Gallery.in_memory() as gallery:
        counts = [steps(gallery, seed) for seed in range(150)]
    assert counts[-1] <= counts[2]


def test_a_missing_gallery_is_not_created(tmp_path):
    with pytest.raises(GaitpipeError, match="does not exist"):
        Gallery.open(tmp_path / "typo.db")
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_gallery_is_for_its_owner_only(path, tmp_path):
    (tmp_path / "touched.db").touch(0o644)
    Gallery.create_or_open(tmp_path / "touched.db").close()
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize("opener", [Gallery.open, Gallery.create_or_open])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("Notes.\n" * 100), "not a gaitpipe gallery"),
        (lambda path: path.write_text("x"), "not a gaitpipe gallery"),
        (lambda path: tamper(path, "PRAGMA application_id = 0; PRAGMA journal_mode = WAL"), "not a gaitpipe"),
        (lambda path: tamper(path, "PRAGMA user_version = 99"), "newer gaitpipe"),
        (lambda path: tamper(path, "CREATE TRIGGER t AFTER DELETE ON walks BEGIN SELECT 1; END"), "damaged"),
        (lambda path: tamper(path, "DELETE FROM state"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
    ],
)
def test_other_files_are_refused_untouched(path, opener, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(GaitpipeError, match=cause):
        opener(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "script",
    ["UPDATE walks SET quality = 'high'", "UPDATE walk_files SET data = 5", "DELETE FROM walk_files"],
)
def test_contents_are_validated(path, gallery, script):
    tamper(path, script)
    with pytest.raises(GaitpipeError, match="damaged"):
        gallery.samples(Boxes())


@pytest.mark.parametrize("version", range(1, database.FORMAT_VERSION + 1))
def test_every_format_version_still_opens(tmp_path, version):
    fixture = Path(__file__).parents[1] / f"formats/gallery-{version}.db"
    with Gallery.open(shutil.copy(fixture, tmp_path)) as gallery:
        assert gallery.people() == ["José", "张伟"]
        assert [array.shape for _, array in gallery.samples(Boxes())] == [(12, 4)] * 2
        before = gallery.entries()
        assert (gallery.cameras(), gallery._database.version) == ([], version)
        assert gallery.add("José", made_up_walk(2, refined=False), camera="door") == 3
    with Gallery.open(tmp_path / fixture.name) as gallery:
        *kept, new = gallery.entries()
        assert (kept, new.camera, new.refined) == (before, "door", False)
