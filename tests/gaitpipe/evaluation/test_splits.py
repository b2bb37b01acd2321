import shutil
from pathlib import Path

import pytest

import gaitpipe
from gaitpipe.evaluation.patterns import Chooser
from gaitpipe.evaluation.protocol import NamedClip
from gaitpipe.inputs import Clip
from gaitpipe.walkfile import save_walk
from tests.gaitpipe.fakes import made_up_walk, write_clips

pytestmark = pytest.mark.usefixtures("quick")

PATHS = ["p1/d1-1.mp4", "p1/d3-1.mp4", "p2/d1-2/walk-1.npz", "p2/indoors/d3-2", "p2/walk-7.npz"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("d1-*", [0, 2]),
        ("d?-1", [0, 1]),
        ("*.mp4", [0, 1]),
        ("*1", [0, 1]),
        ("indoors/", [3]),
        ("p2/d*", [2]),
        ("p2/*", [2, 3, 4]),
        ("walk-*", [4]),
    ],
)
def test_what_a_pattern_matches(pattern, expected):
    clips = [NamedClip(Clip(Path(path), Path(path)), path[:2]) for path in PATHS]
    assert [clips.index(each) for each in Chooser(clips, "here").clips([pattern])] == expected


def test_each_probe_pattern_is_a_condition(cli, walks):
    shutil.copytree(walks / "people", "people")
    shutil.copytree(walks / "probes/walker-a", "people/walker-a/3")
    shutil.copytree(walks / "probes/stranger-a", "people/stranger-a/3")
    run = cli("evaluate", "people", "--gallery", "1", "--probes", "2", "--probes", "3", "--json")
    found = [(each["condition"], each["rank1"]["total"], each["strangers"]) for each in run.records]
    assert found == [("2", 5, 0), ("3", 1, 1)]


def test_people_can_be_left_out_as_strangers(walks):
    evaluation = gaitpipe.evaluate(walks / "people", strangers=2)
    (figures,) = evaluation.methods[0].conditions
    assert evaluation.people == ["walker-a", "walker-b", "walker-c"]
    assert (figures.rank1.total, figures.strangers_named.total) == (6, 4)


def test_a_gallery_file_gives_what_its_clips_do_and_is_left_as_it_was(walks, enrolled):
    before = Path(shutil.copy(enrolled, "people.db")).read_bytes()
    stored, fresh = (
        gaitpipe.evaluate(gallery=gallery, probes=walks / "probes", methods="fourier+nn").scores()
        for gallery in ("people.db", walks / "people")
    )
    assert list(stored.score) == pytest.approx(list(fresh.score))
    assert Path("people.db").read_bytes() == before
    with pytest.raises(gaitpipe.GaitpipeError, match=r"is the same clip as walk \d") as refusal:
        gaitpipe.evaluate(gallery="people.db", probes=walks / "people")
    assert refusal.value.code == "clip_on_both_sides"


def save_walks(person, recording, *starts):
    for number, start in enumerate(starts, start=1):
        walk = made_up_walk(10 * recording + number, start=start, digest=f"{recording:064x}")
        save_walk(walk, Path(f"people/{person}/{recording}/{number}.npz"))


def test_walks_are_kept_apart_only_for_a_person_with_one_recording():
    save_walks("one-recording", 1, 0, 5, 10)
    save_walks("recordings", 2, 0, 5)
    save_walks("recordings", 3, 0)
    save_walks("at-once", 4, 0, 0.5)
    evaluation = gaitpipe.evaluate("people", methods="gei+nn")
    probed = [search.probe.name for search in evaluation.methods[0].searches]
    # The folds come in order, and both walks of recording 2 are in the first.
    one, several = "one-recording", "recordings"
    assert probed == [one, several, several, one, several, one]
    assert evaluation.shares_recordings


def test_the_walks_in_one_video_are_probed_against_each_other(cli, monkeypatch):
    def read_clip(path, pipeline):
        count = int(path.read_text().split()[0])
        walks = [
            made_up_walk(10 * count + n, start=5.0 * n, digest=str(path)) for n in range(count)
        ]
        return gaitpipe.Outcome(str(path), tuple(walks))

    monkeypatch.setattr("gaitpipe.batch.runner.read_clip", read_clip)
    write_clips(Path("people"), {"a/long.mp4": 3, "b/short.mp4": 2, "c/single.mp4": 1})
    scores = gaitpipe.evaluate("people", methods="gei+nn").scores().query("genuine")
    probes = sorted(zip(scores.person, scores["pass"], strict=True))
    assert probes == [("a", 1), ("a", 2), ("a", 3), ("b", 1), ("b", 2)]
    assert scores.score.max() < -1  # A walk that met itself would score 0.
    run = cli("evaluate", "people", "--method", "gei+nn")
    assert "a recording that is also enrolled" in run.out


def test_a_split_may_share_a_recording_but_not_a_walk():
    save_walks("a", 1, 0, 5, 5.2)
    evaluation = gaitpipe.evaluate("people", gallery="*/1.npz", probes="2", methods="gei+nn")
    assert evaluation.shares_recordings
    with pytest.raises(gaitpipe.GaitpipeError, match="is the same clip"):
        gaitpipe.evaluate("people", gallery="3", probes="2", methods="gei+nn")


def test_one_walk_each_is_too_little(cli, walks):
    run = cli("evaluate", walks / "probes")
    assert run.status == 2
    assert "needs two different clips" in run.err
