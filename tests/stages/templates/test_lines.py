import numpy as np
import pytest

from gaitpipe.stages.templates.lines import fan_beam, hough, trace


def blob(size, x, y, radius):
    rows, columns = np.mgrid[:size, :size] - (size - 1) / 2
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * radius**2))


def test_upright_projections_are_column_and_row_sums():
    picture = np.random.default_rng(0).random((64, 64))
    columns, rows = 92 * trace(picture, (0, 90))[:, 14:-14]
    np.testing.assert_allclose(columns, picture.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(rows, picture.sum(axis=1)[::-1], rtol=1e-4)


def test_the_hough_transform_is_the_usual_one():
    transform = pytest.importorskip("skimage.transform")
    body = blob(64, 12, -7, 4) > 0.2
    radians = np.linspace(-1.5, 1.5, 11)
    np.testing.assert_array_equal(
        hough(body, radians), transform.hough_line(body, theta=radians)[0].T
    )


def test_the_sum_trace_is_the_radon_transform():
    radon = pytest.importorskip("skimage.transform").radon
    picture = blob(65, 12, -7, 4)
    degrees = (0, 20, 45, 100, 135)
    expected = radon(np.pad(picture, 14), degrees, circle=False).T
    margin = (expected.shape[1] - 93) // 2 + 1
    np.testing.assert_allclose(
        93 * trace(picture, degrees), expected[:, margin : margin + 93], atol=0.05
    )


def test_other_functionals_tell_two_bars_from_one_as_thick():
    picture = np.zeros((64, 64))
    picture[20:30, 0] = picture[10:15, 1] = picture[40:45, 1] = 1

    def of_the_two_columns(functional):
        return trace(picture, (0,), functional=functional)[0, 14:16]

    np.testing.assert_allclose(of_the_two_columns("sum"), [10 / 92, 10 / 92], rtol=1e-5)
    np.testing.assert_allclose(of_the_two_columns("max"), [1, 1], rtol=1e-5)
    np.testing.assert_allclose(of_the_two_columns("variation"), [1, 2], rtol=1e-5)
    one_bar, two_bars = of_the_two_columns("spread")
    assert two_bars / one_bar == pytest.approx(15 / 2.5)


def test_a_distant_fan_is_parallel():
    picture = blob(64, 12, -7, 4)
    parallel = trace(picture, tuple(range(0, 360, 45)))
    np.testing.assert_allclose(fan_beam(picture, angles=8, distance=1e4), parallel, atol=1e-4)


def test_a_fan_magnifies_what_is_near_its_source():
    near, far = fan_beam(blob(64, 0, -20, 2), angles=2, distance=1).sum(axis=1)
    assert near / far == pytest.approx((64 + 20) / (64 - 20), rel=0.02)
