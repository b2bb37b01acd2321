import numpy as np
import pytest

from gaitpipe.models.calibration import threshold


@pytest.mark.parametrize("people", [1, 8, 300])
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_the_best_of_some_impostors_passes_at_the_rate_asked_for(people, rate):
    best = np.random.default_rng(0).normal(size=(20_000, people)).max(axis=1)
    assert np.mean(best > threshold(rate, chances=people)) == pytest.approx(rate, rel=0.2)
