import numpy as np
import pytest

from gaitpipe.stages.templates.embedding import Embedding, harmonics
from tests.filming import rendered_walk


def test_harmonics_recover_a_pixels_beat_from_uneven_frames():
    phase = np.sort(np.random.default_rng(0).uniform(0.3, 1.8, 40))
    beat = 0.5 + 0.4 * np.cos(4 * np.pi * phase)
    planes = harmonics(np.broadcast_to((255 * beat).astype(np.uint8)[:, None, None], (40, 64, 64)), phase)
    np.testing.assert_allclose(planes[:, 30, 20], [0.5, 0, 0.4, 0, 0, 0, 0], atol=0.02)


@pytest.mark.parametrize("change", [{"bag": "backpack"}, {"facing": 45}, {"facing": -45}])
def test_people_are_recognised_through_a_change(change):
    embedding = Embedding()
    gallery = np.vstack([embedding(rendered_walk(who)) for who in range(20)])
    probes = np.vstack([embedding(rendered_walk(who, 1, **change)) for who in range(20)])
    assert np.mean((probes @ gallery.T).argmax(axis=1) == np.arange(20)) >= 0.85
