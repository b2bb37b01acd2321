import numpy as np
import pytest

from gaitpipe.models.calibration import Impostors, rarity


@pytest.mark.parametrize("people", [8, 30])
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_strangers_are_named_at_about_the_rate_asked_for(people, rate):
    rng = np.random.default_rng(0)
    scores = np.sort(rng.normal(0, 0.3, (4000, 1)) + rng.normal(0, 0.3, (4000, people)))
    named = [row[-1] > Impostors.of(row[:-1]).threshold(rate, chances=people) for row in scores]
    assert 0.6 * rate < np.mean(named) < 1.3 * rate


def test_rarity_is_the_rate_at_which_a_score_would_just_pass():
    thresholds = [Impostors(0, 1, 20).threshold(rate, chances=1) for rate in (0.5, 0.01, 0.001)]
    assert rarity(np.array(thresholds), 20) == pytest.approx([np.log10(2), 2, 3])
