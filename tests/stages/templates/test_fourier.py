import numpy as np
import pytest

from gaitpipe.stages.templates.fourier import (
    CYCLE_LENGTH,
    Fourier,
    FourierFanBeam,
    FourierHough,
    FourierProjection,
    FourierTrace,
    fourier_weights,
)
from gaitpipe.stages.templates.phase import fold


@pytest.mark.parametrize("k", [0.01, 1, 5, 16, 128])
@pytest.mark.parametrize("frames", [2, 25])
def test_the_closed_form_equals_numerical_integration(frames, k):
    features = np.random.default_rng(0).random(frames)
    t = np.linspace(1, frames, 48_001)
    w = k * np.pi / (16 * frames)
    weight = 1 + np.cos(w * t) + 1j * (1 + np.sin(w * t))
    integral = np.trapezoid(np.interp(t, np.arange(1, frames + 1), features) * weight, t)
    assert fourier_weights(frames, k) @ features == pytest.approx(integral / frames)


@pytest.mark.parametrize(
    "template",
    [
        Fourier(k=9),
        FourierProjection(degrees=(45,)),
        FourierHough(angles=6),
        FourierTrace(angles=6),
        FourierTrace(angles=6, functional="variation"),
        FourierFanBeam(angles=6),
    ],
    ids=repr,
)
def test_is_the_weighted_sum_of_each_frames_feature(template, make_walk):
    walk = make_walk(np.arange(0.3, 1.5, 0.05))
    features = [template.feature(frame / 255) for frame in walk.silhouettes]
    cycle = np.tensordot(fold(walk.phase, length=CYCLE_LENGTH), features, axes=1)
    expected = np.tensordot(fourier_weights(CYCLE_LENGTH, template.k), cycle, axes=1) / 2
    np.testing.assert_allclose(
        template(walk)[0], np.hstack([expected.real, expected.imag]), atol=1e-5
    )


@pytest.mark.parametrize(
    ("template", "parameters"),
    [
        (Fourier, {"k": 0}),
        (FourierHough, {"k": "five"}),
        (FourierHough, {"angles": 0}),
        (FourierProjection, {"degrees": ("up",)}),
        (FourierTrace, {"functional": "median"}),
        (FourierFanBeam, {"distance": 0.5}),
    ],
)
def test_a_bad_parameter_is_named(template, parameters):
    (name,) = parameters
    with pytest.raises(ValueError, match=name):
        template(**parameters)
