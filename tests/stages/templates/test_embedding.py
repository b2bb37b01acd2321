from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitpipe.stages.templates.embedding import FEATURES, Embedding, PartEmbedding, harmonics
from tests.filming import rendered_walk


def test_harmonics_recover_a_pixels_beat_from_uneven_frames():
    phase = np.sort(np.random.default_rng(0).uniform(0.3, 1.8, 40))
    beat = 0.5 + 0.4 * np.cos(4 * np.pi * phase)
    silhouettes = np.broadcast_to((255 * beat).astype(np.uint8)[:, None, None], (40, 64, 64))
    planes = harmonics(silhouettes, phase)
    np.testing.assert_allclose(planes[:, 30, 20], [0.5, 0, 0.4, 0, 0, 0, 0], atol=0.02)


@pytest.mark.parametrize("change", [{"bag": "backpack"}, {"facing": 45}, {"facing": -45}])
def test_people_are_recognised_through_a_change(change):
    embedding = Embedding()
    gallery = np.vstack([embedding(rendered_walk(who)) for who in range(20)])
    probes = np.vstack([embedding(rendered_walk(who, 1, **change)) for who in range(20)])
    assert np.mean((probes @ gallery.T).argmax(axis=1) == np.arange(20)) >= 0.85


@pytest.mark.parametrize("phase", [np.arange(0, 2, 0.04), [0.1, 0.15]], ids=["long", "two-frames"])
def test_any_walk_gives_parts_of_unit_length(make_walk, phase):
    (embedding,) = PartEmbedding()(make_walk(phase))
    assert embedding.dtype == np.float32
    assert embedding.shape[1] == FEATURES + 1
    vectors = embedding[:-1, :-1]
    trust = embedding[:-1, -1]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert ((trust >= 0) & (trust <= 1)).all()


def test_a_hidden_part_is_trusted_less():
    walk = rendered_walk(0)
    hooded = replace(
        walk,
        masks=tuple(cv2.circle(each.copy(), (32, 7), 11, 255, -1) for each in walk.silhouettes),
    )

    def mean_trust(walk):
        (embedding,) = PartEmbedding()(walk)
        return embedding[:-1, -1].mean()

    assert mean_trust(hooded) < 0.75 * mean_trust(walk)


def test_the_pace_of_slowed_footage_does_not_count():
    walk = replace(rendered_walk(0), real_time=False)
    assert np.array_equal(Embedding()(walk), Embedding()(replace(walk, times=6 * walk.times)))
