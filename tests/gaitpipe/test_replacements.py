"""A user's own stages."""

import threading
import traceback
from functools import partial

import cv2
import numpy as np
import pytest

import gaitpipe
from gaitpipe import GaitpipeError, Pipeline, stages
from gaitpipe.simulator import Camera, Person, Scene, Walker, write_video

SCENE = Scene(
    [Walker(Person(), [(-2.5, 0.0), (2.5, 0.0)])], Camera((224, 144), coverage=2.8), lamps=()
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "a.mp4"
    write_video((take.picture for take in SCENE.film(12)), path, fps=12)
    return path


def plain(**replacements):
    return Pipeline(refine=False, threads=1, replacements=replacements)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("gray", lambda picture: picture.mean(axis=2) / 255),
        ("background", lambda frames: np.median(frames, axis=0)),
        ("subtract", lambda picture, background: np.abs(picture.astype(int) - background) > 20),
        ("morphology", lambda mask: cv2.medianBlur(mask, 3) // 255),
        ("bodies", stages.largest_blob),
        ("period", stages.width_period),
    ],
)
def test_a_replacement_needs_only_arrays(clip, published, name, function):
    given = []

    def noting(*arrays):
        given.extend(arrays)
        return function(*arrays)

    pipeline = Pipeline(published=published, refine=False, replacements={name: noting})
    (walk,) = pipeline.run(clip).walks
    assert given
    assert all(type(each) is np.ndarray for each in given)
    assert walk.period == pytest.approx(Person().period, rel=0.05)


def test_its_own_gray_sees_the_colours(tmp_path):
    pictures = np.zeros((3, 64, 64, 3), np.uint8) + np.uint8([200, 60, 120])
    write_video(pictures, tmp_path / "a.mp4")
    frame = next(plain(gray=lambda picture: picture[..., 0]).frames(tmp_path / "a.mp4"))
    assert frame.picture.full.mean() == pytest.approx(200, abs=5)


def test_its_own_period_is_the_walks(clip):
    (walk,) = plain(period=lambda silhouettes, times: 1.1).run(clip).walks
    assert walk.period == pytest.approx(1.1)
    assert plain(period=lambda silhouettes, times: np.nan).run(clip).code == "too_short"


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("size", ["full", "small"])
def test_a_generator_may_set_the_background_to_an_array(tmp_path, zoom, size):
    def enlarged(picture):
        return cv2.resize(picture, None, fx=zoom, fy=zoom)

    def empty_scene(frames):
        for frame in frames:
            height, width = getattr(frame.picture, size).shape
            frame.background = cv2.resize(SCENE.backdrop(), (width, height))
            yield frame

    np.save(tmp_path / "a.npy", [enlarged(take.picture) for take in SCENE.film(10)])
    assert Pipeline(fps=10, replacements={"background": empty_scene}).run(tmp_path / "a.npy").walks


def test_a_generator_may_set_the_motion(clip):
    def fixed_threshold(frames):
        for frame in frames:
            difference = cv2.absdiff(frame.picture.small, frame.background.small)
            frame.motion = cv2.threshold(difference, 25, 255, cv2.THRESH_BINARY)[1]
            yield frame

    (walk,) = plain(subtract=fixed_threshold).run(clip).walks
    (same,) = Pipeline(refine=False, mask_threshold=25).run(clip).walks
    assert np.array_equal(walk.silhouettes, same.silhouettes)


def faulty_function(*arrays):
    return 1 / 0


def faulty_generator(frames):
    for _ in frames:
        yield 1 / 0


def passing_on(frames):
    yield from frames


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("name", "stage"),
    [("gray", faulty_function), ("period", faulty_function), ("subtract", faulty_generator)],
)
def test_an_error_names_the_stage_and_keeps_its_traceback(clip, tmp_path, name, stage, jobs):
    (tmp_path / "b.mp4").write_bytes(clip.read_bytes())
    pipeline = plain(**{name: stage, "morphology": passing_on})
    with pytest.raises(
        GaitpipeError, match=f"^Your '{name}' stage, faulty_.*ZeroDivisionError"
    ) as caught:
        gaitpipe.examine([clip, tmp_path / "b.mp4"], pipeline=pipeline, jobs=jobs)
    assert "1 / 0" in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("name", "stage", "problem"),
    [
        ("gray", lambda picture: picture, r"shape \(144, 224, 3\)\. It must give .* \(144, 224\)"),
        ("morphology", lambda mask: None, "gave nothing"),
        ("subtract", passing_on, "gave nothing"),
        ("background", passing_on, "gave nothing"),
        ("steady", lambda frames: (frame.time for frame in frames), "yielded a float"),
        ("period", lambda silhouettes, times: -1, "gave -1"),
        ("period", lambda silhouettes, times: stages.width_period(silhouettes), "the seconds of"),
    ],
)
def test_a_wrong_result_names_the_stage(clip, name, stage, problem):
    with pytest.raises(GaitpipeError, match=f"Your '{name}' stage.*{problem}"):
        plain(**{name: stage}).run(clip)


def thresholding(greys):
    return lambda picture, background: cv2.absdiff(picture, background) > greys


def test_two_closures_of_one_function_do_not_share_results(clip, tmp_path):
    def processed(greys):
        pipeline = plain(subtract=thresholding(greys))
        (done,) = gaitpipe.process(clip, tmp_path / "out", pipeline=pipeline)
        return {"status": done.record.status, "reused": done.reused}

    assert processed(254) == {"status": "no_walk", "reused": False}
    assert processed(20) == {"status": "walks", "reused": False}
    assert processed(20) == {"status": "walks", "reused": True}


GREYS = 20


def by_a_global(picture, background):
    return cv2.absdiff(picture, background) > GREYS


def test_the_fingerprint_follows_all_that_a_replacement_holds(monkeypatch):
    def fingerprint(stage):
        return plain(subtract=stage).fingerprint

    before = fingerprint(by_a_global)
    assert fingerprint(by_a_global) == before
    monkeypatch.setitem(globals(), "GREYS", 30)
    assert fingerprint(by_a_global) != before
    # The `repr` of a large array leaves out its middle.
    scenes = np.zeros((2, 99, 99))
    scenes[1, 50, 50] = 1
    assert len({fingerprint(partial(np.subtract, where=scene)) for scene in scenes}) == 2
    unknowable = thresholding(threading.Lock())
    assert fingerprint(unknowable) != fingerprint(unknowable)
