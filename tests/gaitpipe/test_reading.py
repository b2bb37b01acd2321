import pytest
from PIL import Image

from gaitpipe.batch.reading import read_clip
from gaitpipe.walkfile import save_walk
from tests.gaitpipe.fakes import FakePipeline, assert_same_walk, made_up_walk


@pytest.fixture
def exported(tmp_path):
    folder = tmp_path / "walk-1"
    save_walk(made_up_walk(), folder / "walk.npz")
    for number, silhouette in enumerate(made_up_walk().silhouettes):
        Image.fromarray(silhouette).save(folder / f"{number:03}.png")
    return folder


@pytest.mark.parametrize("name", ["", "walk.npz"])
def test_a_stored_walk_comes_back_under_the_path_given(exported, name):
    outcome = read_clip(exported / name, FakePipeline())
    (walk,) = outcome.walks
    assert_same_walk(walk, made_up_walk())
    assert (outcome.source, walk.source) == (str(exported / name), "clip-0.mp4")


@pytest.mark.parametrize(
    "edit",
    [
        lambda folder: (folder / "011.png").unlink(),
        lambda folder: Image.new("L", (64, 64)).save(folder / "005.png"),
        lambda folder: (folder / "005.png").write_bytes(b"junk"),
        lambda folder: (folder / "walk.npz").write_bytes(b"junk"),
    ],
)
def test_an_edited_export_is_an_ordinary_folder(exported, edit):
    edit(exported)
    assert read_clip(exported, FakePipeline()).reason == "a folder"


@pytest.mark.parametrize(
    ("name", "cause"), [("junk.NPZ", "not a walk file"), ("no.npz", "does not exist")]
)
def test_a_bad_walk_file_is_unreadable(tmp_path, name, cause):
    (tmp_path / "junk.NPZ").write_bytes(b"junk")
    outcome = read_clip(tmp_path / name, FakePipeline())
    assert outcome.unreadable
    assert cause in outcome.reason
