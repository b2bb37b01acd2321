"""What holds for every published template."""

import numpy as np
import pytest

from gaitpipe.methods.registry import TEMPLATES


@pytest.fixture(
    params=[part for part in TEMPLATES if part.name != "embedding"], ids=lambda part: part.name
)
def template(request):
    return request.param.load()()


@pytest.mark.parametrize(
    "phase",
    [
        np.arange(0.1, 0.85, 0.04),
        np.r_[-0.3:0.1:0.04, 0.8:1.4:0.04],
        np.arange(0, 2, 0.11),
        [0.1, 0.15],
    ],
    ids=["short", "gap", "few-frames-a-second", "two-frames"],
)
def test_any_walk_gives_samples_of_one_shape_and_a_modest_scale(template, make_walk, phase):
    samples = template(make_walk(phase))
    assert samples.dtype == np.float32
    assert len(samples) >= 1
    assert samples.shape[1:] == template(make_walk(np.arange(0, 1, 0.1))).shape[1:]
    assert 0.1 < np.abs(samples).max() < 2


def test_stride_matters_more_than_starting_phase_length_or_frame_rate(template, make_walk):
    usual = template(make_walk(np.arange(0, 2, 0.04))).mean(axis=0)
    same = template(make_walk(np.arange(0.37, 1.37, 0.02))).mean(axis=0)
    other = template(make_walk(np.arange(0, 2, 0.04), stride=22)).mean(axis=0)
    assert np.linalg.norm(same - usual) < np.linalg.norm(other - usual) / 3
