import numpy as np
import pytest

from gaitpipe.models.fusion import FusedMatcher

SHAPE = (12, 32)


def people(count, walks, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 0.1, (count, *SHAPE))
    labels = np.tile(np.arange(count), walks)
    return centres, centres[labels] + rng.normal(0, 0.03, (len(labels), *SHAPE)), labels


def test_one_walk_of_one_person_is_enough():
    centres, X, _ = people(2, 1)
    own, other = FusedMatcher().fit(X[:1], ["a"]).similarity(centres)[:, 0]
    assert own > other + 1


def test_a_ruined_part_does_not_change_the_name():
    centres, X, labels = people(20, 2)
    centres[:, 5] = 30 * np.roll(centres, 1, axis=0)[:, 5]
    assert FusedMatcher().fit(X, labels).predict(centres).tolist() == list(range(20))


def test_what_varies_within_the_enrolled_is_discounted():
    rng = np.random.default_rng(1)
    nuisance = rng.normal(0, 1, SHAPE)
    centres, X, labels = people(20, 3)
    X += rng.normal(0, 1, (len(X), 1, 1)) * nuisance
    probes = centres + rng.normal(0, 1, (20, 1, 1)) * nuisance
    taught, untaught = FusedMatcher().fit(X, labels), FusedMatcher().fit(X[:20], labels[:20])
    assert (
        np.mean(taught.predict(probes) == np.arange(20))
        > np.mean(untaught.predict(probes) == np.arange(20)) + 0.2
    )


@pytest.mark.parametrize("walks", [1, 3])
def test_scores_depend_on_neither_other_probes_nor_the_order_of_enrolment(walks):
    centres, X, labels = people(5, walks)
    together = FusedMatcher().fit(X, labels).similarity(centres)
    alone = FusedMatcher().fit(X[::-1], labels[::-1]).similarity(centres[2:3])
    np.testing.assert_allclose(alone[0], together[2], atol=1e-4)
