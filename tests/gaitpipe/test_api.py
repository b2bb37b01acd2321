from pathlib import Path

import pytest

import gaitpipe
from tests.gaitpipe.fakes import ROOT

pytestmark = pytest.mark.usefixtures("quick")


def test_no_submodule_hides_a_public_name():
    submodules = {path.stem for path in (ROOT / "gaitpipe").iterdir()}
    assert not submodules & set(gaitpipe.__all__)
    assert all(getattr(gaitpipe, name).__name__ == name for name in gaitpipe.__all__)
    assert set(gaitpipe.__all__) <= set(dir(gaitpipe))
    assert not hasattr(gaitpipe, "anything_else")


def test_a_gallery_may_be_open_a_file_or_a_folder(walks, enrolled):
    probe = str(walks / "probes/walker-c")
    with gaitpipe.Gallery.in_memory() as gallery:
        assert sum(done.added for done in gaitpipe.enroll(walks / "people", gallery)) == 10
        answers = [
            gaitpipe.identify(probe, each) for each in (gallery, str(enrolled), walks / "people")
        ]
    assert [result.subject for (result,) in answers] == ["walker-c"] * 3


def test_verify_asks_about_one_person(walks, enrolled):
    probes = [walks / "probes/walker-a", walks / "probes/walker-b"]
    results = gaitpipe.verify(probes, enrolled, "walker-b")
    assert [result.decision for result in results] == ["unknown", "match"]


def test_find_walks_never_passes_over_a_clip_in_silence(walks):
    with pytest.raises(gaitpipe.GaitpipeError, match=r"missing\.mp4 does not exist"):
        gaitpipe.find_walks("missing.mp4")
    with pytest.warns(UserWarning, match=r"missing\.mp4"):
        assert len(gaitpipe.find_walks([walks / "people/walker-a", "missing.mp4"])) == 2


def test_exported_folders_read_back(walks):
    (done,) = gaitpipe.export_walks(walks / "probes/walker-a", "out")
    (outcome,) = gaitpipe.examine(done.folders)
    assert (outcome.walks[0].silhouettes == done.outcome.walks[0].silhouettes).all()
    assert Path("out/index.html").is_file()


def test_a_cluster_is_never_asked_to_export(walks):
    with pytest.raises(gaitpipe.GaitpipeError, match="cluster can't export"):
        gaitpipe.export_walks(walks / "probes/walker-a", "out", scheduler="nowhere")
