"""The pure functions under the stages."""

import cv2
import numpy as np
import pytest

from gaitpipe.stages.background.median import median_background, median_where_seen
from gaitpipe.stages.frame import Pyramid
from gaitpipe.stages.gait.tempo import Expectation, fit_tempo
from gaitpipe.stages.geometry import Box, scaling
from gaitpipe.stages.preprocess.exposure import tone_table
from gaitpipe.stages.segment.blobs import find_blobs
from gaitpipe.stages.silhouette import normalise
from gaitpipe.stages.threads import read_ahead, single_threaded_opencv
from tests.filming import rendered_walk


@pytest.mark.parametrize("count", [1, 3, 9, 15])
def test_median_is_numpys(count):
    pictures = np.random.default_rng(count).integers(0, 256, (count, 8, 9), np.uint8)
    assert np.array_equal(median_background(pictures), np.median(pictures, axis=0))


def test_hidden_pixels_have_no_say_in_the_median():
    rng = np.random.default_rng(0)
    hidden = (rng.random((9, 30, 30)) < 0.7).astype(np.uint8) * 255
    found, never_seen = median_where_seen(np.where(hidden, 3, 100).astype(np.uint8), hidden)
    assert np.array_equal(never_seen, hidden.min(axis=0))
    assert set(found[never_seen == 0]) == {100}


def test_centring_ignores_place_and_size():
    mask = rendered_walk(0).masks[0]
    larger = cv2.resize(mask, None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST)
    moved = np.pad(larger, ((9, 0), (50, 0)))
    assert np.abs(normalise(mask).astype(int) - normalise(moved)).mean() < 2
    assert normalise(mask)[:, :32].sum() == pytest.approx(normalise(mask)[:, 32:].sum(), rel=0.03)
    assert normalise(mask)[0].any()
    assert normalise(mask)[-1].any()


@pytest.mark.parametrize("zoom", [0.5, 1, 3, 6])
def test_a_crop_shows_the_place_asked_for_at_any_zoom(zoom):
    picture = np.zeros((1080, 1920), np.uint8)
    picture[400:448, 800:848] = 255
    crop = Pyramid.of(picture).crop(scaling(zoom, 824 - 60 * zoom, 424 - 56 * zoom), (112, 120))
    moments = cv2.moments(crop)
    assert moments["m10"] / moments["m00"] == pytest.approx(59.5, abs=0.1)
    assert moments["m00"] / 255 == pytest.approx((48 / zoom) ** 2, rel=0.05)


def test_exposure_is_matched_despite_a_passer_by():
    scene = np.random.default_rng(0).integers(40, 200, (120, 160), np.uint8)
    dimmed = (scene * 0.6 + 10).astype(np.uint8)
    seen = dimmed.copy()
    seen[:, :40] = 5
    assert np.abs(tone_table(scene, seen)[scene].astype(int) - dimmed).max() <= 2


def test_a_loose_head_joins_its_body_but_a_neighbour_and_a_speck_do_not():
    mask = np.zeros((140, 120), np.uint8)
    mask[45:120, 20:40] = 255  # The body.
    mask[28:42, 24:36] = 255  # Its head.
    mask[30:120, 43:63] = 255  # The neighbour.
    mask[5:9, 28:32] = 255  # The speck.
    assert {blob.box for blob in find_blobs(mask)} == {
        Box(20, 28, 20, 92),
        Box(43, 30, 20, 90),
        Box(28, 5, 4, 4),
    }


def test_the_phase_follows_a_wandering_pace():
    cycle = rendered_walk(0).silhouettes[:12]
    times = np.arange(400) / 20
    phase = times / 1.1 + 0.2 * np.sin(times / 2.5)
    tempo = fit_tempo(times, cycle[np.round(12 * phase).astype(int) % 12], Expectation())
    assert np.abs((tempo.phase - phase + 0.25) % 0.5 - 0.25).max() < 0.1
    assert tempo.regularity > 0.8
    assert tempo.sure


@pytest.mark.parametrize("count", [7, 9, 12, 20, 60])
def test_poses_in_no_order_seldom_give_a_sure_tempo_however_well_they_fit(count):
    poses = rendered_walk(0).silhouettes
    rng = np.random.default_rng(count)
    times = np.arange(count) / 10
    tempi = [fit_tempo(times, rng.choice(poses, count), Expectation()) for _ in range(40)]
    assert np.mean([tempo.sure for tempo in tempi]) < 0.2


def test_reading_ahead_keeps_order_and_errors():
    def items():
        yield from range(10)
        raise ZeroDivisionError

    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(read_ahead(items(), 3))
    assert seen == list(range(10))


def test_opencvs_thread_setting_is_put_back():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    with single_threaded_opencv():
        during = cv2.getNumThreads()
    after = cv2.getNumThreads()
    cv2.setNumThreads(before)
    assert (during, after) == (1, 3)
