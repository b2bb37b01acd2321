import numpy as np
import pytest

from gaitpipe.stages.templates.phase import fold

CYCLE = np.arange(25) / 25


@pytest.mark.parametrize("start", [-0.7, 0, 3.3])
def test_folding_recovers_a_cycle_from_any_start(start):
    phase = start + np.arange(0, 1.6, 0.02)
    np.testing.assert_allclose(
        fold(phase, length=25) @ np.sin(2 * np.pi * phase), np.sin(2 * np.pi * CYCLE), atol=0.15
    )


def test_an_unseen_phase_borrows_from_the_other_step():
    phase = np.arange(0, 0.6, 0.02)
    assert fold(phase, length=25)[20] @ phase == pytest.approx(CYCLE[20] - 0.5, abs=0.02)


def test_every_frame_counts():
    weights = fold(np.arange(0.3, 2.1, 0.013), length=25)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert weights.sum(axis=0).min() > weights.sum(axis=0).mean() / 2
