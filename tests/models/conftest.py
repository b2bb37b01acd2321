import numpy as np
import pytest


@pytest.fixture
def people():
    """Return a maker of noisy (n, 8, 6) samples and labels. Every call draws the same people."""
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(12, 8, 6))

    def draw(count=4, each=6, noise=0.2):
        labels = rng.permutation(np.repeat(np.arange(count), each))
        return looks[labels] + noise * rng.normal(size=(len(labels), 8, 6)), labels

    return draw
