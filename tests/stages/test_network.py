from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gaitpipe.stages import network
from gaitpipe.stages.templates.embedding import Embedding
from tests.filming import rendered_walk


@pytest.fixture
def loads(monkeypatch):
    """The networks that are loaded during the test."""
    loaded = []
    load = network.Network

    def counted_load(weights):
        loaded.append(weights)
        return load(weights)

    monkeypatch.setattr(network, "_free_networks", defaultdict(list))
    monkeypatch.setattr(network, "Network", counted_load)
    return loaded


def test_threads_share_one_copy_of_the_gait_network_and_get_their_own_answers(loads):
    walks = [rendered_walk(who) for who in range(4)]
    embedding = Embedding()
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(embedding, walks))
    np.testing.assert_array_equal(together, [embedding(walk) for walk in walks])
    assert len(loads) == 1


def test_cameras_that_are_busy_in_turn_share_a_refiner(loads):
    weights = network.shipped_weights("refiner")
    crop = np.zeros((4, 112, 64), np.float32)
    for _ in range(3):
        with ThreadPoolExecutor(1) as camera:
            camera.submit(weights.run, crop).result()
    assert len(loads) == 1
