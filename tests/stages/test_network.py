from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gaitpipe.stages import network
from gaitpipe.stages.templates.embedding import INPUT


def test_threads_share_one_copy_of_a_network_and_get_their_own_answers(monkeypatch):
    loads, load = [], network.Network
    monkeypatch.setattr(network, "_loaded", {})
    monkeypatch.setattr(network, "Network", lambda weights: loads.append(weights) or load(weights))
    weights = network.shipped_weights("embedding")
    samples = np.random.default_rng(0).random((12, *INPUT), np.float32)
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(weights.run, samples))
    np.testing.assert_array_equal(together, [weights.run(sample) for sample in samples])
    assert len(loads) == 1
