import numpy as np
import pytest

from gaitpipe.stages.templates.ellipses import REGIONS

pytest.importorskip("pgmpy", reason="pgmpy doesn't run on this Python")
from gaitpipe.models.bayes import BayesianVote

LOOKS = np.random.default_rng(0).normal(size=(3, 2, 36))


@pytest.fixture(scope="module")
def recognizer():
    people = np.repeat(np.arange(3), [6, 8, 10])
    noise = np.random.default_rng(1).normal(0, 0.2, (len(people), 2, 36))
    return BayesianVote().fit(LOOKS[people] + noise, np.array(["al", "bo", "cy"])[people])


def test_each_region_has_the_papers_network(recognizer):
    assert tuple(recognizer.networks_) == REGIONS
    features = [name + pose for name in "XYLAN" for pose in "12"]
    edges = {("H", "E")} | {("E", feature) for feature in features}
    for network in recognizer.networks_.values():
        assert set(network.edges) == edges
        assert network.check_model()


# pgmpy imports its own deprecated modules.
@pytest.mark.filterwarnings("ignore:`pgmpy.estimators:FutureWarning")
def test_reading_the_tables_equals_exact_inference(recognizer):
    from pgmpy.inference import VariableElimination

    probes = np.random.default_rng(2).normal(0, 2, (3, 2, 36))
    posteriors = recognizer.log_posteriors(probes)
    for region, states in recognizer.states(probes).items():
        inference = VariableElimination(recognizer.networks_[region])
        for row, posterior in enumerate(posteriors[region]):
            exact = inference.query(["E"], {name: column[row] for name, column in states.items()})
            np.testing.assert_allclose(np.exp(posterior), exact.values)


def test_regions_vote_on_their_own_features_and_the_majority_wins(recognizer):
    probe = LOOKS[[0]]
    probe[:, :, 5:15] = LOOKS[2, :, 5:15]
    votes = {region: names[0] for region, names in recognizer.votes(probe).items()}
    assert votes == {region: "cy" if "torso" in region else "al" for region in REGIONS}
    assert list(np.floor(recognizer.similarity(probe)[0])) == [5, 0, 2]


def test_equal_votes_are_ranked_by_the_summed_log_posterior(recognizer):
    probes = np.random.default_rng(3).normal(size=(30, 2, 36))
    votes, fractions = np.divmod(recognizer.similarity(probes), 1)
    summed = sum(recognizer.log_posteriors(probes).values())
    assert (votes.sum(axis=1) == 7).all()
    np.testing.assert_array_equal(fractions.argsort(axis=1), summed.argsort(axis=1))
