"""The papers' stages alone, and the settings of the plain masks."""

from dataclasses import replace

import numpy as np
import pytest

import gaitpipe
from gaitpipe import GaitpipeError, Pipeline, stages
from gaitpipe.simulator import Camera, Person, Scene, Walker, write_video
from gaitpipe.simulator.actors import Cyclist
from gaitpipe.walkfile import load_walk
from tests.gaitpipe.fakes import ROOT

PROBE = ROOT / "sample_videos/probes/walker-a.mp4"
PUBLISHED = Pipeline(published=True, threads=1)
CAMERA = Camera(size=(224, 144), coverage=2.8)


def filmed(path, actor, change=lambda take: take.picture):
    write_video(map(change, Scene([actor], CAMERA, lamps=()).film(15)), path, fps=15)
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return filmed(
        tmp_path_factory.mktemp("clips") / "a.mp4", Walker(Person(), [(-2.5, 0.0), (2.5, 0.0)])
    )


@pytest.fixture(scope="module")
def walk(clip):
    (found,) = PUBLISHED.run(clip).walks
    return found


def test_it_is_the_array_functions_and_nothing_else(clip, walk):
    assert list(PUBLISHED.stages()) == [
        "gray",
        "background",
        "subtract",
        "morphology",
        "bodies",
        "period",
    ]
    frames = {frame.time: frame for frame in PUBLISHED.frames(clip)}
    for time, silhouette in zip(walk.times, walk.silhouettes, strict=True):
        frame = frames[time]
        mask = stages.subtract_background(frame.picture.full, frame.background.picture.full)
        body = stages.largest_blob(stages.clean_mask(mask))
        assert np.abs(stages.normalise(body).astype(int) - silhouette).max() <= 8
    assert walk.period == pytest.approx(stages.width_period(walk.silhouettes, walk.times))
    assert walk.period == pytest.approx(Person().period, rel=0.03)
    assert (walk.refined, walk.doubt, walk.to_upright) == (False, "", None)


def test_it_sees_no_colour(tmp_path):
    pictures = np.zeros((6, 120, 160, 3), np.uint8) + np.uint8([200, 90, 90])
    for number, picture in enumerate(pictures):
        picture[30:90, 20 * number : 20 * number + 20] = 90, 146, 90  # As bright as the scene.
    write_video(pictures, tmp_path / "a.mp4", fps=15)
    assert all(frame.picture.chroma for frame in Pipeline().frames(tmp_path / "a.mp4"))
    frames = list(PUBLISHED.frames(tmp_path / "a.mp4"))
    assert frames
    assert not any(frame.picture.chroma or frame.motion.any() for frame in frames)


def test_checks_of_shape_and_pace_only_lower_the_quality(tmp_path, walk):
    path = filmed(tmp_path / "a.mp4", Cyclist(Person(), [(-2.5, 0.0), (2.5, 0.0)], speed=1.5))
    (doubted,) = PUBLISHED.run(path).walks
    assert doubted.doubt == "not_a_person"
    assert doubted.quality < walk.quality / 2
    assert np.isnan([doubted.cadence, doubted.speed, doubted.step_length]).all()
    assert doubted.unmeasured.code == "doubtful_walk"


def with_long_shadow(take):
    picture = take.picture.copy()
    rows, columns = np.nonzero(take.masks[0] > 127)
    if rows.size:
        picture[rows.max() - 14 : rows.max(), : int(columns.mean())] //= 3
    return picture


def test_a_shadow_that_reaches_the_edge_costs_no_walk(tmp_path):
    path = filmed(tmp_path / "a.mp4", Walker(Person(), [(-1.5, 0.0), (1.5, 0.0)]), with_long_shadow)
    empty = Scene([], CAMERA, lamps=(), duration=1).backdrop()
    write_video([empty] * 3, tmp_path / "empty.mp4")
    (found,) = replace(PUBLISHED, background=tmp_path / "empty.mp4").run(path).walks
    assert found.doubt
    assert found.end - found.start > 1.5


def test_plain_masks_are_not_blamed_on_the_walker(tmp_path, cli):
    def with_faint_shirt(take):
        picture = take.picture.copy()
        rows = np.flatnonzero(take.masks[0].any(axis=1))
        if rows.size:
            picture[: int(rows.mean())] = backdrop[: int(rows.mean())]
        return picture

    backdrop = Scene([], CAMERA, lamps=(), duration=1).backdrop()
    path = filmed(tmp_path / "a.mp4", Walker(Person(), [(-2.5, 0.0), (2.5, 0.0)]), with_faint_shirt)
    outcome = Pipeline(refine=False).run(path)
    assert outcome.code == "plain_masks"
    assert "refiner" in outcome.reason
    assert PUBLISHED.run(path).walks


@pytest.mark.parametrize("base", [PUBLISHED, Pipeline(refine=False, threads=1)])
def test_the_threshold_and_the_morphology_can_be_set(clip, base):
    for frame in replace(base, mask_threshold=40, opening=1, closing=21).frames(clip):
        raw = stages.subtract_background(frame.picture.small, frame.background.small, 40)
        assert np.array_equal(frame.raw, raw)
        assert np.array_equal(frame.motion, stages.clean_mask(raw, 1, 21))


def test_each_of_those_settings_is_in_the_fingerprint():
    settings = [
        {},
        {"refine": False},
        {"published": True},
        {"mask_threshold": 9},
        {"opening": 5},
        {"closing": 5},
    ]
    assert len({Pipeline(**each).fingerprint for each in settings}) == len(settings)


@pytest.mark.parametrize(
    "setting", [{"mask_threshold": -1}, {"opening": 4}, {"closing": 0}, {"closing": 3.0}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(GaitpipeError, match="must be"):
        Pipeline(**setting)


def test_the_command_line_gives_the_same_walk(cli, clip, walk):
    (record,) = cli("process", clip, "--out", "out", "--published", "--json").records
    assert np.array_equal(load_walk(record["file"]).silhouettes, walk.silhouettes)
    changed = cli("process", clip, "--out", "out", "--published", "--closing", "3", "--json")
    assert not changed.records[0]["reused"]


def test_a_gallery_never_mixes_them_with_refined_walks_in_silence(cli, clip):
    enrolled = cli("enroll", clip, "--name", "a", "--gallery", "g.db", "--published")
    assert "--published" not in enrolled.err
    assert "--published" not in cli("identify", clip, "--gallery", "g.db", "--published").err
    assert "--published" in cli("identify", PROBE, "--gallery", "g.db").err
    assert "--published" in cli("enroll", PROBE, "--name", "b", "--gallery", "g.db").err


def test_a_gallery_and_an_identifier_warn_of_mixing_when_called_directly(walk):
    refined = replace(walk, refined=True, digest="another clip")
    with gaitpipe.Gallery.in_memory() as gallery:
        gallery.add("a", walk)
        identifier = gaitpipe.Identifier(gallery)
        identifier.identify(walk)  # Any warning would be an error here.
        for ask in (identifier.identify, identifier.scores):
            with pytest.warns(UserWarning, match="same setting"):
                ask(refined)
        with pytest.warns(UserWarning, match="same setting"):
            gallery.add("b", refined)
        with pytest.warns(UserWarning, match="same setting"):
            identifier.verify(walk, "a")


def test_settings_that_walk_files_cannot_follow_get_a_warning(cli, clip):
    cli("process", clip, "--out", "plain", "--published")
    cli("process", PROBE, "--out", "refined")
    at_another_rate = cli("features", "plain", "--out", "f.csv", "--fps", "9")
    assert "frame rate that they were made with" in at_another_rate.err
    assert "Warning" not in cli("features", "plain", "--out", "f.csv", "--published").err
    with pytest.warns(UserWarning, match="keep the refined masks"):
        gaitpipe.find_walks("refined", pipeline=PUBLISHED)
