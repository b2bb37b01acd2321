import shutil
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gaitpipe.batch import Runner, read_clips
from gaitpipe.errors import GaitpipeError
from gaitpipe.inputs import find_clips
from gaitpipe.pipeline import Pipeline
from gaitpipe.reports import inspection
from gaitpipe.reports.pictures import HIGHLIGHT
from gaitpipe.simulator import Camera, Cyclist, Person, Scene, Walker, write_video
from gaitpipe.stages import width_signal
from gaitpipe.stages.segment.morphology import clean_gently
from gaitpipe.usecases.export import export as exporting
from gaitpipe.walkfile import save_walk
from tests.gaitpipe.fakes import FakePipeline, assert_same_walk, made_up_walk, write_clips
from tests.gaitpipe.pages import Page
from tests.gaitpipe.platforms import posix_only

CAMERA = Camera(size=(224, 144), coverage=2.8)


@dataclass(frozen=True)
class Scripted(FakePipeline):
    """Finds the walks that a text file asks for, and has no frames to show."""

    replacements: dict = field(default_factory=dict)

    def frames(self, path):
        return iter(())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def takes():
    return list(Scene([Walker(Person(), [(-1.2, 0.0), (1.2, 0.0)])], CAMERA, duration=1.6).film(15))


@pytest.fixture
def clip(tmp_path, takes):
    write_video((np.pad(take.picture, 20) for take in takes), tmp_path / "hall.mp4", fps=15)
    return tmp_path / "hall.mp4"


def export(inputs, out, pipeline=None, *, jobs=1, **options):
    return list(exporting(inputs, out, Runner(pipeline or Pipeline(), jobs), **options))


def export_scripts(folder, orders, out, **options):
    return export([write_clips(folder, orders)], out, Scripted(), **options)


def stored(folder, names, **fields):
    for seed, name in enumerate(names):
        save_walk(made_up_walk(seed, **fields), folder / name)
    return folder


def all_folders(exported):
    return [folder for each in exported for folder in each.folders]


def folders_of(exported, out):
    return [folder.relative_to(out).as_posix() for folder in all_folders(exported)]


def read_png(path):
    with Image.open(path) as image:
        return np.asarray(image)


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("[!.]*")
        if path.is_file()
    }


def assert_reads_back(out, exported):
    """A search of the export finds each walk once, and nothing else."""
    expected = {}
    for each in exported:
        expected.update(zip(each.folders, each.outcome.walks, strict=True))
    clips = find_clips([out])
    assert sorted(clip.path for clip in clips) == sorted(expected)
    for clip, outcome in zip(clips, read_clips(clips, Pipeline(), jobs=1), strict=True):
        (walk,) = outcome.walks
        assert_same_walk(walk, expected[clip.path])


def test_a_video_gives_silhouettes_a_gei_and_a_sheet(clip, out):
    (exported,) = export([clip], out)
    (walk,) = exported.outcome.walks
    assert exported.folders == (out / "hall" / "walk-1",)
    frames = [read_png(file) for file in sorted(exported.folders[0].glob("*.png"))]
    assert np.array_equal(frames, walk.silhouettes)
    gei = 255 * np.mean(np.greater(frames, 127), axis=0)
    assert read_png(out / "hall/walk-1-gei.png") == pytest.approx(gei, abs=0.51)
    second_on_the_sheet = read_png(out / "hall/walk-1-sheet.png")[:64, 66:130]
    assert np.array_equal(second_on_the_sheet, frames[1])
    assert_reads_back(out, [exported])


@pytest.mark.parametrize(
    ("size", "shape"), [(128, (128, 128)), ("64x44", (64, 44)), ("found", None)]
)
def test_masks_come_at_any_size_or_as_they_were_found(clip, out, size, shape):
    (done,) = export([clip], out, size=size)
    (walk,) = done.outcome.walks
    picture = read_png(done.folders[0] / "0003.png")
    if size == "found":
        left, top, _, _ = Image.fromarray(picture > 127).getbbox()
        assert (left, top) == pytest.approx(walk.boxes[2, :2], abs=4)
    else:
        assert picture.shape == shape
        margin = (64 - 64 * shape[1] // shape[0]) // 2
        usual = walk.silhouettes[2, :, margin : 64 - margin].astype(int)
        assert np.abs(Image.fromarray(picture).resize(usual.shape[::-1]) - usual).mean() < 5


@pytest.mark.parametrize(
    ("heading", "stride", "view"),
    [("toward", 0.1, "000"), ("toward", 0.6, "045"), ("away", -0.6, "135"), ("away", 0, "180")],
)
def test_a_slanting_walk_is_not_filed_with_the_frontal_ones(tmp_path, out, heading, stride, view):
    walk = made_up_walk(heading=heading)
    boxes = np.array([(200 + 80 * stride * phase, 0, 30, 80) for phase in walk.phase])
    save_walk(replace(walk, boxes=boxes), tmp_path / "in/fyc/45_1.npz")
    for _ in range(2):
        (done,) = export([tmp_path / "in"], out, layout="opengait")
    assert done.folders == (out / "fyc/45_1" / view,)


def test_the_page_shows_every_stage_of_a_walk(clip, out):
    (walk,) = export([clip], out)[0].outcome.walks
    page = Page(out / "index.html")
    page.assert_self_contained()
    of_a_frame = "Gray Background Difference Raw Motion Mask"
    of_the_walk = "Silhouettes Average outline Feet apart Feet together"
    assert f"{of_a_frame} {of_the_walk}" in page.text
    assert f"Steps a minute {walk.cadence:.0f}" in page.text
    assert f"Quality {walk.quality:.2f}" in page.text
    assert f"Speed {walk.speed:.2f}" in page.text
    assert len(page.pictures(alt="Seven ellipses")) == 2
    assert len(page.pictures(alt="The width over time")) == 1
    # The close-ups line up with the mask, although black bars were cut off the frame.
    close_ups = [picture[..., 0] for picture in page.pictures(alt="")]
    difference = close_ups[-3]
    mask = close_ups[-1]
    assert difference[mask > 127].mean() > 3 * difference[mask < 127].mean()


def test_the_search_for_bodies_is_not_repeated_for_the_page(clip, out):
    runs = []

    def counted(frames):
        runs.append(frames)
        yield from Pipeline().stages()["bodies"](frames)

    assert export([clip], out, Pipeline(replacements={"bodies": counted}))[0].folders
    assert len(runs) == 1


def test_stages_are_written_on_request_and_not_read_back(clip, out, takes):
    exported = export([clip], out, stages=True)
    counts = {view.name: len(list(view.glob("*.png"))) for view in (out / "hall/stages").glob("*/")}
    of_frames = ["gray", "background", "difference", "raw", "motion", "bodies"]
    fouriers = [
        "fourier",
        "fourier-projection",
        "fourier-hough",
        "fourier-trace",
        "fourier-fanbeam",
    ]
    of_walks = ["centred", "width", "gei", *fouriers, "ellipses"]
    assert counts == dict.fromkeys(of_frames, len(takes)) | dict.fromkeys(of_walks, 1)
    (walk,) = exported[0].outcome.walks
    signals = pd.read_csv(out / "hall/stages/width/walk-1.csv")
    assert list(signals["time"]) == pytest.approx(walk.times, abs=1e-4)
    assert list(signals["width"]) == pytest.approx(width_signal(walk.silhouettes), abs=1e-4)
    raw = read_png(out / "hall/stages/raw/0000800.png")
    cleaned = read_png(out / "hall/stages/motion/0000800.png")
    assert not np.array_equal(raw, cleaned)
    assert np.array_equal(clean_gently(raw), cleaned)
    assert read_png(out / "hall/stages/bodies/0000800.png").max() > 200
    assert_reads_back(out, exported)
    export([clip], out)
    assert not (out / "hall/stages").exists()


def test_every_kind_of_input_in_several_processes(tmp_path, out, takes):
    inputs = stored(tmp_path / "in", ["file.npz"])
    export([inputs / "file.npz"], inputs / "earlier")
    frames = [take.picture for take in takes]
    masks = [take.masks[0] for take in takes]
    for kind, pictures in [("frames", frames), ("masks", masks)]:
        (inputs / kind).mkdir()
        for number, picture in enumerate(pictures):
            Image.fromarray(picture).save(inputs / kind / f"{number}.png")

    with pytest.warns(UserWarning, match="keep the frame rate"):
        exported = export([inputs], out, Pipeline(fps=15), stages=True, jobs=2)
    assert [len(each.folders) for each in exported] == [1, 1, 1, 1]
    assert sorted(folder.parts[-3] for folder in out.rglob("stages/bodies")) == ["frames", "masks"]
    assert len(list(out.rglob("stages/gei/walk-1.png"))) == 4
    assert_reads_back(out, exported)


def test_a_refused_clip_gets_every_step_that_it_reached(tmp_path, out):
    cyclist = Scene([Cyclist(Person(), [(-1.2, 0.0), (1.2, 0.0)], speed=1.5)], CAMERA)
    write_video((take.picture for take in cyclist.film(15)), tmp_path / "cyclist.mp4", fps=15)
    (exported,) = export([tmp_path / "cyclist.mp4"], out, Pipeline(refine=False), stages=True)
    stages = out / "cyclist/stages"
    refusal = exported.outcome.refusals[0]
    assert not exported.folders
    reached = {file.parent.name for file in stages.glob("*/refused-1.png")}
    assert reached == {"centred", "width", "gei"}
    times = pd.read_csv(stages / "width/refused-1.csv")["time"]
    assert (times.min(), times.max()) == pytest.approx((refusal.start, refusal.end), abs=1e-3)
    assert list(stages.glob("raw/*.png"))


def test_refused_clips_show_why(tmp_path, out):
    cyclist = Scene([Cyclist(Person(), [(-1.2, 0.0), (1.2, 0.0)], speed=1.5)], CAMERA)
    write_video((take.picture for take in cyclist.film(15)), tmp_path / "cyclist.mp4", fps=15)
    write_video([cyclist.backdrop()] * 5, tmp_path / "nobody.mp4")
    (tmp_path / "empty.mp4").touch()

    exported = export([tmp_path], out)
    page = Page(out / "index.html")
    assert [each.folders for each in exported] == [(), (), ()]
    assert page.text.count("Background Difference Raw Motion Bodies") >= 2
    assert all(each.outcome.reason in page.text for each in exported)
    pictures = page.pictures()
    first, last = pictures[0], pictures[-1]
    rows, columns = np.nonzero(np.abs(first - np.array(HIGHLIGHT)).max(axis=2) < 70)
    marked = np.array([columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)]) * 144 / len(first)
    assert marked == pytest.approx(exported[0].outcome.refusals[0].box, abs=6)
    assert np.ptp(last, axis=2).max() < 10


def test_many_walks_in_a_clip_are_not_taken_for_frames(tmp_path, out):
    assert_reads_back(out, export_scripts(tmp_path / "in", [12], out))


def test_names_that_would_collide(tmp_path, out):
    names = ["a.npz", "a/walk-1.npz", "b/x.npz", "c/x.npz", "index.html.npz"]
    inputs = stored(tmp_path / "in", names)
    exported = export([inputs / "a.npz", inputs / "b/x.npz", inputs / "c/x.npz", inputs], out)
    homes = ["a", "x", "x~2", "a~2/walk-1", "index.html~2"]
    assert folders_of(exported, out) == [f"{home}/walk-1" for home in homes]
    assert_reads_back(out, exported)


def test_clips_keep_their_places_from_run_to_run(tmp_path, out):
    inputs = stored(tmp_path / "in", ["b/x.npz", "c/x.npz"])
    export([inputs / "b"], out)
    export([inputs / "c"], out)
    moved = shutil.move(inputs, tmp_path / "moved")
    exported = export([moved / "c", moved / "b"], out)
    assert folders_of(exported, out) == ["x~2/walk-1", "x/walk-1"]
    assert_reads_back(out, exported)


@pytest.mark.parametrize("layout", ["walks", "opengait"])
def test_a_second_run_leaves_nothing_stale(tmp_path, out, layout):
    stored(tmp_path / "in", ["short.npz"], frames=20)
    export_scripts(tmp_path / "in", [3], out, layout=layout)
    stored(tmp_path / "in", ["short.npz"], frames=8, heading="away")
    exported = export_scripts(tmp_path / "in", [1], out, layout=layout)
    export_scripts(tmp_path / "in", [1], tmp_path / "fresh", layout=layout)
    assert contents(out).keys() == contents(tmp_path / "fresh").keys()
    assert_reads_back(out, exported)


def test_a_clip_that_has_become_unreadable_keeps_its_export(tmp_path, out):
    exported = export([stored(tmp_path / "in", ["a.npz"])], out)
    (tmp_path / "in/a.npz").write_bytes(b"damaged")
    assert export([tmp_path / "in"], out)[0].outcome.unreadable
    assert_reads_back(out, exported)


def test_a_crash_costs_one_clip(tmp_path, out):
    exported = export_scripts(tmp_path / "in", ["raise", 1], out)
    assert [len(each.folders) for each in exported] == [0, 1]
    assert "failed unexpectedly" in Page(out / "index.html").text


def test_the_export_is_not_exported_into_itself(tmp_path, out):
    inputs = stored(tmp_path, ["a.npz"])
    for _ in range(2):
        assert folders_of(export([inputs], out), out) == ["a/walk-1"]
    with pytest.raises(GaitpipeError, match="another output folder"):
        export([out], out)


@pytest.mark.parametrize("name", ["index.html", "a/walk-1/0003.png", "a/walk-1/0500.png"])
def test_a_users_file_stops_the_export_and_nothing_is_lost(tmp_path, out, name):
    inputs = stored(tmp_path / "in", ["a.npz"])
    export([inputs], out)
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(GaitpipeError, match="didn't write it"):
        export([inputs], out)
    assert contents(out) == before


def test_a_users_notes_outlive_the_walk(tmp_path, out):
    export_scripts(tmp_path / "in", [2], out)
    (out / "0/walk-2/notes.txt").write_text("mine")
    export_scripts(tmp_path / "in", [1], out)
    assert list(contents(out / "0/walk-2").values()) == [b"mine"]


def test_opengait_layout(tmp_path, out):
    orders = {"001-nm-01-018.avi": 1, "002/bg-01/036.avi": 1, "lone.mp4": 1, "p1/day/hall.mp4": 2}
    stored(tmp_path / "in", ["p2/door.npz"], heading="toward")
    exported = export_scripts(tmp_path / "in", orders, out, layout="opengait")
    expected = [
        "001/nm-01/018",
        "002/bg-01/036",
        "lone/walk/090",
        "p1/day-hall/090",
        "p1/day-hall+2/090",
    ]
    assert folders_of(exported, out) == [*expected, "p2/door/000"]
    # OpenGait takes every PNG at any depth for a silhouette.
    assert {file.parent for file in out.rglob("*.png")} == set(all_folders(exported))
    assert_reads_back(out, exported)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": "flat"}, "Choose from walks, opengait"),
        ({"layout": "opengait", "stages": True}, "can't hold the stages"),
        ({"layout": "opengait"}, "holds an export in the walks layout"),
    ],
)
def test_options_that_cannot_work(tmp_path, out, options, message):
    inputs = stored(tmp_path / "in", ["a.npz"])
    export([inputs], out)
    with pytest.raises(GaitpipeError, match=message):
        export([inputs], out, **options)


def test_a_clip_moved_to_another_person_leaves_no_walk_under_the_first(tmp_path, out):
    people = stored(tmp_path / "in", ["al/a.npz", "al/b.npz", "al/c.npz", "bo/d.npz"])
    export([people], out)
    (people / "al/b.npz").rename(people / "bo/b.npz")
    (people / "al/c.npz").unlink()
    export([people], out)
    homes = {file.parents[1].relative_to(out).as_posix() for file in out.rglob("walk.npz")}
    assert homes == {"al/a", "al/c", "bo/b", "bo/d"}


@posix_only
def test_names_stay_text_and_files_stay_private(tmp_path, out):
    exported = export([stored(tmp_path / "in", ["<b>/=1+1.npz", "José 步态/a.npz"])], out)
    page = Page(out / "index.html")
    assert all(name in page.text for name in ("<b>/=1+1.npz", "José 步态"))
    assert not page.all("b")
    assert {path.stat().st_mode & 0o777 for path in [out, *out.rglob("*")]} == {0o600, 0o700}
    assert_reads_back(out, exported)


def test_a_large_page_goes_on_in_brief(tmp_path, out, monkeypatch):
    monkeypatch.setattr(inspection, "DETAIL_BYTES", 1)
    export_scripts(tmp_path / "in", [1, 1, 1], out)
    page = Page(out / "index.html")
    assert len(page.pictures(alt="Seven ellipses")) == 2
    assert len(page.pictures(alt="Gait energy image")) == 3
    assert "2 walks in brief" in page.text
